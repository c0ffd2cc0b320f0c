/// `eˣ` to about 1e-14, without calls or branches, so that loops over it vectorise.
///
/// It stays finite and positive: `x` is limited to ±700.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    /// Adding this rounds to a whole number, which then stands in the low bits.
    const ROUND: f64 = 1.5 * (1_u64 << 52) as f64;
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const FACTORIALS: [f64; 12] =
        [1., 1., 2., 6., 24., 120., 720., 5_040., 40_320., 362_880., 3_628_800., 39_916_800.];
    let x = x.clamp(-700.0, 700.0);
    let shifted = x * std::f64::consts::LOG2_E + ROUND;
    let doublings = shifted - ROUND;
    let rest = x - doublings * LN_2_HIGH - doublings * LN_2_LOW;
    // Terms in groups of four keep the chain of dependent operations short.
    let square = rest * rest;
    let pair = |k: usize| 1.0 / FACTORIALS[k] + rest * (1.0 / FACTORIALS[k + 1]);
    let (four, fourth) = (|k: usize| pair(k) + square * pair(k + 2), square * square);
    let series = four(0) + fourth * (four(4) + fourth * four(8));
    series * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52)
}

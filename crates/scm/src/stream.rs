//! Fast random streams. Drawing noise is most of the cost of sampling, and neither ChaCha nor a
//! ziggurat, with its branches, keeps vector instructions busy.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

use causalkin_core::numerics::vectorised;
use causalkin_core::{named_work, random_stream};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

/// The number of generators that run side by side.
const LANES: usize = 32;
/// The pairs of normal values that are made at a time.
const PAIRS: usize = 4 * LANES;
const ONE: u64 = 1_f64.to_bits();

/// The randomness of one variable.
pub(crate) struct Stream {
    pub random: Xoshiro256PlusPlus,
    normals: Option<Box<Normals>>,
}

impl Stream {
    /// A stream of the variable `name`. It goes by name so that other variables may come and go.
    pub fn new(seed: u64, name: &str, part: u64) -> Self {
        let work = named_work([(name, part)]);
        Self { random: Xoshiro256PlusPlus::from_rng(&mut random_stream(seed, work)), normals: None }
    }

    /// Writes the next normal values, which are the same however they are asked for.
    pub fn fill_normal(&mut self, mean: f64, deviation: f64, mut out: &mut [f64]) {
        let normals = self.normals.get_or_insert_with(|| Normals::new(&mut self.random).into());
        vectorised(
            #[inline(always)]
            || {
                while !out.is_empty() {
                    let values = normals.take(out.len());
                    let (now, later) = std::mem::take(&mut out).split_at_mut(values.len());
                    for (out, value) in now.iter_mut().zip(values) {
                        *out = mean + deviation * value;
                    }
                    out = later;
                }
            },
        );
    }
}

/// Standard normal values by the Box-Muller transform, from xoshiro256+ generators.
///
/// It uses only exactly rounded operations, so every processor gives the same bits. The values are
/// accurate to about 10⁻⁹, and reach 8.5.
struct Normals {
    state: [[u64; LANES]; 4],
    values: [[f64; PAIRS]; 2],
    used: usize,
}

impl Normals {
    fn new(random: &mut impl Rng) -> Self {
        let state = [(); 4].map(|()| [(); LANES].map(|()| random.next_u64()));
        Self { state, values: [[0.0; PAIRS]; 2], used: 2 * PAIRS }
    }

    /// At least one value and at most `wanted`.
    #[inline(always)]
    fn take(&mut self, wanted: usize) -> &[f64] {
        if self.used == 2 * PAIRS {
            self.refill();
        }
        let start = self.used;
        self.used = (start + wanted).min(2 * PAIRS);
        &self.values.as_flattened()[start..self.used]
    }

    /// Several short loops, so that the processor can overlap many of their rounds.
    #[inline(always)]
    fn refill(&mut self) {
        for run in 0..2 * PAIRS / LANES {
            self.advance(run);
        }
        // Until they are overwritten, these hold random bits.
        let [xs, ys] = &mut self.values;
        let mut radii = [0.0; PAIRS];
        for pair in 0..PAIRS {
            (radii[pair], xs[pair]) = split_ln(2.0 - from_one_to_two(xs[pair].to_bits()));
        }
        for pair in 0..PAIRS {
            radii[pair] = -2.0 * (radii[pair] + twice_atanh(xs[pair]));
        }
        for pair in 0..PAIRS {
            // A bit that the angle does not use chooses the half of the circle.
            let bits = ys[pair].to_bits();
            radii[pair] = f64::from_bits(radii[pair].sqrt().to_bits() ^ bits >> 11 << 63);
            (xs[pair], ys[pair]) = sine_and_cosine(FRAC_PI_2 * (from_one_to_two(bits) - 1.5));
        }
        // Those were of half the angle.
        for pair in 0..PAIRS {
            let (radius, sine, cosine) = (radii[pair], xs[pair], ys[pair]);
            xs[pair] = radius * (1.0 - 2.0 * sine * sine);
            ys[pair] = radius * (2.0 * sine * cosine);
        }
        self.used = 0;
    }

    /// Writes the bits of the next draws to this run of the values.
    #[inline(always)]
    fn advance(&mut self, run: usize) {
        let out = &mut self.values.as_flattened_mut()[run * LANES..][..LANES];
        let [a, b, c, d] = &mut self.state;
        for lane in 0..LANES {
            out[lane] = f64::from_bits(a[lane].wrapping_add(d[lane]));
            let (ac, bd) = (a[lane] ^ c[lane], b[lane] ^ d[lane]);
            (a[lane], c[lane]) = (a[lane] ^ bd, ac ^ (b[lane] << 17));
            (b[lane], d[lane]) = (b[lane] ^ ac, bd.rotate_left(45));
        }
    }
}

#[inline(always)]
fn from_one_to_two(bits: u64) -> f64 {
    f64::from_bits(ONE | bits >> 12)
}

/// The polynomial with these coefficients, in an order of operations with short chains.
#[inline(always)]
fn quintic(x: f64, [a, b, c, d, e, f]: [f64; 6]) -> f64 {
    let square = x * x;
    (a + b * x) + square * ((c + d * x) + square * (e + f * x))
}

/// For a number in (0, 1], an `a` and a small `b` such that its logarithm is `a + 2 atanh(b)`.
#[inline(always)]
fn split_ln(x: f64) -> (f64, f64) {
    const LOW: u64 = FRAC_1_SQRT_2.to_bits();
    /// A small integer in the low bits of this number is added to it.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let bits = x.to_bits().wrapping_add(ONE - LOW);
    let exponent = f64::from_bits(WHOLE.to_bits() | bits >> 52) - (WHOLE + 1023.0);
    let mantissa = f64::from_bits((bits << 12 >> 12).wrapping_add(LOW));
    (exponent * LN_2, (mantissa - 1.0) / (mantissa + 1.0))
}

#[inline(always)]
fn twice_atanh(small: f64) -> f64 {
    small * quintic(small * small, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0])
}

/// For an angle within ±π/4.
#[inline(always)]
fn sine_and_cosine(angle: f64) -> (f64, f64) {
    const SINE: [f64; 6] =
        [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5_040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0];
    const COSINE: [f64; 6] =
        [1.0, -1.0 / 2.0, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0];
    (angle * quintic(angle * angle, SINE), quintic(angle * angle, COSINE))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::{Normals, PAIRS, Stream};

    /// xoshiro256+ as its authors write it.
    fn plain_uniform(s: &mut [u64; 4]) -> (f64, bool) {
        let (bits, shifted) = (s[0].wrapping_add(s[3]), s[1] << 17);
        s[2] ^= s[0];
        s[3] ^= s[1];
        s[1] ^= s[2];
        s[0] ^= s[3];
        s[2] ^= shifted;
        s[3] = s[3].rotate_left(45);
        ((bits >> 12) as f64 / 2_f64.powi(52), bits & 1 << 11 != 0)
    }

    #[test]
    fn the_kernel_is_the_plain_transform() {
        let mut normals = Normals::new(&mut Stream::new(1, "x", 0).random);
        let mut lanes: Vec<_> = (0..32).map(|lane| normals.state.map(|word| word[lane])).collect();
        for _ in 0..200 {
            let draws: Vec<_> = (0..2 * PAIRS).map(|i| plain_uniform(&mut lanes[i % 32])).collect();
            let values = normals.take(2 * PAIRS);
            for pair in 0..PAIRS {
                let ((size, _), (turn, is_far_half)) = (draws[pair], draws[PAIRS + pair]);
                let radius = (-2.0 * (1.0 - size).ln()).sqrt();
                let angle = TAU * (turn - 0.5 + f64::from(is_far_half)) / 2.0;
                assert!((values[pair] - radius * angle.cos()).abs() < 1e-9);
                assert!((values[PAIRS + pair] - radius * angle.sin()).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn the_size_of_a_request_changes_no_value() {
        let (mut whole, mut parts) = ([0.0; 1_000], [0.0; 1_000]);
        Stream::new(1, "x", 0).fill_normal(1.0, 2.0, &mut whole);
        let mut stream = Stream::new(1, "x", 0);
        parts.chunks_mut(37).for_each(|part| stream.fill_normal(1.0, 2.0, part));
        assert_eq!(whole, parts);
    }
}

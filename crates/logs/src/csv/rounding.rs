//! The `f64` nearest to an integer times a power of ten.

pub(super) const EXACT_POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Within this exponent, no product below is subnormal or overflows.
const MAX_EXPONENT: usize = 270;
static POWERS_OF_TEN: [Power; 2 * MAX_EXPONENT + 1] = powers_of_ten();

/// `bits · 2^exponent`, cut off after 63 bits.
#[derive(Clone, Copy)]
struct Power {
    bits: u64,
    exponent: i32,
}

/// `mantissa / 10^decimals`, for a mantissa of up to 15 digits or without decimals.
#[inline(always)]
pub(super) fn quotient(mantissa: u64, decimals: usize) -> f64 {
    mantissa as i64 as f64 / EXACT_POWERS_OF_TEN[decimals % EXACT_POWERS_OF_TEN.len()]
}

/// `mantissa · 10^exponent`, unless it is extreme or too near a tie (about one in 300) to tell.
#[inline(always)]
pub(super) fn nearest(mantissa: u64, exponent: i32) -> Option<f64> {
    let power = POWERS_OF_TEN.get((exponent + MAX_EXPONENT as i32) as usize)?;
    if mantissa == 0 {
        return Some(0.0);
    }
    let shift = mantissa.leading_zeros();
    let product = ((u128::from(mantissa << shift) * u128::from(power.bits)) >> 64) as i64;
    // The power and the product were cut off, each by about 1 at most. What lies between two bounds
    // that round alike rounds like them.
    let (low, high) = (product as f64, (product + 3) as f64);
    (low == high).then(|| low * two_to_the(power.exponent + 64 - shift as i32))
}

#[inline(always)]
fn two_to_the(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

const fn powers_of_ten() -> [Power; 2 * MAX_EXPONENT + 1] {
    let mut table = [Power { bits: 0, exponent: 0 }; 2 * MAX_EXPONENT + 1];
    let (mut up, mut down, mut step) = ((1, 0), (1, 0), 0);
    while step <= MAX_EXPONENT {
        (up, down) = (normalized(up), normalized(down));
        table[MAX_EXPONENT + step] = Power { bits: (up.0 >> 61) as u64, exponent: up.1 + 61 };
        table[MAX_EXPONENT - step] = Power { bits: (down.0 >> 61) as u64, exponent: down.1 + 61 };
        (up.0, down.0, step) = (up.0 * 10, down.0 / 10, step + 1);
    }
    table
}

/// `bits · 2^exponent` in 124 bits: room for a factor of ten, and errors far below the first 63.
const fn normalized((bits, exponent): (u128, i32)) -> (u128, i32) {
    let zeros = bits.leading_zeros();
    (bits << zeros >> 4, exponent + 4 - zeros as i32)
}

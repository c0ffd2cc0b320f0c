//! Plain decimals such as `-12.345`, eight digits at a time.
//!
//! A general parser branches on every digit, and the lengths of a log's numbers are too irregular
//! to predict. This one declines whatever it cannot round exactly.

use wide::u8x32;

/// A number is sought in 32 bytes, and eight are loaded from any place in them.
const WINDOW: usize = 48;

const POWERS_OF_FIVE: [u64; 25] = powers(5);
const POWERS_OF_TEN: [u64; 9] = powers(10);

const EXACT_POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

const fn powers<const N: usize>(base: u64) -> [u64; N] {
    let (mut table, mut exponent) = ([1; N], 1);
    while exponent < N {
        table[exponent] = table[exponent - 1] * base;
        exponent += 1;
    }
    table
}

/// The plain decimal at the start of `text`, correctly rounded, and its length.
#[inline(always)]
pub(super) fn plain_decimal(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let window: &[u8; WINDOW] = text.first_chunk()?;
    let sign = usize::from(window[0] == b'-');
    let (whole_end, end) = extent(window, sign, mark)?;
    let mut next = end.min(whole_end + 1);
    let decimals = end - next;
    let mut mantissa = value_of(&window[sign..], whole_end - sign)?;
    // Sixteen digits cannot overflow, and most numbers end within them.
    let count = decimals.min(8);
    mantissa = mantissa * POWERS_OF_TEN[count] + value_of(&window[next..], count)?;
    next += 8;
    while next < end {
        mantissa = append(mantissa, &window[next..], (end - next).min(8))?;
        next += 8;
    }
    let magnitude = scaled(mantissa, decimals)?;
    Some((f64::from_bits(magnitude.to_bits() | (sign as u64) << 63), end))
}

/// Where the whole part ends and where the number ends, if it is plain and fits.
#[inline(always)]
fn extent(window: &[u8; WINDOW], sign: usize, mark: u8) -> Option<(usize, usize)> {
    // One comparison finds the end, so the processor can start on the next number at once.
    let bytes = u8x32::from(*window.first_chunk::<32>()?);
    let digits = bytes.max(u8x32::splat(b'0')).min(u8x32::splat(b'9')).simd_eq(bytes);
    let marks = bytes.simd_eq(u8x32::splat(mark));
    let end = (!((digits | marks).to_bitmask() | sign as u32)).trailing_zeros() as usize;
    if end >= 32 || matches!(window[end], b'e' | b'E') {
        return None;
    }
    let marks = marks.to_bitmask() & ((1 << end) - 1);
    let whole_end = (marks | 1 << end).trailing_zeros() as usize;
    let has_second_mark = marks & marks.wrapping_sub(1) != 0;
    ((1..=8).contains(&(whole_end - sign)) && !has_second_mark).then_some((whole_end, end))
}

#[inline(always)]
fn append(mantissa: u64, digits: &[u8], count: usize) -> Option<u64> {
    mantissa.checked_mul(POWERS_OF_TEN[count])?.checked_add(value_of(digits, count)?)
}

/// The value of the first `count` of eight `digits`.
#[inline(always)]
fn value_of(digits: &[u8], count: usize) -> Option<u64> {
    let digits = u64::from_le_bytes(*digits.first_chunk()?) & 0x0f0f_0f0f_0f0f_0f0f;
    // In two halves, because a shift by all 64 bits would need a branch.
    let digits = (digits << (32 - 4 * count)) << (32 - 4 * count);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// `mantissa / 10^decimals`, rounded once.
#[inline(always)]
fn scaled(mantissa: u64, decimals: usize) -> Option<f64> {
    const TWO_TO_THE_52: f64 = (1_u64 << 52) as f64;
    match EXACT_POWERS_OF_TEN.get(decimals) {
        // On x86 a cast would wait for the division of the number before, so it is done by bits.
        Some(power) if mantissa < 1 << 52 => {
            Some((f64::from_bits(TWO_TO_THE_52.to_bits() | mantissa) - TWO_TO_THE_52) / power)
        }
        _ => Some(quotient(mantissa, *POWERS_OF_FIVE.get(decimals)?) * half_to_the(decimals)),
    }
}

#[inline(always)]
fn quotient(dividend: u64, divisor: u64) -> f64 {
    // A quotient of 62 or 63 bits, whose last bit records a remainder, rounds like the exact one.
    let shift = 62 + dividend.leading_zeros() - divisor.leading_zeros();
    let shifted = u128::from(dividend) << shift;
    let bits = (shifted / u128::from(divisor)) as u64;
    let has_remainder = u128::from(bits) * u128::from(divisor) != shifted;
    (bits | u64::from(has_remainder)) as i64 as f64 * half_to_the(shift as usize)
}

#[inline(always)]
fn half_to_the(exponent: usize) -> f64 {
    f64::from_bits((1023 - exponent as u64) << 52)
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::{WINDOW, plain_decimal};

    /// Whether `number` was parsed. If so, it must be to the bits that the standard library gives.
    fn agrees(number: &str) -> bool {
        let parsed = plain_decimal(format!("{number},{:WINDOW$}", 1).as_bytes(), b'.');
        let expected = (number.parse::<f64>().unwrap().to_bits(), number.len());
        parsed
            .inspect(|(value, length)| assert_eq!((value.to_bits(), *length), expected, "{number}"))
            .is_some()
    }

    #[test]
    fn rounds_like_the_standard_library() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut number = || {
            let value = rng.random_range(-1.0..1.0) * 10_f64.powi(rng.random_range(-12..10));
            format!("{value:.*}", rng.random_range(0..34))
        };
        assert!((0..500_000).filter(|_| agrees(&number())).count() > 200_000);
        assert!(
            ["-0", "7.", "1844674.4073709551615", "1.0000000000000001110"]
                .iter()
                .all(|n| agrees(n))
        );
        assert!(!["1e3", "1.5E-3", ".5", "123456789", "inf"].iter().any(|n| agrees(n)));
    }
}

//! Decimals as programs write them, such as `-12.345` and `1.5e-07`, sixteen digits at a time.
//!
//! A general parser branches on every digit, and the lengths of a log's numbers are too irregular
//! to predict. This one lines up the digits in vectors, and declines whatever else it meets.

use std::ops::Range;

use wide::{bytemuck::cast, i16x8, i32x4, u8x16, u16x8};

use super::rounding::{nearest, quotient};

/// The most bytes in a number, without its exponent.
const WIDTH: usize = 31;
/// Where the digits end in their window. The margins let sixteen bytes be loaded from any place.
const END: usize = 33;
type Window = [u8; END + 16];

/// The 32 bytes from `n` on are a mask for the last `n`.
const MASKS: [[u8; 32]; 2] = [[0; 32], [0xff; 32]];

/// The value of `text[cell]`, correctly rounded, if that is a decimal without an exponent.
#[inline(always)]
pub(super) fn plain(text: &[u8], cell: Range<u32>, mark: u8) -> Option<f64> {
    let number = Number::at(text, cell, mark)?;
    let magnitude = if number.length <= 16 {
        // With a mark there are 15 digits at most, so only the cast or the division rounds.
        quotient(join(u8x16::splat(0), number.sixteen(1))?.1, number.decimals())
    } else {
        nearest(number.mantissa()?, -(number.decimals() as i32))?
    };
    Some(number.signed(magnitude))
}

/// The value of `text[cell]`, correctly rounded, if that is a decimal and a two-digit exponent.
#[inline(always)]
pub(super) fn scientific(text: &[u8], cell: Range<u32>, mark: u8) -> Option<f64> {
    let end = cell.end.checked_sub(4)?;
    let exponent = exponent(*text.get(end as usize..)?.first_chunk()?)?;
    let number = Number::at(text, cell.start..end, mark)?;
    Some(number.signed(nearest(number.mantissa()?, exponent - number.decimals() as i32)?))
}

#[inline(always)]
fn exponent([letter, sign, tens, ones]: [u8; 4]) -> Option<i32> {
    let digit = |byte: u8| byte.is_ascii_digit().then(|| i32::from(byte - b'0'));
    // The two signs lie on either side of the comma, so neither needs a branch.
    let sign = i32::from(b',') - i32::from(sign);
    let size = 10 * digit(tens)? + digit(ones)?;
    (letter | 0x20 == b'e' && sign * sign == 1).then_some(sign * size)
}

/// Where the parts of a number lie, if the cell turns out to be one.
struct Number<'a> {
    window: &'a Window,
    length: usize,
    is_negative: bool,
    digits: usize,
    /// The bytes from the decimal mark on, or 0 if there is none.
    from_mark: usize,
}

impl<'a> Number<'a> {
    #[inline(always)]
    fn at(text: &'a [u8], cell: Range<u32>, mark: u8) -> Option<Self> {
        let length =
            Some(cell.end.wrapping_sub(cell.start) as usize).filter(|n| (1..=WIDTH).contains(n))?;
        let first = cell.end.wrapping_sub(END as u32) as usize;
        let window: &Window = text.get(first..first.checked_add(END + 16)?)?.first_chunk()?;
        let is_negative = window[END - length] == b'-';
        let marks = load(window, END - length).simd_eq(u8x16::splat(mark)).to_bitmask();
        let from_mark = length - (marks | 1 << length).trailing_zeros() as usize;
        let digits = length - usize::from(is_negative) - usize::from(from_mark > 0);
        (digits > 0).then_some(Self { window, length, is_negative, digits, from_mark })
    }

    #[inline(always)]
    fn decimals(&self) -> usize {
        self.from_mark.saturating_sub(1)
    }

    /// All the digits as one integer, if that fits.
    #[inline(always)]
    fn mantissa(&self) -> Option<u64> {
        const SIXTEEN_DIGITS: u64 = 10_u64.pow(16);
        let (high, low) = join(self.sixteen(0), self.sixteen(1))?;
        (high < u64::MAX / SIXTEEN_DIGITS).then(|| high * SIXTEEN_DIGITS + low)
    }

    /// The first or second half of the digits' values, after padding with zeros to 32.
    #[inline(always)]
    fn sixteen(&self, half: usize) -> u8x16 {
        let last = |count: usize| load(MASKS.as_flattened(), 16 * half + count % 32);
        // The digits before the mark are loaded one place early, which closes the gap.
        // Without a mark the count wraps around, and no digit moves.
        let (early, in_place) = (load(self.window, 16 * half), load(self.window, 16 * half + 1));
        let unmoved = last(self.from_mark.wrapping_sub(1));
        (unmoved.bitselect(in_place, early) ^ u8x16::splat(b'0')) & last(self.digits)
    }

    #[inline(always)]
    fn signed(&self, magnitude: f64) -> f64 {
        f64::from_bits(magnitude.to_bits() | u64::from(self.is_negative) << 63)
    }
}

#[inline(always)]
fn load(bytes: &[u8], start: usize) -> u8x16 {
    u8x16::from_array(bytes[start..].first_chunk().copied().unwrap_or_default())
}

/// The integers that `high` and `low` spell, if all their values are digits.
#[inline(always)]
fn join(high: u8x16, low: u8x16) -> Option<(u64, u64)> {
    // Anything above 9 gets its top bit set.
    if high.max(low).saturating_add(u8x16::splat(128 - 10)).to_bitmask() != 0 {
        return None;
    }
    let fours = i16x8::from_i32x8_saturate(cast([fours(low), fours(high)]));
    let [low, high]: [[u32; 2]; 2] = cast(fours.dot(cast([[10_000_i16, 1]; 4])));
    let sixteen = |[first, second]: [u32; 2]| u64::from(first) * 100_000_000 + u64::from(second);
    Some((sixteen(high), sixteen(low)))
}

/// The value of each four digits.
#[inline(always)]
fn fours(digits: u8x16) -> i32x4 {
    let pairs = u16x8::from_array(cast::<_, [u16; 8]>(digits).map(u16::from_le));
    // One product leaves the value of a pair in its upper byte.
    let pairs = (pairs * u16x8::splat(10 << 8 | 1)) >> 8_u32;
    cast::<_, i16x8>(pairs).dot(cast([[100_i16, 1]; 4]))
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::{END, plain, scientific};
    use crate::csv::short::push_short;

    /// Whether `cell` was parsed. If so, it must be to the bits that the standard library gives.
    fn agrees(cell: &str) -> bool {
        let text = format!("{:1>END$}{cell},{:.<16}", "e-1.5,", 1);
        let (text, place) = (text.as_bytes(), END as u32..(END + cell.len()) as u32);
        let parsed = plain(text, place.clone(), b'.').or(scientific(text, place, b'.'));
        let expected = cell.parse().ok().map(f64::to_bits);
        parsed.inspect(|value| assert_eq!(Some(value.to_bits()), expected, "{cell}")).is_some()
    }

    #[test]
    fn rounds_like_the_standard_library() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut number = || {
            let value = rng.random_range(-1.0..1.0) * 10_f64.powi(rng.random_range(-12..10));
            format!("{value:.*}", rng.random_range(0..34))
        };
        assert!((0..500_000).filter(|_| agrees(&number())).count() > 200_000);
        assert!(["-0", "7.", ".5", "9007199254740993", "1.5E-03"].iter().all(|n| agrees(n)));
        assert!(!["", "-", "-.", "1e3", "e+05", "1.2.3", "inf"].iter().any(|n| agrees(n)));
    }

    #[test]
    fn short_cells_are_read_together_as_they_are_alone() {
        let mut rng = ChaCha8Rng::seed_from_u64(5);
        let (mut text, mut places) = (vec![b'1'; END], Vec::new());
        for _ in 0..200_003 {
            let (start, letters) = (text.len() as u32, [10, 12, 12, 18][rng.random_range(0..4)]);
            for _ in 0..rng.random_range(0..19) {
                text.push(b"0123456789.-+e/: \0"[rng.random_range(0..letters)]);
            }
            places.push(start..text.len() as u32);
        }
        text.resize(text.len() + END, b'1');
        let mut values = Vec::new();
        assert!(push_short(&text, places.iter().cloned(), b'.', &mut values));
        assert_eq!(values.len(), places.len());
        for (value, place) in values.into_iter().zip(places) {
            let alone = plain(&text, place.clone(), b'.').filter(|_| place.len() <= 16);
            assert_eq!((!value.is_nan()).then(|| value.to_bits()), alone.map(f64::to_bits));
        }
    }

    #[test]
    fn exponents_round_like_the_standard_library() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let mut number = || {
            let (value, decimals) = (rng.random_range(-10.0..10.0), rng.random_range(0..19));
            format!("{value:.decimals$}e{:+03}", rng.random_range(-99..100))
        };
        assert!((0..500_000).filter(|_| agrees(&number())).count() > 490_000);
    }

    #[test]
    fn ties_and_their_neighbours_are_declined_or_right() {
        let mut rng = ChaCha8Rng::seed_from_u64(3);
        for _ in 0..100_000 {
            // An odd integer of 54 bits lies halfway between two floats, and so do its halves.
            let decimals = rng.random_range(0..4);
            let tie = (rng.random_range(1_u64 << 53..1 << 54) | 1) * 5_u64.pow(decimals);
            for mantissa in tie - 2..=tie + 2 {
                agrees(&format!("{mantissa}e-{decimals:02}"));
            }
        }
        agrees("1844674.4073709551615");
        agrees("1.0000000000000001110");
    }

    #[test]
    fn other_cells_are_declined() {
        let mut rng = ChaCha8Rng::seed_from_u64(4);
        for _ in 0..500_000 {
            let length = rng.random_range(0..24);
            let letter = |_| char::from(b"0011223456789.-+e/: "[rng.random_range(0..20)]);
            agrees(&(0..length).map(letter).collect::<String>());
        }
    }
}

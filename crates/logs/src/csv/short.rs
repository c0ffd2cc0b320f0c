//! Decimals of up to sixteen bytes, such as `-12.345`, many cells at a time.
//!
//! The cells are turned on their side, so that one vector holds the same place of each. Every step
//! below is then plain arithmetic on one cell, which the compiler applies to a vector of them.

use std::ops::Range;

use causalkin_core::numerics::vectorised;
use wide::u8x16;

use super::rounding::EXACT_POWERS_OF_TEN;

/// The most bytes in a cell.
const WIDTH: usize = 16;
/// The cells that are read together. Fewer take just as long.
pub(super) const LANES: usize = 32;

type Lanes<T> = [T; LANES];

/// Added to a cell's decimals if it is negative, and if it is no number, to find its divisor.
const NEGATIVE: u8 = 16;
const NO_NUMBER: u8 = 32;

static DIVISORS: [f64; 256] = {
    let (mut divisors, mut decimals) = ([f64::NAN; 256], 0);
    while decimals < WIDTH {
        divisors[decimals] = EXACT_POWERS_OF_TEN[decimals];
        divisors[decimals + NEGATIVE as usize] = -EXACT_POWERS_OF_TEN[decimals];
        decimals += 1;
    }
    divisors
};

/// Adds the `cells` of `text` to `values`, correctly rounded, and NaN for each that is no short
/// decimal. Returns whether there was such a cell.
pub(super) fn push_short(
    text: &[u8],
    mut cells: impl ExactSizeIterator<Item = Range<u32>>,
    mark: u8,
    values: &mut Vec<f64>,
) -> bool {
    vectorised(
        #[inline(always)]
        move || {
            let (mut windows, mut has_gaps) = ([u8x16::splat(0); LANES], false);
            let (mut left, end) = (cells.len(), values.len() + cells.len());
            while left > 0 {
                let lengths = load(text, &mut cells, &mut windows);
                // Each place that no cell reaches saves its share of the work.
                let (numbers, divisors) = match lengths.iter().fold(0, |a, &b| b.max(a)) {
                    ..=8 => read::<8>(&windows, &lengths, mark),
                    9..=12 => read::<12>(&windows, &lengths, mark),
                    _ => read::<WIDTH>(&windows, &lengths, mark),
                };
                let count = left.min(LANES);
                has_gaps |= divisors[..count].iter().fold(0, |all, one| all | one) >= NO_NUMBER;
                let divisors = each(|lane| DIVISORS[usize::from(divisors[lane])]);
                values.extend_from_slice(&each(|lane| numbers[lane] / divisors[lane]));
                left -= count;
            }
            values.truncate(end);
            has_gaps
        },
    )
}

/// Copies the bytes up to the end of each of the next `cells`, and returns their lengths. That is 0
/// for a cell too near the start of the text.
#[inline(always)]
fn load(
    text: &[u8],
    cells: &mut impl Iterator<Item = Range<u32>>,
    windows: &mut Lanes<u8x16>,
) -> Lanes<u8> {
    let mut lengths = [0; LANES];
    for (lane, cell) in (0..LANES).zip(cells) {
        let first = cell.end.wrapping_sub(WIDTH as u32) as usize;
        if let Some(window) =
            text.get(first..first.wrapping_add(WIDTH)).and_then(<[u8]>::first_chunk)
        {
            (windows[lane], lengths[lane]) = (u8x16::from_array(*window), cell.end - cell.start);
        }
    }
    each(|lane| lengths[lane].min(WIDTH as u32 + 1) as u8)
}

/// The digits in the last `PLACES` of each cell as a whole number, and the position of its divisor.
#[inline(always)]
fn read<const PLACES: usize>(
    windows: &Lanes<u8x16>,
    lengths: &Lanes<u8>,
    mark: u8,
) -> (Lanes<f64>, Lanes<u8>) {
    let mut places = [[0; LANES]; PLACES];
    for (square, windows) in windows.as_chunks().0.iter().enumerate() {
        let columns = transposed(windows);
        for place in 0..PLACES {
            places[place].as_chunks_mut().0[square] = columns[WIDTH - 1 - place].to_array();
        }
    }
    let divisors = keep_digits(&mut places, lengths, mark);
    let (low, high) = places.split_at(8);
    let (low, high) = (whole_number(low), whole_number(high));
    // With a mark there are 15 digits at most, so only this sum or the division rounds.
    (each(|lane| f64::from(low[lane]) + 1e8 * f64::from(high[lane])), divisors)
}

/// Replaces the bytes at `places`, which run from a cell's end to its start, by the values of its
/// digits, with the gap at the decimal mark closed. Returns the position of each divisor.
#[inline(always)]
fn keep_digits<const PLACES: usize>(
    places: &mut [Lanes<u8>; PLACES],
    lengths: &Lanes<u8>,
    mark: u8,
) -> Lanes<u8> {
    let [mut digits, mut decimals, mut has_mark, mut is_negative] = [[0_u8; LANES]; 4];
    let mut left = each(|lane| lengths[lane] as i8);
    for place in 0..PLACES {
        let (bytes, mut moved) = (places[place], [0; LANES]);
        for lane in 0..LANES {
            let byte = bytes[lane] & mask(left[lane] > 0);
            let is_digit = mask(byte.is_ascii_digit());
            let digit = byte.wrapping_sub(b'0') & is_digit;
            (moved[lane], places[place][lane]) = (digit & has_mark[lane], digit & !has_mark[lane]);
            left[lane] -= 1;
            digits[lane] += is_digit & 1;
            has_mark[lane] |= mask(byte == mark);
            decimals[lane] += !has_mark[lane] & 1;
            is_negative[lane] |= mask(byte == b'-') & mask(left[lane] == 0);
        }
        let before = &mut places[place.saturating_sub(1)];
        *before = each(|lane| before[lane] | moved[lane]);
    }
    each(|lane| {
        let known = digits[lane] + (has_mark[lane] & 1) + (is_negative[lane] & 1);
        let is_other = mask(digits[lane] == 0) | mask(known != lengths[lane]);
        decimals[lane] & has_mark[lane] | NEGATIVE & is_negative[lane] | NO_NUMBER & is_other
    })
}

/// The value of up to eight `digits`, lowest first.
#[inline(always)]
fn whole_number(digits: &[Lanes<u8>]) -> Lanes<i32> {
    let mut number = [0; LANES];
    for [ones, tens, hundreds, thousands] in digits.as_chunks().0.iter().rev() {
        let digit = |place: &Lanes<u8>, lane: usize| u16::from(place[lane]);
        let four = each(|at| {
            digit(ones, at)
                + 10 * digit(tens, at)
                + 100 * digit(hundreds, at)
                + 1000 * digit(thousands, at)
        });
        number = each(|lane| 10_000 * number[lane] + i32::from(four[lane]));
    }
    number
}

/// As [`std::array::from_fn`], which is not inlined reliably.
#[inline(always)]
fn each<T: Copy + Default>(value: impl Fn(usize) -> T) -> Lanes<T> {
    let mut values = [T::default(); LANES];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

#[inline(always)]
fn mask(holds: bool) -> u8 {
    u8::from(holds).wrapping_neg()
}

/// Four perfect shuffles swap the rows and the columns of sixteen by sixteen bytes.
#[inline(always)]
fn transposed(rows: &[u8x16; 16]) -> [u8x16; 16] {
    shuffled(&shuffled(&shuffled(&shuffled(rows))))
}

#[inline(always)]
fn shuffled(rows: &[u8x16; 16]) -> [u8x16; 16] {
    let mut mixed = *rows;
    for at in 0..8 {
        mixed[2 * at] = u8x16::interleave_low(rows[at], rows[at + 8]);
        mixed[2 * at + 1] = u8x16::interleave_high(rows[at], rows[at + 8]);
    }
    mixed
}

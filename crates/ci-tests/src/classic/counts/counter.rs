//! The ways to count one test's tables, from few possible cells to countless ones.

use causalkin_core::numerics::vectorised;

use super::strata::{Strata, counts_to_starts};
use super::tally::Tally;
use crate::classic::labels::{Coded, MISSING};

/// A cell costs one popcount for 64 rows, so up to here bit sets beat a pass over the rows.
const BIT_SET_CELLS: usize = 128;
/// Each label has a bit set, so beyond this they would outweigh the codes.
const BIT_SET_LEVELS: usize = 16;
/// A full table is worth reading while it has at most this many cells for each row.
const CELLS_PER_ROW: usize = 4;
/// The cells of so many rows are numbered at a time, in the fastest cache.
const BLOCK: usize = 2_048;

fn cells(columns: &[&Coded]) -> usize {
    columns.iter().fold(1, |cells, column| cells.saturating_mul(column.levels))
}

/// Whether so few cells are possible that [`by_bit_sets`] is quickest.
pub(super) fn suits_bit_sets(columns: &[&Coded]) -> bool {
    cells(columns) <= BIT_SET_CELLS && columns.iter().all(|column| column.levels <= BIT_SET_LEVELS)
}

/// Counts by intersecting bit sets. `columns` are the conditions, then `y`, then `x`.
pub(super) fn by_bit_sets(columns: &[&Coded], tally: &mut Tally) {
    let [conditions @ .., y, x] = columns else { return };
    let words = x.words();
    let mut counts = Vec::with_capacity(BIT_SET_CELLS);
    vectorised(
        #[inline(always)]
        || {
            let mut stratum = vec![u64::MAX; words];
            for number in 0..conditions.iter().map(|column| column.levels).product() {
                select_stratum(conditions, number, &mut stratum);
                for y in y.bit_sets() {
                    for x in x.bit_sets() {
                        let rows = stratum.iter().zip(y).zip(x);
                        let count: u64 =
                            rows.map(|((z, y), x)| u64::from((z & y & x).count_ones())).sum();
                        counts.push(count as u32);
                    }
                }
            }
        },
    );
    tally.add_tables(&counts);
}

/// The rows whose labels are the digits of `number`.
#[inline(always)]
fn select_stratum(conditions: &[&Coded], mut number: usize, rows: &mut [u64]) {
    rows.fill(u64::MAX);
    for column in conditions.iter().rev() {
        let label = column.bit_sets().nth(number % column.levels).unwrap_or_default();
        rows.iter_mut().zip(label).for_each(|(rows, label)| *rows &= label);
        number /= column.levels;
    }
}

/// Whether every possible cell can have a number as short as a code.
pub(super) fn suits_one_pass(columns: &[&Coded]) -> bool {
    cells(columns) <= usize::from(MISSING).min(CELLS_PER_ROW * columns[0].codes.len())
}

/// Counts the full table. A row's labels are the digits of its cell's number.
pub(super) fn in_one_pass(columns: &[&Coded], tally: &mut Tally) {
    let (cells, first) = (cells(columns), columns[0]);
    // The last count is of the incomplete rows.
    let (mut counts, mut numbers) = (vec![0; cells + 1], [0; BLOCK]);
    for (codes, start) in first.codes.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
        let numbers = &mut numbers[..codes.len()];
        numbers.copy_from_slice(codes);
        vectorised(
            #[inline(always)]
            || {
                for column in &columns[1..] {
                    append_digits(numbers, &column.codes[start..], column.levels as u16);
                }
                numbers.iter_mut().for_each(|number| *number = (*number).min(cells as u16));
            },
        );
        numbers.iter().for_each(|&number| counts[usize::from(number)] += 1);
    }
    tally.add_tables(&counts[..cells]);
}

#[inline(always)]
fn append_digits(numbers: &mut [u16], digits: &[u16], base: u16) {
    for (number, &digit) in numbers.iter_mut().zip(digits) {
        let longer = number.wrapping_mul(base).saturating_add(digit);
        *number = if *number == MISSING { MISSING } else { longer };
    }
}

/// Counts within the strata that occur.
pub(super) fn by_rows(mut strata: Strata, y: &Coded, x: &Coded, tally: &mut Tally) {
    let room = (CELLS_PER_ROW * x.codes.len()).min(u32::MAX as usize);
    let fits = |strata: &Strata| strata.bound.saturating_mul(x.levels * y.levels) <= room;
    if !fits(&strata) {
        strata.drop_unused();
    }
    if fits(&strata) {
        strata.multiply(y);
        strata.multiply(x);
        tally.add_tables(&strata.sizes()[..strata.bound]);
    } else {
        by_listing(&strata, y, x, tally);
    }
}

/// Lists each stratum's pairs of labels, so that empty cells take neither time nor memory.
fn by_listing(strata: &Strata, y: &Coded, x: &Coded, tally: &mut Tally) {
    let mut next = strata.sizes();
    counts_to_starts(&mut next);
    let mut pairs = vec![(MISSING, MISSING); x.codes.len()];
    let starts = next.clone();
    for ((&number, &y), &x) in strata.numbers.iter().zip(&y.codes).zip(&x.codes) {
        if x != MISSING && y != MISSING {
            pairs[next[number as usize] as usize] = (y, x);
            next[number as usize] += 1;
        }
    }
    for (&start, &end) in starts.iter().zip(&next).take(strata.bound) {
        tally.add_pairs(&mut pairs[start as usize..end as usize]);
    }
}

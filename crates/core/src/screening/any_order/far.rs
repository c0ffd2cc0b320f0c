//! Readings that lie absurdly far from the rest of their column.

use crate::numerics::finite;
use crate::screening::column::Column;
use crate::screening::rows::scattered;
use crate::screening::sums::quantile;

/// In robust deviations. Real spikes, such as those of a collision risk, reach hundreds.
const FAR: f64 = 1_000.0;
/// A few readings are far from this many deviations on, if all others are within [`TAME`].
pub(super) const APART: f64 = 100.0;
const TAME: f64 = 10.0;
const FEW: usize = 5;
/// The standard deviation of a normal variable whose median absolute deviation is 1.
pub(super) const NORMAL_DEVIATION: f64 = 1.4826;

/// The middle of a column and its robust deviation, from a sample.
#[derive(Clone, Copy)]
pub(in crate::screening) struct Bulk {
    median: f64,
    deviation: f64,
}

impl Bulk {
    pub fn from_sample(values: &[f64], size: usize) -> Self {
        let mut sample = Vec::with_capacity(size);
        sample.extend(scattered(values.len(), size).map(|row| values[row]).filter(|&v| finite(v)));
        let median = quantile(&mut sample, 0.5);
        sample.iter_mut().for_each(|value| *value = (*value - median).abs());
        Self { median, deviation: NORMAL_DEVIATION * quantile(&mut sample, 0.5) }
    }

    /// How many deviations out `value` is.
    pub fn distance(self, value: f64) -> f64 {
        (value - self.median).abs() / self.deviation
    }

    fn farthest(self, column: &Column) -> f64 {
        self.distance(column.low).max(self.distance(column.high))
    }
}

/// The column's bulk and the rows far outside it, if there are some and they are rare.
///
/// A column that is mostly one value has none: its other values are events.
pub(in crate::screening) fn far_rows(column: &Column) -> Option<(Bulk, Vec<usize>)> {
    let values = &column.values[..];
    if Bulk::from_sample(values, 15).farthest(column) < APART / 5.0 {
        return None;
    }
    let bulk = Bulk::from_sample(values, 1_001);
    Some((bulk, rare_far_rows(column, bulk)?))
}

/// The rows far outside `bulk`, if there are some and they are rare.
pub(super) fn rare_far_rows(column: &Column, bulk: Bulk) -> Option<Vec<usize>> {
    let values = &column.values[..];
    let bulk = Some(bulk).filter(|bulk| bulk.deviation > 0.0 && bulk.farthest(column) > APART)?;
    let distance = |row: usize| bulk.distance(values[row]);
    let mut rows: Vec<_> =
        (0..values.len()).filter(|&row| finite(values[row]) && distance(row) > TAME).collect();
    let nearer = || rows.iter().map(|&row| distance(row)).filter(|&distance| distance <= FAR);
    // A driver's error code can be frequent, and shows by being always the same.
    let is_code = |rows: &[usize]| rows.iter().all(|&row| values[row] == values[rows[0]]);
    if nearer().count() > FEW && !is_code(&rows) || nearer().any(|distance| distance < APART) {
        rows.retain(|&row| distance(row) > FAR);
    }
    let one_in = if is_code(&rows) { 10 } else { 50 };
    (!rows.is_empty() && rows.len() <= FEW.max(column.present / one_in)).then_some(rows)
}

/// Whether drivers like to use `value` for no reading: all nines, or the end of an integer type.
/// One of four digits or more may have been scaled, as in 999.9 and 655.35.
pub(in crate::screening) fn is_customary_code(value: f64) -> bool {
    let is_code = |size: f64| {
        let nines = (2..10).any(|digits| size + 1.0 == 10_f64.powi(digits));
        let ends_type = |bits: i32| size + 1.0 == 2_f64.powi(bits) || size == 2_f64.powi(bits);
        nines || [7, 8, 15, 16, 31, 32].into_iter().any(ends_type)
    };
    let is_scaled_code =
        |size: f64| size > 1_000.0 && (size - size.round()).abs() < 0.01 && is_code(size.round());
    is_code(value.abs()) || [10.0, 100.0].into_iter().any(|by| is_scaled_code(by * value.abs()))
}

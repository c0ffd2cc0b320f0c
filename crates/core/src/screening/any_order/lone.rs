//! Absurd readings in a table, where no neighbouring row can vouch for them.

use super::far::{APART, Bulk, NORMAL_DEVIATION, is_customary_code, rare_far_rows};
use crate::numerics::{finite, one_if, totals};
use crate::screening::column::Column;
use crate::screening::rows::scattered;
use crate::screening::sums::quantile;

/// An absurd value lies this many times as far out as any sound one. A heavy tail has no such gap.
const GAP: f64 = 10.0;
/// No real level of a column lies so many deviations from the rest.
const UNREAL: f64 = 1e6;
/// An interval with half of the rows holds a quarter of so many scattered ones, but for a chance of
/// 10⁻¹⁴.
const SAMPLED: usize = 255;

/// The rows whose values are rare, far out, and far beyond all the others too.
pub(in crate::screening) fn rows(column: &Column) -> Vec<usize> {
    if is_cleared(column) {
        return Vec::new();
    }
    let values = &column.values[..];
    let bulk = Bulk::from_sample(values, values.len());
    let Some(mut far) = rare_far_rows(column, bulk) else { return Vec::new() };
    let distance = |row: usize| bulk.distance(values[row]);
    far.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
    let nearer = (0..values.len()).map(distance).filter(|&other| other < distance(far[0]));
    let mut sound = nearer.fold(0.0, f64::max);
    let tail = far
        .iter()
        .take_while(|&&row| distance(row) < GAP * std::mem::replace(&mut sound, distance(row)));
    let mut lone = far[tail.count()..].to_vec();
    lone.sort_unstable();
    lone
}

/// Shows that the column has no far value, which spares finding its exact median.
///
/// A far value needs half of the rows within a narrow interval. A sample rules that out for most
/// columns. Otherwise it places three overlapping stretches, one of which holds any such interval,
/// and a pass over the rows looks whether each stretch holds less than half.
fn is_cleared(column: &Column) -> bool {
    let values = &column.values[..];
    let sample = scattered(values.len(), SAMPLED).map(|row| values[row]);
    let mut sample: Vec<_> = sample.filter(|&value| finite(value)).collect();
    let reach = (column.high - column.low) / (APART * NORMAL_DEVIATION);
    if sample.len() == SAMPLED && values.len() > 16 * SAMPLED {
        sample.sort_unstable_by(f64::total_cmp);
        if sample.iter().zip(&sample[SAMPLED / 4..]).all(|(low, high)| high - low > 2.0 * reach) {
            return true;
        }
    }
    let [low, middle, high] = [0.33, 0.5, 0.67].map(|share| quantile(&mut sample, share));
    let [below, between, above, commonest] = totals::<4, 4>(
        [(values, values)],
        #[inline(always)]
        |value, _| {
            let inside = (value >= low - reach) & (value <= high + reach);
            [value <= low + reach, inside, value >= high - reach, value == middle].map(one_if)
        },
    );
    let half = column.present as f64 / 2.0;
    commonest > half + 1.0 || (!sample.is_empty() && below.max(between).max(above) < half)
}

/// The value of the `far` rows, if it may well be real, as a time limit or the heaviest load is:
/// it comes back, and does not look like an error code.
pub(in crate::screening) fn real_level(column: &Column, far: &[usize]) -> Option<f64> {
    let (values, [first, _, ..]) = (&column.values, far) else { return None };
    let level = values[*first];
    let is_real = far.iter().all(|&row| values[row] == level)
        && !is_customary_code(level)
        && Bulk::from_sample(values, values.len()).distance(level) < UNREAL;
    is_real.then_some(level)
}

/// Whether the far rows of the column `index` are real events, which another column shows too.
pub(in crate::screening) fn is_answered(
    columns: &[Column],
    far: &[Vec<usize>],
    index: usize,
) -> bool {
    let (own, rows) = (&columns[index].values, &far[index]);
    let answers = |other: usize| {
        // The very same value in two columns is one glitch that spreads.
        let shared = rows.iter().filter(|&&row| {
            far[other].binary_search(&row).is_ok() && columns[other].values[row] != own[row]
        });
        let count = shared.count();
        count >= 2 && 2 * count > rows.len()
    };
    let is_code = rows.iter().all(|&row| own[row] == own[rows[0]]);
    !is_code && (0..columns.len()).any(answers)
}

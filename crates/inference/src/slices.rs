//! Small sums and lookups on a column of numbers.

use causalkin_core::numerics::{dot, levels, totals};

use crate::linear::sum;

/// The mean of at least one value.
pub(crate) fn mean(values: &[f64]) -> f64 {
    sum(values) / values.len() as f64
}

/// The sample standard deviation of at least two values.
pub(crate) fn deviation(values: &[f64]) -> f64 {
    let level = mean(values);
    let squares: f64 = values.iter().map(|value| (value - level).powi(2)).sum();
    (squares / (values.len() as f64 - 1.0)).sqrt()
}

/// The length of a vector.
pub(crate) fn norm(values: &[f64]) -> f64 {
    dot(values, values).sqrt()
}

/// The lowest and the highest of `values`.
pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    let [negated_low, high] = totals::<0, 2>([(values, values)], |value, _| [-value, value]);
    (-negated_low, high)
}

/// The entries of `values` at `positions`.
pub(crate) fn pick<T: Copy>(values: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| values[position]).collect()
}

/// The positions below `count` that are `wanted`.
pub(crate) fn positions_where(count: usize, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    // Writing every position and keeping only some spares a branch that cannot be predicted.
    let (mut positions, mut found) = (vec![0; count], 0);
    for position in 0..count {
        positions[found] = position;
        found += usize::from(wanted(position));
    }
    positions.truncate(found);
    positions.shrink_to_fit();
    positions
}

/// Whether every value is 0 or 1.
pub(crate) fn is_binary(values: &[f64]) -> bool {
    values.iter().all(|&value| value == 0.0 || value == 1.0)
}

/// Numbers the different `labels` from 0.
pub(crate) fn numbered(labels: &[f64]) -> Vec<usize> {
    let levels = levels(labels);
    labels.iter().map(|label| levels.partition_point(|level| level < label)).collect()
}

/// The number of groups, if they are numbered from 0.
pub(crate) fn group_count(groups: &[usize]) -> usize {
    groups.iter().max().map_or(0, |last| last + 1)
}

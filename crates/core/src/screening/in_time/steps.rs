use std::ops::Range;

use crate::numerics::{finite, one_if, totals};
use crate::screening::column::Column;

/// The number of equal stretches of the log whose means show a trend.
pub(super) const STRETCHES: usize = 16;

/// How a column moves within episodes, in its scaled units. This decides which checks it needs.
#[derive(Debug, Clone, Copy)]
pub(super) struct Steps {
    pub count: f64,
    pub rises: f64,
    pub falls: f64,
    pub variance: f64,
    pub mean_size: f64,
    pub largest: f64,
    /// The column's mean in each stretch, or NaN where it is missing.
    pub levels: [f64; STRETCHES],
    /// The variance of the values, where `variance` is that of the steps.
    pub column_variance: f64,
}

impl Steps {
    pub fn of(column: &Column, episodes: &[Range<usize>]) -> Self {
        let (values, scale) = (&column.values[..], column.scale);
        let pairs = episodes
            .iter()
            .map(|rows| (&values[rows.start..rows.end - 1], &values[rows.start + 1..rows.end]));
        let [count, rises, falls, sum, squares, sizes, largest] = totals::<6, 7>(
            pairs,
            #[inline(always)]
            |before, after| {
                let change = scale.difference(after, before);
                let step = if finite(change) { change } else { 0.0 };
                let (rise, fall) = (one_if(step > 0.0), one_if(step < 0.0));
                [one_if(finite(change)), rise, fall, step, step * step, step.abs(), step.abs()]
            },
        );
        let mean = |total: f64| total / count.max(1.0);
        let variance = (mean(squares) - mean(sum).powi(2)).max(0.0);
        let stretches: [_; STRETCHES] = std::array::from_fn(|stretch| sums(column, stretch));
        let levels = stretches.map(|[count, sum, _]| sum / count);
        let all_squares: f64 = stretches.iter().map(|[.., squares]| squares).sum();
        let (mean_size, column_variance) =
            (mean(sizes), all_squares / column.present.max(1) as f64);
        Self { count, rises, falls, variance, mean_size, largest, levels, column_variance }
    }

    /// The number of steps in which the value stays exactly the same.
    pub fn repeats(&self) -> f64 {
        self.count - self.rises - self.falls
    }
}

/// The number of values in a stretch, their sum and their sum of squares.
fn sums(column: &Column, stretch: usize) -> [f64; 3] {
    let (scale, edge) = (column.scale, |at: usize| at * column.values.len() / STRETCHES);
    let values = &column.values[edge(stretch)..edge(stretch + 1)];
    totals::<3, 3>(
        [(values, values)],
        #[inline(always)]
        |value, _| {
            let scaled = scale.apply(value);
            [one_if(finite(value)), scaled, scaled * scaled]
        },
    )
}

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
        let levels = std::array::from_fn(|stretch| level(column, stretch));
        Self { count, rises, falls, variance, mean_size: mean(sizes), largest, levels }
    }

    /// The number of steps in which the value stays exactly the same.
    pub fn repeats(&self) -> f64 {
        self.count - self.rises - self.falls
    }
}

fn level(column: &Column, stretch: usize) -> f64 {
    let (scale, edge) = (column.scale, |at: usize| at * column.values.len() / STRETCHES);
    let values = &column.values[edge(stretch)..edge(stretch + 1)];
    let [count, sum] = totals::<2, 2>(
        [(values, values)],
        #[inline(always)]
        |value, _| [one_if(finite(value)), scale.apply(value)],
    );
    sum / count
}

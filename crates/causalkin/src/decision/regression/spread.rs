//! The standard error of a sum of influences.

use std::f64::consts::PI;

use causalkin_core::numerics::dot;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The rows are summed in this many bins first, which the slow cosines cannot tell from the rows.
const BINS: f64 = 512.0;
const FEWEST_BINS: usize = 16;
const FEWEST_COSINES: usize = 4;
const MOST_COSINES: usize = 40;
/// Half a period of the fastest cosine spans this many times the rows that depend on each other.
const MEMORIES: f64 = 5.0;

/// A standard error, and the degrees of freedom that it is known to.
pub struct Spread {
    pub standard_error: f64,
    freedom: f64,
}

impl Spread {
    pub fn of_independent(influence: &[f64]) -> Self {
        Self::new(dot(influence, influence), influence.len() - 1, influence)
    }

    /// For rows in their order in time, of which those within `horizon` share their noise.
    ///
    /// The variance is the mean square of the series' slowest cosine components, which gives
    /// Student's t with one degree of freedom for each. Lazarus, Lewis, Stock and Watson (2018).
    pub fn in_time(influence: &[f64], horizon: usize) -> Self {
        let (rows, plain) = (influence.len() as f64, dot(influence, influence));
        let squares = cosine_squares(influence, plain, horizon);
        let variance = |count: usize| squares[..count].iter().sum::<f64>() / count as f64;
        let fitting = |memory: f64| {
            ((rows / (MEMORIES * memory.max(1.0))) as usize).clamp(FEWEST_COSINES, MOST_COSINES)
        };
        let fewer = |count: usize| count.min(fitting(variance(count) / plain));
        let count = fewer(fewer(fitting(horizon as f64)));
        Self::new(variance(count), count, influence)
    }

    /// Where a few rows dominate, the freedom is that of a few.
    fn new(variance: f64, freedom: usize, influence: &[f64]) -> Self {
        let share = dot(influence, influence).max(f64::MIN_POSITIVE).recip();
        let concentration: f64 = influence.iter().map(|it| (it * it * share).powi(2)).sum();
        let freedom = (1.0 / freedom as f64 + concentration / 3.0).recip();
        Self { standard_error: variance.sqrt(), freedom }
    }

    /// Half the width of Student's interval.
    pub fn margin(&self, confidence: f64) -> f64 {
        let student = StudentsT::new(0.0, 1.0, self.freedom.clamp(1.0, 1e4));
        student.map_or(f64::NAN, |it| it.inverse_cdf(0.5 + confidence / 2.0)) * self.standard_error
    }
}

/// Twice the squared product of the series with each of the slowest cosines.
///
/// Time runs at the pace of the series' squares, whose sum is `squares`. Else the cosines would pass
/// over a short experiment in a long log, whose influences sum to 0. A bin has at least `horizon`
/// rows, or that pace would stretch a burst until the cosines saw its rows as independent.
fn cosine_squares(series: &[f64], squares: f64, horizon: usize) -> [f64; MOST_COSINES] {
    let (mut sums, squares) = ([0.0; MOST_COSINES], squares.max(f64::MIN_POSITIVE));
    let (mut passed, mut total, mut length, mut start) = (0.0, 0.0, 0.0, 0);
    let fewest = horizon.min(series.len() / FEWEST_BINS);
    for (row, value) in series.iter().enumerate() {
        (total, length) = (total + value, length + value * value);
        if (length * BINS < squares || row + 1 < start + fewest) && row + 1 < series.len() {
            continue;
        }
        let first = (PI * (passed + length / 2.0) / squares).cos();
        let (mut before, mut cosine) = (1.0, first);
        for sum in &mut sums {
            *sum += total * cosine;
            (before, cosine) = (cosine, 2.0 * first * cosine - before);
        }
        (passed, total, length, start) = (passed + length, 0.0, 0.0, row + 1);
    }
    sums.map(|sum| 2.0 * sum * sum)
}

//! Tests between the residuals of two variables.

use causalkin_core::numerics::{dot, finite, totals};
use causalkin_core::{Lagged, Result, Run};

use crate::decision::regression::{Sample, Spread};

/// A link must also pass at this level when its rows may be uneven and depend on each other.
const ROBUST_LEVEL: f64 = 0.999;
/// A standardised residual with less than this mean square is rounding.
const ROUNDING: f64 = 1e-18;

/// What the past leaves unexplained of each signal of a variable, with its sum of squares.
pub struct News<'a> {
    sample: &'a Sample,
    residuals: Vec<(Vec<f64>, f64)>,
    freedom: usize,
}

impl<'a> News<'a> {
    pub fn of(
        sample: &'a Sample,
        variable: usize,
        past: &[Lagged],
        curved: bool,
        run: &Run,
    ) -> Result<Self> {
        let fit = sample.regress(&sample.now(variable), past, curved, run)?;
        let freedom = sample.count.saturating_sub(fit.basis.terms.len());
        let with_squares = |values: Vec<f64>| {
            let squares = dot(&values, &values);
            (squares > ROUNDING * sample.count as f64).then_some((values, squares))
        };
        Ok(Self {
            sample,
            residuals: fit.residuals.into_iter().filter_map(with_squares).collect(),
            freedom,
        })
    }

    /// Whether some pair of residuals is correlated by over `least` standard errors, and `stands`.
    ///
    /// Each is also compared with the other's size, which shows a link that is even. The two sizes
    /// are not compared, since noise that swells in both at once links nothing.
    pub fn is_related(&self, other: &Self, least: f64, stands: fn(&[f64], &[f64]) -> bool) -> bool {
        let count = self.sample.count as f64;
        let floor = least * least / self.freedom.min(other.freedom) as f64;
        let mut pairs =
            self.residuals.iter().flat_map(|a| other.residuals.iter().map(move |b| (a, b)));
        pairs.any(|((a, a_squares), (b, b_squares))| {
            let variances = [a_squares / count, b_squares / count];
            let [plain, by_a, by_b] = squared_correlations([a, b], variances, count);
            plain > floor && stands(a, b)
                || by_a > floor && stands(&self.sizes(a, variances[0]), b)
                || by_b > floor && stands(&self.sizes(b, variances[1]), a)
        })
    }

    /// With mean 0.
    fn sizes(&self, residuals: &[f64], variance: f64) -> Vec<f64> {
        let sizes = || residuals.iter().map(|&residual| size(residual, variance));
        let mean = sizes().sum::<f64>() / self.sample.count as f64;
        sizes().zip(&self.sample.mask).map(|(size, used)| size - mean * used).collect()
    }
}

/// It is bounded, so that no one row decides.
#[inline(always)]
fn size(residual: f64, variance: f64) -> f64 {
    residual * residual / (residual * residual + 4.0 * variance)
}

/// Of `a` and `b`, of the size of `a` with `b`, and the other way round. Both have mean 0.
fn squared_correlations([a, b]: [&[f64]; 2], variances: [f64; 2], count: f64) -> [f64; 3] {
    let [plain, by_a, by_b, a_sum, b_sum, a_squares, b_squares] = totals::<7, 7>(
        [(a, b)],
        #[inline(always)]
        |a, b| {
            let (a, b) = if finite(a) { (a, b) } else { (0.0, 0.0) };
            let (a_size, b_size) = (size(a, variances[0]), size(b, variances[1]));
            [a * b, a_size * b, b_size * a, a_size, b_size, a_size * a_size, b_size * b_size]
        },
    );
    // A residual with two values may have only one size.
    let spread = |sum: f64, squares: f64| (squares - sum * sum / count).max(1e-9 * squares);
    [
        plain * plain / (count * count * variances[0] * variances[1]),
        by_a * by_a / (spread(a_sum, a_squares) * count * variances[1]),
        by_b * by_b / (spread(b_sum, b_squares) * count * variances[0]),
    ]
}

/// Whether the slope of `b` on `a` stands when each row has a variance of its own.
pub fn is_robust(a: &[f64], b: &[f64]) -> bool {
    let squares = dot(a, a);
    let slope = dot(a, b) / squares;
    let influence =
        |(a, b): (&f64, &f64)| a * (b - slope * a) / (squares - a * a).max(0.1 * squares);
    let influences: Vec<_> = a.iter().zip(b).map(influence).collect();
    slope.abs() > Spread::in_time(&influences, 1).margin(ROBUST_LEVEL)
}

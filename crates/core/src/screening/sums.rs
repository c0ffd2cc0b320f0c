//! The small statistics that the checks share.

use crate::numerics::finite;

/// The value that this `share` of `values` lies below, or NaN if there is none. Reorders them.
pub(super) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    *values.select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp).1
}

/// The mean and variance of `values`, which are NaN if there are none.
pub(super) fn mean_and_variance(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let (count, sum) = values.clone().fold((0.0, 0.0), |(n, sum), value| (n + 1.0, sum + value));
    let mean = sum / count;
    (mean, values.map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}

/// The least-squares line through the finite ones of some points.
pub(super) struct Line {
    pub points: f64,
    /// The variance of y.
    pub variance: f64,
    /// The share of that variance which the line explains; NaN if x or y is constant.
    pub explained: f64,
}

impl Line {
    pub fn through(points: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let known = points.filter(|&(x, y)| finite(x) && finite(y));
        let (x_mean, x_variance) = mean_and_variance(known.clone().map(|(x, _)| x));
        let (y_mean, variance) = mean_and_variance(known.clone().map(|(_, y)| y));
        let points = known.clone().count() as f64;
        let covariance = known.map(|(x, y)| (x - x_mean) * (y - y_mean)).sum::<f64>() / points;
        // The mean of equal values is rounded, which leaves them a variance that is not quite 0.
        let varies = x_variance > 1e-24 * x_mean.powi(2) && variance > 1e-24 * y_mean.powi(2);
        let explained = covariance.powi(2) / (x_variance * variance);
        Self { points, variance, explained: if varies { explained } else { f64::NAN } }
    }
}

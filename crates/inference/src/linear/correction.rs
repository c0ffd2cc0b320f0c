//! What a fitted model adds to the error of an estimate that uses it.

use causalkin_core::{Result, Run};

use super::block::by_rows;
use super::{Design, Fit};

impl Design<'_> {
    /// Adds to the `influence` for fixed coefficients the part that acts through each of the `fits`,
    /// which gives the sandwich variance of the stacked estimating equations.
    ///
    /// From a row's `inputs`, `leverages` gives the estimate's derivative by the row's weighted sum
    /// in each fit, and `residuals` what multiplies the row's covariates in the fit's equations. They
    /// are called as by [`by_rows`]. The design must be on all rows.
    pub fn corrected<const N: usize, const K: usize>(
        &self,
        influence: Vec<f64>,
        fits: [Option<&Fit>; K],
        inputs: [&[f64]; N],
        leverages: impl Fn([f64; N]) -> [f64; K] + Copy + Sync,
        residuals: impl Fn([f64; N]) -> [f64; K] + Copy + Sync,
        run: &Run,
    ) -> Result<Vec<f64>> {
        let gradients = self.sums(inputs, leverages, run)?;
        let solved =
            |(fit, gradient): (Option<&Fit>, _)| fit.map(|fit| fit.curvature.solve(gradient));
        let responses: Vec<_> =
            fits.into_iter().zip(gradients.iter().map(|g| &g[..])).map(solved).collect();
        let mut columns = [influence];
        self.edit(&mut columns, K * self.width(), run, |block, rows, [corrected]| {
            let residuals = by_rows(inputs.map(|input| &input[rows.clone()]), residuals);
            for (response, residuals) in responses.iter().zip(residuals) {
                let sums = block.weighted_sums(response.as_deref().unwrap_or_default());
                for ((out, sum), residual) in corrected.iter_mut().zip(sums).zip(residuals) {
                    *out += sum * residual;
                }
            }
        })?;
        let [corrected] = columns;
        Ok(corrected)
    }
}

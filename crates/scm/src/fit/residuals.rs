//! What a weighted sum of terms gives in each row, and what it leaves.

use causalkin_core::numerics::{Tile, dot, vectorised};

use super::sample::Sample;
use super::term::Product;

/// The weighted sum of `terms` in each row.
pub(super) fn fitted(terms: &[Product], weights: &[f64], sample: &Sample) -> Vec<f64> {
    let mut sums = vec![0.0; sample.rows()];
    write_sums(terms, weights, sample, &mut sums, |_| 0.0);
    sums
}

/// Writes what that sum leaves of the target, in the units of `sample`.
pub(super) fn write_residuals(
    terms: &[Product],
    weights: &[f64],
    sample: &Sample,
    out: &mut [f64],
) {
    let (units, negated) = (sample.units, Vec::from_iter(weights.iter().map(|weight| -weight)));
    write_sums(terms, &negated, sample, out, move |target| units.reduce(target));
}

/// The sum of the squares of those residuals.
pub(super) fn unexplained(terms: &[Product], weights: &[f64], sample: &Sample) -> f64 {
    let mut residuals = vec![0.0; sample.rows()];
    write_residuals(terms, weights, sample, &mut residuals);
    dot(&residuals, &residuals)
}

/// Writes `start` of each row's target plus its weighted sum of `terms`. The first is the intercept.
fn write_sums(
    terms: &[Product],
    weights: &[f64],
    sample: &Sample,
    out: &mut [f64],
    start: impl Fn(f64) -> f64 + Copy,
) {
    let mut scratch = [0.0; Tile::ROWS];
    vectorised(
        #[inline(always)]
        || {
            // Copies, which the compiler knows that no write can change.
            let (start, intercept) = (start, weights[0]);
            for (block, sums) in out.chunks_mut(Tile::ROWS).enumerate() {
                let first = block * Tile::ROWS;
                for (sum, &target) in sums.iter_mut().zip(&sample.target[first..]) {
                    *sum = start(target) + intercept;
                }
                for (term, &weight) in terms.iter().zip(weights).skip(1) {
                    term.add(weight, &sample.causes, first, sums, &mut scratch);
                }
            }
        },
    );
}

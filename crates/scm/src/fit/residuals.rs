//! What a weighted sum of terms gives in each row, and what it leaves.

use causalkin_core::numerics::{dot, vectorised};

use super::extent::Units;
use super::sample::Sample;
use super::term::Product;

const ROWS: usize = 1_024;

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
    let mut scratch = [0.0; ROWS];
    let (mut amounts, mut others) = (Vec::new(), Vec::new());
    for (term, &weight) in terms.iter().zip(weights).skip(1) {
        match term.as_amount() {
            Some((cause, units)) => amounts.push((&sample.causes[cause][..], units, weight)),
            None => others.push((term, weight)),
        }
    }
    vectorised(
        #[inline(always)]
        || {
            // Copies, which the compiler knows that no write can change.
            let (start, intercept) = (start, weights[0]);
            for (block, sums) in out.chunks_mut(ROWS).enumerate() {
                let (first, scratch) = (block * ROWS, &mut scratch[..sums.len()]);
                for (sum, &target) in sums.iter_mut().zip(&sample.target[first..]) {
                    *sum = start(target) + intercept;
                }
                for group in amounts.chunks(3) {
                    match *group {
                        [a] => add_amounts([a], first, sums),
                        [a, b] => add_amounts([a, b], first, sums),
                        _ => add_amounts([group[0], group[1], group[2]], first, sums),
                    }
                }
                for &(term, weight) in &others {
                    term.fill(&sample.causes, first, scratch);
                    sums.iter_mut().zip(&*scratch).for_each(|(sum, it)| *sum += weight * it);
                }
            }
        },
    );
}

/// Adds some columns from row `first` on, each in its units and times its weight. Taking them side by
/// side hides the wait for memory.
#[inline(always)]
fn add_amounts<const N: usize>(amounts: [(&[f64], Units, f64); N], first: usize, sums: &mut [f64]) {
    let amounts =
        amounts.map(|(values, units, weight)| (&values[first..][..sums.len()], units, weight));
    for (row, sum) in sums.iter_mut().enumerate() {
        *sum = amounts
            .iter()
            .fold(*sum, |sum, (values, units, weight)| sum + weight * units.reduce(values[row]));
    }
}

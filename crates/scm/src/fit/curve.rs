//! A function of the causes, learnt from a sample.

use causalkin_core::{Result, Run};
use rand::seq::index;

use super::angles::needed_coordinates;
use super::dictionary::Dictionary;
use super::residuals::write_residuals;
use super::sample::Sample;
use super::select::select;
use super::solve::{Loss, solve};
use super::term::{Coordinate, Product};

/// About the most candidates × rows that the search looks at. The weights use every row.
const SEARCH_SIZE: usize = 10_000_000;

/// A weighted sum of terms. Beyond the range that was seen, where curves and products cannot be
/// trusted, it goes on with the slopes of the linear fit.
pub(super) struct Curve {
    terms: Vec<Product>,
    weights: Vec<f64>,
    slopes: Vec<(Coordinate, f64)>,
    categories: Vec<(usize, Vec<f64>)>,
}

impl Curve {
    /// The linear fit of `sample`.
    pub fn straight(sample: &Sample, loss: Loss, run: &Run) -> Result<Self> {
        let weights = solve(&Product::lines(&sample.coordinates), sample, loss, run)?;
        Ok(Self::of_lines(sample, weights))
    }

    /// The same, from the `weights` of [`Product::lines`].
    pub fn of_lines(sample: &Sample, weights: Vec<f64>) -> Self {
        let terms = Product::lines(&sample.coordinates);
        let slopes = sample.coordinates.iter().copied().zip(weights[1..].iter().copied()).collect();
        Self { terms, weights, slopes, categories: sample.categories.clone() }
    }

    /// Bends a linear fit of `sample`, unless it is to stay `linear`, and settles how its angles act.
    pub fn refined(self, sample: &Sample, loss: Loss, linear: bool, run: &Run) -> Result<Self> {
        let bent = |curve: Self, sample: &Sample| match linear || sample.coordinates.is_empty() {
            true => Ok(curve),
            false => curve.bent(sample, loss, run),
        };
        let curve = bent(self, sample)?;
        if sample.angles.is_empty() {
            return Ok(curve);
        }
        let coordinates = needed_coordinates(&curve.terms, sample, loss, run)?;
        let sample = Sample { coordinates, ..sample.borrowed() };
        bent(Self::straight(&sample, loss, run)?, &sample)
    }

    fn bent(mut self, sample: &Sample, loss: Loss, run: &Run) -> Result<Self> {
        let dictionary = Dictionary::of(sample);
        let most = (SEARCH_SIZE / dictionary.candidates.len()).clamp(4_096, 65_536);
        let searched = if most < sample.rows() {
            let mut rows = index::sample(&mut run.random(0), sample.rows(), most).into_vec();
            rows.sort_unstable();
            sample.subset(&rows)
        } else {
            sample.borrowed()
        };
        // A logistic search sees the loss only near the last fit, so it looks again.
        for _ in 0..if loss == Loss::Logistic { 3 } else { 1 } {
            let added = select(&self.terms, &self.weights, &dictionary, &searched, loss, run)?;
            if added.is_empty() {
                break;
            }
            self.terms.extend(added);
            self.weights = solve(&self.terms, sample, loss, run)?;
        }
        Ok(self)
    }

    /// Writes what it leaves of the target of the `sample` that it was fitted to, in its units.
    pub fn write_residuals(&self, sample: &Sample, out: &mut [f64]) {
        write_residuals(&self.terms, &self.weights, sample, out);
    }

    /// NaN for a category that was never seen.
    pub fn at(&self, causes: &[f64]) -> f64 {
        if !self.categories.iter().all(|(cause, levels)| levels.contains(&causes[*cause])) {
            return f64::NAN;
        }
        let within = self.terms.iter().zip(&self.weights).map(|(term, w)| w * term.at(causes));
        let beyond =
            self.slopes.iter().map(|(line, slope)| slope * line.beyond(causes[line.cause]));
        within.chain(beyond).sum()
    }
}

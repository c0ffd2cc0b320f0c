//! Newton's method for the multinomial logit.

use causalkin_core::numerics::{Cholesky, dot};
use causalkin_core::{Result, Run};

use super::likelihood::{Likelihood, Point};

/// The search ends when a step promises less log-likelihood than this. Where labels are separated the
/// coefficients never settle, but the promise still shrinks by a factor of about e with each step.
const CONVERGED: f64 = 1e-6;
/// An earlier point's curvature gets only the first digit of the promise right, so it must be less.
const CONVERGED_IF_STALE: f64 = 1e-8;
/// Enough for that to happen on any number of rows.
const MOST_STEPS: usize = 100;
const MOST_HALVINGS: i32 = 40;
/// A direction with less curvature than this, plus this share of its own, is flat to rounding.
const FLAT: f64 = 1e-11;
/// The curvature costs several times as much as the slope, so the last one serves again while it
/// shrinks the promise to this share with each step.
const STILL_FITS: f64 = 0.03;

/// Coefficients, and the largest log-likelihood that was found near them.
#[derive(Debug, Clone)]
pub(super) struct Fit {
    coefficients: Vec<f64>,
    pub log_likelihood: f64,
}

impl Fit {
    /// The model with only intercepts, for labels that occur so often.
    pub fn of_counts(counts: &[usize]) -> Self {
        let rows = counts.iter().sum::<usize>() as f64;
        let log_odds = counts[1..].iter().map(|&count| (count as f64 / counts[0] as f64).ln());
        let terms = counts.iter().map(|&count| count as f64 * (count as f64 / rows).ln());
        Self { coefficients: log_odds.collect(), log_likelihood: terms.sum() }
    }

    /// Its size in a memory, with an allowance for its key, which is most of a small one's.
    pub fn bytes(&self) -> usize {
        256 + size_of_val(&self.coefficients[..])
    }

    /// Climbs from this fit, whose predictors are the first of those of `model`.
    pub fn maximised(&self, model: &Likelihood, run: &Run) -> Result<Self> {
        if self.coefficients.len() == model.coefficients() {
            return Ok(self.clone());
        }
        let mut coefficients = self.coefficients.clone();
        coefficients.resize(model.coefficients(), 0.0);
        let mut point = model.at(coefficients, run)?;
        let (mut factor, mut enough) = (factor_at(model, &point, run)?, f64::INFINITY);
        for _ in 0..MOST_STEPS {
            let (mut step, mut promise) = newton_step(&factor, &point);
            let is_fresh = enough.is_infinite() || promise > enough;
            if promise > enough {
                factor = factor_at(model, &point, run)?;
                (step, promise) = newton_step(&factor, &point);
            }
            if promise < if is_fresh { CONVERGED } else { CONVERGED_IF_STALE } {
                point.value += promise;
                break;
            }
            enough = STILL_FITS * promise;
            match uphill(model, &point, &step, run)? {
                Some(better) => point = better,
                None => break,
            }
        }
        Ok(Self { coefficients: point.coefficients, log_likelihood: point.value })
    }
}

/// The factor of the curvature at `point`.
fn factor_at(model: &Likelihood, point: &Point, run: &Run) -> Result<Cholesky> {
    let curvature = model.curvature(point, run)?;
    let (mut factor, mut line) = (Cholesky::default(), Vec::new());
    for i in 0..model.coefficients() {
        line.clear();
        line.extend((0..=i).map(|j| curvature(i, j)));
        let ridge = FLAT * (1.0 + line[i]);
        factor.push_damped(&mut line, ridge);
    }
    Ok(factor)
}

/// The step, and the log-likelihood that it promises.
fn newton_step(factor: &Cholesky, point: &Point) -> (Vec<f64>, f64) {
    let mut step = point.gradient.clone();
    factor.solve(&mut step);
    let promise = dot(&step, &point.gradient) / 2.0;
    (step, promise)
}

/// The first of the whole step, half of it, and so on, that rises above `from`.
fn uphill(model: &Likelihood, from: &Point, step: &[f64], run: &Run) -> Result<Option<Point>> {
    for share in (0..MOST_HALVINGS).map(|halvings| 0.5_f64.powi(halvings)) {
        let moved = from.coefficients.iter().zip(step).map(|(from, step)| from + share * step);
        let point = model.at(moved.collect(), run)?;
        if point.value > from.value {
            return Ok(Some(point));
        }
    }
    Ok(None)
}

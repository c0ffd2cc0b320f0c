//! Newton's method for the multinomial logit.

use causalkin_core::numerics::{Cholesky, dot};
use causalkin_core::{Result, Run};

use super::likelihood::{Likelihood, Point};

/// The search ends when a step promises less log-likelihood than this. Where labels are separated the
/// coefficients never settle, but the promise still shrinks by a factor of about e with each step.
const CONVERGED: f64 = 1e-6;
/// Enough for that to happen on any number of rows.
const MOST_STEPS: usize = 100;
const MOST_HALVINGS: i32 = 40;
/// A direction with less curvature than this, plus this share of its own, is flat to rounding.
const FLAT: f64 = 1e-11;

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
        let mut point = model.at(&coefficients, run)?;
        for _ in 0..MOST_STEPS {
            let step = newton_step(model, &point);
            let promise = dot(&step, &point.gradient) / 2.0;
            if promise < CONVERGED {
                return Ok(Self { coefficients, log_likelihood: point.value + promise });
            }
            match uphill(model, &coefficients, &step, point.value, run)? {
                Some(better) => (coefficients, point) = better,
                None => break,
            }
        }
        Ok(Self { coefficients, log_likelihood: point.value })
    }
}

fn newton_step(model: &Likelihood, point: &Point) -> Vec<f64> {
    let (mut factor, mut line) = (Cholesky::default(), Vec::new());
    for i in 0..model.coefficients() {
        line.clear();
        line.extend((0..=i).map(|j| model.curvature(point, i, j)));
        let ridge = FLAT * (1.0 + line[i]);
        factor.push_damped(&mut line, ridge);
    }
    let mut step = point.gradient.clone();
    factor.solve(&mut step);
    step
}

/// The first of the whole step, half of it, and so on, that rises above `value`.
fn uphill(
    model: &Likelihood,
    from: &[f64],
    step: &[f64],
    value: f64,
    run: &Run,
) -> Result<Option<(Vec<f64>, Point)>> {
    for share in (0..MOST_HALVINGS).map(|halvings| 0.5_f64.powi(halvings)) {
        let moved: Vec<_> = from.iter().zip(step).map(|(from, step)| from + share * step).collect();
        let point = model.at(&moved, run)?;
        if point.value > value {
            return Ok(Some((moved, point)));
        }
    }
    Ok(None)
}

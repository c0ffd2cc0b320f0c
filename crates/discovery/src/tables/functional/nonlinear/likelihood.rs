//! Compares the likelihoods of a pair's two post-nonlinear models.
//!
//! Where `f` is monotone, the wrong direction can bend `h` until its noise is almost independent,
//! and a test of independence has too little to see. The likelihood looks only where the two models
//! differ. Both are fitted to normal scores, so neither gains from the shape of a margin.

use std::f64::consts::TAU;

use causalkin_core::numerics::{chi_squared_tail, dot, normal_quantile};
use causalkin_core::{Result, Run};

use super::ordered::Ordered;
use super::warp::{Fit, Freedom};

/// `h` and `f` swap roles with the direction. With the same knots, what they overfit cancels.
const FREEDOM: [Freedom; 2] =
    [Freedom { pieces: 2.0, stiffness: 8.0 }, Freedom { pieces: 2.0, stiffness: 5.0 }];

pub(super) struct Likelihoods {
    /// The log-likelihood of `x -> y`, less that of `y -> x`.
    pub lead: f64,
    /// The p-value of the hypothesis that the scores lie on a line with Gaussian noise, which fits
    /// both ways.
    pub p_gaussian: f64,
    /// Whether the noise has a sharp edge in both directions.
    pub are_sharp: bool,
}

impl Likelihoods {
    /// There are none if many rows tie, since such a column has no density.
    pub fn of(pair: [&[f64]; 2], cost: usize, run: &Run) -> Result<Option<Self>> {
        let [Some(x), Some(y)] = pair.map(normal_scores) else { return Ok(None) };
        let scores = [&x[..], &y[..]];
        let fits = run.map(None, 2, cost, |at| gain(scores[1 - at], scores[at], run))?;
        let [Some((forward, there)), Some((backward, back))] = &fits[..] else { return Ok(None) };
        let unexplained = 1.0 - dot(&x, &y).powi(2) / (dot(&x, &x) * dot(&y, &y));
        let line = -(x.len() as f64) / 2.0 * unexplained.max(f64::EPSILON).ln();
        let deviance = 2.0 * (forward.max(*backward) - line).max(0.0);
        let p_gaussian = chi_squared_tail(deviance, there.knots() as f64);
        Ok(Some(Self {
            lead: forward - backward,
            p_gaussian,
            are_sharp: there.is_sharp() && back.is_sharp(),
        }))
    }
}

/// The log-likelihood that `cause` adds to that of `effect` alone, and its fit.
fn gain(effect: &[f64], cause: &[f64], run: &Run) -> Result<Option<(f64, Fit)>> {
    let highest = |sign: f64| effect.iter().map(|score| sign * score).fold(0.0, f64::max);
    let (rows, range) = (effect.len() as f64, highest(1.0) + highest(-1.0));
    let alone = rows * (range.ln() - TAU.ln() / 2.0) - dot(effect, effect) / 2.0;
    let fit = Fit::of(&Ordered::new(effect), &[Ordered::new(cause)], FREEDOM, run)?;
    Ok(fit.map(|mut fit| (fit.log_likelihood() - alone, fit)))
}

fn normal_scores(column: &[f64]) -> Option<Vec<f64>> {
    let (ordered, most_ties) = (Ordered::new(column), column.len().isqrt() / 2);
    let score = |rank: f64| normal_quantile((1.0 + rank) / 2.0);
    let is_continuous = ordered.rising.chunk_by(|a, b| a == b).all(|ties| ties.len() <= most_ties);
    is_continuous.then(|| ordered.centred_ranks(0.0).into_iter().map(score).collect())
}

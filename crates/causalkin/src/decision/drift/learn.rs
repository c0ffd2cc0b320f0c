//! Whether a regression drifts, and how: a score test, and then the EM algorithm.

use std::borrow::Cow;

use causalkin_core::numerics::{SkippingCholesky, add_gram, dot};
use causalkin_core::{Lagged, Result, Run};

use super::kalman::Filter;
use crate::decision::question::Question;
use crate::decision::regression::{Regression, Sample, Term, add_weighted, slices};

/// The score beyond which a drift is fitted.
const SUSPECT: f64 = 3.5;
/// The share of `h` that carries over a step, as it is first looked for.
const USUAL_MEMORY: f64 = 0.9;
const ROUNDS: usize = 60;
/// A round that adds less to the log likelihood is the last.
const SETTLED: f64 = 0.03;
/// A standardised target with less noise than this is an exact function of its causes.
const LEAST_NOISE: f64 = 1e-14;

/// A variable and its causes.
pub struct Rows<'a> {
    pub question: &'a Question<'a>,
    pub sample: &'a Sample,
    pub target: Vec<Cow<'a, [f64]>>,
    pub variable: usize,
    pub causes: &'a [Lagged],
    pub run: &'a Run,
}

struct Model {
    /// Those of `g`.
    weights: Vec<f64>,
    memory: f64,
    noise: f64,
    /// The smoothed `h`, and the log likelihood.
    state: Vec<f64>,
    likelihood: f64,
}

impl Rows<'_> {
    /// The weights of the terms `gains` in `g`, and `h` in each row, if that explains more than
    /// curves and the further `history` do.
    pub fn learn(
        &self,
        gains: &[Term],
        history: &[Lagged],
    ) -> Result<Option<(Vec<f64>, Vec<f64>)>> {
        let Self { question, sample, target, causes, run, .. } = self;
        let gains = sample.columns(gains, run)?;
        let regress = |curved: bool| sample.regress(target, causes, curved, run);
        if self.first_guess(&regress(false)?, &gains).is_none() {
            return Ok(None);
        }
        // A curve in a slow cause looks like a drift too.
        let mut fit = regress(!question.settings.linear)?;
        let Some(guess) = self.first_guess(&fit, &gains) else { return Ok(None) };
        let model = self.improved(guess, &sample.columns(&fit.basis.terms, run)?, &gains)?;

        let further: Vec<_> =
            sample.lines(history.iter().copied()).into_iter().map(Term::from).collect();
        let added = fit.basis.extend(sample, &further, run)?.len();
        fit.solve(sample, &[&target[0]], run)?;
        // Each pays the price of AIC.
        let count = sample.count as f64;
        let rival = -count / 2.0 * (self.noise_of(&fit).ln() + 1.0) - added as f64;
        let price = (gains.len() + 1) as f64;
        Ok((model.likelihood - price > rival).then_some((model.weights, model.state)))
    }

    fn noise_of(&self, fit: &Regression) -> f64 {
        dot(&fit.residuals[0], &fit.residuals[0]) / self.sample.count as f64
    }

    /// A drift in the one of `gains` whose slope persists most clearly, if any does.
    fn first_guess(&self, fit: &Regression, gains: &[Vec<f64>]) -> Option<Model> {
        let noise = Some(self.noise_of(fit)).filter(|&noise| noise > LEAST_NOISE)?;
        let own = self.causes.iter().filter(|cause| cause.variable == self.variable);
        let skipped = own.map(|cause| cause.lag).max().unwrap_or(0);
        let scores =
            gains.iter().map(|gain| persistence(gain, &fit.residuals[0], skipped)).enumerate();
        let (best, _) = scores.filter(|it| it.1 > SUSPECT).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let mut weights = vec![0.0; gains.len()];
        weights[best] = noise.sqrt();
        Some(Model {
            weights,
            memory: USUAL_MEMORY,
            noise,
            state: Vec::new(),
            likelihood: f64::MIN,
        })
    }

    /// Fits `f` on `terms` given the drift, and the drift given `f`, in turn.
    fn improved(&self, mut model: Model, terms: &[Vec<f64>], gains: &[Vec<f64>]) -> Result<Model> {
        let (mask, count) = (&self.sample.mask, self.sample.count as f64);
        let continues = self.continuing_rows();
        for round in 1.. {
            self.run.check()?;
            let carried = continues.iter().map(|it| it * model.memory);
            let filter =
                Filter::new(combined(gains, &model.weights).into_iter().zip(carried), model.noise);
            let residuals = self.residuals(&filter, terms);
            let (states, likelihood) =
                (filter.smoothed(&residuals), filter.likelihood(&residuals, mask));
            if round == ROUNDS || likelihood < model.likelihood + SETTLED {
                (model.state, model.likelihood) = (states.means, likelihood);
                break;
            }
            let sizes: Vec<_> = states.squares.iter().map(|square| square.sqrt()).collect();
            let scaled: Vec<_> = gains.iter().map(|gain| times(gain, &sizes)).collect();
            let explained = times(&states.means, &residuals);
            let products: Vec<_> = gains.iter().map(|gain| dot(gain, &explained)).collect();
            let weights = solve(&scaled, &products);
            let noise = (dot(&residuals, &residuals) - dot(&weights, &products)) / count;
            // Moving the spread of `h` into `g` saves most of the rounds.
            model.weights = weights.iter().map(|weight| weight * states.deviation).collect();
            model.memory = states.memory;
            (model.noise, model.likelihood) = (noise.max(LEAST_NOISE), likelihood);
        }
        Ok(model)
    }

    /// What generalised least squares on `terms` leaves of the target.
    fn residuals(&self, filter: &Filter, terms: &[Vec<f64>]) -> Vec<f64> {
        let white: Vec<_> = terms.iter().map(|term| filter.whitened(term)).collect();
        let target = filter.whitened(&self.target[0]);
        let products: Vec<_> = white.iter().map(|term| dot(term, &target)).collect();
        let fitted = combined(terms, &solve(&white, &products));
        self.target[0].iter().zip(fitted).map(|(value, fitted)| value - fitted).collect()
    }

    /// 0 for each row in which an episode starts, and else 1.
    fn continuing_rows(&self) -> Vec<f64> {
        let (rows, mut continues) = (self.sample.rows(), vec![1.0; self.sample.mask.len()]);
        let starts = self.question.log().episodes().map(|episode| episode.start);
        starts.filter(|it| rows.contains(it)).for_each(|start| continues[start - rows.start] = 0.0);
        continues
    }
}

/// How well the earlier products of `gain` and `residuals` foretell each one, in standard errors.
/// The `skipped` rows just before are left out: weights on the variable's own past have emptied them.
fn persistence(gain: &[f64], residuals: &[f64], skipped: usize) -> f64 {
    let (mut earlier, mut sum, mut squares) = (0.0, 0.0, f64::MIN_POSITIVE);
    let products = || gain.iter().zip(residuals).map(|(gain, residual)| gain * residual);
    for (old, product) in products().zip(products().skip(skipped + 1)) {
        earlier = USUAL_MEMORY * earlier + old;
        let agreement = product * earlier;
        (sum, squares) = (sum + agreement, squares + agreement * agreement);
    }
    sum / squares.sqrt()
}

/// The weights of `columns` for a target that has these `products` with them.
fn solve(columns: &[Vec<f64>], products: &[f64]) -> Vec<f64> {
    let (columns, size) = (slices(columns), columns.len());
    let (mut gram, mut factor) = (vec![0.0; size * size], SkippingCholesky::default());
    add_gram(&columns, &columns, &mut gram, size);
    for (index, row) in gram.chunks(size).enumerate() {
        factor.offer(index, |other| row[other], 1e-12 * row[index]);
    }
    factor.solve(products)
}

fn combined(columns: &[Vec<f64>], weights: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; columns[0].len()];
    add_weighted(&slices(columns), weights, &mut sums);
    sums
}

fn times(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

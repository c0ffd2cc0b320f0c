//! Forward selection of curves and products.
//!
//! Each round takes one pass to score every candidate alone, and one to compare the best exactly.
//! A term that is taken makes its finer curves and its further products candidates.

use std::collections::BTreeSet;

use causalkin_core::numerics::dot;
use causalkin_core::{Lagged, Result, Run};

use super::basis::{Addition, Basis, Pool};
use super::sample::Sample;
use super::term::{DEGREE, Factor, Term};

const ROUNDS: usize = 6;
const SHORTLIST: usize = 24;
/// The first so many inputs get curves, and products.
const CURVED_INPUTS: usize = 48;
const MULTIPLIED_INPUTS: usize = 12;
/// The latest so many terms are multiplied further.
const EXTENDED_TERMS: usize = 12;
const FIRST_WAVES: usize = 5;
const HIGHEST_WAVE: usize = 16;
/// A regression gets one curve or product for this many rows, up to `MOST_TERMS`.
pub const ROWS_PER_TERM: usize = 15;
const MOST_TERMS: usize = 100;
/// The square of a weight's t-value that chance exceeds about once in a hundred.
const CLEAR: f64 = 6.6;

/// A regression of one or two targets on the same terms.
pub struct Regression {
    pub basis: Basis,
    /// The curves and products, which end the basis.
    pub bent: Vec<Addition>,
    /// For each target.
    pub weights: Vec<Vec<f64>>,
    pub residuals: Vec<Vec<f64>>,
}

impl Regression {
    /// The weights on `basis` alone, with no residuals yet.
    pub fn on(basis: Basis, sample: &Sample, targets: &[&[f64]], run: &Run) -> Result<Self> {
        let (bent, weights, residuals) = Default::default();
        let mut fit = Self { basis, bent, weights, residuals };
        fit.weigh(sample, targets, run)?;
        Ok(fit)
    }

    /// Renews the weights and the residuals.
    pub fn solve(&mut self, sample: &Sample, targets: &[&[f64]], run: &Run) -> Result<()> {
        self.weigh(sample, targets, run)?;
        self.residuals.resize(targets.len(), Vec::new());
        self.residuals.iter_mut().zip(targets).for_each(|(own, target)| (*target).clone_into(own));
        let negated = |weights: &Vec<f64>| Vec::from_iter(weights.iter().map(|weight| -weight));
        let negated: Vec<_> = self.weights.iter().map(negated).collect();
        sample.add_fitted(&self.basis.terms, &negated, &mut self.residuals, run)
    }

    fn weigh(&mut self, sample: &Sample, targets: &[&[f64]], run: &Run) -> Result<()> {
        let products = sample.overlaps(&self.basis.terms, targets, run)?;
        self.weights = products.into_iter().map(|products| self.basis.solve(products)).collect();
        Ok(())
    }

    /// Whether `line` is part of a chosen term, or has a clear weight of its own for some target.
    pub fn responds_to(&self, line: Factor, rows: usize) -> bool {
        if self.bent.iter().flat_map(|it| it.term.factors()).any(|factor| factor.bent(0) == line) {
            return true;
        }
        let own: Vec<_> = self.basis.terms.iter().map(|&it| f64::from(it == line.into())).collect();
        let variance = dot(&own, &self.basis.solve(own.clone())) / rows as f64;
        let mut targets = self.weights.iter().zip(&self.residuals);
        targets.any(|(weights, errors)| {
            dot(weights, &own).powi(2) > CLEAR * variance * dot(errors, errors)
        })
    }
}

impl Sample {
    /// Fits `targets` on the nodes `causes`, with curves and products if `curved`.
    pub fn regress(
        &self,
        targets: &[impl AsRef<[f64]>],
        causes: &[Lagged],
        curved: bool,
        run: &Run,
    ) -> Result<Regression> {
        let lines = self.lines(causes.iter().copied());
        let basis = Basis::of_lines(self, lines.iter().copied(), run)?;
        let inputs = if curved { &lines[..] } else { &[] };
        Search { sample: self, inputs, memory: 1, run }.fit(basis, &slices(targets))
    }
}

/// What a regression may take on, and at what price.
pub struct Search<'a> {
    pub sample: &'a Sample,
    /// The lines to bend and multiply, the likeliest first. With none, the fit is linear.
    pub inputs: &'a [Factor],
    /// The most rows over which a residual carries on.
    pub memory: usize,
    pub run: &'a Run,
}

impl Search<'_> {
    /// Fits `targets` on `basis` and on the terms that pay their price.
    pub fn fit(&self, basis: Basis, targets: &[&[f64]]) -> Result<Regression> {
        let (bent, weights, residuals) = Default::default();
        let mut fit = Regression { basis, bent, weights, residuals };
        fit.solve(self.sample, targets, self.run)?;
        for _ in 0..ROUNDS {
            if !self.add_terms(&mut fit)? {
                break;
            }
            fit.solve(self.sample, targets, self.run)?;
        }
        Ok(fit)
    }

    /// Adds `terms` whatever they explain, as far as there is room. The residuals are not renewed.
    pub fn finish(&self, fit: &mut Regression, terms: &[Term], targets: &[&[f64]]) -> Result<()> {
        let new = terms.iter().copied().filter(|term| !fit.basis.terms.contains(term));
        let new: Vec<_> = new.take(self.room().saturating_sub(fit.bent.len())).collect();
        if new.is_empty() {
            return Ok(());
        }
        fit.bent.extend(fit.basis.extend(self.sample, &new, self.run)?);
        fit.weigh(self.sample, targets, self.run)
    }

    fn room(&self) -> usize {
        (self.sample.count / ROWS_PER_TERM).min(MOST_TERMS)
    }

    /// One round. Returns whether it added a term.
    fn add_terms(&self, fit: &mut Regression) -> Result<bool> {
        let (candidates, before) = (self.candidates(&fit.bent), fit.bent.len());
        if candidates.is_empty() || before >= self.room() {
            return Ok(false);
        }
        let residuals = slices(&fit.residuals);
        let promise = self.sample.promise(&candidates, &residuals, self.run)?;
        let mut ranked: Vec<_> = promise.into_iter().zip(&candidates).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let shortlist: Vec<_> = ranked.iter().take(SHORTLIST).map(|(_, term)| **term).collect();

        let mut pool = Pool::new(&fit.basis, self.sample, &shortlist, self.run)?;
        let mut overlaps = self.sample.overlaps(&shortlist, &residuals, self.run)?;
        let least = residuals.iter().map(|it| self.price(it, candidates.len())).fold(0.0, f64::max);
        while fit.bent.len() < self.room() {
            let gain = |index: usize| {
                let overlap = overlaps.iter().map(|it| it[index].powi(2)).fold(0.0, f64::max);
                Some((index, overlap / pool.left(index)?)).filter(|&(_, gain)| gain > least)
            };
            let best = (0..shortlist.len()).filter_map(gain).max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((index, _)) = best else { break };
            fit.bent.push(pool.take(index, &mut fit.basis, &mut overlaps));
        }
        Ok(fit.bent.len() > before)
    }

    /// The sum of squares that a term must explain: about what the best of so many useless ones
    /// does, and more where residuals carry over from row to row.
    fn price(&self, residuals: &[f64], candidates: usize) -> f64 {
        let squares = dot(residuals, residuals).max(f64::MIN_POSITIVE);
        let carried = (dot(residuals, &residuals[1..]) / squares).clamp(0.0, 0.999);
        let memory = ((1.0 + carried) / (1.0 - carried)).min(self.memory as f64);
        let variance = squares * memory / self.sample.count as f64;
        // The floor keeps an exact fit from going on to explain its rounding.
        (2.0 + 2.0 * (candidates as f64).ln()) * variance.max(1e-14)
    }

    fn candidates(&self, bent: &[Addition]) -> Vec<Term> {
        let bends = |line: &&Factor| self.sample.signals[line.signal].bends;
        let first = |count: usize| &self.inputs[..count.min(self.inputs.len())];
        let (multiplied, mut terms) = (first(MULTIPLIED_INPUTS), BTreeSet::new());
        for &line in first(CURVED_INPUTS).iter().filter(bends) {
            let taken =
                bent.iter().flat_map(|it| it.term.factors()).filter(|it| it.bent(0) == line);
            let highest = taken.map(|it| it.wave + FIRST_WAVES).max().unwrap_or(FIRST_WAVES);
            terms.extend((1..=highest.min(HIGHEST_WAVE)).map(|wave| Term::from(line.bent(wave))));
            terms.insert(Term::of([line, line]));
        }
        for (index, &line) in multiplied.iter().enumerate() {
            terms.extend(multiplied[..index].iter().map(|&other| Term::of([other, line])));
        }
        for term in bent.iter().rev().take(EXTENDED_TERMS).map(|it| it.term) {
            let degree = term.factors().count();
            if degree < DEGREE {
                terms.extend(multiplied.iter().map(|&line| term.times(line)));
            }
            if degree == 1 {
                terms.extend(multiplied.iter().filter(bends).map(|line| term.times(line.bent(2))));
            }
        }
        bent.iter().for_each(|taken| _ = terms.remove(&taken.term));
        terms.into_iter().collect()
    }
}

pub fn slices(vectors: &[impl AsRef<[f64]>]) -> Vec<&[f64]> {
    vectors.iter().map(AsRef::as_ref).collect()
}

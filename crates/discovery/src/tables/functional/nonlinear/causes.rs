//! Chooses a variable's causes, supposing that it drives none of the others.

use std::sync::Arc;

use causalkin_ci_tests::{DistanceCorrelation, Evidence, IndependenceTest, Kci, Memory};
use causalkin_core::{Result, Run};

use super::mechanism::Fitted;
use super::methods::Method;
use crate::tables::knowledge::Constraints;

/// The most causes that are looked for. A free surface in more needs more rows than tables have.
const MAX_CAUSES: usize = 8;
/// Each cause needs at least this many rows.
const ROWS_PER_CAUSE: usize = 8;
/// P-values above this say nothing about which model is better.
const GOOD_FIT: f64 = 0.1;
const CAUSE_DISCOUNT: f64 = 0.5;
const STRANGER_DISCOUNT: f64 = 0.01;

pub(super) struct Explanation {
    /// Each with its evidence given the others.
    pub causes: Vec<(usize, Evidence)>,
    /// Other variables that the noise depends on, but that could not be taken for causes.
    pub unexplained: Vec<usize>,
    /// Of the noise's independence.
    pub p_value: f64,
    /// Whether one of the causes, taken alone, looks independent of the variable. That is the mark
    /// of a fellow cause of a common effect, which has been taken for a cause too.
    has_stranger: bool,
}

impl Explanation {
    /// How well the variable suits the end of the order. Given many others, a wrong model is hard
    /// to reject, so among those that fit the one with the fewest causes wins.
    pub fn merit(&self) -> f64 {
        let trust = if self.has_stranger { STRANGER_DISCOUNT } else { 1.0 };
        trust * self.p_value.min(GOOD_FIT) * CAUSE_DISCOUNT.powi(self.causes.len() as i32)
    }

    pub fn sources(&self) -> impl Iterator<Item = usize> {
        self.causes.iter().map(|cause| cause.0)
    }
}

pub(super) struct Explainer<'a> {
    pub method: &'a Method,
    pub columns: Vec<&'a [f64]>,
    pub constraints: &'a Constraints,
    pub run: &'a Run,
    /// By the target and its causes. Each step of the order retraces much of the one before.
    pub fits: Memory<(usize, Vec<usize>), Fitted>,
}

impl Explainer<'_> {
    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    /// The most causes that the rows can carry.
    pub fn most_causes(&self) -> usize {
        MAX_CAUSES.min(self.rows() / ROWS_PER_CAUSE)
    }

    pub fn fit(&self, target: usize, causes: &[usize]) -> Result<Arc<Fitted>> {
        self.fits.get((target, causes.to_vec()), Fitted::bytes, || {
            self.method.mechanism.fit(self.columns[target], &self.values(causes), self.run)
        })
    }

    /// Tests `source` against `effect`, whatever the shape of the link, given the nodes `others`.
    pub fn evidence(&self, source: usize, effect: &[f64], others: &[usize]) -> Result<Evidence> {
        self.run.check()?;
        Kci.test(self.columns[source], effect, &self.values(others))
    }

    /// Adds the variable on which the noise depends most until there is none, and then takes out
    /// those that the others have made idle.
    pub fn explain(&self, target: usize, remaining: &[usize]) -> Result<Explanation> {
        let known = self.constraints;
        let others =
            remaining.iter().copied().filter(|&at| at != target && !known.excludes(at, target));
        let (mut causes, open): (Vec<_>, Vec<_>) = others.partition(|&at| known.joins(at, target));
        let tried = open.len().max(1) as f64;
        let (level, most) = (self.method.alpha / tried, self.most_causes());
        let (fitted, left) = loop {
            let fitted = self.fit(target, &causes)?;
            let left =
                self.dependent(&fitted, open.iter().filter(|at| !causes.contains(at)), level)?;
            match left.iter().find(|(source, _)| !known.forbids(*source, target)) {
                Some(&(source, _)) if causes.len() < most => causes.push(source),
                _ => break (fitted, left),
            }
        };
        let (causes, p_value) = self.without_idle(target, causes, fitted, level)?;
        let p_value = left.iter().fold(p_value, |least, left| least.min(left.1.p_value * tried));
        Ok(Explanation {
            has_stranger: self.has_stranger(target, &causes)?,
            causes,
            unexplained: left.into_iter().map(|left| left.0).collect(),
            p_value,
        })
    }

    /// Adds those of `suspects` on which `target` depends given its causes. Its noise alone can hide
    /// them: a link that is not monotone leaves little trace among other causes.
    pub fn widen(&self, target: usize, own: &mut Explanation, suspects: &[usize]) -> Result<()> {
        let mut causes: Vec<_> = own.sources().collect();
        let level = self.method.alpha / suspects.len() as f64;
        for &suspect in suspects {
            if causes.len() < self.most_causes()
                && !causes.contains(&suspect)
                && !self.constraints.forbids(suspect, target)
                && self.evidence(suspect, self.columns[target], &causes)?.p_value <= level
            {
                causes.push(suspect);
            }
        }
        if causes.len() > own.causes.len() {
            let fitted = self.fit(target, &causes)?;
            let limit = if own.unexplained.is_empty() { 1.0 } else { own.p_value };
            (own.causes, own.p_value) = self.without_idle(target, causes, fitted, level)?;
            own.p_value = own.p_value.min(limit);
            own.has_stranger = self.has_stranger(target, &own.causes)?;
        }
        Ok(())
    }

    fn has_stranger(&self, target: usize, causes: &[(usize, Evidence)]) -> Result<bool> {
        for &(source, _) in causes.iter().filter(|cause| !self.constraints.joins(cause.0, target)) {
            if self.evidence(source, self.columns[target], &[])?.p_value > self.method.alpha {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The `candidates` on which the noise depends, the strongest first.
    fn dependent<'c>(
        &self,
        fitted: &Fitted,
        candidates: impl Iterator<Item = &'c usize>,
        level: f64,
    ) -> Result<Vec<(usize, Evidence)>> {
        let test = |&source: &usize| {
            self.run.check()?;
            Ok((source, DistanceCorrelation::new().test(self.columns[source], &fitted.noise, &[])?))
        };
        let mut found = candidates.map(test).collect::<Result<Vec<_>>>()?;
        found.retain(|(_, evidence)| evidence.p_value <= level);
        found.sort_by(|a, b| b.1.statistic.total_cmp(&a.1.statistic));
        Ok(found)
    }

    fn without_idle(
        &self,
        target: usize,
        mut causes: Vec<usize>,
        mut fitted: Arc<Fitted>,
        level: f64,
    ) -> Result<(Vec<(usize, Evidence)>, f64)> {
        loop {
            let test = |(at, &source): (usize, &usize)| {
                let others = [&causes[..at], &causes[at + 1..]].concat();
                Ok((source, self.evidence(source, &fitted.effect, &others)?))
            };
            let tested = causes.iter().enumerate().map(test).collect::<Result<Vec<_>>>()?;
            let optional = tested.iter().filter(|cause| !self.constraints.joins(cause.0, target));
            match optional.max_by(|a, b| a.1.p_value.total_cmp(&b.1.p_value)) {
                Some((idle, evidence)) if evidence.p_value > level => {
                    causes.retain(|at| at != idle)
                }
                _ => return Ok((tested, fitted.p_value)),
            }
            fitted = self.fit(target, &causes)?;
        }
    }

    fn values(&self, nodes: &[usize]) -> Vec<&[f64]> {
        nodes.iter().map(|&node| self.columns[node]).collect()
    }
}

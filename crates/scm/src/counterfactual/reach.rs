//! What actions change in a model.

use crate::Scm;
use crate::model::{Driver, Rule, Variable};

/// A model before and under some actions.
pub(super) struct Reach<'a> {
    pub scm: &'a Scm,
    pub acted: &'a Scm,
    /// The variables that were acted on and all their effects, in the order of `acted`.
    pub variables: Vec<usize>,
    pub is_reached: Vec<bool>,
    /// The variables that were acted on.
    pub sources: Vec<usize>,
}

impl<'a> Reach<'a> {
    pub fn of(scm: &'a Scm, acted: &'a Scm) -> Self {
        let (old, new) = (&scm.variables, &acted.variables);
        let mut effects = vec![Vec::new(); new.len()];
        for (index, variable) in new.iter().enumerate() {
            variable.causes().for_each(|cause| effects[cause.variable].push(index));
        }
        let sources: Vec<_> = (0..new.len()).filter(|&at| !is_alike(&old[at], &new[at])).collect();
        let (mut waiting, mut is_reached) = (sources.clone(), vec![false; new.len()]);
        while let Some(next) = waiting.pop() {
            is_reached[next] = true;
            waiting.append(&mut effects[next]);
        }
        let variables = acted.order.all().filter(|&variable| is_reached[variable]).collect();
        Self { scm, acted, variables, is_reached, sources }
    }

    /// The reached variables, rising.
    pub fn rising(&self) -> impl Iterator<Item = usize> {
        (0..self.is_reached.len()).filter(|&variable| self.is_reached[variable])
    }

    /// The one source, and how far each variable moves when it does, if every change is such a
    /// multiple of the source's in the same row.
    pub fn total_effects(&self) -> Option<(usize, Vec<f64>)> {
        let &[source] = &self.sources[..] else { return None };
        let [old, new] = [self.scm, self.acted].map(|scm| &scm.variables[source]);
        let is_adjusted = |rule| old.rules.iter().all(|old| kept_driver(old, rule).is_some());
        let is_known = |rule: &'a Rule| rule.driver().is_none() || is_adjusted(rule);
        if !new.rules.iter().all(is_known) || new.causes().any(|it| self.is_reached[it.variable]) {
            return None;
        }
        let mut effects = vec![0.0; self.is_reached.len()];
        effects[source] = 1.0;
        for &variable in self.variables.iter().filter(|&&variable| variable != source) {
            let [rule] = &self.acted.variables[variable].rules[..] else { return None };
            for (cause, weight) in rule.terms()?.filter(|term| self.is_reached[term.0.variable]) {
                effects[variable] += (cause.lag == 0).then(|| weight * effects[cause.variable])?;
            }
        }
        Some((source, effects))
    }
}

fn is_alike(old: &Variable, new: &Variable) -> bool {
    let is_kept = |(old, new): (&Rule, &Rule)| {
        kept_driver(old, new).is_some() && (old.gain, old.offset) == (new.gain, new.offset)
    };
    old.switches == new.switches && old.rules.iter().zip(&new.rules).all(is_kept)
}

/// The driver of `new`, if it is that of `old`.
#[inline]
pub(super) fn kept_driver<'r>(old: &Rule, new: &'r Rule) -> Option<&'r Driver> {
    new.driver().filter(|&a| old.driver().is_some_and(|b| std::ptr::eq(a, b)))
}

/// How far `new` lies from `old` where that gave `seen`, if their sources give the same.
#[inline(always)]
pub(super) fn readjustment(old: &Rule, new: &Rule, seen: f64) -> f64 {
    let raw = (seen - old.offset) / old.gain;
    let rescaled = if new.gain == old.gain { 0.0 } else { (new.gain - old.gain) * raw };
    rescaled + (new.offset - old.offset)
}

//! One variable of a model, and the rules that it follows over time.

use std::ops::Range;
use std::sync::Arc;

use causalkin_core::Lagged;

use crate::{Mechanism, Noise};

/// An equation whose causes are known by index.
pub(crate) struct Driver {
    pub causes: Vec<Lagged>,
    pub mechanism: Arc<dyn Mechanism>,
    pub noise: Noise,
}

#[derive(Clone)]
pub(crate) enum Source {
    Driven(Arc<Driver>),
    Planned(Plan),
}

/// A value for each step from `first` on. The last one is held.
#[derive(Clone)]
pub(crate) struct Plan {
    pub first: usize,
    pub values: Arc<[f64]>,
}

impl Plan {
    pub fn at(&self, step: usize) -> f64 {
        self.values[step.saturating_sub(self.first).min(self.values.len() - 1)]
    }
}

/// The variable is `gain · source + offset`.
#[derive(Clone)]
pub(crate) struct Rule {
    pub source: Source,
    pub gain: f64,
    pub offset: f64,
}

impl Rule {
    pub fn new(source: Source) -> Self {
        Self { source, gain: 1.0, offset: 0.0 }
    }

    #[inline(always)]
    pub fn adjust(&self, value: f64) -> f64 {
        self.gain * value + self.offset
    }

    pub fn is_adjusted(&self) -> bool {
        (self.gain, self.offset) != (1.0, 0.0)
    }

    pub fn driver(&self) -> Option<&Driver> {
        match &self.source {
            Source::Driven(driver) => Some(driver),
            Source::Planned(_) => None,
        }
    }

    pub fn causes(&self) -> &[Lagged] {
        self.driver().map_or(&[], |driver| &driver.causes)
    }

    /// The mechanism, unless the rule is linear or a plan.
    pub fn nonlinear(&self) -> Option<&dyn Mechanism> {
        self.driver().map(|driver| &*driver.mechanism).filter(|it| it.weights().is_none())
    }

    /// Each cause with its weight, which is 0 unless the rule is linear.
    pub fn weighted(&self) -> impl Iterator<Item = (Lagged, f64)> {
        let weights = self.terms().into_iter().flatten().map(|term| term.1);
        self.causes().iter().copied().zip(weights.chain(std::iter::repeat(0.0)))
    }

    /// Each cause with its weight, if the rule is linear.
    pub fn terms(&self) -> Option<impl Iterator<Item = (Lagged, f64)>> {
        let weights = self.driver().map_or(Some(&[][..]), |driver| driver.mechanism.weights())?;
        Some(self.causes().iter().zip(weights).map(|(&cause, weight)| (cause, self.gain * weight)))
    }
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub hidden: bool,
    pub start: f64,
    /// Those of a categorical variable, which may have no texts.
    pub labels: Option<Vec<String>>,
    pub is_angle: bool,
    /// The first holds during the warm-up, and each later one from its switch on.
    pub rules: Vec<Rule>,
    /// Rising steps, one for each rule but the first.
    pub switches: Vec<usize>,
}

impl Variable {
    /// The index of the rule that holds at `step`.
    pub fn phase_at(&self, step: usize) -> usize {
        self.switches.partition_point(|&switch| switch <= step)
    }

    pub fn rule_at(&self, step: usize) -> &Rule {
        &self.rules[self.phase_at(step)]
    }

    pub fn last_rule(&self) -> &Rule {
        self.rule_at(usize::MAX)
    }

    /// The steps in which the rule `phase` holds.
    pub fn steps_of(&self, phase: usize) -> Range<usize> {
        let start = phase.checked_sub(1).map_or(0, |before| self.switches[before]);
        start..self.switches.get(phase).copied().unwrap_or(usize::MAX)
    }

    /// The causes under any of the rules.
    pub fn causes(&self) -> impl Iterator<Item = Lagged> {
        self.rules.iter().flat_map(Rule::causes).copied()
    }

    /// The rules that hold in `steps` and at no other time, or all of them.
    pub fn rules_during(&mut self, steps: Option<Range<usize>>) -> &mut [Rule] {
        let Some(steps) = steps else { return &mut self.rules };
        let first = self.switch_at(steps.start);
        let end =
            if steps.end == usize::MAX { self.rules.len() } else { self.switch_at(steps.end) };
        &mut self.rules[first..end]
    }

    /// Makes a rule start at `step`, and returns its index.
    fn switch_at(&mut self, step: usize) -> usize {
        let phase = self.phase_at(step);
        if self.switches[..phase].last() != Some(&step) {
            self.switches.insert(phase, step);
            self.rules.insert(phase + 1, self.rules[phase].clone());
        }
        self.phase_at(step)
    }
}

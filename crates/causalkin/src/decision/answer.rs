//! The result of a question.

use causalkin_core::{Notice, Result, Version};
use causalkin_identification::Formula;
use causalkin_scm::Simulation;
use serde::{Deserialize, Serialize};

use super::Change;
use super::question::Question;

/// The mean effect of an action, from [`WhatIf::fit`](super::WhatIf::fit).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    format_version: Version<1>,
    /// The question, with its defaults filled in.
    pub asked: Asked,
    /// The change in the outcome's mean, unless open directions leave a choice of them. For an
    /// outcome with two labels it is a change in the chance of the later one.
    pub estimate: Option<f64>,
    /// The least and the greatest estimate among the cases.
    pub range: [f64; 2],
    /// Covers the interval of every case.
    pub interval: [f64; 2],
    /// The confidence of the intervals.
    pub confidence: f64,
    /// One for each way to direct the treatment's open links, by rising estimate.
    pub cases: Vec<Case>,
    /// What was noticed in the graph and in the columns that were read.
    pub notices: Vec<Notice>,
}

/// A question as it was understood.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Asked {
    /// The name of the variable that is changed.
    pub treatment: String,
    /// The texts that its values 0, 1, … stand for, if it came from text.
    pub labels: Vec<String>,
    /// The name of the variable that is read.
    pub outcome: String,
    /// The texts of its values 0 and 1, if it came from text. Effects are on the chance of the second.
    pub outcome_labels: Vec<String>,
    /// The action.
    pub change: Change,
    /// What it is compared with.
    pub baseline: Change,
    /// Whether both are shifts, and effects are divided by the distance between them.
    pub per_unit: bool,
    /// The steps of the action.
    pub hold: usize,
    /// The steps from its start to the outcome.
    pub after: usize,
    /// The length of a step, if it is known.
    pub step_seconds: Option<f64>,
}

/// The effect under one way to direct the treatment's open links.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Case {
    /// The neighbours with an open link that are taken as causes of the treatment.
    pub causes: Vec<String>,
    /// How the graph gives the effect.
    pub grounds: Grounds,
    /// The change in the outcome's mean.
    pub estimate: f64,
    /// Its sampling error, given the graph.
    pub standard_error: f64,
    /// The ends of its interval.
    pub interval: [f64; 2],
    /// The number of rows that took part.
    pub rows_used: usize,
}

/// How a graph gives an effect.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Grounds {
    /// The treatment cannot reach the outcome, so the effect is 0.
    NoPath,
    /// For each step of the action, what is adjusted for beyond the earlier steps and their sets.
    Adjustment(Vec<Vec<Node>>),
    /// Hidden causes leave no adjustment set, but this formula.
    Formula(Formula),
}

/// A variable at one time. It prints as `speed[t-1]`, or in a table as its name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    /// The variable's name.
    pub variable: String,
    /// In a log, the steps since the action's start.
    pub step: Option<i64>,
}

impl Case {
    pub(super) fn without_path() -> Self {
        let (causes, grounds, interval) = (Vec::new(), Grounds::NoPath, [0.0; 2]);
        Self { causes, grounds, estimate: 0.0, standard_error: 0.0, interval, rows_used: 0 }
    }
}

impl Asked {
    pub(super) fn of(question: &Question) -> Self {
        let [change, baseline] = question.changes.worlds;
        Self {
            treatment: question.settings.treatment.clone(),
            labels: question.data.labels(question.treatment).to_vec(),
            outcome: question.settings.outcome.clone(),
            outcome_labels: question.data.labels(question.outcome).to_vec(),
            change,
            baseline,
            per_unit: question.changes.per_unit,
            hold: question.hold,
            after: question.horizon,
            step_seconds: question.log().step_seconds(),
        }
    }
}

impl Answer {
    pub(super) fn new(
        question: &Question,
        mut cases: Vec<Case>,
        mut found: Vec<Notice>,
    ) -> Result<Self> {
        cases.iter().try_for_each(|case| question.check_finite(case.interval))?;
        cases.sort_by(|a, b| a.estimate.total_cmp(&b.estimate));
        let range = span(cases.iter().map(|case| case.estimate));
        found.extend(without_path(question, &cases));
        let notices = question.notices_with(found, |name| cases.iter().any(|it| it.reads(name)));
        Ok(Self {
            format_version: Version,
            asked: Asked::of(question),
            estimate: (range[0] == range[1]).then_some(range[0]),
            range,
            interval: span(cases.iter().flat_map(|case| case.interval)),
            confidence: question.settings.confidence,
            cases,
            notices,
        })
    }

    /// The true answer to the same question in a simulator, averaged over its episodes. The action
    /// starts as the warm-up ends.
    ///
    /// ```
    /// use causalkin::prelude::*;
    /// use causalkin::scm::{Equation, Scm};
    ///
    /// let motor = Scm::new([Equation::new("load"), Equation::new("heat").linear([("load", 2.0)])])?;
    /// let answer = WhatIf::new("load", "heat").fit(&motor.dag()?, &motor.sample(500, 1)?)?;
    /// assert!((answer.true_effect(&motor.simulation())? - 2.0).abs() < 1e-9);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Simulation::effect`].
    pub fn true_effect(&self, simulation: &Simulation) -> Result<f64> {
        let Asked { treatment, outcome, change, baseline, hold, after, .. } = &self.asked;
        let [treated, control] = [change, baseline].map(|it| it.action(treatment, 0, *hold));
        let effect = simulation.effect(outcome, treated, control, after.saturating_add(1))?;
        let unit = if self.asked.per_unit { change.apply(0.0) - baseline.apply(0.0) } else { 1.0 };
        Ok(effect.by_step[*after] / unit)
    }
}

impl Case {
    fn reads(&self, name: &str) -> bool {
        match &self.grounds {
            Grounds::NoPath => false,
            Grounds::Adjustment(sets) => sets.iter().flatten().any(|node| node.variable == name),
            Grounds::Formula(_) => true,
        }
    }
}

/// The least and the greatest of some values.
pub(super) fn span(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)])
}

fn without_path(question: &Question, cases: &[Case]) -> Option<Notice> {
    if cases.iter().all(|case| case.grounds == Grounds::NoPath) {
        return Some(question.no_path("so the effect is 0 unless a link is missing or reversed"));
    }
    (!question.has_path())
        .then(|| question.no_path("so an interval without 0 suggests a missing link"))
}

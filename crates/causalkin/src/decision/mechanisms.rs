//! The part of a graph that a counterfactual needs a model of.

use std::ops::Range;

use causalkin_core::{Lagged, Notice, NoticeKind, Result, Run, TimeSeries};
use causalkin_graph::MixedGraph;
use causalkin_scm::{Action, Equation, Structure};

use super::Change;
use super::drift::{self, Drift};
use super::question::Question;

/// Each variable on a path from the treatment to the outcome with its causes, and those causes
/// without theirs. No other mechanism bears on the answer, so none is fitted.
pub struct Mechanisms<'a> {
    question: &'a Question<'a>,
    causes: Vec<(usize, Vec<Lagged>)>,
    drifts: Vec<Drift>,
}

impl<'a> Mechanisms<'a> {
    pub fn between(
        question: &'a Question,
        chosen: &[usize],
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let Question { wiring, treatment, outcome, .. } = question;
        let instant = directed(question, chosen, notices)?;
        let causes_of = |variable: usize| {
            let delayed = wiring.causes[variable].iter().copied().filter(|cause| cause.lag > 0);
            delayed.chain(instant.parents(variable).iter().map(|&cause| Lagged::new(cause, 0)))
        };
        let count = wiring.causes.len();
        let links = (0..count).flat_map(|to| causes_of(to).map(move |from| (from.variable, to)));
        let links: Vec<_> = links.collect();
        let below = reached(count, links.iter().copied(), *treatment);
        let above = reached(count, links.iter().map(|&(from, to)| (to, from)), *outcome);
        let is_fitted =
            |at: usize| below[at] && above[at] && (at != *treatment || is_free(question));
        let mut shared = wiring.confounded.iter().flat_map(|&(a, b)| [a.variable, b]);
        if let Some(variable) = shared.find(|&variable| is_fitted(variable)) {
            let problem = "may have a hidden cause, so its noise cannot be recovered";
            return Err(question.data.invalid(variable, problem));
        }
        let mut is_read = vec![false; count];
        let sources = links.iter().filter(|link| is_fitted(link.1)).map(|link| link.0);
        sources.chain([*treatment, *outcome]).for_each(|variable| is_read[variable] = true);
        let mechanism = |at: usize| (at, causes_of(at).filter(|_| is_fitted(at)).collect());
        let causes = (0..count).filter(|&at| is_read[at]).map(mechanism).collect();
        Ok(Self { question, causes, drifts: Vec::new() })
    }

    /// Looks for a drift in each mechanism, around the rows `replayed`.
    pub fn with_drifts(
        mut self,
        replayed: &Range<usize>,
        notices: &mut Vec<Notice>,
        run: &Run,
    ) -> Result<Self> {
        for (variable, causes) in &self.causes {
            self.drifts.extend(Drift::find(self.question, *variable, causes, replayed, run)?);
        }
        notices.extend(self.drifts.iter().map(Drift::notice));
        Ok(self)
    }

    /// The columns that the equations are fitted to.
    pub fn columns(&self, log: &TimeSeries) -> Result<TimeSeries> {
        drift::with_parts(log.select(self.names())?, &self.drifts)
    }

    /// What completes the fitted model.
    pub fn joints(&self) -> impl Iterator<Item = Action> {
        self.drifts.iter().map(Drift::joined)
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.causes.iter().map(|&(variable, _)| self.question.name(variable).into())
    }
}

impl Structure for Mechanisms<'_> {
    fn equations(&self) -> Result<Vec<Equation>> {
        let named = |cause: &Lagged| (self.question.name(cause.variable), cause.lag);
        let steady = self.names().zip(&self.causes).filter_map(|(name, (_, causes))| {
            let is_steady = self.drifts.iter().all(|drift| drift.name() != name);
            is_steady.then(|| Equation::new(name).causes(causes.iter().map(named)))
        });
        Ok(steady.chain(self.drifts.iter().flat_map(Drift::equations)).collect())
    }
}

/// Whether the treatment answers to its causes at some step that reaches the outcome. If not, it
/// needs no mechanism, and so may have hidden causes.
fn is_free(question: &Question) -> bool {
    let acts_at_once = question.delay == Some(0) || question.treatment == question.outcome;
    let is_held = question.hold >= question.horizon + usize::from(acts_at_once);
    question.horizon > 0 && !(is_held && matches!(question.changes.worlds[0], Change::Set(_)))
}

/// The links within one step, with `chosen` as the treatment's causes among its open neighbours.
fn directed(
    question: &Question,
    chosen: &[usize],
    notices: &mut Vec<Notice>,
) -> Result<MixedGraph> {
    let (open, treatment) = (question.wiring.instant.mixed(), question.treatment);
    let mut graph = open.clone();
    for other in open.undirected_neighbours(treatment) {
        let (from, to) =
            if chosen.contains(&other) { (other, treatment) } else { (treatment, other) };
        graph.orient(from, to);
    }
    if let Some(dag) = graph.to_dag() {
        return Ok(dag);
    }
    let message = "the open links cannot be directed without a collider that discovery did not see";
    notices.push(Notice::new(NoticeKind::Conflict, [question.name(treatment)], message));
    let cycle = |_| question.unidentified("directing its open links closes a cycle");
    for node in graph.topological_order().map_err(cycle)? {
        Vec::from_iter(graph.undirected_neighbours(node))
            .into_iter()
            .for_each(|to| graph.orient(node, to));
    }
    Ok(graph)
}

/// Whether each of `count` variables is `start`, or is reached from it along `links`.
fn reached(count: usize, links: impl Iterator<Item = (usize, usize)>, start: usize) -> Vec<bool> {
    let mut next = vec![Vec::new(); count];
    links.for_each(|(from, to)| next[from].push(to));
    let (mut found, mut pending) = (vec![false; count], vec![start]);
    while let Some(variable) = pending.pop() {
        found[variable] = true;
        pending.append(&mut next[variable]);
    }
    found
}

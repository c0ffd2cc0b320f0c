//! What to adjust for at each step of an action, read from the graph unrolled in time.
//!
//! Under feedback no single set serves an action of several steps: the causes of a later step are
//! effects of an earlier one. Each step gets its own set, on top of those just before it.

use std::collections::{HashSet, VecDeque};

use causalkin_core::Lagged;
use causalkin_graph::{End, NodeSet};

use super::question::Question;

/// One helpful node is taken for this many rows, up to `MOST_HELPFUL` over all steps.
const ROWS_PER_HELPFUL: usize = 25;
const MOST_HELPFUL: usize = 200;

/// A step's own set closes its back doors, and those before it only take out noise. So a regression
/// looks back at least this many steps, and at most a run more, and time is linear in their number.
const LOOK_BACK: usize = 4;
/// So many steps look back to the same one, and share the work on their sets.
const RUN: usize = 8;

pub struct Plan {
    pub steps: Vec<Step>,
    /// Whether every step needs the same nodes as the first, moved on in time.
    pub repeats: bool,
}

pub struct Step {
    pub treatment: Lagged,
    /// These close every back door.
    pub needed: Vec<Lagged>,
    /// Other causes of the outcome that this step cannot affect. They take out noise, and close a
    /// back door whose link into the treatment discovery missed.
    pub helpful: Vec<Lagged>,
}

impl Step {
    /// All that is adjusted for.
    pub fn covariates(&self) -> impl Iterator<Item = Lagged> {
        self.needed.iter().chain(&self.helpful).copied()
    }
}

impl Plan {
    /// The plan if, of the treatment's open neighbours, exactly `chosen` cause it. There is none if
    /// the outcome lies in the action's first row and cannot be reached there.
    pub fn new(question: &Question, chosen: &[usize]) -> Option<Self> {
        let mut causes = question.wiring.causes[question.treatment].clone();
        causes.extend(chosen.iter().map(|&variable| Lagged::new(variable, 0)));
        let reached = reached_at_once(question, &causes);
        let acts = |treatment: &Lagged| treatment.lag > 0 || reached.contains(question.outcome);
        let ancestry = Ancestry::of(question);
        let room = (question.log().rows() / ROWS_PER_HELPFUL).min(MOST_HELPFUL) / question.hold;
        let step = |treatment: Lagged| {
            let needed: Vec<_> = causes.iter().map(|cause| cause.earlier(treatment.lag)).collect();
            let mut helpful = ancestry.state(treatment.lag, &reached);
            helpful.retain(|node| !needed.contains(node));
            helpful.truncate(room.max(1));
            Step { treatment, needed, helpful }
        };
        let steps: Vec<_> = question.treatments().filter(acts).map(step).collect();
        (!steps.is_empty()).then_some(Self { steps, repeats: true })
    }

    /// The first step whose set and treatment `step` is adjusted for.
    pub fn first_seen_by(&self, step: usize) -> usize {
        if self.repeats { step.saturating_sub(LOOK_BACK) / RUN * RUN } else { 0 }
    }

    /// The plan for one set that serves the whole action.
    pub fn adjusting_for(question: &Question, mut set: Vec<Lagged>) -> Self {
        let step =
            |treatment| Step { treatment, needed: std::mem::take(&mut set), helpful: Vec::new() };
        Self { steps: question.treatments().map(step).collect(), repeats: false }
    }
}

/// The treatment, and what it may affect within its own step.
fn reached_at_once(question: &Question, causes: &[Lagged]) -> NodeSet {
    let instant = question.wiring.instant.mixed();
    let barred = instant.node_set(causes.iter().filter(|it| it.lag == 0).map(|it| it.variable));
    instant.reach([question.treatment], |edge| edge.near != End::Arrow && !barred.contains(edge.to))
}

/// The outcome's possible ancestors since the action's start.
struct Ancestry<'a> {
    question: &'a Question<'a>,
    /// By lag, then variable: the place in a search from the outcome, nearest first.
    ranks: Vec<Option<u32>>,
}

impl<'a> Ancestry<'a> {
    fn of(question: &'a Question) -> Self {
        let width = question.wiring.causes.len();
        let (mut ranks, mut count) = (vec![None; width * (question.horizon + 1)], 0_u32);
        let mut queue = VecDeque::from([question.outcome_node()]);
        while let Some(node) = queue.pop_front() {
            if let Some(rank @ None) = ranks.get_mut(node.lag * width + node.variable) {
                (*rank, count) = (Some(count), count.saturating_add(1));
                queue.extend(question.wiring.possible_causes(node));
            }
        }
        Self { question, ranks }
    }

    /// The nodes that are settled when the treatment at `lag` is, and that act on an ancestor that
    /// is not. The outcome's own past comes first, and then the nearest.
    fn state(&self, lag: usize, reached: &NodeSet) -> Vec<Lagged> {
        let Question { wiring, treatment, outcome, .. } = self.question;
        let is_later =
            |node: Lagged| node.lag < lag || node.lag == lag && reached.contains(node.variable);
        let width = wiring.causes.len();
        let near = (lag.saturating_sub(wiring.max_lag)..=lag)
            .flat_map(|lag| (0..width).map(move |variable| Lagged::new(variable, lag)))
            .filter(|&node| is_later(node) && node != Lagged::new(*treatment, lag));
        let mut ranked = Vec::new();
        for node in near {
            let Some(rank) = self.ranks[node.lag * width + node.variable] else { continue };
            let settled = wiring.possible_causes(node).filter(|&cause| !is_later(cause));
            ranked.extend(settled.map(|cause| (cause.variable != *outcome, rank, cause)));
        }
        ranked.sort_unstable();
        let mut seen = HashSet::new();
        ranked.into_iter().map(|(.., node)| node).filter(|&node| seen.insert(node)).collect()
    }
}

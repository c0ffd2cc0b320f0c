//! Tells exponential growth, which is an error, from the polynomial growth of integrators.

use std::collections::HashMap;
use std::ops::Range;

use causalkin_core::{Error, Result, Values};
use petgraph::graph::DiGraph;

use crate::stream::Stream;
use crate::{ModelError, Noise, Scm};

/// A chain of this many integrators still counts as stable.
const MAX_DEGREE: usize = 8;

/// Refuses a model in which a loop of linear rules is unstable, however slowly it runs away.
/// It judges the last rules, which hold for ever.
pub(crate) fn check_linear_loops(scm: &Scm) -> Result<()> {
    let runaway = |members: &Vec<usize>| LinearLoop::of(scm, members)?.runaway();
    refuse(scm, *scm.unstable.get_or_init(|| loops(scm).iter().find_map(runaway)))
}

/// Refuses a sample in which a variable of nonlinear feedback grows exponentially.
pub(crate) fn check_growth(scm: &Scm, columns: &[Values], episodes: &[Range<usize>]) -> Result<()> {
    let runs_away = |&index: &usize| {
        episodes.iter().any(|rows| triples_steadily(&columns[index][rows.clone()]))
    };
    refuse(scm, nonlinear_looped(scm).into_iter().find(runs_away))
}

/// The variables that feedback reaches and that [`check_linear_loops`] cannot judge: those with a
/// nonlinear rule, and the others in their loops.
pub(crate) fn nonlinear_looped(scm: &Scm) -> Vec<usize> {
    let is_nonlinear =
        |&index: &usize| scm.variables[index].rules.iter().any(|r| r.terms().is_none());
    if !scm.order.looped.iter().any(is_nonlinear) {
        return Vec::new();
    }
    let mixed = loops(scm).into_iter().filter(|members| members.iter().any(is_nonlinear));
    let mut found: Vec<_> = mixed.flatten().collect();
    found.sort_unstable();
    scm.order.looped.iter().copied().filter(|index| found.binary_search(index).is_ok()).collect()
}

pub(crate) fn is_unstable(error: &Error) -> bool {
    matches!(ModelError::of(error), Some(ModelError::Unstable { .. }))
}

fn refuse(scm: &Scm, culprit: Option<usize>) -> Result<()> {
    let Some(index) = culprit else { return Ok(()) };
    Err(ModelError::Unstable { variable: scm.variables[index].name.clone() }.into())
}

/// Whether the peak triples over each of the last five eighths, as no power of time up to
/// [`MAX_DEGREE`] does.
fn triples_steadily(values: &[f64]) -> bool {
    let eighth = values.len() / 8;
    let peak_of = |part: usize| peak(&values[part * eighth..][..eighth]);
    eighth >= 8 && (3..8).rev().all(|part| peak_of(part) > 3.0 * peak_of(part - 1))
}

fn peak(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |peak, value| value.abs().max(peak))
}

/// The groups of variables that all reach each other under their last rules, in computing order.
fn loops(scm: &Scm) -> Vec<Vec<usize>> {
    let looped = &scm.order.looped;
    let places: HashMap<usize, usize> = looped.iter().copied().zip(0..).collect();
    let mut graph = DiGraph::<(), (), usize>::default();
    looped.iter().for_each(|_| _ = graph.add_node(()));
    for (place, &index) in looped.iter().enumerate() {
        let causes = scm.variables[index].last_rule().causes().iter();
        graph.extend_with_edges(causes.filter_map(|c| Some((*places.get(&c.variable)?, place))));
    }
    let members = |mut group: Vec<petgraph::graph::NodeIndex<usize>>| {
        group.sort_unstable();
        group.into_iter().map(|node| looped[node.index()]).collect()
    };
    petgraph::algo::kosaraju_scc(&graph).into_iter().map(members).collect()
}

/// A loop of linear rules, cut off from its noise and from its causes outside.
struct LinearLoop<'a> {
    members: &'a [usize],
    /// For each member, how far back each cause lies among the members' values, and its weight.
    terms: Vec<Vec<(usize, f64)>>,
}

impl<'a> LinearLoop<'a> {
    fn of(scm: &Scm, members: &'a [usize]) -> Option<Self> {
        let places: HashMap<usize, usize> = members.iter().copied().zip(0..).collect();
        let terms_of = |(place, &index): (usize, &usize)| {
            let inside = scm.variables[index].last_rule().terms()?.filter_map(|(cause, w)| {
                Some((cause.lag * members.len() + place - places.get(&cause.variable)?, w))
            });
            Some(inside.collect())
        };
        Some(Self {
            members,
            terms: members.iter().enumerate().map(terms_of).collect::<Option<_>>()?,
        })
    }

    /// Lets the loop ring from a random state. Doubling the time multiplies the peak of a stable
    /// loop by at most 2 for each integrator. Eigenvalues would cost the cube of the state's size,
    /// and rounding moves the repeated ones of integrators off the unit circle.
    fn runaway(&self) -> Option<usize> {
        let gain = |terms: &Vec<(usize, f64)>| terms.iter().map(|term| term.1.abs()).sum::<f64>();
        if self.terms.iter().all(|terms| gain(terms) <= 1.0) {
            return None;
        }
        let size = self.terms.iter().flatten().map(|term| term.0).max()?;
        let mut state = vec![0.0; size];
        Noise::normal(0.0, 1.0).fill(&mut Stream::new(0, "", 0), &mut state);
        let stretch = size.div_ceil(self.members.len()).max(32);
        let work = stretch * self.terms.iter().map(Vec::len).sum::<usize>();
        let rounds = ((1 << 22) / work).clamp(64, 8_192);
        let (mut highest, mut halfway) = (0.0_f64, 0.0);
        for round in 1..=rounds {
            self.ring(&mut state, stretch);
            let now = peak(&state[size..]);
            if now > 1e200 || state.iter().any(|value| value.is_nan()) {
                return Some(self.members[0]);
            }
            highest = highest.max(now);
            if now <= 1e-30 * highest {
                return None;
            }
            halfway = if round == rounds / 2 { highest } else { halfway };
            state.drain(..state.len() - size);
        }
        (highest > halfway * 2_f64.powi(size.min(MAX_DEGREE) as i32)).then_some(self.members[0])
    }

    fn ring(&self, state: &mut Vec<f64>, steps: usize) {
        for terms in self.terms.iter().cycle().take(steps * self.terms.len()) {
            state
                .push(terms.iter().map(|&(back, weight)| weight * state[state.len() - back]).sum());
        }
    }
}

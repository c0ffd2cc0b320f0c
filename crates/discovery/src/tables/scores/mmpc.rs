//! The max-min parents and children of each variable, which bound where MMHC may put an edge.

use causalkin_ci_tests::{Evidence, PreparedTest, Query};
use causalkin_core::{Result, Run, Stage};
use causalkin_graph::MixedGraph;

use super::correlations::now;
use crate::answers::answers;
use crate::subsets::subsets;
use crate::tables::problem::Problem;

/// Sets of one size are tried only while there are at most this many, so a hub costs polynomial
/// time. It then keeps more candidates, and the score judges them.
const MAX_SETS: f64 = 500.0;

pub(super) struct Mmpc<'a> {
    pub problem: &'a Problem,
    pub test: &'a dyn PreparedTest,
    pub alpha: f64,
    pub max_conditions: usize,
}

/// A possible neighbour, with the weakest evidence for it so far.
struct Candidate {
    node: usize,
    p_value: f64,
    strength: f64,
}

impl Candidate {
    fn new(node: usize) -> Self {
        Self { node, p_value: 0.0, strength: f64::INFINITY }
    }

    fn weaken(&mut self, evidence: Evidence) {
        self.p_value = self.p_value.max(evidence.p_value);
        self.strength = self.strength.min(evidence.statistic.abs());
    }
}

impl Mmpc<'_> {
    /// Joins the pairs that have each other as neighbours.
    pub fn skeleton(&self, run: &Run) -> Result<MixedGraph> {
        let count = self.problem.names().len();
        let cost = self.test.cost().saturating_mul(count * count);
        let found =
            run.map(Some(Stage::Skeleton), count, cost, |target| self.neighbours(target))?;
        let mut skeleton = MixedGraph::new(count);
        for (a, neighbours) in found.iter().enumerate() {
            let mutual = neighbours.iter().filter(|&&b| a < b && found[b].contains(&a));
            mutual.for_each(|&b| skeleton.set_undirected(a, b));
        }
        Ok(skeleton)
    }

    fn neighbours(&self, target: usize) -> Result<Vec<usize>> {
        let constraints = &self.problem.constraints;
        let others = (0..self.problem.names().len())
            .filter(|&node| node != target && !constraints.excludes(node, target));
        let (known, open): (Vec<_>, Vec<_>) =
            others.partition(|&node| constraints.joins(node, target));
        let admitted = self.grow(target, &known, open)?;
        let mut kept: Vec<_> =
            admitted[known.len()..].iter().copied().map(Candidate::new).collect();
        let mut places = vec![0; self.problem.names().len()];
        admitted.iter().enumerate().for_each(|(place, &node)| places[node] = place);
        for set in sets(&admitted, self.max_conditions) {
            // Sets of earlier members were tried when a candidate was admitted.
            let last = set.last().map_or(0, |&last| places[last]);
            self.sift(target, &set, &mut kept, |node| places[node] < last && !set.contains(&node))?;
        }
        Ok(known.into_iter().chain(kept.iter().map(|candidate| candidate.node)).collect())
    }

    /// Admits the `known` neighbours, and then the candidate whose weakest evidence is strongest.
    fn grow(&self, target: usize, known: &[usize], open: Vec<usize>) -> Result<Vec<usize>> {
        let mut open: Vec<_> = open.into_iter().map(Candidate::new).collect();
        self.sift(target, &[], &mut open, |_| true)?;
        let mut admitted = Vec::new();
        while let Some(next) =
            known.get(admitted.len()).copied().or_else(|| take_strongest(&mut open))
        {
            let with_next = self.max_conditions.checked_sub(1).into_iter();
            for set in with_next.flat_map(|depth| sets(&admitted, depth)) {
                self.sift(target, &[&set[..], &[next]].concat(), &mut open, |_| true)?;
            }
            admitted.push(next);
        }
        Ok(admitted)
    }

    /// Tests the `wanted` candidates given `set`, and drops those that it separates from `target`.
    fn sift(
        &self,
        target: usize,
        set: &[usize],
        candidates: &mut Vec<Candidate>,
        wanted: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let tested: Vec<_> = candidates.iter_mut().filter(|other| wanted(other.node)).collect();
        if tested.is_empty() {
            return Ok(());
        }
        let queries: Vec<_> =
            tested.iter().map(|other| Query::new(now(other.node), Vec::new())).collect();
        let shared: Vec<_> = set.iter().copied().map(now).collect();
        for (candidate, answer) in
            tested.into_iter().zip(answers(self.test, now(target), &shared, &queries)?)
        {
            if let Some(evidence) = answer {
                candidate.weaken(evidence.checked()?);
            }
        }
        candidates.retain(|candidate| candidate.p_value <= self.alpha);
        Ok(())
    }
}

/// Strengths decide between p-values that have rounded to 0.
fn take_strongest(open: &mut Vec<Candidate>) -> Option<usize> {
    let by_evidence = |(_, a): &(usize, &Candidate), (_, b): &(usize, &Candidate)| {
        a.p_value.total_cmp(&b.p_value).then(b.strength.total_cmp(&a.strength))
    };
    let (place, _) = open.iter().enumerate().min_by(by_evidence)?;
    Some(open.remove(place).node)
}

/// The subsets of up to `depth` of `nodes`, smallest first.
fn sets(nodes: &[usize], depth: usize) -> impl Iterator<Item = Vec<usize>> {
    let count = |size| statrs::function::factorial::binomial(nodes.len() as u64, size as u64);
    let sizes =
        (0..=depth.min(nodes.len())).take_while(move |&size| size < 2 || count(size) <= MAX_SETS);
    sizes.flat_map(|size| subsets(nodes, size))
}

//! Which pairs no set of conditions separates: the stable search of Colombo and Maathuis (2014).

use std::sync::OnceLock;

use causalkin_ci_tests::Evidence;
use causalkin_core::{Error, Notice, NoticeKind, Result, Stage};
use causalkin_graph::MixedGraph;
use hashbrown::HashMap;

use super::tester::{Tester, choices};
use crate::tables::problem::Problem;

/// The undirected graph, and what was learnt on the way to it.
pub(super) struct Skeleton<'a> {
    pub tester: &'a Tester<'a>,
    pub problem: &'a Problem,
    pub max_conditions: usize,
    pub graph: MixedGraph,
    pub notices: Vec<Notice>,
    /// Whether time or work has run out, so that no further test is made.
    pub stopped: bool,
    /// For each node, the higher nodes that it depends on without conditions, in order.
    marginals: Vec<Vec<(usize, Evidence)>>,
    /// The set that removed each edge, unless it was empty. `None` if the pair shares too few rows.
    pub separators: HashMap<[usize; 2], Option<Vec<usize>>>,
}

pub(super) fn ordered(a: usize, b: usize) -> [usize; 2] {
    [a.min(b), a.max(b)]
}

impl<'a> Skeleton<'a> {
    pub fn find(
        tester: &'a Tester<'a>,
        problem: &'a Problem,
        max_conditions: usize,
    ) -> Result<Self> {
        let (graph, max_conditions) =
            (MixedGraph::new(problem.names().len()), max_conditions.min(tester.deepest()));
        let (notices, marginals, separators) = Default::default();
        let mut skeleton = Self {
            tester,
            problem,
            max_conditions,
            graph,
            notices,
            stopped: false,
            marginals,
            separators,
        };
        skeleton.join_dependent_pairs()?;
        skeleton.thin(None, 0)?;
        Ok(skeleton)
    }

    /// The set that separates two nodes without an edge, or `None` if they were never tested.
    pub fn separator(&self, a: usize, b: usize) -> Option<&[usize]> {
        let untold = || (!self.problem.constraints.excludes(a, b)).then_some(&[][..]);
        self.separators.get(&ordered(a, b)).map_or_else(untold, Option::as_deref)
    }

    /// The evidence to report for an edge. Once stopped, it is that without conditions.
    pub fn evidence(&self, a: usize, b: usize, conditions: &[usize]) -> Result<Evidence> {
        let conditions = &conditions[..conditions.len().min(self.max_conditions)];
        if self.stopped || conditions.is_empty() {
            return Ok(self.marginal(a, b));
        }
        match self.tester.evidence(ordered(a, b), conditions) {
            Ok(None) | Err(Error::DeadlineExceeded { .. }) => Ok(self.marginal(a, b)),
            answer => answer.map(|evidence| evidence.unwrap_or(Evidence::NONE)),
        }
    }

    pub fn marginal(&self, a: usize, b: usize) -> Evidence {
        let row = &self.marginals[a.min(b)];
        row.binary_search_by_key(&a.max(b), |entry| entry.0).map_or(Evidence::NONE, |at| row[at].1)
    }

    /// Runs `step` for each node, on threads if that many `tests` repay them.
    ///
    /// If time runs out, the steps that did not finish give `None`. If the budget does, all do,
    /// since which of them finished would depend on the threads. A notice then tells the `loss`.
    pub fn for_each_node<T: Send + Sync>(
        &mut self,
        stage: Stage,
        tests: u64,
        loss: &str,
        step: impl Fn(&Self, usize) -> Result<T> + Sync,
    ) -> Result<Vec<Option<T>>> {
        let (tester, nodes) = (self.tester, self.graph.node_count());
        let results: Vec<_> = (0..nodes).map(|_| OnceLock::new()).collect();
        let finished = tester.run.map(Some(stage), nodes, tester.cost(tests), |node| {
            step(self, node).map(|result| drop(results[node].set(result)))
        });
        if let Err(Error::DeadlineExceeded { limit }) = finished {
            let cause = if tester.budget.is_spent() {
                "its limit of work, which a deadline would replace".into()
            } else {
                format!("its deadline of {limit:?}")
            };
            let message = format!(
                "the search stopped at {cause}, so {loss}; set `max_conditions`, lower `alpha` \
                 or choose fewer columns"
            );
            self.notices.push(Notice::general(NoticeKind::StoppedEarly, message));
            self.stopped = true;
        } else {
            finished?;
        }
        let kept = |result: OnceLock<T>| result.into_inner().filter(|_| !tester.budget.is_spent());
        Ok(results.into_iter().map(kept).collect())
    }

    fn join_dependent_pairs(&mut self) -> Result<()> {
        let (nodes, constraints) = (self.graph.node_count(), &self.problem.constraints);
        let loss = "some edges were never tested, and have a p-value of 1";
        let rows =
            self.for_each_node(Stage::Skeleton, choices(nodes, 2), loss, Self::dependents)?;
        for (a, row) in rows.into_iter().enumerate() {
            let untested = || self.partners(a).map(|b| (b, Some(Evidence::NONE))).collect();
            let (row, mut kept) = (row.unwrap_or_else(untested), Vec::new());
            for (b, evidence) in row {
                if evidence.is_some() || constraints.joins(a, b) {
                    self.graph.set_undirected(a, b);
                    kept.extend(evidence.map(|evidence| (b, evidence)));
                } else {
                    self.separators.insert([a, b], None);
                }
            }
            self.marginals.push(kept);
        }
        let text = "too few rows hold both values, so these pairs have no edge";
        self.note(NoticeKind::Untested, self.separators.keys().copied().collect(), text);
        Ok(())
    }

    /// The higher nodes that `a` may have an edge with.
    fn partners(&self, a: usize) -> impl Iterator<Item = usize> {
        (a + 1..self.graph.node_count()).filter(move |&b| !self.problem.constraints.excludes(a, b))
    }

    /// The partners of `a`, but for those that it is free to lose and independent of.
    fn dependents(&self, a: usize) -> Result<Vec<(usize, Option<Evidence>)>> {
        let mut row = Vec::new();
        for b in self.partners(a) {
            let evidence = self.tester.marginal([a, b])?;
            let is_independent = evidence.is_some_and(|found| self.tester.is_independent(found));
            if !is_independent || self.problem.constraints.joins(a, b) {
                row.push((b, evidence));
            }
        }
        Ok(row)
    }

    /// Adds a notice that says `text` of these `pairs`, if there are any.
    pub fn note(&mut self, kind: NoticeKind, mut pairs: Vec<[usize; 2]>, text: &str) {
        const SHOWN: usize = 10;
        if pairs.is_empty() {
            return;
        }
        pairs.sort_unstable();
        pairs.dedup();
        let names = self.problem.names();
        let shown =
            pairs.iter().take(SHOWN).map(|&[a, b]| format!("`{}` and `{}`", names[a], names[b]));
        let rest = (pairs.len() > SHOWN).then(|| format!("{} more", pairs.len() - SHOWN));
        let message = format!("{text}: {}", shown.chain(rest).collect::<Vec<_>>().join("; "));
        let nodes = self.graph.node_set(pairs.into_iter().flatten());
        self.notices.push(Notice::new(kind, nodes.ones().map(|node| &names[node]), message));
    }
}

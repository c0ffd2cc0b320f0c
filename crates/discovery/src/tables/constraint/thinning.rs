//! The rounds of the search for a skeleton, each with larger sets of conditions.

use std::ops::ControlFlow::Break;

use causalkin_core::{Result, Stage};
use hashbrown::{HashMap, HashSet};

use super::skeleton::Skeleton;
use super::tester::{Question, Scratch, choices};

/// For an edge `[a, b]`, the sorted nodes on the side of `a` that might separate it, and `b`.
pub(super) type Pools = HashMap<[usize; 2], Vec<usize>>;

/// The search among the sets of one size.
struct Round<'a> {
    size: usize,
    tests: u64,
    pools: Option<&'a Pools>,
    settled: &'a HashSet<[usize; 2]>,
    fewest_edges: usize,
}

/// What one round found out about the edges from one node to higher ones.
#[derive(Default)]
struct Findings {
    removed: Vec<([usize; 2], Vec<usize>)>,
    /// An edge, seen from the end whose pool cannot separate it.
    settled: Vec<[usize; 2]>,
}

impl Skeleton<'_> {
    /// Removes each edge whose ends some subset of one end's pool separates, by rising size.
    ///
    /// By default the pools are the neighbours at the start of each round. The search ends once
    /// fewer than `fewest_edges` are left.
    pub fn thin(&mut self, pools: Option<&Pools>, fewest_edges: usize) -> Result<()> {
        let mut settled = HashSet::new();
        for size in 1..=self.max_conditions {
            let sides =
                self.graph.edges().flat_map(|edge| [[edge.from, edge.to], [edge.to, edge.from]]);
            let counts = sides
                .filter(|side| !settled.contains(side))
                .map(|side| self.pool(pools, side).len());
            let tests = counts
                .map(|count| choices(count.saturating_sub(1), size))
                .fold(0, u64::saturating_add);
            if tests == 0 || self.stopped || self.graph.edges().count() < fewest_edges {
                break;
            }
            let round = Round { size, tests, pools, settled: &settled, fewest_edges };
            for findings in self.search(&round)? {
                settled.extend(findings.settled);
                for (pair, set) in findings.removed {
                    self.graph.remove_edge(pair[0], pair[1]);
                    self.separators.insert(pair, Some(set));
                }
            }
        }
        Ok(())
    }

    /// A round that may end the search goes in waves, so that it can stop once too few edges are
    /// left, and at the same place on any number of threads.
    fn search(&mut self, round: &Round) -> Result<Vec<Findings>> {
        const NODES_PER_WAVE: usize = 8;
        const MOST_WAVES: usize = 8;
        let most = if round.fewest_edges > 0 { MOST_WAVES } else { 1 };
        let waves = (self.graph.node_count() / NODES_PER_WAVE).clamp(1, most);
        let loss = format!("edges remain that {} or more conditions might remove", round.size);
        let (mut found, edges) = (Vec::<Findings>::new(), self.graph.edges().count());
        for wave in 0..waves {
            let removed: usize = found.iter().map(|findings| findings.removed.len()).sum();
            if self.stopped || edges - removed < round.fewest_edges {
                break;
            }
            let step = |skeleton: &Self, node| {
                (node % waves == wave).then(|| skeleton.examine(node, round)).transpose()
            };
            let steps =
                self.for_each_node(Stage::Skeleton, round.tests / waves as u64, &loss, step)?;
            found.extend(steps.into_iter().flatten().flatten());
        }
        Ok(found)
    }

    fn pool<'p>(&'p self, pools: Option<&'p Pools>, side: [usize; 2]) -> &'p [usize] {
        let Some(pools) = pools else { return self.graph.neighbours(side[0]) };
        pools.get(&side).map_or(&[], Vec::as_slice)
    }

    /// Tries the round's sets on the edges from `a` to higher nodes.
    fn examine(&self, a: usize, &Round { size, pools, settled, .. }: &Round) -> Result<Findings> {
        let whole = |side| self.pool(pools, side);
        let (mut findings, mut scratch, mut pool) =
            (Findings::default(), Scratch::default(), Vec::new());
        let is_open = |&&b: &&usize| b > a && !self.problem.constraints.joins(a, b);
        for &b in self.graph.neighbours(a).iter().filter(is_open) {
            // The search among the neighbours came first, and that from `a` before that from `b`.
            let lists = [self.graph.neighbours(a), self.graph.neighbours(b), whole([a, b])];
            let first = if pools.is_some() { 0 } else { 2 };
            let mut separator = None;
            for (side, covered) in [([a, b], &lists[first..2]), ([b, a], &lists[first..])] {
                if separator.is_some() || whole(side).len() <= size || settled.contains(&side) {
                    continue;
                }
                self.fill_pool(&mut pool, whole(side), [a, b]);
                let question = Question { pair: [a, b], pool: &pool, size, covered };
                if self.tester.is_inseparable(&question)? {
                    findings.settled.push(side);
                    continue;
                }
                self.tester.separators(&question, &mut scratch, |set| {
                    separator = Some(set.to_vec());
                    Break(())
                })?;
            }
            findings.removed.extend(separator.map(|set| ([a, b], set)));
        }
        Ok(findings)
    }

    /// Where tests are costly, the nodes that are most like both ends go first, as they are the
    /// likeliest to separate them.
    fn fill_pool(&self, pool: &mut Vec<usize>, nodes: &[usize], [a, b]: [usize; 2]) {
        pool.clear();
        pool.extend(nodes.iter().filter(|&&node| node != a && node != b));
        if !self.tester.is_by_correlation() {
            let strength = |end, node| self.marginal(end, node).statistic.abs();
            let likeness = |&node: &usize| strength(a, node).min(strength(b, node));
            pool.sort_by_cached_key(|node| std::cmp::Reverse(likeness(node).to_bits()));
        }
    }
}

//! Which triples `a - b - c`, with no edge between `a` and `c`, are colliders.

use std::ops::ControlFlow::Continue;

use causalkin_core::{Result, Stage};
use hashbrown::HashMap;

use super::skeleton::Skeleton;
use super::tester::{Question, Scratch, choices};
use crate::ColliderRule;

/// A vote takes at most about this many sets from the neighbours of each end, the smallest first.
const MAX_VOTERS: u64 = 1_024;
/// A search that has stopped judges no more triples than this, so that it returns promptly.
const MAX_TRIPLES_AFTER_STOP: u64 = 200_000;

/// An end, the middle, and the higher end.
type Triple = [usize; 3];

#[derive(Default)]
pub(super) struct Triples {
    pub colliders: Vec<Triple>,
    /// Whether each is a collider, and not just ambiguous.
    doubted: HashMap<Triple, bool>,
}

impl Triples {
    /// Judges every triple of `skeleton`, or gives `None` if it has stopped and they are too many.
    pub fn judge(skeleton: &mut Skeleton, rule: ColliderRule) -> Result<Option<Self>> {
        let nodes = skeleton.graph.node_count();
        let count: u64 = (0..nodes).map(|b| choices(skeleton.graph.neighbours(b).len(), 2)).sum();
        let mut verdicts = vec![None; nodes];
        if !skeleton.stopped {
            let loss = "colliders rest on one separating set each";
            verdicts =
                skeleton.for_each_node(Stage::Orientation, 64 * count, loss, |skeleton, a| {
                    verdicts_from(skeleton, a, Some(rule))
                })?;
        }
        if skeleton.stopped && count > MAX_TRIPLES_AFTER_STOP {
            return Ok(None);
        }
        let mut triples = Self::default();
        for (a, found) in verdicts.into_iter().enumerate() {
            for (triple, verdict) in found.map_or_else(|| verdicts_from(skeleton, a, None), Ok)? {
                triples.colliders.extend((verdict == Some(true)).then_some(triple));
                if verdict != Some(false) {
                    triples.doubted.insert(triple, verdict.is_some());
                }
            }
        }
        Ok(Some(triples))
    }

    /// Whether the triple, whose ends have no edge, is not known to be free of a collider.
    pub fn may_collide(&self, a: usize, b: usize, c: usize) -> bool {
        self.doubted.contains_key(&[a.min(c), b, a.max(c)])
    }

    pub fn collides(&self, a: usize, b: usize, c: usize) -> bool {
        self.doubted.get(&[a.min(c), b, a.max(c)]) == Some(&true)
    }
}

/// Whether each triple from `a` to a higher node is a collider. Without a `rule` no test is made.
fn verdicts_from(
    skeleton: &Skeleton,
    a: usize,
    rule: Option<ColliderRule>,
) -> Result<Vec<(Triple, Option<bool>)>> {
    let graph = &skeleton.graph;
    let through = |&b: &usize| graph.neighbours(b).iter().map(move |&c| [a, b, c]);
    let triples = graph.neighbours(a).iter().flat_map(through);
    let mut triples: Vec<_> = triples.filter(|&[_, _, c]| c > a && !graph.adjacent(a, c)).collect();
    triples.sort_by_key(|&[_, _, c]| c);

    let (mut verdicts, mut scratch) = (Vec::new(), Scratch::default());
    for group in triples.chunk_by(|one, other| one[2] == other[2]) {
        let (pair, recorded) = ([a, group[0][2]], skeleton.separator(a, group[0][2]));
        let mut votes = Votes { group, with_middle: vec![0; group.len()], sets: 0 };
        if rule.is_some_and(|rule| rule != ColliderRule::SeparatingSet || recorded.is_none()) {
            votes.collect(skeleton, pair, &mut scratch)?;
        }
        if let (0, Some(set)) = (votes.sets, recorded) {
            votes.add(set);
        }
        let verdict = |&with_middle| rule.unwrap_or_default().is_collider(with_middle, votes.sets);
        verdicts.extend(group.iter().copied().zip(votes.with_middle.iter().map(verdict)));
    }
    Ok(verdicts)
}

/// The sets that separate the shared ends of some triples, and how many hold each middle.
struct Votes<'a> {
    group: &'a [Triple],
    with_middle: Vec<usize>,
    sets: usize,
}

impl Votes<'_> {
    fn add(&mut self, set: &[usize]) {
        self.sets += 1;
        for (count, [_, middle, _]) in self.with_middle.iter_mut().zip(self.group) {
            *count += usize::from(set.contains(middle));
        }
    }

    /// Tries each subset of the neighbours of either end once.
    fn collect<'a>(
        &mut self,
        skeleton: &Skeleton<'a>,
        pair: [usize; 2],
        scratch: &mut Scratch<'a>,
    ) -> Result<()> {
        let pools = pair.map(|end| skeleton.graph.neighbours(end));
        let deepest = pools.map(|pool| largest_size(pool.len()).min(skeleton.max_conditions));
        for (side, pool) in pools.into_iter().enumerate() {
            for size in 0..=deepest[side] {
                let covered = &pools[..usize::from(side == 1 && size <= deepest[0])];
                let question = Question { pair, pool, size, covered };
                skeleton.tester.separators(&question, scratch, |set| {
                    self.add(set);
                    Continue(())
                })?;
            }
        }
        Ok(())
    }
}

/// The largest size up to which the subsets of so many `members` are few enough to vote.
fn largest_size(members: usize) -> usize {
    let mut sets = 1;
    let is_affordable = |&size: &usize| {
        sets += choices(members, size);
        size == 1 || sets <= MAX_VOTERS
    };
    (1..=members).take_while(is_affordable).count()
}

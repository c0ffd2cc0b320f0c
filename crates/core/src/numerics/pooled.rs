//! Many tests of one pair with gaps, each given another subset of one pool.

use super::deletion::Deletion;
use super::residuals::Elimination;
use super::{Moments, Residuals, Tile, dot, vectorised};
use crate::Lagged;

/// Sorting the rows into patterns costs about this many tests, and one more for each member of the
/// pool. It waits for as many, since most searches end sooner.
const PATIENCE: usize = 4;
/// The most sums that the patterns may hold.
const MOST_SUMS: usize = 1 << 21;
/// A pattern has a bit for each member of the pool, and this one for the pair.
const PAIR: u64 = 1 << 63;
/// The columns of the intercept, `x` and `y` come before those of the pool.
const FIRST_MEMBER: usize = 3;

/// Tests of one pair given subsets of a pool, over the rows that each leaves complete. It comes from
/// [`Moments::pooled`].
#[derive(Debug)]
pub struct Pooled<'a> {
    moments: &'a Moments<'a>,
    /// `x`, `y`, then the pool.
    nodes: Vec<Lagged>,
    tests: usize,
    deletion: Deletion<'a>,
    patterns: Option<Patterns>,
}

impl<'a> Pooled<'a> {
    pub(super) fn new(moments: &'a Moments<'a>, x: Lagged, y: Lagged, pool: &[Lagged]) -> Self {
        let (nodes, deletion) = ([&[x, y], pool].concat(), Deletion::new(moments, y, &[x]));
        Self { moments, nodes, tests: 0, deletion, patterns: None }
    }

    /// As [`Moments::residuals`] for the pair. It is quickest if all of `z` are in the pool.
    pub fn residuals(&mut self, z: &[Lagged]) -> Residuals {
        self.tests += 1;
        if self.tests == PATIENCE + self.nodes.len() {
            self.patterns = Patterns::new(self.moments, &self.nodes);
        }
        let quick =
            self.patterns.as_mut().and_then(|it| it.residuals(self.moments, &self.nodes, z));
        quick.unwrap_or_else(|| self.deletion.residuals(self.nodes[0], z))
    }
}

/// The incomplete rows, summed by which nodes they lack. A test loses whole patterns, and so reads
/// no row.
#[derive(Debug, Default)]
struct Patterns {
    lacking: Vec<u64>,
    /// For each entry of the lower triangle of the products, its sum over each pattern.
    sums: Vec<f64>,
    /// 1 for each pattern that the current test loses, and 0 for the others.
    lost: Vec<f64>,
    /// Its columns in the order of elimination, each with its index in the moments.
    order: Vec<(usize, usize)>,
    scratch: Elimination,
}

impl Patterns {
    /// `None` if the pool or its patterns are too many.
    fn new(moments: &Moments, nodes: &[Lagged]) -> Option<Self> {
        let rows = rows_by_pattern(moments, nodes)?;
        let groups: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0).collect();
        let size = nodes.len() + 1;
        let count = Some(entry(size, 0) * groups.len()).filter(|&count| count <= MOST_SUMS)?;
        let (mut sums, mut square) = (vec![0.0; count], vec![0.0; size * size]);
        let (mut tile, mut members) = (Tile::default(), Vec::new());
        for (pattern, group) in groups.iter().enumerate() {
            members.clear();
            members.extend(group.iter().map(|&(_, row)| row));
            square.fill(0.0);
            moments.add_sums(nodes, &members, &mut tile, &mut square);
            for (a, line) in square.chunks(size).enumerate() {
                (0..=a).for_each(|b| sums[entry(a, b) * groups.len() + pattern] = line[b]);
            }
        }
        let lacking = groups.iter().map(|group| group[0].0).collect();
        Some(Self { lacking, sums, ..Self::default() })
    }

    /// `None` if `z` is not from the pool, or the moments have lost the answer.
    fn residuals(
        &mut self,
        moments: &Moments,
        nodes: &[Lagged],
        z: &[Lagged],
    ) -> Option<Residuals> {
        let Self { lacking, sums, lost, order, scratch } = self;
        let mut needed = PAIR;
        order.clear();
        order.push((0, moments.intercept()));
        for &node in z {
            let member = nodes[2..].iter().position(|&member| member == node)?;
            order.push((FIRST_MEMBER + member, moments.index(node)));
            needed |= 1 << member;
        }
        order.extend([(1, moments.index(nodes[0])), (2, moments.index(nodes[1]))]);
        vectorised(
            #[inline(always)]
            || {
                lost.clear();
                lost.extend(lacking.iter().map(|lacking| f64::from(lacking & needed != 0)));
                Residuals::from_moments(
                    order.len(),
                    moments.rows() - dot(sums, lost) as usize,
                    #[inline(always)]
                    |i, j| {
                        let ((a, of_a), (b, of_b)) = (order[i], order[j]);
                        moments.at(of_a, of_b) - dot(&sums[entry(a, b) * lost.len()..], lost)
                    },
                    |i| moments.magnitude(order[i].1),
                    scratch,
                )
            },
        )
    }
}

/// The incomplete rows, each after its pattern, in order. What else the pair's rows lack is of no
/// account.
fn rows_by_pattern(moments: &Moments, nodes: &[Lagged]) -> Option<Vec<(u64, usize)>> {
    let (pair, pool) = nodes.split_at(2);
    if pool.len() > PAIR.ilog2() as usize {
        return None;
    }
    let (mut complete, mut lost) = (moments.row_set(), Vec::new());
    moments.move_lost(pair, &mut complete, &mut lost);
    let of_pair = lost.len();
    moments.move_lost(pool, &mut complete, &mut lost);
    let pattern = |place| if place < of_pair { PAIR } else { 0 };
    let mut rows: Vec<_> = (0..lost.len()).map(pattern).zip(lost).collect();
    for (member, &node) in pool.iter().enumerate() {
        if let Some(gaps) = moments.gaps(node) {
            for (pattern, row) in &mut rows[of_pair..] {
                *pattern |= u64::from(gaps.contains(*row - node.lag)) << member;
            }
        }
    }
    rows[of_pair..].sort_unstable_by_key(|&(pattern, _)| pattern);
    Some(rows)
}

/// The place of a pair of columns in a lower triangle.
#[inline(always)]
fn entry(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

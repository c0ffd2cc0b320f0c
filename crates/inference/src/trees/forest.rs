//! Many trees, each on half of the sample.

use causalkin_core::{Error, Random, Result, Run, Stage};
use rand::seq::SliceRandom;

use super::bins::Codes;
use super::sample::Sample;
use super::tree::{Task, Tree};

const MOST_TREES: usize = 20_000;
/// Rows are predicted in blocks with about this many leaves, which stay in the cache.
const LEAVES_AT_ONCE: usize = 1 << 15;
/// About the multiplications that a row's way down one tree is worth.
const DESCENT: usize = 50;

/// How the trees share out the rows.
///
/// The sample is halved again and again, and each half grows a bag of trees. So each row is unseen
/// by exactly one bag of each pair.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bagging {
    /// Rounded up to whole pairs of bags.
    pub trees: usize,
    pub bag_size: usize,
    /// Whether a tree halves its rows again, to fill its leaves with rows that chose no split.
    pub honest: bool,
    /// Tells apart the random streams of the forests in one fit. At least 1.
    pub stream: u64,
}

pub(super) struct Forest<const K: usize> {
    trees: Vec<Tree<K>>,
}

/// A forest that knows which trees saw which rows.
pub(super) struct Bagged<const K: usize> {
    pub forest: Forest<K>,
    /// For each pair of bags, whether each group of rows is in the second.
    halvings: Vec<Vec<bool>>,
    bag_size: usize,
}

pub(super) fn check_trees(trees: usize, fewest: usize) -> Result<()> {
    let allowed = format!("from {fewest} to 20,000");
    Error::check_setting((fewest..=MOST_TREES).contains(&trees), "trees", trees, &allowed)
}

impl Bagging {
    pub fn grow<const K: usize>(self, task: Task<K>, run: &Run) -> Result<Bagged<K>> {
        let (sample, pair_size) = (task.sample, 2 * self.bag_size);
        let random = |index: usize| run.random(self.stream << 32 | index as u64);
        let (pairs, groups) = (self.trees.div_ceil(pair_size), sample.groups());
        let halvings = run.map(None, pairs, 10 * pairs * groups, |pair| {
            Ok(halving(groups, &mut random(2 * pair)))
        })?;
        let cost = DESCENT * self.trees * sample.rows();
        let trees = run.map(Some(Stage::Learning), pairs * pair_size, cost, |index| {
            let mut random = random(2 * index + 1);
            let bags = parted(0..groups, &halvings[index / pair_size]);
            let bag = &bags[index / self.bag_size % 2];
            let [splitting, filling] = if self.honest {
                halves(bag, &mut random).map(|groups| members(sample, &groups))
            } else {
                let rows = members(sample, bag);
                [rows.clone(), rows]
            };
            Tree::grow(task, splitting, &filling, &mut random, run)
        })?;
        Ok(Bagged { forest: Forest { trees }, halvings, bag_size: self.bag_size })
    }
}

/// Two random halves of `rows`, each in their order.
pub(super) fn halves(rows: &[usize], random: &mut Random) -> [Vec<usize>; 2] {
    parted(rows.iter().copied(), &halving(rows.len(), random))
}

fn halving(count: usize, random: &mut Random) -> Vec<bool> {
    let mut sides: Vec<_> = (0..count).map(|at| at % 2 == 1).collect();
    sides.shuffle(random);
    sides
}

/// The items of each side. A single item is on both, so that no tree is left without rows.
fn parted(items: impl Iterator<Item = usize>, sides: &[bool]) -> [Vec<usize>; 2] {
    let mut parts = [(); 2].map(|()| Vec::with_capacity(sides.len().div_ceil(2)));
    items.zip(sides).for_each(|(item, &side)| parts[usize::from(side)].push(item));
    if parts[1].is_empty() {
        parts[1] = parts[0].clone();
    }
    parts
}

fn members(sample: &Sample, groups: &[usize]) -> Vec<usize> {
    groups.iter().flat_map(|&group| sample.members(group)).collect()
}

impl<const K: usize> Forest<K> {
    /// Of at least one tree.
    pub fn of(trees: Vec<Tree<K>>) -> Self {
        Self { trees }
    }

    /// What `summary` makes of each row's leaves in all trees.
    pub fn predict<T: Send>(
        &self,
        codes: &Codes,
        summary: impl Fn(&[[f64; K]]) -> T + Sync,
        run: &Run,
    ) -> Result<Vec<T>> {
        by_blocks(codes.rows(), self.trees.len(), summary, run, |rows, leaves| {
            for (place, tree) in self.trees.iter().enumerate() {
                tree.predict(codes, rows, |row, means| leaves.set(row, place, means));
            }
        })
    }
}

impl<const K: usize> Bagged<K> {
    /// What `summary` makes of each row's leaves, bag after bag, in the trees that never saw it.
    pub fn out_of_bag<T: Send>(
        &self,
        sample: &Sample,
        summary: impl Fn(&[[f64; K]]) -> T + Sync,
        run: &Run,
    ) -> Result<Vec<T>> {
        let groups: Vec<_> =
            (0..sample.groups()).flat_map(|at| sample.members(at).map(move |_| at)).collect();
        let (trees, size) = (&self.forest.trees, self.bag_size);
        by_blocks(sample.rows(), trees.len() / 2, summary, run, |rows, leaves| {
            for (pair, sides) in self.halvings.iter().enumerate() {
                let mut unseen = [(); 2].map(|()| Vec::with_capacity(rows.len()));
                rows.iter().for_each(|&row| unseen[usize::from(!sides[groups[row]])].push(row));
                for (at, tree) in trees[2 * size * pair..][..2 * size].iter().enumerate() {
                    let (rows, place) = (&unseen[at / size], pair * size + at % size);
                    tree.predict(&sample.codes, rows, |row, means| leaves.set(row, place, means));
                }
            }
        })
    }
}

/// The leaves that a block of rows fell into, row after row.
struct Leaves<const K: usize> {
    means: Vec<[f64; K]>,
    first_row: usize,
    per_row: usize,
}

impl<const K: usize> Leaves<K> {
    fn set(&mut self, row: usize, place: usize, means: [f64; K]) {
        self.means[(row - self.first_row) * self.per_row + place] = means;
    }
}

fn by_blocks<const K: usize, T: Send>(
    rows: usize,
    per_row: usize,
    summary: impl Fn(&[[f64; K]]) -> T + Sync,
    run: &Run,
    find: impl Fn(&[usize], &mut Leaves<K>) + Sync,
) -> Result<Vec<T>> {
    let length = (LEAVES_AT_ONCE / per_row).max(128);
    let blocks = run.map(None, rows.div_ceil(length), DESCENT * rows * per_row, |block| {
        let rows: Vec<_> = (block * length..rows).take(length).collect();
        let means = vec![[0.0; K]; rows.len() * per_row];
        let mut leaves = Leaves { means, first_row: rows[0], per_row };
        find(&rows, &mut leaves);
        Ok(leaves.means.chunks(per_row).map(&summary).collect::<Vec<_>>())
    })?;
    let mut all = Vec::with_capacity(rows);
    all.extend(blocks.into_iter().flatten());
    Ok(all)
}

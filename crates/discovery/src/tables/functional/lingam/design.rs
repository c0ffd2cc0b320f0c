//! The standardised columns of a linear model, and their correlations.

use std::ops::Range;

use causalkin_core::numerics::{Tile, add_gram, vectorised};
use causalkin_core::{Error, Lagged, Result, Run, Stage, Window};

/// The most variables at one time step. Ordering them takes cubic time.
const MAX_VARIABLES: usize = 2_000;
/// The rows are summed in at most this many parts, each with a matrix of its own.
const PARTS: usize = 8;
/// The parts' matrices hold at most about this many numbers together.
const PART_ENTRIES: usize = 1 << 24;

/// Variables at some lags, over the rows where all of them are present. A *node* is a position in
/// [`Self::nodes`], where lag 0 comes first.
pub(super) struct Design<'a> {
    window: &'a Window<'a>,
    pub nodes: Vec<Lagged>,
    pub rows: usize,
    ranges: Vec<Range<usize>>,
    /// Of the scaled values. A node that is constant on these rows has deviation 0.
    means: Vec<f64>,
    deviations: Vec<f64>,
    correlations: Vec<f64>,
}

impl<'a> Design<'a> {
    /// The columns `variables` of `window`, at each of its lags.
    pub fn new(window: &'a Window<'a>, variables: &[usize], run: &Run) -> Result<Self> {
        let (width, allowed) = (variables.len(), format!("at most {MAX_VARIABLES} for LiNGAM"));
        Error::check_setting(width <= MAX_VARIABLES, "columns", width, &allowed)?;
        let at_lag = |lag| variables.iter().map(move |&variable| Lagged::new(variable, lag));
        let nodes: Vec<_> = (0..=window.depth()).flat_map(at_lag).collect();
        let ranges = window.complete_rows(&nodes).into_owned();
        let rows = ranges.iter().map(Range::len).sum();
        let (means, deviations, correlations) = Default::default();
        let mut design = Self { window, nodes, rows, ranges, means, deviations, correlations };
        design.check_rows(variables)?;
        design.standardise(&design.products(run)?);
        Ok(design)
    }

    pub fn name(&self, node: usize) -> &'a String {
        &self.window.series().names()[self.nodes[node].variable]
    }

    /// It is 0 if either node is constant.
    pub fn correlation(&self, a: usize, b: usize) -> f64 {
        self.correlations[a * self.nodes.len() + b]
    }

    /// The whole column that `node` is read from.
    pub fn column(&self, node: usize) -> &[f64] {
        self.window.series().columns().nth(self.nodes[node].variable).unwrap_or_default()
    }

    /// The standardised `target`, less each standardised node in `terms` times its coefficient.
    pub fn residuals(
        &self,
        target: usize,
        terms: impl IntoIterator<Item = (usize, f64)>,
    ) -> Vec<f64> {
        let mut left = vec![0.0; self.rows];
        for (node, coefficient) in terms.into_iter().chain([(target, -1.0)]) {
            let (scale, mean) = (self.window.scale(self.nodes[node].variable), self.means[node]);
            let factor = coefficient * reciprocal(self.deviations[node]);
            let values = self.window.values(self.nodes[node], &self.ranges);
            vectorised(
                #[inline(always)]
                || {
                    for (left, &value) in left.iter_mut().zip(values.iter()) {
                        *left -= factor * (scale.apply(value) - mean);
                    }
                },
            );
        }
        left
    }

    /// Each node's standard deviation in its column's own units.
    pub fn units(&self) -> Vec<f64> {
        let unit = |(&node, deviation): (&Lagged, &f64)| {
            let (scale, values) =
                (self.window.scale(node.variable), self.window.values(node, &self.ranges));
            let widen = |(low, high): (f64, f64), &value| (low.min(value), high.max(value));
            let (low, high) = values.iter().fold((f64::MAX, f64::MIN), widen);
            let share = 2.0 * deviation * reciprocal(scale.apply(high) - scale.apply(low));
            share * (high / 2.0 - low / 2.0)
        };
        self.nodes.iter().zip(&self.deviations).map(unit).collect()
    }

    fn check_rows(&self, variables: &[usize]) -> Result<()> {
        let needed = (self.nodes.len() + 2).max(10);
        if self.rows >= needed {
            return Ok(());
        }
        let present = |&variable: &usize| {
            let ranges = self.window.complete_rows(&[Lagged::new(variable, 0)]);
            ranges.iter().map(Range::len).sum::<usize>()
        };
        let worst = variables.iter().copied().min_by_key(present).unwrap_or(0);
        let problem = format!(
            "has too few rows in common with the others: {}, where LiNGAM needs {needed} for {} \
             possible causes; record more rows, or use fewer columns or lags",
            self.rows,
            self.nodes.len() - 1
        );
        Err(Error::InvalidColumn { name: self.window.series().names()[worst].clone(), problem })
    }

    /// The lower triangle of the products of the scaled nodes and, last, a column of ones.
    fn products(&self, run: &Run) -> Result<Vec<f64>> {
        let size = self.nodes.len() + 1;
        let cut = |range: &Range<usize>| {
            let end = range.end;
            range.clone().step_by(Tile::ROWS).map(move |start| start..end.min(start + Tile::ROWS))
        };
        let blocks: Vec<_> = self.ranges.iter().flat_map(cut).collect();
        let parts = (PART_ENTRIES / (size * size)).clamp(1, PARTS);
        let parts: Vec<_> = blocks.chunks(blocks.len().div_ceil(parts)).collect();
        let cost = self.rows * size * size / 2;
        let sum = |part: usize| self.products_of(parts[part], run);
        let sums = run.map(Some(Stage::Moments), parts.len(), cost, sum)?;
        Ok((0..size * size).map(|at| sums.iter().map(|part| part[at]).sum()).collect())
    }

    fn products_of(&self, blocks: &[Range<usize>], run: &Run) -> Result<Vec<f64>> {
        let size = self.nodes.len() + 1;
        let (mut sums, mut tile) = (vec![0.0; size * size], Tile::new(size, Tile::ROWS));
        tile.column_mut(size - 1).fill(1.0);
        for block in blocks {
            run.check()?;
            for (index, &node) in self.nodes.iter().enumerate() {
                let values = self.window.values(node, std::slice::from_ref(block));
                self.window.scale(node.variable).apply_all(&values, tile.column_mut(index));
            }
            let columns = tile.columns(0..block.len());
            add_gram(&columns, &columns, &mut sums, size);
        }
        Ok(sums)
    }

    fn standardise(&mut self, products: &[f64]) {
        let size = self.nodes.len();
        let mean =
            |a: usize, b: usize| products[a.max(b) * (size + 1) + a.min(b)] / self.rows as f64;
        let means: Vec<_> = (0..size).map(|node| mean(node, size)).collect();
        let covariance = |a: usize, b: usize| mean(a, b) - means[a] * means[b];
        let deviation = |node| match covariance(node, node) {
            variance if variance > 1e-10 * mean(node, node) => variance.sqrt(),
            _ => 0.0,
        };
        self.deviations = (0..size).map(deviation).collect();
        let units: Vec<_> = self.deviations.iter().copied().map(reciprocal).collect();
        let correlation = |(a, b): (usize, usize)| covariance(a, b) * (units[a] * units[b]);
        self.correlations =
            (0..size * size).map(|at| correlation((at / size, at % size))).collect();
        self.means = means;
    }
}

/// `1 / size`, or 0 for a size of 0, so that a constant column stays 0.
pub(super) fn reciprocal(size: f64) -> f64 {
    if size > 0.0 { size.recip() } else { 0.0 }
}

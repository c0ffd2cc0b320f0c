//! Passes over the rows, a cached block at a time, without a copy of the table.

use std::array::from_fn;
use std::ops::Range;

use causalkin_core::numerics::{Scale, Tile, vectorised};
use causalkin_core::{Result, Run};

use super::block::{BLOCK, Block, gather};
use super::kernels::Column;
use crate::{Covariate, LinkFunction};

/// Threads share out pieces of at least this many rows, and no more pieces than [`MOST_PIECES`].
const PIECE: usize = 8 * BLOCK;
const MOST_PIECES: usize = 32;
/// From this many rows for each column on, a fit starts from that of a sample.
const ROWS_TO_SAMPLE: usize = 400;
/// The sample takes one row in this many, in at least [`SAMPLE_RUNS`] runs spread over the table.
const SAMPLED: usize = 8;
const SAMPLE_RUNS: usize = 25;

/// A column of ones, then centred and scaled covariates.
#[derive(Clone)]
pub(crate) struct Design<'a> {
    columns: Vec<Column<'a>>,
    length: usize,
    /// The rows in use, unless all are.
    subset: Option<&'a [usize]>,
}

impl<'a> Design<'a> {
    pub fn new(length: usize, columns: impl IntoIterator<Item = (&'a [f64], Scale)>) -> Self {
        let columns = columns.into_iter().map(|(values, scale)| Column::new(values, scale));
        Self { columns: columns.collect(), length, subset: None }
    }

    pub fn of(length: usize, columns: &'a [Covariate]) -> Self {
        Self::new(length, columns.iter().map(|column| (column.values(), column.scale)))
    }

    /// The same columns on these of their rows. Responses and closures still count in all rows.
    pub fn on(&self, rows: &'a [usize]) -> Self {
        Self { columns: self.columns.clone(), length: rows.len(), subset: Some(rows) }
    }

    /// The same design with one more column, right after the ones.
    pub fn with_first(mut self, values: &'a [f64], scale: Scale) -> Self {
        self.columns.insert(0, Column::new(values, scale));
        self
    }

    pub fn width(&self) -> usize {
        self.columns.len() + 1
    }

    pub fn length(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub(super) fn row(&self, position: usize) -> usize {
        self.subset.map_or(position, |rows| rows[position])
    }

    /// Some of the rows in use, in runs that are spread over them all.
    pub(super) fn sample(&self) -> Vec<usize> {
        let (run, mut rows) = ((self.length / SAMPLED / SAMPLE_RUNS).clamp(1, 509), Vec::new());
        for start in (0..self.length - run).step_by(SAMPLED * run) {
            rows.extend((start..start + run).map(|position| self.row(position)));
        }
        rows
    }

    /// Whether the rows are so many that a sample of them is worth a fit of its own.
    pub(super) fn is_worth_sampling(&self) -> bool {
        self.length >= ROWS_TO_SAMPLE * self.width()
    }

    /// What `finish` makes of each row's weighted sums by `K` lists of coefficients, and of its
    /// `inputs`. It is called as by [`by_rows`](super::by_rows). The design must be on all rows.
    pub fn combine<const K: usize, const N: usize>(
        &self,
        coefficients: [&[f64]; K],
        inputs: [&[f64]; N],
        finish: impl Fn([f64; K], [f64; N]) -> f64 + Copy + Sync,
        run: &Run,
    ) -> Result<Vec<f64>> {
        let mut columns = [vec![0.0; self.length]];
        self.edit(&mut columns, K * self.width(), run, |block, rows, [out]| {
            let sums = coefficients.map(|coefficients| block.weighted_sums(coefficients));
            vectorised(
                #[inline(always)]
                move || {
                    let sums = sums.each_ref().map(|sums: &Vec<_>| &sums[..out.len()]);
                    let inputs = inputs.map(|input| &input[rows.start..][..out.len()]);
                    for row in 0..out.len() {
                        out[row] =
                            finish(from_fn(|at| sums[at][row]), from_fn(|at| inputs[at][row]));
                    }
                },
            );
        })?;
        let [values] = columns;
        Ok(values)
    }

    /// The means that `M` fits predict.
    pub fn predict<const M: usize>(
        &self,
        link: LinkFunction,
        coefficients: [&[f64]; M],
        run: &Run,
    ) -> Result<[Vec<f64>; M]> {
        self.map(M * self.width(), run, |block, _| {
            coefficients.map(|c| link.means(block.weighted_sums(c)))
        })
    }

    /// `M` columns, which `part` gives block by block at `cost` multiplications a row.
    pub(super) fn map<const M: usize>(
        &self,
        cost: usize,
        run: &Run,
        part: impl Fn(&Block, Range<usize>) -> [Vec<f64>; M] + Sync,
    ) -> Result<[Vec<f64>; M]> {
        let mut columns = from_fn(|_| vec![0.0; self.length]);
        self.edit(&mut columns, cost, run, |block, positions, outputs| {
            for (output, values) in outputs.into_iter().zip(part(block, positions)) {
                output.copy_from_slice(&values);
            }
        })?;
        Ok(columns)
    }

    /// Lets `change` rewrite each block's rows of `columns`.
    pub(super) fn edit<const M: usize>(
        &self,
        columns: &mut [Vec<f64>; M],
        cost: usize,
        run: &Run,
        change: impl Fn(&Block, Range<usize>, [&mut [f64]; M]) + Sync,
    ) -> Result<()> {
        let mut chunks = columns.each_mut().map(|column| column.chunks_mut(self.piece_rows()));
        let next = |_| chunks.each_mut().map(|chunks| chunks.next().unwrap_or_default());
        let mut pieces: Vec<_> = (0..self.pieces()).map(next).collect();
        let done = run.map_mut(None, &mut pieces, self.length * cost, |piece, outputs| {
            self.visit(piece, [], run, |block, [], positions| {
                let first = positions.start % self.piece_rows();
                let outputs = outputs.each_mut().map(|output| &mut output[first..][..block.rows]);
                change(block, positions, outputs);
            })
        });
        done.map(drop)
    }

    /// `size` sums, to which `add` adds each block, given its rows of `inputs` and scratch space.
    pub(super) fn total<const N: usize>(
        &self,
        inputs: [&[f64]; N],
        size: usize,
        run: &Run,
        add: impl Fn(&Block, [&[f64]; N], &mut Option<Tile>, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let parts = run.map(None, self.pieces(), self.length * size, |piece| {
            let (mut sums, mut tile) = (vec![0.0; size], None);
            self.visit(piece, inputs, run, |block, inputs, _| {
                add(block, inputs, &mut tile, &mut sums)
            })?;
            Ok(sums)
        })?;
        let mut sums = vec![0.0; size];
        for part in parts {
            sums.iter_mut().zip(part).for_each(|(sum, term)| *sum += term);
        }
        Ok(sums)
    }

    fn piece_rows(&self) -> usize {
        self.length.div_ceil(MOST_PIECES).next_multiple_of(BLOCK).max(PIECE)
    }

    fn pieces(&self) -> usize {
        self.length.div_ceil(self.piece_rows())
    }

    fn visit<const N: usize>(
        &self,
        piece: usize,
        inputs: [&[f64]; N],
        run: &Run,
        mut work: impl FnMut(&Block, [&[f64]; N], Range<usize>),
    ) -> Result<()> {
        let sources: Vec<_> =
            inputs.into_iter().chain(self.columns.iter().map(|c| c.values)).collect();
        let end = self.length.min((piece + 1) * self.piece_rows());
        let mut space = Vec::new();
        for start in (piece * self.piece_rows()..end).step_by(BLOCK) {
            run.check()?;
            let positions = start..end.min(start + BLOCK);
            let slices = match self.subset {
                Some(rows) => gather(&sources, &rows[positions.clone()], &mut space),
                None => sources.iter().map(|values| &values[positions.clone()]).collect(),
            };
            let columns: Vec<_> =
                slices[N..].iter().zip(&self.columns).map(|(&v, c)| c.with(v)).collect();
            let block = Block { columns: &columns, rows: positions.len() };
            work(&block, from_fn(|at| slices[at]), positions);
        }
        Ok(())
    }
}

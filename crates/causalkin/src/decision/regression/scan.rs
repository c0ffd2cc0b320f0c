//! Passes over the rows. Terms are evaluated on blocks that fit the cache, and never stored.

use std::ops::Range;

use causalkin_core::numerics::{Tile, add_gram, add_products, dot, vectorised};
use causalkin_core::{Result, Run};

use super::layout::{Layout, ONES};
use super::sample::Sample;
use super::term::Term;

/// The rows are shared out in at most this many parts, of at least so many rows.
const PARTS: usize = 16;
const PART_ROWS: usize = 16 * Tile::ROWS;
/// Each part keeps its own sums, so there are fewer parts where they would take over 128 MB.
const MOST_SUMS: usize = 1 << 24;

impl Sample {
    /// For each vector, its product with each term. Vectors are 0 in the rows that are not used.
    pub fn overlaps(&self, terms: &[Term], vectors: &[&[f64]], run: &Run) -> Result<Vec<Vec<f64>>> {
        let sums = self.sums(terms, vectors.len() * terms.len(), run, |sums, rows, columns| {
            let parts: Vec<_> = vectors.iter().map(|vector| &vector[rows.clone()]).collect();
            add_products(&parts, columns, sums, terms.len());
        })?;
        Ok(sums.chunks(terms.len().max(1)).map(<[f64]>::to_vec).collect())
    }

    /// For each term, the most that it alone would explain of one of the `residuals`.
    pub fn promise(&self, terms: &[Term], residuals: &[&[f64]], run: &Run) -> Result<Vec<f64>> {
        let width = terms.len();
        let sums =
            self.sums(terms, (residuals.len() + 2) * width, run, |sums, rows, columns| {
                let (squares, products) = sums.split_at_mut(width);
                let mut parts = vec![&ONES[..rows.len()]];
                parts.extend(residuals.iter().map(|residual| &residual[rows.clone()]));
                add_products(&parts, columns, products, width);
                vectorised(
                    #[inline(always)]
                    || squares.iter_mut().zip(columns).for_each(|(sum, it)| *sum += dot(it, it)),
                );
            })?;
        let explained = |term: usize| {
            let spread = sums[term] - sums[width + term].powi(2) / self.mask.len() as f64;
            let best = (0..residuals.len()).map(|at| sums[(at + 2) * width + term].powi(2));
            if spread > 1e-12 * sums[term] { best.fold(0.0, f64::max) / spread } else { 0.0 }
        };
        Ok((0..width).map(explained).collect())
    }

    /// For each of the terms `new`, its products with `old` and with `new` up to itself, over the
    /// rows that are used. A row of the result has room for all of both.
    pub fn products(&self, old: &[Term], new: &[Term], run: &Run) -> Result<Vec<f64>> {
        let (terms, width) = ([old, new].concat(), old.len() + new.len());
        self.sums(&terms, new.len() * width, run, |sums, rows, columns| {
            let (mask, (before, added)) = (&self.mask[rows], columns.split_at(old.len()));
            let mut masked = Vec::new();
            if mask.contains(&0.0) {
                added.iter().for_each(|it| masked.extend(it.iter().zip(mask).map(|(a, b)| a * b)));
            }
            let masked: Vec<_> = masked.chunks(mask.len()).collect();
            let left = if masked.is_empty() { added } else { &masked };
            add_products(left, before, sums, width);
            add_gram(left, added, &mut sums[old.len()..], width);
        })
    }

    /// The values of each term, with 0 in the rows that are not used.
    pub fn columns(&self, terms: &[Term], run: &Run) -> Result<Vec<Vec<f64>>> {
        let mut columns = vec![vec![0.0; self.mask.len()]; terms.len()];
        self.update(terms, self.rows(), &mut columns, run, |outs, _, columns| {
            outs.iter_mut().zip(columns).for_each(|(out, column)| out.copy_from_slice(column));
        })?;
        columns.iter_mut().for_each(|column| self.clear_unused(column));
        Ok(columns)
    }

    /// Adds to each of `sums` the terms with one list of `weights`, in each row that is used.
    pub fn add_fitted(
        &self,
        terms: &[Term],
        weights: &[impl AsRef<[f64]> + Sync],
        sums: &mut [Vec<f64>],
        run: &Run,
    ) -> Result<()> {
        self.add_in(self.rows(), terms, weights, sums, run)?;
        sums.iter_mut().for_each(|sums| self.clear_unused(sums));
        Ok(())
    }

    /// As [`Self::add_fitted`], in all of the given `rows` of the data.
    pub fn add_in(
        &self,
        rows: Range<usize>,
        terms: &[Term],
        weights: &[impl AsRef<[f64]> + Sync],
        sums: &mut [Vec<f64>],
        run: &Run,
    ) -> Result<()> {
        self.update(terms, rows, sums, run, |sums, _, columns| {
            for (sums, weights) in sums.iter_mut().zip(weights) {
                add_weighted(columns, weights.as_ref(), sums);
            }
        })
    }

    /// Lets `visit` change `vectors`, which cover `rows`, block by block. Working in place saves
    /// more than its copies: a fresh vector of a long log costs as much as a pass over it.
    pub fn update(
        &self,
        terms: &[Term],
        rows: Range<usize>,
        vectors: &mut [Vec<f64>],
        run: &Run,
        visit: impl Fn(&mut [&mut [f64]], Range<usize>, &[&[f64]]) + Sync,
    ) -> Result<()> {
        let mut rests: Vec<_> = vectors.iter_mut().map(Vec::as_mut_slice).collect();
        let start = |length| take_fronts(&mut rests, length);
        self.scan(terms, rows, terms.len(), run, start, |rests, rows, columns| {
            visit(&mut take_fronts(rests, rows.len()), rows, columns);
        })?;
        Ok(())
    }

    /// `count` sums, to which `add` adds each block. Its rows count from [`Self::first`].
    fn sums(
        &self,
        terms: &[Term],
        count: usize,
        run: &Run,
        add: impl Fn(&mut [f64], Range<usize>, &[&[f64]]) + Sync,
    ) -> Result<Vec<f64>> {
        let start = |_| vec![0.0; count];
        let parts = self.scan(terms, self.rows(), count, run, start, |sums, rows, columns| {
            add(sums, rows.start - self.first..rows.end - self.first, columns);
        })?;
        let total = parts.into_iter().reduce(|mut total, part| {
            total.iter_mut().zip(part).for_each(|(total, sum)| *total += sum);
            total
        });
        Ok(total.unwrap_or_else(|| start(0)))
    }

    /// Shows `visit` the terms' columns on each block of `rows`, and returns each part's state.
    /// `start` makes those in order, from the number of their rows.
    fn scan<T: Send>(
        &self,
        terms: &[Term],
        rows: Range<usize>,
        cost_of_row: usize,
        run: &Run,
        mut start: impl FnMut(usize) -> T,
        visit: impl Fn(&mut T, Range<usize>, &[&[f64]]) + Sync,
    ) -> Result<Vec<T>> {
        let parts = (MOST_SUMS / cost_of_row.max(1)).clamp(1, PARTS);
        let (layout, size) = (Layout::of(terms), rows.len().div_ceil(parts).max(PART_ROWS));
        let parts = pieces(rows.clone(), size).map(|part| (start(part.len()), part));
        let (mut parts, cost) = (Vec::from_iter(parts), rows.len().saturating_mul(cost_of_row));
        run.map_mut(None, &mut parts, cost, |_, (state, part)| {
            let mut scratch = layout.scratch();
            for block in pieces(part.clone(), Tile::ROWS) {
                run.check()?;
                visit(state, block.clone(), &layout.columns(self, &block, &mut scratch));
            }
            Ok(())
        })?;
        Ok(parts.into_iter().map(|(state, _)| state).collect())
    }
}

fn pieces(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(size).map(move |first| first..rows.end.min(first + size))
}

/// Cuts the first `length` values off each of `rests`.
fn take_fronts<'a>(rests: &mut [&'a mut [f64]], length: usize) -> Vec<&'a mut [f64]> {
    rests.iter_mut().map(|rest| rest.split_off_mut(..length).unwrap_or_default()).collect()
}

/// Adds each of `columns` to `sums`, times its weight.
pub fn add_weighted(columns: &[&[f64]], weights: &[f64], sums: &mut [f64]) {
    vectorised(
        #[inline(always)]
        || {
            for (column, weight) in columns.iter().zip(weights) {
                sums.iter_mut().zip(*column).for_each(|(sum, value)| *sum += weight * value);
            }
        },
    );
}

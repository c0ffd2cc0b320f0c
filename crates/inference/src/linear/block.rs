//! Arithmetic on as many rows as stay in the cache.

use causalkin_core::numerics::{Tile, add_gram, vectorised};
use pulp::Arch;

use super::kernels::{self, AddMultiples, Column, Products};
use crate::slices::{pick, positions_where};

/// The rows of a block. With fewer, the processor does not get to fetch ahead in each column.
pub(super) const BLOCK: usize = 1_024;
/// The rows that a Gram matrix is summed over at once, within the fastest cache.
const SLICE: usize = 256;
const ABREAST: usize = 4;
/// Runs of rows that are this long on average are quicker to copy whole.
const LONG_RUN: usize = 32;

/// Some rows of a design: ones, then `columns`, which are scaled as they are read.
pub(super) struct Block<'a> {
    pub columns: &'a [Column<'a>],
    pub rows: usize,
}

impl Block<'_> {
    /// Each row times `coefficients`, which may stop short of the last columns.
    pub fn weighted_sums(&self, coefficients: &[f64]) -> Vec<f64> {
        let Some((&intercept, slopes)) = coefficients.split_first() else {
            return vec![0.0; self.rows];
        };
        let mut sums = vec![intercept; self.rows];
        let (groups, rest) = self.columns[..slopes.len()].as_chunks::<ABREAST>();
        let (slopes, last_slopes) = slopes.as_chunks::<ABREAST>();
        for (&columns, &slopes) in groups.iter().zip(slopes) {
            Arch::new().dispatch(AddMultiples { columns, slopes, sums: &mut sums });
        }
        for (&one, &slope) in rest.iter().zip(last_slopes) {
            Arch::new().dispatch(AddMultiples { columns: [one], slopes: [slope], sums: &mut sums });
        }
        sums
    }

    /// Adds each column's product with `weights` to `sums`.
    pub fn add_products(&self, weights: &[f64], sums: &mut [f64]) {
        let (groups, rest) = self.columns.as_chunks::<ABREAST>();
        let grouped =
            groups.iter().flat_map(|&columns| Arch::new().dispatch(Products { columns, weights }));
        let single =
            rest.iter().flat_map(|&one| Arch::new().dispatch(Products { columns: [one], weights }));
        let all = std::iter::once(sum(weights)).chain(grouped).chain(single);
        sums.iter_mut().zip(all).for_each(|(sum, product)| *sum += product);
    }

    /// Adds the lower triangle of `Σ root² x xᵀ` to `gram`.
    pub fn add_gram(&self, roots: &[f64], tile: &mut Option<Tile>, gram: &mut [f64]) {
        self.for_each_tile(roots, tile, |tile, rows| {
            let columns = tile.columns(0..rows.len());
            add_gram(&columns, &columns, gram, columns.len());
        });
    }

    /// Shows `work` the rows whose root is not 0, each times its root, a tile at a time.
    pub fn for_each_tile(
        &self,
        roots: &[f64],
        tile: &mut Option<Tile>,
        mut work: impl FnMut(&Tile, &[usize]),
    ) {
        let tile = tile.get_or_insert_with(|| Tile::new(self.columns.len() + 1, SLICE));
        for rows in positions_where(self.rows, |row| roots[row] != 0.0).chunks(SLICE) {
            let roots = pick(roots, rows);
            tile.column_mut(0)[..rows.len()].copy_from_slice(&roots);
            for (index, column) in self.columns.iter().enumerate() {
                column.write_scaled(rows, &roots, tile.column_mut(index + 1));
            }
            work(tile, rows);
        }
    }
}

/// The sum of `values`, in an order that vectorises.
pub(crate) fn sum(values: &[f64]) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let lanes = chunks
        .iter()
        .fold([0.0; 8], |lanes, chunk| std::array::from_fn(|at| lanes[at] + chunk[at]));
    lanes.iter().chain(rest).sum()
}

/// Copies these `rows` of each of `columns` into `space`, one column after another.
pub(super) fn gather<'a>(
    columns: &[&[f64]],
    rows: &[usize],
    space: &'a mut Vec<f64>,
) -> Vec<&'a [f64]> {
    // The spare cache line keeps the columns from competing for the same cache sets.
    let stride = rows.len() + 8;
    space.resize(columns.len() * stride, 0.0);
    let (mut outputs, (groups, rest)) = (space.chunks_mut(stride), columns.as_chunks::<ABREAST>());
    let mut next = || outputs.next().unwrap_or_default();
    let runs = || rows.chunk_by(|row, next| row + 1 == *next);
    if runs().nth(rows.len() / LONG_RUN).is_none() {
        let runs: Vec<_> = runs().map(|run| run[0]..run[0] + run.len()).collect();
        for column in columns {
            runs.iter().fold(next(), |room, run| {
                let (out, rest) = room.split_at_mut(run.len());
                out.copy_from_slice(&column[run.clone()]);
                rest
            });
        }
    } else {
        groups.iter().for_each(|&group| kernels::gather(group, rows, group.map(|_| next())));
        rest.iter().for_each(|&one| kernels::gather([one], rows, [next()]));
    }
    space.chunks(stride).map(|column| &column[..rows.len()]).collect()
}

/// What `each` makes of every row of `columns`, as `M` new columns. Mark it `#[inline(always)]`,
/// and let it own what it captures, so that the loop vectorises.
#[inline(always)]
pub(crate) fn by_rows<const N: usize, const M: usize>(
    columns: [&[f64]; N],
    each: impl Fn([f64; N]) -> [f64; M] + Copy,
) -> [Vec<f64>; M] {
    let rows = columns.first().map_or(0, |column| column.len());
    let mut results = std::array::from_fn(|_| vec![0.0; rows]);
    let outputs: [&mut [f64]; M] = results.each_mut().map(|result: &mut Vec<_>| &mut result[..]);
    vectorised(
        #[inline(always)]
        move || {
            let (columns, each) = (columns.map(|column| &column[..rows]), each);
            let outputs = outputs.map(|output| &mut output[..rows]);
            for row in 0..rows {
                let values = each(std::array::from_fn(|at| columns[at][row]));
                for at in 0..M {
                    outputs[at][row] = values[at];
                }
            }
        },
    );
    results
}

/// The sums of the columns that [`by_rows`] would make.
#[inline(always)]
pub(crate) fn sums_by_rows<const N: usize, const M: usize>(
    columns: [&[f64]; N],
    each: impl Fn([f64; N]) -> [f64; M] + Copy,
) -> [f64; M] {
    let (rows, mut sums) = (columns.first().map_or(0, |column| column.len()), [0.0; M]);
    for start in (0..rows).step_by(BLOCK) {
        let terms = by_rows(columns.map(|column| &column[start..rows.min(start + BLOCK)]), each);
        sums.iter_mut().zip(terms).for_each(|(total, terms)| *total += sum(&terms));
    }
    sums
}

#[cfg(test)]
mod tests {
    use causalkin_core::numerics::Scale;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Block, Column};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(64) })]
        #[test]
        fn the_kernels_match_plain_sums(
            values in prop::collection::vec(-9.0..9.0, 700), rows in 1..600_usize, width in 1..11_usize, least in -18.0..9.0
        ) {
            let shifted = |by: usize| &values[by..by + rows];
            let columns: Vec<_> = (1..width).map(|by| (shifted(by), Scale::of(shifted(by)))).collect();
            let read: Vec<_> = columns.iter().map(|&(values, scale)| Column::new(values, scale)).collect();
            let x = |row: usize, at: usize| if at == 0 { 1.0 } else { columns[at - 1].1.apply(columns[at - 1].0[row]) };
            let w: &Vec<_> = &shifted(50).iter().map(|&w| if w > least { w } else { 0.0 }).collect();
            let (block, slopes) = (Block { columns: &read, rows }, &values[..width]);
            let (mut products, mut gram) = (vec![0.0; width], vec![0.0; width * width]);
            block.add_products(w, &mut products);
            block.add_gram(w, &mut None, &mut gram);
            let close = |found: f64, count, term: &dyn Fn(usize) -> f64| (found - (0..count).map(term).sum::<f64>()).abs() < 1e-9;
            for (row, found) in block.weighted_sums(slopes).into_iter().enumerate() {
                prop_assert!(close(found, width, &|at| slopes[at] * x(row, at)));
            }
            for (i, j) in (0..width).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                prop_assert!(close(products[i], rows, &|row| w[row] * x(row, i)));
                prop_assert!(close(gram[i * width + j], rows, &|row| w[row].powi(2) * x(row, i) * x(row, j)));
            }
        }
    }
}

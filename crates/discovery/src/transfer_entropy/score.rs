//! A term's score: its contribution to the fit times the error without it, summed over the rows.

use std::ops::Range;

use causalkin_core::Result;
use causalkin_core::numerics::{Tile, add_gram, dot};

use super::design;
use super::errors::{Errors, Model, SMOOTH};
use super::pool::Pool;
use super::signals::Signals;

/// A window of √rows is made of this many stretches, and slides by one.
const STRETCHES: usize = 4;

/// Each slow column that is fitted to a random walk lowers its autocorrelation by about this, over
/// the number of rows.
const HIDDEN_MEMORY: f64 = 8.0;

type Block = [f64; Tile::ROWS];

/// The score, and the sums that tell how much it varies by chance.
#[derive(Debug, Clone, Default)]
pub(super) struct Score {
    total: f64,
    /// The sum of squares of the weighted contribution.
    weight: f64,
    /// Sums of each row's chance part: its weighted contribution times its held-out error.
    squares: f64,
    fourth_powers: f64,
    stretch_sums: Vec<f64>,
    /// The score and its variance once the errors' memory is taken out of both its factors.
    whitened_total: f64,
    whitened_squares: f64,
}

impl Score {
    /// The squared score over its variance, and the degrees of freedom of that variance. `noise` and
    /// `dof` are what the errors would give if they were even and independent.
    pub fn statistic(&self, noise: f64, dof: f64) -> (f64, f64) {
        let even = noise * self.weight;
        let windows =
            self.stretch_sums.windows(STRETCHES).map(|window| window.iter().sum::<f64>().powi(2));
        let long_run = windows.sum::<f64>() / STRETCHES as f64;
        // The long-run variance is noisy, and believing its noise would cost power. It counts once
        // it is two of its standard errors above the short-run one.
        let margin = 2.0 * (4.0 / 3.0 / dof.max(1.0).sqrt()).sqrt();
        let drifts = long_run > (1.0 + margin) * self.squares;
        let variance = even.max(if drifts { long_run } else { self.squares });
        // What is above the even variance may rest on a few rows (Satterthwaite).
        let excess = (1.0 - even / self.squares).max(0.0);
        let doubt = excess.powi(2) * self.fourth_powers / (2.0 * self.squares.powi(2));
        let dof = if doubt > 0.0 { (dof.recip() + doubt).recip() } else { dof };
        let ratio = |total: f64, variance: f64| {
            if variance > 0.0 { total.max(0.0).powi(2) / variance } else { 0.0 }
        };
        let whitened = if self.whitened_squares > 0.0 {
            ratio(self.whitened_total, self.whitened_squares)
        } else {
            f64::INFINITY
        };
        (ratio(self.total, variance).min(whitened), dof)
    }

    /// Two slow signals can match by luck, but not in their row-to-row surprises too.
    #[inline(always)]
    fn add_whitened(&mut self, contribution: &[f64], errors: &[f64], usable: &[f64], memory: f64) {
        let [mut surprise, mut without, mut chance] = [[0.0; Tile::ROWS]; 3];
        let pairs = contribution.windows(2).zip(errors.windows(2)).zip(usable.windows(2));
        for (row, ((contribution, errors), usable)) in pairs.enumerate().take(Tile::ROWS) {
            let error = errors[1] - memory * errors[0];
            surprise[row] = (contribution[1] - memory * contribution[0]) * usable[0] * usable[1];
            without[row] = contribution[1] - memory * contribution[0] + error;
            chance[row] = surprise[row] * error;
        }
        self.whitened_total += dot(&surprise, &without);
        self.whitened_squares += dot(&chance, &chance);
    }

    #[inline(always)]
    fn add(
        &mut self,
        contribution: &Block,
        errors: &Block,
        free: &Block,
        rows: &Range<usize>,
        stretch: usize,
    ) {
        let [mut weighted, mut chance, mut squares] = [[0.0; Tile::ROWS]; 3];
        for row in 0..Tile::ROWS {
            weighted[row] = contribution[row] * free[row] * free[row];
            chance[row] = contribution[row] * errors[row] / free[row];
            squares[row] = chance[row] * chance[row];
        }
        self.total += dot(contribution, contribution);
        self.weight += dot(&weighted, &weighted);
        self.squares += dot(&chance, &chance);
        self.fourth_powers += dot(&squares, &squares);
        let (first, rest) =
            chance[..rows.len()].split_at((stretch - rows.start % stretch).min(rows.len()));
        let sums = &mut self.stretch_sums[STRETCHES + rows.start / stretch..];
        for (sum, part) in sums.iter_mut().zip(std::iter::once(first).chain(rest.chunks(stretch))) {
            *sum += dot(part, &[1.0; Tile::ROWS]);
        }
    }
}

/// The score of each of `model`'s terms, given combinations of its columns that form an orthonormal
/// `basis`.
///
/// The model is first fitted again with each row counting by `(1 − leverage)⁴`. So a row that it
/// bends to fit neither proves a term nor, by a large held-out error, drowns what the others show.
pub(super) fn scores(
    signals: &Signals,
    errors: &Errors,
    model: &Model,
    basis: &[Vec<f64>],
) -> Result<Vec<Score>> {
    let (terms, width) = (&model.terms, design::width(&model.terms));
    let mut products = vec![0.0; (width + 1).pow(2)];
    errors.for_each_block(
        signals,
        terms,
        #[inline(always)]
        |tile, rows| {
            discount_leverage(tile, basis, width, rows.len());
            let columns = tile.columns(0..rows.len());
            add_gram(&columns, &columns, &mut products, width + 1);
        },
    )?;
    let pool = Pool::from_products(terms.clone(), products, errors.rows, model);
    let (contributions, refitted) = (pool.contributions(), pool.model().coefficients);
    let to_errors: Vec<_> =
        model.coefficients.iter().zip(refitted).map(|(old, new)| old - new).chain([1.0]).collect();

    let stretch = (errors.rows.sqrt() as usize / STRETCHES).max(1);
    let stretch_sums = vec![0.0; signals.values[0].len() / stretch + 2 * STRETCHES];
    let mut scores = vec![Score { stretch_sums, ..Score::default() }; terms.len()];
    let memory = (errors.memory + HIDDEN_MEMORY * width as f64 / errors.rows).min(1.0);
    errors.for_each_block(
        signals,
        terms,
        #[inline(always)]
        |tile, rows| {
            let free = discount_leverage(tile, basis, width, rows.len());
            let [mut left, mut along] = [[0.0; Tile::ROWS]; 2];
            design::combine(tile, &to_errors, &mut left[..rows.len()]);
            for (contribution, score) in contributions.iter().zip(&mut scores) {
                design::combine(tile, &contribution.direction, &mut along[..rows.len()]);
                score.add(&along, &left, &free, &rows, stretch);
                if errors.memory > SMOOTH {
                    score.add_whitened(&along[..rows.len()], &left, tile.column(0), memory);
                }
            }
        },
    )?;
    Ok(scores)
}

/// Multiplies each row of the tile by `(1 − leverage)²`, and returns `1 − leverage`.
#[inline(always)]
fn discount_leverage(tile: &mut Tile, basis: &[Vec<f64>], width: usize, rows: usize) -> Block {
    let free = one_less_leverage(tile, basis, rows);
    for column in 0..=width {
        let values = tile.column_mut(column).iter_mut().zip(&free);
        values.for_each(|(value, free)| *value *= free * free);
    }
    free
}

/// `1 − leverage` for each row of the tile, given mixes of its columns that are orthonormal.
#[inline(always)]
pub(super) fn one_less_leverage(tile: &Tile, basis: &[Vec<f64>], rows: usize) -> Block {
    let (mut free, mut along) = ([1.0; Tile::ROWS], [0.0; Tile::ROWS]);
    for direction in basis {
        design::combine(tile, direction, &mut along[..rows]);
        free.iter_mut().zip(&along).for_each(|(free, along)| *free -= along * along);
    }
    // A capped row has little weight and so little leverage. What counts is the leverage it would have.
    for (free, root) in free.iter_mut().zip(tile.column(0)) {
        let weighted = *free * root * root;
        let at_full_weight = weighted / (weighted + 1.0 - *free);
        *free = if at_full_weight > 1e-9 { at_full_weight } else { 1e-9 };
    }
    free
}

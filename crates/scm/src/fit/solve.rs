//! The weights of given terms, from sums over blocks of rows.

use causalkin_core::numerics::{SkippingCholesky, Tile, add_gram, add_products, dot, vectorised};
use causalkin_core::{Result, Run};

use super::residuals::{fitted, unexplained};
use super::sample::Sample;
use super::term::Product;

/// A term that keeps less than this share of its sum of squares follows from the earlier ones.
const REDUNDANT: f64 = 1e-13;
/// Sums of products lose digits that matter if a term keeps less than this share.
const DELICATE: f64 = 1e-3;
/// Keeps logistic weights finite where the classes are separated.
const RIDGE: f64 = 1e-4;
/// A mean square of residuals below this is rounding.
pub(super) const ROUNDING: f64 = 1e-24;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Loss {
    Squares,
    /// For a target of 0 and 1, with the function as its log odds.
    Logistic,
}

pub(super) fn logistic(odds: f64) -> f64 {
    1.0 / (1.0 + (-odds).exp())
}

impl Loss {
    /// The loss of one row, its residual and its curvature.
    pub fn at(self, target: f64, fitted: f64) -> (f64, f64, f64) {
        if self == Self::Squares {
            return ((target - fitted).powi(2) / 2.0, target - fitted, 1.0);
        }
        let chance = logistic(fitted);
        let loss = fitted.max(0.0) + (-fitted.abs()).exp().ln_1p() - target * fitted;
        (loss, target - chance, (chance * (1.0 - chance)).max(1e-9))
    }

    /// Twice the negated log likelihood of a fit, up to a constant.
    pub fn deviance(self, terms: &[Product], weights: &[f64], sample: &Sample) -> f64 {
        let rows = sample.rows() as f64;
        if self == Self::Squares {
            return rows * (unexplained(terms, weights, sample) / rows + ROUNDING).ln();
        }
        let pairs = sample.target.iter().zip(fitted(terms, weights, sample));
        pairs.map(|(&target, fitted)| 2.0 * self.at(target, fitted).0).sum()
    }
}

/// The weights with the least loss. A redundant term gets 0.
pub(super) fn solve(terms: &[Product], sample: &Sample, loss: Loss, run: &Run) -> Result<Vec<f64>> {
    match loss {
        Loss::Squares => Ok(least_squares(terms, &gram(terms, sample, run)?, sample, run)?.0),
        Loss::Logistic => newton(terms, sample, run),
    }
}

/// The sums of products of `terms` and then the target, in the lower triangle of a square.
pub(super) fn gram(terms: &[Product], sample: &Sample, run: &Run) -> Result<Vec<f64>> {
    let mut gram = vec![0.0; (terms.len() + 1).pow(2)];
    for_each_block(terms, sample, run, |tile, rows| {
        let columns = tile.columns(0..rows);
        add_gram(&columns, &columns, &mut gram, columns.len());
    })?;
    Ok(gram)
}

/// The weights, and the terms that do not follow from earlier ones, given their [`gram`].
pub(super) fn least_squares(
    terms: &[Product],
    gram: &[f64],
    sample: &Sample,
    run: &Run,
) -> Result<(Vec<f64>, Vec<usize>)> {
    let size = terms.len();
    let (factor, least_share) = factor(gram.chunks(size + 1).take(size));
    let mut weights = factor.solve(&gram[size * (size + 1)..][..size]);
    if least_share < DELICATE {
        // A fit of the residuals wins those digits back.
        let mut descent = vec![0.0; size];
        for_each_block(terms, sample, run, |tile, rows| {
            let mut residuals = weighted_sum(tile, &weights, rows);
            residuals.iter_mut().zip(tile.column(size)).for_each(|(r, target)| *r = target - *r);
            add_products(&[&residuals], &tile.columns(0..rows)[..size], &mut descent, size);
        })?;
        weights = moved(&weights, &factor.solve(&descent), 1.0);
    }
    Ok((weights, factor.kept().to_vec()))
}

fn newton(terms: &[Product], sample: &Sample, run: &Run) -> Result<Vec<f64>> {
    let expand = |weights: Vec<f64>| Expansion::at(weights, terms, sample, run);
    let mut best = expand(vec![0.0; terms.len()])?;
    for _ in 0..60 {
        let direction = factor(best.curvature.chunks(terms.len())).0.solve(&best.descent);
        if dot(&direction, &best.descent) < 1e-6 {
            break;
        }
        let mut trials = (0..12)
            .map(|halvings| expand(moved(&best.weights, &direction, 0.5_f64.powi(halvings))));
        let Some(better) = trials.find(|t| !t.as_ref().is_ok_and(|t| t.loss >= best.loss)) else {
            break;
        };
        best = better?;
    }
    Ok(best.weights)
}

/// The logistic loss near some weights, to second order.
struct Expansion {
    weights: Vec<f64>,
    loss: f64,
    descent: Vec<f64>,
    /// The lower triangle, row by row.
    curvature: Vec<f64>,
}

impl Expansion {
    fn at(weights: Vec<f64>, terms: &[Product], sample: &Sample, run: &Run) -> Result<Self> {
        let size = terms.len();
        let (descent, curvature) = (vec![0.0; size], vec![0.0; size * size]);
        let mut total = Self { weights, loss: 0.0, descent, curvature };
        for_each_block(terms, sample, run, |tile, rows| total.add_rows(tile, rows))?;
        for index in 1..size {
            total.loss += RIDGE * total.weights[index].powi(2) / 2.0;
            total.descent[index] -= RIDGE * total.weights[index];
            total.curvature[index * size + index] += RIDGE;
        }
        Ok(total)
    }

    fn add_rows(&mut self, tile: &mut Tile, rows: usize) {
        let size = self.weights.len();
        let (mut residuals, mut roots) = (weighted_sum(tile, &self.weights, rows), vec![0.0; rows]);
        for ((entry, root), &target) in residuals.iter_mut().zip(&mut roots).zip(tile.column(size))
        {
            let (cost, residual, curvature) = Loss::Logistic.at(target, *entry);
            (self.loss, *entry, *root) = (self.loss + cost, residual, curvature.sqrt());
        }
        for (index, descent) in self.descent.iter_mut().enumerate() {
            *descent += dot(tile.column(index), &residuals);
            tile.column_mut(index).iter_mut().zip(&roots).for_each(|(x, root)| *x *= root);
        }
        let columns = &tile.columns(0..rows)[..size];
        add_gram(columns, columns, &mut self.curvature, size);
    }
}

/// Shows `visit` each block and its number of rows. It has a column for each term, then the target.
fn for_each_block(
    terms: &[Product],
    sample: &Sample,
    run: &Run,
    mut visit: impl FnMut(&mut Tile, usize),
) -> Result<()> {
    let (mut tile, units) = (Tile::new(terms.len() + 1, Tile::ROWS), sample.units);
    for (block, target) in sample.target.chunks(Tile::ROWS).enumerate() {
        run.check()?;
        vectorised(
            #[inline(always)]
            || {
                for (index, term) in terms.iter().enumerate() {
                    let column = &mut tile.column_mut(index)[..target.len()];
                    term.fill(&sample.causes, block * Tile::ROWS, column);
                }
                for (out, &value) in tile.column_mut(terms.len()).iter_mut().zip(target) {
                    *out = units.reduce(value);
                }
            },
        );
        visit(&mut tile, target.len());
    }
    Ok(())
}

fn weighted_sum(tile: &Tile, weights: &[f64], rows: usize) -> Vec<f64> {
    let mut sums = vec![0.0; rows];
    for (index, weight) in weights.iter().enumerate() {
        sums.iter_mut().zip(tile.column(index)).for_each(|(sum, x)| *sum += weight * x);
    }
    sums
}

/// The factor of a lower triangle, and the least share that a term in it keeps of its squares.
fn factor<'a>(rows: impl Iterator<Item = &'a [f64]>) -> (SkippingCholesky, f64) {
    let (mut factor, mut least_share) = (SkippingCholesky::default(), 1.0_f64);
    for (index, row) in rows.enumerate() {
        if let Some(left) = factor.offer(index, |other| row[other], REDUNDANT * row[index]) {
            least_share = least_share.min(left / row[index]);
        }
    }
    (factor, least_share)
}

fn moved(weights: &[f64], direction: &[f64], share: f64) -> Vec<f64> {
    weights.iter().zip(direction).map(|(weight, step)| weight + share * step).collect()
}

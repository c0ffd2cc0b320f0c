//! The weights of given terms, by Newton's method on blocks of rows.

use causalkin_core::numerics::{SkippingCholesky, Tile, add_gram, dot};
use causalkin_core::{Result, Run};

use super::sample::Sample;
use super::term::Product;

/// A term that keeps less than this share of its sum of squares follows from the earlier ones.
const REDUNDANT: f64 = 1e-13;
/// Keeps logistic weights finite where the classes are separated.
const RIDGE: f64 = 1e-4;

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
}

/// The weights with the least loss. A redundant term gets 0.
pub(super) fn solve(terms: &[Product], sample: &Sample, loss: Loss, run: &Run) -> Result<Vec<f64>> {
    let expand = |weights: Vec<f64>| Expansion::at(weights, terms, sample, loss, run);
    let mut best = expand(vec![0.0; terms.len()])?;
    if loss == Loss::Squares {
        // The second step wins back the digits that sums of products lose on smooth signals.
        let first = expand(best.moved(&best.direction(), 1.0))?;
        return Ok(first.moved(&first.direction(), 1.0));
    }
    for _ in 0..60 {
        let direction = best.direction();
        if dot(&direction, &best.descent) < 1e-6 {
            break;
        }
        let mut trials =
            (0..12).map(|halvings| expand(best.moved(&direction, 0.5_f64.powi(halvings))));
        let Some(better) = trials.find(|t| !t.as_ref().is_ok_and(|t| t.loss >= best.loss)) else {
            break;
        };
        best = better?;
    }
    Ok(best.weights)
}

/// The causes that are constant, or follow linearly from earlier ones.
pub(super) fn redundant_causes(sample: &Sample, run: &Run) -> Result<Vec<usize>> {
    let lines = Product::lines(&sample.coordinates);
    let factor =
        Expansion::at(vec![0.0; lines.len()], &lines, sample, Loss::Squares, run)?.factor();
    let kept = factor.kept();
    let mut has_effect = vec![false; sample.causes.len()];
    kept[1..].iter().for_each(|&term| has_effect[sample.coordinates[term - 1].cause] = true);
    Ok((0..has_effect.len()).filter(|&cause| !has_effect[cause]).collect())
}

/// The weighted sum of `terms` in each row.
pub(super) fn fitted(terms: &[Product], weights: &[f64], sample: &Sample) -> Vec<f64> {
    let (mut sums, mut column) = (vec![0.0; sample.rows()], vec![0.0; sample.rows()]);
    for (term, weight) in terms.iter().zip(weights) {
        term.fill(&sample.causes, 0, &mut column);
        sums.iter_mut().zip(&column).for_each(|(sum, value)| *sum += weight * value);
    }
    sums
}

/// The loss near some weights, to second order.
struct Expansion {
    weights: Vec<f64>,
    loss: f64,
    descent: Vec<f64>,
    /// The lower triangle, row by row.
    curvature: Vec<f64>,
}

impl Expansion {
    fn at(
        weights: Vec<f64>,
        terms: &[Product],
        sample: &Sample,
        loss: Loss,
        run: &Run,
    ) -> Result<Self> {
        let size = terms.len();
        let (descent, curvature) = (vec![0.0; size], vec![0.0; size * size]);
        let mut total = Self { weights, loss: 0.0, descent, curvature };
        let mut tile = Tile::new(size, Tile::ROWS);
        for (block, target) in sample.target.chunks(Tile::ROWS).enumerate() {
            run.check()?;
            for (index, term) in terms.iter().enumerate() {
                let column = &mut tile.column_mut(index)[..target.len()];
                term.fill(&sample.causes, block * Tile::ROWS, column);
            }
            total.add_rows(&mut tile, target, loss);
        }
        for index in (1..size).filter(|_| loss == Loss::Logistic) {
            total.loss += RIDGE * total.weights[index].powi(2) / 2.0;
            total.descent[index] -= RIDGE * total.weights[index];
            total.curvature[index * size + index] += RIDGE;
        }
        Ok(total)
    }

    fn add_rows(&mut self, tile: &mut Tile, target: &[f64], loss: Loss) {
        let (mut residuals, mut roots) = (vec![0.0; target.len()], vec![0.0; target.len()]);
        for (index, weight) in self.weights.iter().enumerate() {
            residuals.iter_mut().zip(tile.column(index)).for_each(|(sum, x)| *sum += weight * x);
        }
        for ((entry, root), &target) in residuals.iter_mut().zip(&mut roots).zip(target) {
            let (cost, residual, curvature) = loss.at(target, *entry);
            (self.loss, *entry, *root) = (self.loss + cost, residual, curvature.sqrt());
        }
        for (index, descent) in self.descent.iter_mut().enumerate() {
            *descent += dot(tile.column(index), &residuals);
            tile.column_mut(index).iter_mut().zip(&roots).for_each(|(x, root)| *x *= root);
        }
        let columns = tile.columns(0..target.len());
        add_gram(&columns, &columns, &mut self.curvature, self.weights.len());
    }

    fn factor(&self) -> SkippingCholesky {
        let mut factor = SkippingCholesky::default();
        for (index, row) in self.curvature.chunks(self.weights.len()).enumerate() {
            factor.offer(index, |other| row[other], REDUNDANT * row[index]);
        }
        factor
    }

    fn direction(&self) -> Vec<f64> {
        self.factor().solve(&self.descent)
    }

    fn moved(&self, direction: &[f64], share: f64) -> Vec<f64> {
        self.weights.iter().zip(direction).map(|(weight, step)| weight + share * step).collect()
    }
}

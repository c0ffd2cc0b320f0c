//! Newton's method for any [`Loss`].

use causalkin_core::numerics::{Tile, dot};
use causalkin_core::{Result, Run};

use super::block::{Block, by_rows, sum};
use super::curvature::Curvature;
use super::design::Design;
use super::fit::Fit;
use super::loss::Loss;

const MOST_STEPS: usize = 100;
const MOST_HALVINGS: usize = 60;
/// From this many rows on, the last step may be [`Precision::Statistical`].
pub(super) const LONG: usize = 32_768;
/// Where no minimum exists, the steps stay near 1 while their gain vanishes.
const SETTLED_STEP: f64 = 1e-2;

/// The summed loss at some coefficients, with its negated gradient and its second derivatives.
#[derive(Debug, Clone)]
pub(super) struct Point {
    pub coefficients: Vec<f64>,
    pub cost: f64,
    pub pull: Vec<f64>,
    /// Empty unless it was asked for.
    pub gram: Vec<f64>,
}

/// How far the last step may move the weighted sums. The error left is about the square of that.
#[derive(Clone, Copy)]
pub(super) enum Precision {
    /// Enough to start from.
    Rough,
    /// Thousands of times below the sampling error.
    Statistical,
    Full,
}

/// A `loss`, summed over the rows of a design.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a, L> {
    pub(super) design: &'a Design<'a>,
    pub(super) loss: L,
    pub(super) response: &'a [f64],
    pub(super) ridge: f64,
    pub(super) run: &'a Run,
}

impl<'a, L: Loss> Problem<'a, L> {
    pub fn new(design: &'a Design<'a>, loss: L, response: &'a [f64], run: &'a Run) -> Self {
        Self { design, loss, response, ridge: 0.0, run }
    }

    pub fn with_ridge(self, ridge: f64) -> Self {
        Self { ridge, ..self }
    }

    /// The negated gradient of the summed loss at the coefficients of `fit`.
    pub fn pull(&self, fit: &Fit) -> Result<Vec<f64>> {
        Ok(self.at(fit.coefficients.clone(), false)?.pull)
    }

    pub(super) fn precision(&self) -> Precision {
        if self.design.length() < LONG { Precision::Full } else { Precision::Statistical }
    }

    /// The fit, and its last step.
    pub(super) fn solve(&self, mut point: Point, precision: Precision) -> Result<(Fit, Vec<f64>)> {
        let first = Curvature::new(&point.gram, 0..self.design.width(), self.run)?;
        let mut curvature = first.clone();
        let mut step = curvature.solve(&point.pull);
        for _ in 0..MOST_STEPS {
            if precision.is_met(&step, &point) {
                let coefficients = moved(&point.coefficients, &step, 1.0);
                return Ok((Fit { coefficients, curvature, escape: None }, step));
            }
            let Some(next) = self.descend(&point, &step)? else { break };
            point = next;
            curvature = Curvature::new(&point.gram, first.kept(), self.run)?;
            if curvature.has_collapsed_since(&first) {
                break;
            }
            step = curvature.solve(&point.pull);
        }
        Ok((Fit { coefficients: point.coefficients, curvature, escape: Some(step.clone()) }, step))
    }

    pub(super) fn is_no_worse(&self, cost: f64, than: f64) -> bool {
        cost <= than + 1e-8 * (than.abs() + self.design.length() as f64)
    }

    /// Halves `step` until it does not raise the cost by more than rounding.
    fn descend(&self, from: &Point, step: &[f64]) -> Result<Option<Point>> {
        for halvings in 0..MOST_HALVINGS {
            let point =
                self.at(moved(&from.coefficients, step, 0.5_f64.powi(halvings as i32)), true)?;
            if self.is_no_worse(point.cost, from.cost) {
                return Ok(Some(point));
            }
        }
        Ok(None)
    }

    pub(super) fn at(&self, coefficients: Vec<f64>, with_gram: bool) -> Result<Point> {
        let width = self.design.width();
        let size = 1 + width + if with_gram { width * width } else { 0 };
        let mut sums =
            self.design.total([self.response], size, self.run, |block, [y], tile, sums| {
                self.add(&coefficients, block, y, tile, sums);
            })?;
        let (mut gram, mut pull) = (sums.split_off(1 + width), sums.split_off(1));
        let cost = sums[0] + 0.5 * self.ridge * dot(&coefficients, &coefficients);
        pull.iter_mut().zip(&coefficients).for_each(|(pull, own)| *pull -= self.ridge * own);
        gram.iter_mut().step_by(width + 1).for_each(|diagonal| *diagonal += self.ridge);
        Ok(Point { coefficients, cost, pull, gram })
    }

    /// Adds a block's cost, its pull and, if there is room, its Gram matrix to `sums`.
    fn add(
        &self,
        coefficients: &[f64],
        block: &Block,
        y: &[f64],
        tile: &mut Option<Tile>,
        sums: &mut [f64],
    ) {
        let is_zero = coefficients.iter().all(|&coefficient| coefficient == 0.0);
        let (loss, linear) =
            (self.loss, block.weighted_sums(if is_zero { &[] } else { coefficients }));
        let [costs, pulls, curvatures] = by_rows(
            [&linear, y],
            #[inline(always)]
            move |[sum, y]| loss.at(sum, y),
        );
        let (first, gram) = sums.split_at_mut(1 + coefficients.len());
        first[0] += sum(&costs);
        block.add_products(&pulls, &mut first[1..]);
        if !gram.is_empty() {
            let [roots] = by_rows(
                [&curvatures],
                #[inline(always)]
                |[curvature]| [curvature.sqrt()],
            );
            block.add_gram(&roots, tile, gram);
        }
    }
}

impl Precision {
    fn is_met(self, step: &[f64], point: &Point) -> bool {
        let change_of_sums = (dot(step, &point.pull) / point.gram[0]).abs().sqrt();
        let is_settled = step.iter().all(|step| step.abs() < SETTLED_STEP);
        match self {
            Self::Rough => change_of_sums < 0.1,
            Self::Statistical => change_of_sums < 1e-3 && is_settled,
            Self::Full => change_of_sums < 1e-8 && is_settled,
        }
    }
}

pub(super) fn moved(from: &[f64], step: &[f64], share: f64) -> Vec<f64> {
    from.iter().zip(step).map(|(from, step)| from + share * step).collect()
}

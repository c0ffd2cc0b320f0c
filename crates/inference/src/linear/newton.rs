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
/// The steps that borrow the sample's curvature. Each gains more than a digit at a third of the cost.
const BORROWED_STEPS: usize = 2;
/// From this many rows on, the last step may be [`Precision::Statistical`].
const LONG: usize = 32_768;
/// Where no minimum exists, the steps stay near 1 while their gain vanishes.
const SETTLED_STEP: f64 = 1e-2;
/// The same for a rough fit. An indicator that separates the rows takes steps of ½.
const ROUGHLY_SETTLED_STEP: f64 = 0.25;
/// A [`Sketch`] is close if its step moved the weighted sums by less. It then errs by about the
/// square of that, a fraction of the sampling error.
const CLOSE: f64 = 0.15;

/// A fit half done: one step over all rows from the solution of a sample.
#[derive(Debug, Clone)]
pub(crate) struct Sketch {
    /// It has the curvature of the sample.
    fit: Fit,
    sample_rows: usize,
    is_close: bool,
}

impl Sketch {
    /// The coefficients, if the sample shows that there is a solution and these are close to it.
    pub fn coefficients(&self) -> Option<&[f64]> {
        self.is_close.then_some(&self.fit.coefficients)
    }
}

/// The summed loss at some coefficients, with its negated gradient and its second derivatives.
pub(super) struct Point {
    coefficients: Vec<f64>,
    cost: f64,
    pub pull: Vec<f64>,
    /// Empty unless it was asked for.
    pub gram: Vec<f64>,
}

/// How far the last step may move the weighted sums. The error left is about the square of that.
#[derive(Clone, Copy)]
enum Precision {
    /// Enough to start from.
    Rough,
    /// Thousands of times below the sampling error.
    Statistical,
    Full,
}

/// A `loss`, summed over the rows of a design.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a, L> {
    design: &'a Design<'a>,
    loss: L,
    response: &'a [f64],
    ridge: f64,
    run: &'a Run,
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

    /// The coefficients that minimise the summed loss.
    pub fn solution(&self) -> Result<Fit> {
        Ok(self.solve(self.start()?, self.precision())?.0)
    }

    /// The solution, in fewer steps from the `whole` fit of `rows` rows, of which these are most.
    pub fn solution_near(&self, whole: &Fit, rows: usize) -> Result<Fit> {
        Ok(self.solve(self.approach(whole, rows, 1)?, self.precision())?.0)
    }

    /// The first half of the way to the solution, if the rows are very many.
    pub fn sketch(&self) -> Result<Option<Sketch>> {
        let is_long = self.design.length() >= LONG;
        let Some(mut sketch) = is_long.then(|| self.of_sample()).transpose()?.flatten() else {
            return Ok(None);
        };
        let Sketch { fit, sample_rows, is_close } = &mut sketch;
        let pull = self.pull(fit)?;
        let (step, share) = (fit.curvature.solve(&pull), self.share(*sample_rows));
        fit.coefficients = moved(&fit.coefficients, &step, share);
        *is_close &= share * (dot(&step, &pull) / fit.curvature.weight()).sqrt() < CLOSE;
        Ok(Some(sketch))
    }

    /// The second half.
    pub fn solution_after(&self, sketch: &Sketch) -> Result<Fit> {
        self.solution_near(&sketch.fit, sketch.sample_rows)
    }

    fn share(&self, rows: usize) -> f64 {
        rows as f64 / self.design.length() as f64
    }

    fn precision(&self) -> Precision {
        if self.design.length() < LONG { Precision::Full } else { Precision::Statistical }
    }

    /// The fit, and its last step.
    fn solve(&self, mut point: Point, precision: Precision) -> Result<(Fit, Vec<f64>)> {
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

    /// A point near a sample's minimum, or else 0.
    fn start(&self) -> Result<Point> {
        match self.of_sample()? {
            Some(sample) => self.approach(&sample.fit, sample.sample_rows, BORROWED_STEPS),
            None => self.at(vec![0.0; self.design.width()], true),
        }
    }

    /// A rough solution for a sample of the rows, if that is worth having and exists.
    fn of_sample(&self) -> Result<Option<Sketch>> {
        if !self.design.is_worth_sampling() {
            return Ok(None);
        }
        let rows = self.design.sample();
        let sample = Problem { design: &self.design.on(&rows), ..*self };
        let (fit, step) = sample.solve(sample.start()?, Precision::Rough)?;
        let is_close = fit.curvature.kept().len() == self.design.width()
            && step.iter().all(|step| step.abs() < ROUGHLY_SETTLED_STEP);
        Ok(fit.escape.is_none().then_some(Sketch { fit, sample_rows: rows.len(), is_close }))
    }

    /// The best of 0, the `other` fit of `rows` rows, and `steps` cheap steps with its curvature.
    fn approach(&self, other: &Fit, rows: usize, steps: usize) -> Result<Point> {
        let (mut best, mut lowest) = (vec![0.0; self.design.width()], self.cost_at_zero());
        let (mut next, share) = (other.coefficients.clone(), self.share(rows));
        for taken in 0..=steps {
            let point = self.at(next, taken == steps)?;
            if !self.is_no_worse(point.cost, lowest) {
                break;
            } else if taken == steps {
                return Ok(point);
            }
            next = moved(&point.coefficients, &other.curvature.solve(&point.pull), share);
            (best, lowest) = (point.coefficients, point.cost);
        }
        self.at(best, true)
    }

    fn is_no_worse(&self, cost: f64, than: f64) -> bool {
        cost <= than + 1e-8 * (than.abs() + self.design.length() as f64)
    }

    fn cost_at_zero(&self) -> f64 {
        let ([low, ..], [high, ..]) = (self.loss.at(0.0, 0.0), self.loss.at(0.0, 1.0));
        let rows = (0..self.design.length()).map(|position| self.design.row(position));
        // Every loss that is minimised by steps is linear in its response.
        rows.map(|row| low + (high - low) * self.response[row]).sum()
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

fn moved(from: &[f64], step: &[f64], share: f64) -> Vec<f64> {
    from.iter().zip(step).map(|(from, step)| from + share * step).collect()
}

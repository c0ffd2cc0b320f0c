//! Where Newton's method starts: near the solution of a sample or of a like problem, or else at 0.

use causalkin_core::Result;
use causalkin_core::numerics::finite;

use super::fit::Fit;
use super::loss::Loss;
use super::newton::{LONG, Point, Precision, Problem, moved};

/// The steps that borrow the sample's curvature. Each gains more than a digit at a third of the cost.
const BORROWED_STEPS: usize = 2;
/// Two steps have come close to a minimum if they moved no row's weighted sum by this much. Where
/// there is none, the first alone moves some row by 1 or more.
const CLOSE: f64 = 0.7;
/// A fit that runs off towards the best there is leaves a smaller pull than this. A row whose sum ran
/// off on the wrong side leaves about 1.
const SPENT_PULL: f64 = 1e-2;

/// The rough solution of a sample, tried on all rows.
#[derive(Debug, Clone)]
pub(crate) struct Sketch {
    fit: Fit,
    last_step: Vec<f64>,
    sample_rows: usize,
    on_all_rows: Point,
}

impl<L: Loss> Problem<'_, L> {
    /// The coefficients that minimise the summed loss.
    pub fn solution(&self) -> Result<Fit> {
        self.solution_from(self.sketch()?.as_ref())
    }

    /// The same, given its [`Self::sketch`].
    pub fn solution_from(&self, sketch: Option<&Sketch>) -> Result<Fit> {
        Ok(self.solve_from(sketch, self.precision())?.0)
    }

    /// The solution, in fewer steps from the `whole` fit of `rows` rows, of which these are most.
    pub fn solution_near(&self, whole: &Fit, rows: usize) -> Result<Fit> {
        let start = self.approach(self.at(whole.coefficients.clone(), false)?, whole, rows, 1)?;
        Ok(self.solve(start, self.precision())?.0)
    }

    /// `None` unless the rows are many, and a sample of them has a solution.
    pub fn sketch(&self) -> Result<Option<Sketch>> {
        if !self.design.is_worth_sampling() {
            return Ok(None);
        }
        let rows = self.design.sample();
        let sample = Problem { design: &self.design.on(&rows), ..*self };
        let (fit, last_step) = sample.solve_from(sample.sketch()?.as_ref(), Precision::Rough)?;
        if fit.escape.is_some() {
            return Ok(None);
        }
        let on_all_rows = self.at(fit.coefficients.clone(), false)?;
        Ok(Some(Sketch { fit, last_step, sample_rows: rows.len(), on_all_rows }))
    }

    /// Each row's weighted sum one step on from `sketch`, if the rows are very many and that is
    /// within the sampling error of a solution. The design must be on all rows.
    pub fn close_sums(&self, sketch: &Sketch) -> Result<Option<Vec<f64>>> {
        let Sketch { fit, last_step, sample_rows, on_all_rows } = sketch;
        if self.design.length() < LONG || fit.curvature.kept().len() < self.design.width() {
            return Ok(None);
        }
        let (step, share) = (fit.curvature.solve(&on_all_rows.pull), self.share(*sample_rows));
        let sums = self.design.combine(
            [&moved(&fit.coefficients, &step, share), &moved(last_step, &step, share)],
            [],
            #[inline(always)]
            |[sum, change], []| if change.abs() < CLOSE { sum } else { f64::NAN },
            self.run,
        )?;
        Ok(sums.iter().fold(true, |all, &sum| all & finite(sum)).then_some(sums))
    }

    /// A sample can be far off for a rare kind of row. Steps from there may overshoot to where those
    /// rows have no curvature, which looks like a column too many or like no minimum.
    fn solve_from(&self, sketch: Option<&Sketch>, precision: Precision) -> Result<(Fit, Vec<f64>)> {
        if let Some(Sketch { fit: sample, sample_rows, on_all_rows, .. }) = sketch {
            let start = self.approach(on_all_rows.clone(), sample, *sample_rows, BORROWED_STEPS)?;
            let (fit, step) = self.solve(start, precision)?;
            let is_sound = match fit.escape {
                None => sample.curvature.kept().all(|own| fit.curvature.kept().any(|it| it == own)),
                Some(_) => self.pull(&fit)?.iter().all(|pull| pull.abs() < SPENT_PULL),
            };
            if is_sound {
                return Ok((fit, step));
            }
        }
        self.solve(self.at(vec![0.0; self.design.width()], true)?, precision)
    }

    /// The best of 0, `point`, and `steps` cheap steps from it with the curvature of the `other` fit,
    /// which is of `rows` rows.
    fn approach(&self, mut point: Point, other: &Fit, rows: usize, steps: usize) -> Result<Point> {
        if !self.is_no_worse(point.cost, self.cost_at_zero()) {
            return self.at(vec![0.0; self.design.width()], true);
        }
        for taken in 1..=steps {
            let step = other.curvature.solve(&point.pull);
            let next =
                self.at(moved(&point.coefficients, &step, self.share(rows)), taken == steps)?;
            if !self.is_no_worse(next.cost, point.cost) {
                return self.at(point.coefficients, true);
            }
            point = next;
        }
        Ok(point)
    }

    fn share(&self, rows: usize) -> f64 {
        rows as f64 / self.design.length() as f64
    }

    fn cost_at_zero(&self) -> f64 {
        let ([low, ..], [high, ..]) = (self.loss.at(0.0, 0.0), self.loss.at(0.0, 1.0));
        let rows = (0..self.design.length()).map(|position| self.design.row(position));
        // Every loss that is minimised by steps is linear in its response.
        rows.map(|row| low + (high - low) * self.response[row]).sum()
    }
}

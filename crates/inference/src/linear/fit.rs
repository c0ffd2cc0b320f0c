//! Least squares and logistic regression.

use causalkin_core::{Result, Run};

use super::curvature::Curvature;
use super::design::Design;
use super::equations::Equations;
use super::loss::{LogLoss, SquaredLoss};
use super::newton::{Point, Problem};
use crate::LinkFunction;
use crate::error::check_shares;
use crate::slices::positions_where;

/// A normal prior with a deviation of about 5 on the log-odds across half a covariate's range.
const SLIGHT_RIDGE: f64 = 0.04;

/// Coefficients of a [`Design`]'s columns.
#[derive(Debug, Clone)]
pub(crate) struct Fit {
    pub coefficients: Vec<f64>,
    pub curvature: Curvature,
    /// If the loss has no minimum, the direction in which it keeps falling.
    pub escape: Option<Vec<f64>>,
}

impl Design<'_> {
    /// Least squares or logistic regression. Its coefficients are finite even under separation.
    pub fn fit(&self, link: LinkFunction, response: &[f64], run: &Run) -> Result<Fit> {
        if link == LinkFunction::Identity {
            return self.least_squares(response, run);
        }
        check_shares("y", response)?;
        let problem = Problem::new(self, LogLoss, response, run);
        match problem.solution()? {
            fit @ Fit { escape: None, .. } => Ok(fit),
            Fit { escape, .. } => {
                Ok(Fit { escape, ..problem.with_ridge(SLIGHT_RIDGE).solution()? })
            }
        }
    }

    /// Logistic regression on most of the `rows` rows of the `whole` fit, which speeds it up.
    pub fn refit(&self, whole: &Fit, rows: usize, response: &[f64], run: &Run) -> Result<Fit> {
        let problem = Problem::new(self, LogLoss, response, run);
        let fit = problem.solution_near(whole, rows)?;
        // A column that these rows do not determine would keep what the other rows taught it.
        if fit.escape.is_none() && fit.curvature.kept().eq(whole.curvature.kept()) {
            return Ok(fit);
        }
        self.fit(LinkFunction::Logit, response, run)
    }

    /// [`Self::fit`] among the rows whose `t` is 0, and among those where it is 1.
    pub fn fit_arms(
        &self,
        link: LinkFunction,
        t: &[f64],
        y: &[f64],
        run: &Run,
    ) -> Result<[Fit; 2]> {
        if link == LinkFunction::Identity {
            let [controls, treated] = self.equations_by_arm(t, y, run)?;
            return Ok([controls.solve(run)?, treated.solve(run)?]);
        }
        let fit = |arm| self.on(&positions_where(t.len(), |row| t[row] == arm)).fit(link, y, run);
        Ok([fit(0.0)?, fit(1.0)?])
    }

    /// For each covariate, whether those to its left leave some of it unexplained.
    pub fn independent_columns(&self, run: &Run) -> Result<Vec<bool>> {
        let zeros = vec![0.0; self.length()];
        let verdicts = |design: &Design| -> Result<Vec<bool>> {
            let (fit, mut independent) =
                (design.least_squares(&zeros, run)?, vec![false; self.width()]);
            fit.curvature.clearly_kept().for_each(|column| independent[column] = true);
            Ok(independent.split_off(1))
        };
        // What is independent in some of the rows is so in all.
        let early = self.is_worth_sampling().then(|| verdicts(&self.on(&self.sample())));
        match early.transpose()? {
            Some(independent) if !independent.contains(&false) => Ok(independent),
            _ => verdicts(self),
        }
    }

    fn least_squares(&self, response: &[f64], run: &Run) -> Result<Fit> {
        let loss = SquaredLoss { origin: response[self.row(0)] };
        let problem = Problem::new(self, loss, response, run);
        let Point { gram, pull, .. } = problem.at(vec![0.0; self.width()], true)?;
        Equations { gram, pull, origin: loss.origin }.solve(run)
    }
}

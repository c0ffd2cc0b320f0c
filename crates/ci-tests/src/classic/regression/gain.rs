use causalkin_core::numerics::{Residuals, chi_squared_tail, f_tail};

use crate::Evidence;
use crate::classic::gaussian_cmi::information;

/// What the larger model gained.
pub(super) struct Gain {
    statistic: f64,
    pub rows: usize,
    /// The rank of the added predictors.
    added: usize,
    /// The rows less the rank of all predictors.
    pub spare: usize,
    /// The labels of a logit's response, less 1.
    equations: Option<usize>,
}

impl Gain {
    pub fn of_logit(
        statistic: f64,
        rows: usize,
        added: usize,
        spare: usize,
        equations: usize,
    ) -> Self {
        Self { statistic: statistic.max(0.0), rows, added, spare, equations: Some(equations) }
    }

    pub fn of_least_squares(unexplained: f64, rows: usize, added: usize, spare: usize) -> Self {
        let statistic = 2.0 * rows as f64 * information(unexplained);
        Self { statistic, rows, added, spare, equations: None }
    }

    /// The gain of least squares from one more column, or `None` if the rows are too few.
    pub fn of_residuals(residuals: Residuals) -> Option<Self> {
        let (rows, spare) = (residuals.rows(), residuals.dof()?);
        Some(Self::of_least_squares(residuals.unexplained(), rows, 1, spare))
    }

    /// The same from what is left of `y` in a `smaller` model and a `larger` one on the same rows.
    pub fn between(smaller: Residuals, larger: Residuals) -> Option<Self> {
        let (before, after) = (smaller.y_mean_square(), larger.y_mean_square());
        let (rows, added) = (smaller.rows(), larger.rank().saturating_sub(smaller.rank()).max(1));
        let spare = rows.checked_sub(smaller.rank() + added).filter(|&spare| spare > 0)?;
        let unexplained = if before > 0.0 { (after / before).min(1.0) } else { 1.0 };
        Some(Self::of_least_squares(unexplained, rows, added, spare))
    }

    pub fn evidence(&self, textbook: bool) -> Evidence {
        let dof = self.added * self.equations.unwrap_or(1);
        let (per_row, added, spare) =
            (self.statistic / self.rows as f64, self.added as f64, self.spare as f64);
        let p_value = match self.equations {
            _ if textbook => chi_squared_tail(self.statistic, dof as f64),
            None => f_tail((-per_row).exp(), added, spare),
            Some(equations) => {
                // Bartlett's factor for as many least-squares equations.
                let rows = spare - (equations as f64 - added + 1.0) / 2.0;
                chi_squared_tail(rows * per_row, dof as f64)
            }
        };
        Evidence::new(self.statistic, p_value).with_dof(dof)
    }
}

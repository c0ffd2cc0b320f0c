//! The likelihood-ratio test between two nested regressions, for mixed data.

mod basis;
mod design;
mod gain;
mod indicators;
mod likelihood;
mod logit;
mod prepared;

use causalkin_core::numerics::Sweep;
use causalkin_core::{Control, Result, Run, Window};

use self::design::{Column, Design};
use super::labels::Labels;
use crate::{Evidence, IndependenceTest, PreparedTest};

/// A column is evidently categorical if it has at most this many different whole numbers…
const EVIDENT_LABELS: usize = 10;
/// …and at least this many rows for each.
const EVIDENT_ROWS: usize = 5;

/// The test for mixed data: does a regression of one of `x` and `y` on `z` gain from the other?
///
/// If either is continuous, it is the response of a least-squares fit, and the statistic is
/// `rows·ln(RSS₀ / RSS₁)`. If both are categorical, the one of lower entropy is the response of a
/// multinomial logit, and the statistic is twice the gain in log-likelihood. Where predictors separate
/// the labels, that gain is its finite limit. A categorical predictor enters as indicators, and there
/// are no interactions. The degrees of freedom are the coefficients that were added, less those that
/// `z` already fixes.
///
/// The p-value is that of the exact F test for least squares. For the logit it is the χ² tail, with
/// the statistic shrunk by the share of the rows that the coefficients use up.
///
/// A column is categorical if the log [declares](causalkin_core::TimeSeries::with_categorical) it so or
/// it came from text, and also if it holds at most 10 different whole numbers, with at least 5 rows for
/// each on average. A column may have up to 256 labels, and a fit up to 1,000 coefficients.
///
/// ```
/// # use causalkin_ci_tests::{IndependenceTest, RegressionCi};
/// let floor: Vec<f64> = (0..60).map(|row| f64::from(row % 3)).collect();
/// let grip = |row: i32| f64::from(row % 3 == 1) + 0.2 * f64::from(row * row).sin();
/// let grip: Vec<f64> = (0..60).map(grip).collect();
/// // The middle label stands out, which no line through the labels would show.
/// assert!(RegressionCi::new().test(&floor, &grip, &[])?.p_value < 1e-9);
/// assert!(RegressionCi::new().detect_categories(false).test(&floor, &grip, &[])?.p_value > 0.1);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RegressionCi {
    detect_categories: bool,
    textbook: bool,
}

impl Default for RegressionCi {
    fn default() -> Self {
        Self { detect_categories: true, textbook: false }
    }
}

impl RegressionCi {
    /// The test with its default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether a column of a few whole numbers is categorical without being declared so. Default:
    /// yes. If not, [`test`](IndependenceTest::test) takes all its columns as continuous.
    #[must_use]
    pub fn detect_categories(self, detect_categories: bool) -> Self {
        Self { detect_categories, ..self }
    }

    /// Whether to take the plain χ² tail of the statistic, as other packages do. It rejects too often
    /// when there are few rows for each coefficient. Default false.
    #[must_use]
    pub fn textbook(self, textbook: bool) -> Self {
        Self { textbook, ..self }
    }

    fn evident_labels(self, column: &[f64]) -> Option<Labels> {
        let labels =
            self.detect_categories.then(|| Labels::few_whole(column, EVIDENT_LABELS))??;
        (1..=labels.present() / EVIDENT_ROWS).contains(&labels.count()).then_some(labels)
    }
}

impl IndependenceTest for RegressionCi {
    fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
        let columns = [&[x, y], z].concat();
        Sweep::rows_of(&columns)?;
        let typed =
            columns.iter().map(|values| Column::new(values, self.evident_labels(values).as_ref()));
        let (design, run) = (Design::new(typed.collect())?, Control::default().start()?);
        design.gain(&run, None).map(|gain| gain.evidence(self.textbook))
    }

    fn prepare<'a>(
        &'a self,
        window: &'a Window<'a>,
        run: &'a Run,
    ) -> Result<Box<dyn PreparedTest + 'a>> {
        prepared::prepare(*self, window, run)
    }
}

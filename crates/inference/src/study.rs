use causalkin_core::{Result, Run, Table};

use crate::prepare::prepare;
use crate::{Estimand, TreatmentKind, Units};

/// A question to a table: what did this treatment do to that outcome, given those covariates?
///
/// The covariates must hold every common cause of the two, and nothing that the treatment affects.
/// Nothing is checked or copied until a fit.
///
/// ```
/// # use causalkin_core::{Control, Table};
/// # use causalkin_inference::{Estimand, Study};
/// let grasps = Table::from_columns([
///     ("mass", [0.2, 0.9, 0.4, 0.7, f64::NAN, 0.3]),
///     ("held", [1.0, 0.0, 1.0, 1.0, 0.0, 0.0]),
/// ])?
/// .with_text_column("gripper", ["new", "old", "old", "new", "new", "old"])?;
/// let study = Study::new(&grasps, "gripper", "held").estimand(Estimand::Att);
///
/// let units = study.units(&Control::default().start()?)?;
/// assert_eq!(units.treatment(), [1.0, 0.0, 0.0, 1.0, 0.0]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Study {
    pub(crate) table: Table,
    pub(crate) treatments: Vec<String>,
    pub(crate) treated: Option<String>,
    pub(crate) outcome: String,
    pub(crate) covariates: Option<Vec<String>>,
    pub(crate) estimand: Estimand,
    pub(crate) rows: Rows,
    pub(crate) confidence: f64,
    pub(crate) screening: bool,
}

/// How the user says that the rows depend on each other.
#[derive(Debug, Clone)]
pub(crate) enum Rows {
    Independent,
    ClusteredBy(String),
    Autocorrelated { window: Option<usize> },
}

impl Study {
    /// Asks for the average effect of the column `treatment` on the column `outcome`.
    ///
    /// Of two numbers, the higher marks the treated. Words such as `yes`, `on`, `new` and `control`
    /// are understood, and so is an outcome such as `success` or `failure`.
    pub fn new(table: &Table, treatment: impl Into<String>, outcome: impl Into<String>) -> Self {
        Self {
            table: table.clone(),
            treatments: vec![treatment.into()],
            treated: None,
            outcome: outcome.into(),
            covariates: None,
            estimand: Estimand::Ate,
            rows: Rows::Independent,
            confidence: 0.95,
            screening: true,
        }
    }

    /// Adds a further treatment, for a method that takes several.
    #[must_use]
    pub fn and_treatment(mut self, name: impl Into<String>) -> Self {
        self.treatments.push(name.into());
        self
    }

    /// The text or number in the treatment column that marks the treated.
    #[must_use]
    pub fn treated(self, value: impl ToString) -> Self {
        Self { treated: Some(value.to_string()), ..self }
    }

    /// The columns to adjust for. Default: every column that has no other role.
    #[must_use]
    pub fn covariates(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { covariates: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// The units to average over. Default: all.
    #[must_use]
    pub fn estimand(self, estimand: Estimand) -> Self {
        Self { estimand, ..self }
    }

    /// Lets rows with the same value in this column, such as an episode, depend on each other.
    /// It joins the default covariates if its clusters are treated unequally and each holds both arms.
    #[must_use]
    pub fn clustered_by(self, name: impl Into<String>) -> Self {
        Self { rows: Rows::ClusteredBy(name.into()), ..self }
    }

    /// Lets each row depend on its neighbours in the table, as far as the data suggest.
    #[must_use]
    pub fn autocorrelated(self) -> Self {
        Self { rows: Rows::Autocorrelated { window: None }, ..self }
    }

    /// As [`Self::autocorrelated`], with a Bartlett window, or bootstrap blocks, of this many rows.
    /// It should be several times the span of the dependence, and is cut to a quarter of the rows.
    #[must_use]
    pub fn autocorrelated_within(self, rows: usize) -> Self {
        Self { rows: Rows::Autocorrelated { window: Some(rows) }, ..self }
    }

    /// The share of intervals that should hold the truth. Default 0.95; range (0, 1).
    #[must_use]
    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// Whether to set aside dead and copied covariates and mask absurd readings. Default: yes.
    #[must_use]
    pub fn screening(self, screening: bool) -> Self {
        Self { screening, ..self }
    }

    /// The units as a method for two arms first gets them. A fit does this itself, and leaves out
    /// the rows of rare labels too if they keep it from an answer.
    ///
    /// # Errors
    /// If a column is unknown or unusable, and as [`EffectError`](crate::EffectError) lists.
    pub fn units(&self, run: &Run) -> Result<Units> {
        prepare(self, TreatmentKind::TwoArms, &[], run)
    }

    /// The covariates that were named, or else every column that has no other role.
    pub(crate) fn covariate_names(&self) -> Vec<String> {
        let is_free = |name: &&String| {
            let is_cluster = matches!(&self.rows, Rows::ClusteredBy(cluster) if cluster == *name);
            !is_cluster && **name != self.outcome && !self.treatments.contains(name)
        };
        let others = || self.table.names().iter().filter(is_free).cloned().collect();
        self.covariates.clone().unwrap_or_else(others)
    }
}

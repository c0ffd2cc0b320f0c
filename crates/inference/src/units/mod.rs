//! What an estimator works on.

mod derived;
mod row_list;
mod score;

use std::sync::{Arc, OnceLock};

use causalkin_core::{Notice, NoticeKind, Result, Table};
use nalgebra::DMatrix;

pub(crate) use self::row_list::RowList;
pub(crate) use self::score::Score;
use crate::covariate::{Covariate, Values, label};
use crate::linear::Design;
use crate::slices::positions_where;
use crate::uncertainty::Dependence;
use crate::{EffectError, Estimand, Study};

/// The fewest units from which an arm has a variance.
pub(crate) const SMALLEST_ARM: usize = 2;

/// The complete rows of a [`Study`], screened and coded: what an estimator works on.
///
/// Every value is finite. Columns that needed no change are shared with the table.
#[derive(Debug, Clone)]
pub struct Units {
    pub(crate) study: Arc<Study>,
    pub(crate) rows: RowList,
    pub(crate) treatments: Vec<Values>,
    pub(crate) outcome: Outcome,
    /// The covariates on all rows, with absurd readings masked.
    pub(crate) screened: Arc<Table>,
    pub(crate) columns: Vec<Covariate>,
    pub(crate) dependence: Dependence,
    pub(crate) notices: Vec<Notice>,
    pub(crate) poor_overlap: Vec<usize>,
    /// The table's rows that were left out, since their rare label occurs in one arm only.
    pub(crate) unmatched: Vec<usize>,
    pub(crate) matrix: OnceLock<DMatrix<f64>>,
    pub(crate) score: Score,
}

#[derive(Debug, Clone)]
pub(crate) struct Outcome {
    pub values: Values,
    /// What 0 in `values` is in the table's units.
    pub origin: f64,
    /// What 1 in `values` is in the table's units.
    pub unit: f64,
    pub is_binary: bool,
}

impl Units {
    /// The number of units.
    pub fn count(&self) -> usize {
        self.rows.count()
    }

    /// Each unit's row in the table. In a bootstrap sample, rows repeat.
    pub fn rows(&self) -> &[usize] {
        self.rows.as_slice()
    }

    /// The units to average over.
    pub fn estimand(&self) -> Estimand {
        self.study.estimand
    }

    /// The first treatment: with two arms, 1 for the treated and 0 for the controls.
    pub fn treatment(&self) -> &[f64] {
        &self.treatments[0]
    }

    /// The name and values of each treatment.
    pub fn treatments(&self) -> impl ExactSizeIterator<Item = (&str, &[f64])> {
        self.study.treatments.iter().zip(&self.treatments).map(|(name, v)| (&name[..], &v[..]))
    }

    /// The text or number that `value` stands for in the treatment at this `position`, as the table
    /// has it. That is not so for two arms, which were recoded.
    pub fn treatment_label(&self, position: usize, value: f64) -> String {
        let name = self.study.treatments.get(position);
        label(name.map_or(&[], |name| self.study.table.labels(name)), value)
    }

    /// Whether the treatment at this `position` holds categories.
    pub fn has_categorical_treatment(&self, position: usize) -> bool {
        self.study.treatments.get(position).is_some_and(|t| self.study.table.is_categorical(t))
    }

    /// The outcome. One with a huge offset or an extreme scale comes centred and rescaled, and the
    /// estimate is converted back.
    pub fn outcome(&self) -> &[f64] {
        &self.outcome.values
    }

    /// Whether every outcome is 0 or 1.
    pub fn has_binary_outcome(&self) -> bool {
        self.outcome.is_binary
    }

    /// A row for each unit and a column for each of [`Self::columns`], with mean 0 and standard
    /// deviation 1. It is made on first use, and may have no column.
    pub fn covariates(&self) -> &DMatrix<f64> {
        self.matrix.get_or_init(|| {
            let mut values = Vec::with_capacity(self.count() * self.columns.len());
            self.columns.iter().for_each(|column| values.extend(column.standardised()));
            DMatrix::from_vec(self.count(), self.columns.len(), values)
        })
    }

    /// The covariates in use, in the table's units, with an indicator for each category but one.
    pub fn columns(&self) -> &[Covariate] {
        &self.columns
    }

    /// The positions in [`Self::columns`] that come from these columns of the table. One that was
    /// set aside or is no covariate gives none.
    ///
    /// # Errors
    /// If the table has no such column.
    pub fn positions_of(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        names.iter().try_for_each(|name| self.study.table.index_of(name.as_ref()).map(drop))?;
        let named = |&at: &usize| names.iter().any(|n| n.as_ref() == self.columns[at].source());
        Ok((0..self.columns.len()).filter(named).collect())
    }

    /// The positions of the controls and of the treated.
    pub fn arms(&self) -> [Vec<usize>; 2] {
        let t = self.treatment();
        [false, true].map(|is_treated| positions_where(t.len(), |at| (t[at] > 0.0) == is_treated))
    }

    /// The number of controls and of treated.
    pub fn arm_sizes(&self) -> [usize; 2] {
        let treated = self.treatment().iter().filter(|&&t| t > 0.0).count();
        [self.count() - treated, treated]
    }

    /// The number of units that the estimand averages over.
    pub fn target_size(&self) -> f64 {
        let [controls, treated] = self.arm_sizes().map(|size| size as f64);
        controls * self.estimand().target(0.0) + treated * self.estimand().target(1.0)
    }

    /// The mean of `values`, one for each unit, over the units that the estimand averages over.
    pub fn target_mean(&self, values: &[f64]) -> f64 {
        let (estimand, pairs) = (self.estimand(), self.treatment().iter().zip(values));
        pairs.map(|(&t, value)| estimand.target(t) * value).sum::<f64>() / self.target_size()
    }

    /// Each unit's cluster, numbered from 0, if the study has clusters.
    pub fn clusters(&self) -> Option<&[usize]> {
        match &self.dependence {
            Dependence::Clustered(clusters) => Some(clusters),
            _ => None,
        }
    }

    /// What was found while the units were prepared.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// Passes if each arm has at least `needed` units.
    ///
    /// # Errors
    /// [`EffectError::TooFewUnits`] otherwise.
    pub fn check_arms(&self, needed: usize) -> Result<()> {
        let [controls, treated] = self.arm_sizes();
        let (found, arm) = (treated, "treated").min((controls, "control"));
        if found >= needed {
            return Ok(());
        }
        let treatment = self.treatment_name().into();
        Err(EffectError::TooFewUnits { treatment, arm, found, needed }.into())
    }

    /// An entry for each row of the table, from one for each unit.
    pub(crate) fn by_row<T: Default + Clone>(&self, values: impl Iterator<Item = T>) -> Vec<T> {
        if self.count() == self.study.table.rows() {
            return values.collect();
        }
        let mut all = vec![T::default(); self.study.table.rows()];
        self.rows().iter().zip(values).for_each(|(&row, value)| all[row] = value);
        all
    }

    /// A notice about the treatment.
    pub(crate) fn notice(&self, kind: NoticeKind, text: &str) -> Notice {
        let name = self.treatment_name();
        Notice::new(kind, [name], format!("`{name}`: {text}"))
    }

    pub(crate) fn smaller_arm(&self) -> usize {
        let [controls, treated] = self.arm_sizes();
        controls.min(treated)
    }

    pub(crate) fn treatment_name(&self) -> &str {
        &self.study.treatments[0]
    }

    pub(crate) fn design(&self) -> Design<'_> {
        Design::of(self.count(), &self.columns)
    }
}

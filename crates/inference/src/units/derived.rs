//! Units made from others: samples, and changes of their columns.

use std::sync::{Arc, OnceLock};

use super::{Outcome, Score, Units};
use crate::slices::{is_binary, pick};

impl Units {
    /// The units at these positions, which may repeat, standardised afresh.
    ///
    /// # Panics
    /// If a position is not below [`Self::count`].
    #[must_use]
    pub fn select(&self, positions: &[usize]) -> Self {
        Self {
            rows: pick(self.rows(), positions).into(),
            outcome: Outcome { values: self.outcome.values.select(positions), ..self.outcome },
            columns: self.columns.iter().map(|column| column.select(positions)).collect(),
            dependence: self.dependence.select(positions),
            ..self.with_treatments_of(positions)
        }
    }

    /// The same units with only the covariates at these positions.
    pub(crate) fn with_columns(&self, positions: &[usize]) -> Self {
        let columns = positions.iter().map(|&position| self.columns[position].clone()).collect();
        Self { columns, ..self.unfitted() }
    }

    /// The same units with another outcome, in the same units.
    pub(crate) fn with_outcome(&self, values: Vec<f64>) -> Self {
        let outcome =
            Outcome { is_binary: is_binary(&values), values: values.into(), ..self.outcome };
        Self { outcome, ..self.unfitted() }
    }

    /// The same units, each with the treatments of the unit at its entry of `donors`.
    pub(crate) fn with_treatments_of(&self, donors: &[usize]) -> Self {
        let treatments = self.treatments.iter().map(|values| values.select(donors)).collect();
        Self { treatments, ..self.unfitted() }
    }

    /// A copy without what was found in these units or computed from them.
    fn unfitted(&self) -> Self {
        Self {
            study: Arc::clone(&self.study),
            rows: self.rows.clone(),
            treatments: self.treatments.clone(),
            outcome: self.outcome.clone(),
            screened: Arc::clone(&self.screened),
            columns: self.columns.clone(),
            dependence: self.dependence.clone(),
            notices: Vec::new(),
            poor_overlap: Vec::new(),
            unmatched: Vec::new(),
            matrix: OnceLock::new(),
            score: Score::default(),
        }
    }
}

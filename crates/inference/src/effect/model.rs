//! What a result keeps in order to answer for the rows of any table.

use std::sync::Arc;

use causalkin_core::{Result, Run, Table};

use super::encoding::Encoding;
use crate::error::check_answer;
use crate::learner::predictions;
use crate::{EffectError, Estimate, Predictor, ResponseModel, Responses, Units};

/// An estimator's models, with the way into their columns and back to the outcome's units.
#[derive(Debug, Clone)]
pub(super) struct Model {
    pub encoding: Encoding,
    pub predictor: Option<Arc<dyn Predictor>>,
    pub responses: Option<Arc<dyn ResponseModel>>,
    pub outcome_origin: f64,
    pub outcome_unit: f64,
}

impl Model {
    pub fn of(units: &Units, found: &Estimate) -> Option<Self> {
        (found.model.is_some() || found.responses.is_some()).then(|| Self {
            predictor: found.model.clone(),
            responses: found.responses.clone(),
            encoding: Encoding::of(units.columns()),
            outcome_origin: units.outcome.origin,
            outcome_unit: units.outcome.unit,
        })
    }

    pub fn predicts_effects(&self) -> bool {
        self.predictor.is_some()
    }

    /// Predicts the `effects` that are still missing, where the covariates allow.
    pub fn fill(&self, table: &Table, effects: &mut [Option<f64>], run: &Run) -> Result<()> {
        let predictor = self.predictor.as_deref().ok_or(EffectError::NoModel)?;
        let wanted: Vec<_> = (0..effects.len()).filter(|&row| effects[row].is_none()).collect();
        let (rows, x) = self.encoding.apply(table, &wanted, run)?;
        if !rows.is_empty() {
            for (row, effect) in rows.into_iter().zip(predictions(predictor, &x, run)?) {
                effects[row] = Some(effect * self.outcome_unit);
            }
        }
        Ok(())
    }

    pub fn responses(&self, table: &Table, run: &Run) -> Result<Responses> {
        let model = self.responses.as_ref().ok_or(EffectError::NoModel)?;
        let (rows, x) = self.encoding.apply(table, &Vec::from_iter(0..table.rows()), run)?;
        let (choices, found) = (model.choices().to_vec(), model.outcomes(&x, run)?);
        check_answer("estimator", "outcomes", &found, rows.len() * choices.len())?;
        let in_units = |value: &f64| self.outcome_origin + value * self.outcome_unit;
        let mut outcomes = vec![None; table.rows()];
        for (row, own) in rows.into_iter().zip(found.chunks(choices.len().max(1))) {
            outcomes[row] = Some(own.iter().map(in_units).collect());
        }
        Ok(Responses { choices, outcomes })
    }
}

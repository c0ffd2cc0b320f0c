//! Giving a stored result its model back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Effect;
use super::encoding::Encoding;
use super::model::Model;
use crate::{Predictor, ResponseModel, Units};

/// How the columns of a table became [`Units::covariates`] and [`Units::outcome`].
///
/// An [`Effect`] is stored without its model. An estimator whose model can be stored keeps this
/// beside the two, and joins them again by [`Effect::with_model`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Layout {
    covariates: Encoding,
    outcome_origin: f64,
    outcome_unit: f64,
}

impl Layout {
    /// The layout of these `units`.
    pub fn of(units: &Units) -> Self {
        Self {
            covariates: Encoding::of(units.columns()),
            outcome_origin: units.outcome.origin,
            outcome_unit: units.outcome.unit,
        }
    }

    /// The number of columns in [`Units::covariates`].
    pub fn width(&self) -> usize {
        self.covariates.width()
    }
}

impl Effect {
    /// The same result, which predicts by a `model` that learnt from units with this `layout`.
    #[must_use]
    pub fn with_model<M>(self, model: Arc<M>, layout: &Layout) -> Self
    where
        M: Predictor + ResponseModel + 'static,
    {
        let model = Model {
            encoding: layout.covariates.clone(),
            responses: Some(model.clone()),
            predictor: Some(model),
            outcome_origin: layout.outcome_origin,
            outcome_unit: layout.outcome_unit,
        };
        Self { model: Some(model), ..self }
    }
}

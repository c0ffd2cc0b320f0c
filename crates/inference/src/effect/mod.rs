//! The answer to a study.

mod encoding;
mod layout;
mod model;
mod print;

use causalkin_core::{Control, Notice, NoticeKind, Result, Run, Table, Version};
use serde::{Deserialize, Serialize};

pub use self::layout::Layout;
use self::model::Model;
use crate::error::check_answer;
use crate::{DosePoint, EffectError, Estimand, Estimate, Responses, TreatmentEffect, Units};

/// The answer to a [`Study`](crate::Study). Its lists have an entry for each row of the table, in
/// order.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    format_version: Version<1>,
    /// The names of the treatments.
    pub treatments: Vec<String>,
    /// The name of the outcome.
    pub outcome: String,
    /// The units that the effect is averaged over.
    pub estimand: Estimand,
    /// The average effect, in the outcome's units. For a binary outcome it is a change of risk.
    pub estimate: f64,
    /// `None` if the method has no formula; [`Bootstrap`](crate::Bootstrap) then gives one.
    pub standard_error: Option<f64>,
    /// The standard error that takes the rows as independent and the fitted weights and models as
    /// known. Many packages report this one.
    pub plug_in_standard_error: Option<f64>,
    /// The ends of Student's interval.
    pub interval: Option<[f64; 2]>,
    /// The confidence of the interval.
    pub confidence: f64,
    /// The number of rows that took part.
    pub rows_used: usize,
    /// Each row's own effect, if the method has them; `None` for a row that it cannot speak for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit_effects: Option<Vec<Option<f64>>>,
    /// The standard error of each row's effect, if the method has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit_standard_errors: Option<Vec<Option<f64>>>,
    /// For a dose, the mean outcome at each of a row of doses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dose_response: Vec<DosePoint>,
    /// For several treatments, each one's effect against the mean of the others. For many causes,
    /// each one's effect with the others held.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<TreatmentEffect>,
    /// For several treatments, the one with the highest outcome for each row that took part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub best_treatments: Option<Vec<Option<String>>>,
    /// Each row's weight within its arm, if the method has them; 0 for a row that took no part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weights: Option<Vec<f64>>,
    /// The rows that have few counterparts in the other arm.
    pub poor_overlap: Vec<usize>,
    /// What was noticed in the data, and what was done about it.
    pub notices: Vec<Notice>,
    #[serde(skip)]
    model: Option<Model>,
}

impl Effect {
    pub(crate) fn new(units: &Units, found: Estimate, run: &Run) -> Result<Self> {
        found.check(units.count())?;
        let (study, origin, unit) = (&units.study, units.outcome.origin, units.outcome.unit);
        let spread = found.spread(&units.dependence);
        let mut notices = [units.notices(), &found.notices].concat();
        if spread.is_none() && found.standard_error.is_some() {
            let message = "this method's standard error needs independent rows, so none is given; \
                           ask for a bootstrap";
            notices.push(Notice::new(NoticeKind::Assumption, [&study.outcome], message));
        }
        let margin = spread.map(|spread| spread.margin(study.confidence));
        let by_row = |values: Vec<f64>| units.by_row(values.iter().map(|v| Some(v * unit)));
        let in_units = |at: DosePoint| DosePoint { outcome: origin + at.outcome * unit, ..at };
        let (model, effects) = (Model::of(units, &found), each_effect(&found, units));
        let mut effect = Self {
            format_version: Version,
            treatments: study.treatments.clone(),
            outcome: study.outcome.clone(),
            estimand: study.estimand,
            estimate: found.value * unit,
            standard_error: spread.map(|spread| spread.standard_error * unit),
            plug_in_standard_error: found.plug_in_standard_error.map(|error| error * unit),
            interval: margin.map(|margin| [-margin, margin].map(|end| (found.value + end) * unit)),
            confidence: study.confidence,
            rows_used: units.count().saturating_sub(found.left_out),
            unit_effects: found.unit_effects.map(by_row),
            unit_standard_errors: found.unit_standard_errors.map(by_row),
            dose_response: found.dose_response.into_iter().map(in_units).collect(),
            effects,
            best_treatments: (found.best_treatments)
                .map(|best| units.by_row(best.into_iter().map(Some))),
            weights: found.weights.map(|weights| units.by_row(weights.into_iter())),
            poor_overlap: units.poor_overlap.clone(),
            notices,
            model,
        };
        if let Some(model) = &effect.model
            && model.predicts_effects()
            && let Some(effects) = &mut effect.unit_effects
        {
            model.fill(&units.screened, effects, run)?;
        }
        let numbers: Vec<_> = effect.interval.into_iter().flatten().collect();
        check_answer("estimator", "ends of an interval", &numbers, numbers.len())?;
        Ok(effect)
    }

    /// The effect for each row of another table, which needs only the covariates. It is `None`
    /// where one is missing or has a new category.
    ///
    /// ```
    /// # use causalkin_core::Table;
    /// # use causalkin_inference::{EffectEstimator, Linear, Study, TLearner};
    /// # let laps = causalkin_inference::example_table()?;
    /// let effect = TLearner::new(Linear).fit(&Study::new(&laps, "boost", "energy"))?;
    /// let planned = Table::from_columns([("payload", [0.5, f64::NAN]), ("incline", [0.0, 0.0])])?;
    /// let effects = effect.predict(&planned)?;
    /// assert!(effects[0].is_some_and(|own| (own - 2.0).abs() < 0.3) && effects[1].is_none());
    /// # Ok::<(), causalkin_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a covariate is absent, or the method keeps no model. A stored result keeps none.
    pub fn predict(&self, table: &Table) -> Result<Vec<Option<f64>>> {
        self.predict_with(table, &Control::default())
    }

    /// As [`predict`](Self::predict), with the threads, deadline and cancel flag of `control`.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), and if the work is stopped.
    pub fn predict_with(&self, table: &Table, control: &Control) -> Result<Vec<Option<f64>>> {
        let model = self.model.as_ref().ok_or(EffectError::NoModel)?;
        let mut effects = vec![None; table.rows()];
        model.fill(table, &mut effects, &control.start()?)?;
        Ok(effects)
    }

    /// The outcome of each row of a table under each treatment or dose.
    ///
    /// # Errors
    /// If a covariate is absent, or the method keeps no model of the outcomes.
    pub fn responses(&self, table: &Table) -> Result<Responses> {
        self.responses_with(table, &Control::default())
    }

    /// As [`responses`](Self::responses), with the threads, deadline and cancel flag of `control`.
    ///
    /// # Errors
    /// As [`responses`](Self::responses), and if the work is stopped.
    pub fn responses_with(&self, table: &Table, control: &Control) -> Result<Responses> {
        let model = self.model.as_ref().ok_or(EffectError::NoModel)?;
        model.responses(table, &control.start()?)
    }
}

fn each_effect(found: &Estimate, units: &Units) -> Vec<TreatmentEffect> {
    let unit = units.outcome.unit;
    let described = |(treatment, each): &(String, Estimate)| TreatmentEffect {
        treatment: treatment.clone(),
        estimate: each.value * unit,
        standard_error: each.spread(&units.dependence).map(|spread| spread.standard_error * unit),
    };
    found.effects.iter().map(described).collect()
}

use std::fmt;
use std::sync::Arc;

use causalkin_core::numerics::Scale;
use causalkin_core::wording::listing;
use causalkin_core::{Control, Result, Run, control_setters};
use nalgebra::DMatrix;
use serde::Serialize;

use super::lasso::{Selection, predictors};
use crate::weighting::WeightRule;
use crate::{
    EffectEstimator, Estimand, Estimate, Ipw, Learner, Linear, LinkFunction, Predictor, Study,
    Units,
};

/// Data-driven variable decomposition (D²VD): weights by the confounders alone, and takes the
/// adjustment variables out of the outcome, which lowers the variance. It works with more covariates
/// than rows.
///
/// With `z` the adjustment variables and `e` the score from the confounders, the effect is the
/// weighted mean of `(y − α·z)(t − e) / (e(1 − e))`, and that column's sparse regression gives each
/// unit's effect. Kuang, Cui, Li, Jiang, Yang and Wang (2017), AAAI.
///
/// The paper minimises one objective with tuned penalties. Here each part is chosen by a lasso whose
/// penalty follows from the noise and is then refitted, the two sets are disjoint by construction,
/// and the weights are normalised. That leaves nothing to tune, and gives a standard error.
///
/// ```
/// # use causalkin_inference::{EffectEstimator, Study, VariableDecomposition};
/// # let laps = causalkin_inference::example_table()?;
/// let (method, study) = (VariableDecomposition::new(), Study::new(&laps, "boost", "energy"));
/// assert!((method.fit(&study)?.estimate - 2.0).abs() < 0.2);
/// assert_eq!(method.describe(&study)?.confounders, ["payload"]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct VariableDecomposition {
    control: Control,
}

/// The parts that the covariates play.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Decomposition {
    /// Those that predict the treatment.
    pub confounders: Vec<String>,
    /// Those that predict only the outcome.
    pub adjustment: Vec<String>,
    /// Those that predict neither.
    pub irrelevant: Vec<String>,
}

impl fmt::Display for Decomposition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |names: &Vec<String>| if names.is_empty() { "none".into() } else { listing(names) };
        let [confounders, adjustment, irrelevant] =
            [&self.confounders, &self.adjustment, &self.irrelevant].map(list);
        write!(f, "confounders: {confounders}\nadjustment: {adjustment}\nirrelevant: {irrelevant}")
    }
}

impl VariableDecomposition {
    /// It has no settings of its own.
    pub fn new() -> Self {
        Self::default()
    }

    control_setters!(control);

    /// How a fit divides the covariates.
    ///
    /// # Errors
    /// As [`EffectEstimator::fit`].
    pub fn describe(&self, study: &Study) -> Result<Decomposition> {
        let run = self.control.start()?;
        let units = study.units(&run)?;
        let (selection, mut parts) = (Selection::of(&units, &run)?, Decomposition::default());
        for (position, column) in units.columns().iter().enumerate() {
            match (selection.treatment.contains(&position), selection.outcome.contains(&position)) {
                (true, _) => parts.confounders.push(column.name()),
                (false, true) => parts.adjustment.push(column.name()),
                (false, false) => parts.irrelevant.push(column.name()),
            }
        }
        Ok(parts)
    }
}

impl EffectEstimator for VariableDecomposition {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        let selection = Selection::of(units, run)?;
        let adjusted = adjusted_outcome(units, &selection, run)?;
        let confounded = units.with_columns(&selection.treatment).with_outcome(adjusted);
        let estimate = Ipw::new().estimate(&confounded, run)?;
        let model = effect_model(units, &transformed_outcome(&confounded, run)?, run)?;
        let mut effects = model.predict(units.covariates(), run)?;
        let shift = estimate.value - units.target_mean(&effects);
        effects.iter_mut().for_each(|effect| *effect += shift);
        let model = Arc::new(SparseModel { shift, ..model });
        Ok(Estimate { unit_effects: Some(effects), model: Some(model), ..estimate })
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

/// The outcome less the adjustment variables' part in its regression on all that was selected.
fn adjusted_outcome(units: &Units, selection: &Selection, run: &Run) -> Result<Vec<f64>> {
    let (selected, t, y) = (selection.either(), units.treatment(), units.outcome());
    let units = units.with_columns(&selected);
    let design = units.design().with_first(t, Scale::of(t));
    let mut slopes = design.fit(LinkFunction::Identity, y, run)?.coefficients;
    let adjusts = selected.iter().map(|position| !selection.treatment.contains(position));
    for (slope, adjusts) in slopes.iter_mut().zip([false, false].into_iter().chain(adjusts)) {
        *slope *= f64::from(adjusts);
    }
    design.combine([&slopes], [y], |[part], [y]| y - part, run)
}

/// A column whose mean, given any covariates, is the effect there.
fn transformed_outcome(units: &Units, run: &Run) -> Result<Vec<f64>> {
    let weights =
        WeightRule::new(Estimand::Ate, 0.0).weights(units, units.propensity(run)?.logits());
    let (design, y) = (units.design(), units.outcome());
    // Taking out any function of the covariates leaves that mean as it is, and lowers the noise.
    let trend = design.fit(LinkFunction::Identity, y, run)?.coefficients;
    let transformed = |[trend]: [f64; 1], [t, w, y]: [f64; 3]| (2.0 * t - 1.0) * w * (y - trend);
    design.combine([&trend], [units.treatment(), &weights, y], transformed, run)
}

fn effect_model(units: &Units, transformed: &[f64], run: &Run) -> Result<SparseModel> {
    let columns = predictors(units, transformed, run)?;
    let line = Linear.fit(&units.covariates().select_columns(&columns), transformed, run)?;
    Ok(SparseModel { columns, line, shift: 0.0 })
}

/// A line in a few of the covariates.
struct SparseModel {
    columns: Vec<usize>,
    line: Box<dyn Predictor>,
    shift: f64,
}

impl Predictor for SparseModel {
    fn predict(&self, x: &DMatrix<f64>, run: &Run) -> Result<Vec<f64>> {
        let effects = self.line.predict(&x.select_columns(&self.columns), run)?;
        Ok(effects.into_iter().map(|effect| effect + self.shift).collect())
    }
}

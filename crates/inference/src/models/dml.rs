use causalkin_core::numerics::dot;
use causalkin_core::{Control, Result, Run, control_setters};

use super::augmented::Augmented;
use super::folds::{Folds, Lesson};
use super::nuisance::{Nuisance, nuisance_setters};
use crate::{EffectError, EffectEstimator, Estimate, Units};

/// Double machine learning: each unit is predicted by models fitted on the other folds, and the
/// scores of all folds are pooled. Chernozhukov et al. (2018), The Econometrics Journal 21.
///
/// ```
/// # use causalkin_inference::{DoubleMl, EffectEstimator, Linear, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let method = DoubleMl::new().outcome_model(Linear).folds(3).seed(7);
/// let effect = method.fit(&Study::new(&laps, "boost", "energy"))?;
/// assert!((effect.estimate - 2.0).abs() < 0.2);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct DoubleMl {
    partially_linear: bool,
    nuisance: Nuisance,
    control: Control,
}

impl DoubleMl {
    /// The interactive model, which lets the effect vary: cross-fitted [`Aipw`](crate::Aipw).
    pub fn new() -> Self {
        Self::default()
    }

    /// Regresses the outcome's residuals on the treatment's, which assumes one effect for all units.
    /// No score is clipped.
    pub fn partially_linear() -> Self {
        Self { partially_linear: true, ..Self::default() }
    }

    nuisance_setters!();
    control_setters!(control);

    fn residual_on_residual(&self, units: &Units, folds: &Folds, run: &Run) -> Result<Estimate> {
        let learner = self.nuisance.outcome_learner(units)?;
        let t = self.nuisance.cross_fitted_treatment(units, folds, run)?;
        let y = folds.predict(Lesson::new(learner, units.outcome()), units, run)?;
        let (t, y) = (residuals(units.treatment(), t), residuals(units.outcome(), y));
        let information = dot(&t, &t);
        // One unit's worth: with less, the treatment is as good as fixed by the covariates.
        if information < 0.25 {
            let problem = "the learner predicts the treatment perfectly".into();
            return Err(EffectError::NoOverlap { problem }.into());
        }
        let value = dot(&t, &y) / information;
        let influence = t.iter().zip(y).map(|(t, y)| t * (y - value * t) / information).collect();
        Ok(Estimate { influence: Some(influence), ..Estimate::new(value) })
    }
}

fn residuals(actual: &[f64], predicted: Vec<f64>) -> Vec<f64> {
    predicted.into_iter().zip(actual).map(|(predicted, actual)| actual - predicted).collect()
}

impl EffectEstimator for DoubleMl {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        let folds = self.nuisance.folds(units, run)?;
        if self.partially_linear {
            return self.residual_on_residual(units, &folds, run);
        }
        let scores = self.nuisance.cross_fitted_scores(units, &folds, run)?;
        let outcomes = self.nuisance.cross_fitted_outcomes(units, &folds, run)?;
        Augmented { units, outcomes: &outcomes, scores: Some(&scores) }.estimate(run)
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

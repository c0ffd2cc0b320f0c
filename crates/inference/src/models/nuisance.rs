//! The models of the outcome and the treatment that an estimate rests on.

use std::borrow::Cow;
use std::sync::Arc;

use causalkin_core::{Notice, NoticeKind, Result, Run};

use super::folds::{Folds, Lesson, Split};
use crate::error::check_shares;
use crate::linear::{Fit, logit};
use crate::units::SMALLEST_ARM;
use crate::weighting::{WeightRule, check_bound};
use crate::{EffectError, Learner, Linear, LinkFunction, Logistic, Units};

/// Learnt scores are kept this share of the smaller arm's share from 0 and 1.
const USUAL_CLIP: f64 = 0.02;
/// Even when asked not to clip, a learner's certainty must not become an infinite weight.
const LEAST_CLIP: f64 = 1e-12;

/// The settings that the doubly robust estimators share.
#[derive(Debug, Clone)]
pub(super) struct Nuisance {
    pub outcome: Option<Arc<dyn Learner>>,
    pub propensity: Option<Arc<dyn Learner>>,
    pub clip: Option<f64>,
    pub split: Split,
}

impl Default for Nuisance {
    fn default() -> Self {
        Self { outcome: None, propensity: None, clip: None, split: Split::Count(5) }
    }
}

/// Each unit's expected outcome as a control and when treated.
pub(super) struct Outcomes {
    pub means: [Vec<f64>; 2],
    /// Each arm's fit, if it was linear or logistic and on all of the arm.
    pub fits: Option<(LinkFunction, [Fit; 2])>,
}

/// Each unit's log-odds of treatment.
pub(super) struct Scores<'a> {
    pub logits: Cow<'a, [f64]>,
    pub rule: WeightRule,
    /// The fit, if it was logistic and on all units.
    pub fit: Option<&'a Fit>,
}

impl Nuisance {
    /// The learner of the outcome, once it is known to suit the units.
    pub fn outcome_learner(&self, units: &Units) -> Result<&dyn Learner> {
        let usual: &dyn Learner = if units.has_binary_outcome() { &Logistic } else { &Linear };
        let learner = self.outcome.as_deref().unwrap_or(usual);
        if learner.link() == Some(LinkFunction::Logit) {
            check_shares(&units.study.outcome, units.outcome())?;
        }
        Ok(learner)
    }

    pub fn propensity_learner(&self) -> &dyn Learner {
        self.propensity.as_deref().unwrap_or(&Logistic)
    }

    /// A flexible learner would fit the noise of its own rows, so it is always cross-fitted.
    pub fn outcomes(&self, units: &Units, run: &Run) -> Result<Outcomes> {
        let Some(link) = self.outcome_learner(units)?.link() else {
            return self.cross_fitted_outcomes(units, &self.folds(units, run)?, run);
        };
        check_room(units)?;
        let design = units.design();
        let fits = design.fit_arms(link, units.treatment(), units.outcome(), run)?;
        let coefficients = fits.each_ref().map(|fit| &fit.coefficients[..]);
        let means = design.predict(link, coefficients, run)?;
        Ok(Outcomes { means, fits: Some((link, fits)) })
    }

    pub fn cross_fitted_outcomes(
        &self,
        units: &Units,
        folds: &Folds,
        run: &Run,
    ) -> Result<Outcomes> {
        let learner = self.outcome_learner(units)?;
        if learner.link().is_some() {
            check_room(units)?;
        }
        let predict = |arm| {
            folds.predict(
                Lesson { arm: Some(arm), ..Lesson::new(learner, units.outcome()) },
                units,
                run,
            )
        };
        Ok(Outcomes { means: [predict(0.0)?, predict(1.0)?], fits: None })
    }

    pub fn scores<'a>(&self, units: &'a Units, run: &Run) -> Result<Scores<'a>> {
        if self.propensity_learner().link() != Some(LinkFunction::Logit) {
            return self.cross_fitted_scores(units, &self.folds(units, run)?, run);
        }
        let (propensity, rule) = (units.propensity(run)?, self.rule(units, 0.0)?);
        Ok(Scores { logits: propensity.logits().into(), rule, fit: Some(&propensity.fit) })
    }

    pub fn cross_fitted_scores(
        &self,
        units: &Units,
        folds: &Folds,
        run: &Run,
    ) -> Result<Scores<'static>> {
        let rule = self.rule(units, usual_clip(units))?;
        let scores = self.cross_fitted_treatment(units, folds, run)?.into_iter();
        let logits = scores.map(|score| logit(score.clamp(LEAST_CLIP, 1.0 - LEAST_CLIP))).collect();
        Ok(Scores { logits, rule, fit: None })
    }

    pub fn cross_fitted_treatment(
        &self,
        units: &Units,
        folds: &Folds,
        run: &Run,
    ) -> Result<Vec<f64>> {
        let mut lesson = Lesson::new(self.propensity_learner(), units.treatment());
        if let Some(link) = lesson.learner.link() {
            // With too many covariates for all units, there are too many for a fold.
            let whole = &units.propensity(run)?.fit;
            lesson.whole = (link == LinkFunction::Logit).then_some(whole);
        }
        folds.predict(lesson, units, run)
    }

    pub fn folds(&self, units: &Units, run: &Run) -> Result<Folds> {
        Folds::new(&self.split, units, run)
    }

    fn rule(&self, units: &Units, usual_clip: f64) -> Result<WeightRule> {
        let clip = self.clip.unwrap_or(usual_clip);
        check_bound("clip", clip)?;
        Ok(WeightRule::new(units.estimand(), clip))
    }
}

/// How far learnt scores are kept from 0 and 1.
pub(crate) fn usual_clip(units: &Units) -> f64 {
    USUAL_CLIP * units.smaller_arm() as f64 / units.count() as f64
}

/// An arm whose model predicts for the other arm needs more units than coefficients.
pub(super) fn check_room(units: &Units) -> Result<()> {
    let needed = units.columns().len() + SMALLEST_ARM;
    let arms = units.arm_sizes().into_iter().zip([("control", 1.0), ("treated", 0.0)]);
    for (found, (arm, other)) in arms {
        if found < needed && units.estimand().target(other) > 0.0 {
            let treatment = units.treatment_name().into();
            return Err(EffectError::TooFewUnits { treatment, arm, found, needed }.into());
        }
    }
    Ok(())
}

/// Says so if a logistic model of the outcome had no maximum.
pub(super) fn separation_notice(units: &Units, fits: &[Fit]) -> Option<Notice> {
    let name = &units.study.outcome;
    let message = format!(
        "`{name}`: predicted perfectly in part of the rows, so its model was given a slight ridge \
         penalty, and the standard error may be too small"
    );
    let separated = fits.iter().any(|fit| fit.escape.is_some());
    separated.then(|| Notice::new(NoticeKind::Assumption, [name], message))
}

/// Writes the setters of [`Nuisance`] for an estimator that keeps one in its field `nuisance`.
macro_rules! nuisance_setters {
    (outcome) => {
        /// The model of the outcome. Default: [`Linear`](crate::Linear), or
        /// [`Logistic`](crate::Logistic) for a binary outcome. Any other is cross-fitted.
        #[must_use]
        pub fn outcome_model(mut self, learner: impl crate::Learner + 'static) -> Self {
            self.nuisance.outcome = Some(std::sync::Arc::new(learner));
            self
        }

        /// The number of folds for cross-fitting. Clusters stay whole unless they are a covariate,
        /// and autocorrelated rows are split into stretches. Default 5; range 2 to 100.
        #[must_use]
        pub fn folds(mut self, folds: usize) -> Self {
            self.nuisance.split = super::folds::Split::Count(folds);
            self
        }

        /// Takes each row's fold from this column.
        #[must_use]
        pub fn folds_from(mut self, name: impl Into<String>) -> Self {
            self.nuisance.split = super::folds::Split::Column(name.into());
            self
        }
    };
    () => {
        nuisance_setters!(outcome);

        /// The model of the treatment. Default: [`Logistic`](crate::Logistic). Any other is
        /// cross-fitted.
        #[must_use]
        pub fn propensity_model(mut self, learner: impl crate::Learner + 'static) -> Self {
            self.nuisance.propensity = Some(std::sync::Arc::new(learner));
            self
        }

        /// Keeps the propensity scores between `clip` and `1 − clip`; range [0, 0.5). Default 0, or
        /// for cross-fitted scores a fiftieth of the smaller arm's share: 0.01 for equal arms.
        #[must_use]
        pub fn clip(mut self, clip: f64) -> Self {
            self.nuisance.clip = Some(clip);
            self
        }
    };
}
pub(super) use nuisance_setters;

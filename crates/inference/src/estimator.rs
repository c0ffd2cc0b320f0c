use causalkin_core::{Control, Result, Run};

use crate::prepare::with_units;
use crate::{Effect, EffectError, Estimand, Estimate, Study, Units};

/// A way to estimate an effect. Call [`fit`](Self::fit); implement [`estimate`](Self::estimate).
///
/// Screening, missing values, categories, the checks of the arms, standard errors and intervals
/// are done for every implementation.
///
/// ```
/// # use causalkin_core::{Result, Run, Table};
/// # use causalkin_inference::{EffectEstimator, Estimate, Study, Units};
/// struct DifferenceInMeans;
///
/// impl EffectEstimator for DifferenceInMeans {
///     fn estimate(&self, units: &Units, _: &Run) -> Result<Estimate> {
///         Estimate::from_weights(units, vec![1.0; units.count()])
///     }
/// }
///
/// let trial = Table::from_columns([("boost", [0., 0., 1., 1.]), ("speed", [1., 2., 4., 5.])])?;
/// let effect = DifferenceInMeans.fit(&Study::new(&trial, "boost", "speed"))?;
/// assert_eq!((effect.estimate, effect.standard_error), (3.0, Some(0.5)));
/// # Ok::<(), causalkin_core::Error>(())
/// ```
pub trait EffectEstimator: Send + Sync {
    /// The effect among `units` that [`Units::estimand`] asks for.
    ///
    /// Take threads, randomness and the signal to stop from `run`.
    ///
    /// # Errors
    /// If the units do not allow an estimate.
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate>;

    /// The treatments that the method takes. Default: one, with two arms.
    fn treatment_kind(&self) -> TreatmentKind {
        TreatmentKind::TwoArms
    }

    /// What the method estimates when `asked`, if anything. Default: the ATE, ATT or ATC as asked.
    fn estimand(&self, asked: Estimand) -> Option<Estimand> {
        (asked != Estimand::Ato).then_some(asked)
    }

    /// The threads, deadline, observer and seed of [`fit`](Self::fit).
    fn control(&self) -> Control {
        Control::default()
    }

    /// Answers `study`.
    ///
    /// # Errors
    /// If a column or a setting is unusable, the fit is stopped, or as [`EffectError`] lists.
    fn fit(&self, study: &Study) -> Result<Effect> {
        self.fit_with(study, &self.control())
    }

    /// As [`fit`](Self::fit), with `control` in place of the estimator's own.
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    fn fit_with(&self, study: &Study, control: &Control) -> Result<Effect> {
        let run = control.start()?;
        answer(self, study, &run, |units| Effect::new(units, self.estimate(units, &run)?, &run))
    }
}

/// What `work` makes of the units of `study`, as `estimator` takes them.
pub(crate) fn answer<T>(
    estimator: &(impl EffectEstimator + ?Sized),
    study: &Study,
    run: &Run,
    work: impl Fn(&Units) -> Result<T>,
) -> Result<T> {
    let asked = study.estimand;
    let estimand = estimator.estimand(asked).ok_or(EffectError::Unsupported { estimand: asked })?;
    with_units(&study.clone().estimand(estimand), estimator.treatment_kind(), run, work)
}

/// Lets a method chosen at run time go wherever an estimator is wanted.
impl<T: EffectEstimator + ?Sized> EffectEstimator for Box<T> {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        (**self).estimate(units, run)
    }

    fn treatment_kind(&self) -> TreatmentKind {
        (**self).treatment_kind()
    }

    fn estimand(&self, asked: Estimand) -> Option<Estimand> {
        (**self).estimand(asked)
    }

    fn control(&self) -> Control {
        (**self).control()
    }

    fn fit(&self, study: &Study) -> Result<Effect> {
        (**self).fit(study)
    }

    fn fit_with(&self, study: &Study, control: &Control) -> Result<Effect> {
        (**self).fit_with(study, control)
    }
}

/// The treatments that an estimator takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TreatmentKind {
    /// One column with two values, handed over as 0 and 1. The arms must overlap.
    TwoArms,
    /// One column. With two values as [`Self::TwoArms`]; more are handed over as they are, and their
    /// arms must overlap too.
    Arms,
    /// Doses, categories or several columns, handed over as they are in the table. Two values of which
    /// one is named as treated become 0 and 1.
    Any,
}

use std::fmt;

use causalkin_core::wording::rounded;
use causalkin_core::{Result, Run, Stage};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::Serialize;

use crate::error::check_answer;
use crate::estimator::answer;
use crate::refit::{check_refits, inner_run};
use crate::slices::{deviation, mean};
use crate::uncertainty::Spread;
use crate::{EffectError, EffectEstimator, Study, Units};

/// What an estimator finds where there can be no effect.
///
/// ```
/// # use causalkin_inference::{Aipw, Placebo, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let study = Study::new(&laps, "boost", "energy");
/// assert!(Placebo::treatment(&Aipw::new(), &study, 20)?.passes());
/// // The payload is set before the boost, so an effect on it shows that something confounds the two.
/// assert!(!Placebo::outcome(&Aipw::new(), &study, "payload")?.passes());
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Placebo {
    /// The effect that was found.
    pub estimate: f64,
    /// Its interval, or for shuffles the stretch that holds that share of their estimates.
    pub interval: [f64; 2],
}

impl Placebo {
    /// Fits again with the treatments dealt out at random, `shuffles` times. A failure shows a bias
    /// of the method itself; hidden confounding is shuffled away too, and does not show.
    ///
    /// # Errors
    /// As [`EffectEstimator::fit`], and unless `shuffles` is from 2 to 1,000,000.
    pub fn treatment(
        estimator: &dyn EffectEstimator,
        study: &Study,
        shuffles: usize,
    ) -> Result<Self> {
        check_refits("shuffles", shuffles)?;
        let run = estimator.control().start()?;
        answer(estimator, study, &run, |units| Self::of_shuffles(estimator, units, shuffles, &run))
    }

    fn of_shuffles(
        estimator: &dyn EffectEstimator,
        units: &Units,
        shuffles: usize,
        run: &Run,
    ) -> Result<Self> {
        let control = estimator.control();
        let estimates = run.map(Some(Stage::Bootstrap), shuffles, usize::MAX, |index| {
            let mut random = run.random(index as u64);
            let mut order: Vec<_> = (0..units.count()).collect();
            order.shuffle(&mut random);
            let shuffled = units.with_treatments_of(&order);
            Ok(estimator.estimate(&shuffled, &inner_run(&control, random.random())?)?.value)
        })?;
        check_answer("estimator", "numbers", &estimates, shuffles)?;
        let (estimate, unit) = (mean(&estimates), units.outcome.unit);
        let spread =
            Spread { standard_error: deviation(&estimates), freedom: shuffles as f64 - 1.0 };
        let margin = spread.margin(units.study.confidence);
        Ok(Self {
            estimate: estimate * unit,
            interval: [-margin, margin].map(|end| (estimate + end) * unit),
        })
    }

    /// Estimates the effect on the column `name`, which the treatment cannot affect, such as a
    /// reading from before it. A failure shows that the other covariates leave confounding.
    ///
    /// # Errors
    /// As [`EffectEstimator::fit`], and if the estimator gives no interval.
    pub fn outcome(estimator: &dyn EffectEstimator, study: &Study, name: &str) -> Result<Self> {
        let covariates = study.covariate_names().into_iter().filter(|other| other != name);
        let placebo = Study { outcome: name.into(), ..study.clone() }.covariates(covariates);
        let effect = estimator.fit(&placebo)?;
        Ok(Self {
            estimate: effect.estimate,
            interval: effect.interval.ok_or(EffectError::NoInterval)?,
        })
    }

    /// Whether the interval holds 0.
    pub fn passes(&self) -> bool {
        (self.interval[0]..=self.interval[1]).contains(&0.0)
    }
}

impl fmt::Display for Placebo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([low, high], estimate) = (self.interval.map(rounded), rounded(self.estimate));
        let verdict = if self.passes() { "passes" } else { "fails" };
        write!(f, "placebo effect {estimate}, from {low} to {high}: {verdict}")
    }
}

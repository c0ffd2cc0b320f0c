use std::fmt;

use causalkin_core::{Control, Error, Result};
use serde::{Deserialize, Serialize};

use super::balance::{units_behind, weights_of};
use crate::slices::deviation;
use crate::{Effect, EffectError, Study};

/// How strongly a hidden confounder would have to be tied to both the treatment and the outcome,
/// as a risk ratio, to explain an effect away. VanderWeele and Ding (2017), Annals of Internal
/// Medicine 167.
///
/// ```
/// # use causalkin_inference::{EValue, EffectScale};
/// let needed = EValue::new(EffectScale::RiskRatio, 3.9, [1.8, 8.7])?;
/// assert!((needed.estimate - 7.26).abs() < 0.01 && (needed.limit - 3.0).abs() < 1e-9);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct EValue {
    /// To move the estimate to no effect.
    pub estimate: f64,
    /// To make the interval reach no effect. It is 1 if the interval already does.
    pub limit: f64,
}

/// How an effect is expressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EffectScale {
    /// A ratio of risks, or the odds ratio or hazard ratio of a rare outcome.
    RiskRatio,
    /// The odds ratio of an outcome that is not rare.
    OddsRatioCommon,
    /// The hazard ratio of an outcome that is not rare.
    HazardRatioCommon,
    /// A difference of means, in standard deviations of the outcome.
    StandardizedDifference,
}

impl EffectScale {
    fn risk_ratio(self, value: f64) -> f64 {
        let risk = |hazard: f64| -(-hazard.sqrt() * std::f64::consts::LN_2).exp_m1();
        match self {
            Self::RiskRatio => value,
            Self::OddsRatioCommon => value.sqrt(),
            Self::HazardRatioCommon => risk(value) / risk(1.0 / value),
            Self::StandardizedDifference => (0.91 * value).exp(),
        }
    }
}

impl EValue {
    /// From an `estimate` and the ends of its `interval`.
    ///
    /// # Errors
    /// Unless the interval holds the estimate, and that stands for a finite, positive ratio.
    pub fn new(scale: EffectScale, estimate: f64, interval: [f64; 2]) -> Result<Self> {
        let [low, ratio, high] = [interval[0], estimate, interval[1]].map(|v| scale.risk_ratio(v));
        let valid = (1e-150..1e150).contains(&ratio);
        Error::check_setting(valid, "estimate", estimate, "a finite, positive ratio")?;
        let holds = (low..=high).contains(&ratio);
        Error::check_setting(holds, "interval", interval, "around the estimate")?;
        Ok(Self { estimate: strength(ratio), limit: strength(1_f64.clamp(low, high)) })
    }

    /// For the `effect` that answered `study`. A binary outcome's change of risk becomes a ratio to
    /// the weighted risk of the controls, and any other effect a standardised difference.
    ///
    /// # Errors
    /// As [`Study::units`] and [`Self::new`], and if the effect has no interval.
    pub fn of(study: &Study, effect: &Effect) -> Result<Self> {
        Self::of_with(study, effect, &Control::default())
    }

    /// As [`of`](Self::of), with the threads, deadline and cancel flag of `control`.
    ///
    /// # Errors
    /// As [`of`](Self::of), and if the work is stopped.
    pub fn of_with(study: &Study, effect: &Effect, control: &Control) -> Result<Self> {
        let interval = effect.interval.ok_or(EffectError::NoInterval)?;
        let run = control.start()?;
        let units = units_behind(effect, study, &run)?;
        if !units.has_binary_outcome() {
            let spread = deviation(units.outcome()) * units.outcome.unit;
            let scale = EffectScale::StandardizedDifference;
            return Self::new(scale, effect.estimate / spread, interval.map(|end| end / spread));
        }
        let (weights, [controls, _]) = (weights_of(effect, &units, &run)?, units.arms());
        let total =
            |of: &dyn Fn(usize) -> f64| controls.iter().map(|&u| weights[u] * of(u)).sum::<f64>();
        let risk = total(&|unit| units.outcome()[unit]) / total(&|_| 1.0);
        let ratio = |change: f64| 1.0 + change / risk;
        Self::new(EffectScale::RiskRatio, ratio(effect.estimate), interval.map(ratio))
    }
}

fn strength(ratio: f64) -> f64 {
    let ratio = ratio.max(1.0 / ratio);
    ratio + (ratio * (ratio - 1.0)).sqrt()
}

impl fmt::Display for EValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "E-value {:.2}, and {:.2} for the interval", self.estimate, self.limit)
    }
}

use std::fmt;

use causalkin_core::numerics::dot;
use causalkin_core::{Control, Result, Run};
use serde::Serialize;

use crate::error::check_answer;
use crate::prepare::units_noted_in;
use crate::slices::{deviation, is_binary, mean, pick};
use crate::weighting::WeightRule;
use crate::{Covariate, Effect, Estimand, Estimate, Study, Units};

/// How alike the arms are in each covariate, before and after weighting.
///
/// ```
/// # use causalkin_inference::{Balance, EffectEstimator, Ipw, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let study = Study::new(&laps, "boost", "energy");
/// let balance = Balance::of(&study, &Ipw::new().fit(&study)?)?;
/// let payload = &balance.covariates[0];
/// assert!(payload.before > 0.5 && payload.after.abs() < 0.1);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Balance {
    /// An entry for each numeric covariate and each indicator.
    pub covariates: Vec<Imbalance>,
    /// The number of controls and of treated.
    pub sizes: [usize; 2],
    /// The effective sample sizes `(Σw)² / Σw²` of the controls and of the treated.
    pub effective_sizes: [f64; 2],
}

/// The treated mean less the control mean, in unweighted standard deviations of the target's arms.
/// Below 0.1 in size is commonly taken as balanced.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Imbalance {
    /// The covariate's name.
    pub name: String,
    /// Without weights.
    pub before: f64,
    /// With the weights.
    pub after: f64,
}

impl Balance {
    /// The balance under the weights of `effect`, or, if it has none, those of the propensity score.
    ///
    /// # Errors
    /// As [`Study::units`], and if `effect` answers another study.
    pub fn of(study: &Study, effect: &Effect) -> Result<Self> {
        Self::of_with(study, effect, &Control::default())
    }

    /// As [`of`](Self::of), with the threads, deadline and cancel flag of `control`.
    ///
    /// # Errors
    /// As [`of`](Self::of), and if the work is stopped.
    pub fn of_with(study: &Study, effect: &Effect, control: &Control) -> Result<Self> {
        let run = control.start()?;
        let units = units_behind(effect, study, &run)?;
        let (all_weights, arms) = (weights_of(effect, &units, &run)?, units.arms());
        let weights = arms.each_ref().map(|arm| pick(&all_weights, arm));
        let imbalance =
            |column| run.check().map(|()| Imbalance::of(column, &arms, &weights, effect.estimand));
        Ok(Self {
            covariates: units.columns().iter().map(imbalance).collect::<Result<_>>()?,
            sizes: units.arm_sizes(),
            effective_sizes: weights.map(|w| w.iter().sum::<f64>().powi(2) / dot(&w, &w)),
        })
    }
}

/// The units of `study` for the estimand that `effect` has, which a method may have changed.
pub(super) fn units_behind(effect: &Effect, study: &Study, run: &Run) -> Result<Units> {
    units_noted_in(&effect.notices, &study.clone().estimand(effect.estimand), run)
}

/// The weights that `effect` gave `units`, or else those of the propensity score.
pub(super) fn weights_of(effect: &Effect, units: &Units, run: &Run) -> Result<Vec<f64>> {
    let Some(weights) = &effect.weights else {
        let logits = units.finite_logits(run)?;
        return Ok(WeightRule::new(effect.estimand, 0.0).weights(units, &logits));
    };
    check_answer("estimator", "weights", weights, units.study.table.rows())?;
    // The contrast checks that each arm has some weight.
    Ok(Estimate::from_weights(units, pick(weights, units.rows()))?.weights.unwrap_or_default())
}

impl Imbalance {
    fn of(
        column: &Covariate,
        arms: &[Vec<usize>; 2],
        weights: &[Vec<f64>; 2],
        estimand: Estimand,
    ) -> Self {
        let scaled = |&unit: &usize| column.scale.apply(column.values()[unit]);
        let values = arms.each_ref().map(|arm| arm.iter().map(scaled).collect::<Vec<_>>());
        let is_indicator = is_binary(column.values());
        let [controls, treated] = values.each_ref().map(|values| {
            let lost = if is_indicator { 1.0 / values.len() as f64 } else { 0.0 };
            deviation(values).powi(2) * (1.0 - lost)
        });
        let pooled = controls.midpoint(treated);
        let variance = match estimand {
            Estimand::Att if treated > 1e-20 * pooled => treated,
            Estimand::Atc if controls > 1e-20 * pooled => controls,
            _ => pooled.max(f64::MIN_POSITIVE),
        };
        let weighted =
            |arm: usize| dot(&values[arm], &weights[arm]) / weights[arm].iter().sum::<f64>();
        Self {
            name: column.name(),
            before: (mean(&values[1]) - mean(&values[0])) / variance.sqrt(),
            after: (weighted(1) - weighted(0)) / variance.sqrt(),
        }
    }
}

impl fmt::Display for Balance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = "standardised difference";
        let widths = self.covariates.iter().map(|covariate| covariate.name.chars().count());
        let width = widths.fold(heading.len(), usize::max).min(100);
        writeln!(f, "{heading:width$}  {:>7}  {:>7}", "before", "after")?;
        for Imbalance { name, before, after } in &self.covariates {
            writeln!(f, "{name:width$}  {before:7.3}  {after:7.3}")?;
        }
        let ([controls, treated], [as_controls, as_treated]) = (self.sizes, self.effective_sizes);
        write!(
            f,
            "{treated} treated count as {as_treated:.0}, {controls} controls as {as_controls:.0}"
        )
    }
}

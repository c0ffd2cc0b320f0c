//! Weights that are chosen to make the covariates' means agree exactly.

use causalkin_core::wording::listing;
use causalkin_core::{Control, Result, Run, control_setters};

use super::WeightRule;
use crate::linear::{Fit, Loss, Problem, exp, expit};
use crate::slices::{mean, norm};
use crate::{EffectError, EffectEstimator, Estimate, LinkFunction, Study, Units};

/// Scaled means that differ by more than this are not balanced.
const BALANCED: f64 = 1e-5;

/// The most even weights, by entropy, that give each arm the target's covariate means.
///
/// It is right if either the outcome or, for the ATT and ATC, the log-odds of treatment are linear
/// in the covariates. Hainmueller (2012), Political Analysis 20.
///
/// ```
/// # use causalkin_inference::{Balance, EffectEstimator, EntropyBalancing, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let study = Study::new(&laps, "boost", "energy");
/// let effect = EntropyBalancing::new().fit(&study)?;
/// assert!(Balance::of(&study, &effect)?.covariates[0].after.abs() < 1e-9);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct EntropyBalancing {
    control: Control,
}

/// Weighting by the logistic score whose weights balance the covariates exactly.
///
/// This is the just-identified covariate-balancing propensity score of Imai and Ratkovic (2014),
/// JRSS B 76. For the ATT and ATC it equals [`EntropyBalancing`].
///
/// ```
/// # use causalkin_inference::{Cbps, EffectEstimator, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let effect = Cbps::new().fit(&Study::new(&laps, "boost", "energy"))?;
/// assert!((effect.estimate - 2.0).abs() < 0.2);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Cbps {
    control: Control,
}

impl EntropyBalancing {
    /// It has no settings of its own.
    pub fn new() -> Self {
        Self::default()
    }

    control_setters!(control);
}

impl Cbps {
    /// It has no settings of its own.
    pub fn new() -> Self {
        Self::default()
    }

    control_setters!(control);

    /// The score of each of the study's [`units`](Study::units).
    ///
    /// # Errors
    /// As [`EffectEstimator::fit`], and if a rare label occurs in one arm only.
    pub fn scores(&self, study: &Study) -> Result<Vec<f64>> {
        let (run, estimand) = (self.control.start()?, study.estimand);
        self.estimand(estimand).ok_or(EffectError::Unsupported { estimand })?;
        let (_, logits) = balancing_score(&study.units(&run)?, &run)?;
        Ok(logits.into_iter().map(expit).collect())
    }
}

/// A row's cost `factor · exp(direction · sum) − reward · sum`, whose minimum is a state of balance.
#[derive(Clone, Copy)]
struct Tilt {
    factor: f64,
    direction: f64,
    reward: f64,
}

/// The tilts of the controls and of the treated.
impl Loss for [Tilt; 2] {
    #[inline(always)]
    fn at(&self, sum: f64, treatment: f64) -> [f64; 3] {
        let Tilt { factor, direction, reward } = if treatment > 0.0 { self[1] } else { self[0] };
        let weight = factor * exp(direction * sum);
        [weight - reward * sum, reward - direction * weight, weight]
    }
}

/// Minimises the `tilts`, and checks the balance of any columns that the fit had to leave out.
fn balance(units: &Units, tilts: [Tilt; 2], run: &Run) -> Result<Fit> {
    let design = units.design();
    let problem = Problem::new(&design, tilts, units.treatment(), run);
    let fit = problem.solution()?;
    if fit.escape.is_none() && fit.curvature.kept().len() == design.width() {
        return Ok(fit);
    }
    let gaps = problem.pull(&fit)?;
    let limit = BALANCED * units.target_size();
    let apart = units.columns().iter().zip(&gaps[1..]).filter(|(_, gap)| gap.abs() > limit);
    let names: Vec<_> = apart.map(|(column, _)| column.name()).collect();
    if fit.escape.is_none() && names.is_empty() {
        return Ok(fit);
    }
    let what = if names.is_empty() { "the covariates".into() } else { listing(&names) };
    let problem = format!("no positive weights balance {what}; try another estimand or method");
    Err(EffectError::NoOverlap { problem }.into())
}

/// The fit of the logarithms of the weights in `arm`, unless that arm is the whole target.
fn entropy_fit(units: &Units, arm: f64, run: &Run) -> Result<Option<Fit>> {
    let target = |t| units.estimand().target(t);
    let tilt = |t| Tilt { factor: f64::from(t == arm), direction: 1.0, reward: target(t) };
    (target(1.0 - arm) > 0.0).then(|| balance(units, [0.0, 1.0].map(tilt), run)).transpose()
}

impl EffectEstimator for EntropyBalancing {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        let (design, t, y) = (units.design(), units.treatment(), units.outcome());
        let fits = [entropy_fit(units, 0.0, run)?, entropy_fit(units, 1.0, run)?];
        let zeros = vec![0.0; design.width()];
        let exponents = fits.each_ref().map(|fit| fit.as_ref().map_or(&zeros, |f| &f.coefficients));
        let weights = design.combine(
            exponents.map(|line| &line[..]),
            [t],
            #[inline(always)]
            |sums, [t]| exp(own(t, sums)),
            run,
        )?;
        let estimate = Estimate::from_weights(units, weights)?;
        let (w, value) = (estimate.weights.as_deref().unwrap_or_default(), estimate.value);

        // Exact balance removes whatever each arm's weighted regression explains.
        let level = mean(y);
        let in_arms =
            move |[t, w, y]: [f64; 3]| [1.0 - t, t].map(|member| member * w * (y - level));
        let moments = design.sums([t, w, y], in_arms, run)?;
        let solved = |arm: usize| fits[arm].as_ref().map(|fit| fit.curvature.solve(&moments[arm]));
        let [control, treated] = [0, 1].map(|arm| solved(arm).unwrap_or_else(|| zeros.clone()));
        let (estimand, share) = (units.estimand(), units.target_size().recip());
        let influence = design.combine(
            [&control, &treated],
            [t, w, y],
            #[inline(always)]
            move |means, [t, w, y]| {
                let residual = sign(t) * w * (y - level - own(t, means));
                share * (residual + estimand.target(t) * (means[1] - means[0] - value))
            },
            run,
        )?;
        let plug_in_standard_error = estimate.influence.as_deref().map(norm);
        Ok(Estimate { influence: Some(influence), plug_in_standard_error, ..estimate })
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

/// The one of a pair that belongs to this arm.
#[inline(always)]
fn own(treatment: f64, [control, treated]: [f64; 2]) -> f64 {
    if treatment > 0.0 { treated } else { control }
}

#[inline(always)]
fn sign(treatment: f64) -> f64 {
    2.0 * treatment - 1.0
}

/// The fit of the score that balances, with each unit's log-odds.
fn balancing_score(units: &Units, run: &Run) -> Result<(Fit, Vec<f64>)> {
    let target = |t| units.estimand().target(t);
    let tilt =
        |t| Tilt { factor: target(1.0 - t), direction: -sign(t), reward: sign(t) * target(t) };
    let fit = balance(units, [0.0, 1.0].map(tilt), run)?;
    let [logits] = units.design().predict(LinkFunction::Identity, [&fit.coefficients], run)?;
    Ok((fit, logits))
}

impl EffectEstimator for Cbps {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        let (design, t) = (units.design(), units.treatment());
        let (fit, logits) = balancing_score(units, run)?;
        let rule = WeightRule::new(units.estimand(), 0.0);
        let mut estimate = Estimate::from_weights(units, rule.weights(units, &logits))?;

        let known = estimate.influence.take().unwrap_or_default();
        let leverage = move |[t, logit, known]: [f64; 3]| {
            let weight = rule.at(t, logit);
            [known * weight.slope / weight.value]
        };
        let residual = move |[t, logit, _]: [f64; 3]| [sign(t) * rule.at(t, logit).value];
        let (fits, inputs) = ([Some(&fit)], [t, &logits, &known]);
        let influence =
            Some(design.corrected(known.clone(), fits, inputs, leverage, residual, run)?);
        Ok(Estimate { influence, plug_in_standard_error: Some(norm(&known)), ..estimate })
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

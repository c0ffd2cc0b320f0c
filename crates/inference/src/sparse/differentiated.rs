use causalkin_core::numerics::dot;
use causalkin_core::{Control, Result, Run, control_setters};

use super::lasso::Selection;
use crate::root::root;
use crate::slices::{deviation, mean, pick};
use crate::{EffectError, EffectEstimator, Estimate, Linear, LinkFunction, Standardisation, Units};

/// The most imbalance of the expected outcome that may be left, in deviations of the outcome.
const MOST_LEFT: f64 = 0.25;

/// Differentiated confounder balancing: each covariate is balanced as much as it matters to the
/// outcome. It works with more covariates than rows.
///
/// An arm's weights `w` are not negative, sum to 1, and minimise
/// `(β · (target's means − Σ w x))² + δ Σ w²`, where `β` is the arm's sparse regression of the
/// outcome. Kuang, Cui, Li, Jiang and Yang (2017), KDD.
///
/// The paper tunes four penalties and learns `β` and `w` in turns. Here `β` is refitted on the
/// covariates that a lasso keeps for the outcome or the treatment, `δ` is its residual variance, and
/// `w` does not favour small residuals. That leaves nothing to tune, and gives a standard error:
/// that of the same regression.
///
/// ```
/// # use causalkin_inference::{ConfounderBalancing, EffectEstimator, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let effect = ConfounderBalancing::new().fit(&Study::new(&laps, "boost", "energy"))?;
/// assert!((effect.estimate - 2.0).abs() < 0.2);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct ConfounderBalancing {
    control: Control,
}

impl ConfounderBalancing {
    /// It has no settings of its own.
    pub fn new() -> Self {
        Self::default()
    }

    control_setters!(control);
}

impl EffectEstimator for ConfounderBalancing {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        let units = &units.with_columns(&Selection::of(units, run)?.either());
        let regression = Standardisation::new().outcome_model(Linear).estimate(units, run)?;
        let (mut weights, target_size) = (vec![1.0; units.count()], units.target_size());
        for (members, other_arm) in units.arms().into_iter().zip([1.0, 0.0]) {
            if units.estimand().target(other_arm) > 0.0 {
                let shares = arm_weights(units, &members, run)?.into_iter().zip(&members);
                shares.for_each(|(share, &unit)| weights[unit] = share * target_size);
            }
        }
        Ok(Estimate { influence: regression.influence, ..Estimate::from_weights(units, weights)? })
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

fn arm_weights(units: &Units, members: &[usize], run: &Run) -> Result<Vec<f64>> {
    let (design, y) = (units.design(), units.outcome());
    let fit = design.on(members).fit(LinkFunction::Identity, y, run)?;
    let [predicted] = design.predict(LinkFunction::Identity, [&fit.coefficients], run)?;
    let residuals: Vec<_> = members.iter().map(|&unit| y[unit] - predicted[unit]).collect();
    let (target, spread) = (units.target_mean(&predicted), deviation(y).max(f64::MIN_POSITIVE));
    let gaps: Vec<_> = pick(&predicted, members).iter().map(|p| (p - target) / spread).collect();
    let variance = (deviation(&residuals) / spread).powi(2).max(1e-9);

    // At the minimum the weights are the point of the simplex nearest to a multiple of the gaps.
    let multiple = root(mean(&gaps).abs() / variance, |multiple| {
        let weights = nearest_in_simplex(&gaps, multiple);
        let active = gaps.iter().zip(&weights).filter(|&(_, &weight)| weight > 0.0);
        let active: Vec<_> = active.map(|(&gap, _)| gap).collect();
        let level = mean(&active);
        let squares: f64 = active.iter().map(|gap| (gap - level).powi(2)).sum();
        [variance * multiple + dot(&weights, &gaps), variance + squares]
    });
    // What is left of the imbalance is `variance · multiple`, in deviations of the outcome.
    if (variance * multiple).abs() > MOST_LEFT {
        let problem = "no weights give an arm the expected outcome of the target".into();
        return Err(EffectError::NoOverlap { problem }.into());
    }
    Ok(nearest_in_simplex(&gaps, multiple))
}

/// The weights nearest to `multiple · values` that sum to 1 and are not negative.
fn nearest_in_simplex(values: &[f64], multiple: f64) -> Vec<f64> {
    let (mut floor, mut above) = (f64::NEG_INFINITY, usize::MAX);
    loop {
        let kept = values.iter().map(|value| multiple * value).filter(|&value| value > floor);
        let (count, sum) = kept.fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
        if count >= above || count == 0 {
            return values.iter().map(|value| (multiple * value - floor).max(0.0)).collect();
        }
        (floor, above) = ((sum - 1.0) / count as f64, count);
    }
}

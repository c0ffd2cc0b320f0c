use std::sync::Arc;

use causalkin_core::{Notice, Result};

use crate::error::{check_answer, check_count};
use crate::linear::{by_rows, sums_by_rows};
use crate::slices::{deviation, group_count};
use crate::uncertainty::{Dependence, Spread};
use crate::{DosePoint, EffectError, Predictor, ResponseModel, Units};

/// What an estimator returns. Each list has an entry for each of the [`Units`].
///
/// It may gain fields, so name those that you have and take the rest from [`Self::new`].
///
/// ```
/// # use causalkin_inference::Estimate;
/// let estimate = Estimate { standard_error: Some(0.5), ..Estimate::new(2.0) };
/// assert!(estimate.value == 2.0 && estimate.weights.is_none());
/// ```
#[derive(Debug, Clone, Default)]
#[expect(clippy::exhaustive_structs, reason = "`non_exhaustive` would forbid `..`; see `rest`")]
pub struct Estimate {
    /// The average effect.
    pub value: f64,
    /// Each unit's share of the estimate's error: they sum to about 0, and their squares to its
    /// variance. Clustered and autocorrelation-robust errors need them.
    pub influence: Option<Vec<f64>>,
    /// The standard error for independent rows, if it is not the length of `influence`.
    pub standard_error: Option<f64>,
    /// The standard error for independent rows if the fitted weights and models were known.
    pub plug_in_standard_error: Option<f64>,
    /// Draws of the estimate, from a bootstrap or a posterior. Their spread overrides the above.
    pub draws: Option<Vec<f64>>,
    /// Each unit's own effect.
    pub unit_effects: Option<Vec<f64>>,
    /// The standard error of each unit's effect.
    pub unit_standard_errors: Option<Vec<f64>>,
    /// Gives the effects for other rows, from covariates laid out as [`Units::covariates`].
    pub model: Option<Arc<dyn Predictor>>,
    /// Gives the outcomes of other rows under each choice, from the same covariates.
    pub responses: Option<Arc<dyn ResponseModel>>,
    /// The mean outcome at each of a row of doses.
    pub dose_response: Vec<DosePoint>,
    /// The name and the average effect of each of several treatments or causes.
    pub effects: Vec<(String, Estimate)>,
    /// For each unit, the one of several treatments with the highest outcome.
    pub best_treatments: Option<Vec<String>>,
    /// Each unit's weight within its arm.
    pub weights: Option<Vec<f64>>,
    /// The number of units that the method left out, by trimming or for want of a match.
    pub left_out: usize,
    /// What the method noticed.
    pub notices: Vec<Notice>,
    #[doc(hidden)]
    pub rest: Rest,
}

/// Stands for the fields that an [`Estimate`] may gain. It is not exported, so a literal needs `..`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Rest;

impl Estimate {
    /// An average effect with nothing more.
    pub fn new(value: f64) -> Self {
        Self { value, ..Self::default() }
    }

    /// The difference of the arms' weighted mean outcomes, with the weights taken as known.
    ///
    /// # Errors
    /// Unless each unit has a finite weight and each arm's weights have a positive sum.
    pub fn from_weights(units: &Units, weights: Vec<f64>) -> Result<Self> {
        check_answer("estimator", "weights", &weights, units.count())?;
        let columns = [units.treatment(), units.outcome(), &weights];
        let sums = sums_by_rows(
            columns,
            #[inline(always)]
            |[t, y, w]| [(1.0 - t) * w, t * w, (1.0 - t) * w * y, t * w * y],
        );
        if sums[0] <= 0.0 || sums[1] <= 0.0 {
            return Err(EffectError::NoOverlap { problem: "an arm has no weight".into() }.into());
        }
        let means = [sums[2] / sums[0], sums[3] / sums[1]];
        let shares = [-1.0 / sums[0], 1.0 / sums[1]];
        let [influence] = by_rows(
            columns,
            #[inline(always)]
            move |[t, y, w]| {
                let (mean, share) =
                    if t > 0.0 { (means[1], shares[1]) } else { (means[0], shares[0]) };
                [w * (y - mean) * share]
            },
        );
        let value = means[1] - means[0];
        Ok(Self { influence: Some(influence), weights: Some(weights), ..Self::new(value) })
    }

    /// Passes if every number is finite, and each list has an entry for each of `count` units.
    pub(crate) fn check(&self, count: usize) -> Result<(), EffectError> {
        let check = |what, values: &[f64], count| check_answer("estimator", what, values, count);
        let numbers = [Some(self.value), self.standard_error, self.plug_in_standard_error];
        check("numbers", &numbers.map(Option::unwrap_or_default), numbers.len())?;
        let draws = self.draws.as_ref().map_or(0, |draws| draws.len().max(2));
        for (what, values, count) in [
            ("influence values", &self.influence, count),
            ("unit effects", &self.unit_effects, count),
            ("standard errors", &self.unit_standard_errors, count),
            ("weights", &self.weights, count),
            ("draws", &self.draws, draws),
        ] {
            values.iter().try_for_each(|values| check(what, values, count))?;
        }
        if let Some(best) = &self.best_treatments {
            check_count("estimator", "best treatments", best.len(), count)?;
        }
        let curve: Vec<_> =
            self.dose_response.iter().flat_map(|at| [at.dose, at.outcome]).collect();
        check("doses and outcomes", &curve, curve.len())?;
        self.effects.iter().try_for_each(|(_, each)| each.check(count))
    }

    /// From the draws, or else the method's own formula if the rows are independent, or else the
    /// influence.
    pub(crate) fn spread(&self, dependence: &Dependence) -> Option<Spread> {
        let from_influence = self.influence.as_ref().map(|influence| dependence.spread(influence));
        let most_freedom = match dependence {
            Dependence::Clustered(clusters) => group_count(clusters) as f64 - 1.0,
            _ => f64::INFINITY,
        };
        let freedom = from_influence.map_or(most_freedom, |spread| spread.freedom);
        let own = self.standard_error.filter(|_| matches!(dependence, Dependence::Independent));
        let given = self.draws.as_deref().map(deviation).or(own);
        given.map(|standard_error| Spread { standard_error, freedom }).or(from_influence)
    }
}

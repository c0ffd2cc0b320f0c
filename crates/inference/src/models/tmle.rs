use causalkin_core::numerics::{Scale, dot};
use causalkin_core::{Control, Notice, NoticeKind, Result, Run, control_setters};

use super::augmented::Augmented;
use super::nuisance::{Nuisance, Outcomes, Scores, nuisance_setters, separation_notice};
use crate::linear::{by_rows, exp, factor_of, sums_by_rows};
use crate::root::root;
use crate::slices::{pick, positions_where, range};
use crate::{EffectEstimator, Estimate, LinkFunction, Units};

/// Outcomes and predictions stay this far inside the unit interval, where their log-odds are finite.
const MARGIN: f64 = 0.0005;
/// No fluctuation needs to move the log-odds further than this.
const REACH: f64 = 100.0;
/// The most that a fluctuation may move the target beyond what the residuals call for.
const MOST_AMPLIFIED: f64 = 2.0;

/// Targeted maximum likelihood: doubly robust like [`Aipw`](crate::Aipw), and never outside what
/// the outcome's range allows.
///
/// The outcome is mapped to the unit interval. A linear or logistic model is fitted to both arms at
/// once, with the treatment as one more column. Its log-odds are then moved along each arm's
/// weights until the weighted residuals sum to 0. Van der Laan and Rubin (2006), International
/// Journal of Biostatistics 2.
///
/// ```
/// # use causalkin_inference::{EffectEstimator, Study, Tmle};
/// # let laps = causalkin_inference::example_table()?;
/// let effect = Tmle::new().fit(&Study::new(&laps, "boost", "energy"))?;
/// assert!((effect.estimate - 2.0).abs() < 0.2);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Tmle {
    stabilise: bool,
    nuisance: Nuisance,
    control: Control,
}

impl Default for Tmle {
    fn default() -> Self {
        Self { stabilise: true, nuisance: Nuisance::default(), control: Control::default() }
    }
}

impl Tmle {
    /// A logistic score, and a linear or logistic model of the outcome.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to move all of an arm's log-odds alike where the target holds far larger weights than
    /// the arm itself, which would magnify the noise without limit. The weighted residuals still sum
    /// to 0. Default: yes.
    #[must_use]
    pub fn stabilise(self, stabilise: bool) -> Self {
        Self { stabilise, ..self }
    }

    nuisance_setters!();
    control_setters!(control);

    /// Each unit's first odds against the outcome, as a control and when treated. Moving odds needs
    /// no logarithm.
    fn first_odds(&self, units: &Units, run: &Run) -> Result<([Vec<f64>; 2], Option<Notice>)> {
        let Some(link) = self.nuisance.outcome_learner(units)?.link() else {
            let means = self.nuisance.outcomes(units, run)?.means;
            return Ok((means.map(|means| means.into_iter().map(odds_against).collect()), None));
        };
        let (t, scale) = (units.treatment(), Scale::of(units.treatment()));
        let design = units.design().with_first(t, scale);
        let fit = design.fit(link, units.outcome(), run)?;
        let shift = fit.coefficients[1] * factor_of(scale);
        let [sums] = design.predict(LinkFunction::Identity, [&fit.coefficients], run)?;
        let odds = by_rows(
            [&sums, t],
            #[inline(always)]
            move |[sum, t]| {
                let (control, treated) = (sum - t * shift, sum + (1.0 - t) * shift);
                match link {
                    LinkFunction::Identity => [odds_against(control), odds_against(treated)],
                    LinkFunction::Logit => [exp(-control), exp(-treated)],
                }
            },
        );
        Ok((odds, separation_notice(units, &[fit])))
    }

    /// The means that fluctuating the `odds` of `arm` gives, and whether that had to be stabilised.
    fn target(&self, units: &Units, scores: &Scores, arm: f64, odds: &[f64]) -> (Vec<f64>, bool) {
        let (rule, t) = (scores.rule, units.treatment());
        let [weights] = by_rows(
            [&scores.logits],
            #[inline(always)]
            move |[logit]| [rule.at(arm, logit).value],
        );
        let members = positions_where(t.len(), |unit| t[unit] == arm);
        let own = [odds, &weights, units.outcome()].map(|column| pick(column, &members));
        // These two agree on average, unless the target holds weights that the arm never saw.
        let (applied, seen) =
            (units.target_mean(&weights) * units.target_size(), dot(&own[1], &own[1]));
        let evenly = self.stabilise && applied > MOST_AMPLIFIED * seen;
        let fluctuation = Fluctuation::solve(evenly, own.each_ref().map(Vec::as_slice));
        let [means] = by_rows(
            [odds, &weights],
            #[inline(always)]
            move |[odds, weight]| [fluctuation.mean(odds, weight)],
        );
        (means, evenly)
    }
}

#[inline(always)]
fn odds_against(mean: f64) -> f64 {
    1.0 / mean.clamp(MARGIN, 1.0 - MARGIN) - 1.0
}

/// A move of an arm's log-odds, along its weights or `evenly`.
#[derive(Clone, Copy)]
struct Fluctuation {
    step: f64,
    evenly: bool,
}

impl Fluctuation {
    /// The one that makes the weighted residuals sum to 0, from the arm's odds, weights and outcomes.
    fn solve(evenly: bool, columns: [&[f64]; 3]) -> Self {
        let step = root(REACH, |step| {
            let tried = Self { step, evenly };
            sums_by_rows(
                columns,
                #[inline(always)]
                move |[odds, weight, y]| {
                    let mean = tried.mean(odds, weight);
                    [weight * (mean - y), weight * tried.direction(weight) * mean * (1.0 - mean)]
                },
            )
        });
        Self { step, evenly }
    }

    #[inline(always)]
    fn direction(self, weight: f64) -> f64 {
        if self.evenly { 1.0 } else { weight }
    }

    #[inline(always)]
    fn mean(self, odds_against: f64, weight: f64) -> f64 {
        1.0 / (1.0 + odds_against * exp(-self.step * self.direction(weight)))
    }
}

impl EffectEstimator for Tmle {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        let scores = Scores { fit: None, ..self.nuisance.scores(units, run)? };
        let (low, high) = range(units.outcome());
        let width = (high - low).max(f64::MIN_POSITIVE);
        let margin = if units.has_binary_outcome() { 0.0 } else { MARGIN };
        let shares =
            units.outcome().iter().map(|y| ((y - low) / width).clamp(margin, 1.0 - margin));
        let units = &units.with_outcome(shares.collect());

        let ([control, treated], notice) = self.first_odds(units, run)?;
        run.check()?;
        let [(control, even_controls), (treated, even_treated)] = [(0.0, control), (1.0, treated)]
            .map(|(arm, odds)| self.target(units, &scores, arm, &odds));
        let text = "some scores are too extreme to target along, so all units were moved alike";
        let stabilised =
            (even_controls || even_treated).then(|| units.notice(NoticeKind::PoorOverlap, text));
        // The weighted residuals now sum to 0, so they add to the error and not to the estimate.
        let outcomes = &Outcomes { means: [control, treated], fits: None };
        let mut estimate = Augmented { units, outcomes, scores: Some(&scores) }.estimate(run)?;
        let count = units.count() as f64;
        let stretch = width * (count / (count - 1.0)).sqrt();
        estimate.influence.iter_mut().flatten().for_each(|influence| *influence *= stretch);
        estimate.notices.extend(notice.into_iter().chain(stabilised));
        Ok(Estimate { value: estimate.value * width, plug_in_standard_error: None, ..estimate })
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

use causalkin_core::{Control, Error, NoticeKind, Result, Run, control_setters};

use super::correction::Correction;
use super::links::Search;
use super::matches::{likeness_setters, target_arms, with_unmatched};
use super::space::{Likeness, Space};
use super::tally::{Gains, Side, Tally};
use super::{Distance, Matches};
use crate::estimator::answer;
use crate::slices::mean;
use crate::{EffectError, EffectEstimator, Estimate, Study, Units};

const MOST_NEIGHBOURS: usize = 1_000;
const USUAL_VARIANCE_NEIGHBOURS: usize = 2;
/// Unasked, the bias is corrected only if this many units serve as matches for each coefficient.
const PARTNERS_PER_TERM: usize = 4;

/// Compares each unit with its nearest neighbours in the other arm, which others may use too.
///
/// Units that tie with the last neighbour share equally, so the order of the rows does not matter.
/// By default it takes one neighbour on the log-odds of treatment, without a caliper, and corrects
/// by regression for what the matches still differ in. On a score it takes O(n log n) time.
/// Abadie and Imbens (2006), Econometrica 74, and (2011), JBES 29.
///
/// ```
/// # use causalkin_inference::{Distance, EffectEstimator, Matching, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let method = Matching::new().distance(Distance::Mahalanobis).neighbours(4);
/// let effect = method.fit(&Study::new(&laps, "boost", "energy"))?;
/// assert!((effect.estimate - 2.0).abs() < 0.2);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Matching {
    likeness: Likeness,
    neighbours: Option<usize>,
    bias_correction: Option<bool>,
    variance_neighbours: Option<usize>,
    for_sample: bool,
    control: Control,
}

impl Matching {
    /// One neighbour on the log-odds of treatment, with bias correction.
    pub fn new() -> Self {
        Self::default()
    }

    likeness_setters!();

    /// The number of neighbours, before ties. Default 1; range 1 to 1,000.
    #[must_use]
    pub fn neighbours(self, neighbours: usize) -> Self {
        Self { neighbours: Some(neighbours), ..self }
    }

    /// Whether a linear fit among the matches corrects for their remaining differences. Default:
    /// yes, unless the matches are exact or fewer than four for each coefficient.
    #[must_use]
    pub fn bias_correction(self, correct: bool) -> Self {
        Self { bias_correction: Some(correct), ..self }
    }

    /// Takes each unit's variance, for the standard error, from this many neighbours in its own
    /// arm; 0 takes one variance for all. Range 0 to 1,000. Default: from its residual in the bias
    /// correction, and from 2 neighbours if there is none or the error is for the sample.
    #[must_use]
    pub fn variance_neighbours(self, neighbours: usize) -> Self {
        Self { variance_neighbours: Some(neighbours), ..self }
    }

    /// Whether the standard error for independent rows is that of the effect on these very units.
    /// Default: no, it is that of the effect in the population that they come from.
    #[must_use]
    pub fn for_sample(self, for_sample: bool) -> Self {
        Self { for_sample, ..self }
    }

    control_setters!(control);

    /// Fits, and keeps the matches.
    ///
    /// # Errors
    /// As [`EffectEstimator::fit`].
    pub fn matches(&self, study: &Study) -> Result<Matches> {
        let run = self.control.start()?;
        answer(self, study, &run, |units| {
            let (estimate, tally) = self.solve(units, &run)?;
            Matches::new(units, estimate, (&tally.sites, &tally.sides), &run)
        })
    }

    fn solve(&self, units: &Units, run: &Run) -> Result<(Estimate, Tally)> {
        let (wanted, peers) = (self.neighbours.unwrap_or(1), self.variance_neighbours.unwrap_or(0));
        let valid = (1..=MOST_NEIGHBOURS).contains(&wanted);
        Error::check_setting(valid, "neighbours", wanted, "from 1 to 1,000")?;
        let valid = peers <= MOST_NEIGHBOURS;
        Error::check_setting(valid, "variance_neighbours", peers, "from 0 to 1,000")?;
        let mut space = self.likeness.space(units, run)?;
        self.likeness.blocks(units, run)?.inspect(|blocks| space.separate(blocks));
        let mut tally = search(units, &space, wanted, run)?;

        let mut estimate = with_unmatched(units, &tally.kept)?;
        let is_corrected = self.is_to_correct(units, &tally, &mut estimate)?;
        // Where the residuals tell the noise, the coordinates can make room for them.
        let by_residuals = is_corrected && self.variance_neighbours.is_none() && !self.for_sample;
        let space = (!by_residuals).then_some(space);
        for side in tally.sides.iter_mut().filter(|_| is_corrected) {
            let counts = [&tally.kept[..], &tally.uses];
            side.correction = Some(Correction::fit(units, 1 - side.arm, counts, run)?);
        }
        let gains = tally.gains(units.outcome());
        let matched = gains.values.len() as f64;
        let variance = self.variance(units, space, &tally, &gains, run)?;
        estimate.value = mean(&gains.values);
        estimate.standard_error = Some(variance.max(0.0).sqrt() / matched);
        let mut weights = std::mem::take(&mut tally.uses);
        weights.iter_mut().zip(&tally.kept).for_each(|(weight, kept)| *weight += kept);
        (estimate.influence, estimate.weights) = if is_corrected {
            (tally.take_influence(units.treatment(), estimate.value, matched), Some(weights))
        } else {
            Estimate::from_weights(units, weights).map(|plain| (plain.influence, plain.weights))?
        };
        Ok((estimate, tally))
    }

    /// Whether the bias is to be corrected. `estimate` gets a notice if it should be and cannot.
    fn is_to_correct(&self, units: &Units, tally: &Tally, estimate: &mut Estimate) -> Result<bool> {
        if !self.bias_correction.unwrap_or(self.likeness.distance != Distance::Exact) {
            return Ok(false);
        }
        let partners = tally.sides.iter().map(|side| tally.partners(units.treatment(), side.arm));
        let fewest = partners.min().unwrap_or_default();
        let terms = units.columns().len() + 1;
        if self.bias_correction.is_none() && fewest < PARTNERS_PER_TERM * terms {
            let text = format!(
                "only {fewest} units of an arm serve as matches, too few to correct for what the \
                 matches still differ in; check the balance"
            );
            estimate.notices.push(units.notice(NoticeKind::Assumption, &text));
            return Ok(false);
        } else if fewest <= terms {
            return Err(EffectError::NoResiduals { covariates: terms, units: fewest }.into());
        }
        Ok(true)
    }

    /// The variance of the sum of the `gains`. Without a `space`, the residuals tell the noise.
    fn variance(
        &self,
        units: &Units,
        space: Option<Space>,
        tally: &Tally,
        gains: &Gains,
        run: &Run,
    ) -> Result<f64> {
        let (level, for_sample) = (mean(&gains.values), self.for_sample);
        let spread: f64 = gains.values.iter().map(|gain| (gain - level).powi(2)).sum();
        let pooled = 0.5 * (spread + gains.among_partners) / gains.values.len() as f64;
        let noise = match (&space, self.variance_neighbours) {
            (None, _) => tally.noise_of_residuals(units.treatment()),
            (_, Some(0)) => {
                (0..units.count()).map(|at| pooled * tally.exposure(at, for_sample)).sum()
            }
            (Some(space), asked) => {
                let sources = (asked.unwrap_or(USUAL_VARIANCE_NEIGHBOURS), pooled);
                tally.noise_among_neighbours((space, units.outcome()), sources, for_sample, run)?
            }
        };
        Ok(if for_sample { noise } else { spread + noise })
    }
}

fn search(units: &Units, space: &Space, wanted: usize, run: &Run) -> Result<Tally> {
    let arms = units.arms();
    let mut sites = run.map(None, 2, 100 * units.count(), |arm| Ok(space.sites(&arms[arm])))?;
    let sites = [sites.remove(0), sites.remove(0)];
    drop(arms);
    let side = |arm: usize| {
        let search = Search { space, pool: &sites[1 - arm], wanted, reach: space.reach };
        Ok(Side { arm, links: search.links(&sites[arm], run)?, correction: None })
    };
    let sides = target_arms(units).map(side).collect::<Result<_>>()?;
    Ok(Tally::new(sites, sides, units))
}

impl EffectEstimator for Matching {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        Ok(self.solve(units, run)?.0)
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

use causalkin_core::{Control, Error, NoticeKind, Result, Run, control_setters};
use serde::Serialize;

use crate::estimator::answer;
use crate::slices::{norm, pick, positions_where};
use crate::units::{Outcome, SMALLEST_ARM};
use crate::{EffectEstimator, Estimand, Estimate, Study, Units};

const USUAL_STRATA: std::ops::RangeInclusive<usize> = 5..=1_000;

/// Compares the arms within strata of the propensity score, cut at its quantiles in the target.
///
/// The result's weights are the marginal mean weights, which give the same estimate. A stratum with
/// fewer than two units of an arm is merged with a neighbour, and a notice says so. The standard
/// error takes the strata as given, which errs on the wide side.
///
/// ```
/// # use causalkin_inference::{EffectEstimator, Stratification, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let study = Study::new(&laps, "boost", "energy");
/// let method = Stratification::new().strata(10);
/// assert!((method.fit(&study)?.estimate - 2.0).abs() < 0.2);
/// assert_eq!(method.describe(&study)?.len(), 10);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Stratification {
    strata: Option<usize>,
    control: Control,
}

/// The units whose propensity scores lie from `lowest_score` up to that of the next stratum.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stratum {
    /// 0 for the first stratum.
    pub lowest_score: f64,
    /// The number of controls and of treated.
    pub sizes: [usize; 2],
    /// The mean outcome of the controls and of the treated, or 0 for an arm without units.
    pub means: [f64; 2],
}

impl Stratum {
    fn targets(&self, estimand: Estimand) -> f64 {
        self.sizes[0] as f64 * estimand.target(0.0) + self.sizes[1] as f64 * estimand.target(1.0)
    }

    fn is_thin(&self, estimand: Estimand) -> bool {
        self.targets(estimand) > 0.0 && self.sizes.iter().any(|&size| size < SMALLEST_ARM)
    }

    /// Brings the means into the table's units.
    fn convert_means(&mut self, outcome: &Outcome) {
        for (mean, _) in self.means.iter_mut().zip(self.sizes).filter(|&(_, size)| size > 0) {
            *mean = outcome.origin + *mean * outcome.unit;
        }
    }

    fn add(&mut self, arm: usize, size: usize, mean: f64) {
        self.sizes[arm] += size;
        self.means[arm] += (mean - self.means[arm]) * size as f64 / self.sizes[arm].max(1) as f64;
    }
}

impl Stratification {
    /// As many strata as suit the data.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of strata; range 1 to 10,000. Default: the square root of the smaller arm's size,
    /// from 5 to 1,000, since a fixed number leaves a bias that more rows do not shrink.
    #[must_use]
    pub fn strata(self, strata: usize) -> Self {
        Self { strata: Some(strata), ..self }
    }

    control_setters!(control);

    /// The strata that a fit uses, after merging.
    ///
    /// # Errors
    /// As [`EffectEstimator::fit`].
    pub fn describe(&self, study: &Study) -> Result<Vec<Stratum>> {
        let run = self.control.start()?;
        answer(self, study, &run, |units| {
            let mut strata = occupied(&self.cut(units, &run)?.0);
            merge_thin(&mut strata, units.estimand());
            strata.iter_mut().for_each(|stratum| stratum.convert_means(&units.outcome));
            Ok(strata)
        })
    }

    /// The strata between the quantiles, and each unit's place among them.
    fn cut(&self, units: &Units, run: &Run) -> Result<(Vec<Stratum>, Vec<usize>)> {
        let usual = units.smaller_arm().isqrt().clamp(*USUAL_STRATA.start(), *USUAL_STRATA.end());
        let count = self.strata.unwrap_or(usual);
        Error::check_setting((1..=10_000).contains(&count), "strata", count, "from 1 to 10,000")?;
        let (scores, t) = (units.propensity(run)?.scores(), units.treatment());
        let is_target = |unit: usize| units.estimand().target(t[unit]) > 0.0;
        let mut sorted = pick(&scores, &positions_where(t.len(), is_target));
        // Scores are not negative, so their bits sort as they do.
        sorted.sort_unstable_by_key(|score| score.to_bits());
        let cuts: Vec<_> = (1..count).map(|cut| quantile(&sorted, cut, count)).collect();
        let place = |score: &f64| cuts.partition_point(|cut| cut <= score);
        let places: Vec<_> = scores.iter().map(place).collect();
        let starting_at = |&lowest_score: &f64| Stratum { lowest_score, ..Stratum::default() };
        let mut strata: Vec<_> = [0.0].iter().chain(&cuts).map(starting_at).collect();
        for ((&place, &t), &y) in places.iter().zip(t).zip(units.outcome()) {
            strata[place].add(usize::from(t > 0.0), 1, y);
        }
        Ok((strata, places))
    }
}

/// Those of `strata` that have units. Tied scores leave some without any.
fn occupied(strata: &[Stratum]) -> Vec<Stratum> {
    let mut kept: Vec<_> = strata.iter().copied().filter(|it| it.sizes != [0, 0]).collect();
    kept[0].lowest_score = 0.0;
    kept
}

/// The quantile `numerator / denominator`, interpolated linearly.
fn quantile(sorted: &[f64], numerator: usize, denominator: usize) -> f64 {
    let scaled = (sorted.len() - 1) * numerator;
    let (at, share) = (scaled / denominator, (scaled % denominator) as f64 / denominator as f64);
    sorted[at] + share * (sorted[(at + 1).min(sorted.len() - 1)] - sorted[at])
}

fn position(strata: &[Stratum], score: f64) -> usize {
    strata.partition_point(|stratum| stratum.lowest_score <= score) - 1
}

/// Merges each thin stratum with the neighbour towards the middle, where the scarce arm is commoner.
fn merge_thin(strata: &mut Vec<Stratum>, estimand: Estimand) {
    while strata.len() > 1
        && let Some(thin) = strata.iter().position(|stratum| stratum.is_thin(estimand))
    {
        let lower = if 2 * thin + 1 < strata.len() { thin } else { thin - 1 };
        let upper = strata.remove(lower + 1);
        (0..2).for_each(|arm| strata[lower].add(arm, upper.sizes[arm], upper.means[arm]));
    }
}

impl EffectEstimator for Stratification {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        let ((cut, places), estimand) = (self.cut(units, run)?, units.estimand());
        let mut strata = occupied(&cut);
        let before = strata.len();
        merge_thin(&mut strata, estimand);

        let (arm_sizes, size) = (units.arm_sizes(), units.target_size());
        // An arm's weight, its mean, and what turns a deviation from that into an influence.
        let terms = |stratum: &Stratum, arm: usize| {
            let (peers, sign) = (stratum.sizes[arm] as f64, [-1.0, 1.0][arm]);
            let share = stratum.targets(estimand) / size / peers;
            let inflation = (peers / (peers - 1.0).max(1.0)).sqrt();
            (share * arm_sizes[arm] as f64, stratum.means[arm], sign * share * inflation)
        };
        let merged = cut.iter().map(|part| &strata[position(&strata, part.lowest_score)]);
        let terms: Vec<_> = merged.map(|stratum| [0, 1].map(|arm| terms(stratum, arm))).collect();
        let of_unit = |((&place, &t), &y): ((&usize, &f64), &f64)| {
            let (weight, mean, factor) = terms[place][usize::from(t > 0.0)];
            (weight, factor * (y - mean))
        };
        let (weights, influence) =
            places.iter().zip(units.treatment()).zip(units.outcome()).map(of_unit).unzip();
        let mut estimate = Estimate::from_weights(units, weights)?;
        estimate.plug_in_standard_error =
            estimate.influence.replace(influence).as_deref().map(norm);
        if strata.len() < before {
            let text = format!(
                "strata with fewer than {SMALLEST_ARM} units of an arm were merged with their \
                 neighbours, which leaves {} of {before}",
                strata.len()
            );
            estimate.notices.push(units.notice(NoticeKind::ThinStratum, &text));
        }
        Ok(estimate)
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

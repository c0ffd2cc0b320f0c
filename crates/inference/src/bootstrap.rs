use causalkin_core::{
    Control, NoticeKind, Random, Result, Run, Stage, control_setters, resampled_rows,
};
use rand::RngExt;

use crate::refit::{check_refits, inner_run};
use crate::slices::group_count;
use crate::uncertainty::{Dependence, window_about_mean, window_for};
use crate::units::SMALLEST_ARM;
use crate::{EffectError, EffectEstimator, Estimand, Estimate, TreatmentKind, Units};

/// Gives any estimator a standard error, by fitting it again on resampled units.
///
/// It draws whole clusters if the study has them, and circular blocks of rows if it is
/// autocorrelated. Samples that allow no estimate are counted in a notice, up to one in five.
///
/// ```
/// # use causalkin_core::{Result, Run, Table};
/// # use causalkin_inference::{Bootstrap, EffectEstimator, Estimate, Study, Units};
/// struct Ratio; // a method without a formula for its error
///
/// impl EffectEstimator for Ratio {
///     fn estimate(&self, units: &Units, _: &Run) -> Result<Estimate> {
///         let sum = |arm: Vec<usize>| arm.iter().map(|&unit| units.outcome()[unit]).sum::<f64>();
///         let [control, treated] = units.arms().map(sum);
///         Ok(Estimate::new(treated / control))
///     }
/// }
///
/// let column = |period| (0..60).map(|row| f64::from(row % period)).collect::<Vec<_>>();
/// let table = Table::from_columns([("boost", column(2)), ("laps", column(7))])?;
/// let effect = Bootstrap::new(Ratio).seed(1).fit(&Study::new(&table, "boost", "laps"))?;
/// assert!(effect.standard_error.is_some());
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Bootstrap<E> {
    estimator: E,
    replicates: usize,
    control: Control,
}

impl<E: EffectEstimator> Bootstrap<E> {
    /// Resamples for `estimator`, and takes over its threads, deadline, observer and seed.
    pub fn new(estimator: E) -> Self {
        Self { control: estimator.control(), estimator, replicates: 200 }
    }

    /// The number of samples. Default 200; range 2 to 1,000,000.
    #[must_use]
    pub fn replicates(self, replicates: usize) -> Self {
        Self { replicates, ..self }
    }

    control_setters!(control);

    /// The estimate from one sample. The inner error says why this sample allows none.
    fn replicate(&self, sample: &Units, seed: u64) -> Result<Result<f64, EffectError>> {
        let estimate = || {
            if self.treatment_kind() == TreatmentKind::TwoArms {
                sample.check_arms(SMALLEST_ARM)?;
            }
            self.estimator.estimate(sample, &inner_run(&self.control, seed)?)
        };
        match estimate() {
            Ok(estimate) => Ok(Ok(estimate.value)),
            Err(error) => EffectError::of(&error).cloned().map(Err).ok_or(error),
        }
    }
}

impl<E: EffectEstimator> EffectEstimator for Bootstrap<E> {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        let replicates = self.replicates;
        check_refits("replicates", replicates)?;
        let mut estimate = self.estimator.estimate(units, run)?;
        let sampler = Sampler::new(units, &estimate);
        let results = run.map(Some(Stage::Bootstrap), replicates, usize::MAX, |index| {
            let mut random = run.random(index as u64);
            self.replicate(&units.select(&sampler.draw(&mut random)), random.random())
        })?;
        let draws = results.iter().flatten().map(|draw| draw * sampler.widening());
        let draws = estimate.draws.insert(draws.collect());
        if let Some(cause) = results.into_iter().find_map(Result::err).map(Box::new) {
            let failed = replicates - draws.len();
            let failures = EffectError::Bootstrap { failed, replicates, cause };
            if 5 * failed > replicates {
                return Err(failures.into());
            }
            estimate.notices.push(units.notice(NoticeKind::Trimmed, &failures.to_string()));
        }
        Ok(estimate)
    }

    fn treatment_kind(&self) -> TreatmentKind {
        self.estimator.treatment_kind()
    }

    fn estimand(&self, asked: Estimand) -> Option<Estimand> {
        self.estimator.estimand(asked)
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

enum Sampler {
    Blocks { count: usize, length: usize },
    Clusters(Vec<Vec<usize>>),
}

impl Sampler {
    fn new(units: &Units, estimate: &Estimate) -> Self {
        let count = units.count();
        match &units.dependence {
            Dependence::Independent => Self::Blocks { count, length: 1 },
            Dependence::Autocorrelated { window } => {
                let length = match &estimate.influence {
                    Some(influence) => window_for(influence, *window),
                    None => window_about_mean(units.outcome(), *window),
                };
                Self::Blocks { count, length }
            }
            Dependence::Clustered(clusters) => {
                let mut members = vec![Vec::new(); group_count(clusters)];
                clusters.iter().enumerate().for_each(|(unit, &at)| members[at].push(unit));
                Self::Clusters(members)
            }
        }
    }

    fn draw(&self, random: &mut Random) -> Vec<usize> {
        match *self {
            Self::Blocks { count, length } => resampled_rows(count, length, random).collect(),
            Self::Clusters(ref members) => (0..members.len())
                .flat_map(|_| &members[random.random_range(0..members.len())])
                .copied()
                .collect(),
        }
    }

    /// Samples of `k` pieces vary by `(k − 1) / k` of what fresh data would.
    fn widening(&self) -> f64 {
        let pieces = match self {
            Self::Blocks { count, length } => *count as f64 / *length as f64,
            Self::Clusters(members) => members.len() as f64,
        };
        (pieces / (pieces - 1.0)).sqrt()
    }
}

use causalkin_core::numerics::dot;
use causalkin_core::{Control, Result, Run, control_setters};

use super::nuisance::check_room;
use crate::linear::{FittedRow, Interacted};
use crate::slices::{norm, range};
use crate::{EffectError, EffectEstimator, Estimate, Units};

/// A row that is fitted exactly has no residual, and must not divide 0 by 0.
const LEAST_FREEDOM: f64 = 1e-8;
/// From this many rows for each column on, the mean leverage may serve for every row.
const LONG: usize = 2_500;
/// It does if even the worst leverages would change the variance by less than this share.
const MOST_HIDDEN: f64 = 0.02;

/// The treatment's coefficient in a least-squares fit of the outcome.
///
/// ```
/// # use causalkin_inference::{EffectEstimator, Regression, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let study = Study::new(&laps, "boost", "energy");
/// assert!((Regression::lin().fit(&study)?.estimate - 2.0).abs() < 0.2);
///
/// let unadjusted = Regression::new().fit(&study.covariates([""; 0]))?;
/// assert!(unadjusted.estimate > 2.5);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Regression {
    interactions: Interactions,
    variance: Variance,
    control: Control,
}

#[derive(Debug, Clone)]
enum Interactions {
    All,
    Of(Vec<String>),
}

impl Default for Interactions {
    fn default() -> Self {
        Self::Of(Vec::new())
    }
}

/// The variance that a [`Regression`] gives each residual `r`, of leverage `h`, with `k` columns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Variance {
    /// [`Hc2`](Self::Hc2), plus the sampling of the covariates along which the effect varies. The
    /// others give the error of the effect for exactly these covariate values. From 2,500 rows for
    /// each column on, it builds on [`Hc1`](Self::Hc1) if no row has enough influence for the two
    /// to differ by 1%.
    #[default]
    Population,
    /// `Σr² / (n − k)` for all rows alike.
    Classical,
    /// `r²`.
    Hc0,
    /// `r² · n / (n − k)`.
    Hc1,
    /// `r² / (1 − h)`.
    Hc2,
    /// `r² / (1 − h)²`.
    Hc3,
}

impl Regression {
    /// The treatment and the covariates alone, which assumes one effect for all units.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the product of the treatment with each covariate, centred on its mean in the target,
    /// which lets the effect vary. Lin (2013), Annals of Applied Statistics 7.
    pub fn lin() -> Self {
        Self { interactions: Interactions::All, ..Self::default() }
    }

    /// Adds such products for these covariates only.
    #[must_use]
    pub fn interactions(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { interactions: Interactions::Of(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// The kind of standard error. Default: [`Variance::Population`].
    #[must_use]
    pub fn variance(self, variance: Variance) -> Self {
        Self { variance, ..self }
    }

    control_setters!(control);

    /// The positions of the covariates along which the effect may vary.
    fn interacting(&self, units: &Units) -> Result<Vec<usize>> {
        match &self.interactions {
            Interactions::All => check_room(units).map(|()| (0..units.columns().len()).collect()),
            Interactions::Of(names) => units.positions_of(names),
        }
    }
}

impl Variance {
    fn needs_leverages(self) -> bool {
        matches!(self, Self::Population | Self::Hc2 | Self::Hc3)
    }

    /// The factor that turns a residual into an estimate of its row's deviation, as a function of
    /// the row's leverage. `free_share` is `(n − k) / n`.
    fn inflation(self, free_share: f64) -> impl Fn(f64) -> f64 + Copy {
        let for_all = if self == Self::Hc0 { 1.0 } else { free_share.sqrt().recip() };
        #[inline(always)]
        move |leverage| {
            let freedom = (1.0 - leverage).max(LEAST_FREEDOM);
            match self {
                Self::Classical | Self::Hc0 | Self::Hc1 => for_all,
                Self::Population | Self::Hc2 => freedom.sqrt().recip(),
                Self::Hc3 => freedom.recip(),
            }
        }
    }
}

/// Whether no row has so large a part in a sum of squares that its leverage could matter. The
/// leverages sum to the `rank`, and each hides that share of its row's variance.
fn is_spread_out(parts: &[f64], rank: usize) -> bool {
    let (low, high) = range(parts);
    rank as f64 * high.max(-low).powi(2) < MOST_HIDDEN * dot(parts, parts)
}

impl EffectEstimator for Regression {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        let (columns, count) = ([units.treatment(), units.outcome()], units.count());
        let model = Interacted::fit(units.design(), columns, &self.interacting(units)?, run)?;
        if model.rank() >= count {
            let covariates = model.width() - 2;
            return Err(EffectError::NoResiduals { covariates, units: count }.into());
        }
        let (variance, estimand) = (self.variance, units.estimand());
        let contrast = model.mean_effect([0.0, 1.0].map(|t| estimand.target(t)));
        let (value, unit_error) = model.evaluate(&contrast);

        let free_share = (count - model.rank()) as f64 / count as f64;
        // Only the population's effect is uncertain through the covariates that were drawn.
        let sampling = f64::from(variance == Variance::Population) / units.target_size();
        let rows = |variance: Variance| {
            let inflation = variance.inflation(free_share);
            model.map_rows(
                &contrast,
                variance.needs_leverages(),
                #[inline(always)]
                move |FittedRow { treatment, residual, effect, share, hat }| {
                    let deviation = residual * inflation(hat);
                    let spread = estimand.target(treatment) * (effect - value);
                    [share * deviation + sampling * spread, share]
                },
                run,
            )
        };
        // Leverages are half of the work, and a long table seldom needs them.
        let is_long = variance == Variance::Population && count >= LONG * model.rank();
        let quick = is_long.then(|| rows(Variance::Hc1)).transpose()?;
        let [influence, _] = match quick {
            Some(columns) if columns.iter().all(|parts| is_spread_out(parts, model.rank())) => {
                columns
            }
            _ => rows(variance)?,
        };
        let mut estimate = Estimate { influence: Some(influence), ..Estimate::new(value) };
        if variance == Variance::Classical {
            let [residuals] = model.map_rows(&contrast, false, |row| [row.residual], run)?;
            let freedom = (count - model.rank()) as f64;
            estimate.standard_error = Some(unit_error * norm(&residuals) / freedom.sqrt());
        }
        Ok(estimate)
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

use causalkin_core::{Control, Result, Run, control_setters};

use super::nuisance::check_room;
use crate::linear::{FittedRow, Interacted};
use crate::slices::norm;
use crate::{EffectError, EffectEstimator, Estimate, Units};

/// A row that is fitted exactly has no residual, and must not divide 0 by 0.
const LEAST_FREEDOM: f64 = 1e-8;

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
    /// others give the error of the effect for exactly these covariate values.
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

    /// The factor that turns a residual into an estimate of its row's deviation. `free_share` is
    /// `(n − k) / n`.
    #[inline(always)]
    fn inflation(self, leverage: f64, free_share: f64) -> f64 {
        let freedom = match self {
            Self::Hc0 => 1.0,
            Self::Classical | Self::Hc1 => free_share,
            Self::Population | Self::Hc2 | Self::Hc3 => (1.0 - leverage).max(LEAST_FREEDOM),
        };
        1.0 / if self == Self::Hc3 { freedom } else { freedom.sqrt() }
    }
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
        let [influence, deviations] = model.map_rows(
            &contrast,
            variance.needs_leverages(),
            #[inline(always)]
            move |FittedRow { treatment, residual, effect, share, hat }| {
                let deviation = residual * variance.inflation(hat, free_share);
                let spread = estimand.target(treatment) * (effect - value);
                [share * deviation + sampling * spread, deviation]
            },
            run,
        )?;
        let classical = unit_error * norm(&deviations) / (count as f64).sqrt();
        Ok(Estimate {
            standard_error: (variance == Variance::Classical).then_some(classical),
            influence: Some(influence),
            ..Estimate::new(value)
        })
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}

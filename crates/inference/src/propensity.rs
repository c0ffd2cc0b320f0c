use causalkin_core::numerics::dot;
use causalkin_core::{Result, Run};
use serde::Serialize;

use crate::covariate::Values;
use crate::linear::{Fit, LogLoss, Problem, expit, factor_of};
use crate::prepare::separation;
use crate::{Covariate, EffectError, LinkFunction, Units};

/// Each unit's chance of being treated, by logistic regression on the covariates without a penalty.
///
/// ```
/// # use causalkin_core::{Control, Table};
/// # use causalkin_inference::Study;
/// let table = Table::from_columns([
///     ("wet", [0., 0., 0., 0., 1., 1., 1., 1.]),
///     ("slow", [0., 0., 0., 1., 0., 1., 1., 1.]),
///     ("slip", [1., 2., 1., 0., 9., 4., 5., 3.]),
/// ])?;
/// let run = Control::default().start()?;
/// let units = Study::new(&table, "slow", "slip").units(&run)?;
/// assert!((units.propensity(&run)?.scores()[7] - 0.75).abs() < 1e-12);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Propensity {
    pub(crate) fit: Fit,
    logits: Vec<f64>,
    units: Described,
}

/// What the coefficients and the likelihood need of the units, shared with them.
#[derive(Debug, Clone)]
struct Described {
    columns: Vec<Covariate>,
    treatment: Values,
}

/// A term of the log-odds of treatment, in the table's units.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The covariate's name, or `intercept`.
    pub name: String,
    /// The change of the log-odds for each unit of the covariate.
    pub value: f64,
    /// For independent rows.
    pub standard_error: f64,
}

impl Propensity {
    /// The outer error stops this run; the inner one holds for these units for good.
    pub(crate) fn fit(units: &Units, run: &Run) -> Result<Result<Self, EffectError>> {
        let design = units.design();
        let fit = Problem::new(&design, LogLoss, units.treatment(), run)
            .solution_from(units.sketch(run)?)?;
        let [logits] = design.predict(LinkFunction::Identity, [&fit.coefficients], run)?;
        if let Some(direction) = &fit.escape {
            return Ok(Err(separation(units, direction, &logits)));
        }
        let (columns, treatment) = (units.columns.clone(), units.treatments[0].clone());
        Ok(Ok(Self { fit, logits, units: Described { columns, treatment } }))
    }

    /// Each unit's log-odds of being treated.
    pub fn logits(&self) -> &[f64] {
        &self.logits
    }

    /// Each unit's probability of being treated.
    pub fn scores(&self) -> Vec<f64> {
        LinkFunction::Logit.means(self.logits.clone())
    }

    /// The log-likelihood of the treatments.
    pub fn log_likelihood(&self) -> f64 {
        let pairs = self.logits.iter().zip(self.units.treatment.iter());
        pairs.map(|(logit, t)| expit((2.0 * t - 1.0) * logit).ln()).sum()
    }

    /// The intercept, then a coefficient for each of [`Units::columns`].
    pub fn coefficients(&self) -> Vec<Coefficient> {
        let columns = &self.units.columns;
        let at_zero = columns.iter().map(|column| column.scale.apply(0.0));
        let intercept: Vec<_> = std::iter::once(1.0).chain(at_zero).collect();
        let slopes = columns.iter().enumerate().map(|(position, column)| {
            let mut only = vec![0.0; intercept.len()];
            only[position + 1] = 1.0;
            self.term(column.name(), &only, factor_of(column.scale))
        });
        std::iter::once(self.term("intercept".into(), &intercept, 1.0)).chain(slopes).collect()
    }

    fn term(&self, name: String, contrast: &[f64], factor: f64) -> Coefficient {
        let value = factor * dot(contrast, &self.fit.coefficients);
        let standard_error = factor * self.fit.curvature.inverse_form(contrast).sqrt();
        Coefficient { name, value, standard_error }
    }
}

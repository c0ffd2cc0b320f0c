//! The units' propensity score, which is fitted no further than it is needed, and only once.

use std::borrow::Cow;
use std::sync::OnceLock;

use causalkin_core::{Result, Run};

use super::Units;
use crate::linear::{LogLoss, Problem, Sketch};
use crate::{EffectError, LinkFunction, Propensity};

/// The stages of the fit that have been asked for.
#[derive(Debug, Clone, Default)]
pub(crate) struct Score {
    sketch: OnceLock<Option<Sketch>>,
    close_logits: OnceLock<Option<Vec<f64>>>,
    fitted: OnceLock<Result<Propensity, EffectError>>,
}

impl Units {
    /// The logistic propensity score. It is fitted once.
    ///
    /// # Errors
    /// If the covariates separate the arms.
    pub fn propensity(&self, run: &Run) -> Result<&Propensity> {
        let fitted = remembered(&self.score.fitted, || Propensity::fit(self, run))?;
        fitted.as_ref().map_err(|error| error.clone().into())
    }

    /// Where that fit starts.
    pub(crate) fn sketch(&self, run: &Run) -> Result<Option<&Sketch>> {
        let sketch = || Problem::new(&self.design(), LogLoss, self.treatment(), run).sketch();
        Ok(remembered(&self.score.sketch, sketch)?.as_ref())
    }

    /// The log-odds of treatment, to within their sampling error. On a long table that often spares
    /// most of the fit.
    pub(crate) fn rough_logits(&self, run: &Run) -> Result<&[f64]> {
        let close = || match self.sketch(run)? {
            Some(sketch) => {
                Problem::new(&self.design(), LogLoss, self.treatment(), run).close_sums(sketch)
            }
            None => Ok(None),
        };
        match remembered(&self.score.close_logits, close)? {
            Some(logits) => Ok(logits),
            None => Ok(self.propensity(run)?.logits()),
        }
    }

    /// The log-odds of treatment, with a slight penalty where that keeps a few of them finite.
    pub(crate) fn finite_logits(&self, run: &Run) -> Result<Cow<'_, [f64]>> {
        match self.propensity(run) {
            Err(error)
                if matches!(EffectError::of(&error), Some(EffectError::Separation { .. })) =>
            {
                let design = self.design();
                let line = design.fit(LinkFunction::Logit, self.treatment(), run)?.coefficients;
                design.predict(LinkFunction::Identity, [&line], run).map(|[logits]| logits.into())
            }
            fitted => Ok(fitted?.logits().into()),
        }
    }
}

/// What `cell` holds, after `make` has filled it if need be.
fn remembered<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(known) => Ok(known),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

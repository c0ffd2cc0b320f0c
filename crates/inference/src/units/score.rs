//! The units' propensity score, which is fitted no further than it is needed, and only once.

use std::borrow::Cow;
use std::sync::OnceLock;

use causalkin_core::{Result, Run};

use super::Units;
use crate::linear::{LogLoss, Problem, Sketch};
use crate::{EffectError, LinkFunction, Propensity};

impl Units {
    /// The logistic propensity score. It is fitted once.
    ///
    /// # Errors
    /// If the covariates separate the arms.
    pub fn propensity(&self, run: &Run) -> Result<&Propensity> {
        let fitted = remembered(&self.propensity, || Propensity::fit(self, run))?;
        fitted.as_ref().map_err(|error| error.clone().into())
    }

    /// The first half of that fit, on a long table.
    pub(crate) fn sketch(&self, run: &Run) -> Result<Option<&Sketch>> {
        let sketch = || Problem::new(&self.design(), LogLoss, self.treatment(), run).sketch();
        Ok(remembered(&self.sketch, sketch)?.as_ref())
    }

    /// Fails as [`Self::propensity`] does, but spares the rest of the fit after a close sketch.
    pub(crate) fn rough_score(&self, run: &Run) -> Result<RoughScore<'_>> {
        Ok(match self.sketch(run)?.and_then(Sketch::coefficients) {
            Some(line) => RoughScore::Sketched(line),
            None => RoughScore::Fitted(self.propensity(run)?),
        })
    }

    /// The log-odds of treatment, well within their sampling error.
    pub(crate) fn rough_logits(&self, run: &Run) -> Result<Cow<'_, [f64]>> {
        match self.rough_score(run)? {
            RoughScore::Sketched(line) => self.logits_of(line, run),
            RoughScore::Fitted(score) => Ok(score.logits().into()),
        }
    }

    /// The log-odds of treatment, with a slight penalty where that keeps a few of them finite.
    pub(crate) fn finite_logits(&self, run: &Run) -> Result<Cow<'_, [f64]>> {
        match self.propensity(run) {
            Err(error)
                if matches!(EffectError::of(&error), Some(EffectError::Separation { .. })) =>
            {
                let fit = self.design().fit(LinkFunction::Logit, self.treatment(), run)?;
                self.logits_of(&fit.coefficients, run)
            }
            fitted => Ok(fitted?.logits().into()),
        }
    }

    fn logits_of(&self, line: &[f64], run: &Run) -> Result<Cow<'static, [f64]>> {
        let [logits] = self.design().predict(LinkFunction::Identity, [line], run)?;
        Ok(logits.into())
    }
}

/// A score that is good enough to judge the overlap by.
pub(crate) enum RoughScore<'a> {
    Sketched(&'a [f64]),
    Fitted(&'a Propensity),
}

/// What `cell` holds, after `make` has filled it if need be.
fn remembered<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(known) => Ok(known),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

use std::fmt;

use causalkin_core::Result;
use serde::Serialize;

use crate::moments::mean_and_deviation;
use crate::{Action, ModelError, Scm, Simulation};

/// What an action really does to an outcome: the difference between two worlds with the same noise.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TrueEffect {
    /// The outcome's name.
    pub outcome: String,
    /// The effect in each row that the same simulation samples.
    pub individual: Vec<f64>,
    /// The mean of those.
    pub average: f64,
    /// The Monte Carlo error of the average. A lagged model needs two episodes for it.
    pub standard_error: Option<f64>,
    /// The effect at each step, averaged over the episodes.
    pub by_step: Vec<f64>,
}

impl Simulation<'_> {
    /// The effect on `outcome` of the actions `treated`, against the actions `control`.
    ///
    /// ```
    /// # use causalkin_scm::{Action, Equation, Scm};
    /// let speed = Equation::new("speed").linear([("speed", 1, 0.5), ("force", 1, 2.0)]);
    /// let cart = Scm::new([Equation::new("force"), speed])?;
    /// let kick = Action::shift("force", 1.0).during(0..1);
    /// let effect = cart.simulation().effect("speed", [kick], [], 4)?;
    /// assert!(effect.by_step.iter().zip([0.0, 2.0, 1.0, 0.5]).all(|(a, b)| (a - b).abs() < 1e-12));
    /// # Ok::<(), causalkin_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Scm::under`] and [`Self::series`].
    pub fn effect(
        &self,
        outcome: &str,
        treated: impl IntoIterator<Item = Action>,
        control: impl IntoIterator<Item = Action>,
        rows: usize,
    ) -> Result<TrueEffect> {
        let index = self.scm.index_of(outcome, || "the outcome".into())?;
        let (mut treated, mut control) = (self.scm.under(treated)?, self.scm.under(control)?);
        // The worlds must warm up alike.
        let max_lag = treated.max_lag.max(control.max_lag);
        (treated.max_lag, control.max_lag) = (max_lag, max_lag);
        let columns = |scm: &Scm| {
            let world = Simulation { scm, ..self.clone() };
            world.columns(&world.layout(rows)?)
        };
        let mut individual = columns(&treated)?[index].to_vec();
        let bases = columns(&control)?.swap_remove(index);
        individual.iter_mut().zip(&*bases).for_each(|(effect, base)| *effect -= base);
        if !individual.iter().all(|effect| effect.is_finite()) {
            let what = format!("the effect on `{outcome}`");
            return Err(ModelError::TooLarge { what, limit: "a 64-bit number" }.into());
        }

        let mut by_step = vec![0.0; rows];
        for episode in individual.chunks(rows) {
            by_step.iter_mut().zip(episode).for_each(|(sum, e)| *sum += e / self.episodes as f64);
        }
        let independent = individual.chunks(if max_lag == 0 { 1 } else { rows });
        let means: Vec<_> = independent.map(|unit| mean_and_deviation(unit).0).collect();
        let (average, deviation) = mean_and_deviation(&means);
        let standard_error =
            (means.len() > 1).then(|| deviation / (means.len() as f64 - 1.0).sqrt());
        Ok(TrueEffect { outcome: outcome.into(), individual, average, standard_error, by_step })
    }
}

impl fmt::Display for TrueEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "true average effect on {}: {:+.4e}", self.outcome, self.average)?;
        self.standard_error.map_or(Ok(()), |error| write!(f, " (Monte Carlo error {error:.1e})"))
    }
}

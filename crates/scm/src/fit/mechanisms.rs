//! The two kinds of fitted mechanism: for amounts and angles, and for categories.

use causalkin_core::{Result, Run};

use super::curve::Curve;
use super::dial::Dial;
use super::extent::Units;
use super::sample::Sample;
use super::solve::{Loss, logistic};
use crate::mechanism::{level_at, noise_of_level};
use crate::{Abduction, Mechanism, Noise};

/// A curve plus noise.
pub(super) struct Regression {
    curve: Curve,
    units: Units,
    dial: Option<Dial>,
}

impl Regression {
    /// Starts from the `straight` fit of `sample`. Writes its residuals, in units of [`Self::spread`].
    pub fn fit(
        sample: &Sample,
        straight: Curve,
        dial: Option<Dial>,
        linear: bool,
        residuals: &mut [f64],
        run: &Run,
    ) -> Result<Self> {
        let turns = dial.as_ref().map(|dial| dial.turns(sample));
        let (sample, straight) = match &turns {
            Some(turns) => (turns, Curve::straight(turns, Loss::Squares, run)?),
            None => (sample, straight),
        };
        let curve = straight.refined(sample, Loss::Squares, linear, run)?;
        curve.write_residuals(sample, residuals);
        Ok(Self { curve, units: sample.units, dial })
    }

    pub fn spread(&self) -> f64 {
        self.units.spread
    }
}

impl Mechanism for Regression {
    fn value(&self, causes: &[f64], noise: f64) -> f64 {
        let amount = self.units.restore(self.curve.at(causes)) + noise;
        self.dial.as_ref().map_or(amount, |dial| dial.angle(amount, |cause| causes[cause]))
    }

    fn abduce(&self, causes: &[f64], value: f64) -> Abduction {
        let amount =
            self.dial.as_ref().map_or(value, |dial| dial.turn(value, |cause| causes[cause]));
        Abduction::Exactly(amount - self.units.restore(self.curve.at(causes)))
    }
}

/// A chain of logistic curves, each for one level against all later ones.
pub(super) struct Classifier {
    /// The rarest first, so that each curve is fitted against the commonest.
    levels: Vec<f64>,
    curves: Vec<Curve>,
}

impl Classifier {
    pub fn fit(sample: &Sample, levels: &[f64], linear: bool, run: &Run) -> Result<Self> {
        let mut levels = levels.to_vec();
        levels.sort_by_cached_key(|&level| sample.target.iter().filter(|&&v| v == level).count());
        let (mut rows, mut curves): (Vec<_>, _) = ((0..sample.rows()).collect(), Vec::new());
        for &level in &levels[..levels.len() - 1] {
            let target = rows.iter().map(|&row| f64::from(sample.target[row] == level)).collect();
            let stage = Sample { target, units: Units::UNCHANGED, ..sample.subset(&rows) };
            let straight = Curve::straight(&stage, Loss::Logistic, run)?;
            curves.push(straight.refined(&stage, Loss::Logistic, linear, run)?);
            rows.retain(|&row| sample.target[row] != level);
        }
        Ok(Self { levels, curves })
    }

    /// The probability of each level. They are NaN for a category that was never seen.
    fn chances(&self, causes: &[f64]) -> impl Iterator<Item = f64> {
        let shares = self.curves.iter().map(|curve| logistic(curve.at(causes))).chain([1.0]);
        shares.scan(1.0, |rest, share| {
            let chance = *rest * share;
            *rest -= chance;
            Some(chance)
        })
    }
}

impl Mechanism for Classifier {
    fn value(&self, causes: &[f64], noise: f64) -> f64 {
        level_at(self.chances(causes), noise).map_or(f64::NAN, |level| self.levels[level])
    }

    fn abduce(&self, causes: &[f64], value: f64) -> Abduction {
        let level = self.levels.iter().position(|&level| level == value);
        level.map_or(Abduction::Impossible, |level| noise_of_level(self.chances(causes), level))
    }

    fn default_noise(&self) -> Noise {
        Noise::uniform(0.0, 1.0)
    }
}

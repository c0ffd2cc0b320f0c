use std::fmt;
use std::sync::Arc;

use causalkin_core::Values;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::Distribution;

use crate::stream::Stream;

type Fill = dyn Fn(&mut Xoshiro256PlusPlus, &mut [f64]) + Send + Sync;

/// The law of a variable's own noise, which is drawn afresh for each row.
///
/// ```
/// # use causalkin_scm::{Equation, Noise, Scm, rand_distr::Exp1};
/// let wait = Equation::new("wait").noise(Noise::new(Exp1).scaled(0.2).shifted(1.0));
/// assert!(Scm::new([wait])?.sample(50, 0)?.column("wait")?.iter().all(|&wait| wait >= 1.0));
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Noise {
    law: Law,
    scale: f64,
    shift: f64,
}

#[derive(Clone)]
enum Law {
    Normal,
    Uniform,
    Other(Arc<Fill>),
}

impl Noise {
    /// Any distribution of `rand_distr`, or one of your own.
    pub fn new(law: impl Distribution<f64> + Send + Sync + 'static) -> Self {
        Self::filling(move |stream, out| out.fill_with(|| law.sample(stream)))
    }

    /// Gaussian noise.
    pub fn normal(mean: f64, deviation: f64) -> Self {
        Self { law: Law::Normal, scale: deviation, shift: mean }
    }

    /// Noise spread evenly from `low` up to `high`.
    pub fn uniform(low: f64, high: f64) -> Self {
        Self { law: Law::Uniform, scale: high - low, shift: low }
    }

    /// Always `value`, for a variable that its causes fix.
    pub fn constant(value: f64) -> Self {
        Self::normal(value, 0.0)
    }

    /// Draws from `values` with replacement. There must be at least one, and all must be finite.
    pub fn resampled(values: impl Into<Vec<f64>>) -> Self {
        let values: Vec<f64> = values.into();
        if values.is_empty() || !values.iter().all(|value| value.is_finite()) {
            return Self::constant(f64::NAN);
        }
        Self::among_first(values.len(), values.into())
    }

    /// Draws from the first `count` of `values`, of which there is at least one.
    pub(crate) fn among_first(count: usize, values: Values) -> Self {
        Self::filling(move |stream, out| {
            let values = &values[..count];
            out.fill_with(|| values[stream.random_range(0..count)]);
        })
    }

    /// This noise times `factor`, which must not be negative.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        Self { scale: self.scale * factor, shift: self.shift * factor, ..self }
    }

    /// This noise plus `amount`.
    #[must_use]
    pub fn shifted(self, amount: f64) -> Self {
        Self { shift: self.shift + amount, ..self }
    }

    fn filling(fill: impl Fn(&mut Xoshiro256PlusPlus, &mut [f64]) + Send + Sync + 'static) -> Self {
        Self { law: Law::Other(Arc::new(fill)), scale: 1.0, shift: 0.0 }
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.scale >= 0.0 && self.scale.is_finite() && self.shift.is_finite()
    }

    pub(crate) fn as_constant(&self) -> Option<f64> {
        (self.scale == 0.0).then_some(self.shift)
    }

    pub(crate) fn is_uniform(&self) -> bool {
        matches!(self.law, Law::Uniform)
    }

    pub(crate) fn fill(&self, stream: &mut Stream, out: &mut [f64]) {
        let Self { scale, shift, .. } = *self;
        match &self.law {
            _ if scale == 0.0 => out.fill(shift),
            Law::Normal => stream.fill_normal(shift, scale, out),
            Law::Uniform => out.fill_with(|| shift + scale * stream.random.random::<f64>()),
            Law::Other(fill) => {
                fill(&mut stream.random, out);
                out.iter_mut().for_each(|value| *value = shift + scale * *value);
            }
        }
    }

    pub(crate) fn draw(&self, stream: &mut Stream) -> f64 {
        let mut value = [0.0];
        self.fill(stream, &mut value);
        value[0]
    }

    /// The same law, neither scaled nor shifted.
    pub(crate) fn standard(&self) -> Self {
        Self { law: self.law.clone(), scale: 1.0, shift: 0.0 }
    }

    /// What this noise gives where its [standard](Self::standard) form gives `draw`.
    pub(crate) fn placed(&self, draw: f64) -> f64 {
        self.as_constant().unwrap_or(self.shift + self.scale * draw)
    }

    pub(crate) fn has_law_of(&self, other: &Self) -> bool {
        match (&self.law, &other.law) {
            (Law::Other(a), Law::Other(b)) => Arc::ptr_eq(a, b),
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        }
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.has_law_of(other) && (self.scale, self.shift) == (other.scale, other.shift)
    }

    /// What `other` gives on the draw that made this noise give `value`, if that can be told.
    pub(crate) fn carry(&self, value: f64, other: &Self) -> Option<f64> {
        if self.is(other) {
            return Some(value);
        }
        let rescaled = || other.shift + other.scale * ((value - self.shift) / self.scale);
        other.as_constant().or((self.has_law_of(other) && self.scale > 0.0).then(rescaled))
    }
}

impl fmt::Debug for Noise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scale, shift, .. } = *self;
        match self.law {
            _ if scale == 0.0 => write!(f, "{shift}"),
            Law::Normal => write!(f, "normal({shift}, {scale})"),
            Law::Uniform => write!(f, "uniform({shift}, {})", shift + scale),
            Law::Other(_) => f.write_str("noise"),
        }
    }
}

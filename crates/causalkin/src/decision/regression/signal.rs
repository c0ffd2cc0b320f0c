//! The numbers that a regression reads from a column.

use std::f64::consts::TAU;
use std::sync::OnceLock;

use causalkin_core::numerics::{Scale, dot, finite, vectorised};

use crate::decision::question::Cleaned;

/// Half of the curves' detail lies within this many deviations of the mean.
const SPREAD: f64 = 2.0;

/// One way to read a number from a value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reading {
    Amount,
    Is(f64),
    Sine(f64),
    Cosine(f64),
}

impl Reading {
    /// An indicator for each level but the first, or else the amount and an angle's direction.
    pub fn all(data: &Cleaned, variable: usize) -> Vec<Self> {
        match (data.levels(variable), data.period(variable)) {
            (Some(levels), _) => levels.into_iter().skip(1).map(Self::Is).collect(),
            (None, Some(period)) => vec![Self::Amount, Self::Sine(period), Self::Cosine(period)],
            (None, None) => vec![Self::Amount],
        }
    }

    pub fn of(self, values: &[f64]) -> Vec<f64> {
        match self {
            Self::Amount => values.to_vec(),
            _ => values.iter().map(|&value| self.at(value)).collect(),
        }
    }

    pub fn at(self, value: f64) -> f64 {
        match self {
            Self::Is(level) if finite(value) => f64::from(value == level),
            Self::Sine(period) => (value * TAU / period).sin(),
            Self::Cosine(period) => (value * TAU / period).cos(),
            _ => value,
        }
    }
}

/// Brings some values to mean 0 and variance 1, whatever their offset and units.
#[derive(Debug, Clone, Copy)]
pub struct Standard {
    scale: Scale,
    factor: f64,
}

impl Standard {
    pub fn of(values: &[f64]) -> Self {
        let (scale, mut block, mut squares) = (Scale::of(values), [0.0; 512], 0.0);
        for part in values.chunks(block.len()) {
            let block = &mut block[..part.len()];
            scale.apply_all(part, block);
            squares += dot(block, block);
        }
        let factor = if squares > 0.0 { (values.len() as f64 / squares).sqrt() } else { 0.0 };
        Self { scale, factor }
    }

    /// The size of a standard unit in the values' own.
    pub fn unit(self) -> f64 {
        self.scale.mean_and_unit().map_or(0.0, |(_, unit)| unit / self.factor)
    }

    /// A missing value becomes 0.
    #[inline(always)]
    pub fn at(self, value: f64) -> f64 {
        self.scale.apply(value) * self.factor
    }

    pub fn apply(self, values: &mut [f64]) {
        vectorised(
            #[inline(always)]
            || values.iter_mut().for_each(|value| *value = self.at(*value)),
        );
    }
}

/// A standardised column, with a value in every row.
pub struct Signal {
    pub values: Vec<f64>,
    /// Whether it may have curves, or else a line says all.
    pub bends: bool,
    /// The share of the rows that hold its variance.
    moving: f64,
    squeezed: OnceLock<Vec<f64>>,
}

impl Signal {
    pub fn new(mut values: Vec<f64>, standard: Standard, bends: bool) -> Self {
        standard.apply(&mut values);
        Self { values, bends, moving: 1.0, squeezed: OnceLock::new() }
    }

    /// For a signal that rests but for this share of the rows.
    pub fn moving_in(self, moving: f64) -> Self {
        Self { moving, ..self }
    }

    /// Other `values` of the same signal, which get the same curves.
    pub fn with_values(&self, values: Vec<f64>, standard: Standard) -> Self {
        Self::new(values, standard, self.bends).moving_in(self.moving)
    }

    /// The values squeezed smoothly into (−1, 1), where curves are polynomials. The detail follows
    /// the deviation of the rows that move.
    pub fn squeezed(&self) -> &[f64] {
        self.squeezed.get_or_init(|| {
            let (mut values, width) = (self.values.clone(), SPREAD * SPREAD / self.moving);
            vectorised(
                #[inline(always)]
                || values.iter_mut().for_each(|z| *z /= (*z * *z + width).sqrt()),
            );
            values
        })
    }
}

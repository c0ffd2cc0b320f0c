//! The numbers that a regression reads from a column.

use std::f64::consts::TAU;
use std::sync::OnceLock;

use causalkin_core::numerics::{Scale, dot, finite, vectorised};

use crate::decision::question::Cleaned;

/// Half of the curves' detail lies within this many deviations of the mean.
const SPREAD: f64 = 2.0;

/// Curves of the treatment end this share of the rows, and at least this many, from each extreme.
const TAIL: (f64, usize) = (0.01, 15);
/// That holds only for a tail that is this many deviations long.
const LONG_TAIL: f64 = 0.25;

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
    /// Its curves are flat beyond these values.
    ends: [f64; 2],
    squeezed: OnceLock<Vec<f64>>,
}

impl Signal {
    pub fn new(mut values: Vec<f64>, standard: Standard, bends: bool) -> Self {
        standard.apply(&mut values);
        Self { values, bends, moving: 1.0, ends: [f64::MIN, f64::MAX], squeezed: OnceLock::new() }
    }

    /// For the treatment, which rests but for the share `moving` of the rows.
    ///
    /// An action takes it past its few extreme rows, where fine curves would swing freely. So they
    /// end before those rows, as a natural spline's do, and the line goes on alone.
    pub fn acted_on(mut self, moving: f64) -> Self {
        let tail = ((TAIL.0 * self.values.len() as f64) as usize).max(TAIL.1);
        if self.bends && moving == 1.0 && self.values.len() > 10 * tail {
            let mut values = self.values.clone();
            for (end, sign) in self.ends.iter_mut().zip([1.0, -1.0]) {
                let (outer, &mut knot, _) =
                    values.select_nth_unstable_by(tail, |a, b| (sign * a).total_cmp(&(sign * b)));
                if outer.iter().any(|value| (value - knot).abs() > LONG_TAIL) {
                    *end = knot;
                }
            }
        }
        Self { moving, ..self }
    }

    /// Other `values` of the same signal, which get the same curves.
    pub fn with_values(&self, values: Vec<f64>, standard: Standard) -> Self {
        Self { moving: self.moving, ends: self.ends, ..Self::new(values, standard, self.bends) }
    }

    /// The values squeezed smoothly into (−1, 1), where curves are polynomials. The detail follows
    /// the deviation of the rows that move.
    pub fn squeezed(&self) -> &[f64] {
        self.squeezed.get_or_init(|| {
            let (mut values, width) = (self.values.clone(), SPREAD * SPREAD / self.moving);
            let [low, high] = self.ends;
            vectorised(
                #[inline(always)]
                || {
                    for value in &mut values {
                        let z = value.max(low).min(high);
                        *value = z / (z * z + width).sqrt();
                    }
                },
            );
            values
        })
    }
}

//! The terms that a fitted function is a weighted sum of.

use std::borrow::Cow;
use std::f64::consts::TAU;

use causalkin_core::numerics::one_if;

use super::extent::{Extent, Units};

/// A way to read a number from a cause.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Amount(Units),
    Is(f64),
    Sine { period: f64 },
    Cosine { period: f64 },
}

impl Reading {
    /// A full turn, if it reads a direction.
    pub fn period(self) -> Option<f64> {
        match self {
            Self::Sine { period } | Self::Cosine { period } => Some(period),
            Self::Amount(_) | Self::Is(_) => None,
        }
    }

    pub fn of(self, value: f64) -> f64 {
        match self {
            Self::Amount(units) => units.reduce(value),
            Self::Is(level) => f64::from(value == level),
            Self::Sine { period } => (value * (TAU / period)).sin(),
            Self::Cosine { period } => (value * (TAU / period)).cos(),
        }
    }
}

/// A reading of one cause, with the range that was seen.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Coordinate {
    pub cause: usize,
    pub reading: Reading,
    low: f64,
    high: f64,
}

impl Coordinate {
    pub fn new(cause: usize, reading: Reading, values: &[f64]) -> Self {
        let widened = |(low, high): (f64, f64), next: f64| (low.min(next), high.max(next));
        let readings = values.iter().map(|&value| reading.of(value));
        let (low, high) = readings.fold((f64::MAX, f64::MIN), widened);
        Self { cause, reading, low, high }
    }

    pub fn amount(cause: usize, units: Units, extent: Extent) -> Self {
        let reading = Reading::Amount(units);
        Self { cause, reading, low: reading.of(extent.low), high: reading.of(extent.high) }
    }

    /// The reading, held within the range that was seen.
    pub fn within(&self, value: f64) -> f64 {
        self.reading.of(value).max(self.low).min(self.high)
    }

    /// Writes the reading of each of `values`, which were seen. Amounts get a loop that vectorises.
    #[inline(always)]
    pub fn fill(&self, values: &[f64], out: &mut [f64]) {
        let pairs = out.iter_mut().zip(values);
        match self.reading {
            Reading::Amount(units) => pairs.for_each(|(out, &value)| *out = units.reduce(value)),
            reading => pairs.for_each(|(out, &value)| *out = reading.of(value)),
        }
    }

    /// How far the reading lies beyond that range.
    pub fn beyond(&self, value: f64) -> f64 {
        self.reading.of(value) - self.within(value)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Profile {
    Line,
    Square,
    Cube,
    /// 0 up to this point, and a line after it.
    Hinge(f64),
    /// The square of a hinge.
    Bend(f64),
    Step(f64),
    /// A smooth hill that ends `1 / steepness` to each side of its centre.
    Bump {
        centre: f64,
        steepness: f64,
    },
}

impl Profile {
    /// Sets each of `out` to `join` of itself and the profile at the matching one of `readings`.
    /// Each shape has a loop of its own, which vectorises.
    #[inline(always)]
    pub fn join(self, readings: &[f64], out: &mut [f64], join: impl Fn(f64, f64) -> f64) {
        #[inline(always)]
        fn by(readings: &[f64], out: &mut [f64], next: impl Fn(f64, f64) -> f64) {
            for (out, &x) in out.iter_mut().zip(readings) {
                *out = next(*out, x);
            }
        }
        match self {
            Self::Line => by(readings, out, join),
            Self::Square => by(readings, out, |it, x| join(it, x * x)),
            Self::Cube => by(readings, out, |it, x| join(it, x * x * x)),
            Self::Hinge(knot) => by(readings, out, |it, x| join(it, (x - knot).max(0.0))),
            Self::Bend(knot) => by(readings, out, |it, x| join(it, (x - knot).max(0.0).powi(2))),
            Self::Step(knot) => by(readings, out, |it, x| join(it, one_if(x > knot))),
            Self::Bump { centre, steepness } => by(readings, out, |it, x| {
                join(it, (1.0 - ((x - centre) * steepness).powi(2)).max(0.0).powi(3))
            }),
        }
    }
}

/// A function of one coordinate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Factor {
    pub coordinate: Coordinate,
    pub profile: Profile,
}

impl Factor {
    pub fn line(coordinate: Coordinate) -> Self {
        Self { coordinate, profile: Profile::Line }
    }

    /// The factor where its cause is `value`.
    pub fn at(&self, value: f64) -> f64 {
        let mut out = [0.0];
        self.profile.join(&[self.coordinate.within(value)], &mut out, |_, factor| factor);
        out[0]
    }

    /// Multiplies each of `out` by the factor where its cause is the matching one of `values`.
    #[inline(always)]
    fn scale(&self, values: &[f64], out: &mut [f64]) {
        const BLOCK: usize = 128;
        let mut readings = [0.0; BLOCK];
        for (out, values) in out.chunks_mut(BLOCK).zip(values.chunks(BLOCK)) {
            self.coordinate.fill(values, &mut readings);
            self.profile.join(&readings, out, |product, factor| product * factor);
        }
    }
}

/// A product of factors. That of none is the intercept.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Product(pub Vec<Factor>);

impl Product {
    /// The intercept, and a line for each coordinate.
    pub fn lines(coordinates: &[Coordinate]) -> Vec<Self> {
        let lines = coordinates.iter().map(|&coordinate| Self(vec![Factor::line(coordinate)]));
        std::iter::once(Self::default()).chain(lines).collect()
    }

    pub fn at(&self, causes: &[f64]) -> f64 {
        self.0.iter().map(|factor| factor.at(causes[factor.coordinate.cause])).product()
    }

    /// The cause and its units, if the product is just that amount.
    pub fn as_amount(&self) -> Option<(usize, Units)> {
        let [Factor { coordinate, profile: Profile::Line }] = self.0[..] else { return None };
        let Reading::Amount(units) = coordinate.reading else { return None };
        Some((coordinate.cause, units))
    }

    /// Writes the product for the rows of `causes` from `first` on.
    #[inline(always)]
    pub fn fill(&self, causes: &[Cow<[f64]>], first: usize, out: &mut [f64]) {
        if let [Factor { coordinate, profile: Profile::Line }] = &self.0[..] {
            return coordinate.fill(&causes[coordinate.cause][first..], out);
        }
        out.fill(1.0);
        for factor in &self.0 {
            factor.scale(&causes[factor.coordinate.cause][first..], out);
        }
    }
}

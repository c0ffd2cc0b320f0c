use causalkin_core::Lagged;
use causalkin_core::numerics::{Cholesky, dot};

use super::signals::Signals;
use super::term::{Shape, Term};

/// A source that keeps no more than this of its variance is fixed by the lines.
const FIXED: f64 = 1e-11;

/// A regression of the errors on lines, from the correlations that all targets share.
#[derive(Default)]
pub(super) struct LineFit {
    factor: Cholesky,
    members: Vec<Lagged>,
    response: Vec<f64>,
}

impl LineFit {
    /// The lines of `terms`, which explain none of the errors that those terms left.
    pub fn of(signals: &Signals, terms: &[Term]) -> Self {
        let mut fit = Self::default();
        for term in terms {
            if let Shape::Curve(source) = term.shape {
                fit.add(signals, source, 0.0);
            }
        }
        fit
    }

    /// The correlation of `a` and `b` given the lines, or 0 if those fix either.
    pub fn partial_correlation(&self, signals: &Signals, a: Lagged, b: Lagged) -> f64 {
        let [a, b] = [a, b].map(|source| self.remainder(signals, source, 0.0));
        if a.is_fixed() || b.is_fixed() {
            return 0.0;
        }
        (a.covariance(signals, &b) / (a.variance * b.variance).sqrt()).clamp(-1.0, 1.0)
    }

    /// What the lines leave of `source`, whose covariance with the errors is `score`.
    pub fn remainder(&self, signals: &Signals, source: Lagged, score: f64) -> Remainder {
        let mut coordinates = Vec::with_capacity(self.members.len() + 4);
        // The members come first, so that every source reads the same few rows of the moments.
        coordinates.extend(self.members.iter().map(|&member| signals.covariance(member, source)));
        self.factor.to_coordinates(&mut coordinates);
        let variance = signals.covariance(source, source) - dot(&coordinates, &coordinates);
        let score = score - dot(&coordinates, &self.response);
        Remainder { source, coordinates, variance, score }
    }

    /// The variance that the lines explain.
    pub fn explained(&self) -> f64 {
        dot(&self.response, &self.response)
    }

    pub fn add(&mut self, signals: &Signals, source: Lagged, score: f64) {
        let left = self.remainder(signals, source, score);
        if !left.is_fixed() {
            self.factor.push(&left.coordinates, left.variance);
            self.members.push(source);
            self.response.push(left.score / left.variance.sqrt());
        }
    }
}

/// What some lines leave of a source.
pub(super) struct Remainder {
    pub source: Lagged,
    coordinates: Vec<f64>,
    variance: f64,
    /// Its covariance with the errors.
    score: f64,
}

impl Remainder {
    /// The variance of the errors that it would explain.
    pub fn gain(&self) -> f64 {
        if self.is_fixed() { 0.0 } else { self.score * self.score / self.variance }
    }

    /// Makes `other`, which the same lines left, one of those lines.
    pub fn remove(&mut self, signals: &Signals, other: &Self) {
        if !other.is_fixed() {
            let length = other.variance.sqrt();
            let along = self.covariance(signals, other) / length;
            self.coordinates.push(along);
            self.variance -= along * along;
            self.score -= along * other.score / length;
        }
    }

    fn covariance(&self, signals: &Signals, other: &Self) -> f64 {
        signals.covariance(other.source, self.source) - dot(&self.coordinates, &other.coordinates)
    }

    fn is_fixed(&self) -> bool {
        self.variance <= FIXED
    }
}

use causalkin_core::Lagged;
use causalkin_core::numerics::{Cholesky, dot};

use super::signals::Signals;
use super::term::{Shape, Term};

/// A regression of the errors on lines, from the correlations that all targets share.
#[derive(Clone, Default)]
pub(super) struct LineFit {
    factor: Cholesky,
    members: Vec<Lagged>,
    response: Vec<f64>,
    coordinates: Vec<f64>,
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
    pub fn partial_correlation(&mut self, signals: &Signals, a: Lagged, b: Lagged) -> f64 {
        let Some((a_left, _)) = self.project(signals, a, 0.0) else { return 0.0 };
        let a_coordinates = self.coordinates.clone();
        let Some((b_left, _)) = self.project(signals, b, 0.0) else { return 0.0 };
        let left = signals.covariance(a, b) - dot(&a_coordinates, &self.coordinates);
        (left / (a_left * b_left).sqrt()).clamp(-1.0, 1.0)
    }

    /// The variance that `source` keeps and the errors' coordinate along it, if it keeps any.
    fn project(&mut self, signals: &Signals, source: Lagged, score: f64) -> Option<(f64, f64)> {
        self.coordinates.clear();
        self.coordinates
            .extend(self.members.iter().map(|&member| signals.covariance(source, member)));
        self.factor.to_coordinates(&mut self.coordinates);
        let left = signals.covariance(source, source) - dot(&self.coordinates, &self.coordinates);
        (left > 1e-11)
            .then(|| (left, (score - dot(&self.coordinates, &self.response)) / left.sqrt()))
    }

    /// The variance that the lines explain.
    pub fn explained(&self) -> f64 {
        dot(&self.response, &self.response)
    }

    pub fn gain(&mut self, signals: &Signals, source: Lagged, score: f64) -> f64 {
        self.project(signals, source, score).map_or(0.0, |(_, along)| along * along)
    }

    pub fn add(&mut self, signals: &Signals, source: Lagged, score: f64) {
        if let Some((left, along)) = self.project(signals, source, score) {
            self.factor.push(&self.coordinates, left);
            self.members.push(source);
            self.response.push(along);
        }
    }
}

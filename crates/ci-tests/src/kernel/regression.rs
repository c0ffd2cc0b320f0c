//! Least squares of a design's responses on its regressors, from their sums of products.

use std::ops::Range;

use causalkin_core::numerics::{SkippingCholesky, dot};

use super::basis::Family;
use super::design::{Design, Role};

/// A regressor that keeps less than this share of its sum of squares repeats the earlier ones.
const REPEATED: f64 = 1e-9;
/// What a family still misses, as a share of what its latest refinement explained.
const STILL_MISSED: [f64; 3] = [0.15, 0.5, 0.15];

/// For each family, the estimated share of a residual that finer features would explain.
pub(super) type Missed = [f64; 3];

/// The factor of some regressors.
pub(super) struct Regression<'a> {
    design: &'a Design,
    factor: SkippingCholesky,
    /// Where each family's finest features lie among those kept.
    finest: [Range<usize>; 3],
}

impl<'a> Regression<'a> {
    /// On the given features alone.
    pub fn on(design: &'a Design, features: impl Iterator<Item = usize>) -> Self {
        let (factor, finest) = Default::default();
        let mut regression = Self { design, factor, finest };
        regression.add(features);
        regression
    }

    /// On all regressors. The finest come last, to show what they alone explain.
    pub fn full(design: &'a Design) -> Self {
        let mut regression = Self::on(design, design.with_role(Role::Regressor));
        for family in [Family::Summaries, Family::Splines, Family::Waves] {
            let start = regression.rank();
            regression.add(design.with_role(Role::Finest(family)));
            regression.finest[family as usize] = start..regression.rank();
        }
        regression
    }

    pub fn design(&self) -> &'a Design {
        self.design
    }

    pub fn rank(&self) -> usize {
        self.factor.kept().len()
    }

    /// The degrees of freedom of the residuals.
    pub fn dof(&self) -> f64 {
        self.design.rows().saturating_sub(self.rank()).max(1) as f64
    }

    /// The fit of a feature, in an orthonormal basis of the regressors that starts with a constant.
    pub fn coordinates(&self, feature: usize) -> Vec<f64> {
        self.factor.coordinates(|regressor| self.design.product(regressor, feature))
    }

    /// The weights of the design's features that give the fit with these coordinates.
    pub fn weights(&self, coordinates: Vec<f64>) -> Vec<f64> {
        self.factor.coefficients(coordinates, self.design.width())
    }

    /// The weights of the design's features that give what is left of `feature`.
    pub fn residual(&self, feature: usize) -> Vec<f64> {
        let mut weights = self.weights(self.coordinates(feature).iter().map(|c| -c).collect());
        weights[feature] = 1.0;
        weights
    }

    /// What the fit with these coordinates misses, where the residuals have `variance`.
    ///
    /// Only what the finest features explain beyond chance counts.
    pub fn missed(&self, coordinates: &[f64], variance: f64) -> Missed {
        Family::ALL.map(|family| {
            let finest = &coordinates[self.finest[family as usize].clone()];
            let chance = finest.len() as f64 + 2.0 * (2.0 * finest.len() as f64).sqrt();
            let excess = (dot(finest, finest) / variance - chance).max(0.0);
            STILL_MISSED[family as usize] * excess / self.dof()
        })
    }

    fn add(&mut self, features: impl Iterator<Item = usize>) {
        for feature in features {
            let product = |regressor| self.design.product(regressor, feature);
            self.factor.offer(feature, product, REPEATED * product(feature));
        }
    }
}

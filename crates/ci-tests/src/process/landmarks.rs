//! The pivoted Cholesky factor of the rational-quadratic kernel: each feature is what one more
//! landmark adds, placed where the earlier ones explain least.

use causalkin_core::numerics::{dot, vectorised};

/// The kernel's length for one condition. A normal sample's coordinate spans about 3.
const LENGTH: f64 = 1.2;
/// A landmark that adds less than this share of the prior variance adds only rounding error.
const EXHAUSTED: f64 = 1e-10;

pub(super) struct Landmarks {
    coordinates: Vec<Vec<f64>>,
    /// The share of each row's prior variance that no feature has yet.
    left: Vec<f64>,
    /// The row of the next landmark.
    pivot: usize,
    placed: usize,
}

impl Landmarks {
    pub fn new(coordinates: Vec<Vec<f64>>) -> Self {
        let rows = coordinates[0].len();
        // The first landmark is the most central row, whatever the order of rows and conditions.
        let centrality = |row: usize| -coordinates.iter().map(|at| at[row] * at[row]).sum::<f64>();
        let pivot = highest(&(0..rows).map(centrality).collect::<Vec<_>>());
        Self { coordinates, left: vec![1.0; rows], pivot, placed: 0 }
    }

    pub fn can_grow(&self, most: usize) -> bool {
        self.placed < most && self.left[self.pivot] > EXHAUSTED
    }

    /// Appends features until it has `most`. Its earlier ones must be the last of `features`.
    pub fn grow(&mut self, most: usize, features: &mut Vec<Vec<f64>>) {
        vectorised(
            #[inline(always)]
            || {
                while self.can_grow(most) {
                    features.push(self.place(&features[features.len() - self.placed..]));
                }
            },
        );
    }

    #[inline(always)]
    fn place(&mut self, earlier: &[Vec<f64>]) -> Vec<f64> {
        let sharpness = 1.0 / (LENGTH * LENGTH * self.coordinates.len() as f64);
        let mut feature = vec![1.0; self.left.len()];
        for column in &self.coordinates {
            let at = column[self.pivot];
            for (sum, value) in feature.iter_mut().zip(column) {
                *sum += sharpness * (value - at) * (value - at);
            }
        }
        feature.iter_mut().for_each(|value| *value = value.recip());
        let weights: Vec<_> = earlier.iter().map(|earlier| earlier[self.pivot]).collect();
        subtract(earlier, &weights, &mut feature);
        let unit = (1.0 - dot(&weights, &weights)).sqrt().recip();
        for (value, left) in feature.iter_mut().zip(&mut self.left) {
            *value *= unit;
            *left -= *value * *value;
        }
        (self.pivot, self.placed) = (highest(&self.left), self.placed + 1);
        feature
    }
}

/// The place of the first of the highest. Most blocks hold no new record, which is quick to see.
#[inline(always)]
fn highest(values: &[f64]) -> usize {
    const BLOCK: usize = 32;
    let (mut place, mut record) = (0, f64::NEG_INFINITY);
    for (block, start) in values.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
        if block.iter().fold(false, |any, &value| any | (value > record)) {
            for (&value, at) in block.iter().zip(start..) {
                if value > record {
                    (place, record) = (at, value);
                }
            }
        }
    }
    place
}

/// Takes the weighted sum of `features` from `values`, four features in a pass.
#[inline(always)]
pub(super) fn subtract(features: &[Vec<f64>], weights: &[f64], values: &mut [f64]) {
    let ((fours, rest), (weights, rest_weights)) = (features.as_chunks(), weights.as_chunks::<4>());
    for ([a, b, c, d], w) in fours.iter().zip(weights) {
        for ((((value, a), b), c), d) in values.iter_mut().zip(a).zip(b).zip(c).zip(d) {
            *value -= (w[0] * a + w[1] * b) + (w[2] * c + w[3] * d);
        }
    }
    for (feature, weight) in rest.iter().zip(rest_weights) {
        values.iter_mut().zip(feature).for_each(|(value, feature)| *value -= weight * feature);
    }
}

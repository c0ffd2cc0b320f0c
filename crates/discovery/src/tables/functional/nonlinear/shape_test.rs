//! Tests whether the shape of a regression's noise changes with a regressor.
//!
//! It is a smooth test: under independence, the correlations of orthonormal polynomials in the two
//! columns' ranks are independent normal variables. A general test would also see the regression's
//! own small errors, above all where the noise has a sharp edge, and reject the true model. Such
//! errors only shift the noise, so the pattern that a shift leaves is projected out.

use causalkin_core::numerics::{chi_squared_tail, dot};

use super::ordered::Ordered;

/// The highest degree of a polynomial.
const DEGREE: usize = 6;
/// A hidden cause mostly changes the spread and the skew, and slowly. A second test, which stops at
/// this degree, sees that sooner.
const LOW_DEGREE: usize = 3;
/// The trial shift, as a share of the range of the middle half.
const SHIFT: f64 = 0.15;

pub(super) struct Shape {
    /// Orthonormal, and without the constant. Ties can leave fewer than [`DEGREE`].
    polynomials: Vec<Vec<f64>>,
    /// How much the sum of each changes when the column is shifted.
    shift: Vec<f64>,
}

impl Shape {
    pub fn new(column: &Ordered) -> Self {
        let (rows, rising) = (column.rows.len(), &column.rising);
        let step = SHIFT * (rising[rows - 1 - rows / 4] - rising[rows / 4]);
        let ranks = [-step, 0.0, step].map(|shift| column.centred_ranks(shift));
        let mut powers = [(); 3].map(|()| vec![1.0; rows]);
        let mut shape = Self { polynomials: Vec::new(), shift: Vec::new() };
        for _ in 0..DEGREE.min(rows.isqrt() / 2) {
            let [lower, own, higher] = [0, 1, 2].map(|at| {
                let sum = dot(&powers[at], &ranks[at]);
                powers[at].iter_mut().zip(&ranks[at]).for_each(|(power, rank)| *power *= rank);
                sum
            });
            let mean = own / rows as f64;
            shape.extend(powers[1].iter().map(|power| power - mean).collect(), higher - lower);
        }
        shape
    }

    /// The p-value of the hypothesis that this noise only moves with `regressor`, if at all.
    pub fn p_value(&self, regressor: &Self) -> f64 {
        let pattern =
            |other: &Vec<f64>| self.polynomials.iter().map(|own| dot(own, other)).collect();
        let patterns: Vec<_> = regressor.polynomials.iter().map(pattern).collect();
        let [low, full] = [LOW_DEGREE, DEGREE].map(|degree| self.up_to(degree, &patterns));
        (2.0 * low.min(full)).min(1.0)
    }

    /// The p-value from the correlations with each of the regressor's polynomials, up to `degree`.
    fn up_to(&self, degree: usize, patterns: &[Vec<f64>]) -> f64 {
        let shift = &self.shift[..degree.min(self.shift.len())];
        let patterns = &patterns[..degree.min(patterns.len())];
        let dof = shift.len().saturating_sub(1) * patterns.len();
        if dof == 0 {
            return 1.0;
        }
        let shift_squares = dot(shift, shift).max(f64::MIN_POSITIVE);
        let beyond_shift = |pattern: &Vec<f64>| {
            let pattern = &pattern[..shift.len()];
            dot(pattern, pattern) - dot(pattern, shift).powi(2) / shift_squares
        };
        let squares: f64 = patterns.iter().map(beyond_shift).sum();
        chi_squared_tail(squares.max(0.0) * self.polynomials[0].len() as f64, dof as f64)
    }

    /// One step of Gram-Schmidt.
    fn extend(&mut self, mut values: Vec<f64>, mut shift: f64) {
        for (earlier, earlier_shift) in self.polynomials.iter().zip(&self.shift) {
            let overlap = dot(earlier, &values);
            values.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= overlap * earlier);
            shift -= overlap * earlier_shift;
        }
        let length = dot(&values, &values).sqrt();
        if length > 1e-6 {
            self.polynomials.push(values.into_iter().map(|value| value / length).collect());
            self.shift.push(shift / length);
        }
    }
}

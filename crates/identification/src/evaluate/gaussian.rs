//! Gaussian densities in canonical form, in which products, ratios and integrals are all closed.

use std::cmp::Ordering;
use std::f64::consts::TAU;
use std::rc::Rc;

use causalkin_core::numerics::{Cholesky, dot};

use super::moments::Moments;

/// A condition that keeps less than this share of its variance is fixed by the others.
const COLLINEAR: f64 = 1e-11;
/// The least residual variance, on columns scaled to ±1. A noiseless outcome gets this much.
const LEAST_VARIANCE: f64 = 1e-9;

/// The function `exp(log_weight + linear · u − u · precision · u / 2)` of the values `u`.
#[derive(Debug, Clone)]
pub(super) struct Gaussian {
    pub log_weight: f64,
    /// Shared, since most steps of a formula change only the weight.
    shape: Rc<Shape>,
}

#[derive(Debug, Default)]
struct Shape {
    variables: Vec<usize>,
    linear: Vec<f64>,
    /// Row after row.
    precision: Vec<f64>,
}

impl Gaussian {
    pub fn constant(log_weight: f64) -> Self {
        Self { log_weight, shape: Rc::default() }
    }

    /// The least-squares density of `variables[from..]` given those before them.
    ///
    /// # Errors
    /// The first of the leading `conditions` variables that is fixed by the earlier ones.
    pub fn fit(
        moments: &Moments,
        variables: &[usize],
        from: usize,
        conditions: usize,
    ) -> Result<Self, usize> {
        let (means, mut factor) = (&moments.means, Cholesky::default());
        let (mut log_weight, mut shape) = (0.0, Shape::flat(variables.to_vec()));
        let mut slopes = Vec::with_capacity(variables.len());
        for index in 0..variables.len() {
            slopes.clear();
            slopes.extend((0..index).map(|other| moments.covariance(index, other)));
            factor.to_coordinates(&mut slopes);
            let variance = moments.covariance(index, index);
            let mut left = variance - dot(&slopes, &slopes);
            if index >= conditions {
                left = left.max(LEAST_VARIANCE);
            } else if left <= COLLINEAR * variance.max(COLLINEAR) {
                return Err(variables[index]);
            }
            factor.push(&slopes, left);
            if index >= from {
                // The regression makes no use of the variable itself.
                slopes.push(0.0);
                factor.to_coefficients(&mut slopes);
                let intercept = means[index] - dot(&slopes, means);
                slopes[index] = -1.0;
                shape.add_regression(&slopes, intercept, left);
                log_weight -= (intercept * intercept / left + (TAU * left).ln()) / 2.0;
            }
        }
        Ok(Self { log_weight, shape: shape.into() })
    }

    /// This times `other` to the given power.
    pub fn times(&self, other: &Self, power: f64) -> Self {
        let log_weight = self.log_weight + power * other.log_weight;
        let mut variables = [&self.shape.variables[..], &other.shape.variables].concat();
        variables.sort_unstable();
        variables.dedup();
        let (size, mut product) = (variables.len(), Shape::flat(variables));
        for (part, power) in [(&self.shape, 1.0), (&other.shape, power)] {
            let place = |variable: &usize| product.variables.partition_point(|v| v < variable);
            let places: Vec<_> = part.variables.iter().map(place).collect();
            for (i, &row) in places.iter().enumerate() {
                product.linear[row] += power * part.linear[i];
                for (&column, entry) in places.iter().zip(part.row(i)) {
                    product.precision[row * size + column] += power * entry;
                }
            }
        }
        Self { log_weight, shape: product.into() }
    }

    /// This times the exponential of `log_factor`.
    pub fn scaled(&self, log_factor: f64) -> Self {
        Self { log_weight: self.log_weight + log_factor, shape: Rc::clone(&self.shape) }
    }

    /// The integral over `variable`, if it is finite.
    pub fn integrate(&self, variable: usize) -> Option<Self> {
        let index = self.shape.index_of(variable)?;
        let pivot = Some(self.shape.row(index)[index]).filter(|&pivot| pivot > 0.0)?;
        // The integral is the value at the mode, times the width there.
        let mut rest = self.remove(index, self.shape.linear[index] / pivot, 1.0 / pivot);
        rest.log_weight += (TAU / pivot).ln() / 2.0;
        Some(rest)
    }

    /// The function of the other variables when `variable` has this value.
    pub fn fix(&self, variable: usize, value: f64) -> Self {
        self.shape
            .index_of(variable)
            .map_or_else(|| self.clone(), |index| self.remove(index, value, 0.0))
    }

    /// The mean and variance of `variable`, if the function has a finite integral.
    pub fn moments(&self, variable: usize) -> Option<(f64, f64)> {
        let mut others = self.shape.variables.iter().filter(|&&other| other != variable);
        let margin = others.try_fold(self.clone(), |rest, &other| rest.integrate(other))?;
        let precision = *margin.shape.precision.first()?;
        Some((margin.shape.linear[0] / precision, 1.0 / precision))
    }

    /// The logarithm of the integral over all variables, if it is finite.
    pub fn log_mass(&self) -> Option<f64> {
        let rest = self.shape.variables.iter().try_fold(self.clone(), |rest, &v| rest.integrate(v));
        rest.map(|rest| rest.log_weight)
    }

    /// An order in which those that differ only in weight are equal.
    pub fn compare_shape(&self, other: &Self) -> Ordering {
        let bits = |value: &f64| value.to_bits();
        let [own, others] =
            [self, other].map(|g| g.shape.linear.iter().chain(&g.shape.precision).map(bits));
        self.shape.variables.cmp(&other.shape.variables).then_with(|| own.cmp(others))
    }

    fn remove(&self, index: usize, value: f64, variance: f64) -> Self {
        let shape = &*self.shape;
        let cross = shape.row(index);
        let kept = || (0..shape.variables.len()).filter(|&i| i != index);
        let mut rest = Shape::flat(kept().map(|i| shape.variables[i]).collect());
        let size = rest.variables.len();
        for (row, i) in kept().enumerate() {
            rest.linear[row] = shape.linear[i] - cross[i] * value;
            for (column, j) in kept().enumerate() {
                rest.precision[row * size + column] =
                    shape.row(i)[j] - cross[i] * cross[j] * variance;
            }
        }
        let log_factor = value * (shape.linear[index] - cross[index] * value / 2.0);
        Self { log_weight: self.log_weight + log_factor, shape: rest.into() }
    }
}

impl Shape {
    fn flat(variables: Vec<usize>) -> Self {
        let size = variables.len();
        Self { variables, linear: vec![0.0; size], precision: vec![0.0; size * size] }
    }

    /// Multiplies by the density of `slopes · u + intercept`, which is noise with this `variance`.
    fn add_regression(&mut self, slopes: &[f64], intercept: f64, variance: f64) {
        let rows = self.precision.chunks_mut(self.variables.len());
        for ((row, linear), a) in rows.zip(&mut self.linear).zip(slopes) {
            *linear -= a * intercept / variance;
            row.iter_mut().zip(slopes).for_each(|(entry, b)| *entry += a * b / variance);
        }
    }

    fn index_of(&self, variable: usize) -> Option<usize> {
        self.variables.iter().position(|&known| known == variable)
    }

    fn row(&self, index: usize) -> &[f64] {
        &self.precision[index * self.variables.len()..][..self.variables.len()]
    }
}

//! What is left of two columns once others are regressed out: from moments, or from rows by QR.

use super::{Cholesky, Sweep, dot, f_tail};
use crate::Result;

/// Moments square the condition number. A column that keeps less than this share of its sum of
/// squares has lost half its digits, and the rows must answer instead.
const MOMENT_LIMIT: f64 = 1e-8;

/// The sums of products of `x` and `y` after least squares on some conditions and an intercept.
///
/// The sums are in the units of [`Scale`](super::Scale). A column that the conditions fix has sums of 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Residuals {
    pub(super) xx: f64,
    pub(super) xy: f64,
    pub(super) yy: f64,
    pub(super) rows: usize,
    /// The number of independent conditions, the intercept included.
    pub(super) rank: usize,
}

impl Residuals {
    /// Regresses `x` and `y` on `z` by QR, which stays accurate where moments do not.
    ///
    /// # Errors
    /// If the columns differ in length or hold a value that is not finite.
    pub fn of(x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Self> {
        let columns: Vec<&[f64]> = z.iter().copied().chain([x, y]).collect();
        Ok(Self::from_sweep(Sweep::of(&columns)?))
    }

    /// From the lower triangle of the sums of `products` of `size` roughly centred columns: the
    /// constant 1, the conditions, `x` and `y`. Gives `None` if they are too ill-conditioned.
    ///
    /// # Panics
    /// If `size` is below 3, or `products` is shorter than its square.
    pub fn from_products(products: &[f64], size: usize) -> Option<Self> {
        let product = |i: usize, j: usize| products[i * size + j];
        let (rows, mut scratch) = (product(0, 0) as usize, Elimination::default());
        Self::from_moments(size, rows, product, |i| product(i, i), &mut scratch)
    }

    /// Residuals of size 1 with this partial `correlation`, given so many independent `conditions`.
    pub fn from_correlation(correlation: f64, rows: usize, conditions: usize) -> Self {
        Self { xx: 1.0, xy: correlation, yy: 1.0, rows, rank: conditions + 1 }
    }

    /// The partial correlation, or 0 if the conditions fix either column.
    pub fn correlation(&self) -> f64 {
        if self.xx == 0.0 || self.yy == 0.0 {
            return 0.0;
        }
        (self.xy / (self.xx.sqrt() * self.yy.sqrt())).clamp(-1.0, 1.0)
    }

    /// The share `1 − r²` of what is left of `y` that `x` does not explain.
    pub fn unexplained(&self) -> f64 {
        let r = self.correlation();
        (1.0 - r) * (1.0 + r)
    }

    /// The number of rows that were used.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of independent conditions, the intercept included.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The rows, less 2, less the rank of the conditions, or `None` unless that is positive.
    pub fn dof(&self) -> Option<usize> {
        self.rows.checked_sub(self.rank + 1).filter(|&dof| dof > 0)
    }

    /// The two-sided Student p-value of the correlation, or `None` if the rows are too few.
    pub fn p_value(&self) -> Option<f64> {
        Some(f_tail(self.unexplained(), 1.0, self.dof()? as f64))
    }

    /// The mean square of what is left of `y`.
    pub fn y_mean_square(&self) -> f64 {
        self.yy / self.rows.max(1) as f64
    }

    /// The same residuals, with `count` more conditions that were regressed out beforehand.
    pub(super) fn after_conditions(self, count: usize) -> Self {
        Self { rank: self.rank + count, ..self }
    }

    /// From the products of `size` columns, of which the last two are `x` and `y`.
    ///
    /// `magnitude(i)` is the sum of squares that rounding in column `i` is relative to, and 0 for a
    /// constant. Gives `None` if the moments have lost the answer.
    #[inline(always)]
    pub(super) fn from_moments(
        size: usize,
        rows: usize,
        product: impl Fn(usize, usize) -> f64,
        magnitude: impl Fn(usize) -> f64,
        scratch: &mut Elimination,
    ) -> Option<Self> {
        scratch.clear();
        for column in 0..size - 2 {
            scratch.add(column, &product, magnitude(column))?;
        }
        let (x, y) = (size - 2, size - 1);
        let xx = scratch.project(x, &product, magnitude(x))?;
        std::mem::swap(&mut scratch.coordinates, &mut scratch.previous);
        let yy = scratch.project(y, &product, magnitude(y))?;
        let xy = product(y, x) - dot(&scratch.previous, &scratch.coordinates);
        Some(Self { xx, xy, yy, rows, rank: scratch.factor.size() })
    }

    /// From columns of which the last two are `x` and `y`, and the others conditions.
    pub(super) fn from_sweep(mut sweep: Sweep) -> Self {
        let (x, y) = (sweep.width() - 2, sweep.width() - 1);
        sweep.regress_out(0..x);
        sweep.residuals(x, y)
    }
}

/// A Cholesky factor of some columns of a moment matrix that notices when it loses precision.
#[derive(Debug, Default)]
pub(super) struct Elimination {
    pub factor: Cholesky,
    /// The columns in the factor.
    pub members: Vec<usize>,
    coordinates: Vec<f64>,
    previous: Vec<f64>,
}

impl Elimination {
    fn clear(&mut self) {
        self.factor.truncate(0);
        self.members.clear();
    }

    /// Adds `column` unless it is constant. Gives `None` if precision is lost.
    #[inline(always)]
    pub fn add(
        &mut self,
        column: usize,
        product: &impl Fn(usize, usize) -> f64,
        magnitude: f64,
    ) -> Option<()> {
        let left = self.project(column, product, magnitude)?;
        if left > 0.0 {
            self.factor.push(&self.coordinates, left);
            self.members.push(column);
        }
        Some(())
    }

    #[inline(always)]
    fn project(
        &mut self,
        column: usize,
        product: &impl Fn(usize, usize) -> f64,
        magnitude: f64,
    ) -> Option<f64> {
        self.coordinates.clear();
        if magnitude == 0.0 {
            return Some(0.0);
        }
        for &member in &self.members {
            self.coordinates.push(product(column, member));
        }
        self.factor.to_coordinates(&mut self.coordinates);
        let left = product(column, column) - dot(&self.coordinates, &self.coordinates);
        (left > MOMENT_LIMIT * magnitude).then_some(left)
    }
}

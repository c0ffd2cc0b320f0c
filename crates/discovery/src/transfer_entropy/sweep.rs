//! Least squares by the sweep operator, which moves a column into or out of a fit in O(columns²).

use causalkin_core::numerics::{Cholesky, dot, vectorised};

/// A column that keeps less than this share of its sum of squares repeats the others.
const COLLINEAR: f64 = 1e-10;

/// The products of some columns and, last, a response, with some of the columns in the fit.
#[derive(Debug, Clone)]
pub(super) struct Sweep {
    size: usize,
    matrix: Vec<f64>,
    floors: Vec<f64>,
    in_fit: Vec<bool>,
}

impl Sweep {
    /// From the lower triangle of a matrix of `size` × `size` products.
    pub fn new(lower: &[f64], size: usize) -> Self {
        let entry = |i: usize, j: usize| lower[i.max(j) * size + i.min(j)];
        let matrix = (0..size).flat_map(|i| (0..size).map(move |j| entry(i, j))).collect();
        let floors = (0..size).map(|i| COLLINEAR * entry(i, i)).collect();
        Self { size, matrix, floors, in_fit: vec![false; size] }
    }

    pub fn residual_squares(&self) -> f64 {
        self.at(self.size - 1, self.size - 1).max(0.0)
    }

    pub fn is_in_fit(&self, column: usize) -> bool {
        self.in_fit[column]
    }

    /// The coefficient of `column`, which is 0 if it is out of the fit.
    pub fn coefficient(&self, column: usize) -> f64 {
        self.slope(column, self.size - 1)
    }

    /// The coefficient of `column` in the fit of `other`, which is out of the fit.
    pub fn slope(&self, column: usize, other: usize) -> f64 {
        if self.in_fit[column] { self.at(column, other) } else { 0.0 }
    }

    /// The rise in the residual squares if `column` left the fit.
    pub fn loss(&self, column: usize) -> f64 {
        if self.in_fit[column] {
            self.coefficient(column).powi(2) / -self.at(column, column)
        } else {
            0.0
        }
    }

    /// Adds `amount` times a column in the fit to the response.
    pub fn add_to_response(&mut self, column: usize, amount: f64) {
        if self.in_fit[column] {
            self.matrix[column * self.size + self.size - 1] += amount;
            self.matrix[(self.size - 1) * self.size + column] += amount;
        }
    }

    /// Whether the fit leaves more of `column` than rounding.
    pub fn leaves_some_of(&self, column: usize) -> bool {
        !self.in_fit[column] && self.at(column, column) > self.floors[column]
    }

    /// Moves `column` into the fit unless it repeats those already there.
    pub fn enter(&mut self, column: usize) {
        if self.leaves_some_of(column) {
            self.pivot(column);
        }
    }

    pub fn leave(&mut self, column: usize) {
        if self.in_fit[column] {
            self.pivot(column);
        }
    }

    /// The squares that each of `columns` would explain if they entered in this order.
    pub fn gains(&self, columns: impl Iterator<Item = usize>) -> impl Iterator<Item = f64> {
        let (mut factor, mut entered, mut response) = (Cholesky::default(), Vec::new(), Vec::new());
        let mut coordinates = Vec::new();
        columns.map(move |column| {
            coordinates.clear();
            coordinates.extend(entered.iter().map(|&earlier| self.at(column, earlier)));
            factor.to_coordinates(&mut coordinates);
            let left = self.at(column, column) - dot(&coordinates, &coordinates);
            if self.in_fit[column] || left <= self.floors[column] {
                return 0.0;
            }
            let along =
                (self.at(column, self.size - 1) - dot(&coordinates, &response)) / left.sqrt();
            factor.push(&coordinates, left);
            entered.push(column);
            response.push(along);
            along * along
        })
    }

    /// The combination of `earlier`, all entered, and then `column` that has unit length and is
    /// orthogonal to `earlier`. `None` if `column` repeats them.
    pub fn remainder(&self, column: usize, earlier: &[usize]) -> Option<Vec<f64>> {
        let squares = self.at(column, column);
        let slope = |&other: &usize| -self.slope(other, column);
        let direction = earlier.iter().map(slope).chain([1.0]).map(|entry| entry / squares.sqrt());
        (squares > self.floors[column]).then(|| direction.collect())
    }

    /// For two columns out of the fit, the product of what the fit leaves of them.
    pub fn at(&self, i: usize, j: usize) -> f64 {
        self.matrix[i * self.size + j]
    }

    fn pivot(&mut self, column: usize) {
        let size = self.size;
        let pivot_row = self.matrix[column * size..][..size].to_vec();
        let inverse = pivot_row[column].recip();
        let signed = if self.in_fit[column] { -inverse } else { inverse };
        vectorised(
            #[inline(always)]
            || {
                for (row, &entry) in self.matrix.chunks_exact_mut(size).zip(&pivot_row) {
                    let slope = entry * inverse;
                    row.iter_mut().zip(&pivot_row).for_each(|(value, base)| *value -= slope * base);
                    row[column] = entry * signed;
                }
            },
        );
        let own_row = self.matrix[column * size..][..size].iter_mut();
        own_row.zip(&pivot_row).for_each(|(value, entry)| *value = entry * signed);
        self.matrix[column * size + column] = -inverse;
        self.in_fit[column] = !self.in_fit[column];
    }
}

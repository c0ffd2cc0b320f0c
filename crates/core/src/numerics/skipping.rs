use super::{Cholesky, dot, vectorised};

/// The [`Cholesky`] factor of those columns of a Gram matrix that do not follow from earlier ones.
///
/// ```
/// # use causalkin_core::numerics::SkippingCholesky;
/// // The second column is twice the first.
/// let gram = [[1.0, 2.0, 0.0], [2.0, 4.0, 0.0], [0.0, 0.0, 4.0]];
/// let mut factor = SkippingCholesky::default();
/// for (column, products) in gram.iter().enumerate() {
///     factor.offer(column, |other| products[other], 1e-12 * products[column]);
/// }
/// assert_eq!(factor.kept(), [0, 2]);
/// assert_eq!(factor.solve(&[3.0, 6.0, 2.0]), [3.0, 0.0, 0.5]);
/// ```
#[derive(Debug, Clone, Default)]
pub struct SkippingCholesky {
    factor: Cholesky,
    kept: Vec<usize>,
}

impl SkippingCholesky {
    /// Adds `column` if the kept columns leave more than `floor` of its sum of squares, and
    /// returns what they leave. `product` gives its product with a kept column or with itself.
    pub fn offer(
        &mut self,
        column: usize,
        product: impl Fn(usize) -> f64,
        floor: f64,
    ) -> Option<f64> {
        let coordinates = self.coordinates(&product);
        let left = product(column) - dot(&coordinates, &coordinates);
        (left > floor).then(|| {
            self.factor.push(&coordinates, left);
            self.kept.push(column);
            left
        })
    }

    /// The columns that were added, in that order.
    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    /// The factor of the kept columns.
    pub fn factor(&self) -> &Cholesky {
        &self.factor
    }

    /// Forgets all but the first `size` kept columns.
    pub fn truncate(&mut self, size: usize) {
        self.factor.truncate(size);
        self.kept.truncate(size);
    }

    /// The coordinates of a column whose `product` with each kept column is given.
    pub fn coordinates(&self, product: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut coordinates: Vec<_> = self.kept.iter().map(|&other| product(other)).collect();
        vectorised(
            #[inline(always)]
            || self.factor.to_coordinates(&mut coordinates),
        );
        coordinates
    }

    /// The regression coefficients of a column with these `products`. A skipped column gets 0.
    pub fn solve(&self, products: &[f64]) -> Vec<f64> {
        self.coefficients(self.coordinates(|column| products[column]), products.len())
    }

    /// The coefficients of the columns `0..width` that give the fit with these coordinates.
    pub fn coefficients(&self, mut coordinates: Vec<f64>, width: usize) -> Vec<f64> {
        self.factor.to_coefficients(&mut coordinates);
        let mut all = vec![0.0; width];
        let kept = self.kept.iter().zip(coordinates).filter(|(column, _)| **column < width);
        kept.for_each(|(&column, value)| all[column] = value);
        all
    }

    /// The coefficients of the basis vector that the kept column at `place` added.
    pub fn basis_vector(&self, place: usize, width: usize) -> Vec<f64> {
        let mut coordinates = vec![0.0; self.kept.len()];
        coordinates[place] = 1.0;
        self.coefficients(coordinates, width)
    }
}

use super::dot;

/// The Cholesky factor `L` of a Gram matrix, grown one column at a time.
///
/// Think of it as an orthonormal basis of the columns added so far. Another column's
/// *coordinates* in that basis give its regression on them.
///
/// ```
/// # use causalkin_core::numerics::Cholesky;
/// // Two columns with the Gram matrix [[4, 2], [2, 5]].
/// let mut factor = Cholesky::default();
/// factor.push(&[], 4.0);
/// let mut second = [2.0];
/// factor.to_coordinates(&mut second);
/// factor.push(&second, 5.0 - second[0] * second[0]);
///
/// // The products of their sum with each of them.
/// let mut fit = [6.0, 7.0];
/// factor.solve(&mut fit);
/// assert_eq!(fit, [1.0, 1.0]);
/// ```
#[derive(Debug, Clone, Default)]
pub struct Cholesky {
    /// Row after row, each ending in the reciprocal of its diagonal entry.
    packed: Vec<f64>,
    size: usize,
}

impl Cholesky {
    /// The number of columns added.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Forgets all but the first `size` columns.
    pub fn truncate(&mut self, size: usize) {
        self.size = self.size.min(size);
        self.packed.truncate(self.size * (self.size + 1) / 2);
    }

    /// Turns a column's products with the added columns into its coordinates: `v ← L⁻¹ v`.
    #[inline(always)]
    pub fn to_coordinates(&self, v: &mut [f64]) {
        for i in 0..self.size {
            let row = self.row(i);
            v[i] = (v[i] - dot(&row[..i], &v[..i])) * row[i];
        }
    }

    /// Turns coordinates into regression coefficients: `v ← L⁻ᵀ v`.
    pub fn to_coefficients(&self, v: &mut [f64]) {
        for i in (0..self.size).rev() {
            let row = self.row(i);
            v[i] *= row[i];
            let solved = v[i];
            v[..i].iter_mut().zip(row).for_each(|(v, entry)| *v -= entry * solved);
        }
    }

    /// Adds a column, given its coordinates and the positive sum of squares that they leave.
    #[inline(always)]
    pub fn push(&mut self, coordinates: &[f64], residual_squares: f64) {
        self.packed.extend_from_slice(&coordinates[..self.size]);
        self.packed.push(1.0 / residual_squares.sqrt());
        self.size += 1;
    }

    /// Adds a column whatever is left of it, with `ridge` more. `products` ends in its sum of
    /// squares, and is overwritten.
    #[inline(always)]
    pub fn push_damped(&mut self, products: &mut [f64], ridge: f64) {
        self.to_coordinates(products);
        let (coordinates, squares) = (&products[..self.size], products[self.size]);
        self.push(coordinates, (squares - dot(coordinates, coordinates)).max(0.0) + ridge);
    }

    /// Turns a column's products with the added columns into its regression coefficients.
    pub fn solve(&self, v: &mut [f64]) {
        self.to_coordinates(v);
        self.to_coefficients(v);
    }

    /// The unit vector, in coordinates, of what the added column `index` alone contributes.
    pub fn own_direction(&self, index: usize) -> Vec<f64> {
        let mut direction = vec![0.0; self.size];
        direction[index] = 1.0;
        self.to_coordinates(&mut direction);
        let length = dot(&direction, &direction).sqrt();
        direction.iter_mut().for_each(|entry| *entry /= length);
        direction
    }

    #[inline(always)]
    fn row(&self, i: usize) -> &[f64] {
        &self.packed[i * (i + 1) / 2..][..=i]
    }
}

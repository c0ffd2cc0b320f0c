//! Least squares on the knots of broken lines, where each row touches only a few.

use causalkin_core::numerics::Cholesky;

/// Constants can move freely between the functions, and this keeps the steps finite.
const DAMPING: f64 = 1e-9;

/// The normal equations of a step, as a lower triangle.
pub(super) struct Newton {
    curvature: Vec<Vec<f64>>,
    descent: Vec<f64>,
}

impl Newton {
    pub fn new(size: usize) -> Self {
        Self { curvature: vec![vec![0.0; size]; size], descent: vec![0.0; size] }
    }

    /// Asks with `weight` that the sum of `terms`, whose places rise, move by `wish`.
    pub fn add(&mut self, terms: &[(usize, f64)], weight: f64, wish: f64) {
        for (index, &(a, share)) in terms.iter().enumerate() {
            self.descent[a] += weight * share * wish;
            let row = &mut self.curvature[a];
            terms[..=index].iter().for_each(|&(b, other)| row[b] += weight * share * other);
        }
    }

    pub fn solve(mut self) -> Option<Vec<f64>> {
        let mut factor = Cholesky::default();
        for (at, row) in self.curvature.iter_mut().enumerate() {
            let ridge = DAMPING * row[at];
            factor.push_damped(row, ridge);
        }
        factor.solve(&mut self.descent);
        self.descent.iter().all(|step| step.is_finite()).then_some(self.descent)
    }
}

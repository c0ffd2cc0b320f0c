//! The predictors of a logit, in a form that Newton's method can rely on.

use causalkin_core::Result;
use causalkin_core::numerics::{SkippingCholesky, Sweep};

use crate::classic::linear::products;

/// Predictors serve as they are if each keeps this share of its sum of squares given those before.
const DISTINCT: f64 = 1e-3;

/// Independent columns that span the predictors, in their order.
pub(super) struct Basis {
    pub columns: Vec<Vec<f64>>,
    /// For each number of predictors, how many columns span the first so many.
    ranks: Vec<usize>,
    /// Whether the columns are the predictors themselves.
    pub is_plain: bool,
}

impl Basis {
    /// `predictors` are of a size near 1, and the first is the intercept.
    pub fn of(predictors: Vec<Vec<f64>>) -> Result<Self> {
        if are_distinct(&predictors) {
            let ranks = (0..=predictors.len()).collect();
            return Ok(Self { columns: predictors, ranks, is_plain: true });
        }
        Self::orthonormal(&predictors)
    }

    /// Each column has a mean square of 1.
    fn orthonormal(predictors: &[Vec<f64>]) -> Result<Self> {
        let others: Vec<_> = predictors[1..].iter().map(Vec::as_slice).collect();
        let (mut sweep, rows) = (Sweep::keeping_rows(&others)?, predictors[0].len());
        let (mut columns, mut ranks) = (vec![predictors[0].clone()], vec![0, 1]);
        for column in 0..others.len() {
            if sweep.regress_out(column..column + 1) == 1 {
                let factor = (rows as f64 / sweep.squares(column)).sqrt();
                columns.push(sweep.left(column).iter().map(|value| factor * value).collect());
            }
            ranks.push(columns.len());
        }
        Ok(Self { columns, ranks, is_plain: false })
    }

    /// The columns that span the first so many `predictors`.
    pub fn spanning(&self, predictors: usize) -> &[Vec<f64>] {
        &self.columns[..self.ranks[predictors]]
    }
}

fn are_distinct(predictors: &[Vec<f64>]) -> bool {
    let (size, rows) = (predictors.len(), predictors[0].len());
    let (products, mut factor) = (products(predictors, 0..rows), SkippingCholesky::default());
    // Next to the others, an amount that hardly varies in these rows would seem flat.
    let floor = |line: &[f64], column: usize| DISTINCT * line[column].max(1.0);
    products.chunks(size).enumerate().all(|(column, line)| {
        factor.offer(column, |other| line[other], floor(line, column)).is_some()
    })
}

use causalkin_core::numerics::{SkippingCholesky, dot};
use causalkin_core::{Result, Run};

/// A column that keeps less than this share of its sum of squares is fixed by those to its left.
const DEPENDENT: f64 = 1e-11;
/// Rounding can leave this share of a column that is fixed, if those to its left are much alike.
const DOUBTFUL: f64 = 1e-8;

/// A factored matrix `Σ v x xᵀ`, without the columns that those to their left fix.
#[derive(Debug, Clone, Default)]
pub(crate) struct Curvature {
    factor: SkippingCholesky,
    /// For each column kept, the sum of squares that the earlier ones leave of it.
    pivots: Vec<f64>,
    doubtful: Vec<usize>,
}

impl Curvature {
    /// Factors the lower triangle of `gram` over `columns`.
    pub fn new(gram: &[f64], columns: impl IntoIterator<Item = usize>, run: &Run) -> Result<Self> {
        let (width, mut curvature) = (gram.len().isqrt(), Self::default());
        for column in columns {
            run.check()?;
            let row = &gram[column * width..][..width];
            let left = curvature.factor.offer(column, |other| row[other], DEPENDENT * row[column]);
            curvature.pivots.extend(left);
            curvature
                .doubtful
                .extend(left.filter(|&it| it < DOUBTFUL * row[column]).map(|_| column));
        }
        Ok(curvature)
    }

    pub fn kept(&self) -> impl ExactSizeIterator<Item = usize> {
        self.factor.kept().iter().copied()
    }

    /// The columns that were kept, and not just by rounding.
    pub fn clearly_kept(&self) -> impl Iterator<Item = usize> {
        self.kept().filter(|column| !self.doubtful.contains(column))
    }

    /// Whether some direction has lost nearly all the curvature that it had at `first`.
    pub fn has_collapsed_since(&self, first: &Self) -> bool {
        self.pivots.len() < first.pivots.len()
            || self.pivots.iter().zip(&first.pivots).any(|(now, then)| *now < DEPENDENT * then)
    }

    /// `H⁻¹ v`, with 0 for the columns left out.
    pub fn solve(&self, v: &[f64]) -> Vec<f64> {
        self.factor.solve(v)
    }

    /// `vᵀ H⁻¹ v`.
    pub fn inverse_form(&self, v: &[f64]) -> f64 {
        let coordinates = self.factor.coordinates(|column| v[column]);
        dot(&coordinates, &coordinates)
    }

    /// Coefficients whose combinations of the columns are orthonormal, each ending at its last.
    pub fn orthonormal_basis(&self) -> Vec<Vec<f64>> {
        let direction = |(place, last)| self.factor.basis_vector(place, last + 1);
        self.kept().enumerate().map(direction).collect()
    }
}

//! The sums that least squares needs, for several fits in one pass.

use causalkin_core::{Result, Run};

use super::block::by_rows;
use super::curvature::Curvature;
use super::{Design, Fit};

/// The normal equations of a response that was measured from `origin`.
pub(crate) struct Equations {
    /// `Σ g x xᵀ`, in its lower triangle.
    pub gram: Vec<f64>,
    /// `Σ g (y − origin) x`.
    pub pull: Vec<f64>,
    pub origin: f64,
}

impl Equations {
    pub fn solve(&self, run: &Run) -> Result<Fit> {
        let curvature = Curvature::new(&self.gram, 0..self.pull.len(), run)?;
        let mut coefficients = curvature.solve(&self.pull);
        coefficients[0] += self.origin;
        Ok(Fit { coefficients, curvature, escape: None })
    }

    /// The weighted sum of the product of two columns. Column 0 holds ones.
    pub fn product(&self, a: usize, b: usize) -> f64 {
        self.gram[a.max(b) * self.pull.len() + a.min(b)]
    }
}

/// Gram matrices, and sums of columns.
type Moments<const G: usize, const K: usize> = ([Vec<f64>; G], [Vec<f64>; K]);

impl Design<'_> {
    /// `Σ g x` for each of the `K` weights `g` that `weights` makes of a row's `inputs`.
    /// It is called as by [`by_rows`].
    pub fn sums<const N: usize, const K: usize>(
        &self,
        inputs: [&[f64]; N],
        weights: impl Fn([f64; N]) -> [f64; K] + Copy + Sync,
        run: &Run,
    ) -> Result<[Vec<f64>; K]> {
        Ok(self.moments(inputs, |_| [], weights, run)?.1)
    }

    /// `Σ r² x xᵀ` for each of the `G` numbers `r` that `roots` makes of a row's `inputs`, and then
    /// [`Self::sums`]. A row whose root is 0 costs a Gram matrix nothing.
    pub fn moments<const N: usize, const G: usize, const K: usize>(
        &self,
        inputs: [&[f64]; N],
        roots: impl Fn([f64; N]) -> [f64; G] + Copy + Sync,
        weights: impl Fn([f64; N]) -> [f64; K] + Copy + Sync,
        run: &Run,
    ) -> Result<Moments<G, K>> {
        let (width, square) = (self.width(), self.width().pow(2));
        let all = self.total(inputs, G * square + K * width, run, |block, inputs, tile, all| {
            let (grams, sums) = all.split_at_mut(G * square);
            // The sums come first, because they fetch the block from memory the faster.
            for (weights, sums) in by_rows(inputs, weights).iter().zip(sums.chunks_mut(width)) {
                block.add_products(weights, sums);
            }
            for (roots, gram) in by_rows(inputs, roots).iter().zip(grams.chunks_mut(square)) {
                block.add_gram(roots, tile, gram);
            }
        })?;
        let (grams, sums) = all.split_at(G * square);
        Ok((
            std::array::from_fn(|at| grams[at * square..][..square].to_vec()),
            std::array::from_fn(|at| sums[at * width..][..width].to_vec()),
        ))
    }

    /// The equations of `y` among the rows whose `t` is 0, and among those where it is 1.
    pub fn equations_by_arm(&self, t: &[f64], y: &[f64], run: &Run) -> Result<[Equations; 2]> {
        let first_of = |arm| t.iter().position(|&t| t == arm).map_or(0.0, |row| y[row]);
        let origins = [0.0, 1.0].map(first_of);
        let ([control_gram, treated_gram], [control_pull, treated_pull]) = self.moments(
            [t, y],
            #[inline(always)]
            |[t, _]| [1.0 - t, t],
            #[inline(always)]
            move |[t, y]| [(1.0 - t) * (y - origins[0]), t * (y - origins[1])],
            run,
        )?;
        Ok([
            Equations { gram: control_gram, pull: control_pull, origin: origins[0] },
            Equations { gram: treated_gram, pull: treated_pull, origin: origins[1] },
        ])
    }
}

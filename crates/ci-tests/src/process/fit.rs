//! The weights and prior variances of one Gaussian process.

use causalkin_core::numerics::{add_products, chi_squared_tail, dot, vectorised};
use causalkin_core::{Result, Run};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Mat, Par};

use super::basis::Basis;
use super::landmarks::subtract;

/// The most updates of the prior variances.
const ROUNDS: usize = 12;
/// The updates stop once the effective number of features changes by less than this.
const SETTLED: f64 = 0.5;
/// The most passes that limit outliers, for each update.
const HUBER_PASSES: usize = 4;
/// The penalties are this share of those that would predict best. Shrinking leaves the same trace of
/// `z` in `x` and in `y`, which would pass for a link, while a looser fit only costs a few rows.
const UNDERSMOOTHING: f64 = 0.3;
/// The least penalty, as a share of a feature's squares. It keeps collinear features solvable.
const RIDGE: f64 = 1e-11;
/// The rows of a patch: a leaf of the k-d tree.
const PATCH_ROWS: usize = 32;

pub(super) struct Fit<'a> {
    pub left: Vec<f64>,
    basis: &'a Basis,
    weights: Vec<f64>,
    /// The noise's variance over each weight's prior variance.
    penalties: Vec<f64>,
    /// `L⁻¹`, where `L·Lᵀ` is the features' products plus the penalties.
    inverse: Mat<f64>,
    /// For each feature, how far the data and not the prior set its weight, from 0 to 1.
    used: Vec<f64>,
    /// No residual pulls harder than one of this size.
    limit: f64,
    /// The limit, in mean deviations.
    huber: f64,
    is_settled: bool,
}

impl<'a> Fit<'a> {
    /// A first fit with loose priors, under Huber's loss with a corner at `huber` mean deviations.
    pub fn new(basis: &'a Basis, left: Vec<f64>, huber: f64) -> Self {
        let size = basis.features.len();
        let [weights, mut penalties, used] = std::array::from_fn(|_| vec![0.0; size]);
        basis.groups.iter().for_each(|group| penalties[group.clone()].fill(0.1));
        let (inverse, limit, is_settled) = (Mat::zeros(size, size), f64::INFINITY, false);
        let mut fit =
            Self { left, basis, weights, penalties, inverse, used, limit, huber, is_settled };
        fit.refit();
        fit
    }

    /// Raises the marginal likelihood by MacKay's fixed-point updates (1992, Neural Computation 4,
    /// 415).
    pub fn settled(mut self, run: &Run) -> Result<Self> {
        for _ in 1..ROUNDS {
            run.check()?;
            if self.is_settled {
                break;
            }
            self.update_penalties();
            self.refit();
        }
        Ok(self)
    }

    /// The chance that the last group of features would add so much to the others if it had nothing
    /// to find.
    pub fn last_group_p_value(&self) -> f64 {
        let group = self.basis.groups.last().cloned().unwrap_or_default();
        // What each feature adds to those before it: `Lᵀ` times the weights.
        let mut added = vec![0.0; self.weights.len()];
        for at in group.clone().rev() {
            let column = self.inverse.col_as_slice(at);
            added[at] = (self.weights[at] - dot(column, &added)) / column[at];
        }
        self.p_value(dot(&added, &added), self.used[group].iter().sum())
    }

    /// The chance that noise would be so alike within runs of `rows`, which lie close together.
    pub fn patches_p_value(&self, rows: &[usize]) -> f64 {
        let patches = rows.chunks_exact(PATCH_ROWS);
        let sum = |patch: &[usize]| patch.iter().map(|&row| self.limited(self.left[row])).sum();
        let sums: Vec<f64> = patches.map(sum).collect();
        self.p_value(dot(&sums, &sums) / PATCH_ROWS as f64, sums.len() as f64)
    }

    /// The chance that the features would tell the outliers' rows so well if those fell at random.
    pub fn outliers_p_value(&self) -> f64 {
        let rows = self.left.len() as f64;
        let far = |value: &f64| f64::from(value.abs() > self.limit);
        let mean = self.left.iter().map(far).sum::<f64>() / rows;
        let marks: Vec<_> = self.left.iter().map(|value| far(value) - mean).collect();
        let variance = dot(&marks, &marks) / rows;
        if variance == 0.0 {
            return 1.0;
        }
        let explained = self.whitened(&self.products(&marks));
        chi_squared_tail(dot(&explained, &explained) / variance, self.all_used())
    }

    /// The chance that the noise would give such `squares`. It is 0 if there is no noise or no fit.
    fn p_value(&self, squares: f64, dof: f64) -> f64 {
        let statistic = squares / self.noise();
        if statistic.is_finite() && dof > 0.0 { chi_squared_tail(statistic, dof) } else { 0.0 }
    }

    fn limited(&self, residual: f64) -> f64 {
        residual.min(self.limit).max(-self.limit)
    }

    fn all_used(&self) -> f64 {
        self.used.iter().sum()
    }

    fn refit(&mut self) {
        let before = self.all_used();
        self.is_settled = !self.factor() || {
            let steady = (0..HUBER_PASSES).any(|_| self.step());
            self.limit == 0.0 || steady && (self.all_used() - before).abs() < SETTLED
        };
    }

    /// Says whether rounding has left the matrix positive definite.
    fn factor(&mut self) -> bool {
        let (size, settings) = (self.weights.len(), Default::default());
        let mut factor = Mat::from_fn(size, size, |i, j| self.basis.gram[i * size + j]);
        for (at, penalty) in self.penalties.iter().enumerate() {
            factor[(at, at)] += penalty + RIDGE * factor[(at, at)];
        }
        let needs = llt::cholesky_in_place_scratch::<f64>(size, Par::Seq, settings);
        let mut memory = MemBuffer::new(needs);
        let stack = MemStack::new(&mut memory);
        if llt::cholesky_in_place(factor.as_mut(), Default::default(), Par::Seq, stack, settings)
            .is_err()
        {
            return false;
        }
        invert_lower_triangular(self.inverse.as_mut(), factor.as_ref(), Par::Seq);
        for (at, (used, penalty)) in self.used.iter_mut().zip(&self.penalties).enumerate() {
            let column = self.inverse.col_as_slice(at);
            *used = 1.0 - penalty * dot(column, column);
        }
        true
    }

    /// One Newton step, which says whether the limit has stopped falling. Stepping from the
    /// residuals also undoes the ridge's bias.
    fn step(&mut self) -> bool {
        let (features, before) = (&self.basis.features, self.limit);
        let pull: Vec<_> = self.left.iter().map(|&value| self.limited(value)).collect();
        let mut descent = self.products(&pull);
        let priors =
            self.penalties.iter().zip(&self.weights).map(|(penalty, weight)| penalty * weight);
        descent.iter_mut().zip(priors).for_each(|(descent, prior)| *descent -= prior);
        let half = self.whitened(&descent);
        let step: Vec<_> =
            (0..half.len()).map(|at| dot(self.inverse.col_as_slice(at), &half)).collect();
        self.weights.iter_mut().zip(&step).for_each(|(weight, step)| *weight += step);
        vectorised(
            #[inline(always)]
            || subtract(features, &step, &mut self.left),
        );
        let mean = self.sizes().sum::<f64>() / self.left.len() as f64;
        self.limit = if mean > 0.0 { self.huber * mean } else { 0.0 };
        self.limit >= 0.9 * before
    }

    fn update_penalties(&mut self) {
        let noise = self.noise();
        for group in self.basis.groups.iter().cloned() {
            let used = self.used[group.clone()].iter().sum::<f64>().max(1e-9);
            let squares = dot(&self.weights[group.clone()], &self.weights[group.clone()]);
            self.penalties[group].fill((UNDERSMOOTHING * used * noise / squares).min(1e12));
        }
    }

    /// The variance of the limited residuals.
    fn noise(&self) -> f64 {
        let dof = (self.left.len() as f64 - self.all_used()).max(1.0);
        self.sizes().map(|size| size * size).sum::<f64>() / dof
    }

    fn sizes(&self) -> impl Iterator<Item = f64> {
        self.left.iter().map(|value| value.abs().min(self.limit))
    }

    /// Of each feature with `values`.
    fn products(&self, values: &[f64]) -> Vec<f64> {
        let features: Vec<_> = self.basis.features.iter().map(Vec::as_slice).collect();
        let mut products = vec![0.0; features.len()];
        add_products(&[values], &features, &mut products, 0);
        products
    }

    /// `L⁻¹` times `entries`.
    fn whitened(&self, entries: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.weights.len()];
        vectorised(
            #[inline(always)]
            || {
                for (at, entry) in entries.iter().enumerate() {
                    let column = self.inverse.col_as_slice(at);
                    sums.iter_mut().zip(column).for_each(|(sum, value)| *sum += entry * value);
                }
            },
        );
        sums
    }
}

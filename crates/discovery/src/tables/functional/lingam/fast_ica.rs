//! Symmetric FastICA with the log-cosh contrast. Hyvärinen (1999), IEEE Transactions on Neural
//! Networks 10(3).

use causalkin_core::numerics::Tile;
use causalkin_core::{Error, Result, Run};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par, Side};

use super::contrast::squash;
use super::design::Design;
use super::equation::FIXED;
use crate::tables::stopping::in_time;

/// Gaussian components settle slowly, and nothing is gained by turning them further.
const MAX_ROUNDS: usize = 200;
/// The rounds end when every component's cosine with its last value is this close to 1.
const SETTLED: f64 = 1e-5;
/// A turn that takes back this share of the one before shows that the steps overshoot.
const TAKEN_BACK: f64 = 0.3;
/// What each overshoot adds to every component's curvature, as a share of their mean.
const DAMPING: f64 = 0.1;
/// The rows are shared out in at most this many parts.
const PARTS: usize = 8;

/// Weights that turn the standardised columns into independent ones: a column for each of those.
pub(super) struct Unmixing {
    pub weights: Mat<f64>,
    pub finished: bool,
}

impl Unmixing {
    /// Starts from the white columns that are nearest to the variables themselves. That needs no
    /// seed, and treats every order and sign of the variables alike.
    pub fn fit(design: &Design, run: &Run) -> Result<Self> {
        let size = design.nodes.len();
        let mut data = Mat::zeros(design.rows, size);
        for node in 0..size {
            data.col_as_slice_mut(node).copy_from_slice(&design.residuals(node, []));
        }
        let mut weights = inverse_root(&Mat::from_fn(size, size, |a, b| design.correlation(a, b)))?;
        let mut turner = Turner { last: Mat::identity(size, size), damping: 0.0 };
        for _ in 0..MAX_ROUNDS {
            let Some(step) = in_time(newton_step(data.as_ref(), weights.as_ref(), run))? else {
                return Ok(Self { weights, finished: false });
            };
            let turn = turner.turn(&step)?;
            weights = product(weights.as_ref(), turn.as_ref());
            if (0..size).all(|at| turn[(at, at)] > 1.0 - SETTLED) {
                break;
            }
        }
        Ok(Self { weights, finished: true })
    }
}

/// Newton's step takes the components for independent. Where they cannot be, as under curved links,
/// it overshoots and would swing for ever.
struct Turner {
    last: Mat<f64>,
    damping: f64,
}

impl Turner {
    /// The rotation nearest to the damped `step`.
    fn turn(&mut self, step: &Mat<f64>) -> Result<&Mat<f64>> {
        let size = step.nrows();
        let curvature = (0..size).map(|at| step[(at, at)].abs()).sum::<f64>() / size as f64;
        let mut step = Mat::from_fn(size, size, |a, b| step[(a, b)] * step[(b, b)].signum());
        (0..size).for_each(|at| step[(at, at)] += self.damping * curvature);
        let squares = product(step.transpose(), step.as_ref());
        let turn = product(step.as_ref(), inverse_root(&squares)?.as_ref());
        if -overlap(&turn, &self.last) > TAKEN_BACK * overlap(&self.last, &self.last) {
            self.damping += DAMPING;
        }
        self.last = turn;
        Ok(&self.last)
    }
}

/// The sum of the products of two rotations' angles, over all pairs of components.
fn overlap(first: &Mat<f64>, second: &Mat<f64>) -> f64 {
    let angle = |turn: &Mat<f64>, (a, b): (usize, usize)| turn[(a, b)] - turn[(b, a)];
    let pairs = (0..first.nrows()).flat_map(|a| (0..a).map(move |b| (a, b)));
    pairs.map(|pair| angle(first, pair) * angle(second, pair)).sum()
}

/// The mean of `yᵀ·tanh(y)`, less the mean slope of tanh on the diagonal, for the components `y`.
fn newton_step(data: MatRef<f64>, weights: MatRef<f64>, run: &Run) -> Result<Mat<f64>> {
    let (rows, size) = data.shape();
    let span = rows.div_ceil(PARTS).max(Tile::ROWS);
    let parts = run.map(None, rows.div_ceil(span), rows * size * (2 * size + 20), |part| {
        let (mut sums, end) = (Mat::zeros(size, size), rows.min((part + 1) * span));
        for start in (part * span..end).step_by(Tile::ROWS) {
            run.check()?;
            let components = product(data.subrows(start, Tile::ROWS.min(end - start)), weights);
            let mut squashed = components.clone();
            (0..size).for_each(|at| sums[(at, at)] -= squash(squashed.col_as_slice_mut(at)));
            matmul(&mut sums, Accum::Add, components.transpose(), &squashed, 1.0, Par::Seq);
        }
        Ok(sums)
    })?;
    let mean = |a, b| parts.iter().map(|sums| sums[(a, b)]).sum::<f64>() / rows as f64;
    Ok(Mat::from_fn(size, size, mean))
}

fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    matmul(&mut out, Accum::Replace, left, right, 1.0, Par::Seq);
    out
}

/// Of a symmetric matrix. Directions without variance are given a little, and stay finite.
fn inverse_root(matrix: &Mat<f64>) -> Result<Mat<f64>> {
    let failed = |_| Error::InvalidSample { problem: "cannot be split into independent parts" };
    let eigen = matrix.self_adjoint_eigen(Side::Lower).map_err(failed)?;
    let (vectors, values, size) = (eigen.U(), eigen.S(), matrix.nrows());
    let floor = (FIXED * values[size - 1]).max(f64::MIN_POSITIVE);
    let scaled = Mat::from_fn(size, size, |a, b| vectors[(a, b)] / values[b].max(floor).sqrt());
    Ok(product(scaled.as_ref(), vectors.transpose()))
}

#[cfg(test)]
mod tests {
    use causalkin_core::{Control, random_stream};
    use rand::RngExt;

    use super::*;

    #[test]
    fn components_that_cannot_be_independent_settle_too() {
        let (run, rows, size) = (&Control::default().start().unwrap(), 1_000, 10);
        for seed in 0..5 {
            let random = &mut random_stream(seed, 0);
            let mut data = Mat::from_fn(rows, size, |_, _| random.random_range(-1.0..1.0));
            for (row, at) in (0..rows).flat_map(|row| (1..size).map(move |at| (row, at))) {
                data[(row, at)] += 1.5 * f64::sin(2.0 * data[(row, at - 1)]);
            }
            let covariance = product(data.transpose(), data.as_ref()) / rows as f64;
            let mut weights = inverse_root(&covariance).unwrap();
            let mut turner = Turner { last: Mat::identity(size, size), damping: 0.0 };
            let has_settled = |_| {
                let step = newton_step(data.as_ref(), weights.as_ref(), run).unwrap();
                let turn = turner.turn(&step).unwrap();
                weights = product(weights.as_ref(), turn.as_ref());
                (0..size).all(|at| turn[(at, at)] > 1.0 - SETTLED)
            };
            assert!((0..MAX_ROUNDS / 2).any(has_settled) && turner.damping > 0.0, "seed {seed}");
        }
    }
}

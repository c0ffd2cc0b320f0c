//! One-dimensional summaries of the conditions, fitted to `x` and to `y`.

use std::sync::Arc;

use causalkin_core::{Result, Run};
use nalgebra::{DMatrix, DVector};

use super::basis::{Family, Resolution, splines};
use super::block::Block;
use super::column::{Axis, Column};
use super::design::{Design, Part, Role};
use super::regression::Regression;
use super::side::{add_multiple, side_by_side};

/// `design`, with splines of each response's fit and of the sum of `z` that it varies most along.
pub(super) fn with_summaries(
    design: Design,
    z: &[Arc<Column>],
    resolution: Resolution,
    run: &Run,
) -> Result<Design> {
    if resolution.level(Family::Summaries) == 0 {
        return Ok(design);
    }
    let fits = |regression: Regression| -> Vec<_> {
        let fit = |response| regression.weights(regression.coordinates(response));
        design.with_role(Role::Response).map(fit).collect()
    };
    let quadratic = resolution.quadratic_width();
    let mut blocks = Vec::new();
    for fit in fits(Regression::on(&design, 0..quadratic)) {
        let sum = Axis::new(weighted_sum(z, &steepest_direction(&fit[1..quadratic], z.len())));
        blocks.push(Part::Dense(Block::Plain(sum.values.clone()), Role::Regressor));
        blocks.extend(splines(&sum, Family::Summaries, resolution));
    }
    // A fit that used the finest features would stand in for them, and hide that more are needed.
    let coarse = fits(Regression::on(&design, design.with_role(Role::Regressor)));
    for fit in design.combined(side_by_side(&coarse).as_ref(), run)? {
        blocks.extend(splines(&Axis::new(fit), Family::Summaries, resolution));
    }
    design.extended(blocks, run)
}

/// The direction in which a quadratic has the largest mean squared slope, over a unit cloud.
///
/// Its `coefficients` are those of the conditions, then those of their products if there are any.
fn steepest_direction(coefficients: &[f64], conditions: usize) -> DVector<f64> {
    let (slope, products) = coefficients.split_at(conditions);
    let slope = DVector::from_column_slice(slope);
    if products.is_empty() {
        return slope;
    }
    let hessian = DMatrix::from_fn(conditions, conditions, |a, b| {
        let (high, low) = (a.max(b), a.min(b));
        products[high * (high + 1) / 2 + low] * if a == b { 2.0 } else { 1.0 }
    });
    let eigen = (&slope * slope.transpose() + &hessian * &hessian).symmetric_eigen();
    eigen.eigenvectors.column(eigen.eigenvalues.imax()).into()
}

/// Far values count in full here, as they do in a physical sum.
fn weighted_sum(z: &[Arc<Column>], weights: &DVector<f64>) -> Vec<f64> {
    let mut sums = vec![0.0; z[0].rows()];
    for (column, weight) in z.iter().zip(weights) {
        add_multiple(&mut sums, *weight, &column.axis().plain);
    }
    sums
}

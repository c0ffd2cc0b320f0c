//! Evaluates terms on a block of rows. No design matrix is ever held whole.

use std::ops::Range;

use causalkin_core::numerics::Tile;

use super::signals::Signals;
use super::term::{Shape, Term};

/// The number of columns of `terms`, after the intercept's.
pub(super) fn width(terms: &[Term]) -> usize {
    1 + terms.iter().map(|term| term.width()).sum::<usize>()
}

/// Writes the intercept and the columns of `terms` at `rows` into `tile`, each times `weights`.
#[inline(always)]
pub(super) fn fill(
    tile: &mut Tile,
    signals: &Signals,
    terms: &[Term],
    rows: &Range<usize>,
    weights: &[f64],
) {
    tile.column_mut(0)[..rows.len()].copy_from_slice(&weights[..rows.len()]);
    let mut column = 1;
    for term in terms {
        match term.shape {
            Shape::Curve(source) => {
                let values = signals.at(source, rows);
                for ((out, value), weight) in
                    tile.column_mut(column).iter_mut().zip(values).zip(weights)
                {
                    *out = value * weight;
                }
                for (offset, hinge) in
                    signals.curves[source.variable].hinges[..term.width() - 1].iter().enumerate()
                {
                    for ((out, &value), weight) in
                        tile.column_mut(column + 1 + offset).iter_mut().zip(values).zip(weights)
                    {
                        *out = hinge.at(value) * weight;
                    }
                }
            }
            Shape::Product(a, b) => {
                let factors = signals.at(a, rows).iter().zip(signals.at(b, rows));
                for ((out, (a, b)), weight) in
                    tile.column_mut(column).iter_mut().zip(factors).zip(weights)
                {
                    *out = a * b * weight;
                }
            }
        }
        column += term.width();
    }
}

/// Writes the sum of the tile's first columns, each times its coefficient, to `out`.
#[inline(always)]
pub(super) fn combine(tile: &Tile, coefficients: &[f64], out: &mut [f64]) {
    out.fill(0.0);
    let (fours, rest) = coefficients.as_chunks::<4>();
    for (index, [a, b, c, d]) in fours.iter().enumerate() {
        let column = |offset: usize| &tile.column(4 * index + offset)[..out.len()];
        let columns = column(0).iter().zip(column(1)).zip(column(2).iter().zip(column(3)));
        for (out, ((w, x), (y, z))) in out.iter_mut().zip(columns) {
            *out += (a * w + b * x) + (c * y + d * z);
        }
    }
    for (index, coefficient) in rest.iter().enumerate() {
        for (out, value) in out.iter_mut().zip(tile.column(4 * fours.len() + index)) {
            *out += coefficient * value;
        }
    }
}

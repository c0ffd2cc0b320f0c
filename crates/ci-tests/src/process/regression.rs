//! What is left of a column once a Gaussian process on the conditions is taken out.

use causalkin_core::{Result, Run};

use super::basis::{Basis, Shape};
use super::fit::Fit;
use crate::cells::cells;
use crate::ranks::{ranks, standardised};

/// Longer samples get a process for each cell of this many rows.
const CELL_ROWS: usize = 8_192;
/// A residual beyond this many mean deviations pulls on the fit only as hard as one at that limit.
const HUBER_LIMIT: f64 = 3.0;
/// The level at which the conditions count as foretelling the outliers.
const FORETOLD: f64 = 1e-6;
/// The level at which a sign of more structure refines a coarse surface.
const SUSPECTED: f64 = 0.05;
/// Residuals below this share of a column's deviation are rounding error, or the ridge's.
const ROUNDING: f64 = 1e-10;

/// The residuals of each of `columns` given `z`. They are all 0 if `z` fixes the column.
pub(crate) fn residuals(
    columns: &[&[f64]],
    z: &[&[f64]],
    shape: Shape,
    run: &Run,
) -> Result<Vec<Vec<f64>>> {
    let rows = columns[0].len();
    let scaled = |column: &&[f64]| standardised(column).unwrap_or_else(|| vec![0.0; rows]);
    let mut columns: Vec<_> = columns.iter().map(scaled).collect();
    let parts = if shape == Shape::Smooth && rows > CELL_ROWS && !z.is_empty() {
        cells(&z.iter().map(|column| ranks(column)).collect::<Vec<_>>(), CELL_ROWS)
    } else {
        vec![(0..rows).collect()]
    };
    for cell in parts {
        let within = |column: &[f64]| cell.iter().map(|&row| column[row]).collect::<Vec<_>>();
        let conditions: Vec<_> = z.iter().map(|column| within(column)).collect();
        let mut basis = Basis::new(cell.len(), &conditions, shape);
        // Each column takes the first basis that serves it, whatever the others need.
        let mut open: Vec<_> = columns.iter_mut().collect();
        while !open.is_empty() {
            for column in std::mem::take(&mut open) {
                match residuals_on(&basis, within(column), run)? {
                    Some(left) => {
                        cell.iter().zip(left).for_each(|(&row, value)| column[row] = value)
                    }
                    None => open.push(column),
                }
            }
            if !open.is_empty() {
                basis.refine();
            }
        }
    }
    let fixed = |column: &&mut Vec<f64>| column.iter().all(|value| value.abs() < ROUNDING);
    columns.iter_mut().filter(fixed).for_each(|column| column.fill(0.0));
    Ok(columns)
}

/// The robust fit, unless the conditions foretell its outliers. Then those are part of the signal, as
/// an alarm that goes off at speed is, and they get their full weight.
///
/// There is none if a coarse surface finds anything, or leaves anything that is too fine for it.
fn residuals_on(basis: &Basis, values: Vec<f64>, run: &Run) -> Result<Option<Vec<f64>>> {
    run.check()?;
    let first = Fit::new(basis, values.clone(), HUBER_LIMIT);
    if basis.coarse.is_some() && first.last_group_p_value() < SUSPECTED {
        return Ok(None);
    }
    let robust = first.settled(run)?;
    let is_foretold = robust.outliers_p_value() <= FORETOLD;
    Ok(match &basis.coarse {
        Some(coarse) if is_foretold || robust.patches_p_value(&coarse.rows) < SUSPECTED => None,
        None if is_foretold => Some(Fit::new(basis, values, f64::INFINITY).settled(run)?.left),
        _ => Some(robust.left),
    })
}

//! Where the units lie, and which of them may be matched.

use std::cmp::Ordering;

use causalkin_core::numerics::vectorised;
use causalkin_core::wording::row_list;
use causalkin_core::{Error, Result, Run};

use super::Distance;
use crate::Units;
use crate::error::invalid_column;
use crate::slices::{numbered, pick};

/// Coordinates are whole numbers of steps, this many to 1. Rows that differ only by rounding then
/// coincide, and few different points can lie within a tie of each other.
pub(super) const STEPS: f64 = (1_u64 << 34) as f64;
/// Distances that differ by no more than this are tied.
pub(super) const TIE: f64 = 1e-9 * STEPS;
/// Further than any two units of one block are apart.
pub(super) const FAR: f64 = 1e24;

/// The settings that say which units are alike.
#[derive(Debug, Clone, Default)]
pub(super) struct Likeness {
    pub distance: Distance,
    pub caliper: Option<f64>,
    pub exact_on: Vec<String>,
}

pub(super) struct Space {
    /// At least one, each with a coordinate for every unit.
    pub axes: Vec<Vec<f64>>,
    /// The longest distance that a match may span.
    pub reach: f64,
}

impl Likeness {
    pub fn space(&self, units: &Units, run: &Run) -> Result<Space> {
        let caliper = self.caliper.unwrap_or(f64::INFINITY);
        Error::check_setting(caliper >= 0.0, "caliper", caliper, "at least 0")?;
        let (mut axes, unit) = self.distance.axes(units, run)?;
        if axes.is_empty() {
            axes.push(vec![0.0; units.count()]);
        }
        for axis in &mut axes {
            vectorised(
                #[inline(always)]
                || axis.iter_mut().for_each(|at| *at = (*at * STEPS).round_ties_even() + 0.0),
            );
        }
        // A constant score without a caliper gives NaN, which `min` passes over.
        Ok(Space { axes, reach: (caliper * unit * STEPS + TIE).min(FAR) })
    }

    /// Each unit's block, numbered from 0, if units must agree exactly in some columns.
    pub fn blocks(&self, units: &Units, run: &Run) -> Result<Option<Vec<usize>>> {
        let mut blocks = None;
        for name in &self.exact_on {
            blocks = Some(split(blocks, &labels(units, name)?));
        }
        for column in units.columns().iter().filter(|_| self.distance == Distance::Exact) {
            run.check()?;
            blocks = Some(split(blocks, column.values()));
        }
        Ok(blocks)
    }
}

fn labels(units: &Units, name: &str) -> Result<Vec<f64>> {
    let study = &units.study;
    if name == study.outcome || name == units.treatment_name() {
        return Err(invalid_column(
            name,
            "is the treatment or the outcome, and cannot be matched on",
        ));
    }
    let column = study.table.column(name)?;
    let gaps: Vec<_> = units.rows().iter().copied().filter(|&r| !column[r].is_finite()).collect();
    if !gaps.is_empty() {
        let problem = format!("is to be matched exactly, but has no value in {}", row_list(&gaps));
        return Err(invalid_column(name, problem));
    }
    Ok(pick(column, units.rows()))
}

/// Divides `blocks` further by `values`.
fn split(blocks: Option<Vec<usize>>, values: &[f64]) -> Vec<usize> {
    let own = numbered(values);
    let Some(blocks) = blocks else { return own };
    let both = blocks.iter().zip(own).map(|(block, own)| (block * values.len() + own) as f64);
    numbered(&both.collect::<Vec<_>>())
}

impl Space {
    /// Moves the blocks out of each other's reach, along a new axis.
    pub fn separate(&mut self, blocks: &[usize]) {
        self.axes.push(blocks.iter().map(|&block| block as f64 * 2.0 * FAR).collect());
    }

    /// The coordinates, if there is only one axis.
    pub fn line(&self) -> Option<&[f64]> {
        (self.axes.len() == 1).then(|| &self.axes[0][..])
    }

    pub fn read_point(&self, unit: usize, point: &mut Vec<f64>) {
        point.clear();
        point.extend(self.axes.iter().map(|axis| axis[unit]));
    }

    pub fn distance(&self, a: usize, b: usize) -> f64 {
        self.axes.iter().map(|axis| (axis[a] - axis[b]).powi(2)).sum::<f64>().sqrt()
    }

    /// Orders two units by their coordinates.
    pub fn compare(&self, a: usize, b: usize) -> Ordering {
        let mut orders = self.axes.iter().map(|axis| axis[a].total_cmp(&axis[b]));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

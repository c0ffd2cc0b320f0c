//! Estimates one conditional probability from weighted rows.

use std::ops::Range;

use causalkin_core::Result;

use super::cell::{Cell, Gap};
use super::factor::{Factor, Layout};
use super::gaussian::Gaussian;
use super::moments::Summer;
use super::sample::{Sample, Weights};
use crate::Variables;

/// The cell of a group that has another level of a pinned variable.
const ELSEWHERE: usize = usize::MAX;

/// `None` in a stratum without rows. The error is a condition that the others fix there.
type Density = Option<Result<Gaussian, usize>>;

pub(super) struct Fitter<'a> {
    pub layout: &'a Layout<'a>,
    /// By variable, the only level that is needed.
    pub pinned: &'a [Option<f64>],
    pub sample: &'a Sample,
    pub weights: &'a Weights,
}

impl Fitter<'_> {
    /// `P(of | given)`: shares for the discrete variables, and within each of their strata a
    /// Gaussian for the rest. Gaps name `term`.
    pub fn probability(&self, of: &Variables, given: &Variables, term: usize) -> Result<Factor> {
        let (all, continuous) = (of | given, &self.layout.continuous);
        let (cells, margin_cells) = (self.cells_of_groups(&all)?, self.cells_of_groups(given)?);
        let (joint, margin) = (self.counts(&all, &cells)?, self.counts(given, &margin_cells)?);
        let mut factor = self.layout.ratio(&joint, &margin, term)?;
        if !all.meets(continuous) {
            return Ok(factor);
        }
        let conditions = (given & continuous).len();
        let order: Vec<_> = (given & continuous).iter().chain((of & continuous).iter()).collect();
        // A level given an amount follows by Bayes' rule, from the amount's density at each level.
        let is_inverted = conditions > 0 && !of.is_subset(continuous);
        let from = if is_inverted { 0 } else { conditions };
        let mut densities = self.densities(&cells, joint.cells.len(), &order, [from, conditions]);
        if is_inverted {
            let (count, order) = (margin.cells.len(), &order[..conditions]);
            let below = self.densities(&margin_cells, count, order, [0, conditions]);
            divide(&mut densities, &below, self.layout.positions(given, all.iter()));
        }
        for (index, (cell, density)) in factor.cells.iter_mut().zip(densities).enumerate() {
            let fixed =
                |v: usize| Gap::Fixed { term: term as u32, cell: index as u32, variable: v as u32 };
            match density {
                Some(Ok(density)) => *cell = cell.times(&Cell::Mixture([density].into())),
                Some(Err(variable)) => *cell = Cell::Gap(fixed(variable)),
                None => {}
            }
        }
        Ok(factor)
    }

    fn cells_of_groups(&self, variables: &Variables) -> Result<Vec<usize>> {
        self.layout.count(variables)?;
        let mut cells = vec![0_usize; self.sample.groups.len()];
        for variable in (variables - &self.layout.continuous).iter() {
            let (size, pairs) =
                (self.layout.sizes[variable], cells.iter_mut().zip(&self.sample.columns[variable]));
            // Saturation keeps a group that is elsewhere there.
            match self.pinned[variable] {
                Some(only) => pairs.for_each(|(cell, &level)| {
                    *cell = if level == only { *cell } else { ELSEWHERE }
                }),
                None => pairs.for_each(|(cell, &level)| {
                    *cell = cell.saturating_mul(size).saturating_add(level as u32 as usize);
                }),
            }
        }
        Ok(cells)
    }

    fn counts(&self, variables: &Variables, cells: &[usize]) -> Result<Factor> {
        let count = self.layout.count(variables)?;
        let mut totals = vec![0.0; count + 1];
        cells
            .iter()
            .zip(&self.weights.totals)
            .for_each(|(&cell, sum)| totals[cell.min(count)] += sum);
        let cells = totals[..count].iter().copied().map(Cell::Number).collect();
        Ok(Factor { variables: variables.clone(), cells })
    }

    /// [`Gaussian::fit`] in each of `count` strata that has rows.
    fn densities(
        &self,
        cells: &[usize],
        count: usize,
        variables: &[usize],
        [from, conditions]: [usize; 2],
    ) -> Vec<Density> {
        let Sample { columns, groups, .. } = self.sample;
        let mut strata: Vec<Vec<Range<usize>>> = vec![Vec::new(); count];
        for (&cell, rows) in cells.iter().zip(groups).filter(|(cell, _)| **cell != ELSEWHERE) {
            match strata[cell].last_mut() {
                Some(run) if run.end == rows.start => run.end = rows.end,
                _ => strata[cell].push(rows.clone()),
            }
        }
        let columns = variables.iter().map(|&variable| &columns[variable][..]).collect();
        let mut summer = Summer::new(columns, &self.weights.roots);
        let moments = strata.iter().map(|runs| summer.over(runs));
        moments.map(|it| Some(Gaussian::fit(&it?, variables, from, conditions))).collect()
    }
}

/// Divides each of `densities` by the one at its position in `below`.
fn divide(densities: &mut [Density], below: &[Density], positions: Vec<usize>) {
    for (density, position) in densities.iter_mut().zip(positions) {
        if let Some(Ok(above)) = density {
            *density = below[position].clone().map(|below| Ok(above.times(&below?, -1.0)));
        }
    }
}

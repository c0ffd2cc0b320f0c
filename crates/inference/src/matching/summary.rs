//! Means and variances over sets of sites, at a cost that ties do not raise.

use std::collections::HashMap;

use super::sites::Sites;

/// A site with more units than this is summed once and remembered.
const FEW: usize = 8;

/// The size, mean and sum of squared deviations of some values.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub size: f64,
    pub mean: f64,
    pub squares: f64,
}

/// Summarises `values`, one for each unit.
pub(super) struct Summaries<'a> {
    sites: &'a Sites,
    values: &'a [f64],
    crowded: HashMap<usize, Summary>,
}

impl<'a> Summaries<'a> {
    pub fn new(sites: &'a Sites, values: &'a [f64]) -> Self {
        let crowded = sites.iter().enumerate().filter(|(_, units)| units.len() > FEW);
        let crowded = crowded.map(|(site, units)| (site, Summary::of(units, values))).collect();
        Self { sites, values, crowded }
    }

    /// Of all units at the `chosen` sites.
    #[inline]
    pub fn over(&self, chosen: &[usize]) -> Summary {
        if let [site] = *chosen
            && let [unit] = *self.sites.get(site)
        {
            return Summary::of(&[unit], self.values);
        }
        self.over_ties(chosen)
    }

    fn over_ties(&self, chosen: &[usize]) -> Summary {
        Summary::joined(chosen.iter().map(|site| match self.sites.get(*site) {
            units if units.len() > FEW => self.crowded[site],
            units => Summary::of(units, self.values),
        }))
    }
}

impl Summary {
    fn of(units: &[usize], values: &[f64]) -> Self {
        Self::joined(units.iter().map(|&unit| Self { size: 1.0, mean: values[unit], squares: 0.0 }))
    }

    fn joined(parts: impl Iterator<Item = Self>) -> Self {
        let join = |a: Self, b: Self| {
            let (size, step) = (a.size + b.size, b.mean - a.mean);
            let shift = step * b.size / size;
            let squares = a.squares + b.squares + a.size * step * shift;
            Self { size, mean: a.mean + shift, squares }
        };
        parts.reduce(join).unwrap_or_default()
    }
}

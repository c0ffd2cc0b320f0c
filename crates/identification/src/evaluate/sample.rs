//! The rows of one data set, grouped so that a resample is quick to count.

use std::ops::Range;

use causalkin_core::numerics::vectorised;
use causalkin_core::{Random, resampled_rows};
use rand_distr::{Binomial, Distribution};

use super::domain::Domain;
use crate::Variables;

/// One binomial number takes about as long to draw as this many rows.
const DRAWS_PER_BINOMIAL: usize = 16;

/// The complete rows of one data set, in groups that agree in every discrete variable.
pub(super) struct Sample {
    pub experiment: Variables,
    /// By variable, as [`Domain::encode`] gives them: a level for each group, or an amount for each
    /// row. Empty for those that are not read.
    pub columns: Vec<Vec<f64>>,
    /// The rows of each group.
    pub groups: Vec<Range<usize>>,
    /// Where each row of the data set went.
    places: Vec<usize>,
    /// The probability of each row, if this is a law.
    exact: Option<Vec<f64>>,
    has_amounts: bool,
}

/// How much each row of a sample counts.
pub(super) struct Weights {
    /// For each row, the square root. Only amounts need it.
    pub roots: Vec<f64>,
    /// For each group, the sum.
    pub totals: Vec<f64>,
}

impl Sample {
    /// `columns` and `exact` have an entry for each of the `rows`.
    pub fn new(
        experiment: Variables,
        rows: usize,
        mut columns: Vec<Vec<f64>>,
        exact: Option<&[f64]>,
        domains: &[Domain],
    ) -> Self {
        let discrete = columns.iter().zip(domains).filter(|(c, d)| !c.is_empty() && d.size() > 1);
        let (order, groups) = grouped(rows, &Vec::from_iter(discrete));
        let firsts: Vec<_> = groups.iter().map(|group| order[group.start]).collect();
        let pick = |values: &[f64], rows: &[usize]| rows.iter().map(|&row| values[row]).collect();
        for (column, domain) in columns.iter_mut().zip(domains).filter(|(c, _)| !c.is_empty()) {
            *column = pick(column, if domain.is_continuous() { &order } else { &firsts });
        }
        let mut places = vec![0; rows];
        order.iter().enumerate().for_each(|(place, &row)| places[row] = place);
        let has_amounts =
            columns.iter().zip(domains).any(|(c, d)| !c.is_empty() && d.is_continuous());
        let exact = exact.map(|law| pick(law, &order));
        Self { experiment, columns, groups, places, exact, has_amounts }
    }

    /// The number of rows, unless it is a law.
    pub fn size(&self) -> Option<usize> {
        self.exact.is_none().then_some(self.places.len())
    }

    /// Those of the data as they are.
    pub fn weights(&self) -> Weights {
        self.summed(self.exact.clone().unwrap_or_else(|| vec![1.0; self.places.len()]))
    }

    /// How often each row comes up in a draw of circular blocks.
    pub fn resampled(&self, block: usize, random: &mut Random) -> Weights {
        let Some(rows) = self.size() else { return self.weights() };
        if block == 1 && !self.has_amounts && rows >= DRAWS_PER_BINOMIAL * self.groups.len() {
            return Weights { roots: Vec::new(), totals: self.multinomial(random) };
        }
        let mut counts = vec![0.0; rows];
        resampled_rows(rows, block, random).for_each(|row| counts[self.places[row]] += 1.0);
        self.summed(counts)
    }

    /// How often each group comes up, at a cost that does not grow with the rows.
    fn multinomial(&self, random: &mut Random) -> Vec<f64> {
        let (rows, mut draws_left) = (self.places.len(), self.places.len() as u64);
        let count = |group: &Range<usize>| {
            let share = group.len() as f64 / (rows - group.start) as f64;
            let count = Binomial::new(draws_left, share).map_or(0, |law| law.sample(random));
            draws_left -= count;
            count as f64
        };
        self.groups.iter().map(count).collect()
    }

    fn summed(&self, mut weights: Vec<f64>) -> Weights {
        let totals = self.groups.iter().map(|rows| weights[rows.clone()].iter().sum()).collect();
        vectorised(
            #[inline(always)]
            || weights.iter_mut().for_each(|weight| *weight = weight.sqrt()),
        );
        Weights { roots: weights, totals }
    }
}

/// The rows sorted by their levels, one variable at a time, and the runs of equal ones among them.
fn grouped(rows: usize, discrete: &[(&Vec<f64>, &Domain)]) -> (Vec<usize>, Vec<Range<usize>>) {
    let mut order: Vec<_> = (0..rows).collect();
    for (levels, domain) in discrete.iter().rev() {
        let mut by_level = vec![Vec::new(); domain.size()];
        order.iter().for_each(|&row| by_level[levels[row] as usize].push(row));
        order = by_level.concat();
    }
    let runs = order.chunk_by(|&a, &b| discrete.iter().all(|(levels, _)| levels[a] == levels[b]));
    let places = runs.scan(0, |end, run| {
        *end += run.len();
        Some(*end - run.len()..*end)
    });
    let groups = places.collect();
    (order, groups)
}

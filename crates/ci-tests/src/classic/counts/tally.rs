//! Adds up a statistic and its null distribution over the strata.

use causalkin_core::numerics::chi_squared_tail;

use super::lookup::Lookup;
use super::thin::{Null, Totals};
use crate::Evidence;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Statistic {
    LikelihoodRatio,
    Pearson,
}

/// How counts become evidence.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rule {
    pub statistic: Statistic,
    pub textbook: bool,
}

/// The sums of one test.
pub(super) struct Tally<'a> {
    rule: Rule,
    lookup: &'a Lookup,
    /// The current stratum's count of each label, and 0 between strata.
    x_totals: Vec<u32>,
    y_totals: Vec<u32>,
    /// The same without the labels that do not occur.
    totals: Totals,
    rows: usize,
    sum: f64,
    dof: usize,
    null: Null,
}

impl<'a> Tally<'a> {
    pub fn new(rule: Rule, lookup: &'a Lookup, x_levels: usize, y_levels: usize) -> Self {
        let (x_totals, y_totals) = (vec![0; x_levels], vec![0; y_levels]);
        let (totals, null) = Default::default();
        Self { rule, lookup, x_totals, y_totals, totals, rows: 0, sum: 0.0, dof: 0, null }
    }

    /// Adds full tables, one after another, in which the label of `x` changes fastest.
    pub fn add_tables(&mut self, counts: &[u32]) {
        let width = self.x_totals.len();
        for table in counts.chunks_exact(width * self.y_totals.len()) {
            if let rows @ 0..2 = table.iter().sum::<u32>() {
                self.rows += rows as usize;
                continue;
            }
            for (line, y_total) in table.chunks_exact(width).zip(&mut self.y_totals) {
                *y_total = line.iter().sum();
                self.x_totals.iter_mut().zip(line).for_each(|(total, count)| *total += count);
            }
            self.totals.set(self.x_totals.iter().copied(), self.y_totals.iter().copied());
            if self.add_totals() {
                for (y, line) in table.chunks_exact(width).enumerate() {
                    line.iter().enumerate().for_each(|(x, &count)| self.add_cell(count, y, x));
                }
            }
            self.x_totals.fill(0);
        }
    }

    /// Adds one stratum, given the labels of `y` and `x` in each of its rows.
    pub fn add_pairs(&mut self, pairs: &mut [(u16, u16)]) {
        if pairs.len() < 2 {
            self.rows += pairs.len();
            return;
        }
        pairs.sort_unstable();
        let mut x_labels = Vec::new();
        for &(y, x) in pairs.iter() {
            self.y_totals[usize::from(y)] += 1;
            self.x_totals[usize::from(x)] += 1;
            if self.x_totals[usize::from(x)] == 1 {
                x_labels.push(usize::from(x));
            }
        }
        let y_totals = pairs.chunk_by(|a, b| a.0 == b.0).map(|line| line.len() as u32);
        self.totals.set(x_labels.iter().map(|&x| self.x_totals[x]), y_totals);
        if self.add_totals() {
            for cell in pairs.chunk_by(PartialEq::eq) {
                self.add_cell(cell.len() as u32, cell[0].0.into(), cell[0].1.into());
            }
        }
        for &(y, x) in pairs.iter() {
            (self.y_totals[usize::from(y)], self.x_totals[usize::from(x)]) = (0, 0);
        }
    }

    /// Adds what the stratum's totals decide. Returns whether its cells are free to vary.
    fn add_totals(&mut self) -> bool {
        let dof = self.totals.dof();
        self.rows += self.totals.size() as usize;
        self.dof += dof;
        if dof > 0 && !self.rule.textbook {
            self.null += match self.rule.statistic {
                Statistic::LikelihoodRatio => self.totals.likelihood_ratio_null(self.lookup),
                Statistic::Pearson => self.totals.pearson_null(),
            };
        }
        dof > 0
    }

    #[inline]
    fn add_cell(&mut self, count: u32, y: usize, x: usize) {
        let (size, x_total, y_total) = (self.totals.size(), self.x_totals[x], self.y_totals[y]);
        let ratio =
            || f64::from(count) * f64::from(size) / (f64::from(x_total) * f64::from(y_total));
        let ln = |count| self.lookup.ln(count);
        let per_row = match self.rule.statistic {
            Statistic::LikelihoodRatio if self.lookup.holds_ln(size) => {
                2.0 * ((ln(count) - ln(x_total)) + (ln(size) - ln(y_total)))
            }
            _ if count == 0 => 0.0,
            Statistic::LikelihoodRatio => 2.0 * ratio().ln(),
            Statistic::Pearson => ratio() - 1.0,
        };
        self.sum += f64::from(count) * per_row;
    }

    /// The evidence, or `None` if the rows are too few for so many conditions.
    pub fn evidence(&self, conditions: usize) -> Option<Evidence> {
        let (statistic, dof) = (self.sum.max(0.0), self.dof as f64);
        let p_value = if self.rule.textbook || self.null.is_near_chi_squared(dof) {
            chi_squared_tail(statistic, dof)
        } else {
            self.null.tail(statistic)
        };
        (self.rows >= conditions + 3).then(|| Evidence::new(statistic, p_value).with_dof(self.dof))
    }
}

//! The mean and variance of a table's statistic when its totals are fixed and `x` is shuffled.
//!
//! The χ² law is a little wrong on each thin stratum. Over many strata the error in the mean grows
//! faster than the spread, until every true null is rejected.

use std::ops::AddAssign;

use causalkin_core::numerics::chi_squared_tail;

use super::lookup::Lookup;

/// From this expected count on, a cell's moments follow from their expansion.
const FILLED: f64 = 5.0;
/// With more labels than this, it pays to take equal totals together.
const FEW_LABELS: usize = 8;
/// The χ² law is kept if it is off by less than this many standard deviations.
const NEAR: f64 = 0.1;

/// The mean and variance of a statistic under independence.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Null {
    mean: f64,
    variance: f64,
}

impl AddAssign for Null {
    fn add_assign(&mut self, other: Self) {
        self.mean += other.mean;
        self.variance += other.variance;
    }
}

impl Null {
    pub fn is_near_chi_squared(self, dof: f64) -> bool {
        let spread = (2.0 * dof).sqrt();
        (self.mean - dof).abs().max((self.variance.sqrt() - spread).abs()) <= NEAR * spread
    }

    /// The tail of the multiple of a χ² variable that has these moments.
    pub fn tail(self, statistic: f64) -> f64 {
        // Where every shuffle gives the same statistic, rounding must not pass for evidence.
        if self.variance <= 1e-9 * self.mean {
            return 1.0;
        }
        let scale = self.variance / (2.0 * self.mean);
        chi_squared_tail(statistic / scale, self.mean / scale)
    }
}

/// How often each label that occurs in one stratum does so.
#[derive(Debug, Default)]
pub(super) struct Totals {
    x: Vec<u32>,
    y: Vec<u32>,
    size: u32,
}

impl Totals {
    pub fn set(&mut self, x: impl Iterator<Item = u32>, y: impl Iterator<Item = u32>) {
        keep_positive(x, &mut self.x);
        keep_positive(y, &mut self.y);
        self.size = self.x.iter().sum();
    }

    pub fn size(&self) -> u32 {
        self.size
    }

    pub fn dof(&self) -> usize {
        self.x.len().saturating_sub(1) * self.y.len().saturating_sub(1)
    }

    /// The exact moments of Pearson's statistic, due to Haldane and to Dawson.
    pub fn pearson_null(&self) -> Null {
        let n = f64::from(self.size);
        let mean = self.dof() as f64 * n / (n - 1.0);
        if self.size <= 3 {
            // Only totals of 2 and 1 on both sides leave a choice: 3 once in three times, or else ¾.
            let free = self.size == 3 && self.dof() == 1;
            return Null { mean, variance: if free { 1.125 } else { 0.0 } };
        }
        let (per_one_less, per_two_less) = ((n - 1.0).recip(), (n - 2.0).recip());
        let shape = |totals: &[u32]| {
            let labels = totals.len() as f64;
            let inverses: f64 = totals.iter().map(|&total| n / f64::from(total)).sum();
            let freedom = (labels - 1.0) * (n - labels) * per_one_less;
            (freedom, (inverses - labels * labels) * per_two_less)
        };
        let ((x_freedom, x_skew), (y_freedom, y_skew)) = (shape(&self.x), shape(&self.y));
        let even = 2.0 * n / (n - 3.0) * (x_freedom - x_skew) * (y_freedom - y_skew);
        Null { mean, variance: (even + n * n * per_one_less * x_skew * y_skew).max(0.0) }
    }

    /// The mean of G² is the sum of its cells' means. Its variance has no short form, so this takes
    /// the lesser of two estimates that each tend to be too large: the cells' own variances, and
    /// Pearson's variance at the scale of G².
    pub fn likelihood_ratio_null(&mut self, lookup: &Lookup) -> Null {
        let (size, known) = (self.size, lookup.cells(self.size));
        let null = |x: u32, y: u32| {
            let cell = Cell { x_total: x.min(y), y_total: x.max(y), size };
            let Some(known) = known else { return cell.null(lookup) };
            *known[Lookup::place(cell.x_total, cell.y_total)].get_or_init(|| cell.null(lookup))
        };
        let mut sum = Null::default();
        if self.x.len().max(self.y.len()) <= FEW_LABELS {
            self.x.iter().for_each(|&x| self.y.iter().for_each(|&y| sum += null(x, y)));
        } else {
            // Equal totals are taken together, so that the work never grows faster than the rows.
            self.x.sort_unstable();
            self.y.sort_unstable();
            for x in self.x.chunk_by(PartialEq::eq) {
                for y in self.y.chunk_by(PartialEq::eq) {
                    let (cell, alike) = (null(x[0], y[0]), (x.len() * y.len()) as f64);
                    sum += Null { mean: alike * cell.mean, variance: alike * cell.variance };
                }
            }
        }
        let pearson = self.pearson_null();
        let scaled = pearson.variance * (sum.mean / pearson.mean).powi(2);
        Null { variance: sum.variance.min(scaled), ..sum }
    }
}

/// Which totals are 0 is hard to foretell, so they are dropped without a branch.
#[inline]
fn keep_positive(totals: impl Iterator<Item = u32>, kept: &mut Vec<u32>) {
    kept.clear();
    for total in totals {
        kept.push(total);
        kept.truncate(kept.len() - usize::from(total == 0));
    }
}

/// One cell, whose count `O` is hypergeometric and adds `2·(O·ln(O / E) − O + E)` to G².
struct Cell {
    x_total: u32,
    y_total: u32,
    size: u32,
}

impl Cell {
    /// The variance includes the cell's covariance with the others, as it is in large tables.
    fn null(&self, lookup: &Lookup) -> Null {
        let n = f64::from(self.size);
        let (p, q) = (f64::from(self.x_total) / n, f64::from(self.y_total) / n);
        let (expected, freedom) = (n * p * q, (1.0 - p) * (1.0 - q));
        if expected < FILLED {
            let own = self.summed(expected, lookup);
            return Null { variance: own.variance / freedom, ..own };
        }
        let skew = (1.0 - 2.0 * p) * (1.0 - 2.0 * q);
        let excess = n / (n - 1.0) + (freedom / 2.0 - skew / 3.0) / expected;
        Null { mean: freedom * excess, variance: 2.0 * freedom * excess * excess }
    }

    fn summed(&self, expected: f64, lookup: &Lookup) -> Null {
        let ln_expected = lookup.ln(self.x_total) + lookup.ln(self.y_total) - lookup.ln(self.size);
        let (x, y) = (f64::from(self.x_total), f64::from(self.y_total));
        let neither = f64::from(self.size) - x - y;
        let (mut weight, mut weights, mut first, mut second) = (1.0, 0.0, 0.0, 0.0);
        for count in self.x_total.saturating_sub(self.size - self.y_total).. {
            let observed = f64::from(count);
            let term = 2.0 * (observed * (lookup.ln(count) - ln_expected - 1.0) + expected);
            weights += weight;
            first += weight * term;
            second += weight * term * term;
            weight *=
                (x - observed) * (y - observed) / ((observed + 1.0) * (neither + observed + 1.0));
            if weight <= 1e-6 * weights * expected {
                break;
            }
        }
        let mean = first / weights;
        Null { mean, variance: (second / weights - mean * mean).max(0.0) }
    }
}

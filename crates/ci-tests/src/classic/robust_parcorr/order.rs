//! Ranks any subset of a variable's rows in one pass, without sorting again.

use std::ops::Range;

use causalkin_core::Window;

use crate::sort::sorted;

/// Some of a window's rows.
pub(super) struct Marked {
    /// Whether each row of the log, and of a lag beyond its end, is among them.
    inside: Vec<bool>,
    pub count: usize,
}

impl Marked {
    pub fn new(window: &Window, rows: &[Range<usize>]) -> Self {
        let mut inside = vec![false; window.series().rows() + window.depth()];
        rows.iter().for_each(|range| inside[range.clone()].fill(true));
        Self { inside, count: rows.iter().map(Range::len).sum() }
    }

    /// Writes 1 at these rows and 0 at the others.
    pub fn indicate(&self, out: &mut [f64]) {
        out.iter_mut().zip(&self.inside).for_each(|(out, &inside)| *out = f64::from(inside));
    }

    /// The number of rows that it says anything about.
    pub fn span(&self) -> usize {
        self.inside.len()
    }
}

/// The rows of a column from its highest value down and then its gaps, each with whether it ties
/// with the one before.
#[derive(Debug, Default)]
pub(super) struct Order(Vec<(u32, bool)>);

impl Order {
    pub fn of(column: &[f64]) -> Self {
        let (present, gaps): (Vec<u32>, Vec<u32>) =
            (0..column.len() as u32).partition(|&row| column[row as usize].is_finite());
        let values: Vec<_> = present.iter().map(|&row| column[row as usize]).collect();
        let mut last = None;
        let falling = sorted(&values).into_iter().rev();
        let rows =
            falling.map(|(value, at)| (present[at as usize], last.replace(value) == Some(value)));
        Self(rows.chain(gaps.into_iter().map(|row| (row, false))).collect())
    }

    /// At each of `rows`, writes `recode` of the rank among them of the value `lag` steps earlier,
    /// which is not missing. The other rows from `lag` on get that of 0.
    pub fn rank<T>(&self, lag: usize, rows: &Marked, out: &mut [T], recode: impl Fn(usize) -> T) {
        let (inside, out) = (&rows.inside[lag..], &mut out[lag..rows.span()]);
        let (mut left, mut rank) = (rows.count, 0);
        for &(row, is_tied) in &self.0 {
            let counts = usize::from(inside[row as usize]);
            rank = std::hint::select_unpredictable(is_tied, rank, left);
            out[row as usize] = recode(rank & counts.wrapping_neg());
            left -= counts;
        }
    }
}

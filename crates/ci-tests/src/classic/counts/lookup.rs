//! What many tests compute alike from small counts.

use std::sync::OnceLock;

use super::thin::Null;

/// Cells recur in strata of up to this many rows.
const SMALL_STRATUM: usize = 64;

#[derive(Debug)]
pub(super) struct Lookup {
    /// The entry for 0 is 0, as `0·ln 0` is.
    logarithms: Vec<f64>,
    /// The moments of a cell by the size of its stratum, then by its two totals.
    cells: Vec<OnceLock<Vec<OnceLock<Null>>>>,
}

impl Lookup {
    pub fn for_one_test() -> Self {
        Self::new(64, 0)
    }

    pub fn for_many_tests(rows: usize) -> Self {
        Self::new(rows.min(4_096), SMALL_STRATUM)
    }

    fn new(largest_count: usize, largest_stratum: usize) -> Self {
        let logarithms = (0..=largest_count).map(|count| (count.max(1) as f64).ln()).collect();
        Self { logarithms, cells: vec![OnceLock::new(); largest_stratum + 1] }
    }

    pub fn holds_ln(&self, count: u32) -> bool {
        (count as usize) < self.logarithms.len()
    }

    #[inline]
    pub fn ln(&self, count: u32) -> f64 {
        self.logarithms.get(count as usize).copied().unwrap_or_else(|| f64::from(count.max(1)).ln())
    }

    /// Room for the cells of a small stratum, at the [`place`](Self::place) of their totals.
    pub fn cells(&self, size: u32) -> Option<&[OnceLock<Null>]> {
        let room = || vec![OnceLock::new(); Self::place(0, size)];
        Some(self.cells.get(size as usize)?.get_or_init(room))
    }

    #[inline]
    pub fn place(lesser: u32, greater: u32) -> usize {
        (greater * (greater + 1) / 2 + lesser) as usize
    }
}

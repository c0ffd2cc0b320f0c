//! A memory of scores that are costly to compute.

use causalkin_ci_tests::Memory;
use causalkin_core::Result;

/// About what a score takes in the memory, apart from its list of parents.
const ENTRY_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Remembered(Memory<(usize, Vec<usize>), f64>);

impl Remembered {
    pub fn get_or(
        &self,
        target: usize,
        parents: &[usize],
        compute: impl FnOnce() -> Result<f64>,
    ) -> Result<f64> {
        let bytes = |_: &f64| ENTRY_BYTES + size_of_val(parents);
        self.0.get((target, parents.to_vec()), bytes, compute).map(|score| *score)
    }
}

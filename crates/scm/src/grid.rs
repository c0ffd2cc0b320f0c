//! Equally long columns in one piece of memory, which is far quicker to fill than many.

use causalkin_core::{Result, Slab, Values};

use crate::ModelError;

/// The number of values in a cache line.
const LINE: usize = 8;

/// Columns of zeros, to be written and then handed on without a copy.
pub(crate) struct Grid {
    slab: Slab,
    stride: usize,
    rows: usize,
}

impl Grid {
    pub fn new(columns: usize, rows: usize) -> Result<Self> {
        // An odd number of lines keeps the columns from competing for the same cache sets.
        let stride = (rows.div_ceil(LINE) | 1) * LINE;
        let slab = Slab::zeroed(stride.saturating_mul(columns)).ok_or_else(|| {
            let what = format!("a sample of {} values", rows.saturating_mul(columns));
            ModelError::TooLarge { what, limit: "this machine's memory" }
        })?;
        Ok(Self { slab, stride, rows })
    }

    pub fn columns_mut(&mut self) -> Vec<&mut [f64]> {
        self.slab.chunks_mut(self.stride).map(|column| &mut column[..self.rows]).collect()
    }

    pub fn into_columns(self) -> Vec<Values> {
        self.slab.columns(self.stride, self.rows).collect()
    }
}

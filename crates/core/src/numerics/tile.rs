/// The number of values in a cache line.
const LINE: usize = 8;

/// Scratch space for a block of rows of several columns, laid out for the product kernels.
#[derive(Debug, Default)]
pub struct Tile {
    values: Vec<f64>,
    start: usize,
    stride: usize,
    width: usize,
}

impl Tile {
    /// The number of rows for which the columns that a kernel reads together fit the fastest cache.
    pub const ROWS: usize = 384;

    /// Zeros in `width` columns of `rows` rows.
    pub fn new(width: usize, rows: usize) -> Self {
        // An odd number of lines keeps the columns from competing for the same cache sets.
        let stride = (rows.div_ceil(LINE) | 1) * LINE;
        let values = vec![0.0; width * stride + LINE];
        let start = values.as_ptr().align_offset(LINE * size_of::<f64>()).min(LINE);
        Self { values, start, stride, width }
    }

    /// Makes it `width` columns of at least `rows` rows, whose values are yet to be written.
    pub(super) fn reshape(&mut self, width: usize, rows: usize) {
        if rows > self.stride || self.start + width * self.stride > self.values.len() {
            *self = Self::new(width, rows.max(self.stride));
        }
        self.width = width;
    }

    /// One column, which may be longer than the rows asked for.
    #[inline(always)]
    pub fn column_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[self.start + index * self.stride..][..self.stride]
    }

    /// One column, which may be longer than the rows asked for.
    #[inline(always)]
    pub fn column(&self, index: usize) -> &[f64] {
        &self.values[self.start + index * self.stride..][..self.stride]
    }

    /// The given rows of every column.
    pub fn columns(&self, rows: std::ops::Range<usize>) -> Vec<&[f64]> {
        (0..self.width).map(|index| &self.column(index)[rows.clone()]).collect()
    }
}

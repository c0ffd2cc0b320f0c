//! Room on huge pages for the columns of a large file.
//!
//! A huge page counts in full once any of it is touched. So columns share slabs, and lie only as
//! far apart as they are expected to be long.

use causalkin_core::{Slab, Values};

/// The values in a slab, unless one column has more. A slab lives as long as any of its columns.
const SLAB_VALUES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Room {
    slabs: Vec<Slab>,
    /// The columns of the table that lie here, in order.
    columns: Vec<usize>,
    /// The most rows in each.
    pub rows: usize,
}

impl Room {
    /// Room for `rows` of each of `columns`, if the system has that much.
    pub fn new(columns: Vec<usize>, rows: usize) -> Option<Self> {
        let groups = columns.chunks(SLAB_VALUES.checked_div(rows)?.max(1));
        let slabs = groups.map(|group| Slab::zeroed(group.len() * rows)).collect::<Option<_>>()?;
        Some(Self { slabs, columns, rows })
    }

    /// The place of each column of the table in turn, if it has one. It never ends.
    pub fn places(&mut self) -> impl Iterator<Item = Option<&mut [f64]>> {
        let places = self.slabs.iter_mut().flat_map(|slab| slab.chunks_mut(self.rows));
        let mut places = self.columns.iter().zip(places).peekable();
        (0..).map(move |column| places.next_if(|(at, _)| **at == column).map(|(_, place)| place))
    }

    /// Each column's position in the table, and its first `rows`.
    pub fn into_values(self, rows: usize) -> impl Iterator<Item = (usize, Values)> {
        let values = self.slabs.into_iter().flat_map(move |slab| slab.columns(self.rows, rows));
        self.columns.into_iter().zip(values)
    }
}

//! Room for many numbers at once.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::Values;

/// Zeroed room for numbers, which is quick to fill however large it is.
///
/// Filling a large `Vec` spends up to half of its time on the system handing out pages of 4 KB. On
/// Linux, a slab of 4 MB or more asks for pages of 2 MB.
///
/// ```
/// # use causalkin_core::{Slab, TimeSeries};
/// let mut slab = Slab::zeroed(6).expect("48 bytes are free");
/// slab[3..].copy_from_slice(&[5.0, 4.8, 4.1]);
/// let log = TimeSeries::from_columns(["speed", "distance"].into_iter().zip(slab.columns(3, 3)))?;
/// assert_eq!(log.column("distance")?, [5.0, 4.8, 4.1]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Slab(Room);

#[derive(Debug)]
enum Room {
    Heap(Vec<f64>),
    /// Whole huge pages, and the number of values in use.
    #[cfg(target_os = "linux")]
    Pages(memmap2::MmapMut, usize),
}

/// Below this many values the allocator's reuse of freed memory is worth more.
const LARGE: usize = 1 << 19;

impl Slab {
    /// `len` zeros, or `None` if the system has no room for them.
    pub fn zeroed(len: usize) -> Option<Self> {
        if len < LARGE { Some(Self(Room::Heap(vec![0.0; len]))) } else { Self::large(len) }
    }

    #[cfg(target_os = "linux")]
    fn large(len: usize) -> Option<Self> {
        // The system aligns a map to huge pages only if it is a whole number of them.
        let bytes = len.checked_mul(size_of::<f64>())?.checked_next_multiple_of(2 << 20)?;
        let pages = memmap2::MmapMut::map_anon(bytes).ok()?;
        // A system without huge pages refuses, and the small ones serve.
        let _ = pages.advise(memmap2::Advice::HugePage);
        Some(Self(Room::Pages(pages, len)))
    }

    #[cfg(not(target_os = "linux"))]
    fn large(len: usize) -> Option<Self> {
        // Asking first, since only `vec!` gets its zeros from the system without writing them.
        Vec::<f64>::new().try_reserve_exact(len).ok()?;
        Some(Self(Room::Heap(vec![0.0; len])))
    }

    /// The first `rows` of every `stride` values, as columns. The slab lives as long as any of them.
    ///
    /// # Panics
    /// If `stride` is 0, or less than `rows`.
    pub fn columns(self, stride: usize, rows: usize) -> impl ExactSizeIterator<Item = Values> {
        assert!(rows <= stride, "a column of {rows} rows does not fit a stride of {stride}");
        let slab = Arc::new(self);
        let start = move |column| column * stride;
        (0..slab.len() / stride)
            .map(move |column| Values::part_of(&slab, start(column)..start(column) + rows))
    }
}

impl From<Vec<f64>> for Slab {
    fn from(values: Vec<f64>) -> Self {
        Self(Room::Heap(values))
    }
}

impl Deref for Slab {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        match &self.0 {
            Room::Heap(values) => values,
            #[cfg(target_os = "linux")]
            Room::Pages(pages, len) => &bytemuck::cast_slice(pages)[..*len],
        }
    }
}

impl DerefMut for Slab {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        match &mut self.0 {
            Room::Heap(values) => values,
            #[cfg(target_os = "linux")]
            Room::Pages(pages, len) => &mut bytemuck::cast_slice_mut(pages)[..*len],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_and_large_slabs_start_at_zero_and_keep_what_is_written() {
        for stride in [5, LARGE + 1] {
            let mut slab = Slab::zeroed(2 * stride).unwrap();
            assert!(slab.len() == 2 * stride && slab.iter().all(|&value| value == 0.0));
            slab[stride + 1] = 7.0;
            let mut columns = Vec::from_iter(slab.columns(stride, 3));
            let before = columns[1].clone();
            columns[1].to_mut()[0] = 1.0;
            assert_eq!([&*columns[0], &*columns[1]], [[0.0; 3], [1.0, 7.0, 0.0]]);
            assert_eq!(*before, [0.0, 7.0, 0.0]);
        }
    }

    #[test]
    fn more_than_the_system_has_is_refused() {
        assert!(Slab::zeroed(usize::MAX).is_none() && Slab::zeroed(1 << 59).is_none());
    }
}

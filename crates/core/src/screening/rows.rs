//! Chooses the rows on which columns are compared.

use std::ops::Range;

use super::column::Column;
use crate::row_set::RowSet;

/// Some columns, and rows at which all of them are present.
pub(super) struct Complete {
    /// In order.
    pub columns: Vec<usize>,
    pub rows: Vec<Range<usize>>,
}

impl Complete {
    /// Those of `rows` at which `wanted` columns are present, and were for `depth` rows before.
    /// Columns are left out, the emptiest first, rather than leave fewer rows than `needed`.
    pub fn among(
        columns: &[Column],
        wanted: &[usize],
        rows: Vec<Range<usize>>,
        depth: usize,
        needed: usize,
    ) -> Self {
        let (mut gappy, mut kept): (Vec<usize>, Vec<usize>) =
            wanted.iter().partition(|&&index| columns[index].scale.has_gaps());
        let Some(&first) = gappy.first() else { return Self { columns: kept, rows } };
        let length = columns[first].values.len();
        let mut complete = RowSet::from_ranges(length, &rows);
        let needed = needed.min(complete.count() / 3);
        gappy.sort_by_key(|&index| length - columns[index].present);
        for index in gappy {
            let (gaps, mut lost) =
                (RowSet::missing(&columns[index].values), RowSet::from_ranges(length, &[]));
            (0..=depth).for_each(|lag| lost.add_delayed(&gaps, lag));
            let left = complete.without(&lost);
            if left.count() >= needed {
                complete = left;
                kept.push(index);
            }
        }
        kept.sort_unstable();
        Self { columns: kept, rows: complete.ranges() }
    }

    pub fn count(&self) -> usize {
        self.rows.iter().map(Range::len).sum()
    }

    /// At most `wanted` of the rows, from all over the log.
    pub fn sample(&self, wanted: usize) -> Vec<usize> {
        let (mut range, mut passed) = (0, 0);
        let row_at = |position: usize| {
            while position >= passed + self.rows[range].len() {
                passed += self.rows[range].len();
                range += 1;
            }
            self.rows[range].start + position - passed
        };
        scattered(self.count(), wanted).map(row_at).collect()
    }
}

/// At most `wanted` rising positions below `total`, one from each of as many equal stretches. The
/// place within a stretch varies, so that a periodic signal is not always met in the same phase.
pub(super) fn scattered(total: usize, wanted: usize) -> impl Iterator<Item = usize> + Clone {
    /// 2³² divided by the golden ratio.
    const GOLDEN: u32 = 0x9E37_79B9;
    let (total, count) = (total as u64, wanted.min(total) as u64);
    (0..count).map(move |index| {
        let (start, end) = (index * total / count, (index + 1) * total / count);
        let phase = u64::from((index as u32).wrapping_mul(GOLDEN));
        (start + ((phase * (end - start)) >> 32)) as usize
    })
}

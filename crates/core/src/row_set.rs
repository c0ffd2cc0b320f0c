use std::ops::Range;

const BITS: usize = u64::BITS as usize;

/// A set of rows, a bit each. Unlike a general bit set it can be shifted by a lag.
#[derive(Debug, Clone)]
pub(crate) struct RowSet(Vec<u64>);

impl RowSet {
    pub fn from_ranges(rows: usize, ranges: &[Range<usize>]) -> Self {
        let mut words = vec![0; rows.div_ceil(BITS)];
        for range in ranges {
            let mut row = range.start;
            while row < range.end {
                let count = (BITS - row % BITS).min(range.end - row);
                words[row / BITS] |= (u64::MAX >> (BITS - count)) << (row % BITS);
                row += count;
            }
        }
        Self(words)
    }

    pub fn missing(column: &[f64]) -> Self {
        let word = |values: &[f64]| {
            values.iter().rev().fold(0, |word, value| word << 1 | u64::from(!value.is_finite()))
        };
        Self(column.chunks(BITS).map(word).collect())
    }

    /// Adds the rows that come `lag` steps after a row of `other`.
    pub fn add_delayed(&mut self, other: &Self, lag: usize) {
        let mut carry = 0;
        for (word, &source) in self.0.iter_mut().skip(lag / BITS).zip(&other.0) {
            let shifted = u128::from(source) << (lag % BITS);
            *word |= shifted as u64 | carry;
            carry = (shifted >> BITS) as u64;
        }
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.0[row / BITS] >> (row % BITS) & 1 == 1
    }

    /// Moves its rows that come `lag` steps after one of `rows` to the end of `removed`.
    pub fn remove_delayed(&mut self, rows: &[usize], lag: usize, removed: &mut Vec<usize>) {
        let mut count = removed.len();
        removed.resize(count + rows.len(), 0);
        for row in rows.iter().map(|row| row + lag) {
            let Some(word) = self.0.get_mut(row / BITS) else { continue };
            // Written in any case and kept by the count, which spares a branch.
            removed[count] = row;
            count += (*word >> (row % BITS) & 1) as usize;
            *word &= !(1 << (row % BITS));
        }
        removed.truncate(count);
    }

    pub fn insert_all(&mut self, rows: &[usize]) {
        rows.iter().for_each(|row| self.0[row / BITS] |= 1 << (row % BITS));
    }

    pub fn within(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & !b).collect())
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The rows as runs of consecutive ones.
    pub fn ranges(&self) -> Vec<Range<usize>> {
        let mut edges = Vec::new();
        let mut previous = 0;
        for (index, &word) in self.0.iter().chain(&[0]).enumerate() {
            let mut changes = word ^ (word << 1 | previous);
            while changes != 0 {
                edges.push(index * BITS + changes.trailing_zeros() as usize);
                changes &= changes - 1;
            }
            previous = word >> (BITS - 1);
        }
        edges.chunks_exact(2).map(|edge| edge[0]..edge[1]).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::RowSet;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_delayed_gap_lands_lag_rows_later(gaps in prop::collection::vec(any::<bool>(), 1..300), lag in 0..200_usize) {
            let column: Vec<_> = gaps.iter().map(|&gap| if gap { f64::NAN } else { 1.0 }).collect();
            let mut delayed = RowSet::from_ranges(gaps.len(), &[]);
            delayed.add_delayed(&RowSet::missing(&column), lag);
            let all = RowSet::from_ranges(gaps.len(), std::slice::from_ref(&(0..gaps.len())));
            let found: Vec<_> = delayed.within(&all).ranges().into_iter().flatten().collect();
            let expected: Vec<_> = (lag..gaps.len()).filter(|row| gaps[row - lag]).collect();
            let missing: Vec<_> = RowSet::missing(&column).ranges().into_iter().flatten().collect();
            let (mut left, mut removed) = (all.clone(), Vec::new());
            (0..2).for_each(|_| left.remove_delayed(&missing, lag, &mut removed));
            prop_assert_eq!(left.ranges(), all.without(&delayed).ranges());
            prop_assert_eq!([&found, &removed], [&expected; 2]);
        }
    }
}

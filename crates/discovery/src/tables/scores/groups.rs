//! Rows that agree in some columns of labels.

use hashbrown::HashMap;

/// Cells are counted in an array while there are at most this many for each row.
pub(super) const CELLS_PER_ROW: usize = 8;

/// A partition of the rows.
#[derive(Clone)]
pub(super) struct Groups {
    /// The group of each row, below `count`.
    pub ids: Vec<u32>,
    pub count: usize,
}

impl Groups {
    pub fn of(column: &[f64]) -> Self {
        // Adding 0 makes one level of 0 and -0.
        Self::by_key(column.iter().map(|value| (value + 0.0).to_bits()))
    }

    fn by_key(keys: impl Iterator<Item = u64>) -> Self {
        let mut numbers = HashMap::new();
        let number = |key| {
            let next = numbers.len() as u32;
            *numbers.entry(key).or_insert(next)
        };
        Self { ids: keys.map(number).collect(), count: numbers.len() }
    }

    /// Whether an array can hold every pair of a group here and one of `levels`.
    pub fn has_room_for(&self, levels: usize) -> bool {
        self.count.saturating_mul(levels) <= CELLS_PER_ROW * self.ids.len()
    }

    /// The rows that agree both here and in `other`. Empty groups stay while there is room.
    pub fn split(&self, other: &Self) -> Self {
        let pairs = self.ids.iter().zip(&other.ids);
        if self.has_room_for(other.count) {
            let ids = pairs.map(|(a, b)| a * other.count as u32 + b).collect();
            Self { ids, count: self.count * other.count }
        } else {
            Self::by_key(pairs.map(|(&a, &b)| u64::from(a) << 32 | u64::from(b)))
        }
    }

    pub fn sizes(&self) -> Vec<u32> {
        let mut sizes = vec![0; self.count];
        self.ids.iter().for_each(|&id| sizes[id as usize] += 1);
        sizes
    }

    /// The sizes of [`Self::split`], where there is room, without making it.
    pub fn sizes_with(&self, other: &Self) -> Vec<u32> {
        let mut sizes = vec![0; self.count * other.count];
        for (&a, &b) in self.ids.iter().zip(&other.ids) {
            sizes[a as usize * other.count + b as usize] += 1;
        }
        sizes
    }
}

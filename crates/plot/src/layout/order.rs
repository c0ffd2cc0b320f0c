//! The order within each column, chosen for few crossings.

use super::layers::{LEFT, Layers, RIGHT, Slot};

const STARTS: usize = 8;
const SWEEPS: usize = 10;

/// Sorts the columns, and each slot's neighbours to match.
pub fn untangle(layers: &mut Layers) {
    let mut best = (usize::MAX, Vec::new());
    let roots = layers.boxes.values().step_by(layers.boxes.len().div_ceil(STARTS).max(1));
    for &root in roots {
        let mut order = Order::depth_first(layers, root);
        for sweep in 0..SWEEPS {
            order.sweep(if sweep % 2 == 0 { LEFT } else { RIGHT });
            let crossings = order.crossings();
            if crossings < best.0 {
                best = (crossings, order.columns.clone());
            }
        }
    }
    let rows = Order::new(&layers.slots, best.1.clone()).rows;
    for side in layers.slots.iter_mut().flat_map(|slot| &mut slot.sides) {
        side.sort_by_key(|&slot| rows[slot]);
    }
    layers.columns = best.1;
}

struct Order<'a> {
    slots: &'a [Slot],
    columns: Vec<Vec<usize>>,
    /// Each slot's position in its column.
    rows: Vec<usize>,
}

impl<'a> Order<'a> {
    fn new(slots: &'a [Slot], columns: Vec<Vec<usize>>) -> Self {
        let mut order = Self { slots, columns, rows: vec![0; slots.len()] };
        (0..order.columns.len()).for_each(|column| order.number(column));
        order
    }

    fn depth_first(layers: &'a Layers, root: usize) -> Self {
        let mut columns = vec![Vec::new(); layers.columns.len()];
        let mut seen = vec![false; layers.slots.len()];
        let mut stack = vec![root];
        while let Some(slot) = stack.pop() {
            if !std::mem::replace(&mut seen[slot], true) {
                columns[layers.slots[slot].column].push(slot);
                stack.extend(layers.slots[slot].sides.iter().flatten().rev());
            }
        }
        Self::new(&layers.slots, columns)
    }

    fn number(&mut self, column: usize) {
        for (row, &slot) in self.columns[column].iter().enumerate() {
            self.rows[slot] = row;
        }
    }

    /// Passes over the columns, starting from `side`.
    fn sweep(&mut self, side: usize) {
        let count = self.columns.len();
        let columns = (0..count).map(|step| if side == LEFT { step } else { count - 1 - step });
        columns.clone().for_each(|column| self.sort_by_neighbours(column, side));
        columns.for_each(|column| self.swap_where_better(column));
    }

    /// Sorts slots by the mean row of their neighbours on `side`. Those with none stay in place.
    fn sort_by_neighbours(&mut self, column: usize, side: usize) {
        let mean = |&slot: &usize| {
            let joined = &self.slots[slot].sides[side];
            let sum: usize = joined.iter().map(|&other| self.rows[other]).sum();
            (!joined.is_empty()).then(|| (sum as f64 / joined.len() as f64, slot))
        };
        let mut moving: Vec<_> = self.columns[column].iter().filter_map(mean).collect();
        let free: Vec<_> = moving.iter().map(|&(_, slot)| self.rows[slot]).collect();
        moving.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (row, (_, slot)) in free.into_iter().zip(moving) {
            self.columns[column][row] = slot;
        }
        self.number(column);
    }

    /// Swaps on a tie too, which moves a crossing along its edges to where it may come undone.
    fn swap_where_better(&mut self, column: usize) {
        for row in 1..self.columns[column].len() {
            let (upper, lower) = (self.columns[column][row - 1], self.columns[column][row]);
            let cost = |a, b| self.crossed(a, b, LEFT) + self.crossed(a, b, RIGHT);
            if cost(lower, upper) <= cost(upper, lower) && cost(upper, lower) > 0 {
                self.columns[column].swap(row - 1, row);
                self.rows.swap(upper, lower);
            }
        }
    }

    /// The crossings among the edges on `side` of two slots, if `upper` is above `lower`.
    fn crossed(&self, upper: usize, lower: usize, side: usize) -> usize {
        let rows = |slot: usize| self.slots[slot].sides[side].iter().map(|&other| self.rows[other]);
        rows(upper).map(|a| rows(lower).filter(|&b| b < a).count()).sum()
    }

    fn crossings(&self) -> usize {
        let mut total = 0;
        for column in &self.columns {
            // The rows on the right that the slots above have reached, in rising order.
            let mut reached: Vec<usize> = Vec::new();
            for &slot in column {
                let rows = self.slots[slot].sides[RIGHT].iter().map(|&other| self.rows[other]);
                let rank = |reached: &[usize], row| reached.partition_point(|&other| other <= row);
                total += rows.clone().map(|row| reached.len() - rank(&reached, row)).sum::<usize>();
                rows.for_each(|row| reached.insert(rank(&reached, row), row));
            }
        }
        total
    }
}

//! Moments of values that stand in for a window's own, such as ranks.

use std::fmt::Debug;

use super::{Tile, add_gram, add_products};
use crate::{Lagged, Result, Run, Stage, Window};

/// The columns whose sums with all earlier ones are one piece of work for a thread.
const BAND: usize = 96;

/// Values for [`Moments`](super::Moments) to sum in place of those of each lagged variable.
pub trait Recoding: Debug + Send + Sync {
    /// Writes the value of `node` at each of the window's `rows` to `out`.
    ///
    /// The values are finite, of a size near 1 and roughly centred. A constant is 0.
    fn fill(&self, node: Lagged, rows: &[usize], out: &mut [f64]);

    /// For each recoded variable, the one of the window's `variables` that it comes from and whose
    /// gaps it has. By default they are the same.
    fn origins(&self, variables: usize) -> Vec<usize> {
        (0..variables).collect()
    }
}

/// As `lagged_sums`. Each lag has values of its own, so no block follows from another.
pub(super) fn recoded_sums(
    window: &Window,
    run: &Run,
    recoding: &dyn Recoding,
    variables: usize,
) -> Result<Vec<f64>> {
    let width = variables + 1;
    let size = width * (window.depth() + 1);
    let rows: Vec<_> = window.ranges().iter().cloned().flatten().collect();
    let fill = |index: usize, rows: &[usize], out: &mut [f64]| match index % width {
        intercept if intercept + 1 == width => out.fill(1.0),
        variable => recoding.fill(Lagged::new(variable, index / width), rows, out),
    };
    let cost = rows.len().saturating_mul(size * size);
    let bands = run.map(Some(Stage::Moments), size.div_ceil(BAND), cost, |band| {
        let (start, end) = (band * BAND, size.min((band + 1) * BAND));
        let (mut sums, mut tile) = (vec![0.0; (end - start) * size], Tile::new(end, Tile::ROWS));
        for block in rows.chunks(Tile::ROWS) {
            run.check()?;
            (0..end).for_each(|index| fill(index, block, tile.column_mut(index)));
            let columns = tile.columns(0..block.len());
            let (earlier, own) = columns.split_at(start);
            add_products(own, earlier, &mut sums, size);
            add_gram(own, own, &mut sums[start..], size);
        }
        Ok(sums)
    })?;
    let mut sums = bands.concat();
    super::lagged_sums::mirror(&mut sums, size);
    Ok(sums)
}

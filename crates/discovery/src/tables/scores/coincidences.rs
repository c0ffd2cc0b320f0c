//! Rare flags that share a row or two by chance. A Gaussian score would take that for a strong link.

use causalkin_core::numerics::few_levels;
use causalkin_core::{Result, Run, Table};
use fixedbitset::FixedBitSet;
use statrs::distribution::{DiscreteCDF, Hypergeometric};

/// A pair with a higher p-value has no edge.
const ALPHA: f64 = 0.001;
/// The score is trusted for flags that would share this many rows by chance.
const ENOUGH_SHARED: f64 = 10.0;

/// The pairs of flags that the score might join, and Fisher's exact test would not.
pub(super) fn pairs(table: &Table, run: &Run) -> Result<Vec<[usize; 2]>> {
    let flags: Vec<_> =
        table.columns().enumerate().filter_map(|(at, it)| Some((at, rare_rows(it)?))).collect();
    let mut found = Vec::new();
    for (place, (a, of_a)) in flags.iter().enumerate() {
        run.check()?;
        let chance = flags[..place].iter().filter(|(_, of_b)| is_chance(of_a, of_b));
        found.extend(chance.map(|(b, _)| [*a, *b]));
    }
    Ok(found)
}

/// The rows that hold the rarer of two values.
struct Rare {
    rows: FixedBitSet,
    count: usize,
}

fn rare_rows(column: &[f64]) -> Option<Rare> {
    let low = *few_levels(column, 2)?.first()?;
    let mut rows = FixedBitSet::with_capacity(column.len());
    rows.extend((0..column.len()).filter(|&row| column[row] != low));
    if 2 * rows.count_ones(..) > column.len() {
        rows.toggle_range(..);
    }
    Some(Rare { count: rows.count_ones(..), rows })
}

fn is_chance(a: &Rare, b: &Rare) -> bool {
    let [rows, in_a, in_b, shared] =
        [a.rows.len(), a.count, b.count, a.rows.intersection_count(&b.rows)].map(|it| it as u64);
    let expected = in_a as f64 * in_b as f64 / rows as f64;
    let excess = shared as f64 - expected;
    let is_tempting = excess > 0.0 && excess * excess > expected * (rows as f64).ln();
    expected < ENOUGH_SHARED
        && is_tempting
        && Hypergeometric::new(rows, in_a, in_b).is_ok_and(|law| law.sf(shared - 1) > ALPHA)
}

//! Flags and labels that the same amounts set off. A line through those fits neither column, and
//! what it leaves of the two would pass for a link between them.

use std::collections::BTreeMap;

use causalkin_ci_tests::{IndependenceTest, RegressionCi};
use causalkin_core::numerics::{Scale, dot, few_levels};
use causalkin_core::{Result, Run, Table};

/// A pair with a higher p-value has no edge.
const ALPHA: f64 = 0.001;
/// A column follows an amount if the squared correlation of some label, times the rows, is above this.
const FOLLOWS: f64 = 20.0;
/// The most followers of one amount that are compared, since each pair takes a logistic regression.
const MAX_FOLLOWERS: usize = 64;
/// The most amounts that one column is taken to follow.
const MAX_AMOUNTS: usize = 3;
/// The most labels that the test takes for labels by their looks.
const MAX_LABELS: usize = 10;

/// The pairs of columns that are independent given amounts that both follow.
pub(super) fn explained_pairs(table: &Table, run: &Run) -> Result<Vec<[usize; 2]>> {
    let columns: Vec<_> = table.columns().collect();
    let labels_of = |(name, values): (&String, &&[f64])| {
        few_levels(values, if table.is_categorical(name) { MAX_LABELS } else { 2 })
    };
    let labels: Vec<_> = table.names().iter().zip(&columns).map(labels_of).collect();
    let mut shared: BTreeMap<[usize; 2], Vec<&[f64]>> = BTreeMap::new();
    for group in followers(table, &labels, run)?.chunk_by(|a, b| a.0 == b.0) {
        let group = &group[..group.len().min(MAX_FOLLOWERS)];
        for (at, &(amount, a)) in group.iter().enumerate() {
            group[..at]
                .iter()
                .for_each(|&(_, b)| shared.entry([a, b]).or_default().push(columns[amount]));
        }
    }
    let shared = Vec::from_iter(shared);
    let numbered = |at: usize| {
        let labels = labels[at].as_deref().unwrap_or_default();
        Vec::from_iter(columns[at].iter().map(|it| labels.partition_point(|low| low < it) as f64))
    };
    let pairs = run.map(None, shared.len(), 1_000 * shared.len() * table.rows(), |at| {
        let (pair, amounts) = &shared[at];
        let [a, b] = pair.map(numbered);
        // An amount may be an effect of both, so each is also tried alone.
        for given in amounts.chunks(1).chain((amounts.len() > 1).then_some(&amounts[..])) {
            if !is_linked(&a, &b, given)? && both_follow([&a, &b], given)? {
                return Ok(Some(*pair));
            }
        }
        Ok(None)
    })?;
    Ok(pairs.into_iter().flatten().collect())
}

fn is_linked(x: &[f64], y: &[f64], given: &[&[f64]]) -> Result<bool> {
    Ok(RegressionCi::new().test(x, y, given)?.p_value <= ALPHA)
}

/// Whether each column follows all the `amounts` even given the other. An amount that all but
/// reveals one column would hide that column's true links too.
fn both_follow([a, b]: [&[f64]; 2], amounts: &[&[f64]]) -> Result<bool> {
    for amount in amounts {
        if !is_linked(a, amount, &[b])? || !is_linked(b, amount, &[a])? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Each column with `labels` after each of the few amounts that it follows most. Sorted.
fn followers(table: &Table, labels: &[Option<Vec<f64>>], run: &Run) -> Result<Vec<(usize, usize)>> {
    if labels.iter().flatten().count() < 2 {
        return Ok(Vec::new());
    }
    let (mut amounts, mut indicators) = (Vec::new(), Vec::new());
    for (at, (name, values)) in table.names().iter().zip(table.columns()).enumerate() {
        let Some(labels) = &labels[at] else {
            amounts.extend((!table.is_categorical(name)).then_some((at, values)));
            continue;
        };
        for &label in labels.iter().skip(usize::from(labels.len() == 2)) {
            let ones = Vec::from_iter(values.iter().map(|&value| f64::from(value == label)));
            indicators.push((at, centred_unit(&ones)));
        }
    }
    let mut closest = vec![Vec::new(); labels.len()];
    for (amount, values) in amounts {
        run.check()?;
        let own = centred_unit(values);
        for of_one in indicators.chunk_by(|a, b| a.0 == b.0) {
            let share = of_one.iter().map(|(_, unit)| dot(&own, unit).powi(2)).fold(0.0, f64::max);
            closest[of_one[0].0]
                .extend((share * table.rows() as f64 > FOLLOWS).then_some((share, amount)));
        }
    }
    let mut found = Vec::new();
    for (at, mut amounts) in closest.into_iter().enumerate() {
        amounts.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.extend(amounts.iter().take(MAX_AMOUNTS).map(|&(_, amount)| (amount, at)));
    }
    found.sort_unstable();
    Ok(found)
}

/// With mean 0 and length 1.
fn centred_unit(column: &[f64]) -> Vec<f64> {
    let scale = Scale::of(column);
    let mean = column.iter().map(|&value| scale.apply(value)).sum::<f64>() / column.len() as f64;
    let centred: Vec<_> = column.iter().map(|&value| scale.apply(value) - mean).collect();
    let length = dot(&centred, &centred).sqrt();
    centred.into_iter().map(|value| value / length).collect()
}

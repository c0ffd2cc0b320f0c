//! Columns that a column of labels fixes, as an object does its mass and a robot its site.
//!
//! Given such labels nothing is left of the column, so it would seem independent of all its effects.
//! That is believed only if the labels tell more than the column does.

use std::collections::HashSet;
use std::sync::Arc;

use causalkin_ci_tests::{Evidence, IndependenceTest, PreparedTest, Query};
use causalkin_core::numerics::few_levels;
use causalkin_core::{Lagged, Result, Run, Table, Window};

use crate::tables::usable::holds_categories;

/// The most labels that are followed in a categorical column, and in any other.
const MOST_LABELS: usize = 256;
const MOST_VALUES: usize = 10;

/// The labels tell more below this p-value.
const ALPHA: f64 = 0.001;

/// Each column of labels, with a column that it fixes.
type Pairs = HashSet<[usize; 2]>;

/// `test`, but with no answer where a condition fixes one end and may act only through it.
pub(super) fn guarded(
    test: impl IndependenceTest + 'static,
    table: &Table,
) -> Arc<dyn IndependenceTest> {
    let pairs = fixing_pairs(table);
    if pairs.is_empty() { Arc::new(test) } else { Arc::new(Guarded { test, pairs }) }
}

fn fixing_pairs(table: &Table) -> Pairs {
    let (columns, are_all_labels): (Vec<_>, _) =
        (table.columns().collect(), holds_categories(table));
    let mut pairs = Pairs::new();
    for (at, name) in table.names().iter().enumerate() {
        let most = if table.is_categorical(name) { MOST_LABELS } else { MOST_VALUES };
        let Some(labels) = few_levels(columns[at], most) else { continue };
        // Two labels can fix only a copy of themselves, which screening sets aside.
        if labels.len() > 2 && (are_all_labels || labels.iter().all(|it| it.fract() == 0.0)) {
            let others = (0..columns.len()).filter(|&other| other != at);
            let fixed = others.filter(|&other| fixes(&labels, columns[at], columns[other]));
            pairs.extend(fixed.map(|other| [at, other]));
        }
    }
    pairs
}

/// Whether each of the `labels` in `column` comes with one value of `other`.
fn fixes(labels: &[f64], column: &[f64], other: &[f64]) -> bool {
    let mut seen = vec![None; labels.len()];
    let mut rows = column.iter().zip(other).filter(|(a, b)| a.is_finite() && b.is_finite());
    rows.all(|(label, value)| {
        *seen[labels.partition_point(|known| known < label)].get_or_insert(value) == value
    })
}

struct Guarded<T, P = Pairs> {
    test: T,
    pairs: P,
}

impl<T: IndependenceTest> IndependenceTest for Guarded<T> {
    fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
        self.test.test(x, y, z)
    }

    fn prepare<'a>(
        &'a self,
        window: &'a Window<'a>,
        run: &'a Run,
    ) -> Result<Box<dyn PreparedTest + 'a>> {
        Ok(Box::new(Guarded { test: self.test.prepare(window, run)?, pairs: &self.pairs }))
    }
}

type Prepared<'a> = Guarded<Box<dyn PreparedTest + 'a>, &'a Pairs>;

impl Prepared<'_> {
    /// Whether one of the `conditions` fixes an end, and tells no more of the other than that end does.
    fn is_void(&self, [x, y]: [Lagged; 2], conditions: &[Lagged]) -> Result<bool> {
        for (place, &label) in conditions.iter().enumerate() {
            let is_fixed =
                |ends: &[Lagged; 2]| self.pairs.contains(&[label.variable, ends[0].variable]);
            for [end, other] in [[x, y], [y, x]].into_iter().filter(is_fixed) {
                let mut given = conditions.to_vec();
                given[place] = end;
                let beyond = self.test.test_each(other, &[], &[Query::new(label, given)])?;
                if beyond[0].is_none_or(|it| it.p_value > ALPHA) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

impl PreparedTest for Prepared<'_> {
    fn test_each(
        &self,
        y: Lagged,
        shared: &[Lagged],
        queries: &[Query],
    ) -> Result<Vec<Option<Evidence>>> {
        let mut answers = self.test.test_each(y, shared, queries)?;
        for (answer, Query { x, extra, .. }) in answers.iter_mut().zip(queries) {
            if self.is_void([*x, y], &[shared, extra].concat())? {
                *answer = None;
            }
        }
        Ok(answers)
    }

    fn cost(&self) -> usize {
        self.test.cost()
    }

    fn strength(&self, evidence: Evidence) -> f64 {
        self.test.strength(evidence)
    }
}

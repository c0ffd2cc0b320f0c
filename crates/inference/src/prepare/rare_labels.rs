//! Labels so rare that chance alone may have put all their rows into one arm.

use std::collections::BTreeMap;

use causalkin_core::numerics::two_values;
use causalkin_core::wording::{listing, row_list};
use causalkin_core::{Notice, NoticeKind, Result, Run};

use super::overlap::{SMALL_ARM, are_few};
use crate::Units;
use crate::slices::{pick, positions_where};

/// The table's rows whose label in some covariate is rare and occurs in one arm only, with a notice,
/// if there are a few. The two values of a flag count as labels.
pub(super) fn unmatched_rows(units: &Units, run: &Run) -> Result<Option<(Vec<usize>, Notice)>> {
    let (columns, mut is_out) = (labelled_columns(units), vec![false; units.count()]);
    let mut names = Vec::new();
    // Leaving out some rows can take the last counterpart from a label of another column.
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for (name, labels) in &columns {
            run.check()?;
            for unit in lone_units(labels, units.treatment(), &is_out) {
                (is_out[unit], is_settled) = (true, false);
                names.extend((!names.contains(name)).then_some(*name));
            }
        }
    }
    let rows = pick(units.rows(), &positions_where(units.count(), |unit| is_out[unit]));
    let message = format!(
        "{}: left out {}, whose rare labels occur in only one arm of `{}`; the effect is that of \
         the other rows",
        listing(&names),
        row_list(&rows),
        units.treatment_name()
    );
    Ok(are_few(units, &rows).then(|| (rows, Notice::new(NoticeKind::Trimmed, names, message))))
}

/// The name of each categorical or two-valued covariate, with each unit's value.
fn labelled_columns(units: &Units) -> Vec<(&str, Vec<f64>)> {
    let labelled = units.columns().iter().filter(|column| two_values(column.values()).is_some());
    let mut names: Vec<_> = labelled.map(|column| column.source()).collect();
    names.dedup();
    let values = |name| Some((name, pick(units.screened.column(name).ok()?, units.rows())));
    names.into_iter().filter_map(values).collect()
}

/// The units that are not out yet, whose label only a few of them have, all in one arm.
fn lone_units(labels: &[f64], treatment: &[f64], is_out: &[bool]) -> Vec<usize> {
    // Adding 0 makes one label of 0 and -0.
    let label = |unit: usize| (labels[unit] + 0.0).to_bits();
    let mut counts = BTreeMap::<_, [usize; 2]>::new();
    for unit in (0..labels.len()).filter(|&unit| !is_out[unit]) {
        counts.entry(label(unit)).or_default()[usize::from(treatment[unit] > 0.0)] += 1;
    }
    let is_lone = |[a, b]: [usize; 2]| a.min(b) == 0 && a + b < SMALL_ARM;
    positions_where(labels.len(), |unit| !is_out[unit] && is_lone(counts[&label(unit)]))
}

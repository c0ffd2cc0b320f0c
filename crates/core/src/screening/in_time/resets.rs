//! Signals that drift and then jump back, as a distance does when a new goal is set.

use super::Log;
use crate::NoticeKind;
use crate::screening::column::Finding;
use crate::screening::sums::mean_and_variance;
use crate::wording::row_list;

/// A jump is this many mean steps, and a quarter of the signal's range.
const JUMP: f64 = 6.0;
/// The steps beside a reset are at most this share of it. A flood takes longer, and a spike returns.
const CALM: f64 = 0.2;
const MIN_RESETS: usize = 3;

pub(super) fn check(log: &mut Log, index: usize) {
    let (column, steps) = (&log.columns[index], &log.steps[index]);
    let least = f64::max(JUMP * steps.mean_size, column.scaled_range() / 4.0);
    let drifts =
        steps.mean_size < 0.5 * steps.column_variance.sqrt() && 2.0 * steps.repeats() < steps.count;
    if steps.largest < least || !drifts || column.has(NoticeKind::Angle) {
        return;
    }
    let jumps: Vec<_> = log.moves(index).filter(|(_, step)| step.abs() >= least).collect();
    let is_sudden = |&&(row, jump): &&(usize, f64)| {
        let beside =
            [row - 1, row + 1].into_iter().filter(|at| (1..column.values.len()).contains(at));
        !beside.map(|at| column.at(at) - column.at(at - 1)).any(|s| s.abs() > CALM * jump.abs())
    };
    let rows: Vec<_> = jumps.iter().filter(is_sudden).map(|&(row, _)| row).collect();
    if rows.len() < MIN_RESETS || 5 * rows.len() < 4 * jumps.len() {
        return;
    }
    let (_, landing_variance) = mean_and_variance(rows.iter().map(|&row| column.at(row)));
    if landing_variance.sqrt() < steps.mean_size || undo_a_drift(log, index, &jumps) {
        let text = format!(
            "jumps back in {}; left as it is. If a new run or goal starts there, log its number \
             and name that as the episode column",
            row_list(&rows)
        );
        log.columns[index].note(Finding::new(NoticeKind::Reset, text));
    }
}

/// Whether the jumps all go one way, and the other steps mostly the other way.
fn undo_a_drift(log: &Log, index: usize, jumps: &[(usize, f64)]) -> bool {
    let steps = &log.steps[index];
    let upward = steps.falls > steps.rises;
    steps.rises.max(steps.falls) > 1.5 * steps.rises.min(steps.falls)
        && jumps.iter().all(|&(_, jump)| (jump > 0.0) == upward)
}

//! Columns that repeat another exactly, some rows later.
//!
//! Both stay, because one may well cause the other. But an effect of one is an effect of both.

use super::Log;
use crate::NoticeKind;
use crate::numerics::finite;
use crate::screening::column::Finding;

/// The longest delay that is sought, in rows.
const LONGEST: usize = 10;

pub(super) fn check(log: &mut Log, index: usize) {
    let (columns, own) = (&log.columns, &log.columns[index]);
    // A copy shares its extremes, unless the delay pushed one off the end. Few other columns do.
    let mut alike = (0..columns.len())
        .filter(|&at| columns[at].low == own.low || columns[at].high == own.high)
        .filter(|&at| at != index && columns[at].in_use)
        .peekable();
    if alike.peek().is_none() || own.has(NoticeKind::SeldomChanges) {
        return;
    }
    // Two flags agree in most rows, so the few at which this one changes are compared first.
    let changes = log.moves(index).filter(|&(_, step)| step != 0.0).map(|(row, _)| row);
    let changes: Vec<_> = changes.take(32).collect();
    let found = alike.find_map(|other| {
        (1..=LONGEST).find(|&lag| repeats(log, index, other, lag, &changes)).map(|lag| (other, lag))
    });
    if let Some((other, lag)) = found {
        let plural = if lag == 1 { "" } else { "s" };
        let text = format!(
            "an exact copy of {{}}, {lag} row{plural} later; both were kept, but their effects on \
             other columns cannot be told apart"
        );
        log.columns[index].note(Finding::new(NoticeKind::DelayedCopy, text).involving(vec![other]));
    }
}

/// Whether `copy` holds what `original` held `lag` rows before, and did at most of its `changes`.
fn repeats(log: &Log, copy: usize, original: usize, lag: usize, changes: &[usize]) -> bool {
    let (copy, original) = (&log.columns[copy].values, &log.columns[original].values);
    let follows = |row: usize| row >= lag && copy[row] == original[row - lag];
    let agrees = |row: usize| follows(row) || !finite(copy[row]) || !finite(original[row - lag]);
    let mut misses = changes.iter().filter(|&&row| !(follows(row) && follows(row - 1)));
    !changes.is_empty()
        && misses.nth(changes.len() / 2).is_none()
        && log.episodes.iter().all(|episode| (episode.start + lag..episode.end).all(agrees))
}

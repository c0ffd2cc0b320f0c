//! Lone wild readings, which become missing values.

use super::Log;
use crate::NoticeKind;
use crate::numerics::finite;
use crate::screening::any_order::far::{Bulk, far_rows};
use crate::screening::column::{Finding, row_list};

/// The most different readings in a row that count as one glitch.
const BURST: usize = 3;
/// A real peak builds up or dies away: a neighbour is at least this share as far out.
const SHOULDER: f64 = 0.05;
/// Another column answers a peak if it leaves its bulk by this many deviations.
const ANSWER: f64 = 6.0;
/// The rows after a peak in which an answer is sought.
const ANSWER_ROWS: usize = 5;

pub(super) fn check(log: &mut Log, index: usize) {
    let Some((bulk, far)) = far_rows(&log.columns[index]) else { return };
    let values = &log.columns[index].values;
    let bursts: Vec<_> =
        far.chunk_by(|a, b| a + 1 == *b).filter(|burst| is_lone(values, burst, bulk)).collect();
    if bursts.is_empty()
        || log.others(index).any(|other| answers(&log.columns[other].values, &bursts))
    {
        return;
    }
    let rows = bursts.concat();
    let text = format!("a lone wild reading in {}; treated as missing", row_list(&rows));
    log.edit(index, |values| rows.iter().for_each(|&row| values[row] = f64::NAN));
    log.columns[index].note(Finding::new(NoticeKind::Wild, text));
}

fn is_lone(values: &[f64], burst: &[usize], bulk: Bulk) -> bool {
    let (first, last) = (burst[0], burst[burst.len() - 1]);
    // A slow sensor repeats its one bad reading.
    let repeated =
        50 * burst.len() <= values.len() && burst.iter().all(|&row| values[row] == values[first]);
    let is_shoulder = |beside: Option<&f64>, peak: usize| {
        beside.is_some_and(|&v| {
            finite(v) && bulk.distance(v) > SHOULDER * bulk.distance(values[peak])
        })
    };
    (burst.len() <= BURST || repeated)
        && !is_shoulder(values[..first].last(), first)
        && !is_shoulder(values.get(last + 1), last)
}

/// Whether `other` leaps out soon after most of the `bursts`, which makes them real events.
fn answers(other: &[f64], bursts: &[&[usize]]) -> bool {
    let bulk = Bulk::from_sample(other, 63);
    let is_out = |&value: &f64| finite(value) && bulk.distance(value) > ANSWER;
    let answered = |burst: &&&[usize]| {
        let (before, after) = (burst[0].saturating_sub(1), burst[burst.len() - 1] + 1);
        !is_out(&other[before]) && other[after..].iter().take(ANSWER_ROWS).any(is_out)
    };
    // One coincidence proves nothing, and one event could not support a link anyway.
    let count = bursts.iter().filter(answered).count();
    count >= 2 && 2 * count > bursts.len()
}

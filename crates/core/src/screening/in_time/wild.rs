//! Lone wild readings and error codes, which become missing values.

use super::{Log, codes};
use crate::NoticeKind;
use crate::numerics::finite;
use crate::screening::any_order::far::{Bulk, far_rows, is_customary_code};
use crate::screening::column::Finding;
use crate::screening::rows::scattered;
use crate::wording::row_list;

/// The most error codes that are sought at each end of a column.
const CODES: usize = 3;
/// The most different readings in a row that count as one glitch.
const BURST: usize = 3;
/// A real peak builds up or dies away: a neighbour is at least this share as far out.
const SHOULDER: f64 = 0.05;
/// Another column answers a peak if it leaves its bulk by this many deviations.
const ANSWER: f64 = 6.0;
/// The rows after a peak in which an answer is sought, and those before it for a cause.
const ANSWER_ROWS: usize = 5;
/// A cause must be so extreme before the peaks that chance does it once in e to this power.
const EVIDENCE: f64 = 10.0;
/// A column that was as extreme this many rows earlier marks a period of glitches, not their cause.
const LONG_BEFORE: usize = 50;

pub(super) fn check(log: &mut Log, index: usize) {
    mask_codes(log, index);
    if mask_lone(log, index) {
        // A code shows only once it is the column's extreme.
        mask_codes(log, index);
    }
}

fn mask_codes(log: &mut Log, index: usize) {
    for _ in 0..CODES {
        let mut found = codes::find(log, index);
        found.retain(|code| {
            let bursts = code.bursts();
            // A sensor may well fail whenever another column is extreme, and 999 is still no reading.
            !is_answered(log, index, &bursts)
                && (is_customary_code(code.value) || !is_caused(log, index, &bursts))
        });
        if found.is_empty() {
            return;
        }
        for code in found {
            let source = if code.is_at_edges(log) {
                "a start-up or shut-down value"
            } else {
                "an error code"
            };
            let what =
                format!("{:?}, far from all other values and so likely {source},", code.value);
            mask(log, index, &code.rows, &what);
        }
    }
}

/// Returns whether there was a reading to mask.
fn mask_lone(log: &mut Log, index: usize) -> bool {
    let Some((bulk, far)) = far_rows(&log.columns[index]) else { return false };
    let values = &log.columns[index].values;
    let bursts: Vec<_> =
        far.chunk_by(|a, b| a + 1 == *b).filter(|burst| is_lone(values, burst, bulk)).collect();
    if bursts.is_empty() || is_answered(log, index, &bursts) || is_caused(log, index, &bursts) {
        return false;
    }
    mask(log, index, &bursts.concat(), "a lone wild reading");
    true
}

fn mask(log: &mut Log, index: usize, rows: &[usize], what: &str) {
    let text = format!("{what} in {}; treated as missing", row_list(rows));
    log.edit(index, |values| rows.iter().for_each(|&row| values[row] = f64::NAN));
    log.columns[index].note(Finding::new(NoticeKind::Wild, text));
}

fn is_answered(log: &Log, index: usize, bursts: &[&[usize]]) -> bool {
    log.others(index).any(|other| answers(&log.columns[other].values, bursts))
}

fn is_caused(log: &Log, index: usize, bursts: &[&[usize]]) -> bool {
    let own = &log.columns[index].values;
    bursts.len() >= 2
        && log.others(index).any(|other| precedes(&log.columns[other].values, own, bursts))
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
    let leaps = |first: usize, last: usize| {
        !is_out(&other[first.saturating_sub(1)])
            && other[last + 1..].iter().take(ANSWER_ROWS).any(is_out)
    };
    let count = bursts.iter().filter(|burst| leaps(burst[0], burst[burst.len() - 1])).count();
    // A busy flag, or a column with error codes of its own, leaps out after many a row.
    let is_busy = || {
        let sample = scattered(other.len(), 200);
        3 * sample.clone().filter(|&row| leaps(row, row)).count() > sample.count()
    };
    // One coincidence proves nothing, and one event could not support a link anyway.
    count >= 2 && 2 * count > bursts.len() && !is_busy()
}

/// Whether `other` is unusually high, or low, at a fixed lag before the `bursts` of `own`.
///
/// An ordinary signal that crosses a threshold can set off a peak, so this goes by ranks.
fn precedes(other: &[f64], own: &[f64], bursts: &[&[usize]]) -> bool {
    let sample = scattered(other.len(), 1_000).map(|row| other[row]);
    let mut sorted: Vec<_> = sample.filter(|&value| finite(value)).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let surprise = |value: f64, high: bool| {
        let as_extreme = if high {
            sorted.len() - sorted.partition_point(|&known| known < value)
        } else {
            sorted.partition_point(|&known| known <= value)
        };
        ((sorted.len() + 1) as f64 / (as_extreme + 1) as f64).ln()
    };
    let evidence = |lag: usize, high: bool| {
        // The very same value in two columns is one glitch that spreads.
        let before = |row: usize| Some(other[row.checked_sub(lag)?]).filter(|&v| v != own[row]);
        let earlier = bursts.iter().filter_map(|burst| before(burst[0]));
        let surprises = earlier.filter(|&value| finite(value)).map(|value| surprise(value, high));
        let (count, sum) = surprises.fold((0.0, 0.0), |(n, sum), one| (n + 1.0, sum + one));
        // By chance each surprise is exponential with mean 1. This is Chernoff's bound on their
        // sum, and a mean of 2 keeps a faint tendency in many glitches from counting.
        let mean: f64 = sum / count;
        if mean > 2.0 { count * (mean - 1.0 - mean.ln()) } else { 0.0 }
    };
    [true, false].into_iter().any(|high| {
        let needed = EVIDENCE.max(2.0 * evidence(LONG_BEFORE, high));
        (1..=ANSWER_ROWS).any(|lag| evidence(lag, high) > needed)
    })
}

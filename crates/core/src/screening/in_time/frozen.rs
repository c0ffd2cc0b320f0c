//! Sensors that repeat a reading: stuck for a long stretch, or held between slow updates.
//!
//! Commands, wheels at rest and coarse sensors repeat their values too, and are left alone.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::ops::Range;

use super::Log;
use crate::NoticeKind;
use crate::numerics::finite;
use crate::screening::column::{Column, Finding};
use crate::screening::sums::quantile;
use crate::wording::row_list;

/// The shortest freeze, in rows.
const FREEZE: usize = 20;
/// A signal is noisy, and so cannot rest, if its mean step is this share of its standard deviation
/// and this share of its steps turn back.
const NOISY: f64 = 0.25;
/// The rows beside a freeze that show how the signal moves.
const BESIDE: usize = 10;

pub(super) fn check(log: &mut Log, index: usize) {
    let steps = log.steps[index];
    if steps.repeats() < (FREEZE - 1) as f64 {
        return;
    }
    let values = &log.columns[index].values;
    let held = (steps.repeats() > 0.4 * steps.count).then(|| hold_rows(log, index)).flatten();
    if let Some(rows) = held {
        let text = format!(
            "a new value only about every {rows} rows, so the lags of its links are unreliable, and \
             its effects can look like its causes; left as it is. To check a link into it, \
             resample the log to that rate"
        );
        return log.columns[index].note(Finding::new(NoticeKind::Held, text));
    }
    let long: Vec<_> = runs(values, &log.episodes).filter(|run| run.len() >= FREEZE).collect();
    if !long.is_empty() {
        check_stuck(log, index, &long);
    }
}

/// The stretches of one finite value.
fn runs(values: &[f64], episodes: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    let of_episode = |episode: &Range<usize>| {
        values[episode.clone()].chunk_by(|a, b| a == b).scan(episode.start, |end, run| {
            *end += run.len();
            Some(*end - run.len()..*end)
        })
    };
    episodes.iter().flat_map(of_episode).filter(|run| finite(values[run.start]))
}

/// The rows between updates, if the column takes ever new values on a regular beat.
fn hold_rows(log: &Log, index: usize) -> Option<f64> {
    let values = &log.columns[index].values;
    let (mut lengths, mut levels): (Vec<_>, Vec<_>) =
        runs(values, &log.episodes).take(2_000).map(|r| (r.len() as f64, values[r.start])).unzip();
    let usual = quantile(&mut lengths, 0.5);
    let on_beat = |&&length: &&f64| length >= 2.0 && (length - usual).abs() <= 1.0 + usual / 10.0;
    let regular = 3 * lengths.iter().filter(on_beat).count() >= 2 * lengths.len();
    levels.sort_unstable_by(f64::total_cmp);
    levels.dedup();
    // A few short runs are even by chance, and a few long ones are a schedule of commands.
    let frequent = lengths.len() >= if (5.0..=32.0).contains(&usual) { 10 } else { 30 };
    (regular && frequent && levels.len() >= 6).then_some(usual)
}

fn check_stuck(log: &mut Log, index: usize, long: &[Range<usize>]) {
    let (column, steps) = (&log.columns[index], log.steps[index]);
    let inside = long.iter().map(|run| run.len() - 1).sum::<usize>() as f64;
    let repeat_rate = (steps.repeats() - inside) / (steps.count - inside).max(1.0);
    let moves = steps.rises + steps.falls;
    if repeat_rate > 0.5 || moves < FREEZE as f64 {
        return;
    }
    let mean_move = steps.mean_size * steps.count / moves;
    let noisy =
        mean_move > NOISY * steps.column_variance.sqrt() && reversals(log, index) > NOISY * moves;
    let is_limit = |run: &Range<usize>| limits(column).contains(&column.values[run.start]);
    let stays = LazyCell::new(|| longest_at_limits(column, &log.episodes));
    let is_stuck = |run: &&Range<usize>| {
        let by_chance = steps.count * repeat_rate.powf(run.len() as f64) > 1e-9;
        let rests = match (is_limit(run), noisy) {
            (true, true) => returns_to(column, run, &stays),
            (true, false) => true,
            (false, true) => false,
            // A set point holds again and again.
            (false, false) => {
                long.len() > 2 || log.others(index).any(|other| stops_too(log, other, run))
            }
        };
        !by_chance && is_abrupt(log, index, run, mean_move) && !rests
    };
    let stuck: Vec<_> = long.iter().filter(is_stuck).cloned().collect();
    let rows: usize = stuck.iter().map(Range::len).sum();
    if rows > 0 {
        let sure = noisy && !stuck.iter().any(is_limit) && 2 * rows < column.present;
        report_stuck(log, index, &stuck, sure);
    }
}

fn reversals(log: &Log, index: usize) -> f64 {
    let rises = log.moves(index).filter(|&(_, step)| step != 0.0).map(|(_, step)| step > 0.0);
    rises.clone().zip(rises.skip(1)).filter(|(before, after)| before != after).count() as f64
}

fn report_stuck(log: &mut Log, index: usize, stuck: &[Range<usize>], mask: bool) {
    let starts: Vec<_> = stuck.iter().map(|run| run.start).collect();
    let rows: usize = stuck.iter().map(Range::len).sum();
    let done =
        if mask { "treated as missing there" } else { "left as it is, as it may be at rest" };
    let text = format!("stuck for {rows} rows, from {}; {done}", row_list(&starts));
    log.columns[index].note(Finding::new(NoticeKind::Stuck, text));
    if mask {
        let mask_run = |values: &mut [f64], run: &Range<usize>| values[run.clone()].fill(f64::NAN);
        log.edit(index, |values| stuck.iter().for_each(|run| mask_run(values, run)));
    }
}

/// Whether the signal moves as usual right up to `run`, or right after it. One that settles slows
/// down first.
fn is_abrupt(log: &Log, index: usize, run: &Range<usize>, mean_move: f64) -> bool {
    let column = &log.columns[index];
    let lively = |rows: Range<usize>| {
        let sizes = rows.map(|row| (column.at(row) - column.at(row - 1)).abs());
        2 * sizes.filter(|&size| size > 0.1 * mean_move).count() >= BESIDE
    };
    lively(run.start.saturating_sub(BESIDE).max(1)..run.start)
        || lively(run.end + 1..column.values.len().min(run.end + 1 + BESIDE))
}

/// The levels at which a sound signal may rest.
fn limits(column: &Column) -> [f64; 3] {
    [0.0, column.low, column.high]
}

/// The two longest runs at each limit, so that any run there finds the longest other among them.
fn longest_at_limits(column: &Column, episodes: &[Range<usize>]) -> Vec<Range<usize>> {
    let at_level = |level: f64| {
        let all = runs(&column.values, episodes);
        let mut stays: Vec<_> = all.filter(|run| column.values[run.start] == level).collect();
        stays.sort_by_key(|run| Reverse(run.len()));
        stays.into_iter().take(2)
    };
    limits(column).into_iter().flat_map(at_level).collect()
}

/// Whether another of `stays` is at the level of `run` too, as at a rest or an end stop.
fn returns_to(column: &Column, run: &Range<usize>, stays: &[Range<usize>]) -> bool {
    let Column { values, low, high, .. } = column;
    let level = values[run.start];
    // A coarse sensor dwells briefly on every level inside its range.
    let shortest = if level == *low || level == *high { 2 } else { run.len() / 8 };
    stays
        .iter()
        .any(|other| other != run && other.len() >= shortest && values[other.start] == level)
}

/// Whether `other`, such as a speed, is 0 during `run` and was not shortly before or after it.
fn stops_too(log: &Log, other: usize, run: &Range<usize>) -> bool {
    let values = &log.columns[other].values;
    let beside = [run.start.saturating_sub(BESIDE), run.end + BESIDE];
    values[run.start + run.len() / 4..run.end - run.len() / 4].iter().all(|&value| value == 0.0)
        && beside.iter().any(|&row| values.get(row).is_some_and(|&value| value != 0.0))
}

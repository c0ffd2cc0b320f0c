//! Where the rows fall: the step, the stretches of time that hold readings, and the phase.

use std::f64::consts::TAU;

use causalkin_core::wording::significant;

use super::{Track, quantile};

/// A track this many times slower than the median track is held, and does not set the pace.
const SLOW: f64 = 4.5;
/// The same for a column among full rows, against the median column. Held, it trails its own
/// effects, but at its rate the links among all other columns would blur too.
const SLOW_COLUMN: f64 = 1.5;

/// An unbroken stretch of rows.
pub(super) struct Span {
    /// The time of the first row.
    pub start: i64,
    pub rows: usize,
    /// Readings before `floor` or after `ceiling` belong to another episode.
    pub floor: i64,
    pub ceiling: i64,
}

impl Span {
    pub fn times(&self, step: f64) -> impl Iterator<Item = i64> {
        (0..self.rows).map(move |row| self.start.saturating_add((row as f64 * step).ceil() as i64))
    }
}

/// The usual nanoseconds between the sorted `times`, unless they are all the same.
pub(super) fn period(times: &[i64]) -> Option<f64> {
    // Over several readings, bursts average out.
    let reach = (times.len() / 8).clamp(1, 8);
    let periods = times.windows(reach + 1).map(|run| (run[reach] - run[0]) as f64 / reach as f64);
    quantile(periods.filter(|&period| period > 0.0).collect(), 0.5)
}

/// The tracks that set the pace, slowest last, with their periods.
pub(super) fn pacing<'a>(
    tracks: &'a [Track<'a>],
    periods: &[Option<f64>],
    full_rows: bool,
) -> Vec<(&'a Track<'a>, f64)> {
    let known = tracks.iter().zip(periods).filter_map(|(track, period)| Some((track, (*period)?)));
    let mut pacing: Vec<_> = known.collect();
    // A burst of a few readings at start-up says nothing about the pace of the log.
    let duration = |track: &Track| track.received[track.received.len() - 1] - track.received[0];
    let longest = pacing.iter().map(|(track, _)| duration(track)).max().unwrap_or(0);
    pacing.retain(|(track, _)| duration(track) >= longest / 100 || track.received.len() > 100);
    pacing.sort_by(|a, b| a.1.total_cmp(&b.1));
    let slowest = if full_rows {
        SLOW_COLUMN * median_column(&pacing)
    } else {
        SLOW * pacing.get(pacing.len() / 2).map_or(0.0, |middle| middle.1)
    };
    // However few the tracks, one with hardly any readings cannot set the number of rows.
    let most = pacing.iter().map(|(track, _)| track.received.len()).max().unwrap_or(0);
    let is_rare = |track: &Track| track.received.len() < usize::min(200, most / 10);
    let is_slow = |track: &Track, period| period > slowest && track.received.len() < most;
    pacing.retain(|&(track, period)| !is_slow(track, period) && !is_rare(track));
    pacing
}

/// The median period of the columns that vary, among tracks that are sorted by it.
fn median_column(tracks: &[(&Track, f64)]) -> f64 {
    let varies = |values: &[f64]| values.iter().any(|&value| value != values[0]);
    let periods: Vec<_> = (tracks.iter())
        .flat_map(|(track, period)| {
            track.columns.iter().filter(|it| varies(&it.1)).map(|_| *period)
        })
        .collect();
    periods.get(periods.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}

/// The round period or round rate nearest to `period`, as nanoseconds.
pub(super) fn round_step(period: f64) -> f64 {
    let (by_period, by_rate) = (significant(period, 2), 1e9 / significant(1e9 / period, 2));
    if (by_period - period).abs() <= (by_rate - period).abs() { by_period } else { by_rate }
}

/// The stretches in which some pacing track is heard at least every `silence` nanoseconds, cut
/// also at the sorted `breaks`.
pub(super) fn spans(pacing: &[&Track], step: f64, silence: i64, breaks: &[i64]) -> Vec<Span> {
    let episode = |time: i64| breaks.partition_point(|&start| start <= time);
    let joined = |end: i64, next: i64| next - end <= silence && episode(next) <= episode(end);
    let runs = pacing.iter().flat_map(|track| track.received.chunk_by(|&a, &b| joined(a, b)));
    let mut stretches: Vec<_> = runs.map(|run| (run[0], run[run.len() - 1])).collect();
    stretches.sort_unstable();
    stretches.dedup_by(|later, kept| {
        let overlaps = joined(kept.1, later.0);
        kept.1 = if overlaps { kept.1.max(later.1) } else { kept.1 };
        overlaps
    });
    let span = |(first, last): (i64, i64)| {
        let heard: Vec<_> =
            pacing.iter().map(|track| within(&track.received, first, last)).collect();
        let (first, last) = shared_part(&heard, first, last);
        let wait = heard.last().map_or(0, |slowest| wait_for_readings(slowest, first, step));
        let start = first.saturating_add(wait);
        // The last row is the first that holds the last reading.
        let rows = ((last.saturating_sub(start) as f64 / step).ceil() as usize).saturating_add(1);
        let floor = episode(first).checked_sub(1).map_or(i64::MIN, |index| breaks[index]);
        let ceiling = breaks.get(episode(first)).map_or(i64::MAX, |next| next - 1);
        Span { start, rows, floor, ceiling }
    };
    stretches.into_iter().map(span).collect()
}

fn within(times: &[i64], first: i64, last: i64) -> &[i64] {
    &times[times.partition_point(|&time| time < first)..times.partition_point(|&time| time <= last)]
}

/// Trims a stretch to where all tracks run, unless that costs more than a tenth at either end.
fn shared_part(heard: &[&[i64]], first: i64, last: i64) -> (i64, i64) {
    let margin = (last - first) / 10;
    let starts = heard.iter().filter_map(|times| times.first()).filter(|&&t| t - first <= margin);
    let ends = heard.iter().filter_map(|times| times.last()).filter(|&&t| last - t <= margin);
    (*starts.max().unwrap_or(&first), *ends.min().unwrap_or(&last))
}

/// How long after `start` the first row should fall.
///
/// If a track ticks at the rate of the rows and they fall amid its jitter, some of its readings are
/// used twice and others never. So the rows fall just after nearly all of them.
fn wait_for_readings(times: &[i64], start: i64, step: f64) -> i64 {
    let turns = || times.iter().map(|&time| ((time - start) as f64 / step).rem_euclid(1.0));
    let (sin, cos) = turns()
        .map(|turn| (TAU * turn).sin_cos())
        .fold((0.0, 0.0), |sum, (sin, cos)| (sum.0 + sin, sum.1 + cos));
    if f64::hypot(sin, cos) <= 0.5 * times.len() as f64 {
        return 0;
    }
    let centre = f64::atan2(sin, cos) / TAU;
    let lateness = turns().map(|turn| (turn - centre + 0.5).rem_euclid(1.0) - 0.5).collect();
    let late = centre + quantile(lateness, 0.995).unwrap_or(0.0);
    // The small addition keeps a reading that is due exactly on a row from rounding past it.
    ((late + 1e-4).rem_euclid(1.0) * step) as i64
}

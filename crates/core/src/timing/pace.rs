//! The pace of the rows, told apart from jitter, bursts and lost rows.

use std::ops::Range;

use super::{count, is_step};

/// The rows on each side of a long interval within which a late stamp may catch up.
const CATCH_UP_ROWS: usize = 4;
/// The most rows in a usual burst. Longer runs between pauses are more likely short recordings.
const BURST_ROWS: usize = 32;
/// The fewest bursts that can show a steady pace.
const FEWEST_BURSTS: usize = 8;
/// How far the paces of steady bursts differ. Polling that finds two rows or three gives 1.5.
const BURST_SPREAD: f64 = 1.6;
/// A coarse clock's beat is measured over this many of its long intervals.
const BEATS: usize = 8;
/// With more rows than this between them, a cut at each costs little, and is right if rows were lost.
const LONGEST_BEAT: usize = 20;
/// The share by which the usual interval may be off.
const PACE_ERROR: f64 = 0.02;
/// So many short intervals in succession are a change of rate, and no jitter.
const FAST_ROWS: usize = 20;
/// The intervals of such a stretch, as shares of the usual one.
const FAST: Range<f64> = 0.01..0.7;

/// The usual interval between rows, and the longest that jitter explains.
pub(super) struct Pace {
    pub usual: f64,
    longest: f64,
    pub stamping: Stamping,
}

/// How the rows got their stamps.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stamping {
    OneByOne,
    /// A few at a time, so that only their mean pace counts.
    InBursts,
    /// By a clock whose tick is a little under a step, so that intervals are one tick or two.
    Coarsely,
}

impl Pace {
    pub fn of(intervals: &[f64]) -> Option<Self> {
        let mut forward: Vec<f64> = intervals.iter().copied().filter(|&i| is_step(i)).collect();
        let median = percentile(&mut forward, 50)?;
        if let Some(usual) = burst_pace(intervals, median) {
            return Some(Self { usual, longest: 1.5 * usual, stamping: Stamping::InBursts });
        }
        if let Some(usual) = coarse_pace(intervals, median) {
            return Some(Self { usual, longest: 2.5 * median, stamping: Stamping::Coarsely });
        }
        // Lost rows only lengthen intervals, so the short ones measure the jitter alone.
        let short = percentile(&mut forward, 10)?;
        let longest = median + f64::max(0.5 * median, 2.0 * (median - short));
        // Backlogs pull the median down, and each of their rows would add that error again.
        forward.retain(|interval| (interval - median).abs() < 0.5 * median);
        let usual = percentile(&mut forward, 50).unwrap_or(median);
        Some(Self { usual, longest, stamping: Stamping::OneByOne })
    }

    /// Whether the clock restarts, or rows were lost, just before `row`.
    pub fn breaks(&self, intervals: &[f64], row: usize) -> bool {
        let interval = intervals[row];
        if interval > self.longest {
            let made_up = self.time_made_up(intervals[..row].iter().rev())
                + self.time_made_up(intervals[row + 1..].iter());
            return interval - (1.0 + PACE_ERROR) * made_up > 1.25 * self.usual;
        }
        interval < -0.5 * self.usual
    }

    /// The mean of the `intervals`, but for those before the `cuts` and the backlogs behind them.
    pub fn step(&self, mut intervals: Vec<f64>, cuts: &[usize]) -> f64 {
        // The last burst of an episode lacks its pause, which would shorten the mean.
        if self.stamping == Stamping::InBursts {
            return self.usual;
        }
        for &row in cuts {
            let is_hurried = |it: &&f64| is_step(**it) && **it < 0.5 * self.usual;
            let backlog = intervals[row + 1..].iter().take_while(is_hurried).count();
            intervals[row..=row + backlog].fill(f64::NAN);
        }
        intervals.retain(|interval| interval.is_finite());
        mean(&intervals)
    }

    /// The rows of the stretches that run at a faster rate.
    pub fn hasty_rows(&self, intervals: &[f64]) -> Vec<usize> {
        let fast: Vec<_> =
            (0..intervals.len()).filter(|&row| self.is_fast(intervals[row])).collect();
        // Jitter may lengthen a few intervals within a stretch.
        let goes_on = |&a: &usize, &b: &usize| {
            b - a <= CATCH_UP_ROWS
                && intervals[a..b].iter().all(|it| (0.0..self.longest).contains(it))
        };
        let excess = |rows: &[f64]| {
            rows.iter().map(|it| it - self.usual).filter(|it| !it.is_nan()).sum::<f64>()
        };
        let is_hasty = |rows: &Range<usize>| {
            let short = -excess(&intervals[rows.clone()]);
            // A pause beside it that makes up the time shows a backlog, whose rows are steps.
            let before = &intervals[rows.start.saturating_sub(CATCH_UP_ROWS)..rows.start];
            let after = &intervals[rows.end..intervals.len().min(rows.end + CATCH_UP_ROWS)];
            rows.len() >= FAST_ROWS
                && short > (1.0 - FAST.end) * self.usual * rows.len() as f64
                && ![before, after]
                    .iter()
                    .any(|beside| (0.5..2.0).contains(&(excess(beside) / short)))
        };
        let stretches = fast.chunk_by(goes_on).map(|rows| rows[0]..rows[rows.len() - 1] + 1);
        stretches.filter(is_hasty).flatten().collect()
    }

    fn is_fast(&self, interval: f64) -> bool {
        self.stamping == Stamping::OneByOne && FAST.contains(&(interval / self.usual))
    }

    /// The most by which the first few of `neighbours` together fall short of the usual pace.
    fn time_made_up<'a>(&self, neighbours: impl Iterator<Item = &'a f64>) -> f64 {
        let (mut short, mut most, mut reach) = (0.0, 0.0, CATCH_UP_ROWS);
        for (index, &interval) in neighbours.take_while(|&&i| i >= -0.5 * self.usual).enumerate() {
            // A stalled logger writes its whole backlog at once, however long that is.
            let in_burst = interval < 0.5 * self.usual;
            if interval > self.longest || (index >= reach && !in_burst) {
                break;
            }
            if self.is_fast(interval) {
                reach = index + CATCH_UP_ROWS;
            }
            short += self.usual - interval;
            most = f64::max(most, short);
        }
        most
    }
}

/// The mean time per row, if rows come in bursts that are `spacing` apart inside and keep a steady
/// pace. Lost rows leave pauses too, but of lengths that the rows next to them do not explain.
fn burst_pace(intervals: &[f64], spacing: f64) -> Option<f64> {
    let is_pause = |interval: f64| interval > 3.0 * spacing;
    if count(intervals, is_pause) < FEWEST_BURSTS.max(intervals.len() / (BURST_ROWS + 1)) {
        return None;
    }
    let forward: Vec<f64> = intervals.iter().copied().filter(|&i| i >= 0.0).collect();
    // A burst is stamped when its last row arrives or with the time of its first, so the pause that
    // matches its size lies before it or after it.
    steady_pace(forward.chunk_by(|_, &next| !is_pause(next)))
        .or_else(|| steady_pace(forward.chunk_by(|&last, _| !is_pause(last))))
        .filter(|&pace| pace > 2.0 * spacing)
}

/// The mean time per row, if a clock that counts in `tick`s often shows two of them between rows,
/// and on a steady beat. Rows that are lost come at random.
fn coarse_pace(intervals: &[f64], tick: f64) -> Option<f64> {
    let is_double = |&row: &usize| (intervals[row] / tick - 2.0).abs() < 0.25;
    let doubles: Vec<_> = (0..intervals.len()).filter(is_double).collect();
    if doubles.len() < (6 * BEATS).max(intervals.len() / LONGEST_BEAT) {
        return None;
    }
    let mut beats: Vec<_> =
        doubles.windows(BEATS + 1).map(|it| (it[BEATS] - it[0]) as f64).collect();
    let (short, long) = (percentile(&mut beats, 10)?, percentile(&mut beats, 90)?);
    // A stretch at half the rate has a steady beat too, but not that of the whole log.
    let overall = (BEATS * intervals.len()) as f64 / doubles.len() as f64;
    let is_steady = long <= 1.5 * short && overall <= 1.1 * long && overall > 1.8 * BEATS as f64;
    let steps = intervals.iter().copied().filter(|it| (0.0..2.5 * tick).contains(it));
    is_steady.then(|| mean(&steps.collect::<Vec<_>>()))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The mean interval in those `bursts` that agree on it, if four in five do.
fn steady_pace<'a>(bursts: impl Iterator<Item = &'a [f64]>) -> Option<f64> {
    let mut bursts: Vec<_> = bursts.collect();
    let mut paces: Vec<_> = bursts.iter().map(|burst| mean(burst)).collect();
    let low = percentile(&mut paces, 10)?;
    bursts.retain(|burst| (low / 1.1..=low * BURST_SPREAD).contains(&mean(burst)));
    (5 * bursts.len() >= 4 * paces.len()).then(|| mean(&bursts.concat()))
}

pub(super) fn percentile(values: &mut [f64], percent: usize) -> Option<f64> {
    let rank = values.len().checked_sub(1)? * percent / 100;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

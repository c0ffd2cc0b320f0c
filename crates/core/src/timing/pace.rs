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
/// So many short intervals in succession are a change of rate, and no jitter.
const FAST_ROWS: usize = 20;
/// The intervals of such a stretch, as shares of the usual one.
const FAST: Range<f64> = 0.01..0.7;

/// The usual interval between rows, and the longest that jitter explains.
pub(super) struct Pace {
    pub usual: f64,
    longest: f64,
    /// Whether rows were stamped a few at a time, so that `usual` is their mean pace.
    pub in_bursts: bool,
}

impl Pace {
    pub fn of(intervals: &[f64]) -> Option<Self> {
        let mut forward: Vec<f64> = intervals.iter().copied().filter(|&i| is_step(i)).collect();
        let usual = percentile(&mut forward, 50)?;
        if let Some(usual) = burst_pace(intervals, usual) {
            return Some(Self { usual, longest: 1.5 * usual, in_bursts: true });
        }
        // Lost rows only lengthen intervals, so the short ones measure the jitter alone.
        let short = percentile(&mut forward, 10)?;
        let longest = usual + f64::max(0.5 * usual, 2.0 * (usual - short));
        Some(Self { usual, longest, in_bursts: false })
    }

    /// Whether the clock restarts, or rows were lost, just before `row`.
    pub fn breaks(&self, intervals: &[f64], row: usize) -> bool {
        let interval = intervals[row];
        if interval > self.longest {
            let made_up = self.time_made_up(intervals[..row].iter().rev())
                + self.time_made_up(intervals[row + 1..].iter());
            return interval - made_up > 1.25 * self.usual;
        }
        interval < -0.5 * self.usual
    }

    /// The rows of the stretches that run at a faster rate.
    pub fn hasty_rows(&self, intervals: &[f64]) -> Vec<usize> {
        let is_fast = |interval: f64| !self.in_bursts && FAST.contains(&(interval / self.usual));
        let fast: Vec<_> = (0..intervals.len()).filter(|&row| is_fast(intervals[row])).collect();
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

    /// The most by which the first few of `neighbours` together fall short of the usual pace.
    fn time_made_up<'a>(&self, neighbours: impl Iterator<Item = &'a f64>) -> f64 {
        let (mut short, mut most) = (0.0, 0.0);
        for (index, &interval) in neighbours.take_while(|&&i| i >= 0.0).enumerate() {
            // A stalled logger writes its whole backlog at once, however long that is.
            let in_burst = interval < 0.5 * self.usual;
            if interval > self.longest || (index >= CATCH_UP_ROWS && !in_burst) {
                break;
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

/// The mean interval in those `bursts` that agree on it, if four in five do.
fn steady_pace<'a>(bursts: impl Iterator<Item = &'a [f64]>) -> Option<f64> {
    let mean = |burst: &[f64]| burst.iter().sum::<f64>() / burst.len() as f64;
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

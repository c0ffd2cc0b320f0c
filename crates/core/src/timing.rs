//! What time stamps say about a series: the length of a step, and where rows were lost.

use std::sync::Arc;

use crate::{Error, Notice, NoticeKind, Result, TimeSeries};

/// The rows on each side of a long interval within which a late stamp may catch up.
const CATCH_UP_ROWS: usize = 4;
/// The most rows in a usual burst. Longer runs between pauses are more likely short recordings.
const BURST_ROWS: usize = 32;
/// The fewest bursts that can show a steady pace.
const FEWEST_BURSTS: usize = 8;
/// How far the paces of steady bursts differ. Polling that finds two rows or three gives 1.5.
const BURST_SPREAD: f64 = 1.6;

impl TimeSeries {
    /// Takes the column `name` as the rows' time stamps, and removes it.
    ///
    /// The stamps give [`Self::step_seconds`], if [`seconds_per_tick`] finds their unit. A new
    /// episode starts, with a notice, wherever they restart or show lost rows. Jitter cuts nothing,
    /// and neither do bursts at a steady mean pace or a late stamp that its neighbours make up for.
    /// Rows that run from newest to oldest are reversed. Declare episodes first, so that their
    /// borders raise no notice.
    ///
    /// ```
    /// # use causalkin_core::TimeSeries;
    /// let log = TimeSeries::from_columns([
    ///     ("t", [0.0, 0.5, 1.0, 3.0, 3.5, 4.0]),
    ///     ("speed", [0.1, 0.2, 0.4, 0.9, 0.8, 0.6]),
    /// ])?
    /// .with_time_column("t")?;
    /// assert_eq!(log.episodes().collect::<Vec<_>>(), [0..3, 3..6]);
    /// assert_eq!(log.step_seconds(), Some(0.5));
    /// # Ok::<(), causalkin_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such column, it is the only column, or it never advances.
    pub fn with_time_column(self, name: &str) -> Result<Self> {
        let tick = seconds_per_tick(name, self.column(name)?);
        self.with_stamps(name, tick)
    }

    /// As [`Self::with_time_column`], for stamps whose unit is known to last `tick` seconds.
    ///
    /// # Errors
    /// Also [`Error::InvalidSetting`] unless `tick` is positive and finite.
    pub fn with_time_column_in(self, name: &str, tick: f64) -> Result<Self> {
        Error::check_setting(is_step(tick), "tick", tick, "positive and finite")?;
        self.with_stamps(name, Some(tick))
    }

    fn with_stamps(mut self, name: &str, tick: Option<f64>) -> Result<Self> {
        let stamps = self.remove(name)?;
        let mut intervals = self.intervals(&stamps);
        if count(&intervals, |interval| interval < 0.0) > 9 * count(&intervals, |i| i > 0.0) {
            self.reverse(name);
            intervals = self.intervals(&stamps.iter().rev().copied().collect::<Vec<_>>());
        }
        let pace = Pace::of(&intervals).ok_or_else(|| Error::StillClock { name: name.into() })?;
        let cuts: Vec<_> = (0..intervals.len()).filter(|&r| pace.breaks(&intervals, r)).collect();
        self.notices.extend(gap_notice(name, &intervals, &cuts));
        self.notices.extend(repeat_notice(name, &intervals));
        cuts.iter().for_each(|&row| intervals[row] = f64::NAN);
        let total: f64 = intervals.iter().filter(|interval| interval.is_finite()).sum();
        let mean = total / count(&intervals, f64::is_finite) as f64;
        // The last burst of an episode lacks its pause, which would shorten the mean.
        let step = if pace.in_bursts { pace.usual } else { mean };
        self.notices.extend(pace.in_bursts.then(|| burst_notice(name)));
        // Whole numbers that many rows share suggest a clock that drops fractions of a second.
        let assumed = (step < 0.75).then_some(1.0);
        // Stamps that rise by one count the rows, and have no unit to miss.
        if tick.is_none() && (step - 1.0).abs() > 0.25 {
            self.notices.push(unit_notice(name, assumed.is_some()));
        }
        self.step_seconds = tick.or(assumed).map(|tick| step * tick).filter(|&s| is_step(s));
        Ok(self.with_cuts(cuts))
    }

    /// Says how long one row lasts, so that results can give their lags in seconds.
    ///
    /// # Errors
    /// [`Error::InvalidSetting`] unless `seconds` is positive and finite.
    pub fn with_step_seconds(self, seconds: f64) -> Result<Self> {
        Error::check_setting(is_step(seconds), "step_seconds", seconds, "positive and finite")?;
        Ok(Self { step_seconds: Some(seconds), ..self })
    }

    /// The time from one row to the next, if it is known.
    pub fn step_seconds(&self) -> Option<f64> {
        self.step_seconds
    }

    /// The time from the row before to each row, and NaN where an episode starts. Rows without a
    /// stamp share the time between the stamps around them.
    fn intervals(&self, stamps: &[f64]) -> Vec<f64> {
        let mut intervals = vec![f64::NAN; stamps.len()];
        for episode in self.episodes() {
            let stamped = episode.filter(|&row| stamps[row].is_finite());
            for (from, to) in stamped.clone().zip(stamped.skip(1)) {
                intervals[from + 1..=to].fill((stamps[to] - stamps[from]) / (to - from) as f64);
            }
        }
        intervals
    }

    pub(crate) fn reverse(&mut self, name: &str) {
        let rows = self.rows();
        self.columns.iter_mut().for_each(|column| Arc::make_mut(column).reverse());
        self.starts[1..].iter_mut().for_each(|start| *start = rows - *start);
        self.starts[1..].reverse();
        let message = format!("`{name}` runs from newest to oldest, so the rows were reversed");
        self.notices.push(Notice::new(NoticeKind::Timing, [name], message));
    }
}

/// The length in seconds of one unit of the time column `name`, if anything tells it.
///
/// The last word of the name decides if it is a unit, as in `stamp_ns` or `time [ms]`. Otherwise
/// stamps from 10¹¹, 10¹⁴ and 10¹⁷ up count milli-, micro- and nanoseconds since 1970. Smaller ones
/// count seconds if they have fractions, or the size of seconds since 1970.
pub fn seconds_per_tick(name: &str, stamps: &[f64]) -> Option<f64> {
    let name = name.to_lowercase();
    let last_word = name.rsplit(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    let size = stamps.iter().filter(|stamp| stamp.is_finite()).nth(stamps.len() / 2);
    let size = size.or(stamps.iter().find(|stamp| stamp.is_finite())).map_or(0.0, |s| s.abs());
    Some(match last_word.unwrap_or_default() {
        "ns" | "nsec" | "nanos" | "nanoseconds" => 1e-9,
        "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" | "timeus" => 1e-6,
        "ms" | "msec" | "millis" | "milliseconds" | "timems" => 1e-3,
        // `rostopic echo -p` counts nanoseconds, which under simulated time start at 0.
        _ if size >= 1e17 || name == "%time" => 1e-9,
        _ if size >= 1e14 => 1e-6,
        _ if size >= 1e11 => 1e-3,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        // PlotJuggler's `__time` counts seconds.
        _ if (1e9..4e9).contains(&size) || name == "__time" => 1.0,
        _ if stamps.iter().any(|stamp| stamp.fract().abs() > 0.0) => 1.0,
        _ => return None,
    })
}

/// Says that nothing gives the unit of the time column `name`, and whether seconds were assumed.
pub fn unit_notice(name: &str, assumed_seconds: bool) -> Notice {
    let outcome = if assumed_seconds { "seconds were assumed" } else { "lags are in steps only" };
    let message = format!(
        "`{name}` holds whole numbers of an unknown unit, so {outcome}; to give the unit, end the \
         name in it, as in `{name}_s` or `{name}_ms`"
    );
    Notice::new(NoticeKind::Timing, [name], message)
}

/// The rows at which the episode column `name` changes. A missing label continues the one before.
///
/// # Errors
/// [`Error::RestlessEpisode`] if it changes on nearly every row, which leaves no lag to test.
pub fn label_changes(name: &str, labels: &[f64]) -> Result<Vec<usize>> {
    let rows = labels.len();
    let labelled = (0..rows).filter(|&row| !labels[row].is_nan());
    let pairs = labelled.clone().zip(labelled.skip(1));
    let cuts: Vec<_> = pairs.filter(|&(a, b)| labels[a] != labels[b]).map(|(_, row)| row).collect();
    if 4 * cuts.len() > 3 * rows {
        return Err(Error::RestlessEpisode { name: name.into(), changes: cuts.len(), rows });
    }
    Ok(cuts)
}

/// The usual interval between rows, and the longest that jitter explains.
struct Pace {
    usual: f64,
    longest: f64,
    /// Whether rows were stamped a few at a time, so that `usual` is their mean pace.
    in_bursts: bool,
}

impl Pace {
    fn of(intervals: &[f64]) -> Option<Self> {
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
    fn breaks(&self, intervals: &[f64], row: usize) -> bool {
        let interval = intervals[row];
        if interval > self.longest {
            let made_up = self.time_made_up(intervals[..row].iter().rev())
                + self.time_made_up(intervals[row + 1..].iter());
            return interval - made_up > 1.25 * self.usual;
        }
        interval < -0.5 * self.usual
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

fn percentile(values: &mut [f64], percent: usize) -> Option<f64> {
    let rank = values.len().checked_sub(1)? * percent / 100;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

fn burst_notice(name: &str) -> Notice {
    let message = format!(
        "`{name}` comes in bursts at a steady mean pace, so the rows were taken as evenly spaced"
    );
    Notice::new(NoticeKind::Timing, [name], message)
}

fn gap_notice(name: &str, intervals: &[f64], cuts: &[usize]) -> Option<Notice> {
    let first = cuts.first()?;
    let restarts = cuts.iter().filter(|&&row| intervals[row] < 0.0).count();
    let found: Vec<_> = [(cuts.len() - restarts, "gap"), (restarts, "restart")]
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}{}", if *count == 1 { "" } else { "s" }))
        .collect();
    let message = format!(
        "`{name}` shows {}, first before row {first} (counting from 0); the log was cut into \
         episodes there, so that no lag reaches across",
        found.join(" and ")
    );
    Some(Notice::new(NoticeKind::TimeGap, [name], message))
}

fn repeat_notice(name: &str, intervals: &[f64]) -> Option<Notice> {
    let repeats = count(intervals, |interval| interval == 0.0);
    (4 * repeats > intervals.len()).then(|| {
        let message = format!(
            "`{name}` repeats its stamp in {repeats} of {} rows, each still taken as one step; if \
             rows of several robots are interleaved, sort them by robot and declare episodes",
            intervals.len()
        );
        Notice::new(NoticeKind::Timing, [name], message)
    })
}

fn count(intervals: &[f64], holds: impl Fn(f64) -> bool) -> usize {
    intervals.iter().filter(|&&interval| holds(interval)).count()
}

fn is_step(seconds: f64) -> bool {
    seconds > 0.0 && seconds.is_finite()
}

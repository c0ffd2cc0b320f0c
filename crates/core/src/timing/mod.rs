//! What time stamps say about a series: the length of a step, and where rows were lost.

mod doubled;
mod pace;
mod units;

use self::pace::{Pace, Stamping};
pub use self::units::{seconds_per_tick, unit_notice};
use crate::{Error, Notice, NoticeKind, Result, TimeSeries};

impl TimeSeries {
    /// Takes the column `name` as the rows' time stamps, and removes it.
    ///
    /// The stamps give [`Self::step_seconds`], if [`seconds_per_tick`] finds their unit. A new
    /// episode starts, with a notice, wherever they restart or show lost rows. Jitter cuts nothing,
    /// and neither do a coarse clock, bursts at a steady mean pace or a late stamp that its
    /// neighbours make up for. Rows that run from newest to oldest are reversed. Rows that were
    /// written twice are left out, and no lag is read in a stretch at another rate. Declare episodes
    /// first, so that their borders raise no notice.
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
        let mut stamps = self.remove(name)?.to_vec();
        let mut intervals = self.intervals(&stamps);
        if count(&intervals, |interval| interval < 0.0) > 9 * count(&intervals, |i| i > 0.0) {
            self.reverse(name);
            stamps.reverse();
            intervals = self.intervals(&stamps);
        }
        if let rows @ [_, ..] = &self.doubled_rows(&intervals)[..] {
            self.notices.push(doubled::notice(name, rows.len()));
            self.drop_rows(rows, &mut stamps);
            intervals = self.intervals(&stamps);
        }
        let pace = Pace::of(&intervals).ok_or_else(|| Error::StillClock { name: name.into() })?;
        let mut cuts: Vec<_> =
            (0..intervals.len()).filter(|&r| pace.breaks(&intervals, r)).collect();
        self.notices.extend(gap_notice(name, &intervals, &cuts));
        self.notices.extend(repeat_notice(name, &intervals));
        let hasty = pace.hasty_rows(&intervals);
        self.notices.extend(hasty_notice(name, &hasty));
        cuts.extend(hasty);
        let step = pace.step(intervals, &cuts);
        self.notices.extend(stamping_notice(name, pace.stamping));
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
        self.columns.iter_mut().for_each(|column| column.to_mut().reverse());
        self.starts[1..].iter_mut().for_each(|start| *start = rows - *start);
        self.starts[1..].reverse();
        let message = format!("`{name}` runs from newest to oldest, so the rows were reversed");
        self.notices.push(Notice::new(NoticeKind::Timing, [name], message));
    }
}

fn stamping_notice(name: &str, stamping: Stamping) -> Option<Notice> {
    let found = match stamping {
        Stamping::OneByOne => return None,
        Stamping::InBursts => "comes in bursts at a steady mean pace",
        Stamping::Coarsely => "skips a tick on a steady beat, as a coarse clock does",
    };
    let message = format!("`{name}` {found}, so the rows were taken as evenly spaced");
    Some(Notice::new(NoticeKind::Timing, [name], message))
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

fn hasty_notice(name: &str, rows: &[usize]) -> Option<Notice> {
    let message = format!(
        "`{name}` shows a faster rate in {} rows, first at row {} (counting from 0); their lags \
         would be shorter, so they take no part. Resample the log to use them",
        rows.len(),
        rows.first()?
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

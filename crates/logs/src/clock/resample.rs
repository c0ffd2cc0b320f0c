use causalkin_core::wording::{listing, significant};
use causalkin_core::{Error, Notice, NoticeKind, Result, Slab, TimeSeries, Window};

use super::grid::{self, Span};
use super::{Channels, Track, skew};

/// By default a value is held for this many of its channel's periods.
const PERIODS_HELD: f64 = 5.0;
/// The most rows times columns in a result: 4 GiB.
const MAX_VALUES: usize = 1 << 29;

/// Puts [`Channels`] onto one even clock.
///
/// Each row holds every channel's last reading at or before the row's time. Nothing is
/// interpolated, since that would let an effect show before its cause. Skew between the clocks of
/// stamped channels is repaired first. Where all channels fall silent, a new episode starts.
///
/// ```
/// # use causalkin_logs::{Channels, Resampler};
/// let mut channels = Channels::new();
/// (0..100).for_each(|tick| channels.push("gyro", tick * 10_000_000, tick as f64));
/// let log = Resampler::new().rate(20.0).resample(&channels)?;
/// assert_eq!(log.column("gyro")?[..3], [0.0, 5.0, 10.0]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Resampler {
    pub(crate) rate: Option<f64>,
    pub(crate) max_age: Option<f64>,
    /// Whether what passes for seconds may be another unit, so that none must be reported.
    pub(crate) unknown_unit: bool,
    /// Whether the tracks are a table's columns that share their rows, some of them slower.
    pub(crate) full_rows: bool,
}

impl Resampler {
    /// A resampler that chooses its rate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes this many rows a second; range (0, 10⁹].
    ///
    /// Default: the rate of the slowest channel, because a faster clock would only repeat its
    /// values and stretch every lag. Channels far slower than most do not count.
    #[must_use]
    pub fn rate(self, hertz: f64) -> Self {
        Self { rate: Some(hertz), ..self }
    }

    /// Holds a value for at most this many seconds, after which it is missing. Infinity suits
    /// channels that speak only when they change. Default: five of the channel's own periods, and
    /// at least one row.
    #[must_use]
    pub fn max_age(self, seconds: f64) -> Self {
        Self { max_age: Some(seconds), ..self }
    }

    /// The channels as a series, whose notices give the rate and what was repaired.
    ///
    /// # Errors
    /// If a setting is out of range, no channel has readings at two times, the chosen rate leaves
    /// too few rows for any fit, or the series would hold more than 2²⁹ values.
    pub fn resample(&self, channels: &Channels) -> Result<TimeSeries> {
        self.check()?;
        self.run(channels.tracks.iter().map(Track::borrowed).collect(), &[], Vec::new())
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (rate, age) = (self.rate.unwrap_or(1.0), self.max_age.unwrap_or(1.0));
        Error::check_setting(rate > 0.0 && rate <= 1e9, "rate", rate, "above 0 and at most 1e9")?;
        Error::check_setting(age > 0.0, "max_age", age, "positive")
    }

    /// Resamples `tracks`, with a new episode from each time in `breaks`.
    pub(crate) fn run(
        &self,
        mut tracks: Vec<Track>,
        breaks: &[i64],
        mut notices: Vec<Notice>,
    ) -> Result<TimeSeries> {
        tracks.iter_mut().for_each(Track::sort);
        notices.extend(skew::unify(&mut tracks));
        let periods: Vec<_> = tracks.iter().map(|track| grid::period(&track.received)).collect();
        let (pacing, paces): (Vec<_>, Vec<_>) =
            grid::pacing(&tracks, &periods, self.full_rows).into_iter().unzip();
        let (Some(slowest), Some(&period)) = (pacing.last(), paces.last()) else {
            let name = tracks.first().ok_or(Error::NoVariables)?.name.clone();
            return Err(Error::StillClock { name });
        };
        let step = self.rate.map_or_else(|| grid::round_step(period), |hertz| 1e9 / hertz);
        let silence = self.age_limit(Some(period), step).max(step.max(1.5 * period) as i64);
        let spans = grid::spans(&pacing, step, silence, breaks);
        let (mut slab, rows) = room(&spans, &tracks, step)?;
        notices.push(self.rate_notice(step, slowest, period));
        notices.extend(silence_notice(&spans));
        notices.extend(slow_notice(&tracks, &periods, step));
        let readings = slowest.received.len();
        let unit = if self.unknown_unit { "ticks" } else { "s" };
        let (mut names, mut columns) = (Vec::new(), slab.chunks_mut(rows));
        for (track, period) in tracks.into_iter().zip(periods) {
            let limit = self.age_limit(period, step);
            let held = held_readings(&track.received, &spans, step, limit);
            notices.extend(stale_notice(&track, &held, limit, unit));
            for ((name, values), column) in track.columns.into_iter().zip(&mut columns) {
                let value = |&index: &usize| values.get(index).copied().unwrap_or(f64::NAN);
                column.iter_mut().zip(&held).for_each(|(cell, index)| *cell = value(index));
                names.push(name);
            }
        }
        let mut series = TimeSeries::from_columns(names.into_iter().zip(slab.columns(rows, rows)))?;
        if !self.unknown_unit {
            series = series.with_step_seconds(step / 1e9)?;
        }
        self.check_enough_rows(&series, readings, period)?;
        series.with_notices(notices).with_episodes(spans.iter().map(|span| span.rows))
    }

    /// Blames the chosen rate if it left too few rows for any fit, of `readings` that would do.
    fn check_enough_rows(&self, series: &TimeSeries, readings: usize, period: f64) -> Result<()> {
        let (Some(rate), Err(Error::TooFewRows { rows, needed, .. })) =
            (self.rate, Window::check_size(series, 0))
        else {
            return Ok(());
        };
        let allowed = format!(
            "higher: it leaves {rows} of the {needed} rows that a fit needs; the log gives {} Hz",
            significant(1e9 / period, 2)
        );
        Error::check_setting(readings < needed, "rate", rate, &allowed)
    }

    /// In nanoseconds. A channel that spoke once, and so has no period, is held for good.
    fn age_limit(&self, period: Option<f64>, step: f64) -> i64 {
        let default = period.map_or(f64::INFINITY, |period| step.max(PERIODS_HELD * period));
        self.max_age.map_or(default, |seconds| seconds * 1e9) as i64
    }

    fn rate_notice(&self, step: f64, slowest: &Track, period: f64) -> Notice {
        let reason = match self.rate {
            None => format!(", the rate of `{}`", slowest.name),
            Some(_) if period > 1.5 * step => format!(
                ", although `{}` gives only {} Hz, so a lag of a few rows may be too short",
                slowest.name,
                significant(1e9 / period, 2)
            ),
            Some(_) => String::new(),
        };
        let pace = if self.unknown_unit {
            format!("every {} ticks", significant(step / 1e9, 3))
        } else {
            format!("at {} Hz", significant(1e9 / step, 3))
        };
        let message = format!("each signal's last value was taken {pace}{reason}");
        Notice::new(NoticeKind::Resampled, slowest.column_names(), message)
    }
}

/// Room for the result, and its rows.
fn room(spans: &[Span], tracks: &[Track], step: f64) -> Result<(Slab, usize)> {
    let rows = spans.iter().fold(0_usize, |rows, span| rows.saturating_add(span.rows));
    let columns: usize = tracks.iter().map(|track| track.columns.len()).sum();
    let allowed = format!(
        "lower: {rows} rows of {columns} columns are more than the limit of {MAX_VALUES} values"
    );
    Error::check_setting(rows.saturating_mul(columns) <= MAX_VALUES, "rate", 1e9 / step, &allowed)?;
    let no_room =
        || Error::custom(format!("{rows} rows of {columns} columns do not fit in memory"));
    Ok((Slab::zeroed(rows * columns).ok_or_else(no_room)?, rows))
}

/// For each row, the index of the reading that it holds, or [`usize::MAX`].
fn held_readings(times: &[i64], spans: &[Span], step: f64, age_limit: i64) -> Vec<usize> {
    let mut held = Vec::with_capacity(spans.iter().map(|span| span.rows).sum());
    for span in spans {
        let mut next = times.partition_point(|&time| time < span.start.min(span.ceiling));
        for now in span.times(step) {
            next += times[next..].iter().take_while(|&&time| time <= now.min(span.ceiling)).count();
            let oldest = now.saturating_sub(age_limit).max(span.floor);
            held.push(next.checked_sub(1).filter(|&at| times[at] >= oldest).unwrap_or(usize::MAX));
        }
    }
    held
}

fn silence_notice(spans: &[Span]) -> Option<Notice> {
    (spans.len() > 1).then(|| {
        let message = format!(
            "the readings pause or start anew, so the log was cut into {} episodes",
            spans.len()
        );
        Notice::general(NoticeKind::TimeGap, message)
    })
}

fn slow_notice(tracks: &[Track], periods: &[Option<f64>], step: f64) -> Option<Notice> {
    let slow = tracks.iter().zip(periods).filter(|(_, p)| p.is_some_and(|p| p > 4.0 * step));
    let names: Vec<_> = slow.clone().map(|(track, _)| &track.name).collect();
    (!names.is_empty()).then(|| {
        let message = format!("each reading of {} is held over several rows", listing(&names));
        Notice::new(NoticeKind::Resampled, slow.flat_map(|(t, _)| t.column_names()), message)
    })
}

fn stale_notice(track: &Track, held: &[usize], age_limit: i64, unit: &str) -> Option<Notice> {
    let missing = held.iter().filter(|&&index| index == usize::MAX).count();
    (missing > 0 && !track.received.is_empty()).then(|| {
        let since = match age_limit {
            i64::MAX => "yet".into(),
            limit => {
                format!(
                    "from the last {} {unit} (see `max_age`)",
                    significant(limit as f64 / 1e9, 2)
                )
            }
        };
        let message = format!(
            "`{}` is missing in {missing} of {} rows, which have no reading {since}",
            track.name,
            held.len()
        );
        Notice::new(NoticeKind::Stale, track.column_names(), message)
    })
}

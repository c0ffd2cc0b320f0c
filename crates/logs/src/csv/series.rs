//! A parsed table as a time series: which rows and columns count, and what time does to them.

use std::mem::take;

use causalkin_core::wording::listing;
use causalkin_core::{
    Error, Notice, NoticeKind, TimeSeries, Values, label_changes, seconds_per_tick, unit_notice,
};

use super::at;
use super::column::Column;
use super::layout::{Kind, Layout};
use super::oddity::Oddity;
use super::roles::{PLOTJUGGLER_TIME, Roles};
use super::signals::{Named, filled, signals};
use super::table::Table;
use crate::clock::{Track, quantile};
use crate::{LogReader, Problem, ReadError, Resampler};

/// The fewest values in a column that can show a pace of their own.
const FEWEST_READINGS: usize = 8;

pub(super) fn build(
    mut table: Table,
    layout: &Layout,
    roles: &Roles,
    settings: &LogReader,
    cut_short: Option<Notice>,
) -> Result<TimeSeries, ReadError> {
    let mut notices = layout.notices.clone();
    notices.extend(cut_short);
    let mut cuts = remove_odd_rows(&mut table, roles, settings, &mut notices);
    if table.rows == 0 {
        return Err(Error::NoRows.into());
    }
    let columns = table.finish();
    if layout.names.first().is_some_and(|name| name != PLOTJUGGLER_TIME) {
        notices.extend(empty_tail_notice(&columns, layout));
    }
    if let Some(at) = roles.episode {
        cuts.extend(label_changes(&layout.names[at], &columns[at].values)?);
    }
    let mut columns = Vec::from_iter(columns.into_iter().map(Some));
    let chosen =
        roles.signals.iter().filter_map(|&at| Some((&layout.names[at], columns[at].take()?)));
    let (signals, labels) = signals(chosen, settings, &mut notices)?;
    let time = roles.time.and_then(|at| Some((at, columns[at].take()?)));
    Ok(labels.attach(in_time(Rows { signals, cuts, notices }, time, layout, settings)?)?)
}

/// What a file holds before its time column has had a say.
struct Rows {
    signals: Vec<Named>,
    cuts: Vec<usize>,
    notices: Vec<Notice>,
}

fn in_time(
    Rows { mut signals, cuts, mut notices }: Rows,
    time: Option<(usize, Column<Values>)>,
    layout: &Layout,
    settings: &LogReader,
) -> Result<TimeSeries, ReadError> {
    let Some((time, column)) = time else {
        let Resampler { rate, max_age, .. } = settings.resampler;
        let allowed = "left out, unless a time column is named too";
        for (name, value) in [("rate", rate), ("max_age", max_age)] {
            Error::check_setting(value.is_none(), name, value.unwrap_or_default(), allowed)?;
        }
        return Ok(TimeSeries::from_columns(signals)?.with_cuts(cuts).with_notices(notices));
    };
    let name = &layout.names[time];
    let stamps = stamps(column, name)?;
    if settings.time.is_none() {
        notices.push(Notice::new(NoticeKind::Timing, [name], format!("`{name}` was used as time")));
    }
    let is_dated = layout.sample.iter().any(|row| row.cell(time).1 == Kind::Date);
    let tick = if is_dated { Some(1.0) } else { seconds_per_tick(name, &stamps) };
    let full_rows = !is_interleaved(&signals, name);
    let slower: Vec<_> =
        signals.iter().filter(|s| full_rows && is_slower(&s.1)).map(|s| &s.0).collect();
    if settings.resampler.rate.is_some() || !full_rows || !slower.is_empty() {
        notices.extend(slower_notice(&slower));
        // A rate or an age is in seconds, and cannot be applied without a unit for the stamps.
        let resampler = Resampler {
            unknown_unit: tick.is_none() && settings.resampler == Resampler::new(),
            full_rows,
            ..settings.resampler
        };
        notices.extend(tick.is_none().then(|| unit_notice(name, !resampler.unknown_unit)));
        return Ok(resample(signals, &stamps, tick.unwrap_or(1.0), cuts, &resampler, notices)?);
    }
    if settings.resampler.max_age.is_some() {
        let message =
            "`max_age` had no effect, as the rows were not resampled; set `rate` for that";
        notices.push(Notice::new(NoticeKind::Timing, [name], message));
    }
    signals.push((name.clone(), stamps));
    let series = TimeSeries::from_columns(signals)?.with_cuts(cuts).with_notices(notices);
    Ok(match tick {
        Some(tick) => series.with_time_column_in(name, tick)?,
        None => series.with_time_column(name)?,
    })
}

/// Removes spacers, repeated headers and closing sums. Returns where the headers were.
fn remove_odd_rows(
    table: &mut Table,
    roles: &Roles,
    settings: &LogReader,
    notices: &mut Vec<Notice>,
) -> Vec<usize> {
    let oddities = take(&mut table.oddities);
    let leading = oddities.iter().zip(0..).take_while(|(odd, row)| odd.0 == *row).count();
    let trailing = oddities.iter().rev().zip((0..table.rows).rev());
    let end = table.rows - trailing.take_while(|(odd, row)| odd.0 == *row).count();
    // A real step would have its time or label. Without those, closing the gap would shift lags.
    let empty_is_spacer = roles.time.or(roles.episode).is_some() || settings.ignore_time;
    // Where a word such as `average` starts other rows too, it is a label.
    let is_label = oddities.iter().any(|&(row, kind)| kind == Oddity::Summary && row < end);
    let (mut unwanted, mut cuts, mut summed) = (Vec::new(), Vec::new(), false);
    for (row, kind) in oddities {
        let remove = match kind {
            Oddity::Empty if settings.as_table => row >= end,
            Oddity::Empty => empty_is_spacer || row < leading || row >= end,
            Oddity::Summary => row >= end && end > 0 && !(is_label && settings.as_table),
            Oddity::Header => true,
        };
        cuts.extend((kind == Oddity::Header).then_some(row - unwanted.len()));
        summed |= remove && kind == Oddity::Summary;
        unwanted.extend(remove.then_some(row));
    }
    table.remove(&unwanted);
    if !cuts.is_empty() {
        let message = if settings.as_table {
            "the header returns further down, and was skipped each time"
        } else {
            "the header returns further down, and a new episode starts each time"
        };
        notices.push(Notice::general(NoticeKind::Header, message));
    }
    if summed {
        let message = "the totals or means at the end of the file were left out";
        notices.push(Notice::general(NoticeKind::LeftOut, message));
    }
    cuts
}

/// A separator inside a name gives the header more fields than the data, and moves later names.
fn empty_tail_notice(columns: &[Column<Values>], layout: &Layout) -> Option<Notice> {
    let is_empty = |&at: &usize| {
        let column = &columns[at];
        column.texts == 0
            && column.values.iter().all(|value| value.is_nan())
            && layout.sample.iter().all(|row| row.cell(at).0.is_empty())
    };
    let first = (0..layout.names.len()).rev().take_while(is_empty).last()?;
    let names = &layout.names[first..];
    let message = format!(
        "the file ends in empty columns ({}), so the header may be shifted against the data; \
         check it for names that contain the separator",
        listing(names)
    );
    Some(Notice::new(NoticeKind::Header, names, message))
}

/// The times in `column`, with day and month in the order that all its dates allow.
fn stamps(column: Column<Values>, name: &str) -> Result<Values, ReadError> {
    if let Some((line, value)) = column.first_text {
        let expected = "a number, a date or a time of day";
        return Err(at(line, Problem::Cell { column: name.into(), value, expected }));
    }
    let Some((line, value)) = column.first_doubt else { return Ok(column.values) };
    let (day_first, month_first) = (column.values, column.month_first);
    let covers = |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(a, b)| !a.is_nan() || b.is_nan());
    let shifts = day_first.iter().zip(&month_first).map(|(a, b)| (a - b).round());
    let shifts: Vec<_> = shifts.filter(|shift| !shift.is_nan()).collect();
    match (covers(&day_first, &month_first), covers(&month_first, &day_first)) {
        (true, false) => Ok(day_first),
        (false, true) => Ok(month_first.into()),
        // Within one day, both readings give the same intervals.
        (true, true) if shifts.windows(2).all(|pair| pair[0] == pair[1]) => Ok(day_first),
        _ => {
            let advice = "the day or the month may come first; write dates as 2024-01-31";
            Err(at(line, Problem::Ambiguous { column: name.into(), value, advice }))
        }
    }
}

/// Whether the signals take turns in the rows, as when each row is one message of one topic.
fn is_interleaved(signals: &[Named], time: &str) -> bool {
    let rows = signals[0].1.len();
    if time != PLOTJUGGLER_TIME && signals.iter().any(|s| 100 * filled(&s.1) > 98 * rows) {
        return false;
    }
    let live: Vec<_> = signals.iter().filter(|s| s.1.iter().any(|v| !v.is_nan())).collect();
    let complete = (0..rows).filter(|&row| live.iter().all(|s| !s.1[row].is_nan())).count();
    10 * complete < rows
}

/// Whether `values` fills only every few rows, as a slower sensor does. Values that are lost at
/// random leave uneven spaces, and stay missing.
fn is_slower(values: &[f64]) -> bool {
    if !(FEWEST_READINGS..=values.len() * 11 / 20).contains(&filled(values)) {
        return false;
    }
    let rows = (0..values.len()).filter(|&row| !values[row].is_nan());
    let spaces: Vec<_> = rows.clone().zip(rows.skip(1)).map(|(a, b)| (b - a) as f64).collect();
    quantile(spaces.clone(), 0.5).is_some_and(|usual| {
        let is_usual = |&&space: &&f64| space > 1.0 && (space - usual).abs() <= 1.0 + 0.2 * usual;
        5 * spaces.iter().filter(is_usual).count() >= 4 * spaces.len()
    })
}

fn slower_notice(names: &[&String]) -> Option<Notice> {
    (!names.is_empty()).then(|| {
        let message = format!(
            "only every few rows hold a value of {}, so all columns were put onto one clock; an \
             effect that passes through between two such values can look like a direct link",
            listing(names)
        );
        Notice::new(NoticeKind::Resampled, names.iter().copied(), message)
    })
}

fn resample(
    signals: Vec<Named>,
    stamps: &[f64],
    tick: f64,
    cuts: Vec<usize>,
    resampler: &Resampler,
    notices: Vec<Notice>,
) -> Result<TimeSeries, Error> {
    let (times, breaks) = end_to_end(stamps, 1e9 * tick, cuts);
    let mut tracks: Vec<Track> = Vec::new();
    for (name, values) in signals {
        let readings = times.iter().zip(&*values).filter(|(_, value)| !value.is_nan());
        let (received, values): (Vec<_>, Vec<f64>) =
            readings.filter_map(|(time, value)| Some(((*time)?, value))).unzip();
        // Neighbours that fill the same rows are the fields of one topic.
        match tracks.last_mut().filter(|track| track.received == received) {
            Some(track) => {
                track.name = shared_path(&track.name, &name).into();
                track.columns.push((name, values.into()));
            }
            None => {
                let (received, columns) = (received.into(), vec![(name.clone(), values.into())]);
                tracks.push(Track { name, received, columns, ..Track::default() });
            }
        }
    }
    resampler.run(tracks, &breaks, notices)
}

/// The longest path that both names lie under, or else the first name.
fn shared_path<'a>(first: &'a str, second: &str) -> &'a str {
    let ends = first.rmatch_indices('/').map(|(end, _)| end).filter(|&end| end > 0);
    let mut paths = std::iter::once(first).chain(ends.map(|end| &first[..end]));
    paths.find(|path| second.starts_with(&format!("{path}/"))).unwrap_or(first)
}

/// Times in nanoseconds, with each episode and each restart of the clock laid after the one
/// before; and the times at which those begin.
fn end_to_end(stamps: &[f64], tick: f64, mut cuts: Vec<usize>) -> (Vec<Option<i64>>, Vec<i64>) {
    let known = || stamps.iter().copied().enumerate().filter(|(_, stamp)| stamp.is_finite());
    let falls = known().zip(known().skip(1)).filter(|(before, after)| after.1 < before.1).count();
    let newest_first = 2 * falls > stamps.len();
    cuts.sort_unstable();
    let mut cuts = cuts.into_iter().peekable();
    let (mut times, mut breaks) = (vec![None; stamps.len()], Vec::new());
    let (mut origin, mut start, mut latest) = (known().next().map_or(0.0, |s| s.1), 0_i64, 0_i64);
    for (row, stamp) in known() {
        let time = |origin: f64| ((stamp - origin) * tick).round() as i64;
        // Rows a little out of order are sorted. A restart goes back most of the way.
        let restarts = !newest_first && time(origin) < latest.saturating_sub(start) / 2;
        if std::iter::from_fn(|| cuts.next_if(|&cut| cut <= row)).count() > 0 || restarts {
            (origin, start) = (stamp, latest.saturating_add(1));
            breaks.push(start);
        }
        times[row] = Some(start.saturating_add(time(origin)));
        latest = latest.max(start.saturating_add(time(origin)));
    }
    (times, breaks)
}

//! Dates, times of day and spans of time, as seconds.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime;
use jiff::{SignedDuration, Timestamp};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// Two-digit years come before four-digit ones, which would read `24` as the year 24.
const ONE_READING: [&str; 7] =
    ["%d.%m.%y", "%d.%m.%Y", "%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y", "%B %d, %Y"];
const DAY_FIRST: [&str; 4] = ["%d/%m/%y", "%d/%m/%Y", "%d-%m-%y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%y", "%m-%d-%Y"];
const YEAR_FIRST: [&str; 3] = ["%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// The seconds since 1970 if the day comes before the month, and if it comes after. A reading that
/// is impossible is NaN. A time without a zone is taken as UTC.
pub(super) fn seconds(cell: &[u8]) -> Option<[f64; 2]> {
    let cell = str::from_utf8(cell).ok().filter(|cell| (4..64).contains(&cell.len()))?;
    if !cell.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    if let Some(time) = iso(cell).or_else(|| time_of_day(cell)).or_else(|| span(cell)) {
        return Some([time.as_secs_f64(); 2]);
    }
    let (day, time) = match cell.find(':') {
        Some(colon) => cell.split_at(cell[..colon].rfind([' ', 'T'])?),
        None => (cell, " 0:00"),
    };
    let (day, time) = (day.trim_end_matches([' ', ',']), time_of_day(&time[1..])?);
    let read = |formats: &[&str]| {
        let date = formats.iter().find_map(|format| Date::strptime(format, day).ok())?;
        Some((DateTime::from(date).duration_since(EPOCH) + time).as_secs_f64())
    };
    if day.bytes().take_while(u8::is_ascii_digit).count() == 4 {
        return read(&YEAR_FIRST).map(|seconds| [seconds; 2]);
    }
    match (read(&DAY_FIRST), read(&MONTH_FIRST)) {
        (None, None) => read(&ONE_READING).map(|seconds| [seconds; 2]),
        (first, second) => Some([first, second].map(|seconds| seconds.unwrap_or(f64::NAN))),
    }
}

fn iso(cell: &str) -> Option<SignedDuration> {
    let clock = cell.get(10..).filter(|_| cell.as_bytes()[4] == b'-')?;
    if clock.contains(['Z', 'z', '+', '-']) {
        return cell.parse::<Timestamp>().ok().map(Timestamp::as_duration);
    }
    let civil: DateTime = cell.trim_end_matches(" UTC").parse().ok()?;
    Some(civil.duration_since(EPOCH))
}

fn time_of_day(cell: &str) -> Option<SignedDuration> {
    cell.get(1..3).filter(|start| start.contains(':'))?;
    let cell = cell.replace(',', ".");
    let time =
        TIMES.iter().find_map(|format| strtime::parse(format, &cell).ok()?.to_time().ok())?;
    Some(time.duration_since(Time::midnight()))
}

/// As pandas writes it, `0 days 00:12:30`, or as a spreadsheet does, `12:30.5`.
fn span(cell: &str) -> Option<SignedDuration> {
    let Some((days, time)) =
        [" days ", " days, ", " day, "].iter().find_map(|it| cell.split_once(it))
    else {
        let is_minutes = cell.get(1..3)?.contains(':') && cell.contains(['.', ',']);
        return is_minutes.then(|| time_of_day(&format!("0:{cell}")))?;
    };
    Some(SignedDuration::from_hours(24 * i64::from(days.parse::<u16>().ok()?)) + time_of_day(time)?)
}

//! The unit of a time column.

use super::is_step;
use super::pace::percentile;
use crate::{Notice, NoticeKind};

const DAY: f64 = 86_400.0;

/// The length in seconds of one unit of the time column `name`, if anything tells it.
///
/// The last word of the name decides if it is a unit, as in `stamp_ns` or `time [ms]`; in
/// `ms_of_day` it is the first. Otherwise stamps from 10¹¹, 10¹⁴ and 10¹⁷ up count milli-, micro-
/// and nanoseconds since 1970. Smaller ones count seconds if they have fractions, or the size of
/// seconds since 1970. A spreadsheet's days since 1900 are known by their size and their steps.
pub fn seconds_per_tick(name: &str, stamps: &[f64]) -> Option<f64> {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let unit = match Vec::from_iter(words)[..] {
        [.., unit, "of", "day" | "week" | "hour"] | [.., unit] => unit,
        [] => "",
    };
    let size = stamps.iter().filter(|stamp| stamp.is_finite()).nth(stamps.len() / 2);
    let size = size.or(stamps.iter().find(|stamp| stamp.is_finite())).map_or(0.0, |s| s.abs());
    Some(match unit {
        "ns" | "nsec" | "nanos" | "nanoseconds" => 1e-9,
        "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" | "timeus" => 1e-6,
        "ms" | "msec" | "millis" | "milliseconds" | "timems" => 1e-3,
        // `rostopic echo -p` counts nanoseconds, which under simulated time start at 0.
        _ if size >= 1e17 || name == "%time" => 1e-9,
        _ if size >= 1e14 => 1e-6,
        _ if size >= 1e11 => 1e-3,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3_600.0,
        "day" | "days" => DAY,
        _ if is_spreadsheet_date(size, stamps) => DAY,
        // PlotJuggler's `__time` counts seconds.
        _ if (1e9..4e9).contains(&size) || name == "__time" => 1.0,
        _ if stamps.iter().any(|stamp| stamp.fract().abs() > 0.0) => 1.0,
        _ => return None,
    })
}

/// Whether stamps of this `size` are days from 2000 to 2100, and not seconds since midnight: their
/// step is tiny, and only as days a round time.
fn is_spreadsheet_date(size: f64, stamps: &[f64]) -> bool {
    if !(36_526.0..73_051.0).contains(&size) {
        return false;
    }
    let steps = stamps.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let mut steps: Vec<_> = steps.filter(|&step| is_step(step)).collect();
    let is_round = |seconds: f64| {
        let leading = seconds / 10_f64.powf(seconds.log10().floor());
        [1.0, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 10.0].iter().any(|it| (leading / it - 1.0).abs() < 0.02)
    };
    percentile(&mut steps, 50)
        .is_some_and(|step| step < 1e-5 || (step < 1e-3 && is_round(step * DAY) && !is_round(step)))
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

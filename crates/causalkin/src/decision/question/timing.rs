//! The length of the action and the delay of the outcome, in steps.

use causalkin_core::wording::rounded;
use causalkin_core::{Error, Notice, NoticeKind, Result, TimeSeries};

use crate::decision::WhatIf;
use crate::decision::what_if::Span;
use crate::decision::wording::steps as worded;

const MAX_HOLD: usize = 1_000;
/// A time within this share of a whole number of steps is rounded without a notice.
const SLACK: f64 = 0.02;

/// The steps of the action, and those from its start to the outcome.
pub fn steps(
    settings: &WhatIf,
    in_time: bool,
    log: &TimeSeries,
    delay: Option<usize>,
    notices: &mut Vec<Notice>,
) -> Result<(usize, usize)> {
    let hold = in_steps("hold", settings.hold, log, notices)?;
    let after = settings.after.map(|span| in_steps("after", span, log, notices)).transpose()?;
    Error::check_setting(in_time || hold == 1, "hold", hold, "1 for a table")?;
    Error::check_setting((1..=MAX_HOLD).contains(&hold), "hold", hold, "from 1 to 1,000 steps")?;
    let is_own = settings.treatment == settings.outcome;
    let soonest = delay.unwrap_or(1).max(usize::from(is_own)) + hold - 1;
    let horizon = after.unwrap_or(if in_time { soonest } else { 0 });
    Error::check_setting(in_time || horizon == 0, "after", horizon, "0 for a table")?;
    let longest = log.episodes().map(|rows| rows.len()).max().unwrap_or(0);
    let gaps = log.notices().iter().find(|notice| notice.kind == NoticeKind::TimeGap);
    let cause = gaps.map_or_else(String::new, |notice| format!(" ({notice})"));
    let allowed = format!("short enough for the {longest} steps of the longest episode{cause}");
    let (name, steps) = if after.is_some() { ("after", horizon) } else { ("hold", hold) };
    if horizon >= longest {
        return Err(Error::InvalidSetting {
            name,
            value: worded(steps, log.step_seconds()),
            allowed,
        });
    }
    if is_own && horizon < hold {
        let problem = "is both the treatment and the outcome, which makes sense only in a log and \
                       after the action has ended";
        return Err(Error::InvalidColumn {
            name: settings.outcome.clone(),
            problem: problem.into(),
        });
    }
    Ok((hold.min(horizon + 1), horizon))
}

fn in_steps(
    name: &'static str,
    span: Span,
    log: &TimeSeries,
    notices: &mut Vec<Notice>,
) -> Result<usize> {
    let seconds = match span {
        Span::Steps(steps) => return Ok(steps),
        Span::Seconds(seconds) => seconds,
    };
    let is_time = seconds.is_finite() && seconds >= 0.0;
    Error::check_setting(is_time, name, seconds, "a finite time that is not negative")?;
    let step = log.step_seconds().ok_or_else(|| Error::InvalidSetting {
        name,
        value: format!("{seconds} s"),
        allowed: "in steps, since the data do not say how long a step is; or name the time column"
            .into(),
    })?;
    let exact = seconds / step;
    let steps = (exact.round() as usize).max(usize::from(seconds > 0.0));
    if (steps as f64 - exact).abs() > SLACK * exact {
        let message = format!(
            "{seconds} s is no whole number of steps of {} s, and was taken as {}",
            rounded(step),
            worded(steps, None)
        );
        notices.push(Notice::general(NoticeKind::Timing, message));
    }
    Ok(steps)
}

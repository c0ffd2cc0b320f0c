//! The two worlds that a question compares.

use causalkin_core::numerics::{few_levels, finite, one_if, totals};
use causalkin_core::wording::{first_few, rounded};
use causalkin_core::{Error, Notice, NoticeKind, Result};
use causalkin_identification::Value;

use super::Cleaned;
use super::rest::Rest;
use crate::decision::what_if::Request;
use crate::decision::{Change, WhatIf};

/// A slope is measured this far to each side, as a share of the treatment's half range.
const NUDGE: f64 = 1.0 / 512.0;
/// An action may go this many half ranges from the treatment's mean.
const FARTHEST: f64 = 1e6;
/// An amount with at most this many values shows no curve between them.
const FEW_VALUES: usize = 12;

pub struct Changes {
    /// The action and its baseline.
    pub worlds: [Change; 2],
    /// Whether the effect is divided by the distance between two shifts.
    pub per_unit: bool,
    /// The treatment's values, unless it is an amount.
    pub levels: Option<Vec<f64>>,
    /// Whether the treatment must be taken to act in a straight line.
    pub straight: bool,
    /// The share of the rows that show its curves: 1, unless it mostly rests at one value.
    pub moving: f64,
}

impl Changes {
    pub fn new(
        settings: &WhatIf,
        data: &Cleaned,
        treatment: usize,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let set = |value: &Value| number(value, data, treatment).map(Change::Set);
        let baseline = settings.versus.as_ref().map_or(Ok(Change::Nothing), set)?;
        let levels = data.levels(treatment);
        let rest = levels.is_none().then(|| Rest::of(data, treatment)).flatten();
        let worlds = match (&settings.request, levels.as_deref()) {
            (Some(Request::Set(value)), _) => [set(value)?, baseline],
            (Some(Request::Adjust(change)), _) => [*change, baseline],
            (None, _) if settings.versus.is_some() => {
                return Err(data.invalid(treatment, "has a value to compare with but none to set"));
            }
            (None, Some(&[low, high])) => [Change::Set(high), Change::Set(low)],
            (None, _) => slope_ends(rest, data, treatment).map(Change::Shift),
        };
        let per_unit = settings.request.is_none() && levels.is_none();
        let gaps = levels.is_none().then(|| between_values(worlds, data, treatment)).flatten();
        let moving = rest.map_or(1.0, |rest| rest.moving);
        let changes = Self { worlds, per_unit, levels, straight: gaps.is_some(), moving };
        notices.extend(gaps.or(rest.filter(|_| per_unit).map(|it| at_rest(it, data, treatment))));
        worlds.into_iter().try_for_each(|change| changes.check(change, data, treatment))?;
        if !per_unit {
            notices.extend(beyond_range(worlds, data, treatment));
        }
        Ok(changes)
    }

    fn check(&self, change: Change, data: &Cleaned, treatment: usize) -> Result<()> {
        Error::check_setting(change.apply(1.0).is_finite(), "change", change, "finite")?;
        let problem = match (change, &self.levels) {
            (Change::Nothing, _) => return Ok(()),
            (Change::Set(value), Some(levels)) if levels.contains(&value) => return Ok(()),
            (_, Some(levels)) => {
                let text = |&level: &f64| data.text(treatment, level);
                format!(
                    "takes only the values {}; set it to one",
                    first_few(levels.iter().map(text))
                )
            }
            (Change::Set(_) | Change::Scale(_), _) if data.wrap(treatment).is_some() => {
                "is an angle that goes round, so it can only be shifted".into()
            }
            _ if is_out_of_sight(change, data, treatment) => {
                "would be taken too far from its values for any fit to follow".into()
            }
            _ => return Ok(()),
        };
        Err(data.invalid(treatment, problem))
    }
}

/// The shifts between which a slope is measured. No data show the slope at a resting point itself.
fn slope_ends(rest: Option<Rest>, data: &Cleaned, treatment: usize) -> [f64; 2] {
    let nudge = NUDGE * data.scale(treatment).mean_and_unit().map_or(1.0, |(_, unit)| unit);
    rest.map_or([nudge, -nudge], |it| [it.usual_move.max(0.0), it.usual_move.min(0.0)])
}

fn at_rest(rest: Rest, data: &Cleaned, treatment: usize) -> Notice {
    let name = &data.series().names()[treatment];
    let message = format!(
        "`{name}` moves in only {}% of the rows, so its slope was taken over its usual move of {}",
        rounded((1e3 * rest.moving).ceil() / 10.0),
        rounded(rest.usual_move)
    );
    Notice::new(NoticeKind::Assumption, [name], message)
}

/// A notice if the treatment has only a few values, and the worlds leave them.
fn between_values(worlds: [Change; 2], data: &Cleaned, treatment: usize) -> Option<Notice> {
    let seen = few_levels(data.column(treatment), FEW_VALUES)?;
    let stays = |change: &Change| seen.iter().all(|&value| seen.contains(&change.apply(value)));
    let name = &data.series().names()[treatment];
    let message = format!(
        "`{name}` takes only the values {}, so its effect was taken to be a straight line. To \
         compare two of them exactly, set it to one versus the other",
        first_few(seen.iter().map(|&value| rounded(value)))
    );
    (!worlds.iter().all(stays)).then(|| Notice::new(NoticeKind::Assumption, [name], message))
}

fn is_out_of_sight(change: Change, data: &Cleaned, treatment: usize) -> bool {
    let (mean, unit) = data.scale(treatment).mean_and_unit().unwrap_or((0.0, 1.0));
    let is_near = |value: f64| ((change.apply(value) - mean) / unit).abs() <= FARTHEST;
    ![mean - unit / 2.0, mean + unit / 2.0].into_iter().all(is_near)
}

/// Refuses an outcome that has no mean.
pub fn check_outcome(data: &Cleaned, outcome: usize) -> Result<()> {
    match data.levels(outcome).map(|levels| levels.len()) {
        Some(count @ 3..) => Err(data.invalid(
            outcome,
            format!("has {count} categories and so no mean; give it a column that is 1 for one"),
        )),
        _ => Ok(()),
    }
}

fn number(value: &Value, data: &Cleaned, treatment: usize) -> Result<f64> {
    let labels = data.labels(treatment);
    match value {
        Value::Number(number) => Ok(*number),
        Value::Label(label) => {
            let position = labels.iter().position(|known| known == label);
            position.map(|at| at as f64).ok_or_else(|| {
                let known =
                    if labels.is_empty() { "numbers".into() } else { first_few(labels.iter()) };
                data.invalid(treatment, format!("has no label `{label}`; it holds {known}"))
            })
        }
    }
}

/// A notice if a world takes over a twentieth of the values out of the range that was seen.
fn beyond_range(worlds: [Change; 2], data: &Cleaned, treatment: usize) -> Option<Notice> {
    let values = [(data.column(treatment), data.column(treatment))];
    let [count, high, negated_low] = totals::<1, 3>(
        values,
        #[inline(always)]
        |value, _| if finite(value) { [1.0, value, -value] } else { [0.0, f64::MIN, f64::MIN] },
    );
    let low = -negated_low;
    let beyond = |change: Change| {
        let [offset, gain] = change.line();
        totals::<1, 1>(
            values,
            #[inline(always)]
            |value, _| {
                let acted = offset + gain * value;
                [one_if(finite(value) & ((acted < low) | (acted > high)))]
            },
        )[0]
    };
    worlds.into_iter().any(|change| 20.0 * beyond(change) > count).then(|| {
        let name = &data.series().names()[treatment];
        let message = format!(
            "the action takes `{name}` beyond the range seen, {} to {}, where its effect is a guess",
            rounded(low),
            rounded(high)
        );
        Notice::new(NoticeKind::PoorOverlap, [name], message)
    })
}

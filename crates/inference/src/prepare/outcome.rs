//! The outcome, without glitches and in units that can be squared.

use std::sync::Arc;

use causalkin_core::numerics::{levels, two_values};
use causalkin_core::{Notice, NoticeKind, Result, Run, Screened};

use super::two_valued;
use crate::covariate::Values;
use crate::error::invalid_column;
use crate::slices::range;
use crate::units::Outcome;
use crate::{Covariate, Study, Units};

/// Sums over an outcome that lies this many ranges from 0 lose digits that matter.
const HUGE_OFFSET: f64 = 1e4;
/// Beyond this range, or below its reciprocal, fourth powers overflow or vanish.
const HUGE_SCALE: f64 = 1e12;

/// Masks an absurd reading or error code. The outcome is screened alone, since the covariates may
/// well fix it exactly.
pub(super) fn screened(
    study: &Study,
    values: Values,
    notices: &mut Vec<Notice>,
    run: &Run,
) -> Result<Values> {
    if !study.screening {
        return Ok(values);
    }
    let screened = Screened::of_table(&study.table.select([&study.outcome])?, run)?;
    let table = screened.table();
    let mut findings = table.notices().iter().skip(study.table.notices().len());
    let Some(wild) = findings.find(|notice| notice.kind == NoticeKind::Wild) else {
        return Ok(values);
    };
    let masked = values.iter().zip(table.column(&study.outcome)?);
    let masked = masked.filter(|(seen, kept)| seen.is_finite() && !kept.is_finite());
    let far = levels(&masked.map(|(&seen, _)| seen).collect::<Vec<_>>());
    if far.len() > 1 || screened.masked_level(0).is_some() {
        // Rare and costly events, such as crashes and time-outs, may be just what the study is about.
        let name = &study.outcome;
        let message = format!(
            "`{name}`: a few values lie far outside the rest and weigh heavily on the \
             estimate; they were kept, so mark them as missing if they are glitches"
        );
        notices.push(Notice::new(NoticeKind::Wild, [name], message));
        return Ok(values);
    }
    notices.push(wild.clone());
    Ok(Values::Shared(Arc::new(table), 0))
}

/// 0 and 1 if the outcome is binary, and otherwise amounts.
pub(super) fn coded(study: &Study, values: Values, notices: &mut Vec<Notice>) -> Result<Outcome> {
    let name = &study.outcome;
    let pair = two_values(&values);
    if pair.is_some_and(|[low, high]| low == high) {
        return Err(invalid_column(name, "is the outcome, but is the same in every usable row"));
    }
    match (pair, study.table.is_categorical(name)) {
        (Some(pair), categorical) if categorical || pair == [0.0, 1.0] => {
            let values = two_valued::coded(study, name, values, pair, None, notices)?;
            Ok(Outcome { values, origin: 0.0, unit: 1.0, is_binary: true })
        }
        (None, true) => Err(invalid_column(name, "is the outcome, but has more than two labels")),
        _ => Ok(amounts(values)),
    }
}

/// Warns of a covariate that is the outcome in other units, which leaves no effect to find.
pub(super) fn copy_notice(units: &Units) -> Option<Notice> {
    let y = units.outcome();
    let other = y.iter().position(|&value| value != y[0])?;
    let is_copy = |column: &&Covariate| {
        let x = |unit: usize| column.scale.apply(column.values()[unit]);
        let slope = (x(other) - x(0)) / (y[other] - y[0]);
        let on_line = |unit: usize| (x(0) + slope * (y[unit] - y[0]) - x(unit)).abs() < 1e-4;
        slope != 0.0 && (0..y.len()).all(on_line)
    };
    let (copy, name) = (units.columns().iter().find(is_copy)?.source(), &units.study.outcome);
    let message = format!(
        "`{copy}`: a copy of the outcome `{name}`, which hides any effect; leave it out of the covariates"
    );
    Some(Notice::new(NoticeKind::Copy, [copy, name], message))
}

fn amounts(values: Values) -> Outcome {
    let (low, high) = range(&values);
    let (middle, half) = (low / 2.0 + high / 2.0, (high / 2.0 - low / 2.0).max(f64::MIN_POSITIVE));
    if middle.abs() < HUGE_OFFSET * half && (1.0 / HUGE_SCALE..HUGE_SCALE).contains(&half) {
        return Outcome { values, origin: 0.0, unit: 1.0, is_binary: false };
    }
    let values: Vec<_> = values.iter().map(|value| (value - middle) / half).collect();
    Outcome { values: values.into(), origin: middle, unit: half, is_binary: false }
}

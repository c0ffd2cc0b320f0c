//! Encoders, whose count wraps around at a power of two.

use super::Log;
use super::angles::{nearest, unwrap};
use crate::NoticeKind;
use crate::screening::column::{Column, Finding};

/// The longest step, as a share of the period, that leaves no doubt about the way round.
const LONGEST: f64 = 0.125;
/// A reset lands on an ordinary step by chance, unless steps are this short or wraps this many.
const SHORT: f64 = 0.01;
const WRAPS: usize = 3;

pub(super) fn check(log: &mut Log, index: usize) {
    let column = &log.columns[index];
    if log.steps[index].largest < 0.75 * column.scaled_range() || column.has(NoticeKind::Angle) {
        return;
    }
    let Some(period) = period(column).filter(|&period| wraps(log, index, period)) else { return };
    let episodes = log.episodes.clone();
    log.edit(index, |values| unwrap(values, &episodes, period));
    let text = format!("wraps every {period} counts, as an encoder does; unwrapped");
    log.columns[index].note(Finding::new(NoticeKind::Angle, text));
}

/// The number of values in the smallest integer type, signed or not, that holds the column.
fn period(column: &Column) -> Option<f64> {
    if column.low.fract() != 0.0 || column.high.fract() != 0.0 {
        return None;
    }
    let needed = if column.low < 0.0 {
        2.0 * f64::max(-column.low, column.high + 1.0)
    } else {
        column.high + 1.0
    };
    (8..=32).map(|bits| 2_f64.powi(bits)).find(|&period| period >= needed)
}

/// Whether the column counts in short whole steps, and crosses its ends by steps like the others.
fn wraps(log: &Log, index: usize, period: f64) -> bool {
    let (mut count, mut crossing, mut ordinary) = (0, 0.0_f64, 0.0_f64);
    for step in log.bridged_steps(index) {
        let size = nearest(step, 0.0, period).abs();
        if step.fract() != 0.0 || size > LONGEST * period {
            return false;
        }
        if size < step.abs() {
            (count, crossing) = (count + 1, crossing.max(size));
        } else {
            ordinary = ordinary.max(size);
        }
    }
    let convincing = count >= WRAPS || (count > 0 && crossing <= SHORT * period);
    convincing && crossing <= 1.5 * ordinary
}

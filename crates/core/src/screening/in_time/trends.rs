//! Signals that follow time. A random walk wanders off too, but not steadily.
//!
//! The values stay: a robot's position is such a signal, and its trend is what its speed explains.

use super::Log;
use super::steps::STRETCHES;
use crate::NoticeKind;
use crate::screening::column::Finding;
use crate::screening::sums::{Line, mean_and_variance};

/// A trend matters once it is this share of the variance.
const NOTABLE: f64 = 0.25;
/// In standard errors. A random walk's drift passes for steady about once in ten thousand.
const STEADY: f64 = 6.5;
/// Noise around a line must forget its past this many times within the log.
const MEMORIES: f64 = 25.0;
/// Independent straying changes from stretch to stretch with 2 times its own variance.
const ZIGZAG: f64 = 1.2;
/// The least slope of a line under noise, in standard errors.
const SLOPED: f64 = 9.0;

pub(super) fn check(log: &mut Log, index: usize) {
    let (column, levels) = (&log.columns[index], &log.steps[index].levels);
    let line = Line::through(levels.iter().enumerate().map(|(at, &level)| (at as f64, level)));
    let notable = line.variance * line.explained > NOTABLE * log.steps[index].column_variance;
    let explained = column.has(NoticeKind::Integrator) || column.has(NoticeKind::Angle);
    if !notable || explained || column.present < 3 * STRETCHES {
        return;
    }
    if drifts_steadily(levels) || hugs_line(log, index, &line) {
        let text = "a steady trend; left as it is. Links between trending columns may show only \
                    that both follow time";
        log.columns[index].note(Finding::new(NoticeKind::Trend, text));
    }
}

/// Whether each stretch of the log lies beyond the last by much the same amount.
fn drifts_steadily(levels: &[f64]) -> bool {
    let count = changes(levels).count();
    let (mean, variance) = mean_and_variance(changes(levels));
    2 * count >= STRETCHES && mean * mean * (count - 1) as f64 > STEADY.powi(2) * variance
}

fn changes(levels: &[f64]) -> impl Iterator<Item = f64> + Clone {
    levels.windows(2).map(|pair| pair[1] - pair[0]).filter(|change| !change.is_nan())
}

/// Whether the stretches stray from `line` no more than noise with a short memory explains.
fn hugs_line(log: &Log, index: usize, line: &Line) -> bool {
    let (column, trend) = (&log.columns[index], line.variance * line.explained);
    let noise = log.steps[index].column_variance - trend;
    // For first-order noise: the number of independent readings that the log is worth.
    let forgetting = (log.steps[index].variance / (2.0 * noise)).min(1.0);
    let readings = column.present as f64 * forgetting / (2.0 - forgetting);
    let straying = line.variance - trend;
    // A walk under a noisy sensor also seems to forget, but it strays to one side for long.
    let (_, zigzag) = mean_and_variance(changes(&log.steps[index].levels));
    readings > MEMORIES
        && zigzag > ZIGZAG * straying
        && straying < 2.0 * noise * STRETCHES as f64 / readings
        && trend * (line.points - 2.0) > SLOPED.powi(2) * straying
}

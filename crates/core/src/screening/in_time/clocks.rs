//! Clocks and counters: columns that advance at a pace which nothing in the log affects.
//!
//! An odometer also only rises. But its pace drifts, or follows another column.

use super::steps::Steps;
use super::{Log, angles};
use crate::NoticeKind;
use crate::screening::column::{Column, Finding};
use crate::screening::sums::{Line, mean_and_variance, quantile};

/// The fewest advances that show a pace.
const TICKS: usize = 8;
/// The steps that are examined, from the start of the log.
const EXAMINED: usize = 100_000;
/// The pace is compared over stretches of this many steps.
const STRETCH: usize = 8;
/// Independent jitter gives the sums over stretches 1 times the variance that their steps have.
const PERSISTENT: f64 = 1.6;
/// A column sets the pace if it correlates with the steps by this many standard errors.
const DRIVEN: f64 = 5.5;
/// Another column answers jumps if its mean step after them is this many standard errors.
const ANSWERED: f64 = 6.0;
/// It follows a staircase if a line in that explains this share of its variance.
const FOLLOWS: f64 = 0.25;

/// Names that no countdown has.
const TIME_NAMES: [&str; 6] = ["t", "time", "time_s", "stamp", "stamp_s", "timestamp"];

pub(super) fn check(log: &mut Log, index: usize, is_angle: bool) {
    let Some(direction) = direction(&log.steps[index]).filter(|_| !is_angle) else { return };
    let Some(pace) = advances(log, index, direction) else { return };
    let ticks = is_even(&pace) || keeps_time(log, index, direction, &pace);
    if ticks && !is_sawtooth_command(log, index, direction) {
        let text = "a clock or a counter; set aside. Name a clock as the time column, and no lag \
                    will cross its gaps";
        log.columns[index].set_aside(Finding::new(NoticeKind::Clock, text));
    }
}

/// Marks where falling clocks suggest that the log was saved newest first.
///
/// A countdown is the likelier reading if the log `is_timed` or another clock rises. A date that
/// falls is never one.
pub(super) fn check_order(log: &mut Log, names: &[String], is_timed: bool) {
    let clocks = (0..log.columns.len()).filter(|&at| log.columns[at].has(NoticeKind::Clock));
    let (falling, rising): (Vec<_>, Vec<_>) =
        clocks.partition(|&at| log.steps[at].falls > log.steps[at].rises);
    for index in falling {
        let is_date = is_epoch(&log.columns[index]);
        if (rising.is_empty() && !is_timed) || is_date {
            let is_named_time = TIME_NAMES.contains(&names[index].to_lowercase().as_str());
            log.columns[index].runs_backwards = !is_timed && (is_date || is_named_time);
            let text = "a clock or a counter that runs backwards; set aside. The rows may be newest \
                        first, which would reverse every link. If so, name it as the time column, \
                        which puts them in order";
            log.columns[index].set_aside(Finding::new(NoticeKind::Clock, text));
        }
    }
}

/// 1 if the column nearly always rises, and -1 if it nearly always falls.
fn direction(steps: &Steps) -> Option<f64> {
    let (more, fewer) = (steps.rises.max(steps.falls), steps.rises.min(steps.falls));
    (more >= TICKS as f64 && more >= 1.9 * fewer).then(|| (steps.rises - steps.falls).signum())
}

/// The steps other than restarts, with the extremes that lost rows cause clipped. `None` if the
/// column often slips back.
fn advances(log: &Log, index: usize, direction: f64) -> Option<Vec<f64>> {
    let moves = log.moves(index).take(EXAMINED);
    let mut pace: Vec<_> = moves.map(|(_, step)| direction * step).collect();
    let mut forward: Vec<_> = pace.iter().copied().filter(|&step| step > 0.0).collect();
    let (usual, longest) = (quantile(&mut forward, 0.5), quantile(&mut forward, 0.98));
    let restart = f64::min(5.0 * usual, 0.6 * log.columns[index].scaled_range());
    pace.retain(|&step| step > -restart);
    let slips = pace.iter().filter(|&&step| step < 0.0).count();
    let shortest = quantile(&mut pace.clone(), 0.02);
    pace.iter_mut().for_each(|step| *step = step.max(shortest).min(longest));
    (forward.len() >= TICKS && 20 * slips <= forward.len()).then_some(pace)
}

fn is_even(pace: &[f64]) -> bool {
    let (mean, variance) = mean_and_variance(pace.iter().copied());
    variance <= 1e-12 * mean * mean
}

/// Whether the values are the years 2001 to 2039, in seconds or their thousandths, millionths or
/// billionths.
fn is_epoch(column: &Column) -> bool {
    [1.0, 1e3, 1e6, 1e9].iter().any(|unit| column.low >= 1e9 * unit && column.high <= 2.2e9 * unit)
}

/// Whether a column with uneven steps is a clock all the same.
fn keeps_time(log: &Log, index: usize, direction: f64, pace: &[f64]) -> bool {
    let (column, steps) = (&log.columns[index], &log.steps[index]);
    let steady = if direction < 0.0 {
        // A battery falls steadily too, but not in every row and right down to 0.
        let ends_at_zero = column.low.abs() * steps.count <= 2.0 * column.high;
        ends_at_zero && steps.falls >= 0.95 * steps.count && !persists(pace)
    } else if 10.0 * steps.rises < steps.count {
        counts_seconds(log, index)
    } else {
        !persists(pace)
    };
    (steady || is_epoch(column))
        && angles::wrapping_period(log, index).is_none()
        && !log.others(index).any(|other| sets_pace(log, other, index))
}

/// Whether the column goes up by 1 at even intervals. A staircase of commands may too, but then
/// another column answers it and follows its level, which a job on a timer does not.
fn counts_seconds(log: &Log, index: usize) -> bool {
    let values = &log.columns[index].values;
    let ticks: Vec<_> = log.moves(index).filter(|m| m.1 > 0.0).map(|(row, _)| row).collect();
    let (wait, variance) = mean_and_variance(ticks.windows(2).map(|at| (at[1] - at[0]) as f64));
    let follows = |other: usize| {
        let levels = ticks.iter().map(|&row| (values[row], log.columns[other].at(row)));
        Line::through(levels).explained > FOLLOWS
    };
    ticks.len() >= 2 * TICKS
        && variance <= (0.2 * wait).powi(2)
        && ticks.iter().all(|&row| values[row] - values[row - 1] == 1.0)
        && !answering(log, index, &ticks).into_iter().any(follows)
}

/// Whether long steps follow long ones, as they do for anything with inertia.
fn persists(pace: &[f64]) -> bool {
    let (_, of_steps) = mean_and_variance(pace.iter().copied());
    let (_, of_stretches) = mean_and_variance(pace.windows(STRETCH).map(|w| w.iter().sum()));
    pace.len() < 4 * STRETCH || of_stretches > PERSISTENT * STRETCH as f64 * of_steps
}

fn sets_pace(log: &Log, other: usize, index: usize) -> bool {
    let moves: Vec<_> = log.moves(index).filter(|m| m.1 >= 0.0).take(1_000).collect();
    let follows = |lag: usize| {
        let cause = |row: usize| log.columns[other].at(row.saturating_sub(lag));
        let line = Line::through(moves.iter().map(|&(row, step)| (cause(row), step)));
        line.explained * line.points > DRIVEN.powi(2)
    };
    direction(&log.steps[other]).is_none() && (0..=3).any(follows)
}

/// Whether another column answers the restarts of a ramp in this `direction`.
pub(super) fn is_sawtooth_command(log: &Log, index: usize, direction: f64) -> bool {
    let drop = 0.6 * log.columns[index].scaled_range();
    let drops = log.moves(index).take(EXAMINED).filter(|&(_, step)| direction * step < -drop);
    let restarts: Vec<_> = drops.map(|(row, _)| row).collect();
    restarts.len() >= 3 && !answering(log, index, &restarts).is_empty()
}

/// The columns that answer the `jumps` of this one, one to three rows later.
///
/// Columns that start afresh along with a counter jump in the same row, and do not count.
fn answering(log: &Log, index: usize, jumps: &[usize]) -> Vec<usize> {
    let answers = |&other: &usize| {
        let (column, spread) = (&log.columns[other], log.steps[other].variance.sqrt());
        let leap = |lag: usize| {
            let rows = jumps.iter().map(|row| row + lag).filter(|&row| row < column.values.len());
            let steps = rows.map(|row| column.at(row) - column.at(row - 1)).filter(|s| !s.is_nan());
            let (count, sum) = steps.fold((0.0, 0.0), |(n, sum), step| (n + 1.0, sum + step));
            f64::abs(sum) / (f64::sqrt(count) * spread)
        };
        let needed = ANSWERED.max(3.0 * leap(0));
        (1..=3).any(|lag| leap(lag) > needed) && !counts_evenly(log, other)
    };
    log.others(index).filter(answers).collect()
}

fn counts_evenly(log: &Log, index: usize) -> bool {
    let pace = direction(&log.steps[index]).and_then(|direction| advances(log, index, direction));
    pace.is_some_and(|pace| is_even(&pace))
}

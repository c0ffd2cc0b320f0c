//! Encoders, whose count wraps around at a power of two or at a round number.

use super::Log;
use super::angles::{nearest, unwrap};
use super::clocks::is_sawtooth_command;
use crate::NoticeKind;
use crate::screening::column::{Column, Finding};
use crate::screening::sums::mean_and_variance;

/// The longest step, as a share of the period, that leaves no doubt about the way round. A step may
/// reach [`FASTEST`] if it differs from the one before by no more than this.
const LONGEST: f64 = 0.125;
const FASTEST: f64 = 0.4;
/// A reset lands on an ordinary step by chance, unless steps are this short or wraps this many.
const SHORT: f64 = 0.01;
const WRAPS: usize = 3;
/// The periods that are sought.
const PERIODS: std::ops::RangeInclusive<f64> = 256.0..=4_294_967_296.0;
/// A period fits if the crossings put it within this many standard errors.
const MISFIT: f64 = 6.0;

pub(super) fn check(log: &mut Log, index: usize) {
    let column = &log.columns[index];
    let may_cross = log.steps[index].largest >= (1.0 - FASTEST) * column.scaled_range();
    if !may_cross || column.has(NoticeKind::Angle) {
        return;
    }
    let Some(period) = period(log, index) else { return };
    if [1.0, -1.0].into_iter().any(|direction| is_sawtooth_command(log, index, direction)) {
        return;
    }
    let episodes = log.episodes.clone();
    log.edit(index, |values| unwrap(values, &episodes, period));
    let text = format!("wraps every {period} counts, as an encoder does; unwrapped");
    log.columns[index].note(Finding::new(NoticeKind::Angle, text));
}

/// The period at which the column crosses its ends by steps like those beside them.
fn period(log: &Log, index: usize) -> Option<f64> {
    let least = least_period(&log.columns[index])?;
    let steps = short_steps(log, index, least)?;
    let [crossing, ordinary] = [true, false].map(|crosses| longest(&steps, crosses));
    // A flag that is 0 or 65,535 crosses by single steps too, but takes no others.
    if crossing > 1.5 * ordinary {
        return None;
    }
    let Shortfall { count, mean, error } = Shortfall::of(&steps);
    let misfit = |period: &f64| (period - least - mean).abs();
    let fits = |period: &f64| PERIODS.contains(period) && misfit(period) <= 1.0 + MISFIT * error;
    let binary = least.log2().ceil().exp2();
    if fits(&binary) && (count >= WRAPS || crossing <= SHORT * least) {
        return Some(binary);
    }
    let round = round_periods(least).filter(fits).min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    // Beside small values, an error code such as 999 would pass for the last count of a turn.
    round.filter(|_| count >= WRAPS && travels(&steps, least / 2.0))
}

/// How much the crossings fall short of the steps beside them, and so the period of the true one.
struct Shortfall {
    count: usize,
    mean: f64,
    /// The standard error of that mean, by how the other steps differ from their neighbours.
    error: f64,
}

impl Shortfall {
    fn of(steps: &[Step]) -> Self {
        let lack = |three: &[Step]| (three[0].size + three[2].size) / 2.0 - three[1].size;
        let crossings = steps.windows(3).filter(|three| three[1].crossing != 0.0);
        let ordinary = steps.windows(3).filter(|three| three[1].crossing == 0.0);
        let (count, (_, variance)) =
            (crossings.clone().count(), mean_and_variance(ordinary.map(lack)));
        let (mean, _) = mean_and_variance(crossings.map(|three| three[1].crossing * lack(three)));
        Self { count, mean, error: (variance / count as f64).sqrt() }
    }
}

/// The longest of the steps that cross an end, or of the others.
fn longest(steps: &[Step], crosses: bool) -> f64 {
    let steps = steps.iter().filter(|step| (step.crossing != 0.0) == crosses);
    steps.map(|step| step.size.abs()).fold(0.0, f64::max)
}

/// Whether the steps ever lead more than `distance` from the start.
fn travels(steps: &[Step], distance: f64) -> bool {
    let mut place = 0.0_f64;
    steps.iter().any(|step| {
        place += step.size;
        place.abs() > distance
    })
}

/// The number of values in the shortest range, signed or not, that holds a column of whole numbers.
fn least_period(column: &Column) -> Option<f64> {
    let Column { low, high, .. } = *column;
    let least = if low < 0.0 { 2.0 * f64::max(-low, high + 1.0) } else { high + 1.0 };
    (low.fract() == 0.0 && high.fract() == 0.0 && least > PERIODS.start() / 2.0).then_some(least)
}

/// The products of twos, threes and fives, such as 500 and 1,440, from `least` to twice that.
fn round_periods(least: f64) -> impl Iterator<Item = f64> {
    let odd =
        (0..=2).flat_map(|threes| (0..=6).map(move |fives| 3_u32.pow(threes) * 5_u32.pow(fives)));
    odd.map(f64::from).map(move |odd| odd * (least / odd).log2().ceil().max(0.0).exp2())
}

/// A step, taken the shorter way round.
struct Step {
    size: f64,
    /// 1 if it leaves the range at the top, -1 at the bottom, and otherwise 0.
    crossing: f64,
}

/// The column's steps, if all are whole and leave no doubt about the way round.
fn short_steps(log: &Log, index: usize, period: f64) -> Option<Vec<Step>> {
    let mut last = None;
    let checked = |step: f64| {
        let size = nearest(step, 0.0, period);
        let change = (size - last.replace(size).unwrap_or(size)).abs();
        let is_clear = size.abs() <= FASTEST * period && size.abs().min(change) <= LONGEST * period;
        (step.fract() == 0.0 && is_clear).then(|| Step { size, crossing: (size - step) / period })
    };
    log.bridged_steps(index).map(checked).collect()
}

//! Covariates that act in a curve on both the treatment and the outcome, which lines cannot undo.

use causalkin_core::numerics::dot;
use causalkin_core::wording::listing;
use causalkin_core::{Notice, NoticeKind, Run};

use crate::Units;
use crate::linear::expit;
use crate::slices::mean;

/// The units that are looked at, evenly spread.
const SAMPLE: usize = 1_024;
/// A bend is clear from this many standard errors on.
const CLEAR: f64 = 4.5;
/// Another covariate, such as a square, stands for a bend if they correlate this much.
const COVERED: f64 = 0.5;

pub(super) fn notice(units: &Units, run: &Run) -> Option<Notice> {
    let every = units.count().div_ceil(SAMPLE).max(1);
    let sample = |values: &[f64]| beyond(values.iter().step_by(every).copied().collect(), &[]);
    let rows = units.treatment().iter().zip(units.rough_logits(run).ok()?).step_by(every);
    let surprise = beyond(rows.map(|(treated, &logit)| treated - expit(logit)).collect(), &[]);
    let (least, columns) = (CLEAR / (surprise.len() as f64).sqrt(), units.columns());
    let is_bent = |&at: &usize| {
        let line = sample(columns[at].values());
        let bend = beyond(line.iter().map(|value| value.abs()).collect(), &[&line]);
        dot(&bend, &surprise).abs() > least && {
            let own = beyond(sample(units.treatment()), &[&line]);
            let rest = |values: Vec<f64>| beyond(values, &[&line, &own]);
            let (bend, outcome) = (rest(bend), rest(sample(units.outcome())));
            let covers = |values: &[f64]| dot(&bend, &rest(sample(values))).abs() > COVERED;
            dot(&bend, &outcome).abs() > least && !columns.iter().any(|it| covers(it.values()))
        }
    };
    let names: Vec<_> = (0..columns.len()).filter(is_bent).map(|at| columns[at].source()).collect();
    let message = format!(
        "both the treatment and the outcome follow a curve of {}. Trees can adjust for that, but a \
         linear model needs the curve as a column",
        listing(&names)
    );
    (!names.is_empty()).then(|| Notice::new(NoticeKind::Assumption, names, message))
}

/// What a constant and the orthonormal `basis` leave of `values`, at length 1; or zeros, if nothing.
fn beyond(mut values: Vec<f64>, basis: &[&[f64]]) -> Vec<f64> {
    let level = mean(&values);
    values.iter_mut().for_each(|value| *value -= level);
    let whole = dot(&values, &values) + 1e-12 * level * level;
    for direction in basis {
        let share = dot(&values, direction);
        values.iter_mut().zip(*direction).for_each(|(value, part)| *value -= share * part);
    }
    let left = dot(&values, &values);
    let factor = if left > 1e-12 * whole { left.sqrt().recip() } else { 0.0 };
    values.iter_mut().for_each(|value| *value *= factor);
    values
}

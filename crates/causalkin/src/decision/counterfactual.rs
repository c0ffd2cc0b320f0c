//! One stretch of the data, replayed under an action.

use std::ops::Range;

use causalkin_core::{Error, Notice, Result, Run, Table, TimeSeries, Version};
use causalkin_scm::{Data, Fit, ModelError, Structure};
use serde::{Deserialize, Serialize};

use super::answer::span;
use super::control::controlled;
use super::mechanisms::Mechanisms;
use super::question::Question;
use super::{Asked, Change, directions};

/// The draws that are averaged where the data leave a category's noise open.
const DRAWS: u64 = 200;

/// What the outcome would have been in one row, from
/// [`WhatIf::counterfactual`](super::WhatIf::counterfactual).
///
/// Each pair holds the least and the greatest value over the ways to direct the treatment's open
/// links, and so the same value twice if there is none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Counterfactual {
    format_version: Version<1>,
    /// The question, with its defaults filled in.
    pub asked: Asked,
    /// The row in which the outcome is read, counting from 0.
    pub row: usize,
    /// The outcome there.
    pub seen: f64,
    /// What it would have been. Where a category lies on the way, this is a mean over its noise.
    pub imagined: [f64; 2],
    /// `imagined` less `seen`; for an angle, the shorter way round.
    pub effect: [f64; 2],
    /// What it would have been in each row from the action's start to `row`; `None` in a gap.
    pub by_step: Vec<Option<[f64; 2]>>,
    /// What was noticed in the data and while the model was fitted.
    pub notices: Vec<Notice>,
}

impl Counterfactual {
    pub(super) fn new<D: Data>(question: &Question, row: usize, run: &Run) -> Result<Self> {
        let log = question.data.with_logged_angles()?;
        let rows = stretch(question, row)?;
        let seen = log.column(&question.settings.outcome)?[row];
        if !seen.is_finite() {
            return Err(question.data.invalid(question.outcome, format!("has a gap in row {row}")));
        }
        let (mut paths, mut read, mut found) = (Vec::new(), Vec::new(), Vec::new());
        for chosen in &directions::choices(question, &mut found, run)? {
            run.check()?;
            let mechanisms = Mechanisms::between(question, chosen, &mut found)?
                .with_drifts(&rows, &mut found, run)?;
            paths.push(replay::<D>(question, &mechanisms, &log, rows.clone(), &mut found)?);
            read.extend(mechanisms.names());
        }
        found.extend((!question.has_path()).then(|| question.no_path("so nothing changes")));
        let at_step = |step: usize| {
            let values = || paths.iter().map(|path: &Vec<f64>| path[step]);
            values().all(f64::is_finite).then(|| span(values()))
        };
        let by_step: Vec<_> = (0..=question.horizon).map(at_step).collect();
        let imagined = by_step[question.horizon].unwrap_or([seen; 2]);
        let notices = question.notices_with(found, |name| read.iter().any(|it| it == name));
        let asked = Asked { baseline: Change::Nothing, ..Asked::of(question) };
        let turns = |gap: f64, turn: f64| turn * (gap / turn).round();
        let turn = question.data.wrap(question.outcome);
        let gaps = imagined.map(|value| value - seen);
        let effect = span(gaps.into_iter().map(|gap| gap - turn.map_or(0.0, |it| turns(gap, it))));
        question.check_finite(effect)?;
        Ok(Self { format_version: Version, asked, row, seen, imagined, effect, by_step, notices })
    }
}

/// The rows of the action up to `row`, after the history that their causes read.
fn stretch(question: &Question, row: usize) -> Result<Range<usize>> {
    let episode = question.log().episodes().find(|rows| rows.contains(&row));
    let allowed = format!("below the {} rows of the data", question.log().rows());
    Error::check_setting(episode.is_some(), "row", row, &allowed)?;
    let depth = question.horizon + question.wiring.max_lag;
    let fits = episode.is_some_and(|rows| row - rows.start >= depth);
    let allowed = format!("at least {depth} rows into its episode, for the action and its history");
    Error::check_setting(fits, "row", row, &allowed)?;
    Ok(row - depth..row + 1)
}

/// The outcome from the action's start on.
fn replay<D: Data>(
    question: &Question,
    mechanisms: &Mechanisms,
    log: &TimeSeries,
    rows: Range<usize>,
    notices: &mut Vec<Notice>,
) -> Result<Vec<f64>> {
    let (settings, start) = (question.settings, question.wiring.max_lag);
    let fit = controlled!(Fit::new().linear(settings.linear), &settings.control);
    let (log, equations) = (mechanisms.columns(log)?, mechanisms.equations()?);
    let model = fit.fit(mechanisms, &D::from_series(log.clone()))?.under(mechanisms.joints())?;
    let has_causes =
        |name: &String| equations.iter().any(|it| it.name() == name && !it.parents().is_empty());
    let is_used = |it: &&Notice| it.variables.first().is_none_or(has_causes);
    notices.extend(model.notices().iter().filter(is_used).cloned());
    let seen =
        Table::from(log.select(model.names())?).select_rows(&Vec::from_iter(rows.clone()))?;
    let action = || question.changes.worlds[0].action(&settings.treatment, start, question.hold);
    let path = |world: TimeSeries| Ok(world.column(&settings.outcome)?[start..].to_vec());
    let draw = |seed: u64| {
        let simulation = model.simulation().seed(settings.control.seed.wrapping_add(seed));
        simulation.draw_counterfactual(seen.as_series(), action()).and_then(path)
    };
    let mean_of_draws = || {
        let mut means = vec![0.0; question.horizon + 1];
        for seed in 0..DRAWS {
            means.iter_mut().zip(draw(seed)?).for_each(|(mean, it)| *mean += it / DRAWS as f64);
        }
        Ok(means)
    };
    let exact = model.counterfactual(seen.as_series(), action()).and_then(path);
    let is_open =
        |error: &Error| matches!(ModelError::of(error), Some(ModelError::NoSingleAnswer { .. }));
    let found = exact.or_else(|error| if is_open(&error) { mean_of_draws() } else { Err(error) });
    found.map_err(|error| in_whole_log(error, rows.start))
}

/// Counts the row of an error from the start of the data, not of the stretch, and gives it the
/// user's names.
fn in_whole_log(error: Error, first: usize) -> Error {
    match ModelError::of(&error).cloned() {
        Some(ModelError::NoSingleAnswer { variable, row, reason }) => {
            let [variable, reason] = [variable, reason].map(|it| super::drift::with_own_names(&it));
            ModelError::NoSingleAnswer { variable, row: row + first, reason }.into()
        }
        _ => error,
    }
}

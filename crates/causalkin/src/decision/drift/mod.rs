//! A slow hidden cause that changes how a variable answers to its causes.
//!
//! The model is `y = f(x) + h · g(x) + noise`, with `g` linear and `h` a slow state that was not
//! recorded, such as a payload or the distance to an obstacle. A fit of `f` alone gives the slopes
//! of an average moment, and takes the persistence of `h` for that of `y`. A counterfactual is about
//! one moment, so it needs the `h` of that moment.

mod kalman;
mod learn;

use std::ops::Range;

use causalkin_core::{Lagged, Notice, NoticeKind, Result, Run, TimeSeries};
use causalkin_scm::{Action, Cause, Equation};

use self::learn::Rows;
use super::question::Question;
use super::regression::{Factor, Reading, Sample, Standard, Term};

/// A drift is learnt from at least, and at most, so many rows around the one that is replayed.
const LEAST_ROWS: usize = 200;
/// Ends the name of what is fitted in place of a variable.
const REST: &str = " less its drift";
const MOST_ROWS: usize = 16_384;
/// Sensor noise and missed lags leave slow residuals too, so a drift must explain more than this
/// many further steps of history do.
const FURTHER_LAGS: usize = 3;

/// A variable taken apart into `h · g(x)` and a rest, for which a mechanism can be fitted as usual.
pub struct Drift {
    name: String,
    gain: Gain,
    /// `h` and the rest in each row of the log. The rest has gaps far from the replayed row.
    state: Vec<f64>,
    rest: Vec<f64>,
    causes: Vec<Cause>,
}

/// `g`, in the variable's own units.
#[derive(Clone)]
struct Gain {
    constant: f64,
    /// The place of a cause, how it is read, and its weight.
    lines: Vec<(usize, Reading, Standard, f64)>,
}

impl Gain {
    fn at(&self, cause: impl Fn(usize) -> f64) -> f64 {
        let part = |&(place, reading, standard, weight): &(usize, Reading, Standard, f64)| {
            weight * standard.at(reading.at(cause(place)))
        };
        self.constant + self.lines.iter().map(part).sum::<f64>()
    }
}

impl Drift {
    /// The drift of `variable` around the rows `replayed`, if the log shows one.
    pub fn find(
        question: &Question,
        variable: usize,
        causes: &[Lagged],
        replayed: &Range<usize>,
        run: &Run,
    ) -> Result<Option<Self>> {
        let (data, node) = (&question.data, Lagged::new(variable, 0));
        let is_amount = data.levels(variable).is_none() && data.period(variable).is_none();
        if !question.in_time || !is_amount || causes.is_empty() {
            return Ok(None);
        }
        let (needed, history) = ([causes, &[node]].concat(), further_history(node, causes));
        let mut sample = Sample::new(question, &needed, &history)?;
        let margin = MOST_ROWS.saturating_sub(replayed.len()) / 2;
        sample.keep_rows(replayed.start.saturating_sub(margin)..replayed.end + margin);
        if sample.count < LEAST_ROWS.max(4 * sample.lines(history.iter().copied()).len()) {
            return Ok(None);
        }
        let lines = gain_lines(question, &sample, causes);
        let gains: Vec<_> =
            [Term::default()].into_iter().chain(lines.iter().map(|it| it.1.into())).collect();
        let rows =
            Rows { question, sample: &sample, target: sample.now(variable), variable, causes, run };
        let Some((weights, state)) = rows.learn(&gains, &history)? else { return Ok(None) };

        let unit = sample.unit_of(variable);
        let line = |(&(place, line), weight): (&(usize, Factor), &f64)| {
            let (reading, standard) = sample.recipes[line.signal];
            (place, reading, standard, weight * unit)
        };
        let gain = Gain {
            constant: weights[0] * unit,
            lines: lines.iter().zip(&weights[1..]).map(line).collect(),
        };
        Ok(Some(Self::new(question, variable, causes, gain, sample.rows(), &state)))
    }

    fn new(
        question: &Question,
        variable: usize,
        causes: &[Lagged],
        gain: Gain,
        rows: Range<usize>,
        state: &[f64],
    ) -> Self {
        let (values, last) = (question.data.column(variable), state.len() - 1);
        let nearest = |row: usize| state[row.saturating_sub(rows.start).min(last)];
        let state: Vec<_> = (0..values.len()).map(nearest).collect();
        let columns: Vec<_> = causes.iter().map(|it| question.data.column(it.variable)).collect();
        let mut rest = vec![f64::NAN; values.len()];
        for row in rows.start - FURTHER_LAGS..rows.end {
            rest[row] = values[row] - state[row] * gain.at(|at| columns[at][row - causes[at].lag]);
        }
        let causes = causes.iter().map(|it| (question.name(it.variable), it.lag).into()).collect();
        Self { name: question.name(variable).into(), gain, state, rest, causes }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of the rest and of `h`.
    fn parts(&self) -> [String; 2] {
        [format!("{}{REST}", self.name), format!("the drift of {}", self.name)]
    }

    /// What is fitted in place of the variable's equation.
    pub fn equations(&self) -> [Equation; 3] {
        let [rest, state] = self.parts().map(Equation::new);
        [rest.causes(self.causes.clone()), state, Equation::new(&self.name)]
    }

    /// Makes the variable the sum of its parts again, in the fitted model.
    pub fn joined(&self) -> Action {
        let (gain, parts) = (self.gain.clone(), self.parts());
        let causes = parts.iter().map(|part| Cause::from((part, 0))).chain(self.causes.clone());
        let sum = move |x: &[f64]| x[0] + x[1] * gain.at(|place| x[2 + place]);
        Action::replace(Equation::new(&self.name).exactly(causes, sum))
    }

    pub fn notice(&self) -> Notice {
        let message = format!(
            "`{}` drifts as if under a slow cause that was not recorded; that cause was recovered \
             from the rows nearby, and taken not to answer to the action",
            self.name
        );
        Notice::new(NoticeKind::Assumption, [&self.name], message)
    }
}

/// `text` with each variable's own name in place of its rest's.
pub fn with_own_names(text: &str) -> String {
    text.replace(REST, "")
}

/// `log` with a column for each part of each drift.
pub fn with_parts(log: TimeSeries, drifts: &[Drift]) -> Result<TimeSeries> {
    if drifts.is_empty() {
        return Ok(log);
    }
    let own = log.names().iter().cloned().zip(log.columns());
    let parts = drifts.iter().flat_map(|it| it.parts().into_iter().zip([&it.rest[..], &it.state]));
    TimeSeries::from_columns(own.chain(parts))?
        .with_cuts(log.episodes().map(|rows| rows.start))
        .with_angles(log.angles())?
        .with_categorical(log.names().iter().filter(|name| log.is_categorical(name)))
}

/// The steps before `node` and before each of its `causes`.
fn further_history(node: Lagged, causes: &[Lagged]) -> Vec<Lagged> {
    let earlier = |&node: &Lagged| (1..=FURTHER_LAGS).map(move |steps| node.earlier(steps));
    let mut nodes: Vec<_> = causes.iter().chain([&node]).flat_map(earlier).collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes.retain(|node| !causes.contains(node));
    nodes
}

/// The lines of `g`, each with the place of its cause. An angle acts only by its direction.
fn gain_lines(question: &Question, sample: &Sample, causes: &[Lagged]) -> Vec<(usize, Factor)> {
    let of = |(place, &cause): (usize, &Lagged)| {
        let turns = usize::from(question.data.period(cause.variable).is_some());
        sample.lines([cause]).into_iter().skip(turns).map(move |line| (place, line))
    };
    causes.iter().enumerate().flat_map(of).collect()
}

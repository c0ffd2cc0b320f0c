//! The signals of each variable, made once for all the regressions of a question.

use std::sync::{Arc, OnceLock};

use causalkin_core::Result;
use causalkin_core::numerics::{few_levels, finite};

use super::signal::{Reading, Signal, Standard};
use crate::decision::question::Question;

const MOST_LEVELS: usize = 100;

/// A signal, and how it was made.
type Entry = ((Reading, Standard), Arc<Signal>);

pub struct Signals(Vec<OnceLock<Vec<Entry>>>);

impl Signals {
    pub fn new(variables: usize) -> Self {
        Self(vec![OnceLock::new(); variables])
    }

    pub(super) fn of(&self, question: &Question, variable: usize) -> Result<&[Entry]> {
        if let Some(entries) = self.0[variable].get() {
            return Ok(entries);
        }
        let readings = Reading::all(&question.data, variable);
        if readings.len() >= MOST_LEVELS {
            let problem = format!("has over {MOST_LEVELS} categories; merge some, or leave it out");
            return Err(question.data.invalid(variable, problem));
        }
        let entries = readings.into_iter().map(|reading| entry(question, variable, reading));
        Ok(self.0[variable].get_or_init(|| entries.collect()))
    }
}

/// Whether a variable changes, and has no more categories than can be read.
pub fn can_read(question: &Question, variable: usize) -> bool {
    let is_categorical = question.log().is_categorical(question.name(variable));
    !question.data.scale(variable).is_constant()
        && (!is_categorical || few_levels(question.data.column(variable), MOST_LEVELS).is_some())
}

fn entry(question: &Question, variable: usize, reading: Reading) -> Entry {
    let mut values = reading.of(question.data.column(variable));
    if question.in_time && question.data.scale(variable).has_gaps() {
        carry_forward(&mut values);
    }
    let (standard, is_treatment) = (Standard::of(&values), variable == question.treatment);
    let straight = question.settings.linear || is_treatment && question.changes.straight;
    let bends = !straight && !matches!(reading, Reading::Is(_));
    let signal = Signal::new(values, standard, bends);
    let signal = if is_treatment { signal.acted_on(question.changes.moving) } else { signal };
    ((reading, standard), signal.into())
}

/// Fills each gap with the last value before it, which the action cannot have affected either.
fn carry_forward(values: &mut [f64]) {
    for row in 1..values.len() {
        if !finite(values[row]) {
            values[row] = values[row - 1];
        }
    }
}

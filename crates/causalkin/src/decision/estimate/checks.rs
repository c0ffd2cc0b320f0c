//! Whether the rows can answer a question.

use causalkin_core::{Error, Lagged, Result};

use crate::decision::Change;
use crate::decision::question::Question;
use crate::decision::regression::Sample;

const MOST_LINES: usize = 4_096;
const LEAST_ROWS: usize = 20;
const LEAST_AT_LEVEL: usize = 5;
const FIXED: &str = "is fixed by what must be adjusted for in the rows that can be used, so the data \
                     cannot show what another value would do; record some with random changes to it";

pub fn check_rows(question: &Question, sample: &Sample, nodes: Vec<Lagged>) -> Result<()> {
    question.check_rows(sample.count, LEAST_ROWS + 2 * sample.lines(nodes).len())
}

/// Refuses a regression on too many `lines`.
pub fn check_width(question: &Question, lines: usize) -> Result<()> {
    if lines > MOST_LINES {
        let problem = format!(
            "needs {lines} values of history to be adjusted for, and the limit is 4,096; hold it \
             for fewer steps, or subsample the log"
        );
        return Err(question.data.invalid(question.treatment, problem));
    }
    Ok(())
}

/// A level that hardly occurs would be fitted exactly, and so seem to have no error.
pub fn check_levels(question: &Question, sample: &Sample) -> Result<()> {
    let values = &question.data.column(question.treatment)[sample.first - question.horizon..];
    for change in question.changes.worlds.into_iter().filter(|_| question.changes.levels.is_some())
    {
        let Change::Set(level) = change else { continue };
        let found = values.iter().zip(&sample.mask).filter(|&row| row == (&level, &1.0)).count();
        if found < LEAST_AT_LEVEL {
            let problem = format!(
                "is {} in {found} of the rows that can be used, and {LEAST_AT_LEVEL} are needed",
                question.data.text(question.treatment, level)
            );
            return Err(question.data.invalid(question.treatment, problem));
        }
    }
    Ok(())
}

pub fn without_variation(question: &Question) -> Error {
    question.data.invalid(question.treatment, FIXED)
}

/// Whether `error` says that the treatment has no variation of its own.
pub fn is_without_variation(error: &Error) -> bool {
    matches!(error, Error::InvalidColumn { problem, .. } if problem == FIXED)
}

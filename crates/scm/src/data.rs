//! Between a model's variables and the columns of tables and time series.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use causalkin_core::{Error, Result, Table, TimeSeries, Values};

use crate::model::Variable;
use crate::{ModelError, Scm};

mod sealed {
    pub trait Sealed {}

    impl Sealed for causalkin_core::Table {}
    impl Sealed for causalkin_core::TimeSeries {}
}

/// A `Table` or a `TimeSeries`. No other type can implement it.
pub trait Data: Sized + sealed::Sealed {
    /// Whether the rows follow each other in time.
    const IN_TIME: bool;

    /// The columns.
    fn series(&self) -> &TimeSeries;

    /// Data of this kind with the columns of `series`.
    fn from_series(series: TimeSeries) -> Self;
}

impl Data for Table {
    const IN_TIME: bool = false;

    fn series(&self) -> &TimeSeries {
        self.as_series()
    }

    fn from_series(series: TimeSeries) -> Self {
        series.into()
    }
}

impl Data for TimeSeries {
    const IN_TIME: bool = true;

    fn series(&self) -> &TimeSeries {
        self
    }

    fn from_series(series: TimeSeries) -> Self {
        series
    }
}

/// Refuses a table for a model with lags.
pub(crate) fn check_kind<D: Data>(max_lag: usize) -> Result<()> {
    if max_lag > 0 && !D::IN_TIME {
        return Err(ModelError::Lagged { wanted: "tables", instead: "a time series" }.into());
    }
    Ok(())
}

/// The columns of a log, by name.
pub(crate) struct Columns<'a> {
    pub log: &'a TimeSeries,
    by_name: HashMap<&'a str, &'a Values>,
    angles: HashSet<&'a str>,
}

impl<'a> Columns<'a> {
    pub fn of(log: &'a TimeSeries) -> Self {
        let by_name = log.names().iter().map(String::as_str).zip(log.shared_columns()).collect();
        Self { log, by_name, angles: log.angles().collect() }
    }

    pub fn get(&self, name: &str) -> Result<&'a [f64]> {
        self.by_name.get(name).map_or_else(|| self.log.column(name), |column| Ok(column))
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn is_angle(&self, name: &str) -> bool {
        self.angles.contains(name)
    }

    /// As [`Self::read`] for all rows, without a copy unless the labels differ.
    pub fn share(&self, variable: &Variable) -> Result<Values> {
        Ok(match self.read(variable, 0..self.log.rows())? {
            Cow::Borrowed(_) => self.by_name[&*variable.name].clone(),
            Cow::Owned(recoded) => recoded.into(),
        })
    }

    /// The values of `variable` in `rows`, with labels numbered as the model numbers them.
    pub fn read(&self, variable: &Variable, rows: Range<usize>) -> Result<Cow<'a, [f64]>> {
        let (values, texts) = (&self.get(&variable.name)?[rows], self.log.labels(&variable.name));
        let known = variable.labels.as_deref().unwrap_or_default();
        if texts.is_empty() || known.is_empty() || texts == known {
            return Ok(values.into());
        }
        let recoded = |&value: &f64| {
            let Some(text) = texts.get(value as usize).filter(|_| value.is_finite()) else {
                return Ok(f64::NAN);
            };
            let code = known.iter().position(|label| label == text);
            code.map(|code| code as f64).ok_or_else(|| Error::InvalidColumn {
                name: variable.name.clone(),
                problem: format!("holds the label `{text}`, which the model does not know"),
            })
        };
        values.iter().map(recoded).collect()
    }
}

impl Scm {
    /// A log of the variables that are `shown`, from a column for each variable.
    pub(crate) fn log_of(
        &self,
        columns: Vec<Values>,
        episodes: &[Range<usize>],
        shown: impl Fn(&Variable) -> bool,
    ) -> Result<TimeSeries> {
        let kept = self.variables.iter().zip(columns).filter(|(variable, _)| shown(variable));
        let log =
            TimeSeries::from_columns(kept.map(|(variable, values)| (&variable.name, values)))?;
        let mut log = log.with_cuts(episodes.iter().map(|episode| episode.start));
        for variable in self.variables.iter().filter(|variable| shown(variable)) {
            log = match &variable.labels {
                Some(labels) if labels.is_empty() => log.with_categorical([&variable.name])?,
                Some(labels) => log.with_labels(&variable.name, labels)?,
                None if variable.is_angle => log.with_angles([&variable.name])?,
                None => log,
            };
        }
        match self.step_seconds {
            Some(seconds) => log.with_step_seconds(seconds),
            None => Ok(log),
        }
    }
}

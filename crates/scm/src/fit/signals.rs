//! The columns of a graph's variables, and the rows that hold several of them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use causalkin_core::Result;

use super::extent::Extent;
use crate::Equation;
use crate::data::Columns;

/// What one pass over a column shows. Every equation that reads it shares that.
struct Survey {
    extent: Extent,
    /// The rows without a value.
    gaps: Vec<usize>,
}

impl Survey {
    fn of(values: &[f64]) -> Self {
        let (extent, mut gaps) = (Extent::of(values), Vec::new());
        if extent.has_gaps {
            gaps.extend((0..values.len()).filter(|&row| !values[row].is_finite()));
        }
        Self { extent, gaps }
    }
}

pub(super) struct Signals<'a> {
    pub columns: &'a Columns<'a>,
    /// A column is looked at when it is first needed, and is then in the cache.
    by_name: HashMap<&'a str, (&'a [f64], OnceLock<Survey>)>,
}

impl<'a> Signals<'a> {
    /// The causes of `equations` must be among them.
    pub fn of(equations: &'a [Equation], columns: &'a Columns<'a>) -> Result<Self> {
        let entry = |name: &'a str| Ok((name, (columns.get(name)?, OnceLock::new())));
        let by_name = equations.iter().map(|equation| entry(&equation.name));
        Ok(Self { columns, by_name: by_name.collect::<Result<_>>()? })
    }

    fn survey(&self, name: &str) -> &Survey {
        let (values, survey) = &self.by_name[name];
        survey.get_or_init(|| Survey::of(values))
    }

    /// Whether the column has no gaps, labels or angles.
    pub fn is_complete_amount(&self, name: &str) -> bool {
        let is_special = self.columns.log.is_categorical(name) || self.columns.is_angle(name);
        !is_special && !self.survey(name).extent.has_gaps
    }

    /// The values `lag` rows before those of `runs`, which are copied only if there are several.
    pub fn read(&self, name: &str, runs: &[Range<usize>], lag: usize) -> (Cow<'a, [f64]>, Extent) {
        let (column, whole) = (self.by_name[name].0, self.survey(name).extent);
        let part = |rows: &Range<usize>| &column[rows.start - lag..rows.end - lag];
        let [only] = runs else {
            let values = Vec::from_iter(runs.iter().map(part)).concat();
            let extent = Extent::of(&values);
            return (values.into(), extent);
        };
        // The few rows that lags cut off seldom hold an extreme.
        let mut cut_off = column[..only.start - lag].iter().chain(&column[only.end - lag..]);
        let keeps_extremes = cut_off.all(|&value| whole.low < value && value < whole.high);
        let is_alike = keeps_extremes && !whole.has_gaps;
        (part(only).into(), if is_alike { whole } else { Extent::of(part(only)) })
    }

    /// The runs of rows that hold the variable of `equation` and all its causes, within an episode.
    pub fn complete_runs(&self, equation: &Equation) -> Vec<Range<usize>> {
        let (log, causes) = (self.columns.log, &equation.causes);
        let depth = causes.iter().map(|cause| cause.lag).max().unwrap_or(0);
        let mut lost = self.survey(&equation.name).gaps.clone();
        lost.extend(log.episodes().flat_map(|rows| rows.take(depth)));
        for cause in causes {
            lost.extend(self.survey(&cause.name).gaps.iter().map(|row| row + cause.lag));
        }
        lost.sort();
        let ends = lost.iter().map(|&row| row.min(log.rows())).chain([log.rows()]);
        let starts = [0].into_iter().chain(lost.iter().map(|row| row + 1));
        starts.zip(ends).map(|(start, end)| start..end).filter(|rows| !rows.is_empty()).collect()
    }
}

//! The complete rows of one variable and its causes.

use std::borrow::Cow;
use std::ops::Range;

use causalkin_core::numerics::few_levels;
use causalkin_core::{Error, Result};

use super::angles;
use super::extent::{Extent, Units};
use super::signals::Signals;
use super::term::{Coordinate, Reading};
use crate::data::Columns;
use crate::{Equation, ModelError};

const MAX_LEVELS: usize = 100;
const MAX_COORDINATES: usize = 512;
/// The rows needed beyond one for each coefficient.
const SPARE_ROWS: usize = 5;

pub(super) struct Sample<'a> {
    pub target: Cow<'a, [f64]>,
    /// Those in which the target is fitted.
    pub units: Units,
    pub causes: Vec<Cow<'a, [f64]>>,
    pub coordinates: Vec<Coordinate>,
    /// Each categorical cause, with the values that were seen.
    pub categories: Vec<(usize, Vec<f64>)>,
    /// The causes that were declared as angles.
    pub angles: Vec<usize>,
}

impl<'a> Sample<'a> {
    pub fn gather(equation: &Equation, signals: &Signals<'a>) -> Result<Self> {
        let (name, runs) = (&equation.name, signals.complete_runs(equation));
        let rows = runs.iter().map(ExactSizeIterator::len).sum();
        check_rows(name, rows, 1)?;
        let (target, extent) = signals.read(name, &runs, 0);
        let (causes, coordinates, categories, angles) = Default::default();
        let units = Units::of(&target, extent);
        let mut sample = Self { target, units, causes, coordinates, categories, angles };
        for cause in &equation.causes {
            let (values, extent) = signals.read(&cause.name, &runs, cause.lag);
            sample.add_coordinates(&cause.name, &values, extent, signals.columns)?;
            sample.causes.push(values);
        }
        let count = sample.coordinates.len();
        if count > MAX_COORDINATES {
            let what = format!(
                "`{name}` with {count} causes, counting one for each category and up to five for \
                 an angle,"
            );
            return Err(ModelError::TooLarge { what, limit: "512" }.into());
        }
        check_rows(name, rows, count + 1)?;
        Ok(sample)
    }

    /// Adds those of the next cause.
    fn add_coordinates(
        &mut self,
        name: &str,
        values: &[f64],
        extent: Extent,
        columns: &Columns,
    ) -> Result<()> {
        let cause = self.causes.len();
        let coordinate = |reading| Coordinate::new(cause, reading, values);
        if columns.log.is_categorical(name) {
            let levels = categories(name, values)?;
            self.coordinates.extend(levels[1..].iter().copied().map(Reading::Is).map(coordinate));
            self.categories.push((cause, levels));
            return Ok(());
        }
        self.coordinates.push(Coordinate::amount(cause, Units::of(values, extent), extent));
        if columns.is_angle(name) {
            self.coordinates.extend(angles::directions(extent).map(coordinate));
            self.angles.push(cause);
        }
        Ok(())
    }

    pub fn rows(&self) -> usize {
        self.target.len()
    }

    /// The values of the target `name`, if it is categorical or has at most two.
    pub fn levels(&self, name: &str, columns: &Columns) -> Result<Option<Vec<f64>>> {
        if columns.log.is_categorical(name) {
            return categories(name, &self.target).map(Some);
        }
        Ok(few_levels(&self.target, 2))
    }

    /// The same sample, with no copy of its values.
    pub fn borrowed(&self) -> Sample<'_> {
        self.with_columns(|values| values.into())
    }

    /// A run of the rows, with no copy of them.
    pub fn part(&self, rows: Range<usize>) -> Sample<'_> {
        self.with_columns(|values| values[rows.clone()].into())
    }

    /// The given rows.
    pub fn subset(&self, rows: &[usize]) -> Sample<'_> {
        self.with_columns(|values| rows.iter().map(|&row| values[row]).collect())
    }

    fn with_columns<'b>(&'b self, pick: impl Fn(&'b [f64]) -> Cow<'b, [f64]>) -> Sample<'b> {
        Sample {
            target: pick(&self.target),
            units: self.units,
            causes: self.causes.iter().map(|values| pick(values)).collect(),
            coordinates: self.coordinates.clone(),
            categories: self.categories.clone(),
            angles: self.angles.clone(),
        }
    }
}

fn unfittable(name: &str, problem: String) -> Error {
    ModelError::Unfittable { variable: name.into(), problem }.into()
}

fn check_rows(name: &str, rows: usize, coefficients: usize) -> Result<()> {
    let needed = coefficients + SPARE_ROWS;
    if rows >= needed {
        return Ok(());
    }
    let problem = format!("{rows} rows hold it and all its causes, and {needed} are needed");
    Err(unfittable(name, problem))
}

fn categories(name: &str, values: &[f64]) -> Result<Vec<f64>> {
    let too_many = || unfittable(name, format!("it has over {MAX_LEVELS} categories"));
    few_levels(values, MAX_LEVELS).ok_or_else(too_many)
}

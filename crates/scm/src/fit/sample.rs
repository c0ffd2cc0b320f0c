//! The complete rows of one variable and its causes.

use causalkin_core::numerics::few_levels;
use causalkin_core::{Error, Result, full_turn};

use super::term::{Coordinate, Reading};
use crate::data::Columns;
use crate::{Equation, ModelError};

const MAX_LEVELS: usize = 100;
const MAX_COORDINATES: usize = 512;
/// The rows needed beyond one for each coefficient.
const SPARE_ROWS: usize = 5;

#[derive(Clone, Default)]
pub(super) struct Sample {
    pub target: Vec<f64>,
    /// The target's values, if it is categorical or has at most two.
    pub levels: Option<Vec<f64>>,
    /// A full turn of the target, if it is an angle.
    pub period: Option<f64>,
    pub causes: Vec<Vec<f64>>,
    pub coordinates: Vec<Coordinate>,
    /// Each categorical cause, with the values that were seen.
    pub categories: Vec<(usize, Vec<f64>)>,
}

impl Sample {
    pub fn gather(equation: &Equation, columns: &Columns) -> Result<Self> {
        let (name, log) = (&equation.name, columns.log);
        let mut sources = vec![(columns.get(name)?, 0)];
        for cause in &equation.causes {
            sources.push((columns.get(&cause.name)?, cause.lag));
        }
        let depth = sources.iter().map(|source| source.1).max().unwrap_or(0);
        let rows: Vec<usize> = (log.episodes().flat_map(|rows| rows.skip(depth)))
            .filter(|row| sources.iter().all(|(values, lag)| values[row - lag].is_finite()))
            .collect();
        check_rows(name, rows.len(), 1)?;
        let pick =
            |&(values, lag): &(&[f64], usize)| rows.iter().map(|row| values[row - lag]).collect();
        let (target, causes) = (pick(&sources[0]), sources[1..].iter().map(pick).collect());
        let mut sample = Self { target, causes, period: period(columns, name)?, ..Self::default() };
        sample.levels = match log.is_categorical(name) {
            true => Some(categories(name, &sample.target)?),
            false => few_levels(&sample.target, 2),
        };
        for (index, cause) in equation.causes.iter().enumerate() {
            sample.add_coordinates(index, &cause.name, columns)?;
        }
        let count = sample.coordinates.len();
        if count > MAX_COORDINATES {
            let what = format!("`{name}` with {count} causes, counting one for each category,");
            return Err(ModelError::TooLarge { what, limit: "512" }.into());
        }
        check_rows(name, rows.len(), count + 1)?;
        Ok(sample)
    }

    fn add_coordinates(&mut self, cause: usize, name: &str, columns: &Columns) -> Result<()> {
        let values = &self.causes[cause];
        let readings = if columns.log.is_categorical(name) {
            let levels = categories(name, values)?;
            let readings = levels[1..].iter().map(|&level| Reading::Is(level)).collect();
            self.categories.push((cause, levels));
            readings
        } else if let Some(period) = period(columns, name)? {
            vec![Reading::Sine { period }, Reading::Cosine { period }]
        } else {
            vec![Reading::amount(values)]
        };
        self.coordinates.extend(readings.into_iter().map(|r| Coordinate::new(cause, r, values)));
        Ok(())
    }

    pub fn rows(&self) -> usize {
        self.target.len()
    }

    /// The given rows of the causes, with another target.
    pub fn subset(&self, rows: &[usize], target: impl Fn(usize) -> f64) -> Self {
        let pick = |values: &Vec<f64>| rows.iter().map(|&row| values[row]).collect();
        Self {
            target: rows.iter().map(|&row| target(row)).collect(),
            causes: self.causes.iter().map(pick).collect(),
            coordinates: self.coordinates.clone(),
            ..Self::default()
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

/// A full turn, if the column was declared an angle.
fn period(columns: &Columns, name: &str) -> Result<Option<f64>> {
    if !columns.is_angle(name) {
        return Ok(None);
    }
    Ok(Some(full_turn(columns.get(name)?)))
}

fn categories(name: &str, values: &[f64]) -> Result<Vec<f64>> {
    let too_many = || unfittable(name, format!("it has over {MAX_LEVELS} categories"));
    few_levels(values, MAX_LEVELS).ok_or_else(too_many)
}

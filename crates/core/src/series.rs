use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use nalgebra::{Dim, Matrix, RawStorage};

use crate::{Error, Notice, Result, Values};

/// Named signals sampled together at even steps, oldest row first.
///
/// A value that is not finite is missing. It costs only the tests that would have read it. A log
/// may hold several episodes, and no lag reaches from one into another. Cloning shares the values.
///
/// ```
/// # use causalkin_core::TimeSeries;
/// let log = TimeSeries::from_columns([
///     ("speed", vec![0.0, 0.4, f64::NAN, 0.0, 0.3]),
///     ("distance", vec![5.0, 4.8, 4.1, 7.0, 6.9]),
/// ])?
/// .with_episodes([3, 2])?;
/// assert_eq!(log.episodes().collect::<Vec<_>>(), [0..3, 3..5]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TimeSeries {
    pub(crate) names: Vec<String>,
    pub(crate) columns: Vec<Values>,
    /// The first row of each episode, rising from 0.
    pub(crate) starts: Vec<usize>,
    /// The names that were declared as angles, some of which may since have been left out.
    pub(crate) angles: Vec<String>,
    /// The labels of each categorical column, which are none unless it came from text.
    pub(crate) categories: HashMap<String, Arc<[String]>>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) step_seconds: Option<f64>,
}

impl TimeSeries {
    /// One episode from pairs of a name and its values.
    ///
    /// # Errors
    /// If there is no column or no row, a name is repeated, or the lengths differ.
    pub fn from_columns(
        columns: impl IntoIterator<Item = (impl Into<String>, impl Into<Values>)>,
    ) -> Result<Self> {
        let (names, columns) =
            columns.into_iter().map(|(name, values)| (name.into(), values.into())).unzip();
        let (angles, categories, notices) = Default::default();
        Self { names, columns, starts: vec![0], angles, categories, notices, step_seconds: None }
            .checked()
    }

    /// One episode from a matrix with a row for each time step and a column for each name.
    ///
    /// # Errors
    /// If there is not one name for each column, and as [`Self::from_columns`].
    pub fn from_matrix<R: Dim, C: Dim, S: RawStorage<f64, R, C>>(
        names: impl IntoIterator<Item = impl Into<String>>,
        matrix: &Matrix<f64, R, C, S>,
    ) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if names.len() != matrix.ncols() {
            let transposed = names.len() == matrix.nrows();
            return Err(Error::NameCount {
                names: names.len(),
                columns: matrix.ncols(),
                transposed,
            });
        }
        let columns = matrix.column_iter().map(|column| column.iter().copied().collect::<Vec<_>>());
        Self::from_columns(names.into_iter().zip(columns))
    }

    /// Attaches notices, which every result from this log then carries.
    #[must_use]
    pub fn with_notices(mut self, notices: impl IntoIterator<Item = Notice>) -> Self {
        self.notices.extend(notices);
        self
    }

    /// The named variables alone, in the order given.
    ///
    /// # Errors
    /// If a name is unknown or repeated, or there is none.
    pub fn select(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let places: HashMap<_, _> = self.names.iter().map(String::as_str).zip(0..).collect();
        let place = |name: &str| places.get(name).copied().ok_or_else(|| self.unknown(name));
        let chosen: Vec<usize> =
            names.into_iter().map(|name| place(name.as_ref())).collect::<Result<_>>()?;
        Self {
            names: chosen.iter().map(|&index| self.names[index].clone()).collect(),
            columns: chosen.iter().map(|&index| self.columns[index].clone()).collect(),
            ..self.clone()
        }
        .checked()
    }

    /// The variables' names, in column order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of time steps, over all episodes.
    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }

    /// Each variable's values, in column order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.columns.iter().map(|column| &**column)
    }

    /// As [`Self::columns`], in a form that another series can share without a copy.
    pub fn shared_columns(&self) -> &[Values] {
        &self.columns
    }

    /// The values of the variable `name`.
    ///
    /// # Errors
    /// [`Error::UnknownVariable`], which lists the names that exist.
    pub fn column(&self, name: &str) -> Result<&[f64]> {
        Ok(&self.columns[self.index_of(name)?])
    }

    /// The position of the variable `name` among the columns.
    ///
    /// # Errors
    /// [`Error::UnknownVariable`], which lists the names that exist.
    pub fn index_of(&self, name: &str) -> Result<usize> {
        self.names.iter().position(|known| known == name).ok_or_else(|| self.unknown(name))
    }

    /// What was noticed while the log was read or prepared.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// Takes out a column that describes the rows and is not a signal.
    pub(crate) fn remove(&mut self, name: &str) -> Result<Values> {
        let index = self.index_of(name)?;
        if self.names.len() == 1 {
            return Err(Error::NoVariables);
        }
        self.names.remove(index);
        Ok(self.columns.remove(index))
    }

    fn unknown(&self, name: &str) -> Error {
        Error::UnknownVariable { name: name.into(), known: self.names.clone() }
    }

    pub(crate) fn checked(self) -> Result<Self> {
        let expected = self.columns.first().ok_or(Error::NoVariables)?.len();
        let mut seen = HashSet::new();
        for (name, column) in self.names.iter().zip(&self.columns) {
            if !seen.insert(name) {
                return Err(Error::RepeatedName { name: name.clone() });
            }
            if column.len() != expected {
                let (name, first) = (name.clone(), self.names[0].clone());
                return Err(Error::UnequalLengths { name, found: column.len(), first, expected });
            }
        }
        if expected == 0 { Err(Error::NoRows) } else { Ok(self) }
    }
}

use nalgebra::{Dim, Matrix, RawStorage};

use crate::{Error, Notice, Result, TimeSeries, Values};

/// Named columns whose rows have no order in time: trials, grasps, the robots of a fleet.
///
/// A value that is not finite is missing. Cloning shares the values.
///
/// ```
/// # use causalkin_core::Table;
/// let grasps = Table::from_columns([("force", [2.0, 3.5, 3.0]), ("held", [0.0, 1.0, 1.0])])?
///     .with_text_column("object", ["cup", "box", "cup"])?;
/// assert_eq!(grasps.column("object")?, [1.0, 0.0, 1.0]);
/// assert_eq!(grasps.labels("object"), ["box", "cup"]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Table(TimeSeries);

impl Table {
    /// A table from pairs of a name and its values.
    ///
    /// # Errors
    /// If there is no column or no row, a name is repeated, or the lengths differ.
    pub fn from_columns(
        columns: impl IntoIterator<Item = (impl Into<String>, impl Into<Values>)>,
    ) -> Result<Self> {
        TimeSeries::from_columns(columns).map(Self)
    }

    /// A table from a matrix with a column for each name.
    ///
    /// # Errors
    /// If there is not one name for each column, and as [`Self::from_columns`].
    pub fn from_matrix<R: Dim, C: Dim, S: RawStorage<f64, R, C>>(
        names: impl IntoIterator<Item = impl Into<String>>,
        matrix: &Matrix<f64, R, C, S>,
    ) -> Result<Self> {
        TimeSeries::from_matrix(names, matrix).map(Self)
    }

    /// As [`TimeSeries::with_text_column`].
    ///
    /// # Errors
    /// If the name is taken or the length differs.
    pub fn with_text_column(
        self,
        name: impl Into<String>,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        self.0.with_text_column(name, cells).map(Self)
    }

    /// As [`TimeSeries::with_labels`].
    ///
    /// # Errors
    /// If the name is unknown, or a value that is not missing has no label.
    pub fn with_labels(
        self,
        name: &str,
        labels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        self.0.with_labels(name, labels).map(Self)
    }

    /// As [`TimeSeries::with_categorical`].
    ///
    /// # Errors
    /// If a name is unknown.
    pub fn with_categorical(
        self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        self.0.with_categorical(names).map(Self)
    }

    /// Attaches notices, which every result from this table then carries.
    #[must_use]
    pub fn with_notices(self, notices: impl IntoIterator<Item = Notice>) -> Self {
        Self(self.0.with_notices(notices))
    }

    /// The given rows alone, in the order given. A row may be repeated.
    ///
    /// # Errors
    /// If there is none, or one lies past the end.
    pub fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        let last = rows.iter().max().ok_or(Error::NoRows)?;
        Error::check_setting(*last < self.rows(), "row", last, "below the number of rows")?;
        let pick = |column: &[f64]| rows.iter().map(|&row| column[row]).collect();
        Ok(Self(TimeSeries { columns: self.columns().map(pick).collect(), ..self.0.clone() }))
    }

    /// The named columns alone, in the order given.
    ///
    /// # Errors
    /// If a name is unknown or repeated, or there is none.
    pub fn select(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.0.select(names).map(Self)
    }

    /// The columns' names, in order.
    pub fn names(&self) -> &[String] {
        self.0.names()
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.rows()
    }

    /// Each column's values, in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.0.columns()
    }

    /// The values of the column `name`.
    ///
    /// # Errors
    /// If there is no such column.
    pub fn column(&self, name: &str) -> Result<&[f64]> {
        self.0.column(name)
    }

    /// The position of the column `name`.
    ///
    /// # Errors
    /// If there is no such column.
    pub fn index_of(&self, name: &str) -> Result<usize> {
        self.0.index_of(name)
    }

    /// Whether the column `name` was declared categorical, or came from text.
    pub fn is_categorical(&self, name: &str) -> bool {
        self.0.is_categorical(name)
    }

    /// As [`TimeSeries::labels`].
    pub fn labels(&self, name: &str) -> &[String] {
        self.0.labels(name)
    }

    /// What was noticed while the table was read.
    pub fn notices(&self) -> &[Notice] {
        self.0.notices()
    }

    /// The same columns as a series, whose [`Window`](crate::Window) of depth 0 holds every row.
    pub fn as_series(&self) -> &TimeSeries {
        &self.0
    }
}

/// Forgets the order of the rows.
impl From<TimeSeries> for Table {
    fn from(series: TimeSeries) -> Self {
        Self(TimeSeries { starts: vec![0], step_seconds: None, ..series })
    }
}

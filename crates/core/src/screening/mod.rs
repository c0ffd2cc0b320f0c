//! Finds and handles faulty columns before a fit. `docs/screening.md` lists the rules.
//!
//! A sound log pays for a few vectorised passes and some small samples. Those decide whether a
//! costlier check has to run.

mod any_order;
mod column;
mod in_time;
mod rows;
mod sums;
mod table;

use self::column::Column;
pub use self::in_time::Integral;
use crate::numerics::Scale;
use crate::{Notice, Result, Run, Table, TimeSeries, Window};

/// A log made fit for a method: faulty values masked, useless columns set aside, and a notice for
/// each finding.
///
/// Every method screens its input unless told not to, so you need this only to look at the findings
/// without a fit, or in a method of your own.
///
/// ```
/// # use causalkin_core::{Control, NoticeKind, Screened, TimeSeries};
/// let speed: Vec<f64> = (0..100).map(|row| f64::from(row * row).sin()).collect();
/// let log = TimeSeries::from_columns([("speed", speed), ("volts", vec![24.0; 100])])?;
///
/// let screened = Screened::new(&log, &Control::default().start()?)?;
/// assert!(screened.in_use(0) && !screened.in_use(1));
/// assert_eq!(screened.series().notices()[0].kind, NoticeKind::Constant);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Screened {
    series: TimeSeries,
    scales: Vec<Scale>,
    periods: Vec<Option<f64>>,
    masked_levels: Vec<Option<f64>>,
    set_aside: Vec<usize>,
    integrals: Vec<Integral>,
}

impl Screened {
    /// Screens `log`. Only the columns whose values change are copied.
    ///
    /// # Errors
    /// If the run is cancelled or out of time.
    pub fn new(log: &TimeSeries, run: &Run) -> Result<Self> {
        let mut series = log.clone();
        let (mut columns, mut integrals) = in_time::screen(log, run)?;
        if let Some(clock) = columns.iter().position(|column| column.runs_backwards) {
            series.reverse(&log.names[clock]);
            (columns, integrals) = in_time::screen(&series, run)?;
        }
        Ok(Self::from_columns(series, columns, integrals))
    }

    /// Screens `table` by the checks that hold whatever the order of its rows. Every row is kept.
    ///
    /// ```
    /// # use causalkin_core::{Control, Screened, Table};
    /// let trial: Vec<f64> = (1..=100).map(f64::from).collect();
    /// let force: Vec<f64> = trial.iter().map(|trial| trial.sin()).collect();
    /// let grasps = Table::from_columns([("trial", trial), ("force", force)])?;
    ///
    /// let screened = Screened::of_table(&grasps, &Control::default().start()?)?;
    /// assert!(!screened.in_use(0) && screened.in_use(1));
    /// assert_eq!(screened.table().notices()[0].variables, ["trial"]);
    /// # Ok::<(), causalkin_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the run is cancelled or out of time.
    pub fn of_table(table: &Table, run: &Run) -> Result<Self> {
        let columns = table::screen(table.as_series(), run)?;
        Ok(Self::from_columns(table.as_series().clone(), columns, Vec::new()))
    }

    fn from_columns(
        mut series: TimeSeries,
        mut columns: Vec<Column>,
        integrals: Vec<Integral>,
    ) -> Self {
        series.notices.extend(notices(&series.names, &columns));
        let set_aside: Vec<_> = (0..columns.len()).filter(|&at| !columns[at].in_use).collect();
        if !set_aside.is_empty() {
            let blank = Column::new(vec![0.0; series.rows()].into());
            set_aside.iter().for_each(|&at| columns[at] = blank.clone());
        }
        let scales = columns.iter().map(|column| column.scale).collect();
        let periods = columns.iter().map(|column| column.period).collect();
        let masked_levels = columns.iter().map(|column| column.masked_level).collect();
        series.columns = columns.into_iter().map(|column| column.values).collect();
        Self { series, scales, periods, masked_levels, set_aside, integrals }
    }

    /// `log` as it is, for a fit with screening switched off.
    pub fn skipped(log: &TimeSeries) -> Self {
        let scales = log.columns().map(Scale::of).collect();
        let (periods, masked_levels, set_aside, integrals) = Default::default();
        Self { series: log.clone(), scales, periods, masked_levels, set_aside, integrals }
    }

    /// Puts a column that was set aside back as it is in `log`, the log that was screened. A
    /// short piece of a sound signal can look like a clock or a copy.
    pub fn readmit(&mut self, log: &TimeSeries, variable: usize) {
        self.set_aside.retain(|&other| other != variable);
        self.series.columns[variable] = log.columns[variable].clone();
        self.scales[variable] = Scale::of(&log.columns[variable]);
    }

    /// The cleaned log, with the notices. A column that was set aside keeps its place and holds 0.
    pub fn series(&self) -> &TimeSeries {
        &self.series
    }

    /// [`Self::series`] as a table, which shares its values.
    pub fn table(&self) -> Table {
        self.series.clone().into()
    }

    /// As [`Window::new`] on [`Self::series`], without another pass over the values.
    ///
    /// # Errors
    /// As [`Window::check_size`].
    pub fn window(&self, depth: usize) -> Result<Window<'_>> {
        Window::with_scales(&self.series, depth, || self.scales.clone(), &self.periods)
    }

    /// Whether the column at this index takes part in a fit, or else was set aside.
    pub fn in_use(&self, variable: usize) -> bool {
        self.set_aside.binary_search(&variable).is_err()
    }

    /// As [`Window::scale`].
    pub fn scale(&self, variable: usize) -> Scale {
        self.scales[variable]
    }

    /// As [`Window::period`].
    pub fn period(&self, variable: usize) -> Option<f64> {
        self.periods.get(variable).copied().flatten()
    }

    /// The far value that was masked in this column of a table, if it comes back and is no customary
    /// error code. It may be real, as a time limit is, so the outcome of a study keeps it.
    pub fn masked_level(&self, variable: usize) -> Option<f64> {
        self.masked_levels.get(variable).copied().flatten()
    }

    /// The columns that follow exactly from their own last value and other columns.
    pub fn integrals(&self) -> &[Integral] {
        &self.integrals
    }
}

/// One notice for each finding, naming all the columns that it was made on.
fn notices(names: &[String], columns: &[Column]) -> Vec<Notice> {
    let mut groups: Vec<(_, Vec<usize>)> = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        for finding in &column.findings {
            match groups.iter_mut().find(|(known, _)| *known == finding) {
                Some((_, members)) => members.push(index),
                None => groups.push((finding, vec![index])),
            }
        }
    }
    groups.into_iter().map(|(finding, members)| finding.notice(&members, names)).collect()
}

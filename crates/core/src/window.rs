//! The rows of a time series that have enough history, and lagged views of them.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::numerics::{Scale, vectorised};
use crate::row_set::RowSet;
use crate::{Error, Result, TimeSeries};

/// The most pairs of a variable and a lag in one fit. Their moment matrix takes 2 GiB.
const MAX_LAGGED_VARIABLES: usize = 16_384;
/// The fewest rows with a full history that a fit accepts.
const MIN_ROWS: usize = 10;

/// A variable, by column index, some steps in the past.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(clippy::exhaustive_structs, reason = "a column and a lag are all that it is")]
pub struct Lagged {
    /// The column's index.
    pub variable: usize,
    /// The number of steps back.
    pub lag: usize,
}

impl Lagged {
    /// Column `variable`, `lag` steps back.
    pub fn new(variable: usize, lag: usize) -> Self {
        Self { variable, lag }
    }

    /// The same variable, `steps` further back.
    #[must_use]
    pub fn earlier(self, steps: usize) -> Self {
        Self { lag: self.lag + steps, ..self }
    }
}

/// The rows of a log that have `depth` earlier rows in their own episode.
///
/// Methods that take a [`Lagged`] panic if it is not a column of the log or lies beyond the depth.
///
/// ```
/// # use causalkin_core::{Lagged, TimeSeries, Window};
/// let mut speed: Vec<f64> = (0..12).map(f64::from).collect();
/// speed[5] = f64::NAN;
/// let log = TimeSeries::from_columns([("speed", speed)])?;
///
/// let window = Window::new(&log, 1)?;
/// let (now, before) = (Lagged::new(0, 0), Lagged::new(0, 1));
/// assert_eq!(*window.complete_rows(&[now, before]), [1..5, 7..12]);
/// assert_eq!(window.complete_columns(&[now, before])[1][..5], [0.0, 1.0, 2.0, 3.0, 6.0]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Window<'a> {
    series: &'a TimeSeries,
    depth: usize,
    ranges: Vec<Range<usize>>,
    rows: RowSet,
    scales: Vec<Scale>,
    /// The full turn of each angle. Empty unless the log was screened.
    periods: &'a [Option<f64>],
    /// For each variable that has gaps, the rows where it is missing.
    gaps: Vec<Option<RowSet>>,
}

impl<'a> Window<'a> {
    /// The window of `series` in which lags up to `depth` can be read.
    ///
    /// # Errors
    /// As [`Self::check_size`].
    pub fn new(series: &'a TimeSeries, depth: usize) -> Result<Self> {
        Self::with_scales(series, depth, || series.columns().map(Scale::of).collect(), &[])
    }

    /// Checks that such a window can be made, without reading a value.
    ///
    /// # Errors
    /// [`Error::TooFewRows`] if it would have fewer than 10 rows, and [`Error::TooLarge`] if
    /// variables × (`depth` + 1) is above 16,384.
    pub fn check_size(series: &TimeSeries, depth: usize) -> Result<()> {
        Self::checked_ranges(series, depth).map(drop)
    }

    fn checked_ranges(series: &TimeSeries, depth: usize) -> Result<Vec<Range<usize>>> {
        let (variables, rows) = (series.names().len(), series.rows());
        let transposed = variables > rows;
        let ranges: Vec<_> = series
            .episodes()
            .map(|episode| episode.start.saturating_add(depth)..episode.end)
            .filter(|range| !range.is_empty())
            .collect();
        let usable = ranges.iter().map(Range::len).sum();
        if usable < MIN_ROWS {
            let needed = MIN_ROWS;
            return Err(Error::TooFewRows { rows, history: depth, usable, needed, transposed });
        }
        Self::check_width(series, depth).map(|()| ranges)
    }

    /// Checks the number of lagged variables alone, as for a log whose rows are yet to come.
    ///
    /// # Errors
    /// [`Error::TooLarge`], as in [`Self::check_size`].
    pub fn check_width(series: &TimeSeries, depth: usize) -> Result<()> {
        let (variables, limit) = (series.names().len(), MAX_LAGGED_VARIABLES);
        if variables.saturating_mul(depth.saturating_add(1)) > limit {
            let transposed = (2..variables).contains(&series.rows());
            return Err(Error::TooLarge { variables, depth, limit, transposed });
        }
        Ok(())
    }

    pub(crate) fn with_scales(
        series: &'a TimeSeries,
        depth: usize,
        scales: impl FnOnce() -> Vec<Scale>,
        periods: &'a [Option<f64>],
    ) -> Result<Self> {
        let ranges = Self::checked_ranges(series, depth)?;
        let scales = scales();
        let gaps = series.columns().zip(&scales);
        let gaps = gaps.map(|(column, scale)| scale.has_gaps().then(|| RowSet::missing(column)));
        let (gaps, rows) = (gaps.collect(), RowSet::from_ranges(series.rows(), &ranges));
        Ok(Self { series, depth, ranges, rows, scales, periods, gaps })
    }

    /// The log that the window looks at.
    pub fn series(&self) -> &'a TimeSeries {
        self.series
    }

    /// The largest lag that can be read.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The window's rows, as a range for each episode that is long enough.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.ranges
    }

    /// The number of rows in the window.
    pub fn rows(&self) -> usize {
        self.rows.count()
    }

    /// How to centre and scale a variable so that its squares neither overflow nor cancel.
    pub fn scale(&self, variable: usize) -> Scale {
        self.scales[variable]
    }

    /// The size of a full turn, if screening found the variable to be an angle that goes round.
    pub fn period(&self, variable: usize) -> Option<f64> {
        self.periods.get(variable).copied().flatten()
    }

    /// Whether a variable has a missing value anywhere.
    pub fn has_gaps(&self, variable: usize) -> bool {
        self.gaps[variable].is_some()
    }

    /// The window's rows at which none of `nodes` is missing.
    pub fn complete_rows(&self, nodes: &[Lagged]) -> Cow<'_, [Range<usize>]> {
        match self.incomplete_rows(nodes) {
            None => Cow::Borrowed(&self.ranges),
            Some(incomplete) => Cow::Owned(self.rows.without(&incomplete).ranges()),
        }
    }

    /// The values of `node` at `rows`, borrowed from the log if they are contiguous.
    pub fn values(&self, node: Lagged, rows: &[Range<usize>]) -> Cow<'a, [f64]> {
        match rows {
            [range] => Cow::Borrowed(self.slice(node, range)),
            _ => {
                rows.iter().map(|range| self.slice(node, range)).collect::<Vec<_>>().concat().into()
            }
        }
    }

    /// The values of each of `nodes` at their [`complete_rows`](Self::complete_rows).
    pub fn complete_columns(&self, nodes: &[Lagged]) -> Vec<Cow<'a, [f64]>> {
        let rows = self.complete_rows(nodes);
        nodes.iter().map(|&node| self.values(node, &rows)).collect()
    }

    /// Writes the value of `node` at each of `rows` to `out`, as its [`scale`](Self::scale) gives it.
    pub fn fill_scaled(&self, node: Lagged, rows: &[usize], out: &mut [f64]) {
        let (column, scale) = (&*self.series.columns[node.variable], self.scales[node.variable]);
        // Scattered rows are read one by one, but scaled in vectors.
        out.iter_mut().zip(rows).for_each(|(out, row)| *out = column[row - node.lag]);
        vectorised(
            #[inline(always)]
            || out[..rows.len()].iter_mut().for_each(|value| *value = scale.apply(*value)),
        );
    }

    /// A name for `node` in messages, such as `` `speed` at lag 2 ``.
    pub fn describe(&self, node: Lagged) -> String {
        format!("`{}` at lag {}", self.series.names[node.variable], node.lag)
    }

    pub(crate) fn slice(&self, node: Lagged, rows: &Range<usize>) -> &'a [f64] {
        &self.series.columns[node.variable][rows.start - node.lag..rows.end - node.lag]
    }

    pub(crate) fn row_set(&self) -> &RowSet {
        &self.rows
    }

    /// The rows of the log where a variable is missing, if there are any.
    pub(crate) fn gaps(&self, variable: usize) -> Option<&RowSet> {
        self.gaps[variable].as_ref()
    }

    /// The window's rows at which one of `nodes` is missing, or `None` if none has gaps.
    fn incomplete_rows(&self, nodes: &[Lagged]) -> Option<RowSet> {
        let mut incomplete = None;
        for node in nodes {
            if let Some(gaps) = &self.gaps[node.variable] {
                let empty = || RowSet::from_ranges(self.series.rows(), &[]);
                incomplete.get_or_insert_with(empty).add_delayed(gaps, node.lag);
            }
        }
        incomplete.map(|rows| rows.within(&self.rows))
    }
}

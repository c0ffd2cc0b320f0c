//! The one way in for files: its settings, and the choice of a format.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use causalkin_core::{CancelFlag, Control, Error, Result, Run, Table, TimeSeries};

use crate::{Problem, ReadError, Resampler};

/// The most columns in a file, or fields chosen from a bag.
pub(crate) const MAX_COLUMNS: usize = 100_000;

pub(crate) const MCAP_MAGIC: &[u8] = b"\x89MCAP0\r\n";

const CONVERT: &str = "convert it to an MCAP bag, with `ros2 bag convert` or `rosbags-convert`";

/// Files that users bring and that are not read: their first bytes, their name, and what to do.
const FOREIGN: [(&[u8], &str, &str); 6] = [
    (b"SQLite format 3", "an SQLite bag", CONVERT),
    (b"#ROSBAG", "a ROS 1 bag", CONVERT),
    (b"rosbag2_bagfile", "a bag's metadata", "give the folder that holds it"),
    (b"\x28\xb5\x2f\xfd", "a zstd archive", "unpack it first"),
    (b"\x1f\x8b", "a gzip archive", "unpack it first"),
    (b"PK\x03\x04", "a zip archive or a spreadsheet", "unpack it, or save it as CSV"),
];

/// Reads a CSV file or a ROS 2 MCAP bag as a time series.
///
/// Whatever it leaves out, repairs or assumes is in the series' notices.
///
/// ```
/// # #[cfg(feature = "csv")] {
/// # use causalkin_logs::LogReader;
/// let text = "Test drive\ntime;speed;brake\n0,0;1,5;False\n0,5;1,25;True\n";
/// let log = LogReader::new().time("time").read_csv(text.as_bytes())?;
/// assert_eq!(log.column("speed")?, [1.5, 1.25]);
/// assert_eq!(log.column("brake")?, [0.0, 1.0]);
/// assert_eq!(log.step_seconds(), Some(0.5));
/// # }
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[cfg_attr(not(feature = "csv"), allow(dead_code, reason = "some settings are only for CSV"))]
pub struct LogReader {
    pub(crate) columns: Vec<String>,
    pub(crate) time: Option<String>,
    pub(crate) episode: Option<String>,
    pub(crate) ignore_time: bool,
    pub(crate) decimal_comma: Option<bool>,
    pub(crate) resampler: Resampler,
    /// Set for the length of a call that reads a table.
    pub(crate) as_table: bool,
    control: Control,
}

impl LogReader {
    /// A reader of every numeric column.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads these columns alone, in this order. Default, and if there are none: all.
    /// A column of text that is named here is read as categorical.
    ///
    /// A bag's columns are named `/topic/field/path`, with `/0` for an array's element. A topic or
    /// a nested message stands for all the numbers in it.
    #[must_use]
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Takes a CSV file's times from this column: numbers, dates or times of day. See
    /// [`TimeSeries::with_time_column`] for their effect.
    ///
    /// Default: the time column of a PlotJuggler or `rostopic` export, or else a column of dates
    /// that are in order, or else none.
    #[must_use]
    pub fn time(self, column: impl Into<String>) -> Self {
        Self { time: Some(column.into()), ..self }
    }

    /// Starts a new episode wherever this column changes. In a CSV file it may hold text. Where it
    /// is empty, the episode goes on.
    #[must_use]
    pub fn episode(self, column: impl Into<String>) -> Self {
        Self { episode: Some(column.into()), ..self }
    }

    /// Looks for no time column, so that the rows of a CSV file stay as they are. Default false.
    #[must_use]
    pub fn ignore_time(self, ignore_time: bool) -> Self {
        Self { ignore_time, ..self }
    }

    /// Says whether `1,234` in a CSV file has a decimal comma. Default: the file's first rows tell.
    #[must_use]
    pub fn decimal_comma(self, comma: bool) -> Self {
        Self { decimal_comma: Some(comma), ..self }
    }

    /// Resamples to this many rows a second; see [`Resampler::rate`]. A CSV file needs a time
    /// column for it, and by default keeps its rows unless each holds only some of the signals or
    /// a column fills only every few rows.
    #[must_use]
    pub fn rate(self, hertz: f64) -> Self {
        Self { resampler: self.resampler.rate(hertz), ..self }
    }

    /// When resampling, holds a value for at most this long; see [`Resampler::max_age`]. A CSV
    /// file needs a time column for it.
    #[must_use]
    pub fn max_age(self, seconds: f64) -> Self {
        Self { resampler: self.resampler.max_age(seconds), ..self }
    }

    /// Uses at most this many threads, with the feature `parallel`. Default: all in the pool.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.control.threads = Some(threads);
        self
    }

    /// Fails with [`Error::DeadlineExceeded`] once reading has taken this long. Default: no deadline.
    #[must_use]
    pub fn deadline(mut self, limit: Duration) -> Self {
        self.control.deadline = Some(limit);
        self
    }

    /// Makes reading fail with [`Error::Cancelled`] once `flag` is raised.
    #[must_use]
    pub fn cancel_flag(mut self, flag: &CancelFlag) -> Self {
        self.control.cancel = Some(flag.clone());
        self
    }

    /// Reads a CSV file, an MCAP file or a bag's folder. The content decides which, not the name.
    ///
    /// # Errors
    /// [`Error::Read`] with a [`ReadError`], which names the file, the place and the cause. Also if
    /// a setting is out of range, or reading is cancelled or out of time.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<TimeSeries> {
        let path = path.as_ref();
        Ok(self.read_path(path, &self.start()?).map_err(|error| error.in_file(path))?)
    }

    /// Reads CSV from memory or from a stream.
    ///
    /// # Errors
    /// As [`Self::read`].
    #[cfg(feature = "csv")]
    pub fn read_csv(&self, source: impl Read + Send) -> Result<TimeSeries> {
        Ok(crate::csv::read(self, source, None, &self.start()?)?)
    }

    /// Reads a CSV file as a table: every row of data in order, with no regard to time.
    ///
    /// Columns of text become categorical. Free text, ids and dates are left out with a notice,
    /// unless [`Self::columns`] names them. A bag gives the rows that [`Self::read`] would.
    ///
    /// # Errors
    /// As [`Self::read`], and if `time` or `episode` is set.
    pub fn read_table(&self, path: impl AsRef<Path>) -> Result<Table> {
        self.for_table()?.read(path).map(Table::from)
    }

    /// As [`Self::read_table`], from memory or from a stream.
    ///
    /// ```
    /// # use causalkin_logs::LogReader;
    /// let text = "object,force,held\ncup,2.5,yes\nBox,4,no\nCup,3,yes\ncup,1,no\n";
    /// let grasps = LogReader::new().read_csv_table(text.as_bytes())?;
    /// assert_eq!(grasps.labels("object"), ["Box", "cup"]);
    /// assert_eq!(grasps.column("object")?, [1.0, 0.0, 1.0, 1.0]);
    /// assert_eq!(grasps.column("held")?, [1.0, 0.0, 1.0, 0.0]);
    /// # Ok::<(), causalkin_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Self::read_table`].
    #[cfg(feature = "csv")]
    pub fn read_csv_table(&self, source: impl Read + Send) -> Result<Table> {
        self.for_table()?.read_csv(source).map(Table::from)
    }

    fn for_table(&self) -> Result<Self> {
        let allowed = "left out for a table, whose rows have no order";
        for (name, column) in [("time", &self.time), ("episode", &self.episode)] {
            Error::check_setting(column.is_none(), name, column.as_deref().unwrap_or(""), allowed)?;
        }
        Ok(Self { as_table: true, ..self.clone() })
    }

    fn start(&self) -> Result<Run> {
        self.resampler.check()?;
        self.control.start()
    }

    fn read_path(&self, path: &Path, run: &Run) -> Result<TimeSeries, ReadError> {
        if path.is_dir() {
            return self.read_bag(path, run);
        }
        let mut file = File::open(path)?;
        let head = first_bytes(&mut file)?;
        if head.starts_with(MCAP_MAGIC) || path.extension().is_some_and(|end| end == "mcap") {
            return self.read_bag(path, run);
        }
        #[cfg(feature = "csv")]
        return crate::csv::read(self, head.chain(&file), Some(&file), run);
        #[cfg(not(feature = "csv"))]
        Err(Problem::Format { format: "not a bag", advice: "CSV needs the feature `csv`" }.into())
    }

    #[cfg(feature = "mcap")]
    fn read_bag(&self, path: &Path, run: &Run) -> Result<TimeSeries, ReadError> {
        crate::bag::read(self, path, run)
    }

    #[cfg(not(feature = "mcap"))]
    fn read_bag(&self, _: &Path, _: &Run) -> Result<TimeSeries, ReadError> {
        let advice = "bags need the feature `mcap`";
        Err(Problem::Format { format: "a bag or a folder", advice }.into())
    }
}

/// Enough of a file to tell its format. A known format that is not read is an error.
pub(crate) fn first_bytes(file: &mut File) -> Result<Vec<u8>, ReadError> {
    let mut head = Vec::new();
    file.take(16).read_to_end(&mut head)?;
    match FOREIGN.iter().find(|(magic, ..)| head.starts_with(magic)) {
        Some(&(_, format, advice)) => Err(Problem::Format { format, advice }.into()),
        None => Ok(head),
    }
}

use std::path::{Path, PathBuf};

use causalkin::prelude::*;
use clap::Args;

use crate::names::{listed, listed_columns};
use crate::options::Optional;

/// Which log to read, and how.
#[derive(Args, Clone)]
pub struct Input {
    /// A CSV file, a ROS 2 MCAP bag, or a bag's folder
    file: PathBuf,

    /// Use only these columns; a bag's are named /topic/field/path
    #[arg(long, value_name = "A,B", help_heading = "Input")]
    columns: Vec<String>,

    /// Logs: the column of time stamps; no lag reaches across a gap in it
    #[arg(long, value_name = "COL", help_heading = "Input")]
    time: Option<String>,

    /// Logs: the column that changes when a new episode starts; `effect` has --cluster instead
    #[arg(long, value_name = "COL", help_heading = "Input")]
    episode: Option<String>,

    /// Logs: a column that is an angle and wraps around; may be repeated
    #[arg(long, value_name = "COL", help_heading = "Input")]
    angle: Vec<String>,

    /// A column whose numbers are labels, such as a gear; may be repeated
    #[arg(long, value_name = "COL", help_heading = "Input")]
    categorical: Vec<String>,

    /// Resample to this many rows a second
    #[arg(long, value_name = "HZ", help_heading = "Input")]
    rate: Option<f64>,

    /// When resampling, hold a value for at most this long
    #[arg(long, value_name = "SECONDS", help_heading = "Input")]
    max_age: Option<f64>,

    /// Whether 1,234 has a decimal comma, if the file does not tell
    #[arg(long, value_name = "BOOL", help_heading = "Input")]
    decimal_comma: Option<bool>,

    /// What a command needs whether or not `columns` lists it.
    #[arg(skip)]
    needed: Vec<String>,
}

impl Input {
    pub fn check_not_overwritten_by(&self, output: &Path) -> Result<()> {
        match (output.canonicalize(), self.file.canonicalize()) {
            (Ok(written), Ok(read)) if written == read => {
                let path = output.display();
                Err(Error::custom(format!("{path} is the log itself; write to another path")))
            }
            _ => Ok(()),
        }
    }

    /// The same input, with `names` among its columns.
    pub fn with_columns(&self, names: &[&str]) -> Self {
        Self { needed: names.iter().map(|&name| name.into()).collect(), ..self.clone() }
    }

    pub fn read(&self, threads: Option<usize>) -> Result<TimeSeries> {
        let log = self.reader(threads).read(&self.file)?;
        self.check_text_was_read(&log, &listed(&self.categorical))?;
        let [angles, labels] =
            [&self.angle, &self.categorical].map(|names| spelled_out(names, &log));
        log.with_angles(angles)?.with_categorical(labels)
    }

    /// Says how to get at one of `names` that is in the file but not in `log`.
    pub fn check_text_was_read(&self, log: &TimeSeries, names: &[&str]) -> Result<()> {
        let unread = |name: &&str| log.index_of(name).is_err() && self.columns.is_empty();
        let noticed = || log.notices().iter().flat_map(|notice| &notice.variables);
        match names.iter().copied().filter(unread).find(|name| noticed().any(|it| it == name)) {
            Some(name) => Err(Error::custom(format!(
                "this column of text is read only if --columns lists it; add `{name}` there"
            ))),
            None => Ok(()),
        }
    }

    pub fn read_table(&self, threads: Option<usize>) -> Result<Table> {
        Error::check_setting(self.angle.is_empty(), "angle", &self.angle, "left out for a table")?;
        let table = self.reader(threads).read_table(&self.file)?;
        self.check_text_was_read(table.as_series(), &listed(&self.categorical))?;
        let labels = spelled_out(&self.categorical, table.as_series());
        table.with_categorical(labels)
    }

    fn reader(&self, threads: Option<usize>) -> LogReader {
        let mut columns = listed(&self.columns);
        for name in &self.needed {
            if !columns.is_empty() && !columns.contains(&name.as_str()) {
                columns.push(name);
            }
        }
        LogReader::new()
            .columns(columns)
            .set(self.time.as_ref(), LogReader::time)
            .set(self.episode.as_ref(), LogReader::episode)
            .set(self.rate, LogReader::rate)
            .set(self.max_age, LogReader::max_age)
            .set(self.decimal_comma, LogReader::decimal_comma)
            .set(threads, LogReader::threads)
    }
}

fn spelled_out(names: &[String], log: &TimeSeries) -> Vec<String> {
    listed_columns(names, log.names()).into_iter().map(String::from).collect()
}

use std::fmt;
use std::path::{Path, PathBuf};

use causalkin_core::Error;

/// Why a log could not be read, and where. It arrives inside [`Error::Read`]; see [`Self::of`].
///
/// ```
/// # use causalkin_logs::{LogReader, Problem, ReadError};
/// let error = LogReader::new().read("no/such/log.mcap").unwrap_err();
/// assert!(ReadError::of(&error).is_some_and(|cause| matches!(cause.problem, Problem::Io(_))));
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct ReadError {
    /// The file, unless the log came from memory.
    pub path: Option<PathBuf>,
    /// The line of a CSV file, counting from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub problem: Problem,
}

/// What is wrong with a log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Problem {
    #[error(transparent)]
    Io(std::io::Error),

    /// The file was read, but what it holds does not make the series that was asked for.
    #[error(transparent)]
    Series(Box<Error>),

    #[error("this is {format}; {advice}")]
    Format { format: &'static str, advice: &'static str },

    #[error("the limit of {limit} {what} is exceeded")]
    Limit { what: &'static str, limit: usize },

    #[error("no column holds numbers; fields must be separated by commas, semicolons or tabs")]
    NoNumbers,

    #[error("`{column}` is the {role} column, and no other is left as a signal; add more columns")]
    NoSignals { column: String, role: &'static str },

    #[error("the row has {found} fields but the header has {expected}")]
    FieldCount { found: usize, expected: usize },

    #[error(
        "the header returns with another column in the place of `{column}`; give joined files one \
         order of columns"
    )]
    Reordered { column: String },

    #[error("a quotation mark in this row is never closed")]
    OpenQuote,

    #[error("column `{column}` holds `{value}`, which is not {expected}")]
    Cell { column: String, value: String, expected: &'static str },

    #[error("`{value}` in column `{column}` is ambiguous: {advice}")]
    Ambiguous { column: String, value: String, advice: &'static str },

    #[error("the bag is damaged at byte {offset}: {cause}")]
    Damaged { offset: u64, cause: String },

    #[error("the topic `{topic}` cannot be read: {cause}")]
    Topic { topic: String, cause: String },
}

impl ReadError {
    /// The cause inside `error`, if it is an [`Error::Read`].
    pub fn of(error: &Error) -> Option<&Self> {
        match error {
            Error::Read(cause) => cause.downcast_ref(),
            _ => None,
        }
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.path.get_or_insert_with(|| path.into());
        self
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}, line {line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        self.problem.fmt(f)
    }
}

impl std::error::Error for ReadError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.problem.source()
    }
}

impl From<Problem> for ReadError {
    fn from(problem: Problem) -> Self {
        Self { path: None, line: None, problem }
    }
}

impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> Self {
        Problem::Io(error).into()
    }
}

impl From<Error> for ReadError {
    fn from(error: Error) -> Self {
        Problem::Series(Box::new(error)).into()
    }
}

/// Being stopped is no fault of the file, and looks the same as in a fit.
impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error.problem {
            Problem::Series(stop)
                if matches!(*stop, Self::Cancelled | Self::DeadlineExceeded { .. }) =>
            {
                *stop
            }
            _ => Self::Read(Box::new(error)),
        }
    }
}

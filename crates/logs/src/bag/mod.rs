use std::path::Path;

use causalkin_core::{Run, TimeSeries};

use crate::{LogReader, Problem, ReadError};

pub(crate) fn read(_: &LogReader, _: &Path, _: &Run) -> Result<TimeSeries, ReadError> {
    Err(Problem::Format { format: "a bag", advice: "export it as CSV" }.into())
}

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use causalkin::{Error, Result};

/// Prints to standard output. A reader that has left, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::custom(error)),
        _ => Ok(()),
    }
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text)
        .map_err(|error| Error::custom(format!("cannot write {}: {error}", path.display())))
}

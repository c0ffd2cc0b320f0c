//! A batch of a file that is read but not yet parsed.

use std::io::{self, ErrorKind, Read};

use super::at;
use crate::{Problem, ReadError};

/// Two batches and their numbers should fit the processor's last cache.
pub(super) const BATCH_BYTES: usize = 2 << 20;
const MAX_ROW_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Text {
    /// It keeps its length, so that it need not be zeroed before each read.
    buffer: Vec<u8>,
    filled: usize,
    pub ended: bool,
    /// Whether the file ended within a line. A line end was then added.
    pub lacks_line_end: bool,
}

impl Text {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    pub fn whole_lines(&self) -> &[u8] {
        // A last `\r` may be the first half of a line end.
        let settled = self.bytes().strip_suffix(b"\r").unwrap_or(self.bytes());
        &settled[..memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1)]
    }

    /// The lines that the file itself ends.
    pub fn closed_lines(&self) -> &[u8] {
        let own =
            &self.whole_lines()[..self.whole_lines().len() - usize::from(self.lacks_line_end)];
        &own[..memchr::memrchr2(b'\n', b'\r', own).map_or(0, |end| end + 1)]
    }

    /// Becomes the batch after `last`: its unfinished line, and more from `source`.
    pub fn follow(&mut self, last: &Self, source: &mut impl Read) -> io::Result<()> {
        let rest = &last.bytes()[last.whole_lines().len()..];
        self.buffer.resize(self.buffer.len().max(rest.len()), 0);
        self.buffer[..rest.len()].copy_from_slice(rest);
        (self.filled, self.ended) = (rest.len(), last.ended);
        self.fill(source, BATCH_BYTES)
    }

    /// Puts back the start of a row that the batch before could not finish.
    pub fn prepend(&mut self, start: &[u8]) {
        self.buffer.splice(..0, start.iter().copied());
        self.filled += start.len();
    }

    /// Refuses the row on `line` if it starts at `start` and is already too long.
    pub fn check_open_row(&self, start: usize, line: usize) -> Result<(), ReadError> {
        if self.filled - start > MAX_ROW_BYTES {
            let what = "bytes in a row (is a quotation mark left open?)";
            return Err(at(line, Problem::Limit { what, limit: MAX_ROW_BYTES }));
        }
        Ok(())
    }

    /// Reads so many `bytes` more.
    pub fn fill(&mut self, source: &mut impl Read, bytes: usize) -> io::Result<()> {
        let end = self.filled + bytes;
        while self.filled < end && !self.ended {
            self.read_some(source, end)?;
        }
        if self.ended && self.bytes().last().is_some_and(|&last| last != b'\n') {
            self.lacks_line_end = !self.bytes().ends_with(b"\r");
            self.buffer.insert(self.filled, b'\n');
            self.filled += 1;
        }
        Ok(())
    }

    fn read_some(&mut self, source: &mut impl Read, end: usize) -> io::Result<()> {
        if self.filled == self.buffer.len() {
            // In steps, so that a small file does not touch the memory of a whole batch.
            self.buffer.reserve_exact(end - self.filled);
            self.buffer.resize(end.min(self.filled + (64 << 10)), 0);
        }
        let end = end.min(self.buffer.len());
        match source.read(&mut self.buffer[self.filled..end]) {
            Ok(added) => (self.filled, self.ended) = (self.filled + added, added == 0),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

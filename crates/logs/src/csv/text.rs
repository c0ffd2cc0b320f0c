//! The part of a file that is read but not yet parsed.

use std::io::{ErrorKind, Read};

use super::at;
use crate::{Problem, ReadError};

/// The least and the most text that is read at a time.
const MIN_BATCH_BYTES: usize = 4 << 20;
const MAX_BATCH_BYTES: usize = 16 << 20;
const MAX_ROW_BYTES: usize = 16 << 20;

pub(super) struct Text<R> {
    source: R,
    /// It keeps its length, so that it need not be zeroed before each read.
    buffer: Vec<u8>,
    filled: usize,
    consumed: usize,
    pub ended: bool,
}

impl<R: Read> Text<R> {
    pub fn new(source: R) -> Self {
        let buffer = Vec::with_capacity(MIN_BATCH_BYTES);
        Self { source, buffer, filled: 0, consumed: 0, ended: false }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    pub fn whole_lines(&self) -> &[u8] {
        // A last `\r` may be the first half of a line end.
        let settled = self.bytes().strip_suffix(b"\r").unwrap_or(self.bytes());
        &settled[..memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1)]
    }

    /// Forgets the first `count` bytes.
    pub fn consume(&mut self, count: usize) {
        self.buffer.copy_within(count..self.filled, 0);
        self.filled -= count;
        self.consumed = self.consumed.saturating_add(count);
    }

    /// Reads on, because the row that starts on `line` is not yet whole.
    pub fn fill(&mut self, line: usize) -> Result<(), ReadError> {
        if self.filled > MAX_ROW_BYTES {
            let what = "bytes in a row (is a quotation mark left open?)";
            return Err(at(line, Problem::Limit { what, limit: MAX_ROW_BYTES }));
        }
        // Threads sleep during a read and are slow to spread over the cores again. So batches grow,
        // as far as their memory is small beside the result's.
        let end = self.filled + (self.consumed / 8).clamp(MIN_BATCH_BYTES, MAX_BATCH_BYTES);
        while self.filled < end && !self.ended {
            self.read_some(end)?;
        }
        if self.ended && self.bytes().last().is_some_and(|&last| last != b'\n') {
            self.buffer.insert(self.filled, b'\n');
            self.filled += 1;
        }
        Ok(())
    }

    fn read_some(&mut self, end: usize) -> std::io::Result<()> {
        if self.filled == self.buffer.len() {
            // In steps, so that a small file does not pay for a whole batch.
            self.buffer.resize(end.min(self.filled + (64 << 10)), 0);
        }
        let end = end.min(self.buffer.len());
        match self.source.read(&mut self.buffer[self.filled..end]) {
            Ok(added) => (self.filled, self.ended) = (self.filled + added, added == 0),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

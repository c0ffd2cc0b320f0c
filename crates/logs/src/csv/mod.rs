//! CSV as people save it: the first rows give a layout, the rest is parsed a batch at a time, and
//! the table becomes a series.

mod cell;
mod date;
mod digits;
mod fields;
mod layout;
mod roles;
mod series;
mod table;

use std::io::Read;

use causalkin_core::{Run, TimeSeries};
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::{layout::Layout, roles::Roles, table::Table};
use crate::{LogReader, Problem, ReadError};

/// The text that is held at a time.
const BATCH_BYTES: usize = 4 << 20;
/// The text that one thread parses at a time. Its values fit the processor's cache.
const PIECE_BYTES: usize = 128 << 10;
const MAX_ROW_BYTES: usize = 16 << 20;

/// `size` is the length of `source` in bytes, or 0 if that is unknown.
pub(crate) fn read(
    settings: &LogReader,
    source: impl Read,
    size: u64,
    run: &Run,
) -> Result<TimeSeries, ReadError> {
    let source = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut text = Text { source, bytes: Vec::with_capacity(BATCH_BYTES), ended: false };
    // The layout needs a few rows, however wide they are.
    while !text.ended && memchr::memchr2_iter(b'\n', b'\r', &text.bytes).nth(8).is_none() {
        text.fill(1)?;
    }
    let layout = Layout::detect(text.whole_lines(), settings.decimal_comma)?;
    let roles = Roles::assign(&layout, settings)?;
    let mut table = Table::new(&roles, layout.lines);
    if !text.ended {
        // Columns that grow by doubling are copied again and again.
        let rows = Table::most_rows(&text.bytes, &roles) as f64;
        table.reserve((1.05 * rows * size as f64 / text.bytes.len() as f64) as usize, &roles);
    }
    let mut used = layout.bytes;
    loop {
        used += parse_batch(&text.whole_lines()[used..], &layout, &roles, &mut table, run)?;
        if text.ended && used == text.bytes.len() {
            return series::build(table, &layout, &roles, settings);
        }
        if text.ended {
            return Err(at(table.lines + 1, Problem::OpenQuote));
        }
        text.bytes.drain(..std::mem::take(&mut used));
        text.fill(table.lines + 1)?;
    }
}

/// The part of a file that is read but not yet parsed.
struct Text<R> {
    source: R,
    bytes: Vec<u8>,
    ended: bool,
}

impl<R: Read> Text<R> {
    /// Reads on, because the row that starts on `line` is not yet whole.
    fn fill(&mut self, line: usize) -> Result<(), ReadError> {
        if self.bytes.len() > MAX_ROW_BYTES {
            let what = "bytes in a row (is a quotation mark left open?)";
            return Err(at(line, Problem::Limit { what, limit: MAX_ROW_BYTES }));
        }
        let added = self.source.by_ref().take(BATCH_BYTES as u64).read_to_end(&mut self.bytes)?;
        self.ended = added < BATCH_BYTES;
        if self.ended && self.bytes.last().is_some_and(|&last| last != b'\n') {
            self.bytes.push(b'\n');
        }
        Ok(())
    }

    fn whole_lines(&self) -> &[u8] {
        // A last `\r` may be the first half of a line end.
        let settled = self.bytes.strip_suffix(b"\r").unwrap_or(&self.bytes);
        &settled[..memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1)]
    }
}

/// Adds the rows of `text` to `table`. Returns the bytes used: all, unless a quotation is open.
fn parse_batch(
    text: &[u8],
    layout: &Layout,
    roles: &Roles,
    table: &mut Table,
    run: &Run,
) -> Result<usize, ReadError> {
    let pieces = pieces(text);
    let parsed = run.map(None, pieces.len(), 4 * text.len(), |index| {
        Ok(Table::parse(pieces[index], layout, roles))
    })?;
    let (mut tables, mut lines, mut used) = (Vec::new(), table.lines, 0);
    for piece in parsed {
        let (rows, bytes) = piece.map_err(|(line, problem)| at(lines + line, problem))?;
        lines += rows.lines;
        used += bytes;
        tables.push(rows);
    }
    table.append(&mut tables, run)?;
    Ok(used)
}

/// Cuts `text` between rows. A line end may lie inside a quotation, so text with one stays whole.
fn pieces(mut text: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    if memchr::memchr(b'"', text).is_none() {
        while let Some(end) = text.get(PIECE_BYTES..).and_then(|rest| memchr::memchr(b'\n', rest)) {
            let (piece, rest) = text.split_at(PIECE_BYTES + end + 1);
            pieces.push(piece);
            text = rest;
        }
    }
    pieces.push(text);
    pieces
}

fn at(line: usize, problem: Problem) -> ReadError {
    ReadError { path: None, line: Some(line), problem }
}

//! CSV as people save it: the first rows give a layout, the rest is parsed a batch at a time, and
//! the table becomes a series.

mod block;
mod cell;
mod column;
mod date;
mod digits;
mod fields;
mod layout;
mod oddity;
mod roles;
mod rounding;
mod series;
mod table;
mod text;

use std::io::Read;
use std::sync::{Mutex, PoisonError};

use causalkin_core::{Run, TimeSeries};
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::{layout::Layout, roles::Roles, table::Table, text::Text};
use crate::{LogReader, Problem, ReadError};

/// The text that one thread parses at a time. Its values fit the processor's cache.
const PIECE_BYTES: usize = 128 << 10;

/// `size` is the length of `source` in bytes, or 0 if that is unknown.
pub(crate) fn read(
    settings: &LogReader,
    source: impl Read,
    size: u64,
    run: &Run,
) -> Result<TimeSeries, ReadError> {
    let source = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut text = Text::new(source);
    // The layout needs a few rows, however wide they are.
    while !text.ended && memchr::memchr2_iter(b'\n', b'\r', text.bytes()).nth(8).is_none() {
        text.fill(1)?;
    }
    let layout = Layout::detect(text.whole_lines(), settings.decimal_comma)?;
    let roles = Roles::assign(&layout, settings)?;
    let mut table = Table::new(&roles, layout.lines);
    if !text.ended {
        // Columns that grow by doubling are copied again and again.
        let rows = Table::most_rows(text.bytes(), &roles) as f64;
        table.reserve((1.05 * rows * size as f64 / text.bytes().len() as f64) as usize, &roles);
    }
    let (mut used, mut scratch) = (layout.bytes, Vec::new());
    loop {
        used += parse_batch(
            &text.whole_lines()[used..],
            (&layout, &roles),
            &mut table,
            &mut scratch,
            run,
        )?;
        if text.ended && used == text.bytes().len() {
            return series::build(table, &layout, &roles, settings);
        }
        if text.ended {
            return Err(at(table.lines + 1, Problem::OpenQuote));
        }
        text.consume(std::mem::take(&mut used));
        text.fill(table.lines + 1)?;
    }
}

/// Adds the rows of `text` to `table`. Returns the bytes used: all, unless a quotation is open.
///
/// `scratch` holds empty tables, whose memory serves batch after batch.
fn parse_batch(
    text: &[u8],
    (layout, roles): (&Layout, &Roles),
    table: &mut Table,
    scratch: &mut Vec<Table>,
    run: &Run,
) -> Result<usize, ReadError> {
    let (mut pieces, mut used) = (pieces(text), 0);
    loop {
        scratch.resize_with(pieces.len(), || Table::new(roles, 0));
        let parse = |index: usize, rows: &mut Table| rows.parse(pieces[index], layout, roles);
        let parsed = map_mut(run, scratch, 4 * text.len(), parse)?;
        let (mut lines, mut sound) = (table.lines, 0);
        for (result, piece) in parsed.into_iter().zip(&pieces) {
            let bytes = result.map_err(|(line, problem)| at(lines + line, problem))?;
            (used, lines, sound) = (used + bytes, lines + scratch[sound].lines, sound + 1);
            if bytes < piece.len() {
                break;
            }
        }
        scratch.truncate(sound);
        table.append(scratch, run)?;
        if sound == pieces.len() {
            return Ok(used);
        }
        // A cut fell inside a quotation, so the pieces after it were misread.
        pieces = vec![&text[used..]];
    }
}

/// Cuts `text` after line ends, which nearly always end rows.
fn pieces(mut text: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while let Some(end) = text.get(PIECE_BYTES..).and_then(|rest| memchr::memchr(b'\n', rest)) {
        let (piece, rest) = text.split_at(PIECE_BYTES + end + 1);
        pieces.push(piece);
        text = rest;
    }
    pieces.push(text);
    pieces
}

/// As [`Run::map`], where each step may change its own one of `items`.
fn map_mut<I: Send, T: Send>(
    run: &Run,
    items: &mut [I],
    cost: usize,
    step: impl Fn(usize, &mut I) -> T + Sync,
) -> causalkin_core::Result<Vec<T>> {
    let items: Vec<_> = items.iter_mut().map(Mutex::new).collect();
    run.map(None, items.len(), cost, |index| {
        Ok(step(index, &mut items[index].lock().unwrap_or_else(PoisonError::into_inner)))
    })
}

fn at(line: usize, problem: Problem) -> ReadError {
    ReadError { path: None, line: Some(line), problem }
}

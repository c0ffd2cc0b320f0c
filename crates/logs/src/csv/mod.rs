//! CSV as people save it: the first rows give a layout, the rest is parsed a batch at a time, and
//! the table becomes a series.

mod batch;
mod block;
mod cell;
mod column;
mod date;
mod digits;
mod extent;
mod fields;
mod last_line;
mod layout;
mod oddity;
mod roles;
mod room;
mod rounding;
mod series;
mod short;
mod signals;
mod table;
mod text;
mod words;

use std::fs::File;
use std::io::Read;

use causalkin_core::{Notice, Run, TimeSeries};
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::{
    batch::BatchParser,
    extent::Extent,
    layout::Layout,
    roles::Roles,
    table::Table,
    text::{BATCH_BYTES, Text},
};
use crate::{LogReader, Problem, ReadError};

/// `file` is what `source` reads, if that is a file.
pub(crate) fn read(
    settings: &LogReader,
    source: impl Read + Send,
    file: Option<&File>,
    run: &Run,
) -> Result<TimeSeries, ReadError> {
    let mut source =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut large_file = file.filter(|file| extent::is_large(file));
    // A small file is best parsed at once, so that its columns never have to grow.
    let first_bytes = if large_file.is_some() { BATCH_BYTES } else { 2 * BATCH_BYTES };
    let mut text = Text::default();
    // The layout needs a few rows, however wide they are.
    while !text.ended && memchr::memchr2_iter(b'\n', b'\r', text.bytes()).nth(8).is_none() {
        text.fill(&mut source, first_bytes)?;
        text.check_open_row(0, 1)?;
    }
    let layout = Layout::detect(text.whole_lines(), settings.decimal_comma)?;
    let roles = Roles::assign(&layout, settings)?;
    let mut table = Table::new(&roles, layout.lines);
    let (mut parser, mut used) = (BatchParser::new(&layout, &roles, run), layout.bytes);
    let mut next = Text::default();
    loop {
        let mut read = Ok(());
        // At the end, `next` keeps the batch before this one.
        let read_ahead = &mut || {
            if !text.ended {
                read = next.follow(&text, &mut source);
            }
        };
        let lines = text.closed_lines().get(used..).unwrap_or_default();
        let parsed = parser.parse(lines, &mut table, read_ahead)?;
        used += parsed;
        text.check_open_row(used, table.lines + 1)?;
        if text.ended {
            let notice = read_rest([&next, &text], used, &layout, &mut parser, &mut table)?;
            return series::build(table, &layout, &roles, settings, notice);
        }
        if let Some(file) = large_file.take()
            && let Some(extent) = Extent::of(file, &lines[..parsed], table.rows, &layout)?
        {
            table.reserve(extent, &roles);
        }
        read?;
        next.prepend(&text.whole_lines()[std::mem::take(&mut used)..]);
        std::mem::swap(&mut text, &mut next);
    }
}

/// Adds the row that follows the `used` bytes of the last batch, if there is one, or gives a notice
/// that it was cut short.
fn read_rest(
    [before, text]: [&Text; 2],
    used: usize,
    layout: &Layout,
    parser: &mut BatchParser,
    table: &mut Table,
) -> Result<Option<Notice>, ReadError> {
    let (above, row) = text.bytes().split_at(used);
    if row.is_empty() {
        Ok(None)
    } else if text.lacks_line_end && last_line::is_cut([above, before.whole_lines()], row, layout) {
        Ok(Some(last_line::notice(table.lines + 1)))
    } else if parser.parse(row, table, &mut || ())? < row.len() {
        Err(at(table.lines + 1, Problem::OpenQuote))
    } else {
        Ok(None)
    }
}

fn at(line: usize, problem: Problem) -> ReadError {
    ReadError { path: None, line: Some(line), problem }
}

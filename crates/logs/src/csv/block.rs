//! Some rows cut into cells, so that they can be read a column at a time.
//!
//! The cells of a column resemble each other, which lets the processor predict its branches.

use std::ops::Range;

use causalkin_core::numerics::vectorised;

use super::fields::{Fields, first_line};
use super::layout::{Layout, is_comment};
use super::oddity::{Oddity, displaced_name, is_commented_header};
use super::roles::Roles;
use crate::Problem;

/// The text of so many rows stays in the processor's nearest cache from one column to the next.
const MAX_ROWS: usize = 128;

pub(super) struct Block<'a> {
    fields: Fields<'a>,
    pub rows: Vec<Row>,
    /// For each row, where each cell starts, and where one more would.
    starts: Vec<u32>,
    layout: &'a Layout,
    roles: &'a Roles,
    /// The bytes and the lines that were cut so far, in this block or before it.
    pub bytes: usize,
    pub lines: usize,
}

pub(super) struct Row {
    line: usize,
    /// The first cells that fit an oddity.
    odd_cells: usize,
    pub oddity: Option<Oddity>,
}

impl<'a> Block<'a> {
    pub fn new(text: &'a [u8], layout: &'a Layout, roles: &'a Roles) -> Self {
        let fields = Fields::new(text, layout.separator);
        Self { fields, rows: Vec::new(), starts: Vec::new(), layout, roles, bytes: 0, lines: 0 }
    }

    /// Moves on to the next rows. False if there are none, or only one with an open quotation.
    pub fn advance(&mut self) -> Result<bool, Problem> {
        // For the instructions that count and find bits.
        vectorised(
            #[inline(always)]
            || self.cut_rows(),
        )
    }

    #[inline(always)]
    fn cut_rows(&mut self) -> Result<bool, Problem> {
        self.rows.clear();
        self.starts.clear();
        while self.rows.len() < MAX_ROWS && !self.fields.rest().is_empty() {
            if holds_no_row(self.fields.rest(), self.layout) {
                if is_commented_header(self.fields.rest(), self.layout) {
                    self.fields.skip_comment_mark();
                } else {
                    self.fields.skip_line();
                }
            } else if !self.push_row()? {
                break;
            }
            (self.bytes, self.lines) = (self.fields.position(), self.fields.lines);
        }
        Ok(!self.rows.is_empty())
    }

    /// The text that the rows lie in.
    pub fn text(&self) -> &'a [u8] {
        self.fields.source
    }

    /// Where the cells of `column` lie.
    pub fn places(&self, column: usize) -> impl ExactSizeIterator<Item = Range<u32>> {
        let rows = self.starts.chunks_exact(self.layout.names.len() + 1);
        rows.map(move |starts| place(starts, column))
    }

    #[inline(always)]
    pub fn place(&self, row: usize, column: usize) -> Range<u32> {
        place(&self.starts[row * (self.layout.names.len() + 1)..], column)
    }

    /// A cell without its quotes and padding, and its line if text in it counts against its column.
    #[inline]
    pub fn cell(&mut self, row: usize, column: usize) -> (&[u8], Option<usize>) {
        let Row { line, odd_cells, .. } = self.rows[row];
        (self.fields.cell(self.place(row, column)), (column >= odd_cells).then_some(line))
    }

    /// Cuts one row. False if the text ends inside a quotation.
    #[inline(always)]
    fn push_row(&mut self) -> Result<bool, Problem> {
        let (first, expected) = (self.starts.len(), self.layout.names.len());
        if !self.fields.row(&mut self.starts) {
            // Its cells so far must not pass for a row.
            self.starts.truncate(first);
            return Ok(false);
        }
        let starts = &self.starts[first..];
        let found = starts.len() - 1;
        let is_filled = |column| !self.fields.cell(place(starts, column)).is_empty();
        if found < expected || (expected..found).any(is_filled) {
            return Err(Problem::FieldCount { found, expected });
        }
        let cells = (0..found).map(|column| place(starts, column));
        let (mut oddity, mut odd_cells) = (None, 0);
        if Oddity::may_start(&self.fields.source[self.bytes..], self.layout) {
            let Self { fields, layout, roles, .. } = self;
            (oddity, odd_cells) = Oddity::of_row(cells.clone(), fields, layout, roles);
            if let Some(name) =
                oddity.is_none().then(|| displaced_name(cells, fields, layout)).flatten()
            {
                return Err(Problem::Reordered { column: name.clone() });
            }
        }
        self.rows.push(Row { line: self.lines + 1, odd_cells, oddity });
        self.starts.truncate(first + expected + 1);
        Ok(true)
    }
}

#[inline(always)]
fn place(starts: &[u32], column: usize) -> Range<u32> {
    starts[column]..starts[column + 1] - 1
}

/// Whether the first line of `text` is a comment or blank.
#[inline(always)]
pub(super) fn holds_no_row(text: &[u8], layout: &Layout) -> bool {
    is_comment(text, || !first_line(text).contains(&layout.separator))
        || (text.first().is_some_and(u8::is_ascii_whitespace) && is_blank(text, layout))
}

/// Whether the first line of `text` holds padding alone, or fewer separators than a row.
fn is_blank(text: &[u8], layout: &Layout) -> bool {
    let line = first_line(text);
    let tabs = line.iter().filter(|&&byte| byte == b'\t' && layout.separator == b'\t');
    line.trim_ascii().is_empty() && tabs.count() + 1 < layout.names.len().max(2)
}

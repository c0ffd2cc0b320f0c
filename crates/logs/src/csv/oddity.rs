//! Rows that have the shape of data and hold none.

use std::ops::Range;

use super::fields::{Fields, first_line, written};
use super::layout::Layout;
use super::roles::{Role, Roles};

/// The first cells of a row that sums up the rows above it.
const SUMMARIES: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
/// So many words of a row are sought among all the names, which may be very many.
const NAMES_TRIED: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Oddity {
    /// Separators alone: a spacer, or a step at which every signal is missing.
    Empty,
    /// The header again, as where files were joined.
    Header,
    Summary,
}

impl Oddity {
    /// Whether the row that starts `text` deserves a closer look. Nearly all start with a number.
    #[inline(always)]
    pub fn may_start(text: &[u8], layout: &Layout) -> bool {
        let starts_header = || layout.header.first().and_then(|name| name.as_bytes().first());
        !matches!(text.first(), Some(b'0'..=b'9' | b'-')) || text.first() == starts_header()
    }

    /// What all the `cells` of a row agree that it is, and how many do before one disagrees.
    pub fn of_row(
        cells: impl Iterator<Item = Range<u32>>,
        fields: &mut Fields,
        layout: &Layout,
        roles: &Roles,
    ) -> (Option<Self>, usize) {
        let (mut oddity, mut column) = (None, 0);
        for place in cells {
            let unpadded = written(fields.source, &place).trim_ascii();
            let cell = fields.cell(place);
            // Where names are numbers, a row of data may equal them.
            let is_data = || {
                matches!(roles.of_column.get(column), Some(Role::Numbers | Role::NumbersOrWords))
                    && layout.decimal.bare_number(unpadded).is_some()
            };
            let name = layout.header.get(column);
            let repeats_name = name.is_some_and(|name| layout.spells(name, cell)) && !is_data();
            oddity = Self::after(cell, column, oddity, repeats_name);
            if oddity.is_none() {
                break;
            }
            column += 1;
        }
        (oddity, column)
    }

    /// What a row is after its cell in `column`, if it was `so_far` before.
    #[inline]
    fn after(cell: &[u8], column: usize, so_far: Option<Self>, repeats_name: bool) -> Option<Self> {
        let may_be = |kind| column == 0 || so_far == Some(kind);
        if cell.is_empty() && may_be(Self::Empty) {
            Some(Self::Empty)
        } else if (may_be(Self::Header) || may_be(Self::Empty)) && repeats_name {
            Some(Self::Header)
        } else if so_far == Some(Self::Summary) || (column == 0 && sums_up(cell)) {
            Some(Self::Summary)
        } else {
            None
        }
    }
}

/// Whether the first line of `text` is a comment of the kind that the header is: a name for each column.
pub(super) fn is_commented_header(text: &[u8], layout: &Layout) -> bool {
    let line = text.strip_prefix(b"# ").filter(|_| layout.header_is_comment).map(first_line);
    line.is_some_and(|line| {
        let cells = line.split(|&byte| byte == layout.separator).map(<[u8]>::trim_ascii);
        let cells = cells.filter(|cell| !cell.is_empty());
        let is_known = |cell| layout.header.iter().any(|name| layout.spells(name, cell));
        cells.clone().count() == layout.names.len() && cells.take(NAMES_TRIED).all(is_known)
    })
}

/// The name of a column of numbers over which a header stands with another of the file's names.
pub(super) fn displaced_name<'a>(
    cells: impl Iterator<Item = Range<u32>>,
    fields: &mut Fields,
    layout: &'a Layout,
) -> Option<&'a String> {
    let over_numbers = cells.enumerate().filter(|it| layout.has_numbers.get(it.0) == Some(&true));
    let mut tries = 0..NAMES_TRIED;
    for (column, place) in over_numbers {
        let (own, cell) = (layout.header.get(column)?, fields.cell(place));
        // A row of data shows itself at its first number.
        if cell.is_empty() || layout.decimal.value(cell).is_some() {
            return None;
        } else if !layout.spells(own, cell) {
            tries.next()?;
            if layout.header.iter().any(|name| layout.spells(name, cell)) {
                return Some(own);
            }
        }
    }
    None
}

#[inline]
pub(super) fn sums_up(cell: &[u8]) -> bool {
    let word = cell.strip_suffix(b":").unwrap_or(cell);
    word.first().is_some_and(u8::is_ascii_alphabetic)
        && SUMMARIES.iter().any(|summary| summary.as_bytes().eq_ignore_ascii_case(word))
}

//! A last row without a line end, which a loss of power may have cut short.

use causalkin_core::{Notice, NoticeKind};

use super::block::holds_no_row;
use super::fields::Fields;
use super::layout::Layout;
use super::oddity::sums_up;

/// The least and the most rows that show how the last column is written.
const WITNESSES: (usize, usize) = (8, 200);

/// The lines before a row: those of its own batch, and those of the batch before.
type Above<'a> = [&'a [u8]; 2];

/// Whether `row`, which follows the lines `above`, shows that it was cut. Many sound files lack
/// their last line end too, so that alone is no sign.
pub(super) fn is_cut(above: Above, row: &[u8], layout: &Layout) -> bool {
    // A file system may have grown the file and not yet filled it.
    if row.ends_with(b"\0\n") {
        return true;
    } else if holds_no_row(row, layout) {
        return false;
    }
    let (mut fields, mut starts) = (Fields::new(row, layout.separator), Vec::new());
    if !fields.row(&mut starts) {
        // Over several lines, it is more likely a stray mark that has swallowed rows.
        return memchr::memchr2_iter(b'\n', b'\r', row).count() == 1;
    }
    let is_summary = sums_up(fields.cell(0..starts[1] - 1));
    starts.len() <= layout.names.len()
        || (!is_summary
            && (ends_early(above, row, layout) || lacks_last_separator(above, row, layout)))
}

pub(super) fn notice(line: usize) -> Notice {
    let message =
        format!("line {line} is cut short, as after a loss of power; the rows before it were read");
    Notice::general(NoticeKind::Damaged, message)
}

/// Whether the last cell of `row` is shorter than the program that wrote `above` makes it.
fn ends_early(above: Above, row: &[u8], layout: &Layout) -> bool {
    let cells = witnesses(above).map(|line| last_cell(line, layout.separator));
    let (numbers, others): (Vec<_>, Vec<_>) = cells.partition(|cell| has_digits(cell));
    let is_always_filled = || others.iter().all(|cell| !matches!(cell, [] | [b'-']));
    numbers.len() >= WITNESSES.0
        && match last_cell(row, layout.separator) {
            [] | [b'-'] => is_always_filled(),
            cell => has_digits(cell) && lacks_decimals(cell, &numbers),
        }
}

/// Whether the lines `above` close with a separator, which `row` has not reached.
fn lacks_last_separator(above: Above, row: &[u8], layout: &Layout) -> bool {
    let separators = |line: &[u8]| memchr::memchr_iter(layout.separator, line).count();
    let goes_further =
        |line: &[u8]| line.ends_with(&[layout.separator]) && separators(line) > separators(row);
    witnesses(above).take_while(|line| goes_further(line)).count() >= WITNESSES.0
}

/// The last lines `above`, from the bottom up.
fn witnesses(above: Above<'_>) -> impl Iterator<Item = &[u8]> {
    let lines = above.into_iter().flat_map(|lines| lines.rsplit(|byte| b"\n\r".contains(byte)));
    lines.filter(|line| !line.is_empty()).take(WITNESSES.1)
}

fn lacks_decimals(cell: &[u8], numbers: &[&[u8]]) -> bool {
    let found = decimals(cell).len();
    let usual = numbers.iter().map(|number| decimals(number).len()).min().unwrap_or(0);
    // A program that writes a 0 last has a fixed number of decimals, or a least one.
    let is_padded = numbers.iter().any(|number| {
        let mut parts = decimals(number).split(|byte| b"eE".contains(byte));
        parts.next().is_some_and(|digits| digits.ends_with(b"0"))
    });
    // Others drop zeros, but hardly this many.
    found < usual && (is_padded || found + 8 < usual)
}

fn has_digits(cell: &[u8]) -> bool {
    cell.iter().any(u8::is_ascii_digit)
}

fn last_cell(line: &[u8], separator: u8) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.rsplit(|&byte| byte == separator).next().unwrap_or(line).trim_ascii()
}

/// What follows the decimal mark of `cell`.
fn decimals(cell: &[u8]) -> &[u8] {
    memchr::memrchr2(b'.', b',', cell).map_or(&[], |mark| &cell[mark + 1..])
}

//! What the first rows of a file show: its separator, its header and its decimal mark.

use std::collections::HashSet;

use causalkin_core::wording::listing;
use causalkin_core::{Error, Notice, NoticeKind};

use super::cell::{Decimal, spelled_number};
use super::{at, date, fields::Fields};
use crate::reader::MAX_COLUMNS;
use crate::{Problem, ReadError};

/// In order of preference: a comma may also be a decimal mark.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// So many rows of one width in succession are the table, and no longer its title.
const STEADY_ROWS: usize = 24;
const MAX_SAMPLED_ROWS: usize = 256;

pub(super) struct Layout {
    pub separator: u8,
    pub decimal: Decimal,
    /// A distinct name for each column.
    pub names: Vec<String>,
    /// The header's cells, or none.
    pub header: Vec<String>,
    /// Whether it starts with `# `, as NumPy's does.
    pub header_is_comment: bool,
    /// Whether no two of its cells differ only in letter case.
    ignores_case: bool,
    /// For each column, whether the sample has a number in it.
    pub has_numbers: Vec<bool>,
    /// The first rows of data.
    pub sample: Vec<Row>,
    /// The bytes and the lines above the first row of data.
    pub bytes: usize,
    pub lines: usize,
    pub notices: Vec<Notice>,
}

pub(super) struct Row {
    cells: Vec<(String, Kind)>,
    /// The bytes and the lines up to the end of this row.
    bytes: usize,
    lines: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Missing,
    Number,
    Date,
    Text,
}

impl Layout {
    pub fn detect(text: &[u8], decimal_comma: Option<bool>) -> Result<Self, ReadError> {
        let (separator, mut rows) = split(text)?;
        let header = find_header(&rows);
        let above = header.map_or(0, |index| index + 1 + unit_rows(&rows[index + 1..]));
        let mut sample = rows.split_off(above);
        sample.retain(|row| !row.is_comment());
        let mut notices = Vec::from_iter((above > 1).then(|| title_notice(&rows, header)));
        let header = header.map(|index| &rows[index]);
        let names = names(header, &sample, &mut notices);
        let decimal = match decimal_comma {
            Some(true) => Decimal::Comma,
            Some(false) => Decimal::Point,
            None => decimal_mark(&sample, &names, separator)?,
        };
        let cells = header.iter().flat_map(|row| &row.cells);
        let mut header: Vec<_> = cells.map(|cell| cell.0.clone()).collect();
        let marked = header.first_mut().filter(|first| first.starts_with("# "));
        let header_is_comment = marked.map(|first| first.drain(..2)).is_some();
        let distinct =
            |of: fn(&str) -> String| HashSet::<_>::from_iter(header.iter().map(|it| of(it))).len();
        let ignores_case = distinct(str::to_ascii_lowercase) == distinct(str::to_owned);
        let is_number = |column| sample.iter().any(|row| row.cell(column).1 == Kind::Number);
        let has_numbers = (0..names.len()).map(is_number).collect();
        let (bytes, lines) = rows.last().map_or((0, 0), |row| (row.bytes, row.lines));
        Ok(Self {
            separator,
            decimal,
            names,
            header,
            header_is_comment,
            ignores_case,
            has_numbers,
            sample,
            bytes,
            lines,
            notices,
        })
    }

    /// Whether `cell` spells this `name`. Each of several joined files may bring its byte-order mark.
    #[inline]
    pub fn spells(&self, name: &str, cell: &[u8]) -> bool {
        let cell = match cell.strip_prefix("\u{feff}".as_bytes()) {
            Some([b'"', quoted @ .., b'"']) => quoted,
            unmarked => unmarked.unwrap_or(cell),
        };
        name.as_bytes() == cell || (self.ignores_case && name.as_bytes().eq_ignore_ascii_case(cell))
    }
}

impl Row {
    pub fn cell(&self, column: usize) -> (&str, Kind) {
        self.cells.get(column).map_or(("", Kind::Missing), |(text, kind)| (text, *kind))
    }

    fn values(&self) -> usize {
        self.cells.iter().filter(|cell| matches!(cell.1, Kind::Number | Kind::Date)).count()
    }

    /// The number of cells, less the empty ones at the end.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.0.is_empty()).map_or(0, |last| last + 1)
    }

    fn is_comment(&self) -> bool {
        is_comment(self.cell(0).0.as_bytes(), || self.cells.len() == 1)
    }
}

/// Whether a line that starts so is a comment. `#12`, `#ff0000` and `#N/A` may be cells.
pub(super) fn is_comment(start: &[u8], has_one_field: impl Fn() -> bool) -> bool {
    match start {
        [b'#'] | [b'#', b' ' | b'#', ..] => true,
        [b'#', ..] => !start.starts_with(b"#N/A") && has_one_field(),
        _ => false,
    }
}

fn kind(cell: &[u8]) -> Kind {
    match Decimal::Either.value(cell) {
        Some(value) if value.is_nan() => Kind::Missing,
        Some(_) => Kind::Number,
        None if date::seconds(cell).is_some() => Kind::Date,
        None => Kind::Text,
    }
}

/// The separator under which the first rows hold the most values, and those rows.
fn split(text: &[u8]) -> Result<(u8, Vec<Row>), ReadError> {
    if memchr::memchr(0, &text[..text.len().min(64)]).is_some() {
        let advice = "save it as CSV, in UTF-8 or in UTF-16 with a byte-order mark";
        return Err(Problem::Format { format: "not a text file", advice }.into());
    }
    let mut best = (0, b',', Vec::new());
    let start = &text[..text.len().min(1 << 16)];
    for separator in SEPARATORS.into_iter().chain([b' ']) {
        // Spaces also pad cells and part words, so they separate only where nothing else does.
        if memchr::memchr(separator, start).is_none() || (separator == b' ' && best.0 > 0) {
            continue;
        }
        let rows = sample(text, separator)?;
        let split_rows = body(&rows).iter().filter(|row| row.cells.len() > 1);
        let values = 1000 * split_rows.map(Row::values).sum::<usize>() / body(&rows).len().max(1);
        // A table of labels has no values, but rows of one width.
        let is_even = |row: &Row| row.cells.len() > 1 && row.cells.len() == rows[0].cells.len();
        let score = values
            .max(usize::from(separator != b' ' && rows.len() > 1 && rows.iter().all(is_even)));
        if score > best.0 {
            best = (score, separator, rows);
        }
    }
    let rows = if best.0 == 0 { sample(text, best.1)? } else { best.2 };
    match rows.len() {
        0 if text.contains(&b'"') => Err(at(1, Problem::OpenQuote)),
        0 => Err(Error::NoRows.into()),
        _ => Ok((best.1, rows)),
    }
}

/// The first rows that are not blank, well into the table.
fn sample(text: &[u8], separator: u8) -> Result<Vec<Row>, ReadError> {
    let mut fields = Fields::new(text, separator);
    let (mut rows, mut steady) = (Vec::<Row>::new(), 0);
    while !fields.rest().is_empty() && rows.len() < MAX_SAMPLED_ROWS && steady < STEADY_ROWS {
        let mut cells = Vec::new();
        while cells.is_empty() || !fields.row_ended {
            let Some(cell) = fields.text() else { return Ok(rows) };
            cells.push((String::from_utf8_lossy(cell).trim().to_owned(), kind(cell)));
            if cells.len() > MAX_COLUMNS {
                return Err(Problem::Limit { what: "columns", limit: MAX_COLUMNS }.into());
            }
        }
        // NumPy's header starts with `# `, which is no name even where spaces part the names.
        if separator == b' ' && cells.len() > 1 && cells[0].0 == "#" {
            cells.remove(0);
            cells[0].0.insert_str(0, "# ");
        }
        let row = Row { cells, bytes: text.len() - fields.rest().len(), lines: fields.lines };
        // Of a block of comments only the last line matters, which may be the header.
        rows.pop_if(|last| row.is_comment() && last.is_comment() && last.width() <= row.width());
        if row.width() > 0 {
            let alike = rows.last().is_some_and(|last| last.cells.len() == row.cells.len());
            steady = if alike && row.values() > 0 { steady + 1 } else { 0 };
            rows.push(row);
        }
    }
    Ok(rows)
}

/// The sampled rows that are most surely data.
fn body(rows: &[Row]) -> &[Row] {
    &rows[usize::max(rows.len() / 2, rows.len().saturating_sub(STEADY_ROWS))..]
}

/// The columns that hold a value in some row of the body.
fn value_columns(rows: &[Row]) -> HashSet<usize> {
    let cells = body(rows).iter().flat_map(|row| row.cells.iter().enumerate());
    cells.filter(|(_, cell)| matches!(cell.1, Kind::Number | Kind::Date)).map(|c| c.0).collect()
}

/// The first row with the most distinct words above columns of values.
fn find_header(rows: &[Row]) -> Option<usize> {
    let columns = value_columns(rows);
    let words = |row: &Row| {
        let above_values = row.cells.iter().enumerate().filter(|(at, _)| columns.contains(at));
        let words = above_values.filter(|(_, cell)| cell.1 == Kind::Text).map(|(_, cell)| &cell.0);
        words.collect::<HashSet<_>>().len()
    };
    let width = rows.last()?.cells.len();
    let rank = |row: &Row| (words(row), !row.is_comment(), row.width().min(width));
    let best = (0..rows.len()).rev().max_by_key(|&index| rank(&rows[index]))?;
    // A first row as wide as the table is no title, even if some of its names are numbers.
    let starts_with_table = rows[0].width() == width
        && !rows[0].is_comment()
        && rows.get(1).is_some_and(|row| words(row) == 0 && row.values() >= columns.len());
    if 2 * words(&rows[best]) > columns.len() && !starts_with_table {
        return Some(best);
    }
    // pandas names columns 0, 1, 2 and so on.
    let filled = rows[0].cells.iter().filter(|cell| !cell.0.is_empty());
    let numbered = width > 1 && filled.enumerate().all(|(at, cell)| cell.0 == at.to_string());
    (numbered || words(&rows[0]) > 0 || rows[0].values() == 0).then_some(0)
}

/// The number of rows under the header that give units or rule it off.
fn unit_rows(rows: &[Row]) -> usize {
    let columns = value_columns(rows);
    let has_words = |row: &Row| columns.iter().any(|&column| row.cell(column).1 == Kind::Text);
    // A dash is the unit of a ratio.
    let is_units = |row: &&Row| has_words(row) || row.cells.iter().any(|cell| cell.0 == "-");
    // A row of labels shares some with the rows of data.
    let recurs = |row: &Row| {
        let mut words = row.cells.iter().enumerate().filter(|(_, cell)| cell.1 == Kind::Text);
        let later = || body(rows).iter().filter(|later| !std::ptr::eq(*later, row));
        words.any(|(column, cell)| {
            later().filter(|later| later.cell(column).0 == cell.0).count() > 1
        })
    };
    let first = rows.iter().take(2).take_while(|row| row.values() == 0 && !recurs(row));
    first.take_while(is_units).count()
}

fn title_notice(above: &[Row], header: Option<usize>) -> Notice {
    let line = |index: usize| above[index].lines;
    let message = format!(
        "line {} was taken as the header, and no other text up to line {} was read",
        line(header.unwrap_or(0)),
        line(above.len() - 1)
    );
    Notice::general(NoticeKind::LeftOut, message)
}

fn names(header: Option<&Row>, sample: &[Row], notices: &mut Vec<Notice>) -> Vec<String> {
    let filled = sample.iter().map(Row::width).max().unwrap_or(0);
    let by_position = |column: usize| format!("column_{}", column + 1);
    let Some(header) = header else {
        let message = "the file has no header, so its columns are named `column_1` and so on";
        notices.push(Notice::general(NoticeKind::Header, message));
        return (0..filled).map(by_position).collect();
    };
    let (mut names, mut seen, mut renamed) = (Vec::new(), HashSet::new(), Vec::new());
    for column in 0..filled.clamp(header.width(), header.cells.len()) {
        let written = header.cell(column).0;
        let written = written.strip_prefix("# ").filter(|_| column == 0).unwrap_or(written);
        let mut name = written.split_whitespace().collect::<Vec<_>>().join(" ");
        if name.is_empty() {
            name = by_position(column);
        }
        if !seen.insert(name.clone()) {
            name = format!("{name}_{}", by_position(column));
            renamed.push(name.clone());
        }
        names.push(name);
    }
    if !renamed.is_empty() {
        let message = format!("the header repeats names, which became {}", listing(&renamed));
        notices.push(Notice::new(NoticeKind::Header, renamed, message));
    }
    names
}

/// The mark that the numbers with only one reading use.
fn decimal_mark(sample: &[Row], names: &[String], separator: u8) -> Result<Decimal, ReadError> {
    let (mut point, mut comma, mut doubtful) = (false, false, None);
    for row in sample {
        for (name, (cell, _)) in names.iter().zip(&row.cells).filter(|c| c.1.1 == Kind::Number) {
            if !cell.contains(',') && (point || !cell.contains('.')) {
                continue;
            }
            match (spelled_number(cell, '.'), spelled_number(cell, ',')) {
                (Some(_), None) => point = true,
                (None, Some(_)) => comma = true,
                _ if cell.contains(',') => doubtful = doubtful.or(Some((row.lines, name, cell))),
                _ => {}
            }
        }
    }
    match (point, comma, doubtful) {
        (true, false, _) => Ok(Decimal::Point),
        (false, true, _) if separator != b',' => Ok(Decimal::Comma),
        (false, false, Some((line, name, cell))) if separator != b';' => {
            let advice = "its comma may mark decimals or thousands; save the file with decimal \
                          points and no thousands separators, or set `decimal_comma`";
            Err(at(line, Problem::Ambiguous { column: name.clone(), value: cell.clone(), advice }))
        }
        _ => Ok(Decimal::Either),
    }
}

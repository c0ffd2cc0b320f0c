//! Rows of text into columns of numbers.

use std::hash::{DefaultHasher, Hasher};

use super::cell::{Decimal, excerpt};
use super::date;
use super::fields::Fields;
use super::layout::{Layout, is_comment};
use super::roles::{Role, Roles};
use crate::Problem;

/// The first cells of a row that sums up the rows above it.
const SUMMARIES: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

/// Some consecutive rows of a file.
pub(super) struct Table {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// The lines that were passed, rows or not.
    pub lines: usize,
    /// The rows that hold no data, in order.
    pub oddities: Vec<(usize, Oddity)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Oddity {
    /// Separators alone: a spacer, or a step at which every signal is missing.
    Empty,
    /// The header again, as where files were joined.
    Header,
    Summary,
}

#[derive(Clone, Default)]
pub(super) struct Column {
    /// NaN for text. Dates are read with the day before the month.
    pub values: Vec<f64>,
    /// For times only: the values with the month before the day.
    pub month_first: Vec<f64>,
    /// The number of cells that hold text.
    pub texts: usize,
    /// The line and content of the first text, and of the first date with two readings.
    pub first_text: Option<(usize, String)>,
    pub first_doubt: Option<(usize, String)>,
}

impl Table {
    pub fn new(roles: &Roles, lines: usize) -> Self {
        let columns = vec![Column::default(); roles.of_column.len()];
        Self { columns, rows: 0, lines, oddities: Vec::new() }
    }

    /// The rows of `text` and the bytes that they take, or a problem and its line within `text`.
    /// A row whose quotation is still open at the end is left for the next batch.
    pub fn parse(
        text: &[u8],
        layout: &Layout,
        roles: &Roles,
    ) -> Result<(Self, usize), (usize, Problem)> {
        let mut table = Self::new(roles, 0);
        table.reserve(text, roles);
        let mut fields = Fields::new(text, layout.separator);
        while let rest @ [first, ..] = fields.rest() {
            if is_comment(rest) || (first.is_ascii_whitespace() && is_blank(rest, layout)) {
                fields.skip_line();
            } else if !table
                .push_row(&mut fields, layout, roles)
                .map_err(|p| (table.lines + 1, p))?
            {
                return Self::parse(&text[..text.len() - rest.len()], layout, roles);
            }
            table.lines = fields.lines;
        }
        Ok((table, text.len()))
    }

    pub fn append(&mut self, later: Self) {
        let shifted = |(line, cell)| (self.lines + line, cell);
        for (column, more) in self.columns.iter_mut().zip(later.columns) {
            column.values.extend(more.values);
            column.month_first.extend(more.month_first);
            column.texts += more.texts;
            column.first_text = column.first_text.take().or(more.first_text.map(shifted));
            column.first_doubt = column.first_doubt.take().or(more.first_doubt.map(shifted));
        }
        self.oddities.extend(later.oddities.iter().map(|&(row, kind)| (self.rows + row, kind)));
        self.rows += later.rows;
        self.lines += later.lines;
    }

    /// Removes the rows `unwanted`, which are in order.
    pub fn remove(&mut self, unwanted: &[usize]) {
        let lists = self.columns.iter_mut().flat_map(|c| [&mut c.values, &mut c.month_first]);
        for values in lists.filter(|_| !unwanted.is_empty()) {
            let (mut rows, mut unwanted) = (0.., unwanted.iter().copied().peekable());
            values.retain(|_| rows.next().and_then(|row| unwanted.next_if_eq(&row)).is_none());
        }
        self.rows -= unwanted.len();
    }

    fn reserve(&mut self, text: &[u8], roles: &Roles) {
        let lines = memchr::memchr_iter(b'\n', text).count();
        let rows = lines.min(text.len() / self.columns.len().max(1));
        let used = self.columns.iter_mut().zip(&roles.of_column).filter(|c| *c.1 != Role::Unused);
        used.for_each(|(column, _)| column.values.reserve(rows));
    }

    /// Reads one row. False if the text ends inside a quotation.
    fn push_row(
        &mut self,
        fields: &mut Fields,
        layout: &Layout,
        roles: &Roles,
    ) -> Result<bool, Problem> {
        let (expected, line) = (self.columns.len(), self.lines + 1);
        let (mut found, mut surplus) = (0, false);
        // What the row is, as long as all its cells so far agree.
        let mut oddity = None;
        while found == 0 || !fields.row_ended {
            let role = roles.of_column.get(found).copied();
            if role == Some(Role::Numbers)
                && let Some(value) = fields.number(layout.decimal)
            {
                self.columns[found].values.push(value);
                oddity = oddity.filter(|&kind| kind == Oddity::Summary);
            } else {
                let Some(cell) = fields.text() else { return Ok(false) };
                oddity = Oddity::of(cell, found, oddity, layout);
                let in_data = matches!(oddity, None | Some(Oddity::Empty));
                match role {
                    Some(role) => self.columns[found].push(
                        cell,
                        role,
                        layout.decimal,
                        in_data.then_some(line),
                    ),
                    None => surplus |= !cell.is_empty(),
                }
            }
            found += 1;
        }
        if surplus || found < expected {
            return Err(Problem::FieldCount { found, expected });
        }
        self.oddities.extend(oddity.map(|kind| (self.rows, kind)));
        self.rows += 1;
        Ok(true)
    }
}

/// Whether the first line of `text` holds padding alone, or fewer separators than a row.
fn is_blank(text: &[u8], layout: &Layout) -> bool {
    let line = &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())];
    let tabs = line.iter().filter(|&&byte| byte == b'\t' && layout.separator == b'\t');
    line.trim_ascii().is_empty() && tabs.count() + 1 < layout.names.len().max(2)
}

impl Oddity {
    /// What a row is after its cell in `column`, if it was `so_far` before.
    fn of(cell: &[u8], column: usize, so_far: Option<Self>, layout: &Layout) -> Option<Self> {
        let may_be = |kind| column == 0 || so_far == Some(kind);
        let sums_up = || {
            let word = cell.strip_suffix(b":").unwrap_or(cell);
            SUMMARIES.iter().any(|summary| summary.as_bytes().eq_ignore_ascii_case(word))
        };
        let repeats_name = || layout.header.get(column).is_some_and(|name| name.as_bytes() == cell);
        if cell.is_empty() && may_be(Self::Empty) {
            Some(Self::Empty)
        } else if (may_be(Self::Header) || may_be(Self::Empty)) && repeats_name() {
            Some(Self::Header)
        } else if so_far == Some(Self::Summary) || (column == 0 && sums_up()) {
            Some(Self::Summary)
        } else {
            None
        }
    }
}

impl Column {
    /// Adds a cell that is no bare number. Text counts against the column if it has a `line`.
    fn push(&mut self, cell: &[u8], role: Role, decimal: Decimal, line: Option<usize>) {
        let value = match role {
            Role::Unused => return,
            Role::Numbers => decimal.value(cell),
            Role::Times => self.time(cell, decimal, line),
            Role::Labels => Some(decimal.value(cell).unwrap_or_else(|| label(cell))),
        };
        if let (None, Some(line)) = (value, line) {
            self.texts += 1;
            self.first_text.get_or_insert_with(|| (line, excerpt(cell)));
        }
        self.values.push(value.unwrap_or(f64::NAN));
    }

    fn time(&mut self, cell: &[u8], decimal: Decimal, line: Option<usize>) -> Option<f64> {
        // Trying a number first is slow on a date, and no number has a colon or a late dash.
        let is_date = cell.contains(&b':') || (cell.len() == 10 && cell[7] == b'-');
        let number = || decimal.value(cell).map(|value| [value; 2]);
        let readings = if is_date {
            date::seconds(cell).or_else(number)
        } else {
            number().or_else(|| date::seconds(cell))
        };
        let [day_first, month_first] = readings.unwrap_or([f64::NAN; 2]);
        if day_first.to_bits() != month_first.to_bits() && self.first_doubt.is_none() {
            self.first_doubt = line.map(|line| (line, excerpt(cell)));
        }
        self.month_first.push(month_first);
        readings.map(|_| day_first)
    }
}

/// A number that stands for the text `cell`.
fn label(cell: &[u8]) -> f64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(cell);
    hasher.finish() as f64
}

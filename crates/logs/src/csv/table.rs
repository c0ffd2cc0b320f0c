//! Rows of text into columns of numbers.

use std::hash::{DefaultHasher, Hasher};
use std::sync::{Mutex, PoisonError};

use causalkin_core::Run;

use super::cell::{Decimal, excerpt};
use super::date;
use super::fields::{Fields, first_line};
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
        table.reserve(Self::most_rows(text, roles), roles);
        let mut fields = Fields::new(text, layout.separator);
        while let rest @ [first, ..] = fields.rest() {
            if is_comment(rest, || !first_line(rest).contains(&layout.separator))
                || (first.is_ascii_whitespace() && is_blank(rest, layout))
            {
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

    /// Adds the rows of `pieces`, in order.
    pub fn append(&mut self, pieces: &mut [Self], run: &Run) -> causalkin_core::Result<()> {
        let rows_before = self.rows;
        for piece in &mut *pieces {
            let shifted = |(line, cell)| (self.lines + line, cell);
            for (column, more) in self.columns.iter_mut().zip(&mut piece.columns) {
                column.texts += more.texts;
                column.first_text =
                    column.first_text.take().or(more.first_text.take().map(shifted));
                column.first_doubt =
                    column.first_doubt.take().or(more.first_doubt.take().map(shifted));
            }
            self.oddities.extend(piece.oddities.iter().map(|&(row, kind)| (self.rows + row, kind)));
            self.rows += piece.rows;
            self.lines += piece.lines;
        }
        // Touching fresh memory costs about as much as parsing, so the threads share that too.
        let cost = 8 * (self.rows - rows_before) * self.columns.len();
        let columns: Vec<_> = self.columns.iter_mut().map(Mutex::new).collect();
        let copy = |index: usize| {
            let mut column = columns[index].lock().unwrap_or_else(PoisonError::into_inner);
            let more = pieces.iter().map(|piece| &piece.columns[index]);
            column.values.reserve(more.clone().map(|more| more.values.len()).sum());
            for more in more {
                column.values.extend(&more.values);
                column.month_first.extend(&more.month_first);
            }
            Ok(())
        };
        run.map(None, columns.len(), cost, copy).map(drop)
    }

    /// A bound on the rows in `text` that blank lines cannot inflate.
    pub fn most_rows(text: &[u8], roles: &Roles) -> usize {
        memchr::memchr_iter(b'\n', text).count().min(text.len() / roles.of_column.len().max(1))
    }

    /// Makes room for `rows` more rows, if there is any to be had.
    pub fn reserve(&mut self, rows: usize, roles: &Roles) {
        let used = self.columns.iter_mut().zip(&roles.of_column).filter(|c| *c.1 != Role::Unused);
        used.for_each(|(column, _)| drop(column.values.try_reserve_exact(rows)));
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

    /// Reads one row. False if the text ends inside a quotation.
    fn push_row(
        &mut self,
        fields: &mut Fields,
        layout: &Layout,
        roles: &Roles,
    ) -> Result<bool, Problem> {
        let (mut found, mut surplus) = (0, false);
        // What the row is, as long as all its cells so far agree.
        let mut oddity = None;
        while found == 0 || !fields.row_ended {
            let run = found..roles.numbers_end.get(found).copied().unwrap_or(found);
            let columns = self.columns.get_mut(run).unwrap_or_default();
            let numbers = fields.numbers(layout.decimal, columns.iter_mut().map(|c| &mut c.values));
            if numbers > 0 {
                oddity = oddity.filter(|&kind| kind == Oddity::Summary);
                found += numbers;
                continue;
            }
            let Some(cell) = fields.text() else { return Ok(false) };
            oddity = Oddity::of(cell, found, oddity, layout);
            let line = matches!(oddity, None | Some(Oddity::Empty)).then_some(self.lines + 1);
            match roles.of_column.get(found) {
                Some(&role) => self.columns[found].push(cell, role, layout.decimal, line),
                None => surplus |= !cell.is_empty(),
            }
            found += 1;
        }
        if surplus || found < self.columns.len() {
            return Err(Problem::FieldCount { found, expected: self.columns.len() });
        }
        self.oddities.extend(oddity.map(|kind| (self.rows, kind)));
        self.rows += 1;
        Ok(true)
    }
}

/// Whether the first line of `text` holds padding alone, or fewer separators than a row.
fn is_blank(text: &[u8], layout: &Layout) -> bool {
    let line = first_line(text);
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

//! The cells of a column that hold no digits, kept in case they turn out to be labels.

use std::collections::{BTreeMap, HashMap};

use super::cell::Decimal;
use super::date;

/// A column with more labels than this may be free text, or amounts with their unit.
const MANY_LABELS: usize = 20;

#[derive(Clone, Default)]
pub(super) struct Words {
    /// The cells, end to end.
    bytes: Vec<u8>,
    /// The row and the length of each.
    cells: Vec<(usize, usize)>,
}

/// A column of text as numbers.
pub(super) struct Categories {
    /// For each row, the position of its label, or NaN.
    pub codes: Vec<f64>,
    /// In order.
    pub labels: Vec<String>,
}

impl Words {
    pub fn push(&mut self, row: usize, cell: &[u8]) {
        self.bytes.extend(cell);
        self.cells.push((row, cell.len()));
    }

    /// Moves `more`, whose rows are counted after `rows` others, to the end.
    pub fn append(&mut self, more: &mut Self, rows: usize) {
        self.bytes.append(&mut more.bytes);
        self.cells.extend(more.cells.drain(..).map(|(row, length)| (rows + row, length)));
    }

    /// What is left once the rows `unwanted`, which are in order, have been removed.
    pub fn without(&self, unwanted: &[usize]) -> Self {
        let mut left = Self::default();
        for (row, cell) in self.iter() {
            if let Err(earlier) = unwanted.binary_search(&row) {
                left.push(row - earlier, cell);
            }
        }
        left
    }

    /// How many of the column's `values` were written as words, such as `yes`.
    pub fn truth_values(&self, values: &[f64]) -> usize {
        self.cells.iter().filter(|&&(row, _)| !values[row].is_nan()).count()
    }

    /// The column as labels. Cells that are not words take theirs from `values`.
    ///
    /// Spellings that differ in letter case are one label, which is shown as the commonest.
    pub fn categories(&self, values: &[f64]) -> Categories {
        let numbers: Vec<_> =
            self.numbers(values).map(|row| (row, values[row].to_string())).collect();
        let cells = self.iter().chain(numbers.iter().map(|(row, text)| (*row, text.as_bytes())));
        let mut rows_of: HashMap<&[u8], Vec<usize>> = HashMap::new();
        cells.for_each(|(row, cell)| rows_of.entry(cell).or_default().push(row));

        let mut spellings: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (cell, rows) in rows_of {
            let text = decoded(cell);
            if !is_missing(&text) {
                spellings.entry(text.to_lowercase()).or_default().push((text, rows));
            }
        }
        let (mut codes, mut labels) = (vec![f64::NAN; values.len()], Vec::new());
        for alike in spellings.into_values() {
            alike
                .iter()
                .flat_map(|(_, rows)| rows)
                .for_each(|&row| codes[row] = labels.len() as f64);
            labels.extend(
                alike.into_iter().map(|(text, rows)| (rows.len(), text)).max().map(|s| s.1),
            );
        }
        Categories { codes, labels }
    }

    /// The rows that hold a number.
    fn numbers(&self, values: &[f64]) -> impl Iterator<Item = usize> {
        let mut words = self.cells.iter().map(|cell| cell.0).peekable();
        (0..values.len())
            .filter(move |row| words.next_if_eq(row).is_none() && values[*row].is_finite())
    }

    fn iter(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.cells
            .iter()
            .scan(&self.bytes[..], |rest, &(row, length)| Some((row, rest.split_off(..length)?)))
    }
}

impl Categories {
    /// Whether the labels group the rows, unlike free text, ids, time stamps and measurements.
    pub fn are_groups(&self) -> bool {
        let labels = self.labels.len();
        let rows = self.codes.iter().filter(|code| !code.is_nan()).count();
        if labels > MANY_LABELS {
            let is_time = |label: &str| date::seconds(label.as_bytes()).is_some();
            2 * labels <= rows && !self.are_amounts() && !self.are_mostly(is_time)
        } else {
            labels < rows.max(3)
        }
    }

    /// Whether `holds` for most of some labels, taken evenly from all.
    fn are_mostly(&self, holds: impl Fn(&str) -> bool) -> bool {
        let some = self.labels.iter().step_by(self.labels.len() / MANY_LABELS + 1);
        2 * some.clone().filter(|label| holds(label)).count() > some.len()
    }

    /// Whether most labels are a number and a unit, such as `1.5 m/s`.
    pub fn are_amounts(&self) -> bool {
        let is_amount = |label: &&String| {
            let number = label.trim_matches(|c: char| !c.is_ascii_digit() && c != '-');
            let start = label.trim_start_matches(['$', '€', '£', '+', '.', ' ']);
            !number.is_empty()
                && start.starts_with(number)
                && Decimal::Either.value(number.as_bytes()).is_some()
        };
        2 * self.labels.iter().filter(is_amount).count() > self.labels.len()
    }
}

/// Text that is not UTF-8 is read as Latin-1, so that different labels stay different.
fn decoded(cell: &[u8]) -> String {
    match str::from_utf8(cell) {
        Ok(text) => text.trim().to_owned(),
        Err(_) => cell.iter().copied().map(char::from).collect(),
    }
}

/// Among labels, `none` is an answer.
fn is_missing(text: &str) -> bool {
    !text.eq_ignore_ascii_case("none")
        && Decimal::Either.value(text.as_bytes()).is_some_and(f64::is_nan)
}

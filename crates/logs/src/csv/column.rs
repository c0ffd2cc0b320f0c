//! The cells of one column as numbers, and what was wrong with them.

use std::hash::{DefaultHasher, Hasher};
use std::mem::take;

use causalkin_core::Values;

use super::block::Block;
use super::cell::{Decimal, excerpt};
use super::date;
use super::fields::written;
use super::roles::Role;
use super::words::Words;

#[derive(Clone, Default)]
pub(super) struct Column<V = Vec<f64>> {
    /// NaN for text. Dates are read with the day before the month. Empty while the values lie in
    /// the table's [`Room`](super::room::Room).
    pub values: V,
    /// For times only: the values with the month before the day.
    pub month_first: Vec<f64>,
    /// Kept only where the column may be categorical.
    pub words: Words,
    /// The number of cells that hold text.
    pub texts: usize,
    /// The line and content of the first text, and of the first date with two readings.
    pub first_text: Option<(usize, String)>,
    pub first_doubt: Option<(usize, String)>,
}

impl Column {
    /// Adds the cells at `index` in the rows of `block`.
    pub fn extend(&mut self, block: &mut Block, index: usize, role: Role, decimal: Decimal) {
        let first = self.values.len();
        // The cells at the ends of a text lack the margins that the fast parsers need.
        let sample = block.place(block.rows.len() / 2, index);
        let is_digits = ends_in_digit(written(block.text(), &sample));
        let has_gaps =
            decimal.push_alike(block.text(), sample, block.places(index), &mut self.values);
        if role == Role::Times {
            self.month_first.extend(&self.values[first..]);
        }
        if has_gaps {
            self.fill_gaps(block, index, role, decimal);
        }
        if role == Role::NumbersOrWords && (has_gaps || !is_digits) {
            self.keep_words(block, index, first);
        }
    }

    /// Keeps the cells of `block` that are not numbers. Its values start at `first`.
    fn keep_words(&mut self, block: &mut Block, index: usize, first: usize) {
        for (row, value) in self.values[first..].iter().enumerate() {
            let (cell, _) = block.cell(row, index);
            if cell.last().is_some_and(|last| value.is_nan() || last.is_ascii_alphabetic()) {
                self.words.push(first + row, cell);
            }
        }
    }

    /// Reads the cells of `block` that were unlike the sample, one by one.
    fn fill_gaps(&mut self, block: &mut Block, index: usize, role: Role, decimal: Decimal) {
        let first = self.values.len() - block.rows.len();
        for row in first..self.values.len() {
            if !self.values[row].is_nan() {
                continue;
            }
            let common = decimal.common_value(block.text(), block.place(row - first, index));
            let [value, month_first] = common.map(|value| [value; 2]).unwrap_or_else(|| {
                let (cell, line) = block.cell(row - first, index);
                self.readings(cell, role, decimal, line)
            });
            self.values[row] = value;
            if role == Role::Times {
                self.month_first[row] = month_first;
            }
        }
    }

    /// Moves `more`, which follows `rows` and `lines` others, to the end of this column. Its values
    /// go to the column's `place`, if there is one.
    pub fn append(
        &mut self,
        more: &mut Self,
        place: Option<&mut [f64]>,
        rows: usize,
        lines: usize,
    ) {
        let shifted = |(line, cell)| (lines + line, cell);
        self.words.append(&mut more.words, rows);
        match place {
            Some(place) => place[rows..][..more.values.len()].copy_from_slice(&more.values),
            None => self.values.extend(&more.values),
        }
        more.values.clear();
        self.month_first.append(&mut more.month_first);
        self.texts += take(&mut more.texts);
        self.first_text = self.first_text.take().or(more.first_text.take().map(shifted));
        self.first_doubt = self.first_doubt.take().or(more.first_doubt.take().map(shifted));
    }

    /// The column once all rows are read, with the values that it has `elsewhere` or its own.
    pub fn finish(self, elsewhere: Option<Values>) -> Column<Values> {
        let Self { values, month_first, words, texts, first_text, first_doubt } = self;
        let values = elsewhere.unwrap_or_else(|| values.into());
        Column { values, month_first, words, texts, first_text, first_doubt }
    }

    /// The value of any cell, and its value with the month before the day. Text counts against the
    /// column if it has a `line`.
    #[inline(never)]
    fn readings(
        &mut self,
        cell: &[u8],
        role: Role,
        decimal: Decimal,
        line: Option<usize>,
    ) -> [f64; 2] {
        let readings = match role {
            Role::Unused | Role::Numbers | Role::NumbersOrWords => {
                decimal.value(cell).map(|value| [value; 2])
            }
            Role::Times => time(cell, decimal),
            Role::Labels => Some([decimal.value(cell).unwrap_or_else(|| label(cell)); 2]),
        };
        match (readings, line) {
            (None, Some(line)) => {
                self.texts += 1;
                self.first_text.get_or_insert_with(|| (line, excerpt(cell)));
            }
            (Some([first, second]), Some(line)) if first.to_bits() != second.to_bits() => {
                self.first_doubt.get_or_insert_with(|| (line, excerpt(cell)));
            }
            _ => {}
        }
        readings.unwrap_or([f64::NAN; 2])
    }
}

fn time(cell: &[u8], decimal: Decimal) -> Option<[f64; 2]> {
    // Trying a number first is slow on a date, and no number has a colon or a late dash.
    let is_date = cell.contains(&b':') || (cell.len() == 10 && cell[7] == b'-');
    let number = || decimal.value(cell).map(|value| [value; 2]);
    if is_date {
        date::seconds(cell).or_else(number)
    } else {
        number().or_else(|| date::seconds(cell))
    }
}

/// A number that stands for the text `cell`.
fn label(cell: &[u8]) -> f64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(cell);
    hasher.finish() as f64
}

fn ends_in_digit(cell: &[u8]) -> bool {
    matches!(cell, [.., b'0'..=b'9'] | [.., b'0'..=b'9', b'"'])
}

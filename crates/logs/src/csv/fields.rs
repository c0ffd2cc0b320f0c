//! Splits text into fields. Bare numbers, which are most of a log, are parsed where they lie.

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::cell::Decimal;

/// A cursor over whole lines of CSV.
pub(super) struct Fields<'a> {
    rest: &'a [u8],
    separator: u8,
    /// For quoted fields. It is costly to build, and most logs have none.
    reader: Option<csv_core::Reader>,
    field: Vec<u8>,
    /// The line ends passed so far.
    pub lines: usize,
    /// Whether the last field ended its row.
    pub row_ended: bool,
}

impl<'a> Fields<'a> {
    pub fn new(text: &'a [u8], separator: u8) -> Self {
        Self { rest: text, separator, reader: None, field: vec![0; 256], lines: 0, row_ended: true }
    }

    /// The text not yet read.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Passes over the rest of the line.
    pub fn skip_line(&mut self) {
        self.end_field(first_line(self.rest).len());
    }

    /// Moves a bare number onto each of `columns`, until the row ends or a field is anything else.
    /// Returns how many it moved. Most of the time of a read goes here.
    #[inline(never)]
    pub fn numbers<'c>(
        &mut self,
        decimal: Decimal,
        columns: impl Iterator<Item = &'c mut Vec<f64>>,
    ) -> usize {
        self.skip_spaces();
        let (mut rest, separator, mut count) = (self.rest, self.separator, 0);
        for column in columns {
            let Some((value, length)) = decimal.leading_number(rest) else { break };
            let Some((after, row_ended)) = next_field(&rest[length..], separator) else { break };
            column.push(value);
            (rest, count, self.row_ended) = (after, count + 1, row_ended);
            if row_ended {
                self.lines += 1;
                break;
            }
        }
        self.rest = rest;
        count
    }

    /// Takes the next field, without its quotes and padding. `None` if a quotation is left open.
    pub fn text(&mut self) -> Option<&[u8]> {
        self.skip_spaces();
        let rest = self.rest;
        if rest.starts_with(b"\"") {
            return self.quoted_text();
        }
        let ends_field = |&byte: &u8| byte == self.separator || byte == b'\n' || byte == b'\r';
        let length = rest.iter().position(ends_field).unwrap_or(rest.len());
        self.end_field(length).then(|| rest[..length].trim_ascii())
    }

    fn quoted_text(&mut self) -> Option<&[u8]> {
        let build = || ReaderBuilder::new().delimiter(self.separator).build();
        let reader = self.reader.get_or_insert_with(build);
        let (mut read, mut written) = (0, 0);
        loop {
            let input = self.rest.get(read..).filter(|input| !input.is_empty())?;
            let (result, taken, given) = reader.read_field(input, &mut self.field[written..]);
            (read, written) = (read + taken, written + given);
            match result {
                ReadFieldResult::Field { .. } => break,
                ReadFieldResult::OutputFull => self.field.resize(2 * self.field.len(), 0),
                ReadFieldResult::InputEmpty | ReadFieldResult::End => return None,
            }
        }
        self.lines += memchr::memchr_iter(b'\n', &self.field[..written]).count();
        self.end_field(read.checked_sub(1)?).then(|| self.field[..written].trim_ascii())
    }

    #[inline]
    fn skip_spaces(&mut self) {
        while let [b' ', rest @ ..] = self.rest {
            self.rest = rest;
        }
    }

    /// If a field ends after `length` bytes, moves to the next one.
    #[inline]
    fn end_field(&mut self, length: usize) -> bool {
        let Some(next) = next_field(&self.rest[length..], self.separator) else { return false };
        (self.rest, self.row_ended) = next;
        self.lines += usize::from(self.row_ended);
        true
    }
}

/// If a field ends where `text` starts: the text from the next field on, and whether a row ended.
#[inline]
fn next_field(text: &[u8], separator: u8) -> Option<(&[u8], bool)> {
    match text {
        [next, rest @ ..] if *next == separator => Some((rest, false)),
        [b'\r', b'\n', rest @ ..] | [b'\n' | b'\r', rest @ ..] | rest @ [] => Some((rest, true)),
        _ => None,
    }
}

/// `text` up to its first line end.
pub(super) fn first_line(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())]
}

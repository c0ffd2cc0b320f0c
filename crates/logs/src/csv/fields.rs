//! Splits text into fields. Bare numbers, which are most of a log, are parsed where they lie.

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::cell::Decimal;

/// A cursor over whole lines of CSV.
pub(super) struct Fields<'a> {
    rest: &'a [u8],
    separator: u8,
    reader: csv_core::Reader,
    field: Vec<u8>,
    /// The line ends passed so far.
    pub lines: usize,
    /// Whether the last field ended its row.
    pub row_ended: bool,
}

impl<'a> Fields<'a> {
    pub fn new(text: &'a [u8], separator: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Self { rest: text, separator, reader, field: vec![0; 256], lines: 0, row_ended: true }
    }

    /// The text not yet read.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Passes over the rest of the line.
    pub fn skip_line(&mut self) {
        self.end_field(memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len()));
    }

    /// Takes the next field if it is a number and nothing else.
    #[inline]
    pub fn number(&mut self, decimal: Decimal) -> Option<f64> {
        self.skip_spaces();
        let (value, length) = decimal.leading_number(self.rest)?;
        self.end_field(length).then_some(value)
    }

    /// Takes the next field, without its quotes and padding. `None` if a quotation is left open.
    pub fn text(&mut self) -> Option<&[u8]> {
        self.skip_spaces();
        if self.end_field(0) {
            return Some(&[]);
        }
        let quoted = self.rest.starts_with(b"\"");
        let (mut read, mut written) = (0, 0);
        loop {
            let input = self.rest.get(read..).filter(|input| !input.is_empty())?;
            let (result, taken, given) = self.reader.read_field(input, &mut self.field[written..]);
            (read, written) = (read + taken, written + given);
            match result {
                ReadFieldResult::Field { .. } => break,
                ReadFieldResult::OutputFull => self.field.resize(2 * self.field.len(), 0),
                ReadFieldResult::InputEmpty | ReadFieldResult::End => return None,
            }
        }
        if quoted {
            self.lines += memchr::memchr_iter(b'\n', &self.field[..written]).count();
        }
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
        (self.rest, self.row_ended) = match &self.rest[length..] {
            [next, rest @ ..] if *next == self.separator => (rest, false),
            [b'\r', b'\n', rest @ ..] | [b'\n' | b'\r', rest @ ..] | rest @ [] => (rest, true),
            _ => return false,
        };
        self.lines += usize::from(self.row_ended);
        true
    }
}

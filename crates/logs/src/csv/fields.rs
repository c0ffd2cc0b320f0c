//! Splits text into fields. Unquoted ones, which are most of a log, are found 64 bytes at a time.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};
use wide::u8x32;

/// A cursor over whole lines of CSV.
pub(super) struct Fields<'a> {
    pub source: &'a [u8],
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
    pub fn new(source: &'a [u8], separator: u8) -> Self {
        let field = vec![0; 256];
        Self { source, rest: source, separator, reader: None, field, lines: 0, row_ended: true }
    }

    /// The text not yet read.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The bytes read so far.
    pub fn position(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    /// Passes over the rest of the line.
    pub fn skip_line(&mut self) {
        self.end_field(first_line(self.rest).len());
    }

    /// Passes over the `# ` that the line starts with.
    pub fn skip_comment_mark(&mut self) {
        self.rest = &self.rest[2..];
    }

    /// Passes over a row, and adds to `starts` where each field starts and where one more would.
    /// False if a quotation is left open, which ends the text.
    #[inline(always)]
    pub fn row(&mut self, starts: &mut Vec<u32>) -> bool {
        starts.push(self.position() as u32);
        loop {
            if let Some(stop) = self.push_separators(starts) {
                starts.push(stop as u32 + 1);
                return self.end_field(stop - self.position());
            }
            self.rest = &self.source[starts.last().map_or(0, |&start| start as usize)..];
            loop {
                if !self.pass_plain_quotation() && self.text().is_none() {
                    self.rest = &[];
                    return false;
                }
                starts.push(self.position() as u32);
                if self.row_ended {
                    return true;
                } else if !self.rest.starts_with(b"\"") {
                    break;
                }
            }
        }
    }

    /// Passes over the next field if it is a short quotation with no quotation mark or line end
    /// inside, as when a program quotes every number.
    #[inline]
    fn pass_plain_quotation(&mut self) -> bool {
        let Some(chunk @ [b'"', ..]) = self.rest.first_chunk::<64>() else { return false };
        let closing = (places(chunk, *b"\n\r\"") & !1).trailing_zeros() as usize;
        chunk.get(closing) == Some(&b'"') && self.end_field(closing + 1)
    }

    /// Adds the place after each separator to `starts`, up to a line end, a quotation mark or the
    /// last few bytes. Returns the place of the line end, if it was one.
    #[inline(always)]
    fn push_separators(&self, starts: &mut Vec<u32>) -> Option<usize> {
        let (mut at, mut follows_space) = (self.position(), 1);
        for chunk in self.rest.as_chunks().0 {
            let stops = places(chunk, *b"\n\r\"");
            let mut separators = places(chunk, [self.separator]);
            if self.separator == b' ' {
                // All but the first of several spaces pad the next field.
                let padding = separators << 1 | follows_space;
                (separators, follows_space) = (separators & !padding, separators >> 63);
            }
            push_places(separators & stops.wrapping_sub(1) & !stops, at as u32 + 1, starts);
            if stops != 0 {
                return Some(at + stops.trailing_zeros() as usize)
                    .filter(|&at| self.source[at] != b'"');
            }
            at += chunk.len();
        }
        None
    }

    /// A field that [`Self::row`] has passed, without its quotes and padding.
    #[inline]
    pub fn cell(&mut self, place: Range<u32>) -> &[u8] {
        match without_spaces(written(self.source, &place)) {
            [b'"', ..] => {
                let quoted = self.unquote(without_spaces(&self.source[place.start as usize..]));
                self.field[..quoted.map_or(0, |(_, copied)| copied)].trim_ascii()
            }
            bare => bare.trim_ascii(),
        }
    }

    /// Takes the next field, without its quotes and padding. `None` if a quotation is left open.
    pub fn text(&mut self) -> Option<&[u8]> {
        let rest = without_spaces(self.rest);
        self.rest = rest;
        if rest.starts_with(b"\"") {
            let (length, copied) = self.unquote(rest)?;
            self.lines += memchr::memchr_iter(b'\n', &self.field[..copied]).count();
            return self.end_field(length).then(|| self.field[..copied].trim_ascii());
        }
        let ends_field = |&byte: &u8| byte == self.separator || byte == b'\n' || byte == b'\r';
        let length = rest.iter().position(ends_field).unwrap_or(rest.len());
        self.end_field(length).then(|| rest[..length].trim_ascii())
    }

    /// Copies the quoted field that starts `text` to `field`. Returns its length in each.
    fn unquote(&mut self, text: &[u8]) -> Option<(usize, usize)> {
        let build = || ReaderBuilder::new().delimiter(self.separator).build();
        let reader = self.reader.get_or_insert_with(build);
        let (mut read, mut copied) = (0, 0);
        while read < text.len() {
            let (result, taken, given) =
                reader.read_field(&text[read..], &mut self.field[copied..]);
            (read, copied) = (read + taken, copied + given);
            match result {
                ReadFieldResult::Field { .. } => return Some((read.checked_sub(1)?, copied)),
                ReadFieldResult::OutputFull => self.field.resize(2 * self.field.len(), 0),
                ReadFieldResult::InputEmpty | ReadFieldResult::End => break,
            }
        }
        // The fields above the open quotation are still to be read.
        reader.reset();
        None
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

/// A bit for each byte of `chunk` that is one of `wanted`.
#[inline(always)]
fn places<const N: usize>(chunk: &[u8; 64], wanted: [u8; N]) -> u64 {
    let halves: [u8x32; 2] = wide::bytemuck::cast(*chunk);
    let [low, high] = halves.map(|half| {
        let add = |found, &byte| found | half.simd_eq(u8x32::splat(byte));
        u64::from(wanted.iter().fold(u8x32::splat(0), add).to_bitmask())
    });
    high << 32 | low
}

/// Adds the place of each of `bits` to `list`, counted from `origin`.
#[inline(always)]
fn push_places(mut bits: u64, origin: u32, list: &mut Vec<u32>) {
    let length = list.len() + bits.count_ones() as usize;
    // Writing a few too many is cheaper than a loop whose end cannot be predicted.
    while bits != 0 {
        list.extend([(); 6].map(|()| {
            let place = origin + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
            place
        }));
    }
    list.truncate(length);
}

/// The field at `place` as it is written.
#[inline(always)]
pub(super) fn written<'a>(text: &'a [u8], place: &Range<u32>) -> &'a [u8] {
    &text[place.start as usize..place.end as usize]
}

#[inline]
fn without_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] = text {
        text = rest;
    }
    text
}

/// `text` up to its first line end.
pub(super) fn first_line(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())]
}

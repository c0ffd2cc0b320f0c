//! What one cell means: a number in any common spelling, a truth value, or nothing.

use std::ops::Range;

use lexical_parse_float::{FromLexicalWithOptions, Options, format::STANDARD};

use super::digits::{plain, scientific};
use super::fields::written;
use super::short::{LANES, push_short};

/// Beside a cell of up to this many bytes, few are too long for [`push_short`].
const SHORT_SAMPLE: usize = 13;

/// How a file marks decimals.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Decimal {
    /// `1,234` is above a thousand.
    Point,
    /// `1.234` is above a thousand.
    Comma,
    /// Both are below two.
    Either,
}

impl Decimal {
    /// Adds to `values` the `cells` of `text` that are written like `sample`, and NaN for the
    /// others. Returns whether there were others. Most of the time of a read goes here.
    pub fn push_alike(
        self,
        text: &[u8],
        sample: Range<u32>,
        cells: impl ExactSizeIterator<Item = Range<u32>>,
        values: &mut Vec<f64>,
    ) -> bool {
        let mark = self.mark();
        let is_plain = plain(text, sample.clone(), mark).is_some();
        if is_plain && sample.len() <= SHORT_SAMPLE && cells.len() > LANES / 2 {
            push_short(text, cells, mark, values)
        } else if is_plain {
            push_all(cells.map(move |cell| plain(text, cell, mark)), values)
        } else if scientific(text, sample.clone(), mark).is_some() {
            push_all(cells.map(move |cell| scientific(text, cell, mark)), values)
        } else if quoted(text, sample, mark).is_some() {
            push_all(cells.map(move |cell| quoted(text, cell, mark)), values)
        } else {
            push_all(cells.map(move |cell| word(written(text, &cell))), values)
        }
    }

    /// The value of `text[cell]` if it is written as programs do. Otherwise ask [`Self::value`].
    #[inline]
    pub fn common_value(self, text: &[u8], cell: Range<u32>) -> Option<f64> {
        if written(text, &cell).ends_with(b"\"") {
            return quoted(text, cell, self.mark());
        }
        let unpadded = written(text, &cell).trim_ascii_start();
        if !unpadded.last().is_some_and(u8::is_ascii_digit) {
            return word(unpadded);
        }
        let (cell, mark) = (cell.end - unpadded.len() as u32..cell.end, self.mark());
        scientific(text, cell.clone(), mark).or_else(|| plain(text, cell, mark))
    }

    fn mark(self) -> u8 {
        if self == Self::Comma { b',' } else { b'.' }
    }

    /// The value of `cell` if it is a number and nothing more.
    pub fn bare_number(self, cell: &[u8]) -> Option<f64> {
        if !matches!(cell.first()?, b'0'..=b'9' | b'+'..=b'.' | b'i' | b'I' | b'n' | b'N') {
            return None;
        }
        const POINT: Options = Options::new();
        const COMMA: Options = Options::builder().decimal_point(b',').build_unchecked();
        let options = if self == Self::Comma { &COMMA } else { &POINT };
        f64::from_lexical_with_options::<STANDARD>(cell, options).ok()
    }

    /// The value of `cell`: NaN if it is missing, and `None` if it is text.
    pub fn value(self, cell: &[u8]) -> Option<f64> {
        word(cell).or_else(|| self.bare_number(cell)).or_else(|| self.spelled(cell))
    }

    fn spelled(self, cell: &[u8]) -> Option<f64> {
        if cell.iter().any(|byte| byte.is_ascii_alphabetic() && !byte.eq_ignore_ascii_case(&b'e')) {
            return None;
        }
        let cell = str::from_utf8(cell).ok()?;
        let comma_first =
            self == Self::Comma || (self == Self::Either && cell.rfind(',') > cell.rfind('.'));
        let (first, second) = if comma_first { (',', '.') } else { ('.', ',') };
        spelled_number(cell, first).or_else(|| spelled_number(cell, second))
    }
}

/// As [`plain`], inside quotation marks.
#[inline(always)]
fn quoted(text: &[u8], cell: Range<u32>, mark: u8) -> Option<f64> {
    let [b'"', .., b'"'] = written(text, &cell) else { return None };
    plain(text, cell.start + 1..cell.end - 1, mark)
}

/// Adds `numbers` to `values`, with NaN for each `None`. Returns whether there was one.
#[inline(always)]
fn push_all(numbers: impl Iterator<Item = Option<f64>>, values: &mut Vec<f64>) -> bool {
    let mut has_gaps = false;
    let mut gap = || {
        has_gaps = true;
        f64::NAN
    };
    values.extend(numbers.map(|number| number.unwrap_or_else(&mut gap)));
    has_gaps
}

/// The value of a word for true, false or missing.
#[inline(always)]
fn word(cell: &[u8]) -> Option<f64> {
    // In a register, because bytes that were stored one by one are slow to compare together.
    let append = |word: u64, byte: &u8| word << 8 | u64::from(byte.to_ascii_lowercase());
    let lower = (cell.len() <= 5).then(|| cell.iter().rev().fold(0, append))?.to_le_bytes();
    match lower.get(..cell.len())? {
        b"true" | b"yes" | b"on" => Some(1.0),
        b"false" | b"no" | b"off" => Some(0.0),
        b"" | b"-" | b"--" | b"?" | b"\\n" => Some(f64::NAN),
        b"na" | b"n/a" | b"#n/a" | b"<na>" | b"nat" | b"null" | b"none" => Some(f64::NAN),
        _ => None,
    }
}

/// A number as a spreadsheet shows it, with `mark` before the decimals and perhaps a typographic
/// minus, grouped thousands or a per cent sign.
pub(super) fn spelled_number(cell: &str, mark: char) -> Option<f64> {
    let cell = cell.trim().trim_start_matches('\'');
    let (cell, divisor) = cell.strip_suffix('%').map_or((cell, 1.0), |c| (c.trim_end(), 100.0));
    let (digits, sign) = match negated(cell) {
        Some(digits) => (digits, -1.0),
        None => (cell.strip_prefix('+').unwrap_or(cell), 1.0),
    };
    let (whole, decimals) = digits.split_once(mark).unwrap_or((digits, "0"));
    let mut groups = whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']);
    let mut plain = groups.next()?.to_owned();
    let may_be_grouped = (1..=3).contains(&plain.len()) && !plain.starts_with('0');
    for group in groups {
        (may_be_grouped && group.len() == 3).then(|| plain.push_str(group))?;
    }
    if digits.is_empty() || decimals.is_empty() {
        return None;
    }
    if !plain.contains(['e', 'E']) {
        plain.extend([".", decimals]);
    }
    plain.parse().ok().map(|value: f64| sign * value / divisor)
}

/// The digits of a negative number, which accounts put in brackets or before the minus.
fn negated(cell: &str) -> Option<&str> {
    let bracketed = || cell.strip_prefix('(')?.strip_suffix(')');
    cell.strip_prefix(['-', '−', '–']).or_else(|| cell.strip_suffix('-')).or_else(bracketed)
}

/// A cell as a message may quote it.
pub(super) fn excerpt(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).chars().take(40).filter(|c| !c.is_control()).collect()
}

//! What one cell means: a number in any common spelling, a truth value, or nothing.

use lexical_parse_float::{FromLexicalWithOptions, Options, format::STANDARD};

use super::digits::plain_decimal;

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
    /// The plain number at the start of `text`, and its length.
    #[inline(always)]
    pub fn leading_number(self, text: &[u8]) -> Option<(f64, usize)> {
        let mark = if self == Self::Comma { b',' } else { b'.' };
        plain_decimal(text, mark).or_else(|| self.any_leading_number(text))
    }

    #[inline(never)]
    fn any_leading_number(self, text: &[u8]) -> Option<(f64, usize)> {
        if !matches!(text.first()?, b'0'..=b'9' | b'+'..=b'.' | b'i' | b'I' | b'n' | b'N') {
            return None;
        }
        const POINT: Options = Options::new();
        const COMMA: Options = Options::builder().decimal_point(b',').build_unchecked();
        let options = if self == Self::Comma { &COMMA } else { &POINT };
        f64::from_lexical_partial_with_options::<STANDARD>(text, options).ok().filter(|n| n.1 > 0)
    }

    /// The value of `cell`: NaN if it is missing, and `None` if it is text.
    pub fn value(self, cell: &[u8]) -> Option<f64> {
        let plain = || self.leading_number(cell).filter(|number| number.1 == cell.len());
        word(cell).or_else(|| plain().map(|number| number.0)).or_else(|| self.spelled(cell))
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

/// The value of a word for true, false or missing.
fn word(cell: &[u8]) -> Option<f64> {
    let mut lower = [0; 5];
    lower.iter_mut().zip(cell).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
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

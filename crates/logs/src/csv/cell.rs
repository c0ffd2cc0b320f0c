//! What one cell means: a number in any common spelling, a truth value, or nothing.

use lexical_parse_float::{FromLexicalWithOptions, Options, format::STANDARD};

const MISSING: [&str; 12] =
    ["", "na", "n/a", "#n/a", "<na>", "null", "none", "nat", "-", "--", "?", "\\n"];
const TRUE: [&str; 3] = ["true", "yes", "on"];
const FALSE: [&str; 3] = ["false", "no", "off"];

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
    #[inline]
    pub fn leading_number(self, text: &[u8]) -> Option<(f64, usize)> {
        const POINT: Options = Options::new();
        const COMMA: Options = Options::builder().decimal_point(b',').build_unchecked();
        let options = if self == Self::Comma { &COMMA } else { &POINT };
        f64::from_lexical_partial_with_options::<STANDARD>(text, options).ok().filter(|n| n.1 > 0)
    }

    /// The value of `cell`: NaN if it is missing, and `None` if it is text.
    pub fn value(self, cell: &[u8]) -> Option<f64> {
        if let Some((value, _)) = self.leading_number(cell).filter(|n| n.1 == cell.len()) {
            return Some(value);
        }
        let is_in = |words: &[&str]| words.iter().any(|w| w.as_bytes().eq_ignore_ascii_case(cell));
        if is_in(&MISSING) {
            return Some(f64::NAN);
        }
        if is_in(&TRUE) || is_in(&FALSE) {
            return Some(f64::from(is_in(&TRUE)));
        }
        if cell.first().is_some_and(u8::is_ascii_alphabetic) {
            return None;
        }
        let cell = str::from_utf8(cell).ok()?;
        let comma_first =
            self == Self::Comma || (self == Self::Either && cell.rfind(',') > cell.rfind('.'));
        let (first, second) = if comma_first { (',', '.') } else { ('.', ',') };
        spelled_number(cell, first).or_else(|| spelled_number(cell, second))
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

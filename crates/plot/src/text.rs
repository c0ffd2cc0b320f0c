//! Measuring, wrapping and escaping text.

use causalkin_graph::Link;
use unicode_width::UnicodeWidthChar;

/// The advance of common monospace faces, in ems. The viewer picks the font, so names are set in
/// monospace, whose width is known. Our own sans-serif labels are narrower than this.
const ADVANCE: f64 = 0.61;
/// Paths wrap at slashes to about this many characters, which keeps a wide graph narrower.
const PATH_LENGTH: f64 = 16.0;
/// Any other name wraps at this many.
const LINE_LENGTH: f64 = 26.0;

#[derive(Debug, Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub colour: &'static str,
    pub monospace: bool,
    pub bold: bool,
}

impl Font {
    pub const NAME: Self = Self { size: 13.0, colour: "#1f2328", monospace: true, bold: false };
    pub const NOTE: Self = Self { size: 11.0, colour: "#59636e", monospace: false, bold: false };
    pub const HEADING: Self = Self { bold: true, ..Self::NOTE };

    pub fn coloured(self, colour: &'static str) -> Self {
        Self { colour, ..self }
    }

    /// An estimate that errs on the wide side.
    pub fn width(self, text: &str) -> f64 {
        text.chars().map(cells).sum::<f64>() * ADVANCE * self.size
    }

    pub fn line_height(self) -> f64 {
        self.size + 3.0
    }
}

/// Scripts after Cyrillic often come from a proportional fallback font, with glyphs up to an em wide.
fn cells(character: char) -> f64 {
    match character.width().unwrap_or(0) {
        1 if character > '\u{52f}' => 1.7,
        cells => cells as f64,
    }
}

/// The link's lag, followed by its seconds if they are known: `2 · 0.4 s`.
pub fn delay(link: &Link) -> String {
    match link.seconds_label().filter(|_| link.lag > 0) {
        Some(seconds) => format!("{} · {seconds}", link.lag),
        None => link.lag.to_string(),
    }
}

/// Spells out, as `\n` or `\u{1b}`, what XML forbids and what would break or reorder a line.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let disruptive = matches!(
            character,
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}'
        );
        if disruptive || character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// `text` as the content of an XML element.
pub fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// A name in printable lines.
pub fn wrap(name: &str) -> Vec<String> {
    let name = printable(name);
    let mut lines = Vec::new();
    let mut rest = name.as_str();
    while let Some(index) = break_at_slash(rest).or_else(|| break_anywhere(rest)) {
        lines.push(rest[..index].to_owned());
        rest = &rest[index..];
    }
    lines.push(rest.to_owned());
    lines
}

/// Leaves no short tail, such as `/x` or `/12`, on a line of its own.
fn break_at_slash(text: &str) -> Option<usize> {
    let wanted = overflow(text, PATH_LENGTH)?;
    let line = &text[..overflow(text, LINE_LENGTH).unwrap_or(text.len())];
    let slashes = line.match_indices('/').map(|(index, _)| index);
    let slashes = slashes.filter(|&index| index > 0 && text.len() - index > 4);
    slashes.reduce(|best, index| if index <= wanted { index } else { best })
}

fn break_anywhere(text: &str) -> Option<usize> {
    let limit = overflow(text, LINE_LENGTH)?;
    Some(text[..limit].rfind(['_', '.', ' ', '[']).filter(|&index| index > 0).unwrap_or(limit))
}

/// Where the first character that does not fit in `length` starts.
fn overflow(text: &str, length: f64) -> Option<usize> {
    let mut used = 0.0;
    text.char_indices().find_map(|(index, character)| {
        used += cells(character);
        (used > length).then_some(index)
    })
}

//! Reads the text form.

use std::collections::HashSet;
use std::str::FromStr;

use causalkin_core::{Error, Result};

use super::Graph;
use super::build::{Indexed, holds_only, invalid};
use super::kind::Kind;
use crate::Mark;
use crate::names::Names;

/// Each arrow, its mark, and whether it points left. One that starts another comes after it.
const ARROWS: [(&str, Mark, bool); 10] = [
    ("<->", Mark::Bidirected, false),
    ("<--", Mark::Directed, true),
    ("<-o", Mark::PartlyDirected, true),
    ("<-", Mark::Directed, true),
    ("-->", Mark::Directed, false),
    ("---", Mark::Undirected, false),
    ("--", Mark::Undirected, false),
    ("->", Mark::Directed, false),
    ("o->", Mark::PartlyDirected, false),
    ("o-o", Mark::Unoriented, false),
];

/// Reads chains such as `a -> b <-> c` and lone names, parted by `,`, `;` or a new line. `#` starts
/// a comment. A name needs double quotes unless it is made of letters, digits, `_./^` and matched
/// brackets. Nodes are numbered as they first appear. Each edge is written out: `a -> b, c` is
/// refused if `c` has edges elsewhere, since it reads as if `a` drove both.
impl<K: Kind> FromStr for Graph<K> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let mut parser = Parser { text, rest: text, ..Parser::default() };
        while parser.next_chain() {
            parser.chain::<K>()?;
        }
        parser.check_shorthand()?;
        Self::from_indexed(parser.names, parser.edges)
    }
}

/// Whether `name` can go without quotes.
pub(super) fn is_bare(name: &str) -> bool {
    // Without the matching, `{a,b} -> c` would quietly give the nodes `{a` and `b}`.
    let matched = |(open, close)| name.matches(open).count() == name.matches(close).count();
    !name.is_empty()
        && name.chars().all(is_name_character)
        && [('{', '}'), ('[', ']'), ('(', ')')].into_iter().all(matched)
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "_./^{}[]()".contains(character)
}

fn is_separator(character: char) -> bool {
    matches!(character, ',' | ';' | '\n')
}

fn without_spaces(text: &str) -> &str {
    text.trim_start_matches(|character: char| character.is_whitespace() && character != '\n')
}

fn starts_with_name(text: &str) -> bool {
    text.starts_with(|character| character == '"' || is_name_character(character))
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    /// The end of `text` that is still to be read.
    rest: &'a str,
    names: Names,
    edges: Vec<Indexed>,
    /// What the next chain follows with only a comma: the nodes of a chain, or else lone names.
    last_chain: Vec<usize>,
    last_names: Vec<usize>,
    /// Each lone name with only a comma between it and a chain that lacks it, and the text after
    /// that comma.
    beside_edges: Vec<(usize, &'a str)>,
}

impl<'a> Parser<'a> {
    /// Moves to the start of a chain, if there is another.
    fn next_chain(&mut self) -> bool {
        self.skip_blanks();
        while let Some(rest) = self.rest.strip_prefix(is_separator) {
            if !self.rest.starts_with(',') {
                (self.last_chain, self.last_names) = Default::default();
            }
            self.rest = rest;
            self.skip_blanks();
        }
        !self.rest.is_empty()
    }

    fn chain<K: Kind>(&mut self) -> Result<()> {
        let (start, mut left) = (self.rest, self.node()?);
        let mut nodes = vec![left];
        while !self.rest.is_empty() && !self.rest.starts_with(is_separator) {
            let (mark, leftward) = self.arrow::<K>()?;
            let right = self.node()?;
            self.edges.push(if leftward { (right, mark, left) } else { (left, mark, right) });
            nodes.push(right);
            left = right;
        }
        self.note_neighbours(nodes, start);
        Ok(())
    }

    fn note_neighbours(&mut self, nodes: Vec<usize>, place: &'a str) {
        let last_chain = std::mem::take(&mut self.last_chain);
        if let [lone] = nodes[..] {
            let is_beside = !last_chain.is_empty() && !last_chain.contains(&lone);
            self.beside_edges.extend(is_beside.then_some((lone, place)));
            return self.last_names.push(lone);
        }
        // A list that holds the chain's own nodes only declares them.
        let names = std::mem::take(&mut self.last_names);
        let lone = names.last().filter(|_| !names.contains(&nodes[0]));
        self.beside_edges.extend(lone.filter(|it| !nodes.contains(it)).map(|&it| (it, place)));
        self.last_chain = nodes;
    }

    fn check_shorthand(&mut self) -> Result<()> {
        if self.beside_edges.is_empty() {
            return Ok(());
        }
        let linked: HashSet<_> = self.edges.iter().flat_map(|&(a, _, b)| [a, b]).collect();
        let Some(&(_, place)) = self.beside_edges.iter().find(|it| linked.contains(&it.0)) else {
            return Ok(());
        };
        self.rest = place;
        Err(self.error(
            "a comma does not share an arrow among names; write each edge out, as in `a -> b, \
             a -> c`, or part a lone name from the edges with `;`",
        ))
    }

    fn arrow<K: Kind>(&mut self) -> Result<(Mark, bool)> {
        let fits = |&(arrow, mark, leftward): &(&str, Mark, bool)| {
            let after = self.rest.strip_prefix(arrow)?;
            // In `a <-odom` and `a <-o` the `o` belongs to a name.
            let parted =
                !after.starts_with(is_name_character) && starts_with_name(without_spaces(after));
            (parted || !arrow.ends_with('o')).then_some((after, mark, leftward))
        };
        let Some((after, mark, leftward)) = ARROWS.iter().find_map(fits) else {
            return Err(self.error(
                "expected an arrow such as `->`, or a comma; a name with spaces or signs needs \
                 double quotes",
            ));
        };
        if !K::MARKS.contains(&mark) {
            return Err(self.error(&holds_only::<K>()));
        }
        self.rest = after;
        Ok((mark, leftward))
    }

    fn node(&mut self) -> Result<usize> {
        self.skip_blanks();
        let name = if self.rest.starts_with('"') { self.quoted_name()? } else { self.bare_name()? };
        self.skip_blanks();
        Ok(self.names.insert(&name))
    }

    fn bare_name(&mut self) -> Result<String> {
        let after = self.rest.trim_start_matches(is_name_character);
        let name = &self.rest[..self.rest.len() - after.len()];
        if name.is_empty() {
            return Err(self.error("expected a name"));
        }
        if !is_bare(name) {
            return Err(self.error(
                "a name with an unmatched bracket needs double quotes; braces do not group names, \
                 so write each edge out",
            ));
        }
        self.rest = after;
        Ok(name.into())
    }

    fn quoted_name(&mut self) -> Result<String> {
        let (mut name, mut rest) = (String::new(), &self.rest[1..]);
        loop {
            let stop = rest.find(['"', '\\', '\n']).filter(|&at| !rest[at..].starts_with('\n'));
            let stop = stop.ok_or_else(|| self.error("the quote is not closed on its line"))?;
            name.push_str(&rest[..stop]);
            if let Some(after) = rest[stop..].strip_prefix('"') {
                self.rest = after;
                return Ok(name);
            }
            let Some((character, after)) = unescape(&rest[stop + 1..]) else {
                self.rest = &rest[stop..];
                return Err(self.error(r"unknown escape; write a backslash as `\\`"));
            };
            name.push(character);
            rest = after;
        }
    }

    /// Skips spaces and a comment, but not the end of the line.
    fn skip_blanks(&mut self) {
        self.rest = without_spaces(self.rest);
        if self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|character| character != '\n');
        }
    }

    fn error(&self, why: &str) -> Error {
        let read = &self.text[..self.text.len() - self.rest.len()];
        let line = 1 + read.matches('\n').count();
        let column = 1 + read.chars().rev().take_while(|&character| character != '\n').count();
        let ahead = self.rest.lines().next().unwrap_or_default().chars().take(20);
        let ahead: String = ahead.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let place = if ahead.is_empty() { "at its end".into() } else { format!("at `{ahead}`") };
        invalid(format!("cannot be read on line {line}, column {column}, {place}: {why}"))
    }
}

/// The character that `text` stands for after a backslash, and the text that follows.
fn unescape(text: &str) -> Option<(char, &str)> {
    if let Some(code) = text.strip_prefix("u{") {
        let (digits, after) = code.split_once('}')?;
        return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, after));
    }
    let character = match text.chars().next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        same @ ('"' | '\\') => same,
        _ => return None,
    };
    Some((character, &text[1..]))
}

//! Shares the parsing of some megabytes of text among threads.

use std::sync::{Mutex, PoisonError};

use causalkin_core::Run;

use super::{at, layout::Layout, roles::Roles, table::Table};
use crate::ReadError;

/// The text that one thread parses at a time: about a block of rows, whose values fit the
/// processor's cache.
const BYTES_PER_COLUMN: usize = 1 << 10;
const PIECE_BYTES: (usize, usize) = (128 << 10, 512 << 10);

type Chore<'a> = &'a mut (dyn FnMut() + Send);

pub(super) struct BatchParser<'a> {
    layout: &'a Layout,
    roles: &'a Roles,
    run: &'a Run,
    /// A table for each piece. They are empty between batches, and keep their memory.
    scratch: Vec<Table>,
    /// Whether a cut has fallen inside a quotation, which wastes the pieces after it.
    was_miscut: bool,
}

impl<'a> BatchParser<'a> {
    pub fn new(layout: &'a Layout, roles: &'a Roles, run: &'a Run) -> Self {
        Self { layout, roles, run, scratch: Vec::new(), was_miscut: false }
    }

    /// Adds the rows of `text` to `table`. Returns the bytes used: all, unless a quotation is open.
    ///
    /// One thread does `chore` meanwhile, so that none waits for the file.
    pub fn parse(
        &mut self,
        text: &[u8],
        table: &mut Table,
        chore: Chore,
    ) -> Result<usize, ReadError> {
        if self.was_miscut && memchr::memchr(b'"', text).is_some() {
            return self.parse_pieces(&[text], table, chore);
        }
        let used = self.parse_pieces(&pieces(text, self.layout.names.len()), table, chore)?;
        if used == text.len() {
            return Ok(used);
        }
        let more = self.parse_pieces(&[&text[used..]], table, &mut || ())?;
        self.was_miscut |= more > 0;
        Ok(used + more)
    }

    /// Adds the rows of `pieces` up to the first quotation that is open at a cut.
    fn parse_pieces(
        &mut self,
        pieces: &[&[u8]],
        table: &mut Table,
        chore: Chore,
    ) -> Result<usize, ReadError> {
        let Self { layout, roles, run, scratch, .. } = self;
        scratch.resize_with(pieces.len(), || Table::new(roles, 0));
        let cost = 4 * pieces.iter().map(|piece| piece.len()).sum::<usize>();
        let chore = Mutex::new(chore);
        let parsed = run.map_mut(None, scratch, cost, |at, rows| {
            if at == 0 {
                chore.lock().unwrap_or_else(PoisonError::into_inner)();
            }
            Ok(rows.parse(pieces[at], layout, roles))
        })?;
        let (mut lines, mut used) = (table.lines, 0);
        for (index, result) in parsed.into_iter().enumerate() {
            let bytes = result.map_err(|(line, problem)| at(lines + line, problem))?;
            (used, lines) = (used + bytes, lines + scratch[index].lines);
            if bytes < pieces[index].len() {
                scratch.truncate(index + 1);
                break;
            }
        }
        table.append(scratch, run)?;
        Ok(used)
    }
}

/// Cuts `text` after line ends, which nearly always end rows.
fn pieces(mut text: &[u8], columns: usize) -> Vec<&[u8]> {
    let bytes = (columns * BYTES_PER_COLUMN).clamp(PIECE_BYTES.0, PIECE_BYTES.1);
    let mut pieces = Vec::new();
    while let Some(end) = text.get(bytes..).and_then(|rest| memchr::memchr(b'\n', rest)) {
        let (piece, rest) = text.split_at(bytes + end + 1);
        pieces.push(piece);
        text = rest;
    }
    pieces.push(text);
    pieces
}

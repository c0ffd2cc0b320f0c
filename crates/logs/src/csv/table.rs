//! Rows of text into columns of numbers.

use std::mem::take;

use causalkin_core::{Run, Values};

use super::block::Block;
use super::column::Column;
use super::extent::Extent;
use super::layout::Layout;
use super::oddity::Oddity;
use super::roles::{Role, Roles};
use super::room::Room;
use crate::Problem;

/// A [`Room`] may be larger than what it is likely to hold by one part in so many.
const SPARE_ROOM: usize = 24;

/// Some consecutive rows of a file.
pub(super) struct Table {
    pub columns: Vec<Column>,
    room: Room,
    pub rows: usize,
    /// The lines that were passed, rows or not.
    pub lines: usize,
    /// The rows that hold no data, in order.
    pub oddities: Vec<(usize, Oddity)>,
}

impl Table {
    pub fn new(roles: &Roles, lines: usize) -> Self {
        let columns = vec![Column::default(); roles.of_column.len()];
        Self { columns, room: Room::default(), rows: 0, lines, oddities: Vec::new() }
    }

    /// Adds the rows of `text`. Returns the bytes that they take, or a problem and its line within
    /// `text`. A row whose quotation is still open at the end is left for later.
    pub fn parse(
        &mut self,
        text: &[u8],
        layout: &Layout,
        roles: &Roles,
    ) -> Result<usize, (usize, Problem)> {
        let mut block = Block::new(text, layout, roles);
        while block.advance().map_err(|problem| (block.lines + 1, problem))? {
            for (index, &role) in roles.of_column.iter().enumerate() {
                if role != Role::Unused {
                    self.columns[index].extend(&mut block, index, role, layout.decimal);
                }
            }
            let rows = (self.rows..).zip(&block.rows);
            self.oddities.extend(rows.filter_map(|(index, row)| Some((index, row.oddity?))));
            self.rows += block.rows.len();
        }
        self.lines += block.lines;
        Ok(block.bytes)
    }

    /// Moves the rows of `pieces` here, in order. The pieces keep their memory.
    pub fn append(&mut self, pieces: &mut [Self], run: &Run) -> causalkin_core::Result<()> {
        let added: usize = pieces.iter().map(|piece| piece.rows).sum();
        if self.rows + added > self.room.rows {
            self.leave_room();
        }
        let columns = self.columns.iter_mut().zip(self.room.places());
        let mut moves: Vec<_> =
            columns.map(|(column, place)| (column, place, Vec::new())).collect();
        for piece in pieces {
            for ((.., sources), more) in moves.iter_mut().zip(&mut piece.columns) {
                sources.push((more, self.rows, self.lines));
            }
            let oddities = piece.oddities.drain(..);
            self.oddities.extend(oddities.map(|(row, kind)| (self.rows + row, kind)));
            self.rows += take(&mut piece.rows);
            self.lines += take(&mut piece.lines);
        }
        // Touching fresh memory is slow, so the threads share that too.
        let cost = 8 * added * moves.len();
        let appended = run.map_mut(None, &mut moves, cost, |_, (column, place, sources)| {
            if place.is_none() {
                column.values.reserve(sources.iter().map(|(more, ..)| more.values.len()).sum());
            }
            for (more, rows, lines) in sources {
                column.append(more, place.as_deref_mut(), *rows, *lines);
            }
            Ok(())
        });
        appended.map(drop)
    }

    /// Makes room for the rows of the whole file, if there is any to be had.
    pub fn reserve(&mut self, Extent { likely, most }: Extent, roles: &Roles) {
        let is_signal = |&at: &usize| {
            matches!(roles.of_column[at], Role::Numbers | Role::NumbersOrWords)
                && 2 * self.columns[at].texts < self.rows
        };
        // On huge pages, room that stays empty costs memory.
        if (self.rows..=likely + likely / SPARE_ROOM).contains(&most) {
            let signals = (0..self.columns.len()).filter(is_signal).collect();
            self.room = Room::new(signals, most).unwrap_or_default();
        }
        for (column, place) in self.columns.iter_mut().zip(self.room.places()) {
            if let Some(place) = place {
                place[..self.rows].copy_from_slice(&take(&mut column.values));
            } else if !column.values.is_empty() {
                // Columns that grow by doubling are copied again and again.
                let _ = column.values.try_reserve_exact(most.saturating_sub(self.rows));
            }
        }
    }

    /// Gives the columns their values back, so that they can grow freely.
    fn leave_room(&mut self) {
        for (at, values) in take(&mut self.room).into_values(self.rows) {
            self.columns[at].values.reserve(self.rows + self.rows / 4);
            self.columns[at].values.extend(&*values);
        }
    }

    /// Removes the rows `unwanted`, which are in order.
    pub fn remove(&mut self, unwanted: &[usize]) {
        if unwanted.is_empty() {
            return;
        }
        let rows = self.rows - unwanted.len();
        for (column, place) in self.columns.iter_mut().zip(self.room.places()) {
            place.into_iter().for_each(|place| close_gaps(&mut place[..self.rows], unwanted));
            for values in [&mut column.values, &mut column.month_first] {
                if !values.is_empty() {
                    close_gaps(values, unwanted);
                    values.truncate(rows);
                }
            }
            column.words = column.words.without(unwanted);
        }
        self.rows = rows;
    }

    /// The columns, each with its values.
    pub fn finish(self) -> Vec<Column<Values>> {
        let mut in_room = self.room.into_values(self.rows).peekable();
        let mut values = |at| in_room.next_if(|own| own.0 == at).map(|own| own.1);
        self.columns.into_iter().enumerate().map(|(at, column)| column.finish(values(at))).collect()
    }
}

/// Moves the values that are not `unwanted` to the front.
fn close_gaps(values: &mut [f64], unwanted: &[usize]) {
    for (earlier, &gap) in unwanted.iter().enumerate() {
        let end = unwanted.get(earlier + 1).copied().unwrap_or(values.len());
        values.copy_within(gap + 1..end, gap - earlier);
    }
}

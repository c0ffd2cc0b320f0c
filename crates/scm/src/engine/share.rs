//! Takes rows through a sheet, block by block.

use std::array;
use std::ops::Range;

use causalkin_core::{Result, Run};

use super::sheet::Sheet;
use super::{Opening, in_place};
use crate::Scm;
use crate::stream::Stream;

/// Equally long episodes are run side by side, so that feedback can use vector instructions too.
pub(super) const LANES: usize = 8;

/// Rows that can be computed without any others.
pub(super) struct Span {
    pub rows: usize,
    pub first_step: usize,
}

/// A variable's noise, which is overwritten by its values.
pub(super) trait Column {
    fn rows(&mut self, rows: Range<usize>) -> Result<&mut [f64]>;

    /// Gives the noise of the next rows, which start at `first`.
    fn load(&mut self, first: usize, noise: &mut [f64]);

    /// Takes the values of the rows that were last loaded.
    fn store(&mut self, first: usize, values: &[f64]);
}

impl Column for &mut [f64] {
    fn rows(&mut self, rows: Range<usize>) -> Result<&mut [f64]> {
        Ok(&mut self[rows])
    }

    fn load(&mut self, first: usize, noise: &mut [f64]) {
        noise.copy_from_slice(&self[first..][..noise.len()]);
    }

    fn store(&mut self, first: usize, values: &[f64]) {
        self[first..][..values.len()].copy_from_slice(values);
    }
}

/// One thread's share of the rows.
pub(super) struct Share<'a, C> {
    scm: &'a Scm,
    opening: &'a Opening,
    run: &'a Run,
    columns: &'a mut [C],
    /// The rows from here on are still noise.
    next_row: usize,
    /// Each variable's stream for the warm-up.
    warming: Vec<Stream>,
}

impl<'a, C: Column> Share<'a, C> {
    pub fn new(scm: &'a Scm, opening: &'a Opening, run: &'a Run, columns: &'a mut [C]) -> Self {
        Self { scm, opening, run, columns, next_row: 0, warming: Vec::new() }
    }

    /// Computes consecutive pieces, each of which is its number in the sample and its spans.
    pub fn compute<'b>(mut self, pieces: impl Iterator<Item = (usize, &'b [Span])>) -> Result<()> {
        let (mut narrow, mut wide) = (None, None);
        for (index, spans) in pieces {
            if self.opening.warm_up > 0 {
                let (seed, variables) = (self.run.seed(), self.scm.variables.iter());
                self.warming =
                    variables.map(|v| Stream::new(seed, &v.name, 1 + index as u64)).collect();
            }
            for spans in spans.chunks(LANES) {
                let is_alike = |span: &Span| span.rows == spans[0].rows && span.first_step == 0;
                if spans.len() == LANES && spans.iter().all(is_alike) {
                    let sheet = wide.get_or_insert_with(|| Sheet::<LANES>::new(self.scm));
                    self.run_spans(sheet, &spans[0])?;
                } else if self.scm.max_lag == 0 {
                    spans.iter().try_for_each(|span| self.run_in_place(span))?;
                } else {
                    let sheet = narrow.get_or_insert_with(|| Sheet::<1>::new(self.scm));
                    spans.iter().try_for_each(|span| self.run_spans(sheet, span))?;
                }
            }
        }
        Ok(())
    }

    /// Computes the next span of a static model.
    fn run_in_place(&mut self, span: &Span) -> Result<()> {
        let block = in_place::block_rows(self.scm);
        for done in (0..span.rows).step_by(block) {
            self.run.check()?;
            let rows = self.next_row + done..self.next_row + span.rows.min(done + block);
            in_place::compute(self.scm, self.columns, rows, span.first_step + done)?;
        }
        self.next_row += span.rows;
        Ok(())
    }

    /// Computes the next `L` spans, which are all like `span`.
    fn run_spans<const L: usize>(&mut self, sheet: &mut Sheet<L>, span: &Span) -> Result<()> {
        sheet.restart(&self.opening.past);
        self.warm_up(sheet)?;
        let mut done = 0;
        while done < span.rows {
            self.run.check()?;
            let steps = sheet.open(Some(span.first_step + done), span.rows - done);
            let first = self.next_row + done;
            let rows = first..first + (L - 1) * span.rows + steps;
            for (variable, column) in self.columns.iter_mut().enumerate() {
                match sheet.cells_mut(variable) {
                    cells if L == 1 => column.load(first, cells.as_flattened_mut()),
                    cells => interleave(column.rows(rows.clone())?, span.rows, cells),
                }
            }
            sheet.compute()?;
            for (variable, column) in self.columns.iter_mut().enumerate() {
                match sheet.cells_mut(variable) {
                    cells if L == 1 => column.store(first, cells.as_flattened()),
                    cells => separate(cells, span.rows, column.rows(rows.clone())?),
                }
            }
            done += steps;
        }
        self.next_row += L * span.rows;
        Ok(())
    }

    fn warm_up<const L: usize>(&mut self, sheet: &mut Sheet<L>) -> Result<()> {
        let mut left = self.opening.warm_up;
        while left > 0 {
            self.run.check()?;
            left -= sheet.open(None, left);
            for (index, variable) in self.scm.variables.iter().enumerate() {
                if let Some(driver) = variable.rules[0].driver() {
                    let cells = sheet.cells_mut(index).as_flattened_mut();
                    driver.noise.fill(&mut self.warming[index], cells);
                }
            }
            sheet.compute()?;
        }
        Ok(())
    }
}

/// Fills each lane of `cells` from its own run of `rows`. The runs start `stride` apart.
fn interleave<const L: usize>(rows: &[f64], stride: usize, cells: &mut [[f64; L]]) {
    let steps = cells.len();
    let runs: [&[f64]; L] = array::from_fn(|lane| &rows[lane * stride..][..steps]);
    for step in 0..steps {
        for lane in 0..L {
            cells[step][lane] = runs[lane][step];
        }
    }
}

/// The inverse of [`interleave`].
fn separate<const L: usize>(cells: &[[f64; L]], stride: usize, rows: &mut [f64]) {
    for (lane, run) in rows.chunks_mut(stride).enumerate().take(L) {
        run.iter_mut().zip(cells).for_each(|(row, cell)| *row = cell[lane]);
    }
}

//! Runs a model: draws a column of noise for each variable, and turns those into values in place.

mod block;
mod draw;
mod in_place;
mod operation;
mod share;
mod sheet;
mod stability;

use std::iter;
use std::ops::Range;

use causalkin_core::{Control, Result, Run, Values};
use draw::Drawing;
use share::{Column, LANES, Share, Span};
pub(crate) use stability::{check_growth, check_linear_loops, is_unstable, nonlinear_looped};

use crate::Scm;
use crate::grid::Grid;

/// A thread takes about this many steps at a time.
const PIECE: usize = 4_096;

/// How each episode begins.
pub(crate) struct Opening {
    /// The `max_lag` values of each variable before the first step, oldest first.
    pub past: Vec<f64>,
    pub warm_up: usize,
}

/// A column of values for each variable, over `episodes` of one length.
///
/// Threads share out the variables for the noise, and then the rows. One thread alone draws each
/// block's noise as it gets there, and so passes over the memory once.
pub(crate) fn sample(
    scm: &Scm,
    episodes: &[Range<usize>],
    opening: &Opening,
    control: &Control,
) -> Result<Vec<Values>> {
    let (run, count) = (control.start()?, scm.variables.len());
    let rows = episodes.len() * episodes[0].len();
    let mut grid = Grid::new(count, rows)?;
    let drawing = |(variable, room)| Drawing::new(variable, room, episodes[0].len(), &run);
    let mut columns: Vec<_> = scm.variables.iter().zip(grid.columns_mut()).map(drawing).collect();
    if control.threads == Some(1) {
        let spans = spans(scm, episodes);
        let pieces = pieces_of(&spans, opening.warm_up).enumerate();
        Share::new(scm, opening, &run, &mut columns).compute(pieces)?;
    } else {
        let cost = (count * rows).saturating_mul(16);
        run.map_mut(None, &mut columns, cost, |_, column| column.rows(0..rows).map(drop))?;
        evolve(scm, grid.columns_mut(), episodes, opening, &run)?;
    }
    Ok(grid.into_columns())
}

/// Turns `columns` of noise into the variables' values.
pub(crate) fn evolve(
    scm: &Scm,
    mut columns: Vec<&mut [f64]>,
    episodes: &[Range<usize>],
    opening: &Opening,
    run: &Run,
) -> Result<()> {
    let steps = columns[0].len() + episodes.len() * opening.warm_up;
    let cost = steps.saturating_mul(8 * columns.len());
    let spans = spans(scm, episodes);
    let mut pieces = Vec::new();
    for spans in pieces_of(&spans, opening.warm_up) {
        let rows = spans.iter().map(|span| span.rows).sum();
        let own: Vec<_> =
            columns.iter_mut().filter_map(|rest| rest.split_off_mut(..rows)).collect();
        pieces.push((spans, own));
    }
    let compute = |index: usize, (spans, columns): &mut (&[Span], Vec<&mut [f64]>)| {
        Share::new(scm, opening, run, columns).compute(iter::once((index, *spans)))
    };
    run.map_mut(None, &mut pieces, cost, compute).map(drop)
}

fn spans(scm: &Scm, episodes: &[Range<usize>]) -> Vec<Span> {
    let longest = if scm.max_lag == 0 { PIECE } else { usize::MAX };
    let cut = |rows: usize| {
        let firsts = (0..rows).step_by(longest);
        firsts.map(move |first_step| Span { rows: longest.min(rows - first_step), first_step })
    };
    episodes.iter().flat_map(|episode| cut(episode.len())).collect()
}

/// Groups the spans by their sizes alone, so that the threads change nothing.
fn pieces_of(spans: &[Span], warm_up: usize) -> impl Iterator<Item = &[Span]> {
    let steps = spans.iter().map(|span| span.rows + warm_up).sum::<usize>() / spans.len();
    let count = (PIECE / steps).max(1);
    let in_lanes = spans.len() >= LANES && spans.iter().all(|span| span.first_step == 0);
    spans.chunks(if in_lanes { count.next_multiple_of(LANES) } else { count })
}

//! The sums of products that the equations share, where they read many of the same columns.

use std::collections::HashMap;

use causalkin_core::{Result, Run};

use super::sample::Sample;
use super::signals::Signals;
use super::solve::gram;
use super::term::Product;
use crate::Equation;

/// Preparing a column costs about as much as this many of its products.
const PREPARATION: usize = 6;
/// Threads share out pieces of at least this many rows, and no more pieces than [`MOST_PIECES`].
const PIECE: usize = 4_096;
const MOST_PIECES: usize = 32;

/// The products of all columns with each other, on the rows that hold them all.
pub(super) struct Shared<'a> {
    /// Each column's place, by name and lag. Place 0 is the intercept's.
    places: HashMap<(&'a str, usize), usize>,
    gram: Vec<f64>,
    rows: usize,
}

impl<'a> Shared<'a> {
    /// `None` unless every column is a plain amount, and this is less work than each equation's own.
    pub fn of(equations: &'a [Equation], signals: &Signals, run: &Run) -> Result<Option<Self>> {
        let depth = |equation: &Equation| columns_of(equation).map(|(_, lag)| lag).max();
        let deepest = equations.iter().filter_map(depth).max();
        // Lags cut episodes apart, and every column would be copied.
        if deepest > Some(0) && signals.columns.log.episodes().count() > 1 {
            return Ok(None);
        }
        // The others have more rows.
        let sharing = || equations.iter().filter(|equation| depth(equation) == deepest);
        let mut columns: Vec<_> = sharing().flat_map(columns_of).collect();
        columns.sort_unstable();
        columns.dedup();
        let work = |columns: usize| columns * (PREPARATION + columns / 2);
        let apart: usize = sharing().map(|equation| work(equation.causes.len() + 2)).sum();
        let cost = signals.columns.log.rows() * work(columns.len() + 2);
        let is_plain = |at: usize| Ok(signals.is_complete_amount(columns[at].0));
        if work(columns.len() + 2) >= apart
            || run.map(None, columns.len(), cost, is_plain)?.contains(&false)
        {
            return Ok(None);
        }
        let all = Equation::new(&equations[0].name).causes(columns.iter().copied());
        // Whatever is wrong, an equation's own sample can say it better.
        let Ok(sample) = Sample::gather(&all, signals) else { return Ok(None) };
        let (lines, rows) = (Product::lines(&sample.coordinates), sample.rows());
        let pieces = (rows / PIECE.max(16 * lines.len())).clamp(1, MOST_PIECES);
        let part = |at: usize| sample.part(at * rows / pieces..(at + 1) * rows / pieces);
        let parts = run.map(None, pieces, cost, |at| gram(&lines, &part(at), run))?;
        let gram = (0..parts[0].len()).map(|at| parts.iter().map(|part| part[at]).sum()).collect();
        Ok(Some(Self { places: columns.into_iter().zip(1..).collect(), gram, rows }))
    }

    /// The [`gram`] of the lines of `equation`, if its `sample` has the same rows.
    pub fn gram(&self, equation: &Equation, sample: &Sample) -> Option<Vec<f64>> {
        (sample.rows() == self.rows).then(|| {
            let own = columns_of(equation).map(|column| self.places[&column]);
            let (places, size) =
                (Vec::from_iter([0].into_iter().chain(own)), self.gram.len().isqrt());
            let row = |a: usize| places.iter().map(move |&b| self.gram[a.max(b) * size + a.min(b)]);
            places.iter().copied().flat_map(row).collect()
        })
    }
}

/// The name and lag of each cause, and then of the variable itself.
fn columns_of(equation: &Equation) -> impl Iterator<Item = (&str, usize)> {
    let causes = equation.causes.iter().map(|cause| (&cause.name[..], cause.lag));
    causes.chain([(&equation.name[..], 0)])
}

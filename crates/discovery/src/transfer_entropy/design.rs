//! Evaluates terms on a block of rows. No design matrix is ever held whole.

use std::ops::Range;

use causalkin_core::numerics::Tile;

use super::signals::Signals;
use super::term::{Shape, Term};

/// How much of a new value each running average takes in. They reach back 4, 16 and 64 rows.
pub(super) const AVERAGE_RATES: [f64; 3] = [1.0 / 4.0, 1.0 / 16.0, 1.0 / 64.0];

pub(crate) type Averages = [f64; AVERAGE_RATES.len()];

/// The number of columns of `terms` and the intercept.
pub(super) fn width(terms: &[Term]) -> usize {
    1 + terms.iter().map(|term| term.width()).sum::<usize>()
}

/// One pass over the rows. It must be given the blocks of [`Signals::blocks`], in order.
pub(super) struct Design<'a> {
    signals: &'a Signals<'a>,
    terms: &'a [Term],
    /// The intercept, the terms' columns, and one column more for the caller.
    pub tile: Tile,
    averages: [[f64; Tile::ROWS]; AVERAGE_RATES.len()],
    latest: Averages,
}

impl<'a> Design<'a> {
    pub fn new(signals: &'a Signals<'a>, terms: &'a [Term]) -> Self {
        let tile = Tile::new(width(terms) + 1, Tile::ROWS);
        Self { signals, terms, tile, averages: [[0.0; Tile::ROWS]; _], latest: [0.0; _] }
    }

    /// The index of the caller's column.
    pub fn spare(&self) -> usize {
        width(self.terms)
    }

    /// Writes the intercept and the terms at `rows`, each times `weights`.
    #[inline(always)]
    pub fn fill(&mut self, rows: &Range<usize>, weights: &[f64]) {
        let (signals, weights) = (self.signals, &weights[..rows.len()]);
        if let Some(&Term { shape: Shape::Average { variable, .. }, .. }) = self.terms.last() {
            self.advance_averages(variable, rows);
        }
        let mut columns = 0..;
        let mut next = || columns.next().unwrap_or_default();
        self.tile.column_mut(next())[..rows.len()].copy_from_slice(weights);
        for term in self.terms {
            let out = self.tile.column_mut(next());
            match term.shape {
                Shape::Curve(source) => {
                    let values = signals.at(source, rows);
                    write(out, values.iter().copied(), weights);
                    for hinge in &signals.curves[source.variable].hinges[..term.width() - 1] {
                        let bent = values.iter().map(|&value| hinge.at(value));
                        write(self.tile.column_mut(next()), bent, weights);
                    }
                }
                Shape::Product(a, b) => {
                    let factors = signals.at(a, rows).iter().zip(signals.at(b, rows));
                    write(out, factors.map(|(a, b)| a * b), weights);
                }
                Shape::Time => {
                    let step = (signals.values[0].len() as f64).recip();
                    let first = rows.start as f64 * step - 0.5;
                    let times = (0..rows.len() as i32).map(|row| first + f64::from(row) * step);
                    write(out, times, weights);
                }
                Shape::Due(variable) => {
                    let due = signals.due(variable).unwrap_or_default().iter().skip(rows.start);
                    write(out, due.copied(), weights);
                }
                Shape::Average { rate, .. } => {
                    write(out, self.averages[rate].iter().copied(), weights)
                }
            }
        }
    }

    #[inline(always)]
    fn advance_averages(&mut self, variable: usize, rows: &Range<usize>) {
        let (window, values) = (self.signals.window, self.signals.values[variable]);
        let first = window.ranges().partition_point(|range| range.end <= rows.start);
        let mut latest = self.latest;
        for range in window.ranges()[first..].iter().take_while(|range| range.start < rows.end) {
            if range.start >= rows.start {
                latest = first_averages(self.signals, variable, range.start);
            }
            for row in range.start.max(rows.start)..range.end.min(rows.end) {
                latest = advanced(latest, values[row - 1]);
                for (column, average) in self.averages.iter_mut().zip(latest) {
                    column[row - rows.start] = average;
                }
            }
        }
        self.latest = latest;
    }
}

/// The averages start afresh in each episode, from the oldest value that a lag can read, unless it
/// goes on from an earlier window.
#[inline(always)]
fn first_averages(signals: &Signals, variable: usize, row: usize) -> Averages {
    let oldest = row - signals.window.depth();
    let carried = signals.averages.get(variable).copied().flatten().filter(|_| oldest == 0);
    carried.unwrap_or([signals.values[variable][oldest]; _])
}

/// The averages that the last row has as conditions, if it has a full history.
pub(super) fn last_averages(signals: &Signals, variable: usize) -> Option<Averages> {
    let values = signals.values[variable];
    let rows = signals.window.ranges().last().filter(|rows| rows.end == values.len())?;
    let first = first_averages(signals, variable, rows.start);
    Some(values[rows.start - 1..rows.end - 1].iter().copied().fold(first, advanced))
}

#[inline(always)]
fn advanced(averages: Averages, value: f64) -> Averages {
    std::array::from_fn(|at| (1.0 - AVERAGE_RATES[at]) * averages[at] + AVERAGE_RATES[at] * value)
}

#[inline(always)]
pub(super) fn write(out: &mut [f64], values: impl Iterator<Item = f64>, weights: &[f64]) {
    for ((out, weight), value) in out.iter_mut().zip(weights).zip(values) {
        *out = value * weight;
    }
}

/// Writes the sum of the tile's first columns, each times its coefficient, to `out`.
#[inline(always)]
pub(super) fn combine(tile: &Tile, coefficients: &[f64], out: &mut [f64]) {
    out.fill(0.0);
    let (fours, rest) = coefficients.as_chunks::<4>();
    for (index, [a, b, c, d]) in fours.iter().enumerate() {
        let column = |offset: usize| &tile.column(4 * index + offset)[..out.len()];
        let columns = column(0).iter().zip(column(1)).zip(column(2).iter().zip(column(3)));
        for (out, ((w, x), (y, z))) in out.iter_mut().zip(columns) {
            *out += (a * w + b * x) + (c * y + d * z);
        }
    }
    for (index, coefficient) in rest.iter().enumerate() {
        for (out, value) in out.iter_mut().zip(tile.column(4 * fours.len() + index)) {
            *out += coefficient * value;
        }
    }
}

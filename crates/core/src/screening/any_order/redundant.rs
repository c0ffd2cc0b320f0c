//! Columns that are linear functions of the columns to their left.

use crate::numerics::{Cholesky, Tile, add_gram, dot, vectorised};
use crate::screening::column::{Column, Finding};
use crate::screening::rows::{Complete, scattered};
use crate::screening::sums::{Line, mean_and_variance};
use crate::{NoticeKind, Result, Run};

/// The share of a column's variance that rounding in a file may leave unexplained.
const ROUNDED: f64 = 1e-5;
/// The share that sums of products can still resolve.
const RESOLVED: f64 = 1e-12;
/// A sample must leave this many times the tolerance to clear a column.
const MARGIN: f64 = 10.0;
/// With fewer rows than this beyond the number of columns, a fit may be exact by chance.
const SPARE_ROWS: usize = 16;
/// A column is named in a relation if its term is this share of the result's size.
const NAMED: f64 = 0.01;

/// Sets aside each of the `wanted` columns that those to its left fix, up to rounding.
///
/// `most_left(column)` is a further limit on the share of its variance that may stay unexplained.
pub(in crate::screening) fn check(
    columns: &mut [Column],
    wanted: &[usize],
    most_left: impl Fn(usize) -> f64,
    run: &Run,
) -> Result<()> {
    let length = columns[0].values.len();
    let tolerance = |at: usize| most_left(at).clamp(RESOLVED, ROUNDED);
    let tolerances: Vec<_> = (0..columns.len()).map(tolerance).collect();
    let needed = wanted.len() + wanted.len() / 2 + 3 * SPARE_ROWS;
    let all_rows = std::iter::once(0..length).collect();
    let mut complete = Complete::among(columns, wanted, all_rows, 0, needed);
    // The search ends once it has nearly as many columns as rows, which spares the products of the rest.
    complete.columns.truncate(2 * length);

    let sample = Products::over(columns, &complete.columns, complete.sample(needed), run)?;
    let mut search = sample.search(|at| MARGIN * tolerances[at], run)?;
    if search.has_constant || !search.relations.is_empty() {
        let rows = complete.rows.iter().cloned().flatten();
        let products = Products::over(columns, &complete.columns, rows, run)?;
        search = products.search(|at| tolerances[at], run)?;
    }
    for (column, sources) in search.relations {
        columns[column].set_aside(finding(sources));
    }
    check_pairs(columns, wanted, &search.basis, &tolerances, run)
}

fn finding(sources: Vec<usize>) -> Finding {
    let (kind, text) = match sources.len() {
        1 => (NoticeKind::Copy, "a copy of {}, perhaps in other units; set aside"),
        _ => (NoticeKind::Collinear, "a weighted sum of {}; set aside"),
    };
    Finding::new(kind, text).involving(sources)
}

/// Looks for plain copies where gaps, or more columns than rows, kept a column out of `basis`.
fn check_pairs(
    columns: &mut [Column],
    wanted: &[usize],
    basis: &[usize],
    tolerances: &[f64],
    run: &Run,
) -> Result<()> {
    let wanted: Vec<_> = wanted.iter().copied().filter(|&index| columns[index].in_use).collect();
    let length = columns[0].values.len();
    let searched = |index: usize| basis.binary_search(&index).is_ok();
    if wanted.len() == basis.len() {
        return Ok(());
    }
    let sample: Vec<_> = scattered(length, 4 * SPARE_ROWS).collect();
    let directions: Vec<_> = columns.iter().map(|column| direction(column, &sample)).collect();
    for (position, &copy) in wanted.iter().enumerate() {
        run.check()?;
        let is_original = |&original: &usize| {
            let point = |row: usize| (columns[original].at(row), columns[copy].at(row));
            let line = || Line::through((0..length).map(point));
            let explained = || match (&directions[original], &directions[copy]) {
                (Some(a), Some(b)) => dot(a, b).powi(2),
                _ => Line::through(sample.iter().copied().map(point)).explained,
            };
            let differs = || explained() < 0.99;
            let fits = |line: Line| {
                line.points > SPARE_ROWS as f64 && 1.0 - line.explained <= tolerances[copy]
            };
            columns[original].in_use
                && !(searched(original) && searched(copy))
                && !differs()
                && fits(line())
        };
        if let Some(original) = wanted[..position].iter().copied().find(is_original) {
            columns[copy].set_aside(finding(vec![original]));
        }
    }
    Ok(())
}

/// The column at `rows`, centred and of length 1, if it varies there and has no gap.
fn direction(column: &Column, rows: &[usize]) -> Option<Vec<f64>> {
    let values = rows.iter().map(|&row| column.at(row));
    let (mean, variance) = mean_and_variance(values.clone());
    let length = (variance * rows.len() as f64).sqrt();
    (variance > RESOLVED * mean * mean).then(|| values.map(|v| (v - mean) / length).collect())
}

/// The sums of products of the constant 1 and some columns, in a lower triangle.
struct Products<'a> {
    members: &'a [usize],
    sums: Vec<f64>,
}

#[derive(Default)]
struct Search {
    /// Each redundant column, with those that it follows from.
    relations: Vec<(usize, Vec<usize>)>,
    /// The columns that the later ones were regressed on.
    basis: Vec<usize>,
    /// Whether a column did not vary over the rows, which then say nothing of it.
    has_constant: bool,
}

impl<'a> Products<'a> {
    fn over(
        columns: &[Column],
        members: &'a [usize],
        rows: impl IntoIterator<Item = usize>,
        run: &Run,
    ) -> Result<Self> {
        const BLOCK: usize = 128;
        let width = members.len() + 1;
        let (mut sums, mut tile) = (vec![0.0; width * width], Tile::new(width, BLOCK));
        tile.column_mut(0).fill(1.0);
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            run.check()?;
            let block: Vec<_> = rows.by_ref().take(BLOCK).collect();
            for (place, &member) in members.iter().enumerate() {
                let (values, scale) = (&columns[member].values[..], columns[member].scale);
                let slots = tile.column_mut(place + 1).iter_mut().zip(&block);
                slots.for_each(|(slot, &row)| *slot = scale.apply(values[row]));
            }
            let filled = tile.columns(0..block.len());
            add_gram(&filled, &filled, &mut sums, width);
        }
        Ok(Self { members, sums })
    }

    /// The sum of products of two members about their means, where `b` is not after `a`.
    #[inline(always)]
    fn centred(&self, a: usize, b: usize) -> f64 {
        let row = |member: usize| &self.sums[(member + 1) * (self.members.len() + 1)..];
        row(a)[b + 1] - row(a)[0] * row(b)[0] / self.sums[0]
    }

    /// Regresses each member on the earlier ones that were not redundant themselves.
    fn search(&self, tolerance: impl Fn(usize) -> f64, run: &Run) -> Result<Search> {
        let room = (self.sums[0] as usize).saturating_sub(SPARE_ROWS);
        let (mut search, mut factor) = (Search::default(), Cholesky::default());
        let (mut places, mut coordinates) = (Vec::new(), Vec::new());
        for (place, &column) in self.members.iter().enumerate() {
            run.check()?;
            if places.len() >= room {
                break;
            }
            let squares = self.centred(place, place);
            if squares <= RESOLVED * self.sums[(place + 1) * (self.members.len() + 2)] {
                search.has_constant = true;
                continue;
            }
            coordinates.clear();
            coordinates.extend(places.iter().map(|&earlier| self.centred(place, earlier)));
            vectorised(
                #[inline(always)]
                || factor.to_coordinates(&mut coordinates),
            );
            let left = squares - dot(&coordinates, &coordinates);
            if left > tolerance(column) * squares {
                factor.push(&coordinates, left);
                places.push(place);
                search.basis.push(column);
            } else {
                factor.to_coefficients(&mut coordinates);
                search.relations.push((column, self.sources(&places, &coordinates, squares)));
            }
        }
        Ok(search)
    }

    fn sources(&self, places: &[usize], coefficients: &[f64], squares: f64) -> Vec<usize> {
        let terms = places.iter().zip(coefficients);
        terms
            .filter(|&(&at, weight)| {
                weight.powi(2) * self.centred(at, at) > NAMED.powi(2) * squares
            })
            .map(|(&at, _)| self.members[at])
            .collect()
    }
}

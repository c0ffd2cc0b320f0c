//! The test that each term of a model must pass, given the others.
//!
//! It is an F test whose variance is measured along the term's own contribution, so that a few
//! extreme rows, uneven noise or slowly drifting errors do not pass for evidence.

use causalkin_ci_tests::Evidence;
use causalkin_core::numerics::{Tile, dot, f_tail, vectorised};
use causalkin_core::{Lagged, Result};

use super::design;
use super::errors::Errors;
use super::pool::{Contribution, Pool};
use super::signals::Signals;
use super::term::{Shape, Term, Thresholds};

/// A window of √rows is made of this many stretches, and slides by one.
const STRETCHES: usize = 4;

/// A term's test.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tested {
    pub term: Term,
    /// Allows for the other shapes that its link could have had.
    pub p_value: f64,
    /// The squares that the term explains, over those that the model leaves.
    pub gain: f64,
    /// Whether the target rises with the source, if it mostly goes one way.
    pub rises: Option<bool>,
}

/// The evidence for one link, from all the terms that hold its source.
#[derive(Debug, Clone, Copy)]
pub(super) struct Verdict {
    pub source: Lagged,
    pub target: usize,
    pub evidence: Evidence,
}

/// Tests each chosen term of `pool`, whose products were summed with `errors`.
pub(super) fn test_terms(
    signals: &Signals,
    pool: &Pool,
    errors: &Errors,
    thresholds: &Thresholds,
) -> Result<Vec<Tested>> {
    let (terms, contributions) = (pool.model().terms, pool.contributions());
    let spreads = spreads(signals, pool, errors, &terms, &contributions)?;
    let dof = errors.rows - design::width(&terms) as f64;
    let left = pool.residual_squares();
    let test = |((&term, contribution), spread): ((&Term, &Contribution), &Spread)| {
        let even = errors.dispersion * left / dof.max(1.0);
        let variance = spread.variance(even * contribution.squares, errors.rows) * errors.slack;
        let statistic = if variance > 0.0 { contribution.squares.powi(2) / variance } else { 0.0 };
        let p_value = f_tail(dof / (dof + statistic), contribution.columns as f64, dof);
        let rises = match term.shape {
            Shape::Curve(source) => {
                signals.curves[source.variable].rises(&contribution.coefficients)
            }
            Shape::Product(..) => None,
        };
        Tested {
            term,
            p_value: thresholds.link_p_value(term, p_value),
            gain: contribution.squares / left,
            rises,
        }
    };
    Ok(terms.iter().zip(&contributions).zip(&spreads).map(test).collect())
}

/// Gathers the terms' tests by source.
pub(super) fn verdicts(tested: &[Tested], target: usize) -> Vec<Verdict> {
    let mut by_source: Vec<_> = tested
        .iter()
        .flat_map(|test| test.term.shape.sources().map(move |source| (source, test)))
        .collect();
    by_source.sort_by_key(|(source, _)| *source);
    let verdict = |tests: &[(Lagged, &Tested)]| {
        let gain: f64 = tests.iter().map(|(_, test)| test.gain).sum();
        let rises =
            tests.iter().find(|(_, test)| 2.0 * test.gain >= gain).and_then(|(_, test)| test.rises);
        let size = (gain / (1.0 + gain)).sqrt();
        let p_value = tests.iter().map(|(_, test)| test.p_value).fold(1.0, f64::min);
        let evidence = match rises {
            Some(rises) => Evidence::signed(if rises { size } else { -size }, p_value),
            None => Evidence::new(size, p_value),
        };
        Verdict { source: tests[0].0, target, evidence }
    };
    by_source.chunk_by(|a, b| a.0 == b.0).map(verdict).collect()
}

/// Sums of a term's score: its contribution times the error, row by row.
#[derive(Debug, Clone)]
struct Spread {
    squares: f64,
    stretch_sums: Vec<f64>,
}

impl Spread {
    /// The variance of the total score, given what it would be under even, independent noise.
    fn variance(&self, even: f64, rows: f64) -> f64 {
        let windows =
            self.stretch_sums.windows(STRETCHES).map(|window| window.iter().sum::<f64>().powi(2));
        let long_run = windows.sum::<f64>() / STRETCHES as f64;
        // The long-run variance is noisy, and believing its noise would cost power. It counts
        // once it is two of its standard errors above the short-run one.
        let noise = 2.0 * (4.0 / 3.0 / rows.sqrt()).sqrt();
        let drifts = long_run > (1.0 + noise) * self.squares;
        even.max(if drifts { long_run } else { self.squares })
    }
}

fn spreads(
    signals: &Signals,
    pool: &Pool,
    errors: &Errors,
    terms: &[Term],
    contributions: &[Contribution],
) -> Result<Vec<Spread>> {
    let stretch = (errors.rows.sqrt() as usize / STRETCHES).max(1);
    let stretches = signals.values[0].len() / stretch + 2 * STRETCHES;
    let mut spreads =
        vec![Spread { squares: 0.0, stretch_sums: vec![0.0; stretches] }; terms.len()];
    let (basis, width) = (pool.orthonormal_directions(), design::width(terms));
    let mut tile = Tile::new(width + 1, Tile::ROWS);
    for rows in signals.blocks() {
        let rows = rows?;
        vectorised(
            #[inline(always)]
            || {
                errors.fill_weighted(&mut tile, signals, terms, &rows);
                let held_out = held_out_errors(&tile, &basis, width, rows.len());
                let scores = &mut [0.0; Tile::ROWS][..rows.len()];
                for (contribution, spread) in contributions.iter().zip(&mut spreads) {
                    design::combine(&tile, &contribution.direction, scores);
                    scores.iter_mut().zip(&held_out).for_each(|(score, error)| *score *= error);
                    spread.squares += dot(scores, scores);
                    let (first, rest) =
                        scores.split_at((stretch - rows.start % stretch).min(rows.len()));
                    let sums = &mut spread.stretch_sums[STRETCHES + rows.start / stretch..];
                    for (sum, scores) in
                        sums.iter_mut().zip(std::iter::once(first).chain(rest.chunks(stretch)))
                    {
                        *sum += dot(scores, &[1.0; Tile::ROWS]);
                    }
                }
            },
        );
    }
    Ok(spreads)
}

/// The error that each row would have if it were left out of the fit: `error / (1 − leverage)`.
#[inline(always)]
fn held_out_errors(
    tile: &Tile,
    basis: &[Vec<f64>],
    width: usize,
    rows: usize,
) -> [f64; Tile::ROWS] {
    let (mut free, mut along) = ([1.0; Tile::ROWS], [0.0; Tile::ROWS]);
    for direction in basis {
        design::combine(tile, direction, &mut along[..rows]);
        free.iter_mut().zip(&along).for_each(|(free, along)| *free -= along * along);
    }
    for (free, error) in free.iter_mut().zip(tile.column(width)) {
        *free = error / if *free > 1e-9 { *free } else { 1e-9 };
    }
    free
}

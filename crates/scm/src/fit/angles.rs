//! How an angle acts as a cause: by its amount, as on a spring, or by its direction, as gravity does.
//!
//! Its range does not tell its unit, since ±40 may be degrees or the radians of a wheel that turns
//! on. So a first fit gets every way to read it, and those that it can do without are dropped.

use std::f64::consts::TAU;

use causalkin_core::{Result, Run, full_turn};

use super::extent::Extent;
use super::sample::Sample;
use super::solve::{Loss, solve};
use super::term::{Coordinate, Product, Reading};

/// The sine and the cosine of an angle, in each unit that it may have.
pub(super) fn directions(extent: Extent) -> impl Iterator<Item = Reading> {
    let mut periods = vec![TAU, full_turn(&[extent.low, extent.high])];
    periods.dedup();
    periods.into_iter().flat_map(|period| [Reading::Sine { period }, Reading::Cosine { period }])
}

/// The coordinates of `sample`, less the ways to read angles whose `terms` do not pay the BIC's
/// price. Each angle keeps at least one.
pub(super) fn needed_coordinates(
    terms: &[Product],
    sample: &Sample,
    loss: Loss,
    run: &Run,
) -> Result<Vec<Coordinate>> {
    let scored = |coordinates: Vec<Coordinate>| -> Result<_> {
        let ways: Vec<_> = coordinates.iter().map(way).collect();
        let is_left = |term: &&Product| term.0.iter().all(|f| ways.contains(&way(&f.coordinate)));
        let terms: Vec<_> = terms.iter().filter(is_left).cloned().collect();
        let deviance = loss.deviance(&terms, &solve(&terms, sample, loss, run)?, sample);
        Ok((deviance + terms.len() as f64 * (sample.rows() as f64).ln(), coordinates))
    };
    let mut best = scored(sample.coordinates.clone())?;
    for &cause in &sample.angles {
        loop {
            let trials = with_one_way_less(&best.1, cause).into_iter().map(scored);
            let trials = trials.collect::<Result<Vec<_>>>()?.into_iter();
            match trials.min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some(trial) if trial.0 < best.0 => best = trial,
                _ => break,
            }
        }
    }
    Ok(best.1)
}

/// The cause, and the period if it is read by its direction. A sine and its cosine are one way.
fn way(coordinate: &Coordinate) -> (usize, Option<f64>) {
    (coordinate.cause, coordinate.reading.period())
}

/// `coordinates` without each way to read `cause` in turn, unless it has only one.
fn with_one_way_less(coordinates: &[Coordinate], cause: usize) -> Vec<Vec<Coordinate>> {
    let mut own: Vec<_> = coordinates.iter().map(way).filter(|it| it.0 == cause).collect();
    own.dedup();
    let without = |&gone: &_| coordinates.iter().copied().filter(|c| way(c) != gone).collect();
    own.iter().filter(|_| own.len() > 1).map(without).collect()
}

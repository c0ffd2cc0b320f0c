//! The checks that depend on the order of the rows, and the order of all checks on a time series.

mod angles;
mod clocks;
mod codes;
mod echoes;
mod encoders;
mod frozen;
mod integrals;
mod resets;
mod seldom;
mod steps;
mod trends;
mod wild;

use std::ops::Range;

pub use self::integrals::Integral;
use self::steps::Steps;
use super::any_order::{self, redundant};
use super::column::{Column, in_use};
use crate::numerics::finite;
use crate::{NoticeKind, Result, Run, TimeSeries};

/// Ramps are nearly collinear whatever drives them, so a relation between columns must also hold to
/// this share of the variance of a step.
const STEP_SHARE: f64 = 1e-3;

/// A log under screening.
struct Log {
    columns: Vec<Column>,
    /// For each column, kept up to date by [`Self::edit`].
    steps: Vec<Steps>,
    episodes: Vec<Range<usize>>,
}

/// Runs every check. Faulty values go first, because they would hide what the later checks seek.
pub(super) fn screen(series: &TimeSeries, run: &Run) -> Result<(Vec<Column>, Vec<Integral>)> {
    let declared = |index: usize| series.angles.contains(&series.names[index]);
    let mut log = Log::measure(series, run)?;
    log.each(run, |log, index| any_order::check_gaps(&mut log.columns[index]))?;
    log.each(run, wild::check)?;
    log.each(run, |log, index| any_order::check_constant(&mut log.columns[index]))?;
    log.each(run, |log, index| clocks::check(log, index, declared(index)))?;
    clocks::check_order(&mut log, &series.names, series.step_seconds().is_some());
    log.each(run, frozen::check)?;
    log.check_redundant(run)?;
    log.each(run, |log, index| angles::check(log, index, declared(index)))?;
    log.each(run, encoders::check)?;
    if log.columns.iter().any(|column| column.has(NoticeKind::Angle)) {
        // Two readings of one angle that wrap at different places only now agree.
        log.check_redundant(run)?;
    }
    let integrals = integrals::find(&mut log, run)?;
    log.each(run, resets::check)?;
    log.each(run, trends::check)?;
    log.each(run, seldom::check)?;
    log.each(run, echoes::check)?;
    log.each(run, |log, index| any_order::check_magnitude(&mut log.columns[index]))?;
    Ok((log.columns, integrals))
}

impl Log {
    fn measure(series: &TimeSeries, run: &Run) -> Result<Self> {
        let (episodes, width): (Vec<_>, _) = (series.episodes().collect(), series.names.len());
        let measured = run.map(None, width, 8 * width * series.rows(), |index| {
            let column = Column::new(series.columns[index].clone());
            Ok((Steps::of(&column, &episodes), column))
        })?;
        let (steps, columns) = measured.into_iter().unzip();
        Ok(Self { columns, steps, episodes })
    }

    /// Applies `check` to each column that is still in use.
    fn each(&mut self, run: &Run, check: impl Fn(&mut Self, usize)) -> Result<()> {
        for index in 0..self.columns.len() {
            if self.columns[index].in_use {
                run.check()?;
                check(self, index);
            }
        }
        Ok(())
    }

    fn check_redundant(&mut self, run: &Run) -> Result<()> {
        let (wanted, steps) = (in_use(&self.columns), &self.steps);
        let most_left = |at: usize| STEP_SHARE * steps[at].variance / steps[at].column_variance;
        redundant::check(&mut self.columns, &wanted, most_left, run)
    }

    fn edit(&mut self, index: usize, change: impl FnOnce(&mut [f64])) {
        self.columns[index].edit(change);
        self.steps[index] = Steps::of(&self.columns[index], &self.episodes);
    }

    /// The other columns that are in use.
    fn others(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        in_use(&self.columns).into_iter().filter(move |&other| other != index)
    }

    /// The rows that have a row before them in their episode.
    fn later_rows(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.episodes.iter().map(|episode| episode.start + 1..episode.end)
    }

    /// The steps from each present value to the next in its episode, in the column's own units. A
    /// sensor that fills every second row has no others.
    fn bridged_steps(&self, index: usize) -> impl Iterator<Item = f64> {
        self.episodes.iter().flat_map(move |episode| {
            let known = self.columns[index].values[episode.clone()].iter().filter(|&&v| finite(v));
            known.clone().zip(known.skip(1)).map(|(before, after)| after - before)
        })
    }

    /// Each row that a step of the column leads to, with that step in scaled units.
    fn moves(&self, index: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let column = &self.columns[index];
        let step = |row: usize| (row, column.at(row) - column.at(row - 1));
        self.later_rows().flatten().map(step).filter(|(_, step)| !step.is_nan())
    }
}

//! Abduction, action and prediction, value by value.
//!
//! Noise is recovered only where the action changes a mechanism or its causes. Linear rules pass
//! on changes, and so need neither their noise nor the values of their causes.

use causalkin_core::{Error, Lagged, Result, Values};
use rand::RngExt;

use super::reach::{Reach, kept_driver, readjustment};
use crate::model::{Driver, Rule, Source};
use crate::stream::Stream;
use crate::{Abduction, ModelError, Scm};

/// How often noise is drawn in search of some that gives the value seen.
const TRIES: usize = 100_000;

#[derive(Clone, Copy)]
struct Cell {
    variable: usize,
    row: usize,
    step: usize,
}

impl Cell {
    /// The entry of `cause` in `columns`, unless it lies before the episode.
    fn read(self, columns: &[impl AsRef<[f64]>], cause: Lagged) -> Option<f64> {
        (cause.lag <= self.step).then(|| columns[cause.variable].as_ref()[self.row - cause.lag])
    }

    fn read_all(self, columns: &[impl AsRef<[f64]>], causes: &[Lagged]) -> Result<Vec<f64>, Open> {
        let known =
            |&cause| self.read(columns, cause).filter(|v| v.is_finite()).ok_or(Open::Cause(cause));
        causes.iter().map(known).collect()
    }
}

/// Why a value was not found.
enum Open {
    Cause(Lagged),
    Noise,
    Impossible,
}

/// The world that was seen and the one under the actions. What is not known is not finite.
pub(super) struct Worlds<'a> {
    scm: &'a Scm,
    acted: &'a Scm,
    /// The variables that may differ between the worlds, in the order in which they are computed.
    reached: &'a [usize],
    seen: &'a [Values],
    values: Vec<&'a mut [f64]>,
    /// `values − seen`, which may be known where neither is.
    changes: Vec<&'a mut [f64]>,
    chance: Option<Stream>,
}

impl<'a> Worlds<'a> {
    /// The values under the actions are written to `values`. `changes` must hold zeros.
    pub fn new(
        reach: &'a Reach,
        seen: &'a [Values],
        mut values: Vec<&'a mut [f64]>,
        changes: Vec<&'a mut [f64]>,
        chance: Option<Stream>,
    ) -> Self {
        values.iter_mut().zip(seen).for_each(|(values, seen)| values.copy_from_slice(seen));
        let Reach { scm, acted, variables: reached, .. } = reach;
        Self { scm, acted, reached, seen, values, changes, chance }
    }

    /// Works out every value of one `row`, which is this `step` of its episode. Rows come in order.
    pub fn settle_row(&mut self, row: usize, step: usize) -> Result<()> {
        (0..self.reached.len())
            .try_for_each(|at| self.settle(Cell { variable: self.reached[at], row, step }))
    }

    fn settle(&mut self, cell: Cell) -> Result<()> {
        let Cell { variable, row, step } = cell;
        let [old, new] = [self.scm, self.acted].map(|scm| scm.variables[variable].rule_at(step));
        let seen = self.seen[variable][row];
        // What the source gave, before any shift or scaling.
        let raw = (seen - old.offset) / old.gain;
        let found = match (self.passed_on(cell, old, new), &new.source) {
            (Some(passed), _) => passed.map(|passed| {
                let change = readjustment(old, new, seen) + new.gain * passed;
                (seen + change, change)
            }),
            (None, Source::Planned(plan)) => Ok(new.adjust(plan.at(step))).map(|v| (v, v - seen)),
            (None, Source::Driven(driver)) => {
                self.predict(cell, raw, old, driver).map(|v| (new.adjust(v), new.adjust(v) - seen))
            }
        };
        (self.values[variable][row], self.changes[variable][row]) = match found {
            Ok((value, _)) if seen.is_finite() && !value.is_finite() => {
                return Err(self.not_finite(cell));
            }
            Ok(found) => found,
            Err(open) if seen.is_finite() => return Err(self.refusal(cell, &open)),
            Err(_) => (f64::NAN, f64::NAN),
        };
        Ok(())
    }

    /// The change in what the source gives, if it is the same source and needs no abduction.
    fn passed_on(&self, cell: Cell, old: &Rule, new: &Rule) -> Option<Result<f64, Open>> {
        let driver = kept_driver(old, new)?;
        let change = |cause: Lagged| cell.read(&self.changes, cause).unwrap_or(0.0);
        if driver.causes.iter().all(|&cause| change(cause) == 0.0) {
            return Some(Ok(0.0));
        }
        let terms = driver.causes.iter().zip(driver.mechanism.weights()?);
        let part = |(&cause, weight): (&Lagged, &f64)| match change(cause) {
            change if change.is_finite() => Ok(weight * change),
            _ => Err(Open::Cause(cause)),
        };
        Some(terms.filter(|term| *term.1 != 0.0).map(part).sum())
    }

    /// What `new` gives in the acted world, on the noise for which `old` gave `raw`.
    fn predict(&mut self, cell: Cell, raw: f64, old: &Rule, new: &Driver) -> Result<f64, Open> {
        let causes = cell.read_all(&self.values, &new.causes)?;
        let value = |noise: f64| new.mechanism.value(&causes, noise);
        let old = old.driver().filter(|_| raw.is_finite());
        let is_linked = |old: &&Driver| match new.noise.as_constant() {
            Some(_) => std::ptr::eq(*old, new),
            None => old.noise.carry(0.0, &new.noise).is_some(),
        };
        let Some(old) = old.filter(is_linked) else {
            // Nothing that was seen bears on the new noise.
            let fresh = self.chance.as_mut().map(|chance| new.noise.draw(chance));
            return new.noise.as_constant().or(fresh).map(value).ok_or(Open::Noise);
        };
        let value = |noise: f64| old.noise.carry(noise, &new.noise).map_or(f64::NAN, value);
        let before = cell.read_all(self.seen, &old.causes)?;
        let abduction = old.mechanism.abduce(&before, raw);
        match (abduction, old.noise.as_constant(), &mut self.chance) {
            (Abduction::Impossible, ..) => Err(Open::Impossible),
            (Abduction::Exactly(noise), ..) | (_, Some(noise), _) => Ok(value(noise)),
            (Abduction::Between(low, high), _, Some(chance))
                if old.noise.is_uniform() && low < high =>
            {
                Ok(value(chance.random.random_range(low..high)))
            }
            (_, _, Some(chance)) => {
                let mut tries = (0..TRIES).map(|_| old.noise.draw(chance));
                let fits = |&noise: &f64| old.mechanism.value(&before, noise) == raw;
                tries.find(fits).map(value).ok_or(Open::Noise)
            }
            (Abduction::Between(low, high), ..) => {
                // The margin keeps rounding in a table's sums from splitting an interval.
                let margin = 1e-9 * (high - low);
                let ends = [value(low + margin), value(high - margin)];
                if ends[0].total_cmp(&ends[1]).is_eq() { Ok(ends[0]) } else { Err(Open::Noise) }
            }
            _ => Err(Open::Noise),
        }
    }

    fn not_finite(&self, cell: Cell) -> Error {
        let variable = &self.acted.variables[cell.variable];
        let named = |&cause: &Lagged| {
            (self.scm.cause(cause).to_string(), cell.read(&self.values, cause).unwrap_or(f64::NAN))
        };
        let causes = variable.rule_at(cell.step).causes().iter().map(named).collect();
        ModelError::NotFinite { variable: variable.name.clone(), causes }.into()
    }

    fn refusal(&self, cell: Cell, open: &Open) -> Error {
        let (variable, row) = (self.scm.variables[cell.variable].name.clone(), cell.row);
        let reason = match *open {
            Open::Impossible => return ModelError::Impossible { variable, row }.into(),
            Open::Noise => "the data do not fix its noise; give it a mechanism that can be \
                            inverted, or use `draw_counterfactual` if its values are discrete"
                .into(),
            Open::Cause(cause) => {
                let why = if cause.lag > cell.step {
                    "lies before the episode; start the action later"
                } else if self.scm.variables[cause.variable].hidden {
                    "is hidden; add its column, or sample both worlds with one seed"
                } else {
                    "is missing"
                };
                format!("it depends on `{}`, which {why}", self.scm.cause(cause))
            }
        };
        ModelError::NoSingleAnswer { variable, row, reason }.into()
    }
}

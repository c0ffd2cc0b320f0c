//! A block of steps of every variable, small enough for the cache, with the past that lags read.

use causalkin_core::numerics::vectorised;
use causalkin_core::{Error, Lagged, Result};

use super::operation::{Operation, Round};
use crate::model::Rule;
use crate::{ModelError, Scm};

/// The number of values in a block of one variable, unless lags are longer.
const BLOCK: usize = 256;
/// With more variables, a step through a shorter block is much quicker.
const WIDE: usize = 256;
/// Only a runaway loop gets here.
const HUGE: f64 = 1e30;

/// A cell holds one step of one variable in `L` episodes: first its noise, and then its value.
pub(super) struct Sheet<'a, const L: usize> {
    scm: &'a Scm,
    cells: Vec<[f64; L]>,
    stride: usize,
    /// For each variable, one for each of its rules.
    operations: Vec<Vec<Operation<'a>>>,
    /// The rule of each variable in the open block.
    phases: Vec<usize>,
    /// For those rules, once it has been needed.
    round: Option<Round<'a>>,
    first_step: usize,
    steps: usize,
}

impl<'a, const L: usize> Sheet<'a, L> {
    pub fn new(scm: &'a Scm) -> Self {
        // An odd stride keeps the variables from competing for the same cache sets.
        let stride = (scm.max_lag + Self::longest_block(scm)) | 1;
        let cell = |cause: Lagged| cause.variable * stride + scm.max_lag - cause.lag;
        let operation = |index: usize, rule: &'a Rule| {
            let target = cell(Lagged::new(index, 0));
            let terms = rule.weighted().map(|(cause, weight)| (cell(cause), weight)).collect();
            Operation { rule, target, terms, mechanism: rule.nonlinear() }
        };
        let operations = (scm.variables.iter().enumerate())
            .map(|(index, v)| v.rules.iter().map(|rule| operation(index, rule)).collect())
            .collect();
        let count = scm.variables.len();
        let (cells, phases) = (vec![[0.0; L]; count * stride], vec![0; count]);
        Self { scm, cells, stride, operations, phases, round: None, first_step: 0, steps: 0 }
    }

    fn longest_block(scm: &Scm) -> usize {
        let is_wide = L > 1 || scm.variables.len() > WIDE;
        scm.max_lag.max(if is_wide { BLOCK / 4 } else { BLOCK })
    }

    /// Begins new episodes after `past`.
    pub fn restart(&mut self, past: &[f64]) {
        self.steps = 0;
        let pasts = past.chunks(self.scm.max_lag.max(1));
        for (cells, past) in self.cells.chunks_mut(self.stride).zip(pasts) {
            cells.iter_mut().zip(past).for_each(|(cell, &value)| *cell = [value; L]);
        }
    }

    /// Moves on to a block that starts at `step`, or in the warm-up, and in which no rule changes.
    /// Returns its length, which is at most `wanted`.
    pub fn open(&mut self, step: Option<usize>, wanted: usize) -> usize {
        let depth = self.scm.max_lag;
        if depth > 0 && self.steps > 0 {
            let past = self.steps..self.steps + depth;
            self.cells.chunks_mut(self.stride).for_each(|cells| cells.copy_within(past.clone(), 0));
        }
        self.first_step = step.unwrap_or(0);
        self.steps = wanted.min(Self::longest_block(self.scm));
        for (phase, variable) in self.phases.iter_mut().zip(&self.scm.variables) {
            let now = step.map_or(0, |step| variable.phase_at(step));
            if now != *phase {
                (*phase, self.round) = (now, None);
            }
            if let Some(step) = step {
                self.steps = self.steps.min(variable.steps_of(*phase).end - step);
            }
        }
        self.steps
    }

    /// The cells of `variable` in the open block.
    pub fn cells_mut(&mut self, variable: usize) -> &mut [[f64; L]] {
        &mut self.cells[variable * self.stride + self.scm.max_lag..][..self.steps]
    }

    /// Turns the noise in the open block into values.
    pub fn compute(&mut self) -> Result<()> {
        let Self { scm, cells, operations, phases, round, first_step, steps, .. } = self;
        let (cells, steps, mut causes) = (&mut cells[..], *steps, Vec::new());
        let acting = |&variable: &usize| &operations[variable][phases[variable]];
        let looped = || scm.order.looped.iter().map(acting);
        let round = round.get_or_insert_with(|| Round::of(looped()));
        let is_sound = vectorised(
            #[inline(always)]
            || {
                let mut is_sound = true;
                for operation in scm.order.free.iter().map(acting) {
                    operation.prepare(cells, *first_step, steps);
                    operation.run_block(cells, steps);
                    is_sound &= operation.is_finite(cells, steps);
                }
                for operation in looped() {
                    operation.prepare(cells, *first_step, steps);
                }
                for step in 0..if scm.order.looped.is_empty() { 0 } else { steps } {
                    round.run(cells, step, &mut causes);
                }
                for operation in looped() {
                    is_sound &= operation.is_finite(cells, steps);
                }
                is_sound
            },
        );
        if is_sound { Ok(()) } else { self.first_fault().map_or(Ok(()), Err) }
    }

    /// Blames the first value that is not finite.
    fn first_fault(&self) -> Option<Error> {
        let places = (0..self.steps).flat_map(|step| self.scm.order.all().map(move |v| (step, v)));
        places.into_iter().find_map(|(step, index)| {
            let operation = &self.operations[index][self.phases[index]];
            let lane = self.cells[operation.target + step].iter().position(|v| !v.is_finite())?;
            let values = operation.terms.iter().map(|&(cell, _)| self.cells[cell + step][lane]);
            let causes: Vec<_> = operation.rule.causes().iter().copied().zip(values).collect();
            let overflowed = self.cells[operation.target + step][lane].is_infinite();
            Some(self.blame(index, &causes, overflowed).into())
        })
    }

    fn blame(&self, index: usize, causes: &[(Lagged, f64)], overflowed: bool) -> ModelError {
        let name = |index: usize| self.scm.variables[index].name.clone();
        let runs_away = |(cause, value): &&(Lagged, f64)| {
            let is_own_past = cause.variable == index && overflowed && value.abs() > 1.0;
            self.scm.order.looped.contains(&cause.variable) && (value.abs() > HUGE || is_own_past)
        };
        if let Some((cause, _)) = causes.iter().find(runs_away) {
            return ModelError::Unstable { variable: name(cause.variable) };
        }
        let named = causes.iter().map(|&(cause, value)| (self.scm.cause(cause).to_string(), value));
        ModelError::NotFinite { variable: name(index), causes: named.collect() }
    }
}

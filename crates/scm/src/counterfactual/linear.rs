//! Counterfactuals through linear rules, a column at a time.
//!
//! The changes between the worlds then follow a linear model of their own, whose noise is what the
//! actions add. So the sampling engine can run it.

use std::ops::Range;

use causalkin_core::numerics::{finite, vectorised};
use causalkin_core::{Result, Run, Values};

use super::reach::{Reach, kept_driver, readjustment};
use crate::engine::{Opening, evolve};
use crate::model::{Rule, Source};
use crate::{Action, Equation, ModelError, Scm};

/// Writes the reached variables' `values`, and says whether it could. It cannot if one has another
/// rule, or a change is not finite, which takes a closer look.
pub(super) fn imagine(
    reach: &Reach,
    seen: &[Values],
    episodes: &[Range<usize>],
    mut values: Vec<&mut [f64]>,
    run: &Run,
) -> Result<bool> {
    let Some(model) = model_of_changes(reach) else { return Ok(false) };
    let reached = || (0..seen.len()).filter(|&variable| reach.is_reached[variable]);
    for (variable, values) in reached().zip(&mut values) {
        for stretch in stretches(reach, variable, episodes) {
            stretch.write_noise(&seen[variable], values);
        }
    }
    let changes = values.iter_mut().map(|values| &mut **values).collect();
    let opening = Opening { past: vec![0.0; reach.variables.len() * model.max_lag], warm_up: 0 };
    match evolve(&model, changes, episodes, &opening, run) {
        Err(error) if ModelError::of(&error).is_some() => return Ok(false),
        other => other?,
    }
    let mut is_sound = true;
    for (variable, values) in reached().zip(values) {
        run.check()?;
        for stretch in stretches(reach, variable, episodes) {
            is_sound &= stretch.add_changes(&seen[variable], values);
        }
    }
    Ok(is_sound)
}

/// The model of the reached variables' changes, if there are any and their rules are all linear.
fn model_of_changes(reach: &Reach) -> Option<Scm> {
    let (mut equations, mut actions) = (Vec::new(), Vec::new());
    for variable in (0..reach.is_reached.len()).filter(|&variable| reach.is_reached[variable]) {
        let still = Equation::new(&reach.acted.variables[variable].name);
        for (steps, [old, new]) in phases(reach, variable) {
            if new.driver().is_some() {
                kept_driver(old, new)?;
                let terms = new.terms()?.filter(|(cause, _)| reach.is_reached[cause.variable]);
                let named = terms.map(|(cause, weight)| {
                    (&reach.acted.variables[cause.variable].name, cause.lag, weight)
                });
                actions.push(Action::replace(still.clone().linear(named)).during(steps));
            }
        }
        equations.push(still);
    }
    Scm::new(equations).and_then(|still| still.under(actions)).ok()
}

/// The steps of each rule of `variable` under the actions, with the rule before them and that one.
fn phases<'a>(
    reach: &Reach<'a>,
    variable: usize,
) -> impl Iterator<Item = (Range<usize>, [&'a Rule; 2])> + use<'a> {
    let [old, new] = [reach.scm, reach.acted].map(|scm| &scm.variables[variable]);
    let steps = (0..new.rules.len()).map(|phase| new.steps_of(phase));
    let held = steps.zip(&new.rules).filter(|(steps, _)| !steps.is_empty());
    held.map(|(steps, new)| (steps.clone(), [old.rule_at(steps.start), new]))
}

/// Rows of one episode in which a variable keeps its rules.
struct Stretch<'a> {
    rows: Range<usize>,
    first_step: usize,
    old: &'a Rule,
    new: &'a Rule,
}

fn stretches<'a>(
    reach: &'a Reach,
    variable: usize,
    episodes: &'a [Range<usize>],
) -> impl Iterator<Item = Stretch<'a>> {
    episodes.iter().flat_map(move |episode| {
        let begun = phases(reach, variable).take_while(|(steps, _)| steps.start < episode.len());
        begun.map(|(steps, [old, new])| {
            let rows = episode.start + steps.start..episode.start + steps.end.min(episode.len());
            Stretch { rows, first_step: steps.start, old, new }
        })
    })
}

impl Stretch<'_> {
    /// Writes the changes that do not come from causes over the zeros in `noise`.
    fn write_noise(&self, seen: &[f64], noise: &mut [f64]) {
        let Self { old, new, .. } = *self;
        let rows = noise[self.rows.clone()].iter_mut().zip(&seen[self.rows.clone()]);
        if let Source::Planned(plan) = &new.source {
            for ((noise, seen), step) in rows.zip(self.first_step..) {
                *noise = new.adjust(plan.at(step)) - seen;
            }
        } else if (old.gain, old.offset) != (new.gain, new.offset) {
            rows.for_each(|(noise, &seen)| *noise = readjustment(old, new, seen));
        }
    }

    /// Turns changes into `values`, and says whether none has overflowed.
    fn add_changes(&self, seen: &[f64], values: &mut [f64]) -> bool {
        let (seen, values) = (&seen[self.rows.clone()], &mut values[self.rows.clone()]);
        if let Source::Planned(plan) = &self.new.source {
            let steps = values.iter_mut().zip(self.first_step..);
            steps.for_each(|(value, step)| *value = self.new.adjust(plan.at(step)));
            return true;
        }
        vectorised(
            #[inline(always)]
            || {
                let mut faults = 0_u64;
                for (value, &seen) in values.iter_mut().zip(seen) {
                    *value += seen;
                    faults |= u64::from(finite(seen) & !finite(*value));
                }
                faults == 0
            },
        )
    }
}

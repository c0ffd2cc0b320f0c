//! Counterfactuals through linear rules, a column at a time.
//!
//! The changes between the worlds then follow a linear model of their own, whose noise is what the
//! actions add. So the sampling engine can run it, unless one total effect for each variable will do.

use std::ops::Range;

use causalkin_core::numerics::{finite, vectorised};
use causalkin_core::{Result, Run, Values};

use super::reach::{Reach, kept_driver, readjustment};
use crate::engine::{Opening, evolve};
use crate::model::{Plan, Rule, Source};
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
    let Some((source, effects)) = reach.total_effects() else {
        return along_links(reach, seen, episodes, values, run);
    };
    let changes = values.remove(reach.rising().take_while(|&other| other < source).count());
    let stretches = || stretches(reach, source, episodes);
    stretches().for_each(|stretch| stretch.write_noise(&seen[source], changes));
    let mut is_sound = true;
    for (variable, values) in reach.rising().filter(|&other| other != source).zip(values) {
        run.check()?;
        let effect = effects[variable];
        is_sound &= write_sums(&seen[variable], changes, values, move |_, change| effect * change);
    }
    Ok(is_sound && stretches().all(|stretch| stretch.add_changes(&seen[source], changes)))
}

fn along_links(
    reach: &Reach,
    seen: &[Values],
    episodes: &[Range<usize>],
    mut values: Vec<&mut [f64]>,
    run: &Run,
) -> Result<bool> {
    let Some(model) = model_of_changes(reach) else { return Ok(false) };
    for (variable, values) in reach.rising().zip(&mut values) {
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
    for (variable, values) in reach.rising().zip(values) {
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
    for variable in reach.rising() {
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
        let (seen, noise) = (&seen[self.rows.clone()], &mut noise[self.rows.clone()]);
        if let Source::Planned(plan) = &new.source {
            self.write_plan(plan, noise);
            noise.iter_mut().zip(seen).for_each(|(noise, seen)| *noise -= seen);
        } else if (old.gain, old.offset) != (new.gain, new.offset) {
            noise
                .iter_mut()
                .zip(seen)
                .for_each(|(noise, &seen)| *noise = readjustment(old, new, seen));
        }
    }

    /// Turns changes into `values`, and says whether none has overflowed.
    fn add_changes(&self, seen: &[f64], values: &mut [f64]) -> bool {
        let (seen, values) = (&seen[self.rows.clone()], &mut values[self.rows.clone()]);
        if let Source::Planned(plan) = &self.new.source {
            self.write_plan(plan, values);
            return true;
        }
        write_sums(seen, seen, values, |change, _| change)
    }

    fn write_plan(&self, plan: &Plan, values: &mut [f64]) {
        let changing =
            (plan.first.saturating_add(plan.values.len())).saturating_sub(self.first_step);
        let (early, held) = values.split_at_mut(changing.min(values.len()));
        for (value, step) in early.iter_mut().zip(self.first_step..) {
            *value = self.new.adjust(plan.at(step));
        }
        held.fill(self.new.adjust(plan.at(usize::MAX)));
    }
}

/// Sets each of `values` to what was `seen`, plus the `change` that follows from its old content and
/// from `others`. Says whether none has overflowed.
fn write_sums(
    seen: &[f64],
    others: &[f64],
    values: &mut [f64],
    change: impl Fn(f64, f64) -> f64,
) -> bool {
    vectorised(
        #[inline(always)]
        move || {
            let mut faults = 0_u64;
            for (value, (&seen, &other)) in values.iter_mut().zip(seen.iter().zip(others)) {
                *value = seen + change(*value, other);
                faults |= u64::from(finite(seen) & !finite(*value));
            }
            faults == 0
        },
    )
}

//! One rule at work on many steps at once, when all its causes are known for them.

use causalkin_core::numerics::finite;

use crate::Mechanism;
use crate::model::{Rule, Source};

/// A linear rule keeps this many sums in registers while it reads its causes.
const SUMS: usize = 32;

/// Does what needs no causes. Each of `own` is one step in `L` episodes.
#[inline(always)]
pub(super) fn prepare<const L: usize>(rule: &Rule, own: &mut [[f64; L]], first_step: usize) {
    if let Source::Planned(plan) = &rule.source {
        own.iter_mut().zip(first_step..).for_each(|(cell, step)| *cell = [plan.at(step); L]);
    }
    if rule.is_adjusted() && rule.terms().is_some() {
        own.as_flattened_mut().iter_mut().for_each(|value| *value = rule.adjust(*value));
    }
}

/// Turns `own`, which has been prepared, into values. `causes` has as many for each cause, and its
/// weight if the rule is linear. A step at a time would give the same bits.
#[inline(always)]
pub(super) fn finish(rule: &Rule, own: &mut [f64], causes: &[(&[f64], f64)]) {
    let Some(mechanism) = rule.nonlinear() else { return add_terms(own, causes) };
    let mut values = vec![0.0; causes.len()];
    for (row, own) in own.iter_mut().enumerate() {
        values.iter_mut().zip(causes).for_each(|(value, cause)| *value = cause.0[row]);
        *own = call(rule, mechanism, &values, *own);
    }
}

#[inline(always)]
fn add_terms(own: &mut [f64], terms: &[(&[f64], f64)]) {
    let (whole, rest) = own.as_chunks_mut::<SUMS>();
    for (part, own) in whole.iter_mut().enumerate() {
        let mut sums = *own;
        for &(cause, weight) in terms {
            let cause = &cause[part * SUMS..][..SUMS];
            for index in 0..SUMS {
                sums[index] += weight * cause[index];
            }
        }
        *own = sums;
    }
    for &(cause, weight) in terms {
        let cause = &cause[whole.len() * SUMS..];
        rest.iter_mut().zip(cause).for_each(|(sum, value)| *sum += weight * value);
    }
}

/// The value of a rule that is not linear.
#[inline(always)]
pub(super) fn call(rule: &Rule, mechanism: &dyn Mechanism, causes: &[f64], noise: f64) -> f64 {
    // Users' code is never shown a value that has already failed.
    let is_sound = causes.iter().all(|cause| cause.is_finite());
    if is_sound { rule.adjust(mechanism.value(causes, noise)) } else { f64::NAN }
}

#[inline(always)]
pub(super) fn all_finite(values: &[f64]) -> bool {
    let mut faults = 0_u64;
    for &value in values {
        faults |= u64::from(!finite(value));
    }
    faults == 0
}

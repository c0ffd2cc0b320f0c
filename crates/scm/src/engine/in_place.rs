//! A static model reads no past, so its values can be computed where they are to stay.

use std::ops::Range;

use causalkin_core::numerics::vectorised;
use causalkin_core::{Error, Result};

use super::PIECE;
use super::block::{all_finite, finish, prepare};
use super::share::Column;
use crate::model::Rule;
use crate::{ModelError, Scm};

/// About this many values stay in the second cache.
const CACHED: usize = 1 << 15;

/// The rows to take at a time, so that a variable's causes are still in the cache. Where too few
/// would fit, long runs are the quicker to fetch.
pub(super) fn block_rows(scm: &Scm) -> usize {
    match CACHED / scm.variables.len() / 256 {
        0 => PIECE,
        parts => 256 * parts,
    }
}

/// Turns the noise in `rows` into values. The first of them is this step of its episode.
pub(super) fn compute(
    scm: &Scm,
    columns: &mut [impl Column],
    rows: Range<usize>,
    first_step: usize,
) -> Result<()> {
    let mut waiting: Vec<_> = columns.iter_mut().map(Some).collect();
    let (mut done, mut causes): (Vec<&[f64]>, _) = (vec![&[]; waiting.len()], Vec::new());
    for index in scm.order.all() {
        let Some(column) = waiting[index].take() else { continue };
        let (variable, values, mut at) = (&scm.variables[index], column.rows(rows.clone())?, 0);
        while at < values.len() {
            let phase = variable.phase_at(first_step + at);
            let end = values.len().min(variable.steps_of(phase).end - first_step);
            let (rule, own) = (&variable.rules[phase], &mut values[at..end]);
            causes.clear();
            causes.extend(rule.weighted().map(|(cause, w)| (&done[cause.variable][at..end], w)));
            let is_sound = vectorised(
                #[inline(always)]
                || {
                    prepare::<1>(rule, own.as_chunks_mut().0, first_step + at);
                    finish(rule, own, &causes);
                    all_finite(own)
                },
            );
            if !is_sound {
                return Err(first_fault(scm, &variable.name, rule, own, &causes));
            }
            at = end;
        }
        done[index] = values;
    }
    Ok(())
}

fn first_fault(scm: &Scm, name: &str, rule: &Rule, own: &[f64], causes: &[(&[f64], f64)]) -> Error {
    let row = own.iter().take_while(|value| value.is_finite()).count();
    let names = rule.causes().iter().map(|&cause| scm.cause(cause).to_string());
    let causes = names.zip(causes.iter().map(|(values, _)| values[row])).collect();
    ModelError::NotFinite { variable: name.into(), causes }.into()
}

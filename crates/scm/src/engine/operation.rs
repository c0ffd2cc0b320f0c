//! One rule at work on the cells of a sheet.

use std::collections::HashMap;

use super::block::{all_finite, call, finish, prepare};
use crate::Mechanism;
use crate::model::Rule;

/// The terms of this many linear rules take turns.
const TOGETHER: usize = 16;

/// A rule with its cells looked up, for the first step of a block.
#[derive(Clone)]
pub(super) struct Operation<'a> {
    pub rule: &'a Rule,
    pub target: usize,
    /// Each cause's cell and, in a linear rule, its weight.
    pub terms: Vec<(usize, f64)>,
    /// None for a linear rule or a plan.
    pub mechanism: Option<&'a dyn Mechanism>,
}

impl Operation<'_> {
    /// Does what needs no causes.
    #[inline(always)]
    pub fn prepare<const L: usize>(&self, cells: &mut [[f64; L]], first_step: usize, steps: usize) {
        prepare(self.rule, &mut cells[self.target..][..steps], first_step);
    }

    /// For a rule that does not read its own variable.
    #[inline(always)]
    pub fn run_block<const L: usize>(&self, cells: &mut [[f64; L]], steps: usize) {
        let (before, rest) = cells.split_at_mut(self.target);
        let (own, after) = rest.split_at_mut(steps);
        let from = |cell: usize| match cell.checked_sub(self.target + steps) {
            Some(cell) => &after[cell..][..steps],
            None => &before[cell..][..steps],
        };
        let causes = self.terms.iter().map(|&(cell, weight)| (from(cell).as_flattened(), weight));
        finish(self.rule, own.as_flattened_mut(), &Vec::from_iter(causes));
    }

    /// Runs a rule that is not linear on the first step of `cells`.
    #[inline(never)]
    fn run_step<const L: usize>(&self, cells: &mut [[f64; L]], causes: &mut Vec<f64>) {
        let Some(mechanism) = self.mechanism else { return };
        #[allow(clippy::needless_range_loop, reason = "a lane indexes a cell, and not `cells`")]
        for lane in 0..L {
            causes.clear();
            causes.extend(self.terms.iter().map(|&(cell, _)| cells[cell][lane]));
            let own = &mut cells[self.target][lane];
            *own = call(self.rule, mechanism, causes, *own);
        }
    }

    #[inline(always)]
    pub fn is_finite<const L: usize>(&self, cells: &[[f64; L]], steps: usize) -> bool {
        all_finite(cells[self.target..][..steps].as_flattened())
    }
}

/// One step of the variables that feedback reaches.
pub(super) struct Round<'a>(Vec<Leg<'a>>);

/// The terms of consecutive linear rules, in one list because a loop for each rule would be
/// mispredicted, and then the next rule that is not linear.
struct Leg<'a> {
    /// The target's cell, the cause's cell and the weight.
    terms: Vec<(u32, u32, f64)>,
    then: Option<Operation<'a>>,
}

impl<'a> Round<'a> {
    pub fn of<'b>(operations: impl Iterator<Item = &'b Operation<'a>>) -> Self
    where
        'a: 'b,
    {
        let (mut legs, mut linear) = (Vec::new(), Vec::new());
        for operation in operations {
            if operation.mechanism.is_some() {
                let terms = interleaved(&std::mem::take(&mut linear));
                legs.push(Leg { terms, then: Some(operation.clone()) });
            } else {
                linear.push(operation);
            }
        }
        legs.push(Leg { terms: interleaved(&linear), then: None });
        Self(legs)
    }

    #[inline(always)]
    pub fn run<const L: usize>(&self, cells: &mut [[f64; L]], step: usize, causes: &mut Vec<f64>) {
        let cells = &mut cells[step..];
        for leg in &self.0 {
            for &(target, cause, weight) in &leg.terms {
                let (mut sums, cause) = (cells[target as usize], cells[cause as usize]);
                for lane in 0..L {
                    sums[lane] += weight * cause[lane];
                }
                cells[target as usize] = sums;
            }
            if let Some(operation) = &leg.then {
                operation.run_step(cells, causes);
            }
        }
    }
}

/// The terms of linear rules, in an order in which a sum seldom waits for the one before it. Those
/// of one rule keep their order, and so their rounding, and follow all of a cause of the same step.
fn interleaved(operations: &[&Operation]) -> Vec<(u32, u32, f64)> {
    let (mut terms, mut finished) = (Vec::new(), HashMap::new());
    for (place, operation) in operations.iter().enumerate() {
        let mut turn = 0;
        for &(cell, weight) in &operation.terms {
            turn = 1 + finished.get(&cell).map_or(turn, |&last| usize::max(turn, last));
            terms.push(((place / TOGETHER, turn), (operation.target as u32, cell as u32, weight)));
        }
        finished.insert(operation.target, turn);
    }
    terms.sort_by_key(|term| term.0);
    terms.into_iter().map(|term| term.1).collect()
}

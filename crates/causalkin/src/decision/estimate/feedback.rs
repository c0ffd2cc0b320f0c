//! A feedback from the outcome that its gaps hid from discovery.
//!
//! The outcome's past is then only helpful, and a stale value of it would let the confounding through.

use causalkin_core::{Result, Run};

use crate::decision::plan::{Plan, Step};
use crate::decision::question::Question;
use crate::decision::regression::Sample;

/// Leaves out the rows that lack the outcome's past, if that foretells the treatment.
pub fn with_fresh_past(
    sample: Sample,
    question: &Question,
    plan: &Plan,
    run: &Run,
) -> Result<Sample> {
    let own_past = |step: &Step| {
        Vec::from_iter(step.helpful.iter().copied().filter(|it| it.variable == question.outcome))
    };
    let nodes: Vec<_> = plan.steps.iter().flat_map(own_past).collect();
    let Some(fresh) = sample.holding(question, &nodes) else { return Ok(sample) };
    let (step, past) = (&plan.steps[0], own_past(&plan.steps[0]));
    let (treatment, _) =
        fresh.target(question.data.column(question.treatment).into(), step.treatment.lag);
    let fit = fresh.regress(&[treatment], &[&step.needed[..], &past].concat(), false, run)?;
    let foretells = fresh.lines(past).into_iter().any(|line| fit.responds_to(line, fresh.count));
    Ok(if foretells { fresh } else { sample })
}

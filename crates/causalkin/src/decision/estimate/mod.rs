//! The effect of an action by sequential regression, with its standard error.
//!
//! From the action's last step back to its first, the outcome is regressed on the treatment and
//! what came before, and moved by what the regression says that this step of the action would do.
//! So only that part of each regression is relied on, as in Robins's structural nested models. Each
//! row's influence on the result then follows from one pass the other way.

mod cast;
mod checks;
mod feedback;
mod lines;
mod overlap;
mod precautions;
mod sequence;
mod slopes;

use std::collections::HashSet;

use causalkin_core::{Notice, Result, Run};
pub use checks::is_without_variation;
pub use slopes::Slopes;

use self::cast::Cast;
use self::sequence::Sequence;
use super::plan::Plan;
use super::question::Question;
use super::regression::Spread;
use super::{Case, Grounds};

pub fn case(
    question: &Question,
    plan: &Plan,
    notices: &mut Vec<Notice>,
    run: &Run,
) -> Result<Case> {
    let cast = Cast::new(question, plan, run)?;
    notices.extend(cast.overlap.notice(question));
    let (effect, influence) = Sequence::fit(question, &cast, run)?.effect(run)?;
    let spread = match question.in_time {
        true => Spread::in_time(&influence, question.horizon),
        false => Spread::of_independent(&influence),
    };
    let [action, baseline] = question.changes.worlds.map(|change| change.apply(0.0));
    let unit = cast.outcome_unit(question)
        / if question.changes.per_unit { action - baseline } else { 1.0 };
    let margin = spread.margin(question.settings.confidence);
    Ok(Case {
        causes: Vec::new(),
        grounds: grounds(question, plan),
        estimate: effect * unit,
        standard_error: spread.standard_error * unit,
        interval: [effect - margin, effect + margin].map(|end| end * unit),
        rows_used: cast.sample.count,
    })
}

fn grounds(question: &Question, plan: &Plan) -> Grounds {
    let mut seen: HashSet<_> = plan.steps.iter().map(|step| step.treatment).collect();
    let sets = plan.steps.iter().map(|step| {
        step.covariates()
            .filter(|&node| seen.insert(node))
            .map(|node| question.named(node))
            .collect()
    });
    Grounds::Adjustment(sets.collect())
}

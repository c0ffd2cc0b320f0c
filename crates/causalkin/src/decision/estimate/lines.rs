//! The linear part of each step's regression.

use std::collections::HashSet;

use causalkin_core::{Result, Run};

use super::cast::Cast;
use super::checks::{check_width, without_variation};
use crate::decision::question::Question;
use crate::decision::regression::{Addition, Basis, Factor};

/// Within a run of steps, each one's lines begin with those of the one before, so they share a basis.
pub struct Lines {
    runs: Vec<Basis>,
    /// For each step, its run and how many of those lines it has.
    sizes: Vec<(usize, usize)>,
}

impl Lines {
    pub fn new(question: &Question, cast: &Cast, run: &Run) -> Result<Self> {
        let (mut runs, mut sizes, plan) = (Vec::new(), Vec::new(), cast.plan);
        let steps = Vec::from_iter(0..plan.steps.len());
        for steps in steps.chunk_by(|&a, &b| plan.first_seen_by(a) == plan.first_seen_by(b)) {
            let (basis, own) = nested_lines(question, cast, steps, run)?;
            sizes.extend(own.into_iter().map(|size| (runs.len(), size)));
            runs.push(basis);
        }
        Ok(Self { runs, sizes })
    }

    /// The lines of `step`, and then the terms that were added to them.
    pub fn at(&self, step: usize, additions: &[Addition]) -> Basis {
        let (run, size) = self.sizes[step];
        self.runs[run].rebuilt(size, additions)
    }
}

/// The basis of the lines that these `steps` see, and how many of them each has.
fn nested_lines(
    question: &Question,
    cast: &Cast,
    steps: &[usize],
    run: &Run,
) -> Result<(Basis, Vec<usize>)> {
    // A treatment comes last in its step, so that it is the one found to follow from the others.
    let lines = (cast.plan.first_seen_by(steps[0])..=steps[steps.len() - 1]).flat_map(|step| {
        let covariates = cast.sample.lines(cast.plan.steps[step].covariates());
        [covariates, cast.forecast_lines(step), cast.treatment_lines(step)].concat()
    });
    let mut seen = HashSet::new();
    let lines: Vec<_> = lines.filter(|&line| seen.insert(line)).collect();
    check_width(question, lines.len())?;
    let basis = Basis::of_lines(&cast.sample, lines.into_iter(), run)?;
    let size = |&step: &usize| {
        let place = |line: Factor| basis.terms.iter().position(|&term| term == line.into());
        let places: Option<Vec<_>> = cast.treatment_lines(step).into_iter().map(place).collect();
        Some(places?.last()? + 1)
    };
    let sizes: Option<_> = steps.iter().map(size).collect();
    let sizes = sizes.ok_or_else(|| without_variation(question))?;
    Ok((basis, sizes))
}

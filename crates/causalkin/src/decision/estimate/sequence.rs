//! The regressions of an action's steps, and each row's influence on their result.

use causalkin_core::numerics::{Tile, dot};
use causalkin_core::{Result, Run};

use super::cast::Cast;
use super::lines::Lines;
use super::precautions::Precautions;
use crate::decision::question::Question;
use crate::decision::regression::{
    Addition, Basis, Regression, Sample, Search, Term, add_weighted, slices,
};

pub struct Sequence<'a> {
    cast: &'a Cast<'a>,
    lines: Lines,
    /// From the first step on.
    stages: Vec<Stage>,
    /// For each world that acts, each row's outcome as it would have been there.
    outcomes: Vec<Vec<f64>>,
}

/// The regression of one step.
struct Stage {
    bent: Vec<Addition>,
    /// For each world that acts.
    weights: Vec<Vec<f64>>,
}

impl<'a> Sequence<'a> {
    /// Fits the steps from the last to the first.
    pub fn fit(question: &Question, cast: &'a Cast, run: &Run) -> Result<Self> {
        let lines = Lines::new(question, cast, run)?;
        let (mut outcomes, mut stages) = (vec![cast.outcome().into_owned()], Vec::new());
        let mut precautions = Precautions::default();
        for step in (0..cast.plan.steps.len()).rev() {
            let (basis, targets) = (lines.at(step, &[]), slices(&outcomes));
            let Regression { basis, bent, mut weights, .. } = match question.settings.linear {
                true => Regression::on(basis, &cast.sample, &targets, run)?,
                false => curved_fit(cast, step, basis, &targets, &mut precautions, run)?,
            };
            // The worlds part at the last step, and share its regression.
            weights.resize(cast.worlds().count(), weights[0].clone());
            outcomes.extend((outcomes.len() < weights.len()).then(|| outcomes[0].clone()));
            for ((world, weights), outcomes) in
                cast.worlds().zip(&weights).zip(outcomes.chunks_mut(1))
            {
                let action = Move::new(cast, world, step, &basis);
                cast.sample.add_fitted(&action.terms, &[action.weights(weights)], outcomes, run)?;
            }
            stages.push(Stage { bent, weights });
        }
        stages.reverse();
        Ok(Self { cast, lines, stages, outcomes })
    }

    /// The standardised effect, and the influence on it of each row that is used.
    pub fn effect(mut self, run: &Run) -> Result<(f64, Vec<f64>)> {
        let (sample, outcomes) = (&self.cast.sample, std::mem::take(&mut self.outcomes));
        let (share, seen) = ((sample.count as f64).recip(), self.cast.outcome());
        let baseline = outcomes.get(1).map_or(&*seen, Vec::as_slice);
        let mut influence: Vec<_> =
            outcomes[0].iter().zip(baseline).map(|(a, b)| (a - b) * share).collect();
        let effect = dot(&influence, &sample.mask);
        influence.iter_mut().for_each(|own| *own -= effect * share);
        let mut vectors = [influence, Vec::new(), Vec::new()];
        for ((index, world), outcomes) in self.cast.worlds().enumerate().zip(outcomes) {
            vectors[1] = outcomes;
            vectors[2].clear();
            vectors[2].extend(sample.mask.iter().map(|used| used * share));
            for step in 0..self.stages.len() {
                self.add_errors((index, world), step, &mut vectors, run)?;
            }
        }
        let ([mut influence, ..], mut used) = (vectors, sample.mask.iter());
        if sample.count < influence.len() {
            influence.retain(|_| used.next() == Some(&1.0));
        }
        Ok((effect, influence))
    }

    /// Adds what the residuals of one step do to the mean outcome of one world.
    ///
    /// The `vectors` are each row's influence, its outcome with the steps from this one on taken,
    /// and its share in that mean. An outcome counts once there, and again through each regression
    /// that it is a target of, so its share grows from the first step to the last.
    fn add_errors(
        &self,
        (index, world): (usize, usize),
        step: usize,
        vectors: &mut [Vec<f64>; 3],
        run: &Run,
    ) -> Result<()> {
        let (sample, stage) = (&self.cast.sample, &self.stages[step]);
        let basis = self.lines.at(step, &stage.bent);
        let (action, weights) = (Move::new(self.cast, world, step, &basis), &stage.weights[index]);
        let (changes, moving) = (action.changes(&vectors[2], run)?, action.weights(weights));
        let (reaching, size) = (basis.solve(changes.clone()), basis.terms.len());
        // A residual is too small by its row's leverage, which is at least its part of `added`.
        let inflation = (sample.count as f64 / (sample.count - size) as f64).sqrt();
        let per_square = dot(&changes, &reaching).max(f64::MIN_POSITIVE).recip();
        let factor = if index == 0 { inflation } else { -inflation };
        let terms = [&basis.terms[..], &action.terms].concat();
        sample.update(&terms, sample.rows(), vectors, run, |vectors, rows, columns| {
            let [influence, targets, shares] = vectors else { return };
            let [mut fitted, mut added, mut moved] = [[0.0; Tile::ROWS]; 3];
            add_weighted(&columns[..size], weights, &mut fitted);
            add_weighted(&columns[..size], &reaching, &mut added);
            add_weighted(&columns[size..], &moving, &mut moved);
            let count = rows.len().min(Tile::ROWS);
            let mask = &sample.mask[rows.start - sample.first..][..count];
            let [influence, targets, shares] =
                [influence, targets, shares].map(|it| &mut it[..count]);
            for row in 0..count {
                let added = added[row] * mask[row];
                let leverage = (added * added * per_square).min(0.9);
                targets[row] -= moved[row];
                influence[row] += added * (targets[row] - fitted[row]) * factor / (1.0 - leverage);
                shares[row] += added;
            }
        })
    }
}

/// The regression of one step, with the terms that it chooses and those kept as a precaution.
fn curved_fit(
    cast: &Cast,
    step: usize,
    basis: Basis,
    targets: &[&[f64]],
    precautions: &mut Precautions,
    run: &Run,
) -> Result<Regression> {
    let (inputs, memory) = (cast.inputs(step), cast.plan.steps[step].treatment.lag.max(1));
    let search = Search { sample: &cast.sample, inputs: &inputs, memory, run };
    let mut fit = search.fit(basis, targets)?;
    let kept = precautions.at(cast, step, &fit);
    search.finish(&mut fit, &kept, targets)?;
    Ok(fit)
}

/// What one step of an action does to the terms of a basis.
struct Move<'a> {
    sample: &'a Sample,
    /// The size of the basis, and the places of the terms that hold the treatment.
    size: usize,
    places: Vec<usize>,
    /// Those terms under the action, and then as they were.
    terms: Vec<Term>,
}

impl<'a> Move<'a> {
    fn new(cast: &'a Cast, world: usize, step: usize, basis: &Basis) -> Self {
        let (seen, acted) = (&basis.terms, cast.under(world, step, &basis.terms));
        let places: Vec<_> = (0..seen.len()).filter(|&at| seen[at] != acted[at]).collect();
        let terms =
            [&acted, seen].into_iter().flat_map(|it| places.iter().map(|&at| it[at])).collect();
        Self { sample: &cast.sample, size: seen.len(), places, terms }
    }

    /// The weights of [`Self::terms`] that give the change in a fit with these `weights`.
    fn weights(&self, weights: &[f64]) -> Vec<f64> {
        let signed = |sign: f64| self.places.iter().map(move |&at| sign * weights[at]);
        signed(1.0).chain(signed(-1.0)).collect()
    }

    /// The change in each term, summed over the rows with these `shares`.
    fn changes(&self, shares: &[f64], run: &Run) -> Result<Vec<f64>> {
        let sums = self.sample.overlaps(&self.terms, &[shares], run)?.swap_remove(0);
        let (mut changes, (acted, seen)) = (vec![0.0; self.size], sums.split_at(self.places.len()));
        for ((&place, acted), seen) in self.places.iter().zip(acted).zip(seen) {
            changes[place] = acted - seen;
        }
        Ok(changes)
    }
}

//! The signals of a plan in their roles: treatment, covariates, and the treatment's forecast.
//!
//! The forecast is what the needed covariates make of the treatment. Given it, the treatment is
//! nearly as good as random, so a regression that is flexible in just these two is right even where
//! it misses how the many covariates act on the outcome.
//!
//! An outcome with two values also gets an index: its linear fit at one step. Its chance mostly
//! follows one curve of that, which curves and products of the single signals cannot imitate.

use std::borrow::Cow;
use std::ops::Range;

use causalkin_core::{Lagged, Result, Run};

use super::checks::{check_levels, check_rows};
use super::feedback::with_fresh_past;
use super::overlap::Overlap;
use crate::decision::Change;
use crate::decision::plan::{Plan, Step};
use crate::decision::question::Question;
use crate::decision::regression::{Factor, Reading, Sample, Signal, Standard, Term};

/// So many of an action's last steps get an index.
const INDEXED_STEPS: usize = 8;

pub struct Cast<'a> {
    pub plan: &'a Plan,
    pub sample: Sample,
    outcome: usize,
    /// The treatment's signals, and the first of their copies in each world that acts.
    treatment: Range<usize>,
    acted: [Option<usize>; 2],
    forecasts: Vec<usize>,
    /// From the last step back. Each is followed by its copy in each world that acts.
    indices: Vec<usize>,
    pub overlap: Overlap,
    /// The number of rows that can show a curve of the treatment.
    pub moving_rows: f64,
}

impl<'a> Cast<'a> {
    pub fn new(question: &Question, plan: &'a Plan, run: &Run) -> Result<Self> {
        let needs = |step: &'a Step| step.needed.iter().copied().chain([step.treatment]);
        let (mut needed, mut helpful): (Vec<_>, Vec<_>) = (
            plan.steps.iter().flat_map(needs).collect(),
            plan.steps.iter().flat_map(|step| step.helpful.iter().copied()).collect(),
        );
        for nodes in [&mut needed, &mut helpful] {
            nodes.sort_unstable();
            nodes.dedup();
        }
        helpful.retain(|node| needed.binary_search(node).is_err());
        let sample = Sample::new(question, &needed, &helpful)?.with_outcome(question)?;
        let sample = with_fresh_past(sample, question, plan, run)?.with_clock(question);
        check_rows(question, &sample, [needed, helpful].concat())?;
        check_levels(question, &sample)?;

        let (treatment, outcome) = (sample.signals_of(question.treatment), question.outcome);
        let (acted, forecasts, indices, overlap) = Default::default();
        let moving_rows = question.changes.moving * sample.count as f64;
        let mut cast = Self {
            plan,
            sample,
            outcome,
            treatment,
            acted,
            forecasts,
            indices,
            overlap,
            moving_rows,
        };
        cast.acted = question.changes.worlds.map(|change| cast.act(question, change));
        cast.forecast(question, run)?;
        if !question.settings.linear && question.data.levels(outcome).is_some() {
            let mut steps = (0..plan.steps.len()).rev().take(INDEXED_STEPS);
            steps.try_for_each(|step| cast.add_index(step, run))?;
        }
        Ok(cast)
    }

    /// Adds the treatment's signals as they would be under `change`.
    fn act(&mut self, question: &Question, change: Change) -> Option<usize> {
        let first = Some(self.sample.signals.len()).filter(|_| change != Change::Nothing)?;
        let values = question.data.column(question.treatment);
        for signal in self.treatment.clone() {
            let (reading, standard) = self.sample.recipes[signal];
            let acted = values.iter().map(|&value| reading.at(change.apply(value))).collect();
            self.sample.add(self.sample.signals[signal].with_values(acted, standard));
        }
        Some(first)
    }

    /// Fits the forecast at the first step, which serves the later ones too if the plan repeats.
    fn forecast(&mut self, question: &Question, run: &Run) -> Result<()> {
        let Step { treatment: Lagged { lag, .. }, needed, .. } = &self.plan.steps[0];
        let (readings, column) =
            (forecast_readings(question), question.data.column(question.treatment));
        let (targets, standards): (Vec<_>, Vec<_>) =
            readings.iter().map(|reading| self.sample.target(reading.of(column), *lag)).unzip();
        let curved = !question.settings.linear && !self.sample.lines(needed.clone()).is_empty();
        let fit = self.sample.regress(&targets, needed, curved, run)?;

        for (index, errors) in fit.residuals.iter().enumerate() {
            let recipe = (readings[index], standards[index]);
            self.overlap.include(question, &self.sample, recipe, &targets[index], errors)?;
        }
        if !curved {
            return Ok(());
        }
        let later = if self.plan.repeats { self.plan.steps.len() - 1 } else { 0 };
        let rows = self.sample.first..self.sample.rows().end + later;
        let mut forecasts = vec![vec![0.0; rows.len()]; targets.len()];
        self.sample.add_in(rows, &fit.basis.terms, &fit.weights, &mut forecasts, run)?;
        for values in forecasts {
            let standard = Standard::of(&values);
            let in_place = [vec![f64::NAN; self.sample.first - lag], values].concat();
            self.forecasts.push(self.sample.add(Signal::new(in_place, standard, true)));
        }
        Ok(())
    }

    fn add_index(&mut self, step: usize, run: &Run) -> Result<()> {
        let own = &self.plan.steps[step];
        let nodes = Vec::from_iter(own.covariates().chain([own.treatment]));
        let fit = self.sample.regress(&[self.outcome()], &nodes, false, run)?;
        let acted = self.worlds().map(|world| self.under(world, step, &fit.basis.terms));
        let versions: Vec<_> = [fit.basis.terms.clone()].into_iter().chain(acted).collect();
        self.indices.push(self.sample.signals.len());
        let mut standard = None;
        for terms in versions {
            let mut values = [vec![0.0; self.sample.mask.len()]];
            self.sample.add_in(self.sample.rows(), &terms, &fit.weights, &mut values, run)?;
            let standard = *standard.get_or_insert_with(|| Standard::of(&values[0]));
            let in_place = [&vec![f64::NAN; self.sample.first][..], &values[0]].concat();
            self.sample.add(Signal::new(in_place, standard, true));
        }
        Ok(())
    }

    pub fn index_line(&self, step: usize) -> Option<Factor> {
        self.indices.get(self.plan.steps.len() - 1 - step).map(|&signal| Factor::line(signal, 0))
    }

    /// The standardised outcome in each row.
    pub fn outcome(&self) -> Cow<'_, [f64]> {
        self.sample.now(self.outcome).swap_remove(0)
    }

    /// The size of its standard unit. An outcome with two values is read as 0 and 1.
    pub fn outcome_unit(&self, question: &Question) -> f64 {
        let gap = question.data.levels(self.outcome).map_or(1.0, |levels| levels[1] - levels[0]);
        gap * self.sample.unit_of(self.outcome)
    }

    pub fn treatment_lines(&self, step: usize) -> Vec<Factor> {
        self.sample.lines([self.plan.steps[step].treatment])
    }

    pub fn forecast_lines(&self, step: usize) -> Vec<Factor> {
        let (lag, is_known) = (self.plan.steps[step].treatment.lag, step == 0 || self.plan.repeats);
        self.forecasts.iter().filter(|_| is_known).map(|&it| Factor::line(it, lag)).collect()
    }

    /// The lines that may bend at a step: the treatment first, and then the likeliest.
    pub fn inputs(&self, step: usize) -> Vec<Factor> {
        let Step { needed, helpful, .. } = &self.plan.steps[step];
        let (nearest, others) = helpful.split_at(helpful.len().min(2));
        let covariates = self.sample.lines([nearest, needed, others].concat());
        let index = self.index_line(step).into_iter().collect();
        [self.treatment_lines(step), index, self.forecast_lines(step), covariates].concat()
    }

    /// The worlds that act. The other, if any, keeps the outcome as it is.
    pub fn worlds(&self) -> impl Iterator<Item = usize> {
        self.acted.into_iter().flatten()
    }

    /// `terms` as they read in a world, at one step.
    pub fn under(&self, world: usize, step: usize, terms: &[Term]) -> Vec<Term> {
        let (lag, index) = (self.plan.steps[step].treatment.lag, self.index_line(step));
        let acted = |factor: Factor| {
            let signal = match factor.signal {
                own if self.treatment.contains(&own) && factor.lag == lag => {
                    world + own - self.treatment.start
                }
                own if index == Some(factor.bent(0)) => {
                    own + self.worlds().filter(|&other| other <= world).count()
                }
                own => own,
            };
            Factor { signal, ..factor }
        };
        terms.iter().map(|term| term.map(acted)).collect()
    }
}

/// The amount, or whether it has each of the levels that it is set to.
fn forecast_readings(question: &Question) -> Vec<Reading> {
    let level =
        |change| if let Change::Set(level) = change { Some(Reading::Is(level)) } else { None };
    match question.changes.levels.as_deref() {
        None => vec![Reading::Amount],
        Some(&[_, high]) => vec![Reading::Is(high)],
        Some(_) => question.changes.worlds.into_iter().filter_map(level).collect(),
    }
}

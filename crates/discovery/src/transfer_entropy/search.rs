//! Finds one target's model: nominate, choose, test, and again until nothing changes.

use causalkin_core::{Lagged, Result};

use super::admission::{self, Tested};
use super::curves::LINE;
use super::errors::{Errors, Model};
use super::nominate::Nominator;
use super::pool::Pool;
use super::rules::Rules;
use super::signals::Signals;
use super::term::Term;
use super::{judge, leaks};

const MAX_ROUNDS: usize = 24;

pub(super) struct Search<'a> {
    pub signals: &'a Signals<'a>,
    pub rules: Rules,
    pub model: Model,
    pub errors: Errors,
}

impl<'a> Search<'a> {
    /// Starts from the fixed terms, with the target's last value as the only guess.
    pub fn new(signals: &'a Signals<'a>, rules: Rules) -> Result<Self> {
        let previous = Lagged::new(rules.target, 1);
        let memory = signals.covariance(previous, Lagged::new(rules.target, 0));
        let guesses =
            rules.fixed.iter().map(|&term| if term == Term::line(previous) { memory } else { 0.0 });
        let model = Model {
            terms: rules.fixed.clone(),
            coefficients: std::iter::once(0.0).chain(guesses).collect(),
        };
        let mut errors = Errors::new(signals.values[0].len());
        // The first errors are not capped: the large ones may be the very effects to be found.
        errors.measure(signals, rules.target, &model, false)?;
        Ok(Self { signals, rules, model, errors })
    }

    /// The tests of the final model's terms.
    pub fn run(&mut self) -> Result<Vec<Tested>> {
        let (mut seen, mut passed) = (Vec::new(), Vec::new());
        for _ in 0..MAX_ROUNDS {
            let mut pool = Pool::new(self.signals, &self.model, &self.errors, &self.nominees()?)?;
            pool.choice = judge::best_choice(&pool, &self.rules, &self.errors);
            let chosen = pool.model();
            if !seen.contains(&chosen.terms) {
                seen.push(chosen.terms.clone());
                self.adopt(chosen)?;
                continue;
            }
            if chosen.terms != self.model.terms {
                pool = self.refit(chosen)?;
            }
            let refused = self.rules.refused.len();
            let tested = self.prune(pool)?;
            if self.rules.refused.len() == refused || self.model.terms == passed {
                return Ok(tested);
            }
            passed.clone_from(&self.model.terms);
            seen = vec![self.model.terms.clone()];
        }
        let pool = self.pool()?;
        self.prune(pool)
    }

    /// The products of the present model's terms.
    pub fn pool(&self) -> Result<Pool> {
        Pool::new(self.signals, &self.model, &self.errors, &[])
    }

    /// The tests of all terms, and the errors' memory, if `term` were added whatever it earns.
    pub fn test_with(&mut self, term: Term) -> Result<(Vec<Tested>, f64)> {
        let model = self.model.clone();
        let mut pool = Pool::new(self.signals, &model, &self.errors, &[term])?;
        pool.set(term);
        let pool = self.refit(pool.model())?;
        let outcome = (self.test(&pool)?, self.errors.memory);
        self.adopt(model)?;
        Ok(outcome)
    }

    /// The terms that deserve an exact look, given the present model.
    pub fn nominees(&self) -> Result<Vec<Term>> {
        let Self { signals, rules, model, errors } = self;
        Nominator { signals, rules, model, errors }.nominees()
    }

    fn test(&self, pool: &Pool) -> Result<Vec<Tested>> {
        admission::test_terms(self.signals, pool, &self.errors, &self.rules)
    }

    /// Removes the weakest term until all pass.
    fn prune(&mut self, mut pool: Pool) -> Result<Vec<Tested>> {
        loop {
            let tested = self.test(&pool)?;
            let Some(term) = self.weakest_failure(&pool, &tested) else { return Ok(tested) };
            // A curve that fails may still hold a line that passes.
            let grade = if term.grade > LINE { LINE } else { 0 };
            self.rules.refused.push(term);
            pool.set(Term { grade, ..term });
            pool = self.refit(pool.model())?;
        }
    }

    /// Of the terms that chance or a leak could explain, the one that explains least.
    fn weakest_failure(&self, pool: &Pool, tested: &[Tested]) -> Option<Term> {
        let Self { signals, rules, model, errors } = self;
        let left = pool.residual_squares();
        let proxy_gain = leaks::proxy(errors) * pool.own_past_squares(rules.target) / left;
        let echoes = |Lagged { variable, .. }| {
            let share = || 1.0 - left / pool.squares_without(|shape| shape.reads(variable));
            variable != rules.target
                && share() < leaks::echo(signals, errors, &model.terms, variable, rules.target)
        };
        let fails = |test: &&Tested| {
            test.p_value > rules.thresholds.level(test.term.shape)
                || test.gain < proxy_gain
                || test.term.shape.sources().any(echoes)
        };
        let optional =
            tested.iter().filter(|test| test.term.grade > rules.least_grade(test.term.shape));
        optional.filter(fails).min_by(|a, b| a.gain.total_cmp(&b.gain)).map(|test| test.term)
    }

    fn refit(&mut self, model: Model) -> Result<Pool> {
        self.adopt(model)?;
        self.pool()
    }

    fn adopt(&mut self, model: Model) -> Result<()> {
        self.model = model;
        self.errors.measure(self.signals, self.rules.target, &self.model, true)
    }
}

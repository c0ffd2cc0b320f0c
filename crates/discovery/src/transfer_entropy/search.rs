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
use super::{design, judge, leaks};

/// The most columns of a model that is worth a second search.
const SMALL_MODEL: usize = 20;
const MAX_REFITS: usize = 8;

pub(super) struct Search<'a> {
    pub signals: &'a Signals<'a>,
    pub rules: Rules,
    pub model: Model,
    /// The terms of the model before this one.
    earlier: Vec<Term>,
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
        Ok(Self { signals, rules, model, earlier: Vec::new(), errors })
    }

    /// The tests of the final model's terms.
    pub fn run(&mut self) -> Result<Vec<Tested>> {
        let tested = self.search()?;
        if self.rules.refused.is_empty() || design::width(&self.model.terms) > SMALL_MODEL {
            return Ok(tested);
        }
        // Those terms failed beside others that have gone since, so each gets one more chance.
        self.rules.forgive();
        self.search()
    }

    fn search(&mut self) -> Result<Vec<Tested>> {
        let (mut seen, mut passed) = (Vec::new(), Vec::new());
        for _ in 0..self.rules.rounds {
            let mut pool = Pool::new(self.signals, &self.model, &self.errors, &self.nominees()?)?;
            pool.choice = judge::best_choice(&pool, &self.rules, &self.errors);
            self.adopt(pool.model())?;
            if !seen.contains(&self.model.terms) {
                seen.push(self.model.terms.clone());
                continue;
            }
            let chosen = self.model.terms.clone();
            let tested = self.prune()?;
            if self.model.terms == chosen || self.model.terms == passed {
                return Ok(tested);
            }
            passed.clone_from(&self.model.terms);
            seen = vec![self.model.terms.clone()];
        }
        self.prune()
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
        self.adopt(pool.model())?;
        let pool = self.converged()?;
        let outcome = (self.test(&pool)?, self.errors.memory);
        self.adopt(model)?;
        Ok(outcome)
    }

    /// The terms that deserve an exact look, given the present model.
    pub fn nominees(&self) -> Result<Vec<Term>> {
        let Self { signals, rules, model, earlier, errors } = self;
        Nominator { signals, rules, model, earlier, errors }.nominees()
    }

    /// Refits until the weights and the fit agree, which a test takes for granted.
    fn converged(&mut self) -> Result<Pool> {
        let mut pool = self.pool()?;
        for _ in 0..MAX_REFITS {
            if pool.confirms_errors() {
                break;
            }
            self.adopt(pool.model())?;
            pool = self.pool()?;
        }
        Ok(pool)
    }

    fn test(&self, pool: &Pool) -> Result<Vec<Tested>> {
        admission::test_terms(self.signals, &self.model, pool, &self.errors, &self.rules)
    }

    /// Removes the weakest of the terms that fail, until all pass. The others may pass once those
    /// have stopped sharing their evidence.
    fn prune(&mut self) -> Result<Vec<Tested>> {
        loop {
            let mut pool = self.converged()?;
            let tested = self.test(&pool)?;
            let failures = self.failures(&pool, &tested);
            if failures.is_empty() {
                return Ok(tested);
            }
            for &term in &failures[..(failures.len() / 2).max(1)] {
                // A curve that fails may still hold a line that passes.
                pool.set(Term { grade: if term.grade > LINE { LINE } else { 0 }, ..term });
                self.rules.refuse(term, &pool.model().terms);
            }
            self.adopt(pool.model())?;
        }
    }

    /// The terms that chance or a leak could explain, weakest first.
    fn failures(&self, pool: &Pool, tested: &[Tested]) -> Vec<Term> {
        let Self { signals, rules, model, errors, .. } = self;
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
        let mut failures: Vec<_> = optional.filter(fails).collect();
        failures.sort_by(|a, b| a.gain.total_cmp(&b.gain));
        failures.into_iter().map(|test| test.term).collect()
    }

    fn adopt(&mut self, model: Model) -> Result<()> {
        self.earlier = std::mem::replace(&mut self.model, model).terms;
        self.errors.measure(self.signals, self.rules.target, &self.model, true)
    }
}

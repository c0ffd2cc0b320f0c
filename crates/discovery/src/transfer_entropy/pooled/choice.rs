//! The filter's search and tests, run on sums in place of rows.

use causalkin_core::Result;
use causalkin_core::numerics::f_tail;

use super::sums::{Mix, Sums};
use super::watch_list::WatchList;
use super::{Question, anytime};
use crate::transfer_entropy::admission::{Tested, drift_inflation};
use crate::transfer_entropy::curves::{self, LINE};
use crate::transfer_entropy::errors::{Model, SMOOTH};
use crate::transfer_entropy::pool::{Contribution, Pool};
use crate::transfer_entropy::rate_law::{self, FirstOrder};
use crate::transfer_entropy::rules::Rules;
use crate::transfer_entropy::signals::crossings;
use crate::transfer_entropy::term::{Shape, Term};
use crate::transfer_entropy::{judge, leaks, pruning};

/// A curve or product that is not chosen stays watched while it earns this share of its price.
const PROMISE: f64 = 0.4;

/// Where a term was filled in, it fits as well as the terms that it was filled from. To take their
/// place it pays this much for each e-fold of rows that it has not seen.
const LATENESS: f64 = 3.0;
/// The most that a term of the model pays for being weak. If that grew with the rows, any late term
/// would undercut it.
const RENT: f64 = 4.0;
/// A test takes the noise to be at least this share of what the windows' own models left.
const LEAST_LEFT: f64 = 0.5;

/// What the sums of a scene say.
pub(super) struct Choice {
    /// The model's terms, with p-values that hold however often they are looked at.
    pub tested: Vec<Tested>,
    pub promising: Vec<Term>,
}

/// The best model among the watched terms. `together` is as in [`leaks::together`].
pub(super) fn choose(
    question: &Question,
    list: &WatchList,
    sums: &Sums,
    last: &[Tested],
    together: &dyn Fn(usize) -> f64,
) -> Result<Choice> {
    let mut rules = question.rules(sums.rows);
    for (column, watched) in list.placed() {
        if let Shape::Curve(source) = watched.term.shape {
            let crossings = crossings(sums.seen[column], sums.memory(&vec![(column, 1.0)]));
            rules.crossings[source.variable] = crossings.min(rules.crossings[source.variable]);
        }
    }
    let mut search = Search::new(question, list, sums, last, rules.first_order(), together);
    let mut promising = Vec::new();
    if rate_law::find(&mut search, question.level(sums.rows))?.is_none() {
        // It may yet hold, once its curves have had more rows.
        promising = search.pool.model().terms;
        search.rules = rules;
        search.take_up(&Vec::from_iter(last.iter().map(|test| test.term)));
        search.run();
    }
    let tested = search.test(anytime);
    promising.extend(search.promising());
    Ok(Choice { tested, promising })
}

struct Search<'a> {
    question: &'a Question<'a>,
    list: &'a WatchList,
    sums: &'a Sums,
    /// The tests of the model before this one.
    last: &'a [Tested],
    rules: Rules,
    pool: Pool,
    together: &'a dyn Fn(usize) -> f64,
}

impl<'a> Search<'a> {
    fn new(
        question: &'a Question,
        list: &'a WatchList,
        sums: &'a Sums,
        last: &'a [Tested],
        rules: Rules,
        together: &'a dyn Fn(usize) -> f64,
    ) -> Self {
        // The step is the error of the model that forecasts the last value.
        let unchanged = Model { terms: vec![list.previous()], coefficients: vec![0.0, 1.0] };
        let pool = Pool::from_products(list.terms(), sums.levels.0.clone(), sums.rows, &unchanged);
        let mut search = Self { question, list, sums, last, rules, pool, together };
        search.take_up(&[]);
        search
    }

    /// Starts again from the fixed terms and those of `terms` that the rules allow.
    fn take_up(&mut self, terms: &[Term]) {
        let mut choice = self.pool.choice.clone();
        for (slot, offer) in self.pool.offered.iter().enumerate() {
            let allowed = |term: &&Term| term.shape == offer.shape && self.allows(**term);
            let grade = terms.iter().find(allowed).map_or(0, |term| term.grade.min(offer.grade));
            self.pool.regrade(&mut choice, slot, grade.max(self.rules.least_grade(offer.shape)));
        }
        self.pool.choice = choice;
    }

    /// The rows on which the term was measured, and not filled in.
    fn seen(&self, term: Term) -> f64 {
        self.sums.seen[self.list.span(term).start].max(1.0)
    }

    fn allows(&self, term: Term) -> bool {
        let sound =
            self.question.variables(term.shape).all(|variable| self.question.sound[variable]);
        (sound || term.grade <= self.rules.least_grade(term.shape))
            && self.rules.price(term).is_finite()
    }

    /// With enough rows any flaw is significant, so a term must also be of some strength. `rows` are
    /// those that count.
    fn price(&self, term: Term, rows: f64) -> f64 {
        if !self.allows(term) {
            return f64::INFINITY;
        }
        let (least, seen) =
            (self.question.least_strength.powi(2), self.seen(term) / self.sums.rows);
        let held = self.last.iter().find(|test| test.term.shape == term.shape && test.gain > least);
        // A line pays once, and a curve twice.
        let shares = term.grade.min(2);
        let held = held.map_or(0, |test| test.term.grade.min(shares));
        let weak = least * rows * seen;
        let late = if term.grade > 0 { LATENESS * -seen.min(1.0).ln() } else { 0.0 };
        self.rules.price(term) + weak.min(RENT) * held as f64 + weak * (shares - held) as f64 + late
    }

    fn errors(&self) -> Mix {
        let mut errors = self.sums.errors(&self.pool.choice.sweep);
        errors.push((self.list.span(self.list.previous()).start, 1.0));
        errors
    }

    fn run(&mut self) -> Vec<Tested> {
        let mut passed = Vec::new();
        for round in 1.. {
            let Self { pool, rules, sums, .. } = &*self;
            let rows = judge::counted_rows(pool, rules, sums.dispersion(), self.memory());
            let price = |term| self.price(term, rows.min(sums.rows));
            self.pool.choice = judge::best_choice(pool, rules, &price, rows);
            let chosen = self.pool.model().terms;
            let tested = self.prune();
            let terms = self.pool.model().terms;
            if terms == chosen || terms == passed || round == self.rules.rounds {
                return tested;
            }
            passed = terms;
        }
        Vec::new()
    }

    fn prune(&mut self) -> Vec<Tested> {
        loop {
            let (tested, memory) = (self.test_once(), self.memory());
            let size_memory = self.sums.size_memory / self.sums.rows;
            let echo = |variable| leaks::echo(memory, size_memory, (self.together)(variable));
            let failures = pruning::failures(&self.pool, &tested, &self.rules, memory, echo);
            if failures.is_empty() {
                return tested;
            }
            pruning::refuse_weakest(&mut self.pool, &mut self.rules, &failures);
        }
    }

    /// The tests as a fit of all the rows at once would make them.
    fn test_once(&self) -> Vec<Tested> {
        let dof = self.dof();
        self.test(|statistic, columns, _| f_tail((-statistic / dof).exp(), columns, dof))
    }

    fn dof(&self) -> f64 {
        (self.sums.rows - self.pool.choice.width() as f64 - 1.0).max(1.0)
    }

    /// `p_value` takes a term's gain in twice the log-likelihood, its columns and its rows.
    fn test(&self, p_value: impl Fn(f64, f64, f64) -> f64) -> Vec<Tested> {
        let (columns, errors, dof) = (self.pool.columns(), self.errors(), self.dof());
        // Enough terms fit a lone jump exactly, which the windows' own searches saw through.
        let noise = self.pool.residual_squares().max(LEAST_LEFT * self.sums.weighted_errors);
        let test = |(term, contribution): (Term, Contribution)| {
            let direction = columns.iter().copied().zip(contribution.direction).collect();
            let gain = contribution.squares / self.pool.residual_squares();
            let statistic = self.statistic(term, contribution.squares / noise, &direction, &errors);
            let statistic = dof * (statistic / dof).ln_1p();
            let p_value = p_value(statistic, contribution.columns as f64, self.seen(term));
            Tested {
                term,
                p_value: self.rules.thresholds.link_p_value(term, p_value),
                gain: gain * self.sums.rows / self.seen(term),
                rises: self.rises(term, &contribution.coefficients),
            }
        };
        self.pool.model().terms.into_iter().zip(self.pool.contributions()).map(test).collect()
    }

    /// The squared score over its variance, with the allowances of the test on rows.
    fn statistic(&self, term: Term, gain: f64, direction: &Mix, errors: &Mix) -> f64 {
        let (sums, memory) = (self.sums, self.sums.memory(errors));
        let lasting = sums.persistence(direction, memory).min(sums.rows.sqrt());
        let mut statistic =
            gain / lasting.max(if memory > SMOOTH { 1.0 } else { sums.burstiness() });
        if memory > SMOOTH {
            // Two slow signals can match by luck, but not in their row-to-row surprises too.
            let whitened = |a, b| {
                (1.0 - memory).powi(2) * sums.levels.between(a, b)
                    + memory * sums.steps.between(a, b)
            };
            let own = whitened(direction, direction);
            let score = (own + whitened(direction, errors)).max(0.0);
            statistic = statistic.min(score * score / (own * whitened(errors, errors)));
        }
        let lines = term.shape.sources().map(Term::line).chain([self.list.previous()]);
        let memories = lines.map(|line| sums.memory(&vec![(self.list.span(line).start, 1.0)]));
        let drift = drift_inflation(self.seen(term), memories.fold(1.0, f64::min));
        (self.dof() * statistic / sums.unevenness(direction) / drift).max(0.0)
    }

    fn rises(&self, term: Term, coefficients: &[f64]) -> Option<bool> {
        let Shape::Curve(source) = term.shape else { return None };
        let (_, watched) = self.list.find(term.shape)?;
        let rises = curves::rises(&watched.hinges, coefficients, watched.points().into_iter());
        rises.filter(|_| self.question.harmonics.origin(source) == source)
    }

    fn promising(&self) -> Vec<Term> {
        let (pool, rules) = (&self.pool, &self.rules.thresholds);
        let noise = pool.residual_squares() / self.dof();
        let promises = |&(slot, offer): &(usize, &Term)| {
            let held = pool.choice.grades[slot];
            let gain: f64 = pool.choice.sweep.gains(pool.span(slot, held, offer.grade)).sum();
            let price = rules.price(*offer) - rules.price(pool.term(slot, held));
            let bends = offer.grade > LINE || matches!(offer.shape, Shape::Product(..));
            let by_chance = pool.span(slot, held, offer.grade).len() as f64;
            bends && offer.grade > held && gain / noise - by_chance > PROMISE * (price - by_chance)
        };
        pool.offered.iter().enumerate().filter(promises).map(|(_, &offer)| offer).collect()
    }
}

impl FirstOrder for Search<'_> {
    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn memory(&self) -> f64 {
        self.sums.memory(&self.errors())
    }

    fn finish(&mut self) -> Result<(Vec<Tested>, Pool)> {
        Ok((self.run(), self.pool.clone()))
    }

    fn test_with_rate(&mut self) -> Result<(Vec<Tested>, f64)> {
        let choice = self.pool.choice.clone();
        self.pool.set(rate_law::rate_term(self.rules.target, self.question.max_lag));
        let outcome = (self.test_once(), self.memory());
        self.pool.choice = choice;
        Ok(outcome)
    }

    fn step_left_by(&self, terms: &[Term]) -> f64 {
        let columns = self.list.columns(terms.iter().copied());
        self.sums.fit(columns).residual_squares() / self.sums.fit([]).residual_squares()
    }
}

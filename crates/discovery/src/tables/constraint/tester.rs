//! Puts questions about nodes to a test, by the quickest way that the test allows.

use std::ops::ControlFlow::{self, Break, Continue};

use causalkin_ci_tests::{CorrelationTest, Evidence, PreparedTest, Query};
use causalkin_core::numerics::{Pooled, Residuals};
use causalkin_core::{Lagged, Result, Run, Window};

use super::bound;
use super::budget::Budget;
use super::correlations::{Correlations, Event, Subsets};
use crate::answers::link_evidence;
use crate::subsets::subsets;

pub(super) struct Tester<'a> {
    prepared: &'a dyn PreparedTest,
    correlations: Option<Correlations<'a>>,
    window: &'a Window<'a>,
    alpha: f64,
    pub budget: Budget,
    pub run: &'a Run,
}

/// Which subsets of `pool` with `size` members separate the `pair`?
pub(super) struct Question<'a> {
    /// The lower node first, since a test may not be symmetric.
    pub pair: [usize; 2],
    pub pool: &'a [usize],
    pub size: usize,
    /// A subset of one of these sorted lists has been dealt with, and is passed over.
    pub covered: &'a [&'a [usize]],
}

impl Question<'_> {
    fn is_new(&self, set: &[usize]) -> bool {
        !self.covered.iter().any(|list| set.iter().all(|node| list.binary_search(node).is_ok()))
    }
}

/// What one question leaves for the next.
#[derive(Default)]
pub(super) struct Scratch<'a> {
    subsets: Subsets,
    sums: LastPool<'a>,
}

/// The sums for the tests that the correlation matrix cannot judge, with their pair and pool.
#[derive(Default)]
struct LastPool<'a>(Option<([usize; 2], Vec<usize>, Pooled<'a>)>);

impl<'a> LastPool<'a> {
    fn sums(&mut self, test: &'a dyn CorrelationTest, question: &Question) -> &mut Pooled<'a> {
        let &Question { pair, pool, .. } = question;
        self.0.take_if(|last| last.0 != pair || last.1 != pool);
        let sums = || test.moments().pooled(node(pair[0]), node(pair[1]), &nodes(pool));
        &mut self.0.get_or_insert_with(|| (pair, pool.to_vec(), sums())).2
    }
}

/// The number of ways to choose `size` of `count`, or a huge number if that is beyond counting.
pub(super) fn choices(count: usize, size: usize) -> u64 {
    let factors = (0..size).map(|taken| count.saturating_sub(taken) as f64 / (taken + 1) as f64);
    factors.product::<f64>().round().min(1e15) as u64
}

fn node(variable: usize) -> Lagged {
    Lagged::new(variable, 0)
}

fn nodes(variables: &[usize]) -> Vec<Lagged> {
    variables.iter().copied().map(node).collect()
}

fn evidence_of(test: &dyn CorrelationTest, residuals: Residuals) -> Option<Evidence> {
    test.p_value(residuals).map(|p_value| Evidence::signed(residuals.correlation(), p_value))
}

impl<'a> Tester<'a> {
    pub fn new(
        prepared: &'a dyn PreparedTest,
        window: &'a Window<'a>,
        alpha: f64,
        has_deadline: bool,
        run: &'a Run,
    ) -> Self {
        let correlations =
            prepared.by_correlation().map(|test| Correlations::new(test, window, alpha));
        let budget = Budget::new(prepared.cost(), window.series().names().len(), has_deadline);
        Self { prepared, correlations, window, alpha, budget, run }
    }

    /// Roughly the multiplications in `tests` tests.
    pub fn cost(&self, tests: u64) -> usize {
        let is_quick = self.is_by_correlation()
            && !(0..self.window.series().names().len()).any(|at| self.window.has_gaps(at));
        let each = if is_quick { Budget::CORRELATION } else { self.budget.test };
        usize::try_from(tests.saturating_mul(each)).unwrap_or(usize::MAX)
    }

    pub fn is_by_correlation(&self) -> bool {
        self.correlations.is_some()
    }

    /// The most conditions that the rows leave room for.
    pub fn deepest(&self) -> usize {
        self.window.rows().saturating_sub(3)
    }

    pub fn is_independent(&self, evidence: Evidence) -> bool {
        evidence.p_value > self.alpha
    }

    /// Tests the pair given `conditions`. The statistic is replaced by the link's strength.
    pub fn evidence(&self, [x, y]: [usize; 2], conditions: &[usize]) -> Result<Option<Evidence>> {
        self.run.check()?;
        let (y, query) = (node(y), Query::new(node(x), nodes(conditions)));
        if let Some(Correlations { test, .. }) = &self.correlations {
            return Ok(evidence_of(*test, test.moments().residuals(query.x, y, &query.extra)));
        }
        Ok(link_evidence(self.prepared, self.window, y, &[], &[query])?[0])
    }

    /// As [`Self::evidence`] without conditions, but may give [`Evidence::NONE`] for independence.
    pub fn marginal(&self, [x, y]: [usize; 2]) -> Result<Option<Evidence>> {
        if let Some(matrix) = &self.correlations
            && let (r, Some(critical)) = (matrix.row(x)[y], matrix.critical(0))
            && !r.is_nan()
        {
            if r.abs() < critical {
                return Ok(Some(Evidence::NONE));
            }
            let r = r.clamp(-1.0, 1.0);
            return Ok(matrix.p_value(r, 0).map(|p_value| Evidence::signed(r, p_value)));
        }
        self.evidence([x, y], &[])
    }

    /// Hands each answer to `question` to `found`, until that breaks.
    pub fn separators(
        &self,
        question: &Question,
        scratch: &mut Scratch<'a>,
        mut found: impl FnMut(&[usize]) -> ControlFlow<()>,
    ) -> Result<()> {
        let &Question { pair, pool, size, .. } = question;
        let mut handle = |event: Event| match event {
            Event::Tried(sets) => self.spend(sets as u64 * Budget::CORRELATION).map(Continue),
            Event::Separates(set) if question.is_new(set) => Ok(found(set)),
            Event::Unsure(set) if question.is_new(set) => {
                Ok(if self.separates(question, set, &mut scratch.sums)? {
                    found(set)
                } else {
                    Continue(())
                })
            }
            _ => self.spend(Budget::CORRELATION).map(Continue),
        };
        let mut listen = |event: Event| match handle(event) {
            Ok(flow) => flow.map_break(Ok),
            Err(error) => Break(Err(error)),
        };
        let flow = match &self.correlations {
            _ if size > pool.len() => Continue(()),
            Some(matrix) if size > 0 => scratch.subsets.walk(matrix, pair, pool, size, &mut listen),
            _ => subsets(pool, size).try_for_each(|set| listen(Event::Unsure(&set))),
        };
        flow.break_value().unwrap_or(Ok(()))
    }

    /// Whether a bound shows that no subset of the pool, of any size, separates the pair. That is
    /// only tried where it may be cheaper than answering the `question`.
    pub fn is_inseparable(&self, &Question { pair, pool, size, .. }: &Question) -> Result<bool> {
        /// The multiplications that a proof may take for each set that it would spare.
        const PER_SET: u64 = 8;
        /// So that a deadline is noticed soon.
        const MOST: u64 = 1 << 27;
        let allowance = (PER_SET * choices(pool.len(), size)).min(MOST);
        let Some(matrix) =
            self.correlations.as_ref().filter(|_| allowance >= 2 * bound::cost(pool.len()))
        else {
            return Ok(false);
        };
        let mut left = allowance;
        let proven = bound::is_inseparable(matrix, pair, pool, &mut left);
        self.spend(4 * (allowance - left))?;
        Ok(proven)
    }

    fn separates(
        &self,
        question: &Question,
        set: &[usize],
        last: &mut LastPool<'a>,
    ) -> Result<bool> {
        if !set.is_empty() {
            self.spend(self.budget.test)?;
        }
        let evidence = match &self.correlations {
            _ if set.is_empty() => self.marginal(question.pair)?,
            Some(Correlations { test, .. }) => {
                evidence_of(*test, last.sums(*test, question).residuals(&nodes(set)))
            }
            None => self.evidence(question.pair, set)?,
        };
        Ok(evidence.is_some_and(|evidence| self.is_independent(evidence)))
    }

    fn spend(&self, work: u64) -> Result<()> {
        self.budget.spend(work)?;
        self.run.check()
    }
}

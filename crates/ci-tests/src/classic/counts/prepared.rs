//! Brings columns, or the lagged variables of a window, to the counters.

use std::sync::OnceLock;

use causalkin_core::numerics::Sweep;
use causalkin_core::{Error, Lagged, Result, Run, Window};

use super::counter;
use super::lookup::Lookup;
use super::strata::Strata;
use super::tally::{Rule, Tally};
use crate::classic::labels::{Coded, Labels};
use crate::prepared::strength_of_deviance;
use crate::{Evidence, PreparedTest, Query};

/// Tests the first two of `columns` given the others.
pub(super) fn on_columns(rule: Rule, columns: &[&[f64]]) -> Result<Evidence> {
    let (rows, conditions) = (Sweep::rows_of(columns)?, columns.len() - 2);
    let too_few = || Error::TooFewSamples { found: rows, conditions };
    if rows == 0 {
        return Err(too_few());
    }
    let code = |(position, column): (usize, &&[f64])| match Labels::of(column).discrete(false) {
        Ok(labels) => Ok(labels.code(column)),
        Err(problem) => Err(Error::WrongKind { position, problem }),
    };
    let coded = columns.iter().enumerate().map(code).collect::<Result<Vec<_>>>()?;
    let columns: Vec<_> = coded.iter().rev().collect();
    let lookup = Lookup::for_one_test();
    count(rule, &lookup, &columns, || (Strata::whole(rows), 0)).ok_or_else(too_few)
}

/// `columns` are the conditions, then `y`, then `x`. If strata are needed, `start` gives those of
/// the first few conditions, and how many these are.
fn count(
    rule: Rule,
    lookup: &Lookup,
    columns: &[&Coded],
    start: impl FnOnce() -> (Strata, usize),
) -> Option<Evidence> {
    let [conditions @ .., y, x] = columns else { return None };
    let mut tally = Tally::new(rule, lookup, x.levels, y.levels);
    if counter::suits_bit_sets(columns) {
        counter::by_bit_sets(columns, &mut tally);
    } else if counter::suits_one_pass(columns) {
        counter::in_one_pass(columns, &mut tally);
    } else {
        let (mut strata, done) = start();
        conditions[done..].iter().for_each(|column| strata.split(column));
        counter::by_rows(strata, y, x, &mut tally);
    }
    tally.evidence(conditions.len())
}

/// Answers from lagged variables that are each coded once, when first needed.
pub(super) struct OnCounts<'a> {
    rule: Rule,
    window: &'a Window<'a>,
    run: &'a Run,
    labels: Vec<Labels>,
    /// By lag, then variable.
    coded: Vec<OnceLock<Coded>>,
    lookup: Lookup,
}

impl<'a> OnCounts<'a> {
    pub fn new(rule: Rule, window: &'a Window<'a>, run: &'a Run) -> Result<Self> {
        let (series, names) = (window.series(), window.series().names());
        let labels = run.map(None, names.len(), 4 * names.len() * series.rows(), |variable| {
            let name = &names[variable];
            let labels = Labels::of(series.column(name)?).discrete(series.is_categorical(name));
            labels.map_err(|problem| Error::InvalidColumn { name: name.clone(), problem })
        })?;
        let coded = (0..names.len() * (window.depth() + 1)).map(|_| OnceLock::new()).collect();
        let lookup = Lookup::for_many_tests(window.rows());
        Ok(Self { rule, window, run, labels, coded, lookup })
    }

    fn coded(&self, node: Lagged) -> &Coded {
        let code =
            || self.labels[node.variable].code(&self.window.values(node, self.window.ranges()));
        self.coded[node.lag * self.labels.len() + node.variable].get_or_init(code)
    }

    fn strata(&self, conditions: &[Lagged]) -> Strata {
        let mut strata = Strata::whole(self.window.rows());
        conditions.iter().for_each(|&node| strata.split(self.coded(node)));
        strata
    }
}

impl PreparedTest for OnCounts<'_> {
    fn test_each(
        &self,
        y: Lagged,
        shared: &[Lagged],
        queries: &[Query],
    ) -> Result<Vec<Option<Evidence>>> {
        let mut shared_strata = None;
        let answer = |query: &Query| {
            self.run.check()?;
            let nodes = query.conditions(shared).into_iter().chain([y, query.x]);
            let columns: Vec<_> = nodes.map(|node| self.coded(node)).collect();
            Ok(count(self.rule, &self.lookup, &columns, || {
                if queries.len() == 1 || shared.contains(&query.x) {
                    return (self.strata(&[]), 0);
                }
                (shared_strata.get_or_insert_with(|| self.strata(shared)).clone(), shared.len())
            }))
        };
        queries.iter().map(answer).collect()
    }

    fn cost(&self) -> usize {
        2_000 + 2 * self.window.rows()
    }

    fn strength(&self, evidence: Evidence) -> f64 {
        strength_of_deviance(evidence, self.window.rows())
    }
}

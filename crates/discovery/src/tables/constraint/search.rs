//! The settings and the steps that PC and FCI share.

use std::fmt;
use std::sync::Arc;

use causalkin_ci_tests::{FisherZ, GSquared, IndependenceTest, RegressionCi};
use causalkin_core::{Notice, NoticeKind, Result, Table};
use causalkin_graph::kind::Kind;
use causalkin_graph::{Graph, MixedGraph};

use super::fixed::guarded;
use super::skeleton::Skeleton;
use super::tester::Tester;
use crate::settings::check_level;
use crate::tables::problem::{Needs, Problem};
use crate::tables::settings::Settings;
use crate::tables::usable::{exceeds_levels, first_with_many_labels, holds_categories};
use crate::{ColliderRule, Structure, TableModel};

#[derive(Clone)]
pub(super) struct Search {
    pub settings: Settings,
    pub alpha: f64,
    pub max_conditions: usize,
    pub collider_rule: ColliderRule,
    pub test: Option<Arc<dyn IndependenceTest>>,
}

impl Default for Search {
    fn default() -> Self {
        let (settings, collider_rule) = Default::default();
        Self { settings, alpha: 0.01, max_conditions: usize::MAX, collider_rule, test: None }
    }
}

impl Search {
    /// Finds the skeleton of `table`, and lets `orient` make a graph of the kind `K` from it.
    pub fn fit<K: Kind>(
        &self,
        table: &Table,
        orient: impl FnOnce(&mut Skeleton) -> Result<MixedGraph>,
    ) -> Result<TableModel>
    where
        Structure: From<Graph<K>>,
    {
        check_level("alpha", self.alpha)?;
        let run = self.settings.control.start()?;
        let needs = Needs { amounts: false, complete_rows: false };
        // A given test may break ties or draw by a row's position. The default ones do not.
        let settings = self.settings.with_canonical_rows(self.test.is_some());
        let problem = Problem::new(table, &settings, needs, &run)?;
        let (test, choice) = match &self.test {
            Some(test) => (Arc::clone(test), None),
            None => default_test(&problem.table),
        };
        let window = problem.window()?;
        let prepared = test.prepare(&window, &run)?;
        let has_deadline = self.settings.control.deadline.is_some();
        let tester = Tester::new(&*prepared, &window, self.alpha, has_deadline, &run);
        let mut skeleton = Skeleton::find(&tester, &problem, self.max_conditions)?;
        let graph = orient(&mut skeleton)?;
        let model = problem.model::<K>(&graph, |source, target, conditions| {
            skeleton.evidence(source, target, conditions)
        })?;
        Ok(model.with_notices(choice).with_notices(skeleton.notices))
    }
}

/// The test that suits the columns, with a notice unless it is the usual one.
pub(in crate::tables) fn default_test(
    table: &Table,
) -> (Arc<dyn IndependenceTest>, Option<Notice>) {
    let notice = |message: &str| {
        let names = table.names().iter().filter(|name| table.is_categorical(name));
        Some(Notice::new(NoticeKind::Categorical, names, message))
    };
    if holds_categories(table) {
        let message = "every column holds labels or few values, so the test is G²";
        (guarded(GSquared::new(), table), notice(message))
    } else if first_with_many_labels(table).is_some() || has_two_flags(table) {
        let message = "the columns mix labels and amounts, so the test compares regressions";
        (guarded(RegressionCi::new(), table), notice(message))
    } else {
        (Arc::new(FisherZ), None)
    }
}

/// No line takes an amount out of a flag, so two flags that follow one amount would seem linked.
fn has_two_flags(table: &Table) -> bool {
    let is_flag = |values: &&[f64]| exceeds_levels(values, 1) && !exceeds_levels(values, 2);
    table.columns().filter(is_flag).nth(1).is_some()
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { settings, alpha, max_conditions, collider_rule, .. } = self;
        f.debug_struct("Search")
            .field("alpha", alpha)
            .field("max_conditions", max_conditions)
            .field("collider_rule", collider_rule)
            .field("settings", settings)
            .finish_non_exhaustive()
    }
}

/// Writes `new` and the setters for a method that keeps a [`Search`] in its field `search`.
macro_rules! search_setters {
    () => {
        /// The default settings.
        pub fn new() -> Self {
            Self::default()
        }

        /// Removes an edge once a test of its ends has a p-value above `alpha`. Default 0.01;
        /// range (0, 1).
        #[must_use]
        pub fn alpha(mut self, alpha: f64) -> Self {
            self.search.alpha = alpha;
            self
        }

        /// The most conditions in a test. Default: no limit.
        #[must_use]
        pub fn max_conditions(mut self, max_conditions: usize) -> Self {
            self.search.max_conditions = max_conditions;
            self
        }

        /// How colliders are told from other triples. Default: by majority.
        #[must_use]
        pub fn collider_rule(mut self, rule: $crate::ColliderRule) -> Self {
            self.search.collider_rule = rule;
            self
        }

        /// Decides with `test`. Default: Fisher's z for amounts, G² if every column is categorical
        /// or takes five values at most, and a regression test for a mixture.
        #[must_use]
        pub fn test(mut self, test: impl causalkin_ci_tests::IndependenceTest + 'static) -> Self {
            self.search.test = Some(std::sync::Arc::new(test));
            self
        }

        $crate::tables::settings::table_setters!(search.settings);
    };
}

pub(super) use search_setters;

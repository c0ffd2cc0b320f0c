//! Batches of tests on one window: the interface between a discovery method and a test.

use causalkin_core::{Error, Lagged, Result, Run, Window};

use crate::{Evidence, IndependenceTest};

/// One test of a batch: `x` against the batch's `y`, given the batch's shared conditions other than
/// `x`, and `extra`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    /// The possible cause.
    pub x: Lagged,
    /// Further conditions, none of them `x` or shared.
    pub extra: Vec<Lagged>,
}

impl Query {
    /// A test of `x` with the further conditions `extra`.
    pub fn new(x: Lagged, extra: Vec<Lagged>) -> Self {
        Self { x, extra }
    }

    /// All the test's conditions, in a batch that shares `shared`.
    pub fn conditions(&self, shared: &[Lagged]) -> Vec<Lagged> {
        shared.iter().chain(&self.extra).copied().filter(|&node| node != self.x).collect()
    }

    /// Says that this test against `y` failed because of `cause`.
    pub fn failed(&self, y: Lagged, window: &Window, cause: Error) -> Error {
        let test = format!("{} against {}", window.describe(self.x), window.describe(y));
        Error::TestFailed { test, cause: Box::new(cause) }
    }
}

/// An [`IndependenceTest`] that is ready to answer on one window.
pub trait PreparedTest: Sync {
    /// Answers each query in order, with `None` where too few rows hold all its values.
    ///
    /// # Errors
    /// Any error ends the fit.
    fn test_each(
        &self,
        y: Lagged,
        shared: &[Lagged],
        queries: &[Query],
    ) -> Result<Vec<Option<Evidence>>>;

    /// Roughly how many multiplications one test takes. It decides whether threads are worth waking.
    fn cost(&self) -> usize {
        usize::MAX
    }
}

/// Answers with [`IndependenceTest::test`] on the rows that each test can use.
pub(crate) struct OnRows<'a, T: ?Sized> {
    pub test: &'a T,
    pub window: &'a Window<'a>,
    pub run: &'a Run,
}

impl<T: IndependenceTest + ?Sized> PreparedTest for OnRows<'_, T> {
    fn test_each(
        &self,
        y: Lagged,
        shared: &[Lagged],
        queries: &[Query],
    ) -> Result<Vec<Option<Evidence>>> {
        let answer = |query: &Query| {
            self.run.check()?;
            let nodes = [&[query.x, y][..], &query.conditions(shared)].concat();
            let rows = self.window.complete_rows(&nodes);
            let values: Vec<_> =
                nodes.iter().map(|&node| self.window.values(node, &rows)).collect();
            if values[0].len() <= nodes.len() {
                return Ok(None);
            }
            let z: Vec<&[f64]> = values[2..].iter().map(AsRef::as_ref).collect();
            let evidence = self.test.test(&values[0], &values[1], &z);
            evidence.map(Some).map_err(|cause| query.failed(y, self.window, cause))
        };
        queries.iter().map(answer).collect()
    }
}

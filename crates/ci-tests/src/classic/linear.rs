//! The path that all linear-Gaussian tests share. They differ only in their [`Verdict`].

use std::ops::Range;

use causalkin_core::numerics::{Moments, Residuals, Sweep, Tile, add_gram};
use causalkin_core::{Error, Lagged, Result, Run, Window};

use crate::sets::check_sides;
use crate::{CorrelationTest, Evidence, PreparedTest, Query};

/// The last step of a linear test. It gives `None` if the rows are too few.
pub(super) type Verdict = fn(Residuals) -> Option<Evidence>;

/// Implements `IndependenceTest` for a test with the given [`Verdict`].
macro_rules! linear_test {
    ($test:ty, $verdict:expr) => {
        impl $crate::IndependenceTest for $test {
            fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> causalkin_core::Result<Evidence> {
                super::linear::on_columns(x, y, z, $verdict)
            }

            fn prepare<'a>(
                &'a self,
                window: &'a causalkin_core::Window<'a>,
                run: &'a causalkin_core::Run,
            ) -> causalkin_core::Result<Box<dyn $crate::PreparedTest + 'a>> {
                $crate::amounts::require_amounts(window)?;
                Ok(Box::new(super::linear::OnMoments::new(window, run, $verdict)?))
            }
        }
    };
}
pub(super) use linear_test;

pub(super) fn on_columns(x: &[f64], y: &[f64], z: &[&[f64]], verdict: Verdict) -> Result<Evidence> {
    verdict(Residuals::of(x, y, z)?)
        .ok_or(Error::TooFewSamples { found: x.len(), conditions: z.len() })
}

/// The columns of `z`, `x` and `y` in that order, with `z` regressed out.
pub(super) fn sweep_sets(x: &[&[f64]], y: &[&[f64]], z: &[&[f64]]) -> Result<Sweep> {
    check_sides(x, y)?;
    let mut sweep = Sweep::of(&[z, x, y].concat())?;
    sweep.regress_out(0..z.len());
    Ok(sweep)
}

/// The lower triangle of the sums of products of `columns` over `rows`.
pub(super) fn products(columns: &[Vec<f64>], rows: Range<usize>) -> Vec<f64> {
    let mut products = vec![0.0; columns.len() * columns.len()];
    for start in rows.clone().step_by(Tile::ROWS) {
        let end = rows.end.min(start + Tile::ROWS);
        let block: Vec<_> = columns.iter().map(|column| &column[start..end]).collect();
        add_gram(&block, &block, &mut products, columns.len());
    }
    products
}

/// Answers from one matrix of moments, without reading the rows again.
pub(super) struct OnMoments<'a> {
    moments: Moments<'a>,
    run: &'a Run,
    verdict: Verdict,
    cost: usize,
    pub rows: usize,
}

impl<'a> OnMoments<'a> {
    pub fn new(window: &'a Window<'a>, run: &'a Run, verdict: Verdict) -> Result<Self> {
        Ok(Self::with_moments(Moments::new(window, run)?, window, run, verdict))
    }

    pub fn with_moments(
        moments: Moments<'a>,
        window: &Window,
        run: &'a Run,
        verdict: Verdict,
    ) -> Self {
        let gaps = (0..window.series().names().len()).any(|variable| window.has_gaps(variable));
        let cost = 5_000 + if gaps { 10 * window.rows() } else { 0 };
        Self { moments, run, verdict, cost, rows: window.rows() }
    }
}

impl PreparedTest for OnMoments<'_> {
    fn test_each(
        &self,
        y: Lagged,
        shared: &[Lagged],
        queries: &[Query],
    ) -> Result<Vec<Option<Evidence>>> {
        let mut conditioned = self.moments.conditioned(y, shared);
        let mut answers = Vec::with_capacity(queries.len());
        for query in queries {
            self.run.check()?;
            answers.push((self.verdict)(conditioned.residuals(query.x, &query.extra)));
        }
        Ok(answers)
    }

    fn cost(&self) -> usize {
        self.cost
    }

    fn by_correlation(&self) -> Option<&dyn CorrelationTest> {
        Some(self)
    }
}

impl CorrelationTest for OnMoments<'_> {
    fn moments(&self) -> &Moments<'_> {
        &self.moments
    }

    fn p_value(&self, residuals: Residuals) -> Option<f64> {
        (self.verdict)(residuals).map(|evidence| evidence.p_value)
    }
}

//! The interface between a search and a score.

use causalkin_ci_tests::Evidence;
use causalkin_core::{Result, Run, Window};

use super::remembered::Remembered;

/// How well some parents account for a variable. A graph scores the sum over its variables.
///
/// Implement [`score`](Self::score) alone. Missing rows, threads and a memory of the answers are
/// handled for you.
///
/// ```
/// # use causalkin_core::{Result, Table};
/// # use causalkin_discovery::{Bic, Ges, Score};
/// /// For positive amounts whose effects multiply.
/// struct OnLogarithms;
///
/// impl Score for OnLogarithms {
///     fn score(&self, target: &[f64], parents: &[&[f64]]) -> Result<f64> {
///         let logarithms = |column: &[f64]| column.iter().map(|v| v.ln()).collect::<Vec<_>>();
///         let parents: Vec<_> = parents.iter().map(|parent| logarithms(parent)).collect();
///         let parents: Vec<_> = parents.iter().map(Vec::as_slice).collect();
///         Bic::new().score(&logarithms(target), &parents)
///     }
/// }
///
/// let speed: Vec<f64> = (0..50).map(|row| 2.0 + f64::from(row).sin()).collect();
/// let drag = speed.iter().zip(0..).map(|(v, row)| v * v * (1.0 + 0.1 * f64::from(row * row).cos()));
/// let table = Table::from_columns([("drag", drag.collect()), ("speed", speed)])?;
/// assert!(Ges::new().score(OnLogarithms).fit(&table)?.link("speed", "drag").is_some());
/// # Ok::<(), causalkin_core::Error>(())
/// ```
pub trait Score: Send + Sync {
    /// The score of `target` given `parents`: a log-likelihood over all rows, less a penalty.
    /// Higher is better, and minus infinity rules these parents out.
    ///
    /// When a method calls this, all columns have the same length and hold finite values in the
    /// table's own units. The parents are in order of name.
    ///
    /// # Errors
    /// Any error ends the fit. Make your own with [`Error::custom`](causalkin_core::Error::custom).
    fn score(&self, target: &[f64], parents: &[&[f64]]) -> Result<f64>;

    /// Whether DAGs with the same independences always get the same score. Default false, which
    /// is right for any score. True allows the search over classes of DAGs.
    fn is_equivalent(&self) -> bool {
        false
    }

    /// Gets ready to score the columns of one table, which has no gaps.
    ///
    /// The default calls [`score`](Self::score) and remembers the answers. Override it to do shared
    /// work once, as [`Bic`](crate::Bic) does.
    ///
    /// # Errors
    /// Any error ends the fit.
    fn prepare<'a>(
        &'a self,
        window: &'a Window<'a>,
        run: &'a Run,
    ) -> Result<Box<dyn PreparedScore + 'a>> {
        let _ = run;
        let columns = window.series().columns().collect();
        Ok(Box::new(OnColumns { score: self, columns, answers: Remembered::default() }))
    }
}

/// A [`Score`] that is ready to answer on one table. Variables are the indices of its columns, and
/// `parents` are sorted.
pub trait PreparedScore: Sync {
    /// As [`Score::score`].
    ///
    /// # Errors
    /// Any error ends the fit.
    fn score(&self, target: usize, parents: &[usize]) -> Result<f64>;

    /// The score, and for each of the sorted `nodes` how it changes if that node alone joins
    /// `parents`, or leaves them if it is one. For a node that is not worth adding, any negative
    /// estimate will do.
    ///
    /// # Errors
    /// Any error ends the fit.
    fn changes(
        &self,
        target: usize,
        parents: &[usize],
        nodes: &[usize],
    ) -> Result<(f64, Vec<f64>)> {
        let before = self.score(target, parents)?;
        let change = |&node: &usize| Ok(self.score(target, &toggled(parents, node))? - before);
        Ok((before, nodes.iter().map(change).collect::<Result<_>>()?))
    }

    /// The strength and p-value to report for a link, given the target's `other` causes. With
    /// `None`, the default, they follow from what the link adds to the score.
    fn evidence(&self, source: usize, target: usize, other: &[usize]) -> Option<Evidence> {
        let _ = (source, target, other);
        None
    }

    /// Scores closer than this count as equal, so that rounding decides nothing. Default 10⁻⁷.
    fn resolution(&self) -> f64 {
        1e-7
    }

    /// Roughly how many multiplications one of the [`changes`](Self::changes) takes. It decides
    /// whether threads are worth waking, and how often the deadline is checked.
    fn cost(&self) -> usize {
        usize::MAX
    }
}

/// The sorted `parents` with `node` if they lack it, and otherwise without.
pub(super) fn toggled(parents: &[usize], node: usize) -> Vec<usize> {
    match parents.binary_search(&node) {
        Ok(at) => [&parents[..at], &parents[at + 1..]].concat(),
        Err(at) => [&parents[..at], &[node], &parents[at..]].concat(),
    }
}

struct OnColumns<'a, S: ?Sized> {
    score: &'a S,
    columns: Vec<&'a [f64]>,
    answers: Remembered,
}

impl<S: Score + ?Sized> PreparedScore for OnColumns<'_, S> {
    fn score(&self, target: usize, parents: &[usize]) -> Result<f64> {
        self.answers.get_or(target, parents, || {
            let parents: Vec<_> = parents.iter().map(|&parent| self.columns[parent]).collect();
            self.score.score(self.columns[target], &parents)
        })
    }
}

/// Lets a score be chosen at run time, or shared between methods.
macro_rules! forward_to_pointee {
    ($pointer:ty) => {
        impl<S: Score + ?Sized> Score for $pointer {
            fn score(&self, target: &[f64], parents: &[&[f64]]) -> Result<f64> {
                S::score(self, target, parents)
            }

            fn is_equivalent(&self) -> bool {
                S::is_equivalent(self)
            }

            fn prepare<'a>(
                &'a self,
                window: &'a Window<'a>,
                run: &'a Run,
            ) -> Result<Box<dyn PreparedScore + 'a>> {
                S::prepare(self, window, run)
            }
        }
    };
}

forward_to_pointee!(Box<S>);
forward_to_pointee!(std::sync::Arc<S>);

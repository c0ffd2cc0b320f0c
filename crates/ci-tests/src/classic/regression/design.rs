//! Chooses the response, lays out the predictors, and fits both models.

use std::ops::Range;
use std::sync::Arc;

use causalkin_core::numerics::{Scale, Sweep, vectorised};
use causalkin_core::{Error, Lagged, Result, Run};

use super::basis::Basis;
use super::gain::Gain;
use super::likelihood::Likelihood;
use super::logit::Fit;
use crate::classic::labels::Labels;
use crate::memory::Memory;

/// A Newton step costs the rows times the square of this.
const MOST_COEFFICIENTS: usize = 1_000;

/// One column of a test.
pub(super) enum Column<'a> {
    Amounts(&'a [f64]),
    /// Codes from 0, and how often each occurs, which is at least once.
    Labels {
        codes: Vec<u16>,
        counts: Vec<usize>,
    },
}

impl<'a> Column<'a> {
    pub fn new(values: &'a [f64], labels: Option<&Labels>) -> Self {
        let Some(labels) = labels else { return Self::Amounts(values) };
        let (codes, mut counts) = (labels.code(values).codes, vec![0; labels.count()]);
        codes.iter().for_each(|&code| counts[usize::from(code)] += 1);
        Self::Labels { codes, counts }
    }

    /// The number of its predictors.
    fn width(&self) -> usize {
        match self {
            Self::Amounts(_) => 1,
            Self::Labels { counts, .. } => counts.len().saturating_sub(1),
        }
    }

    /// Each is of a size near 1.
    fn predictors(&self) -> impl Iterator<Item = Vec<f64>> {
        (1..=self.width() as u16).map(move |label| {
            let mut out = vec![0.0; self.rows()];
            vectorised(
                #[inline(always)]
                || match self {
                    Self::Amounts(values) => Scale::of(values).apply_all(values, &mut out),
                    Self::Labels { codes, .. } => {
                        out.iter_mut()
                            .zip(codes)
                            .for_each(|(out, &code)| *out = f64::from(code == label));
                    }
                },
            );
            out
        })
    }

    fn rows(&self) -> usize {
        match self {
            Self::Amounts(values) => values.len(),
            Self::Labels { codes, .. } => codes.len(),
        }
    }

    /// The rows times the entropy, up to a constant that is the same for all columns.
    fn disorder(&self) -> f64 {
        let Self::Labels { counts, .. } = self else { return f64::NEG_INFINITY };
        counts.iter().map(|&count| -(count as f64) * (count as f64).ln()).sum()
    }
}

/// Logits by their response and conditions, by how many of those were fitted first, and by whether
/// the basis is plain. These fix a fit to the last bit, whichever test makes it.
pub(super) type Fits = Memory<(Vec<Lagged>, usize, bool), Fit>;

/// What the logits of a test on all the window's rows have in common with those of others.
#[derive(Clone, Copy)]
pub(super) struct Sharing<'a> {
    pub fits: &'a Fits,
    /// `x`, `y`, then the conditions.
    pub nodes: &'a [Lagged],
    /// So many conditions come first that are the batch's. The others are the query's.
    pub shared: usize,
}

/// The two models of one test.
pub(super) struct Design<'a> {
    /// `x`, `y`, then the conditions.
    columns: Vec<Column<'a>>,
    /// 0 for `x` or 1 for `y`.
    response: usize,
}

impl<'a> Design<'a> {
    pub fn new(columns: Vec<Column<'a>>) -> Result<Self> {
        let response = usize::from(columns[1].disorder() <= columns[0].disorder());
        let widths = || columns.iter().map(Column::width);
        let equations = columns[response].width();
        let coefficients = equations.max(1) * (widths().sum::<usize>() - equations + 1);
        if coefficients > MOST_COEFFICIENTS {
            let position =
                widths().enumerate().max_by_key(|widest| widest.1).map_or(0, |widest| widest.0);
            let problem = format!(
                "and the other columns need {coefficients} coefficients, above the limit of \
                 {MOST_COEFFICIENTS}; group rare labels or use fewer conditions"
            );
            return Err(Error::WrongKind { position, problem });
        }
        Ok(Self { columns, response })
    }

    /// Fits both models.
    pub fn gain(&self, run: &Run, sharing: Option<Sharing>) -> Result<Gain> {
        let (conditions, other) = (&self.columns[2..], &self.columns[1 - self.response]);
        let gain = match &self.columns[self.response] {
            Column::Amounts(values) => {
                let owned: Vec<_> =
                    conditions.iter().chain([other]).flat_map(Column::predictors).collect();
                let predictors: Vec<_> = owned.iter().map(Vec::as_slice).collect();
                least_squares(values, &predictors, owned.len() - other.width()..owned.len())?
            }
            Column::Labels { codes, counts } => self.logit(codes, counts, run, sharing)?,
        };
        if gain.spare == 0 {
            return Err(Error::TooFewSamples { found: gain.rows, conditions: conditions.len() });
        }
        Ok(gain)
    }

    /// The positions of the conditions, and how many of the first recur with this response: the
    /// batch's with `y`, and the query's with `x`.
    fn order(&self, sharing: Option<Sharing>) -> (Vec<usize>, usize) {
        let mut order: Vec<_> = (2..self.columns.len()).collect();
        let Some(Sharing { shared, .. }) = sharing else { return (order, 0) };
        if self.response == 1 {
            return (order, shared);
        }
        order.rotate_left(shared);
        (order, self.columns.len() - 2 - shared)
    }

    /// Climbs through nested models, each of which starts from the one before.
    fn logit(
        &self,
        codes: &[u16],
        counts: &[usize],
        run: &Run,
        sharing: Option<Sharing>,
    ) -> Result<Gain> {
        let ((order, recurring), other) = (self.order(sharing), 1 - self.response);
        let predictors = order.iter().chain([&other]).flat_map(|&at| self.columns[at].predictors());
        let (rows, equations) = (codes.len(), counts.len() - 1);
        let basis = Basis::of(std::iter::once(vec![1.0; rows]).chain(predictors).collect())?;
        let given = |conditions: usize| {
            let widths = order[..conditions].iter().map(|&at| self.columns[at].width());
            basis.spanning(1 + widths.sum::<usize>())
        };
        let climb = |from: &Fit, to| from.maximised(&Likelihood::new(codes, equations, to), run);
        let shared = |conditions: usize, first: usize, make: &dyn Fn() -> Result<Fit>| {
            let Some(Sharing { fits, nodes, .. }) = sharing else { return make().map(Arc::new) };
            let key = [self.response].into_iter().chain(order[..conditions].iter().copied());
            fits.get((key.map(|at| nodes[at]).collect(), first, basis.is_plain), Fit::bytes, make)
        };
        let (added, mut statistic) = (basis.columns.len() - given(order.len()).len(), 0.0);
        if equations * added > 0 {
            let first = || {
                shared(recurring, recurring, &|| climb(&Fit::of_counts(counts), given(recurring)))
            };
            let smaller =
                shared(order.len(), recurring, &|| climb(&*first()?, given(order.len())))?;
            statistic =
                2.0 * (climb(&smaller, &basis.columns)?.log_likelihood - smaller.log_likelihood);
        }
        let spare = rows.saturating_sub(basis.columns.len());
        Ok(Gain::of_logit(statistic, rows, added, spare, equations))
    }
}

fn least_squares(response: &[f64], predictors: &[&[f64]], added: Range<usize>) -> Result<Gain> {
    let mut sweep = Sweep::of(&[predictors, &[response]].concat())?;
    sweep.regress_out(0..added.start);
    let before = sweep.squares(predictors.len());
    // A single column counts even where the conditions fix it, as in the linear tests.
    let spare = sweep.dof();
    let added = sweep.regress_out(added).max(1);
    let unexplained = if before > 0.0 { sweep.squares(predictors.len()) / before } else { 1.0 };
    Ok(Gain::of_least_squares(unexplained, response.len(), added, spare.saturating_sub(added)))
}

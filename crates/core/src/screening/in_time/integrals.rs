//! Columns that were computed by summing others up, such as odometry or a low-pass filter.

use super::Log;
use crate::numerics::{Cholesky, dot, finite, vectorised};
use crate::screening::column::{Finding, in_use};
use crate::screening::rows::Complete;
use crate::screening::sums::mean_and_variance;
use crate::{Lagged, NoticeKind, Result, Run};

/// The share of the variance of a step that rounding in a file may leave unexplained.
const ROUNDED: f64 = 1e-4;
/// An integral's steps have at most this share of its variance.
const SMOOTH: f64 = 0.5;
/// Each term of a rule explains at least this share of what the earlier ones left.
const GAIN: f64 = 0.25;
const MAX_TERMS: usize = 5;
const SAMPLE_ROWS: usize = 96;
/// With fewer rows a rule may be exact by chance.
const MIN_ROWS: usize = 20;

/// A column whose step is a weighted sum of other columns, in the same row or the one before, and
/// perhaps of its own last value. It has no noise of its own.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Integral {
    /// The column's index.
    pub variable: usize,
    /// The index of each column that it sums up, with the sign of its weight.
    pub integrands: Vec<(usize, f64)>,
}

/// The terms that give a column's step, with their weights in scaled units.
type Rule = Vec<(Lagged, f64)>;

pub(super) fn find(log: &mut Log, run: &Run) -> Result<Vec<Integral>> {
    let wanted = in_use(&log.columns);
    let is_smooth = |&at: &usize| log.steps[at].variance < SMOOTH * log.steps[at].column_variance;
    if !wanted.iter().any(is_smooth) {
        return Ok(Vec::new());
    }
    let complete =
        Complete::among(&log.columns, &wanted, log.later_rows().collect(), 1, SAMPLE_ROWS);
    if complete.count() < MIN_ROWS {
        return Ok(Vec::new());
    }
    let sample = Sample::new(log, &complete);
    let smooth: Vec<_> = complete.columns.iter().copied().filter(is_smooth).collect();
    let cost = 4 * SAMPLE_ROWS * smooth.len() * wanted.len();
    let found = run.map(None, smooth.len(), cost, |at| Ok(integral(log, &sample, smooth[at])))?;
    let integrals: Vec<_> = found.into_iter().flatten().collect();
    for Integral { variable, integrands } in &integrals {
        let text = "an exact running sum of {}; that link is taken as found, at lag 1, and no \
                    other cause is sought";
        let others = integrands.iter().map(|&(integrand, _)| integrand).collect();
        log.columns[*variable].note(Finding::new(NoticeKind::Integrator, text).involving(others));
    }
    Ok(integrals)
}

fn integral(log: &Log, sample: &Sample, variable: usize) -> Option<Integral> {
    let rule = sample.rule(variable)?;
    let mut integrands = Vec::new();
    for &(term, weight) in &rule {
        if term.variable != variable {
            integrands.push((term.variable, weight.signum()));
        } else if !(-0.5..=ROUNDED.sqrt()).contains(&weight) {
            return None;
        }
    }
    integrands.sort_by_key(|&(integrand, _)| integrand);
    integrands.dedup();
    // Opposite weights on two rows of one column take its difference, which is not summing it up.
    let sums = !integrands.is_empty() && integrands.windows(2).all(|pair| pair[0].0 != pair[1].0);
    (sums && holds_everywhere(log, variable, &rule)).then_some(Integral { variable, integrands })
}

fn holds_everywhere(log: &Log, variable: usize, rule: &Rule) -> bool {
    let predicted = |row: usize| {
        rule.iter().map(|(term, w)| w * log.columns[term.variable].at(row - term.lag)).sum::<f64>()
    };
    let pairs = log.moves(variable).map(|(row, step)| (step, step - predicted(row)));
    let pairs = pairs.filter(|&(_, error)| finite(error));
    let (_, of_steps) = mean_and_variance(pairs.clone().map(|(step, _)| step));
    let (_, of_errors) = mean_and_variance(pairs.map(|(_, error)| error));
    of_errors < ROUNDED * of_steps
}

/// Each column now and one row back, centred, at a few rows.
struct Sample {
    terms: Vec<Lagged>,
    values: Vec<f64>,
    squares: Vec<f64>,
    rows: usize,
}

impl Sample {
    fn new(log: &Log, complete: &Complete) -> Self {
        let rows = complete.sample(SAMPLE_ROWS);
        let lags = |&variable: &usize| [0, 1].map(|lag| Lagged::new(variable, lag));
        let terms: Vec<_> = complete.columns.iter().flat_map(lags).collect();
        let mut values = Vec::with_capacity(terms.len() * rows.len());
        for term in &terms {
            values.extend(rows.iter().map(|row| log.columns[term.variable].at(row - term.lag)));
        }
        for column in values.chunks_mut(rows.len()) {
            let mean = column.iter().sum::<f64>() / rows.len() as f64;
            column.iter_mut().for_each(|value| *value -= mean);
        }
        let squares = values.chunks(rows.len()).map(|column| dot(column, column)).collect();
        Self { terms, values, squares, rows: rows.len() }
    }

    fn column(&self, place: usize) -> &[f64] {
        &self.values[place * self.rows..][..self.rows]
    }

    /// Adds the best term until the step of `variable` is explained, or no term helps much.
    fn rule(&self, variable: usize) -> Option<Rule> {
        let now = self.terms.binary_search(&Lagged::new(variable, 0)).ok()?;
        let step = self.column(now).iter().zip(self.column(now + 1)).map(|(a, b)| a - b);
        let mut fit = Fit::new(step.collect(), self.squares.clone());
        let enough = ROUNDED * fit.left();
        while fit.left() > enough {
            let best = vectorised(
                #[inline(always)]
                || fit.best_term(self, now),
            );
            fit.add(self, best.filter(|_| fit.places.len() < MAX_TERMS)?);
        }
        let terms = fit.places.iter().copied().zip(fit.weights());
        // A term that was picked early may have become idle.
        let needed =
            terms.filter(|&(place, weight)| weight.powi(2) * self.squares[place] > enough / 100.0);
        Some(needed.map(|(place, weight)| (self.terms[place], weight)).collect())
    }
}

/// A forward regression on the terms of a [`Sample`].
struct Fit {
    errors: Vec<f64>,
    /// For each term, the sum of squares that the chosen ones leave it.
    own_squares: Vec<f64>,
    places: Vec<usize>,
    factor: Cholesky,
    /// The step's coordinates in `factor`.
    response: Vec<f64>,
    /// An orthonormal basis of the chosen terms.
    basis: Vec<Vec<f64>>,
}

impl Fit {
    fn new(errors: Vec<f64>, own_squares: Vec<f64>) -> Self {
        let (places, factor, response, basis) = Default::default();
        Self { errors, own_squares, places, factor, response, basis }
    }

    fn left(&self) -> f64 {
        dot(&self.errors, &self.errors)
    }

    #[inline(always)]
    fn best_term(&self, sample: &Sample, barred: usize) -> Option<usize> {
        let mut best = (GAIN * self.left(), None);
        for (place, &own) in self.own_squares.iter().enumerate() {
            let gain = dot(sample.column(place), &self.errors).powi(2) / own;
            if place != barred && own > 1e-10 * sample.squares[place] && gain > best.0 {
                best = (gain, Some(place));
            }
        }
        best.1
    }

    fn add(&mut self, sample: &Sample, place: usize) {
        let mut direction = sample.column(place).to_vec();
        let coordinates: Vec<_> = self.basis.iter().map(|b| remove(&mut direction, b)).collect();
        let squares = dot(&direction, &direction);
        direction.iter_mut().for_each(|value| *value /= squares.sqrt());
        for (other, own) in self.own_squares.iter_mut().enumerate() {
            *own -= dot(sample.column(other), &direction).powi(2);
        }
        self.response.push(remove(&mut self.errors, &direction));
        self.factor.push(&coordinates, squares);
        self.basis.push(direction);
        self.places.push(place);
    }

    fn weights(&self) -> Vec<f64> {
        let mut weights = self.response.clone();
        self.factor.to_coefficients(&mut weights);
        weights
    }
}

/// Takes the part along the unit vector `direction` out of `values`, and returns its length.
fn remove(values: &mut [f64], direction: &[f64]) -> f64 {
    let along = dot(values, direction);
    values.iter_mut().zip(direction).for_each(|(value, unit)| *value -= along * unit);
    along
}

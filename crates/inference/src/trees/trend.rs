//! The slopes and interactions of the effect that a forest has smoothed away.
//!
//! Leaves are wide, so a forest flattens every slope, and most of all a weak one or a product. The
//! part that it lost is still in its residuals. A Bayesian regression takes it from there, and
//! expects each term to have lost about as much as it kept.

use std::sync::Arc;

use causalkin_core::numerics::{Cholesky, dot, normal_quantile};
use causalkin_core::{Result, Run};

use super::bins::Codes;
use super::centred::Centred;
use super::sample::Sample;

const MOST_TERMS: usize = 8;
/// Products are tried among this many covariates, those with the strongest slopes.
const MOST_FACTORS: usize = 24;
const CODES: usize = 256;
/// Keeps the regression solvable without noise. It is a share of the terms' sum of squares.
const LEAST_NOISE: f64 = 1e-9;
/// A product whose spread is below this share of its sum of squares varies only by rounding.
const CONSTANT: f64 = 1e-9;

#[derive(Default)]
pub(super) struct Trend {
    terms: Vec<Term>,
    weights: Vec<f64>,
    /// The factor of the weights' precision, times `noise`.
    factor: Cholesky,
    noise: f64,
}

/// A covariate's normal score at each code. A far value has no more say than any extreme one.
struct Factor {
    column: usize,
    scores: [f64; CODES],
}

/// The forest's own straight line in one factor, or in the product of two.
struct Term {
    factors: Vec<Arc<Factor>>,
    level: f64,
    slope: f64,
    /// The sum of the line's squares.
    strength: f64,
}

impl Factor {
    fn of(codes: &Codes, column: usize) -> Self {
        let ([mut counts, mut scores], rows) = ([[0.0; CODES]; 2], codes.rows() as f64);
        (0..codes.rows()).for_each(|row| counts[usize::from(codes.at(row, column))] += 1.0);
        let mut below = 0.0;
        for (score, &count) in scores.iter_mut().zip(&counts).filter(|&(_, &count)| count > 0.0) {
            *score = normal_quantile((below + count / 2.0) / rows);
            below += count;
        }
        let level = dot(&scores, &counts) / rows;
        Self { column, scores: scores.map(|score| score - level) }
    }
}

fn product(factors: &[Arc<Factor>], codes: &[u8]) -> f64 {
    factors.iter().map(|factor| factor.scores[usize::from(codes[factor.column])]).product()
}

impl Term {
    fn fit(factors: Vec<Arc<Factor>>, codes: &Codes, effects: &[f64]) -> Self {
        let [mut sum, mut squares, mut gains, mut products] = [0.0; 4];
        for (row, effect) in effects.iter().enumerate() {
            let x = product(&factors, codes.row(row));
            (sum, squares) = (sum + x, squares + x * x);
            (gains, products) = (gains + effect, products + x * effect);
        }
        let level = sum / effects.len() as f64;
        let (spread, products) = (squares - level * sum, products - level * gains);
        let slope = if spread > CONSTANT * squares { products / spread } else { 0.0 };
        Self { factors, level, slope, strength: slope * products }
    }

    fn at(&self, codes: &[u8]) -> f64 {
        self.slope * (product(&self.factors, codes) - self.level)
    }
}

/// The terms that explain most of the `effects`.
fn strongest_terms(codes: &Codes, width: usize, effects: &[f64], run: &Run) -> Result<Vec<Term>> {
    let strongest = |mut terms: Vec<Term>, count: usize| {
        terms.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        terms.truncate(count);
        terms
    };
    let line = |column| Ok(Term::fit(vec![Factor::of(codes, column).into()], codes, effects));
    let mut terms = strongest(run.map(None, width, 8 * width * codes.rows(), line)?, MOST_FACTORS);
    let pairs: Vec<_> = (0..terms.len()).flat_map(|a| (0..a).map(move |b| [a, b])).collect();
    let product = |at: usize| {
        let factors = pairs[at].map(|line| Arc::clone(&terms[line].factors[0]));
        Ok(Term::fit(factors.into(), codes, effects))
    };
    terms.extend(run.map(None, pairs.len(), 8 * pairs.len() * codes.rows(), product)?);
    Ok(strongest(terms, MOST_TERMS))
}

impl Trend {
    /// From the forest's `effects`, out of bag and in the sample's order.
    pub fn fit(centred: &Centred, effects: &[f64], run: &Run) -> Result<Self> {
        let (codes, width) = (&centred.sample.codes, centred.units.columns().len());
        let terms = strongest_terms(codes, width, effects, run)?;
        let sums = Sums::of(&terms, centred.sample, &centred.t, &centred.residuals(effects));
        let squares: f64 = (0..terms.len()).map(|at| sums.gram[at][at]).sum();
        if squares <= 0.0 {
            return Ok(Self::default());
        }
        let noise = (sums.scatter / squares).max(LEAST_NOISE * squares);
        let mut factor = Cholesky::default();
        for mut row in sums.gram.into_iter().take(terms.len()) {
            factor.push_damped(&mut row, noise);
        }
        let mut weights = sums.pulls[..terms.len()].to_vec();
        factor.solve(&mut weights);
        Ok(Self { terms, weights, factor, noise })
    }

    /// What is to be added to the effect of a row with these `codes`.
    pub fn at(&self, codes: &[u8]) -> f64 {
        dot(&values(&self.terms, codes)[..self.terms.len()], &self.weights)
    }

    /// The posterior variance of that.
    pub fn variance(&self, codes: &[u8]) -> f64 {
        let values = &mut values(&self.terms, codes)[..self.terms.len()];
        self.factor.to_coordinates(values);
        self.noise * dot(values, values)
    }
}

fn values(terms: &[Term], codes: &[u8]) -> [f64; MOST_TERMS] {
    std::array::from_fn(|at| terms.get(at).map_or(0.0, |term| term.at(codes)))
}

/// The sums of a regression of the residuals on each term times the centred treatment.
#[derive(Default)]
struct Sums {
    gram: [[f64; MOST_TERMS]; MOST_TERMS],
    pulls: [f64; MOST_TERMS],
    /// The variances of the pulls, summed. Dependent rows count as one.
    scatter: f64,
}

impl Sums {
    fn of(terms: &[Term], sample: &Sample, t: &[f64], residuals: &[f64]) -> Self {
        let add = |sums: &mut [f64; MOST_TERMS], x: [f64; MOST_TERMS], times: f64| {
            sums.iter_mut().zip(x).for_each(|(sum, x)| *sum += times * x);
        };
        let mut sums = Self::default();
        for group in 0..sample.groups() {
            let mut pulls = [0.0; MOST_TERMS];
            for row in sample.members(group) {
                let x = values(terms, sample.codes.row(row)).map(|value| value * t[row]);
                sums.gram.iter_mut().zip(x).for_each(|(products, own)| add(products, x, own));
                add(&mut pulls, x, residuals[row]);
            }
            add(&mut sums.pulls, pulls, 1.0);
            sums.scatter += dot(&pulls, &pulls);
        }
        sums
    }
}

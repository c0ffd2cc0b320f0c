//! HSIC: the test without conditions.

use causalkin_core::numerics::dot;
use causalkin_core::{Result, Run};

use super::block::Block;
use super::column::Column;
use super::design::{Design, Part, Role};
use super::regression::Regression;
use super::side::{Feature, side_by_side, whitened};
use super::terms::{Term, evidence, statistic};
use crate::Evidence;

/// The highest degree of a feature.
const DEGREE: usize = 12;

/// Under independence the products of whitened features are uncorrelated and of unit variance, so
/// one pass over the rows gives the whole test.
pub(super) fn test(pair: [&Column; 2], run: &Run) -> Result<Evidence> {
    let rows = pair[0].rows();
    let degree = DEGREE.min(rows.isqrt());
    let features = |column: &Column| Block::Polynomials(column.ranks().scores.clone(), degree);
    let mut blocks = vec![Part::Dense(Block::One, Role::Regressor)];
    blocks.extend(pair.map(|column| Part::Dense(features(column), Role::Response)));
    let design = Design::new(rows).extended(blocks, run)?;
    let regression = Regression::full(&design);
    let [x, y] =
        [1, 1 + degree].map(|first| whitened(&regression, first..first + degree, 1.., 0.0));
    if x.is_empty() || y.is_empty() {
        return Ok(Evidence::NONE);
    }
    let mut terms = Vec::with_capacity(x.len() * y.len());
    for a in &x {
        let sums: Vec<_> = (0..design.width()).map(|b| sum_with(&design, a, b)).collect();
        let score = |b: &Feature| dot(&sums, &b.weights) / regression.dof().sqrt();
        terms.extend(y.iter().map(|b| Term::new([a, b], score(b))));
    }
    let statistic = statistic(&terms, [&x, &y], regression.dof());
    if pair.iter().all(|column| column.ranks().tied) {
        temper(&mut terms, &design, [&x, &y], run)?;
    }
    Ok(evidence(statistic, &terms, |kernel| kernel.iter().map(|&(_, weight)| weight).collect()))
}

fn sum_with(design: &Design, feature: &Feature, other: usize) -> f64 {
    let weights = feature.weights.iter().enumerate();
    weights.map(|(own, weight)| weight * design.product(own, other)).sum()
}

/// Shrinks the scores that rest on a few rows, as when two rare events happen to coincide.
///
/// Each score is taken for a difference of two Poisson counts with its own kurtosis, and replaced
/// by the root of its deviance, which is close to normal far into the tail.
fn temper(terms: &mut [Term], design: &Design, [x, y]: [&[Feature]; 2], run: &Run) -> Result<()> {
    let rows = design.rows() as f64;
    let mut fourth = vec![0.0; x.len() + y.len()];
    let weights = side_by_side(x.iter().chain(y).map(|feature| &feature.weights));
    design.each_combined(weights.as_ref(), run, |_, columns| {
        for (moment, column) in fourth.iter_mut().zip(columns) {
            *moment += column.iter().map(|value| value.powi(4)).sum::<f64>() / rows;
        }
    })?;
    for (index, term) in terms.iter_mut().enumerate() {
        let kurtosis = fourth[index / y.len()] * fourth[x.len() + index % y.len()] - 3.0;
        let count = rows / kurtosis.max(1e-3);
        let ratio = term.score / count.sqrt();
        let deviance = 2.0 * count * (ratio * ratio.asinh() - (ratio.hypot(1.0) - 1.0));
        term.score = deviance.max(0.0).sqrt();
    }
    Ok(())
}

//! Products of three conditions. There are too many to use them all, and waves need thousands of
//! rows to build one, so the few that explain much of `x` or `y` are searched for.

use std::sync::Arc;

use causalkin_core::numerics::dot;
use causalkin_core::{Result, Run};

use super::basis::Resolution;
use super::block::Block;
use super::column::Column;
use super::design::{Design, Part, Role};
use super::regression::Regression;
use super::side::side_by_side;

/// The most products that are added.
const MAX_TRIPLES: usize = 4;
/// A product that explains less than this share of a residual is left to the other features.
const LEAST_SHARE: f64 = 0.03;

/// `design`, with the products that best explain what a quadratic leaves of its responses.
pub(super) fn with_triples(
    design: Design,
    z: &[Arc<Column>],
    resolution: Resolution,
    run: &Run,
) -> Result<Design> {
    if !resolution.seeks_triples() {
        return Ok(design);
    }
    let quadratic = Regression::on(&design, 0..resolution.quadratic_width());
    let weights: Vec<_> = design.with_role(Role::Response).map(|r| quadratic.residual(r)).collect();
    let residuals = design.combined(side_by_side(&weights).as_ref(), run)?;
    let squares: Vec<_> = residuals.iter().map(|residual| dot(residual, residual)).collect();
    let pairs = (0..z.len()).flat_map(|a| (0..=a).map(move |b| (a, b)));
    let triples = pairs.flat_map(|(a, b)| (0..=b).map(move |c| [a, b, c]));
    let mut found = Vec::new();
    for triple in triples.filter(|[a, _, c]| a != c) {
        run.check()?;
        let values = product(z, triple);
        let own = dot(&values, &values);
        let shares = residuals.iter().zip(&squares).map(|(r, sum)| dot(r, &values).powi(2) / sum);
        found.push((shares.fold(0.0, f64::max) / own, triple));
    }
    // The best of so many products of pure noise seldom explains more than this.
    let chance = (2.0 * (found.len() as f64).ln() + 2.0) / design.rows() as f64;
    found.retain(|&(share, _)| share > chance.max(LEAST_SHARE));
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.truncate(MAX_TRIPLES.min(design.rows() / 20));
    if found.is_empty() {
        return Ok(design);
    }
    let block =
        |(_, triple)| Part::Dense(Block::Plain(Arc::new(product(z, triple))), Role::Regressor);
    design.extended(found.into_iter().map(block).collect(), run)
}

fn product(z: &[Arc<Column>], triple: [usize; 3]) -> Vec<f64> {
    let [a, b, c] = triple.map(|index| &z[index].axis().values[..]);
    a.iter().zip(b).zip(c).map(|((a, b), c)| a * b * c).collect()
}

//! KCI: the test with conditions.
//!
//! Given `z`, `x` and `y` are independent exactly when `x − f(z)` and `y − g(z)` are. So each side
//! has features of its residual, which show a link that strong confounding would drown, and
//! features of its ranks, which show a link that depends on the value itself.

use std::sync::Arc;

use causalkin_core::numerics::{dot, vectorised};
use causalkin_core::{Result, Run};

use super::basis::{Family, Resolution};
use super::block::Block;
use super::column::{Column, squashed};
use super::design::{Design, Part, Role};
use super::fixed::{is_curve_of, is_quadratic};
use super::products::{self, pairs};
use super::regression::{Missed, Regression};
use super::side::{Feature, side_by_side, whitened};
use super::summaries::with_summaries;
use super::triples::with_triples;
use crate::Evidence;

/// The highest degree of a feature of the residual.
const RESIDUAL_DEGREE: usize = 2;
/// The highest degree of a feature of the ranks.
const RANK_DEGREE: usize = 10;
/// See [`whitened`].
const RIDGE: f64 = 0.02;
/// The square of the bias in a score, in standard errors, that is worth a refinement.
const TOLERATED_BIAS: f64 = 0.1;
/// A residual with less than this variance, in units of its column's spread, is rounding error.
const ROUNDING: f64 = 1e-13;
/// A residual is only the error of its fit if finer features would explain this share of it.
const MOSTLY_MISFIT: f64 = 0.25;
/// Finer features would explain less than this share of a residual that is all noise.
const SOME_MISFIT: f64 = 0.01;
/// A column that keeps more than this share of its variance is not searched for exact curves.
const CLOSE_FIT: f64 = 0.3;
/// From these rows on, a few features too many cost no power.
const SPARE_ROWS: usize = 8_000;

/// `basis_at` gives the features of `z`.
pub(super) fn test(
    pair: [&Column; 2],
    z: &[Arc<Column>],
    basis_at: impl Fn(Resolution) -> Result<Arc<Design>>,
    run: &Run,
) -> Result<Evidence> {
    let far_values = z.iter().any(|condition| condition.axis().has_far_values());
    let first = Resolution::first(pair[0].rows(), z.len(), far_values);
    let mut resolution = first;
    let tied = pair.map(|column| column.ranks().tied);
    let responses =
        pair.map(|column| Part::Dense(Block::Plain(column.axis().values.clone()), Role::Response));
    loop {
        let design = basis_at(resolution.shared())?.extended(responses.to_vec(), run)?;
        let without_triples = design.width();
        let design = with_triples(design, z, resolution, run)?;
        // A fit made of products has far tails, which coarse knots do not reach.
        let doublings = if design.width() > without_triples { 2 } else { 0 };
        let doubled = |at: Resolution, _| at.refined(Family::Summaries).unwrap_or(at);
        let design = with_summaries(design, z, (0..doublings).fold(resolution, doubled), run)?;
        let Some(residuals) = residuals(&design, run)? else { return Ok(Evidence::NONE) };
        if resolution == first && either_is_a_curve(pair, &residuals, z, first)? {
            return Ok(Evidence::NONE);
        }
        let (design, [x, y], dof) = sides(&design, pair, &residuals, run)?;
        if x.is_empty() || y.is_empty() {
            return Ok(Evidence::NONE);
        }
        let refined = |at: Resolution, family: Family| {
            let bias = dof * shared_misfit([&x, &y], family) / TOLERATED_BIAS;
            let is_misfit = residuals.iter().any(|r| r.missed[family as usize] > MOSTLY_MISFIT);
            let steps = refinements(family, bias, design.rows()).max(u32::from(is_misfit));
            (0..steps).fold(at, |at, _| at.refined(family).unwrap_or(at))
        };
        let finer = Family::ALL.into_iter().fold(resolution, refined);
        if finer == resolution {
            return products::evidence_of(&design, [&x, &y], z, dof, tied == [true; 2], run);
        }
        resolution = finer.with_triples();
    }
}

/// How often to refine a family that leaves `bias` times what is tolerated. Each refinement of a
/// spline divides that by about 16, and with rows to spare the rounds between can be skipped.
fn refinements(family: Family, bias: f64, rows: usize) -> u32 {
    let most = if family == Family::Splines && rows >= SPARE_ROWS { 3 } else { 1 };
    if bias > 1.0 { (bias.log(16.0) as u32).clamp(1, most) } else { 0 }
}

/// What is left of `x` or `y` itself.
struct Residual {
    features: [Block; RESIDUAL_DEGREE],
    missed: Missed,
    /// Its share of the column's variance.
    share: f64,
}

/// Whether `z` fixes `x` or `y` in a way that the regression can only come close to.
fn either_is_a_curve(
    pair: [&Column; 2],
    residuals: &[Residual],
    z: &[Arc<Column>],
    resolution: Resolution,
) -> Result<bool> {
    for (column, residual) in pair.into_iter().zip(residuals) {
        if residual.share > CLOSE_FIT {
            continue;
        }
        // A line with very little noise seldom turns either, but finer features add nothing to it.
        let unresolved = column.ranks().tied || residual.missed.iter().sum::<f64>() > SOME_MISFIT;
        if (unresolved && z.iter().any(|condition| is_curve_of(column, condition)))
            || (resolution.products() > 0 && is_quadratic(column, z)?)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The residuals of the design's responses, or `None` if the regressors fix either.
fn residuals(design: &Design, run: &Run) -> Result<Option<Vec<Residual>>> {
    let regression = Regression::full(design);
    let (mut weights, mut facts) = (Vec::new(), Vec::new());
    for response in design.with_role(Role::Response) {
        let fit = regression.coordinates(response);
        let variance = (design.product(response, response) - dot(&fit, &fit)) / regression.dof();
        if variance < ROUNDING {
            return Ok(None);
        }
        let whole = (design.product(response, response) - fit[0] * fit[0]) / design.rows() as f64;
        facts.push((regression.missed(&fit, variance), variance / whole));
        weights.push(regression.residual(response));
    }
    let values = design.combined(side_by_side(&weights).as_ref(), run)?;
    let residual =
        |(values, (missed, share))| Residual { features: features(values), missed, share };
    Ok(Some(values.into_iter().zip(facts).map(residual).collect()))
}

/// A slope and a bump, both bounded. The spread is a clipped mean size, near 1 for unit normals.
fn features(mut residuals: Vec<f64>) -> [Block; RESIDUAL_DEGREE] {
    let rows = residuals.len() as f64;
    let mean_size = |limit| residuals.iter().map(|r| r.abs().min(limit)).sum::<f64>() / rows;
    let factor = 0.75 / mean_size(2.0 * mean_size(f64::MAX)).max(1e-100);
    let mut bump = vec![0.0; residuals.len()];
    vectorised(
        #[inline(always)]
        || {
            for (residual, bump) in residuals.iter_mut().zip(&mut bump) {
                let scaled = factor * *residual;
                (*residual, *bump) = (squashed(scaled), (3.0 + scaled * scaled).recip());
            }
        },
    );
    [residuals, bump].map(|values| Block::Plain(Arc::new(values)))
}

/// The design with the features of both sides, those features whitened, and their degrees of freedom.
fn sides(
    design: &Design,
    pair: [&Column; 2],
    residuals: &[Residual],
    run: &Run,
) -> Result<(Design, [Vec<Feature>; 2], f64)> {
    let rank_degree = RANK_DEGREE.min(design.rows().isqrt());
    // The residual of a tied column is its few values, smeared by the noise of the fit.
    let residual_degrees = pair.map(|column| if column.ranks().tied { 0 } else { RESIDUAL_DEGREE });
    let blocks = (0..2).flat_map(|side| {
        let ranks = Block::Polynomials(pair[side].ranks().scores.clone(), rank_degree);
        residuals[side].features[..residual_degrees[side]].iter().cloned().chain([ranks])
    });
    let wider =
        design.extended(blocks.map(|block| Part::Dense(block, Role::Response)).collect(), run)?;
    let regression = Regression::full(&wider);
    let mut end = design.width();
    let sides = [0, 1].map(|side| {
        let (start, own) = (end, residual_degrees[side]);
        end += own + rank_degree;
        // The first features of the ranks largely repeat those of the residual, so they weigh less.
        let degrees = (1..=own).chain((1..=rank_degree).map(|degree| degree.max(own + 1)));
        let mut features = whitened(&regression, start..end, degrees, RIDGE);
        // A residual hides from this second regression what the first one was still finding.
        for feature in features.iter_mut().take(own) {
            for (missed, first) in feature.missed.iter_mut().zip(residuals[side].missed) {
                *missed = missed.max(first * feature.variance);
            }
        }
        features
    });
    let dof = regression.dof();
    Ok((wider, sides, dof))
}

/// The largest squared covariance that the misfit of `family` can give to a pair of features. High
/// degrees count for less, as they do in the test.
fn shared_misfit([x, y]: [&[Feature]; 2], family: Family) -> f64 {
    let weighted = |feature: &Feature| feature.missed[family as usize] / feature.degree as f64;
    pairs([x, y]).map(|(a, b)| weighted(&x[a]) * weighted(&y[b])).fold(0.0, f64::max)
}

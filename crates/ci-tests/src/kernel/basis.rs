//! The features of the conditions, at a resolution that can be refined.

use std::f64::consts::TAU;
use std::sync::Arc;

use causalkin_core::numerics::dot;
use causalkin_core::{Result, Run};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::block::Block;
use super::column::{Axis, Column};
use super::design::{Design, Part, Role};
use super::spline::Spline;

/// The most features of the conditions.
const MAX_WIDTH: usize = 600;
/// The number of waves at level 1. Each further level doubles it.
const FIRST_WAVES: usize = 8;
/// The number of summaries of the conditions: a sum and a fit, for `x` and for `y`.
const SUMMARIES: usize = 4;
/// The most conditions whose products are features.
const MAX_MULTIPLIED: usize = 12;
/// So few hats on an axis are quicker as columns than as a [`Spline`].
const FEW_HATS: usize = 3;
/// The rows of a long log.
const LONG_LOG: usize = 2_000;

/// Features that are refined together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    /// Splines of each condition.
    Splines,
    /// Random Fourier features of all conditions at once.
    Waves,
    /// Splines of fitted summaries of the conditions. A curve of a sum needs few of these, and
    /// thousands of waves.
    Summaries,
}

impl Family {
    pub const ALL: [Self; 3] = [Self::Splines, Self::Waves, Self::Summaries];
}

/// How many features of the conditions to use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Resolution {
    conditions: usize,
    max_width: usize,
    /// Whether to use the product of each pair of conditions.
    pairs: bool,
    /// Whether to search for products of three conditions.
    triples: bool,
    /// For each family, how often its features have been doubled.
    levels: [u32; 3],
}

impl Resolution {
    /// The resolution to start from. `far_values` says whether any condition has some.
    pub fn first(rows: usize, conditions: usize, far_values: bool) -> Self {
        let max_width = MAX_WIDTH.min(rows * 7 / 10);
        // A long log shows when it needs triples.
        let triples = rows < LONG_LOG;
        let mut first = Self { conditions, max_width, pairs: false, triples, levels: [0; 3] };
        let mut take = |finer: &dyn Fn(Self) -> Option<Self>| first = finer(first).unwrap_or(first);
        for family in [Family::Splines, Family::Splines, Family::Summaries] {
            take(&|at| at.refined(family));
        }
        take(&|at| Self { pairs: conditions <= MAX_MULTIPLIED, ..at }.fitting());
        take(&|at| at.refined(Family::Summaries));
        // The rest guards against rarer confounding, so it leaves half the rows to the test.
        take(&|at| Some(Self { max_width: max_width.min(rows / 2), ..at }));
        take(&|at| at.refined(Family::Waves));
        // A fine ripple can hide from coarse splines, so they start as fine as is cheap.
        let intervals = (1.7 * (rows as f64).sqrt()).min(24.0) as usize / conditions;
        for _ in 2..intervals.max(1).ilog2() {
            take(&|at| at.refined(Family::Splines));
        }
        // Coarse knots do not reach the far tails, where a long log has rows enough to show a misfit.
        let finer = [rows >= LONG_LOG, rows >= 8_000 && far_values, rows >= 50_000];
        for _ in finer.into_iter().filter(|&finer| finer) {
            take(&|at| at.refined(Family::Summaries));
        }
        Self { max_width, ..first }
    }

    /// With twice the features of `family`, if it applies and the rows allow.
    pub fn refined(mut self, family: Family) -> Option<Self> {
        self.levels[family as usize] += 1;
        self.fitting().filter(|_| self.conditions > 1 || family == Family::Splines)
    }

    /// With the search for triples.
    pub fn with_triples(self) -> Self {
        Self { triples: true, ..self }
    }

    pub fn seeks_triples(self) -> bool {
        self.triples && (2..=MAX_MULTIPLIED).contains(&self.conditions)
    }

    pub fn level(self, family: Family) -> u32 {
        self.levels[family as usize]
    }

    /// Without the summaries and triples, which belong to one test and not to its conditions.
    pub fn shared(mut self) -> Self {
        self.levels[Family::Summaries as usize] = 0;
        Self { triples: false, ..self }
    }

    fn fitting(self) -> Option<Self> {
        let splines = self.conditions << self.level(Family::Splines);
        let summaries = SUMMARIES * ((1 << self.level(Family::Summaries)) - 1);
        (1 + splines + self.products() + self.waves() + summaries <= self.max_width).then_some(self)
    }

    /// The number of products of two conditions, squares included.
    pub fn products(self) -> usize {
        if self.pairs { self.conditions * (self.conditions + 1) / 2 } else { 0 }
    }

    /// The number of features that come first: the constant, the conditions and their products.
    pub fn quadratic_width(self) -> usize {
        1 + self.conditions + self.products()
    }

    fn waves(self) -> usize {
        self.level(Family::Waves).checked_sub(1).map_or(0, |doublings| FIRST_WAVES << doublings)
    }
}

/// A constant, then each of `z` as it is, then their products, then their splines and waves.
pub(super) fn basis(z: &[Arc<Column>], resolution: Resolution, run: &Run) -> Result<Design> {
    let values: Vec<_> = z.iter().map(|column| column.axis().values.clone()).collect();
    let mut plain = vec![Block::One];
    plain.extend(values.iter().cloned().map(Block::Plain));
    for (index, a) in values.iter().enumerate().filter(|_| resolution.pairs) {
        plain.extend(values[..=index].iter().map(|b| Block::Product(a.clone(), b.clone())));
    }
    let mut blocks: Vec<_> =
        plain.into_iter().map(|block| Part::Dense(block, Role::Regressor)).collect();
    blocks.extend(z.iter().flat_map(|z| splines(z.axis(), Family::Splines, resolution)));
    let mut coarse = frequencies(resolution.waves(), z.len(), run);
    let finest = coarse.split_off(if coarse.len() > FIRST_WAVES { coarse.len() / 2 } else { 0 });
    blocks.push(Part::Dense(Block::Waves(values.clone(), coarse), Role::Regressor));
    blocks.push(Part::Dense(Block::Waves(values, finest), Role::Finest(Family::Waves)));
    Design::new(z[0].rows()).extended(blocks, run)
}

/// The hats of `axis`. Each level splits every interval of the one before that has rows inside.
pub(super) fn splines(axis: &Axis, family: Family, resolution: Resolution) -> Vec<Part> {
    let (mut coarse, mut finest) = (Vec::new(), Vec::new());
    let mut intervals = vec![(0.5, axis.knot(0.0), axis.knot(1.0))];
    let mut step = 0.25;
    for _ in 0..resolution.level(family) {
        coarse.append(&mut finest);
        for (position, left, right) in std::mem::take(&mut intervals) {
            let knot = Some(axis.knot(position)).filter(|&knot| left < knot && knot < right);
            if let Some(middle) = knot.or_else(|| axis.between(left, right)) {
                finest.push([left, middle, right]);
                intervals
                    .extend([(position - step, left, middle), (position + step, middle, right)]);
            }
        }
        step /= 2.0;
    }
    let all = [&coarse[..], &finest].concat();
    let levels = [(coarse, Role::Regressor), (finest, Role::Finest(family))];
    if all.len() <= FEW_HATS {
        return levels
            .map(|(knots, role)| Part::Dense(Block::Hats(axis.values.clone(), knots), role))
            .into();
    }
    let roles = levels.iter().flat_map(|(knots, role)| std::iter::repeat_n(*role, knots.len()));
    vec![Part::Spline(Arc::new(Spline::new(&axis.values, &all)), roles.collect())]
}

/// Random directions and phases. The frequencies rise as fast as the waves can fill their ball.
fn frequencies(count: usize, conditions: usize, run: &Run) -> Vec<Vec<f64>> {
    let mut random = run.random(0);
    let wave = |index: usize| {
        let mut wave: Vec<f64> = (0..conditions).map(|_| random.sample(StandardNormal)).collect();
        let radians = 0.3 * (2.0 + index as f64).powf(1.0 / conditions as f64);
        let factor = radians / TAU / dot(&wave, &wave).sqrt();
        wave.iter_mut().for_each(|frequency| *frequency *= factor);
        wave.push(random.random());
        wave
    };
    (0..count).map(wave).collect()
}

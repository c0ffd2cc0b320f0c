//! The log-likelihood of a multinomial logit and its derivatives, a block of rows at a time.
//!
//! Label 0 has log-odds of 0, and each other label has an equation. Coefficients are stored by
//! predictor, then equation, so that those of a smaller model come first.

use causalkin_core::numerics::{Tile, add_gram, add_products, dot, exp, one_if, vectorised};
use causalkin_core::{Result, Run};

/// So many denominators, each at most the number of labels, are multiplied before one logarithm.
const FACTORS: usize = 64;

/// The log-likelihood at some coefficients, with its slope.
pub(super) struct Point {
    pub coefficients: Vec<f64>,
    pub value: f64,
    pub gradient: Vec<f64>,
    /// For each block of rows, the chance of each label that has an equation.
    chances: Vec<Tile>,
}

pub(super) struct Likelihood<'a> {
    codes: &'a [u16],
    equations: usize,
    predictors: &'a [Vec<f64>],
}

impl<'a> Likelihood<'a> {
    pub fn new(codes: &'a [u16], equations: usize, predictors: &'a [Vec<f64>]) -> Self {
        Self { codes, equations, predictors }
    }

    pub fn coefficients(&self) -> usize {
        self.equations * self.predictors.len()
    }

    /// The negated second derivative at `point`, as a function of the coefficients `j ≤ i`.
    pub fn curvature(&self, point: &Point, run: &Run) -> Result<impl Fn(usize, usize) -> f64> {
        let (count, width) = (self.equations, self.predictors.len());
        // For each pair of equations `b ≤ a`, the lower triangle of a square with a line for each predictor.
        let mut blocks = vec![0.0; count * (count + 1) / 2 * width * width];
        let mut scratch = Tile::new(width, Tile::ROWS);
        for ((_, predictors), chances) in self.blocks().zip(&point.chances) {
            run.check()?;
            vectorised(
                #[inline(always)]
                || self.add_curvature(&predictors, chances, &mut scratch, &mut blocks),
            );
        }
        Ok(move |i: usize, j: usize| {
            let (a, b) = ((i % count).max(j % count), (i % count).min(j % count));
            blocks[((a * (a + 1) / 2 + b) * width + i / count) * width + j / count]
        })
    }

    pub fn at(&self, coefficients: Vec<f64>, run: &Run) -> Result<Point> {
        let (mut value, mut gradient, mut all) = (0.0, vec![0.0; coefficients.len()], Vec::new());
        let mut errors = Tile::new(self.equations, Tile::ROWS);
        for (codes, predictors) in self.blocks() {
            run.check()?;
            let mut chances = Tile::new(self.equations, Tile::ROWS);
            vectorised(
                #[inline(always)]
                || {
                    self.log_odds(&coefficients, &predictors, &mut chances);
                    value += self.to_chances(codes, &mut chances);
                    self.errors(codes, &chances, &mut errors);
                },
            );
            add_products(
                &predictors,
                &errors.columns(0..codes.len()),
                &mut gradient,
                self.equations,
            );
            all.push(chances);
        }
        Ok(Point { coefficients, value, gradient, chances: all })
    }

    /// The codes and predictors of each block of rows.
    fn blocks(&self) -> impl Iterator<Item = (&[u16], Vec<&[f64]>)> {
        self.codes.chunks(Tile::ROWS).zip((0..).step_by(Tile::ROWS)).map(|(codes, start)| {
            (codes, self.predictors.iter().map(|all| &all[start..start + codes.len()]).collect())
        })
    }

    /// Adds them to `out`, two predictors at a time so that the sums are stored half as often.
    #[inline(always)]
    fn log_odds(&self, coefficients: &[f64], predictors: &[&[f64]], out: &mut Tile) {
        for equation in 0..self.equations {
            let out = out.column_mut(equation);
            let slope = |predictor| coefficients.get(predictor * self.equations + equation);
            for (pair, first) in predictors.chunks(2).zip((0..).step_by(2)) {
                let [a, b] = [first, first + 1].map(|at| slope(at).copied().unwrap_or(0.0));
                for ((sum, one), other) in out.iter_mut().zip(pair[0]).zip(pair[pair.len() - 1]) {
                    *sum += a * one + b * other;
                }
            }
        }
    }

    /// Turns log-odds into chances, and returns the log-likelihood of the rows with these `codes`.
    #[inline(always)]
    fn to_chances(&self, codes: &[u16], tile: &mut Tile) -> f64 {
        let [mut largest, mut observed, mut totals] = [[0.0; Tile::ROWS]; 3];
        for (equation, label) in (0..self.equations).zip(1..) {
            let rows = largest.iter_mut().zip(&mut observed).zip(tile.column(equation)).zip(codes);
            for (((largest, observed), &odds), &code) in rows {
                *largest = if odds > *largest { odds } else { *largest };
                *observed += if code == label { odds } else { 0.0 };
            }
        }
        let totals = &mut totals[..codes.len()];
        for ((total, observed), &largest) in totals.iter_mut().zip(&mut observed).zip(&largest) {
            *total = below_largest(0.0, largest);
            *observed -= largest;
        }
        for equation in 0..self.equations {
            let rows = tile.column_mut(equation).iter_mut().zip(&largest).zip(&mut *totals);
            for ((odds, &largest), total) in rows {
                *odds = below_largest(*odds, largest);
                *total += *odds;
            }
        }
        for equation in 0..self.equations {
            let rows = tile.column_mut(equation).iter_mut().zip(&*totals);
            rows.for_each(|(odds, total)| *odds /= total);
        }
        let logarithms = totals.chunks(FACTORS).map(|totals| totals.iter().product::<f64>().ln());
        dot(&observed, &[1.0; Tile::ROWS]) - logarithms.sum::<f64>()
    }

    #[inline(always)]
    fn errors(&self, codes: &[u16], chances: &Tile, out: &mut Tile) {
        for (equation, label) in (0..self.equations).zip(1..) {
            let observed = codes.iter().zip(chances.column(equation));
            for (error, (&code, chance)) in out.column_mut(equation).iter_mut().zip(observed) {
                *error = one_if(code == label) - chance;
            }
        }
    }

    #[inline(always)]
    fn add_curvature(
        &self,
        predictors: &[&[f64]],
        chances: &Tile,
        weighted: &mut Tile,
        blocks: &mut [f64],
    ) {
        let (width, rows) = (predictors.len(), predictors[0].len());
        let pairs = (0..self.equations).flat_map(|a| (0..=a).map(move |b| (a, b)));
        for ((a, b), block) in pairs.zip(blocks.chunks_mut(width * width)) {
            let own = f64::from(a == b);
            for (index, predictor) in predictors.iter().enumerate() {
                let terms = chances.column(a).iter().zip(chances.column(b)).zip(*predictor);
                for (out, ((a, b), value)) in weighted.column_mut(index).iter_mut().zip(terms) {
                    *out = a * (own - b) * value;
                }
            }
            add_gram(&weighted.columns(0..rows), predictors, block, width);
        }
    }
}

/// `exp(odds − largest)`, kept above the tiny numbers whose products are slow.
#[inline(always)]
fn below_largest(odds: f64, largest: f64) -> f64 {
    let below = odds - largest;
    exp(if below > -200.0 { below } else { -200.0 })
}

//! Undoes the distortion of a post-nonlinear model.
//!
//! It seeks a rising `h` with `h(y) = Σ fₖ(xₖ) + e` by maximum likelihood, where `h` and each `fₖ`
//! are broken lines. The density of `e` is learnt too: a fixed Gaussian would bend `h` until the
//! noise looked Gaussian, and so make it depend on the causes. Given the density, the problem is
//! convex, and the likelihood's `Σ ln h′` keeps `h` rising.

use causalkin_core::numerics::dot;
use causalkin_core::{Result, Run};

use super::broken_line::{BrokenLine, bend};
use super::mixture::Mixture;
use super::newton::{Newton, Pulls};
use super::ordered::Ordered;

/// The rounds with Gaussian noise, which give the start.
const OPENING: usize = 8;
const ROUNDS: f64 = 42.0;
/// Beyond these rows the density may be sharper, and gets more rounds to become so. A blurred edge
/// bends `h`, and more rows would show that and reject the true model.
const COARSE_ROWS: f64 = 1_000.0;
const MAX_DETAIL: f64 = 5.0;
/// The share of a step that is repeated in the next. Alone, the lines and the density would creep
/// towards each other.
const MOMENTUM: f64 = 0.7;

/// How free a broken line is.
#[derive(Clone, Copy)]
pub(super) struct Freedom {
    /// The number of pieces, as a multiple of the cube root of the rows.
    pub pieces: f64,
    /// The penalty on a bend: for `h` against its mean rise on a piece, for `f` against the noise.
    pub stiffness: f64,
}

fn detail(rows: usize) -> f64 {
    (rows as f64 / COARSE_ROWS).clamp(1.0, MAX_DETAIL)
}

/// The noise is the sum of all the lines, of which `h` is the first and the others are `−fₖ`.
pub(super) struct Fit {
    lines: Vec<BrokenLine>,
    /// The lines' values at their knots, one line after the other.
    values: Vec<f64>,
    /// Where each line starts in `values`, and where the last ends.
    starts: Vec<usize>,
    /// The rows on each piece of `h`.
    counts: Vec<f64>,
    /// Of `h`, and of each `fₖ`.
    stiffness: [f64; 2],
    last_step: Vec<f64>,
    density: Mixture,
}

impl Fit {
    /// Fits with the given freedom of `h` and of each `fₖ`. A constant effect has no fit.
    pub fn of(
        effect: &Ordered,
        causes: &[Ordered],
        freedom: [Freedom; 2],
        run: &Run,
    ) -> Result<Option<Self>> {
        let Some(mut fit) = Self::start(effect, causes, freedom) else { return Ok(None) };
        for round in 0..OPENING + (ROUNDS * detail(effect.rows.len()).powf(0.4)) as usize {
            run.check()?;
            if round < OPENING {
                let forces = fit.sum_of(fit.lines.len()).into_iter().map(|noise| -noise).collect();
                fit.step(&Pulls::equal(forces), 0.0);
            } else {
                let noise = fit.standardise();
                let pulls = fit.density.improve(&noise);
                fit.step(&pulls, MOMENTUM);
            }
        }
        Ok(Some(fit))
    }

    /// `h(effect)`, in arbitrary units.
    pub fn straightened(&self) -> Vec<f64> {
        self.sum_of(1)
    }

    /// Of the effect given its causes, in units of the effect's range.
    pub fn log_likelihood(&mut self) -> f64 {
        let noise = self.standardise();
        let pieces = self.values.windows(2).zip(&self.lines[0].widths).zip(&self.counts);
        let stretch =
            pieces.map(|((ends, width), count)| count * ((ends[1] - ends[0]) / width).ln());
        self.density.log_likelihood(&noise) + stretch.sum::<f64>()
    }

    pub fn is_sharp(&self) -> bool {
        self.density.is_sharp()
    }

    pub fn knots(&self) -> usize {
        self.values.len()
    }

    fn start(effect: &Ordered, causes: &[Ordered], [warp, curve]: [Freedom; 2]) -> Option<Self> {
        let mut lines = vec![BrokenLine::graded(effect, warp.pieces)?];
        lines.extend(causes.iter().filter_map(|cause| BrokenLine::graded(cause, curve.pieces)));
        let mut starts = vec![0];
        lines.iter().for_each(|line| starts.push(starts[starts.len() - 1] + line.knots));
        let mut values: Vec<_> =
            (0..starts[1]).map(|at| 6.0 * at as f64 / starts[1] as f64).collect();
        values.resize(starts[lines.len()], 0.0);
        Some(Self {
            last_step: vec![0.0; values.len()],
            values,
            starts,
            counts: lines[0].counts(),
            lines,
            stiffness: [warp.stiffness, curve.stiffness],
            density: Mixture::new(detail(effect.rows.len())),
        })
    }

    /// For each row, the sum of the first `count` lines.
    fn sum_of(&self, count: usize) -> Vec<f64> {
        let mut sums = vec![0.0; self.lines[0].places.len()];
        for (line, &start) in self.lines[..count].iter().zip(&self.starts) {
            line.add_to(&mut sums, &self.values[start..]);
        }
        sums
    }

    fn value(&self, terms: &[(usize, f64)]) -> f64 {
        terms.iter().map(|&(at, share)| share * self.values[at]).sum()
    }

    /// Shifts and scales the lines so that the noise has mean 0 and variance 1, and returns it.
    fn standardise(&mut self) -> Vec<f64> {
        let mut noise = self.sum_of(self.lines.len());
        let mean = noise.iter().sum::<f64>() / noise.len() as f64;
        noise.iter_mut().chain(&mut self.values[..self.starts[1]]).for_each(|value| *value -= mean);
        let unit = (dot(&noise, &noise) / noise.len() as f64).sqrt().max(0.1).recip();
        noise.iter_mut().chain(&mut self.values).for_each(|value| *value *= unit);
        noise
    }

    /// One Newton step, cut short so that no piece of `h` loses more than half its rise.
    fn step(&mut self, pulls: &Pulls, momentum: f64) {
        let Some(mut step) = self.newton(pulls).solve() else { return };
        step.iter_mut().zip(&self.last_step).for_each(|(step, last)| *step += momentum * last);
        let pieces = self.values.windows(2).zip(step.windows(2)).take(self.counts.len());
        let loss = pieces.map(|(now, step)| (step[0] - step[1]) / (now[1] - now[0]));
        let length = 0.5 / loss.fold(0.5, f64::max);
        self.last_step = step.iter().map(|step| length * step).collect();
        self.values.iter_mut().zip(&self.last_step).for_each(|(value, step)| *value += step);
    }

    fn newton(&self, pulls: &Pulls) -> Newton {
        let (mut newton, warp_end) = (Newton::new(&self.lines, pulls), self.starts[1]);
        for (piece, count) in self.counts.iter().enumerate() {
            let ends = [(piece, -1.0), (piece + 1, 1.0)];
            let rise = self.value(&ends);
            newton.add(&ends, count / (rise * rise), rise);
        }
        let mean_rise = (self.values[warp_end - 1] - self.values[0]) / self.counts.len() as f64;
        let [warp, curve] = self.stiffness;
        for at in self.starts.windows(2).flat_map(|line| line[0] + 1..line[1] - 1) {
            let bend = bend(at);
            let weight = if at < warp_end { warp / mean_rise.powi(2) } else { curve };
            newton.add(&bend, weight, -self.value(&bend));
        }
        newton
    }
}

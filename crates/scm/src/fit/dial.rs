//! An angle that wraps is fitted as a turn away from a reference, so that its wrapping is no jump.
//!
//! One that never jumps is a continuous signal in either unit, and is fitted as any amount is.

use std::f64::consts::TAU;

use causalkin_core::{Result, Run, full_turn};

use super::extent::{Extent, Units};
use super::residuals::unexplained;
use super::sample::Sample;
use super::solve::{Loss, solve};
use super::term::Product;

/// Leaves room for a bound that was rounded up in a file.
const SLACK: f64 = 1.01;

pub(super) struct Dial {
    period: f64,
    /// Where the logged angle wraps.
    lowest: f64,
    /// The reference is this cause, if any, plus `offset`.
    anchor: Option<usize>,
    offset: f64,
}

impl Dial {
    /// The dial of the target of `sample`, if it wraps. The rows may have no order in time, so a
    /// jump is what a linear fit of the angle leaves unexplained and one of its turns does not.
    pub fn if_wrapped(sample: &Sample, run: &Run) -> Result<Option<Self>> {
        let Extent { low, high, .. } = Extent::of(&sample.target);
        let period = full_turn(&[low, high]);
        let span = (high - low) / period;
        if span <= 0.5 || high.max(-low) > SLACK * period {
            return Ok(None);
        }
        let lowest = if low + high > period / 2.0 { 0.0 } else { -period / 2.0 };
        let dial = Self::steadiest(sample, period, lowest);
        let lines = Product::lines(&sample.coordinates);
        let squared_turns = |sample: &Sample| -> Result<f64> {
            let squares = unexplained(&lines, &solve(&lines, sample, Loss::Squares, run)?, sample);
            Ok(squares * (sample.units.spread / period).powi(2))
        };
        let (plain, turned) = (squared_turns(sample)?, squared_turns(&dial.turns(sample))?);
        // Wrapping also folds in the tails of wide noise. That counts only if the ends meet.
        let is_narrow = (turned / sample.rows() as f64).sqrt() < 1.0 / 12.0;
        let ends_meet = (0.9..=SLACK).contains(&span);
        let holds_a_jump = plain - turned > 0.5 * 0.5;
        Ok((holds_a_jump && (is_narrow || ends_meet)).then_some(dial))
    }

    /// Takes the reference from which the turns vary least.
    fn steadiest(sample: &Sample, period: f64, lowest: f64) -> Self {
        let mean_turn = |anchor: Option<usize>| {
            let from = |row: usize| anchor.map_or(0.0, |cause| sample.causes[cause][row]);
            let turns =
                sample.target.iter().zip(0..).map(|(to, row)| (to - from(row)) * (TAU / period));
            let (sine, cosine) = turns.fold((0.0, 0.0), |(s, c), t| (s + t.sin(), c + t.cos()));
            (f64::hypot(sine, cosine), anchor, f64::atan2(sine, cosine) * period / TAU)
        };
        let steadier = |a: (f64, _, _), b: (f64, _, _)| if b.0 > a.0 { b } else { a };
        let anchored = sample.angles.iter().map(|&cause| mean_turn(Some(cause)));
        let (_, anchor, offset) = anchored.fold(mean_turn(None), steadier);
        Self { period, lowest, anchor, offset }
    }

    /// `sample` with the turns of its target in place of that.
    pub fn turns<'a>(&self, sample: &'a Sample) -> Sample<'a> {
        let turn = |row: usize| self.turn(sample.target[row], |cause| sample.causes[cause][row]);
        let turns: Vec<_> = (0..sample.rows()).map(turn).collect();
        Sample {
            units: Units::of(&turns, Extent::of(&turns)),
            target: turns.into(),
            ..sample.borrowed()
        }
    }

    pub fn turn(&self, angle: f64, cause: impl Fn(usize) -> f64) -> f64 {
        self.wrapped(angle - self.anchor.map_or(0.0, cause) - self.offset, -self.period / 2.0)
    }

    pub fn angle(&self, turn: f64, cause: impl Fn(usize) -> f64) -> f64 {
        self.wrapped(turn + self.anchor.map_or(0.0, cause) + self.offset, self.lowest)
    }

    fn wrapped(&self, angle: f64, lowest: f64) -> f64 {
        (angle - lowest).rem_euclid(self.period) + lowest
    }
}

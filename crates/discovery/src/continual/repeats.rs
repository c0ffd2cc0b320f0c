//! What it means when a signal repeats a value.
//!
//! Screening judges a freeze by the rows on both sides of it. A stream has no later rows, but it
//! knows the signal's habit from all the earlier windows.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A signal that always moves has frozen once it repeats a value this many times.
const FREEZE: usize = 10;
/// A signal can rest if this share of its steps are 0, not counting its longest rest.
const RESTFUL: f64 = 0.02;
/// A signal glides to a stop over at least this many values.
const GLIDE: usize = 5;
/// Its value nearest to 0 is within this many steps of 0. A motor's first step is its longest.
const STOPPING: f64 = 1.5;
const STARTING: f64 = 3.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Habit {
    #[default]
    Moves,
    /// It has been seen to repeat its values, as coarse sensors do.
    Rests,
    /// It kept its value in most steps when it last varied, as a command does.
    Holds,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Repeats {
    pub habit: Habit,
    /// Whether the last window ended in a freeze.
    silent: bool,
    /// Whether the last window ended at 0, after a glide to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub parked: bool,
    /// Whether the last window began at 0, and glided away from it. Only its own update asks.
    #[serde(skip)]
    pub set_off: bool,
}

impl Repeats {
    /// Marks the values of a freeze as missing. A signal cannot freeze before it `has_varied`.
    pub fn mask_frozen(&mut self, values: &mut [f64], has_varied: bool) {
        let lengths: Vec<_> = values.chunk_by(|a, b| a == b).map(<[f64]>::len).collect();
        let (rows, constant) = (values.len(), lengths.len() == 1);
        let (Some(&first), Some(&last)) = (lengths.first(), lengths.last()) else { return };
        self.learn_habit(&lengths, rows);
        let (was_parked, was_frozen) = (self.parked, self.silent && has_varied);
        let is_stop = |values: &[f64], run: &Range<usize>| {
            let is_parked = (run.start == 0 && was_parked)
                || glides(values[..run.start].iter().rev(), STOPPING);
            let sets_off =
                !(run.start == 0 && was_frozen) && glides(values[run.end..].iter(), STARTING);
            values[run.start] == 0.0 && (is_parked || sets_off)
        };
        self.set_off = is_stop(values, &(0..first));
        self.parked = is_stop(values, &(rows - last..rows));
        let lively = lengths.len() == rows && !self.silent;
        if lively || self.habit != Habit::Moves || (constant && !has_varied) {
            self.silent = constant;
            return;
        }
        let mut start = 0;
        for length in lengths {
            let run = start..start + length;
            // Only a few rows of a freeze may lie in this window.
            let cut_off = (run.start == 0 && self.silent) || (run.end == rows && length > 1);
            if (length >= FREEZE || cut_off) && !is_stop(values, &run) {
                values[run].fill(f64::NAN);
            }
            start += length;
        }
        self.silent = values.last().is_some_and(|value| value.is_nan());
    }

    /// From the `lengths` of a window's runs of one value. The longest may be a freeze.
    fn learn_habit(&mut self, lengths: &[usize], rows: usize) {
        let others = rows - lengths.iter().max().unwrap_or(&0);
        let repeats = (others + 1 - lengths.len()) as f64;
        let telling = others >= FREEZE;
        self.habit = match self.habit {
            _ if telling && 2.0 * repeats > others as f64 => Habit::Holds,
            Habit::Holds if telling => Habit::Rests,
            Habit::Moves if repeats > 1.0 + RESTFUL * others as f64 => Habit::Rests,
            habit => habit,
        };
    }
}

/// Whether `values`, which lie beside a stretch of zeros, move away from 0 step by step, as a speed
/// does. A sensor that dies or wakes jumps, unless it was just crossing 0.
fn glides<'a>(values: impl Iterator<Item = &'a f64>, within: f64) -> bool {
    let mut values: Vec<_> = values.copied().take(10 * GLIDE).collect();
    // A coarse sensor repeats its last few levels.
    values.dedup();
    let Some(near) = values.get(..GLIDE) else { return false };
    near[0].abs() <= within * (near[1] - near[0]).abs()
        && near.windows(2).all(|pair| pair[1] / pair[0] > 1.0)
}

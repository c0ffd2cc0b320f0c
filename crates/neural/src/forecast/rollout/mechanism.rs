//! The one-step model of a variable: a small tree, with a linear model and its noise in each leaf.

use causalkin_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::terms::Term;
use crate::NeuralError;
use crate::engine::Parameter;

/// The paths of a rollout, and the quantiles of each leaf's noise.
pub(super) const PATHS: usize = 128;
pub(super) const MOST_LEAVES: usize = 8;
/// The golden section of the quantiles, so that any run of draws covers them evenly.
const STRIDE: usize = 79;

/// A value for each path.
pub(super) type Lanes = [f32; PATHS];

/// The quantile that each leaf hands out next.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ranks([usize; MOST_LEAVES]);

impl Default for Ranks {
    fn default() -> Self {
        Self([PATHS / 2; MOST_LEAVES])
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Mechanism {
    /// The first is the variable's own last value.
    pub terms: Vec<Term>,
    /// Everything starts in leaf 0, and each fork in turn opens the next leaf.
    pub forks: Vec<Fork>,
    pub leaves: Vec<Leaf>,
}

/// Moves on what is in `leaf` and has a `term` of at least `threshold`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Fork {
    pub leaf: u32,
    pub term: usize,
    pub threshold: f32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Leaf {
    /// Those of the first few terms.
    pub weights: Parameter,
    /// The rising quantiles of what the terms leave, with the intercept.
    pub noise: Parameter,
    /// The least and the greatest change in one step of training. Paths keep within them, since
    /// weights that were fitted on a narrow range can be wild outside it.
    pub changes: [f32; 2],
}

impl Mechanism {
    /// The rows that it reads.
    pub fn depth(&self) -> usize {
        self.terms.iter().map(|term| term.lag).fold(1, usize::max)
    }

    /// Passes if a loaded mechanism fits a model of this window and this many variables.
    pub fn check(&self, window: usize, variables: usize) -> Result<()> {
        let Self { terms, forks, leaves } = self;
        let fits = |term: &Term| term.column < variables && (1..=window).contains(&term.lag);
        Error::check_setting(
            !terms.is_empty() && terms.iter().all(fits),
            "terms",
            terms,
            "within the window",
        )?;
        let is_sound = |fork: &Fork| fork.term < terms.len() && fork.threshold.is_finite();
        let valid = forks.len() < MOST_LEAVES && forks.iter().all(is_sound);
        Error::check_setting(valid, "forks", forks, "a few, each at a finite value of a term")?;
        NeuralError::check_shape("a mechanism's leaves", leaves.len(), forks.len() + 1)?;
        for Leaf { weights, noise, changes } in leaves {
            Error::check_setting(
                changes.iter().all(|x| x.is_finite()),
                "changes",
                changes,
                "finite",
            )?;
            let count = weights.values().len();
            NeuralError::check_shape("a leaf", count, count.min(terms.len()))?;
            NeuralError::check_shape("a leaf's noise", noise.values().len(), PATHS)?;
        }
        Ok(())
    }

    /// The next value of each path.
    ///
    /// Each leaf deals out its quantiles in turn, to the paths in an order that `turn` shuffles.
    /// That leaves far less error in the mean than random draws, and needs no generator.
    #[inline(always)]
    pub fn draw<'a>(
        &self,
        past: impl Fn(Term) -> &'a Lanes,
        turn: usize,
        Ranks(ranks): &mut Ranks,
    ) -> Lanes {
        let places = self.places(&past);
        let mut next = self.weighted_sums(&past, &places);
        let last = past(self.terms[0]);
        for path in shuffled(turn as u32) {
            let path = path as usize % PATHS;
            let place = places[path] as usize;
            let (Leaf { noise, changes: [least, most], .. }, rank) =
                (&self.leaves[place], &mut ranks[place]);
            let change = next[path] + noise.values()[*rank] - last[path];
            next[path] = last[path] + change.max(*least).min(*most);
            *rank = (*rank + STRIDE) % PATHS;
        }
        next
    }

    /// The leaf of each path.
    #[inline(always)]
    fn places<'a>(&self, past: impl Fn(Term) -> &'a Lanes) -> [u32; PATHS] {
        let mut places = [0; PATHS];
        for (fork, opened) in self.forks.iter().zip(1..) {
            for (place, &value) in places.iter_mut().zip(past(self.terms[fork.term])) {
                let moves = (*place == fork.leaf) & (value >= fork.threshold);
                *place = if moves { opened } else { *place };
            }
        }
        places
    }

    /// Each leaf in use is worked out for all paths, which is faster than picking out its own.
    #[inline(always)]
    fn weighted_sums<'a>(&self, past: impl Fn(Term) -> &'a Lanes, places: &[u32; PATHS]) -> Lanes {
        let mut all = [0.0; PATHS];
        for (leaf, index) in self.leaves.iter().zip(0..) {
            if !places.iter().fold(false, |any, &place| any | (place == index)) {
                continue;
            }
            let mut sums = [0.0; PATHS];
            for (weight, &term) in leaf.weights.values().iter().zip(&self.terms) {
                sums.iter_mut().zip(past(term)).for_each(|(sum, value)| *sum += weight * value);
            }
            for ((value, &sum), &place) in all.iter_mut().zip(&sums).zip(places) {
                *value = if place == index { sum } else { *value };
            }
        }
        all
    }
}

/// The paths in an order of its own for each `turn`. Each round maps them onto themselves.
#[inline(always)]
fn shuffled(turn: u32) -> [u32; PATHS] {
    let key = turn.wrapping_add(1).wrapping_mul(0x9E37_79B9);
    let key = (key ^ (key >> 15)).wrapping_mul(0x85EB_CA6B);
    let mut order = [0; PATHS];
    for (path, first) in order.iter_mut().zip(0..PATHS as u32) {
        *path = [25, 18, 11].into_iter().fold(first, |path, shift| {
            let moved = path.wrapping_mul(37).wrapping_add(key >> shift) % PATHS as u32;
            moved ^ (moved >> 3)
        });
    }
    order
}

#[test]
fn each_turn_shuffles_the_paths_in_its_own_way() {
    let orders: std::collections::BTreeSet<_> = (0..500).map(shuffled).collect();
    assert_eq!(orders.len(), 500);
    for mut order in orders {
        order.sort_unstable();
        assert!(order.into_iter().eq(0..PATHS as u32));
    }
}

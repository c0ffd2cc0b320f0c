//! The values of terms on a block of rows.

use std::collections::BTreeMap;
use std::ops::Range;

use causalkin_core::numerics::{Tile, vectorised};

use super::sample::Sample;
use super::term::{Factor, Term};

pub static ONES: [f64; Tile::ROWS] = [1.0; Tile::ROWS];

/// Where each term's values come from. Each wave is computed once, whatever terms share it.
pub struct Layout {
    /// Each signal and lag with its highest wave, in the order of the scratch columns.
    waves: Vec<Factor>,
    /// For each term, its factors with the scratch column of each that is a wave.
    terms: Vec<Vec<(Factor, usize)>>,
}

/// A scratch column is an odd number of cache lines long.
const STRIDE: usize = Tile::ROWS + 8;

impl Layout {
    pub fn of(terms: &[Term]) -> Self {
        let mut highest = BTreeMap::new();
        for factor in terms.iter().flat_map(|term| term.factors()).filter(|it| it.wave > 0) {
            let wave = highest.entry(factor.bent(0)).or_insert(0);
            *wave = factor.wave.max(*wave);
        }
        let waves = highest.iter().map(|(line, &wave)| line.bent(wave)).collect();
        highest.values_mut().fold(0, |start, wave| start + std::mem::replace(wave, start));
        let place = |it: Factor| {
            (it, highest.get(&it.bent(0)).map_or(0, |start| start + it.wave.max(1) - 1))
        };
        Self {
            waves,
            terms: terms.iter().map(|term| term.factors().map(place).collect()).collect(),
        }
    }

    fn wave_count(&self) -> usize {
        self.waves.iter().map(|highest| highest.wave).sum()
    }

    pub fn scratch(&self) -> Vec<f64> {
        let products = self.terms.iter().filter(|factors| factors.len() > 1).count();
        vec![0.0; (self.wave_count() + products) * STRIDE]
    }

    pub fn columns<'a>(
        &self,
        sample: &'a Sample,
        rows: &Range<usize>,
        scratch: &'a mut [f64],
    ) -> Vec<&'a [f64]> {
        let (waves, products) = scratch.split_at_mut(self.wave_count() * STRIDE);
        let lagged = |values: &'a [f64], lag: usize| &values[rows.start - lag..rows.end - lag];
        let mut places = waves.chunks_mut(STRIDE);
        for highest in &self.waves {
            let squeezed = lagged(sample.signals[highest.signal].squeezed(), highest.lag);
            chebyshev(squeezed, places.by_ref().take(highest.wave));
        }
        let (waves, mut places): (&'a [f64], _) = (waves, products.chunks_mut(STRIDE));
        let read = |&(factor, place): &(Factor, usize)| match factor.wave {
            0 => lagged(&sample.signals[factor.signal].values, factor.lag),
            _ => &waves[place * STRIDE..][..rows.len()],
        };
        let ones = &ONES[..];
        let column = |factors: &Vec<(Factor, usize)>| match &factors[..] {
            [] => &ones[..rows.len()],
            [only] => read(only),
            [a, b, rest @ ..] => {
                let out = &mut places.next().unwrap_or_default()[..rows.len()];
                multiply([read(a), read(b), rest.first().map_or(ones, read)], out);
                &*out
            }
        };
        self.terms.iter().map(column).collect()
    }
}

/// Writes the polynomials of `values` from order 1 on, one to each of `outs`.
fn chebyshev<'a>(values: &'a [f64], outs: impl Iterator<Item = &'a mut [f64]>) {
    // The order before 0 is the same as 1.
    let (mut before, mut last) = (values, &ONES[..]);
    vectorised(
        #[inline(always)]
        || {
            for out in outs {
                for (((out, x), last), before) in out.iter_mut().zip(values).zip(last).zip(before) {
                    *out = 2.0 * x * last - before;
                }
                (before, last) = (last, out);
            }
        },
    );
}

fn multiply([a, b, c]: [&[f64]; 3], out: &mut [f64]) {
    vectorised(
        #[inline(always)]
        || out.iter_mut().zip(a).zip(b).zip(c).for_each(|(((out, a), b), c)| *out = a * b * c),
    );
}

//! A noise density of any smooth shape, as a few Gaussian parts fitted by EM.

use std::f64::consts::{LOG2_E, TAU};

use causalkin_core::numerics::vectorised;

use super::newton::Pulls;
use crate::tables::functional::halvings::halvings;

/// A narrower part, for noise of variance 1, marks a sharp edge. In few rows none is allowed, as it
/// could close in on a handful.
const SHARP: f64 = 0.04;
const PARTS: usize = 4;
/// The rows that are worked on together.
const LANES: usize = 128;

type Lanes = [f64; LANES];

#[derive(Clone, Copy)]
struct Part {
    share: f64,
    mean: f64,
    variance: f64,
}

impl Part {
    /// Draws its `shares` of the rows towards its mean.
    #[inline(always)]
    fn pull(self, values: &[f64], shares: &Lanes, weights: &mut [f64], forces: &mut [f64]) {
        let (precision, pulls) = (self.variance.recip(), weights.iter_mut().zip(forces));
        for ((weight, force), (value, share)) in pulls.zip(values.iter().zip(shares)) {
            *weight += share * precision;
            *force += share * precision * (self.mean - value);
        }
    }
}

pub(super) struct Mixture {
    parts: [Part; PARTS],
    least_variance: f64,
}

impl Mixture {
    /// Two shoulders, a peak and tails, which can grow into flat, sharp or skewed shapes.
    /// `detail` times narrower parts than [`SHARP`] are allowed.
    pub fn new(detail: f64) -> Self {
        let parts = [(-1.0, 0.3), (1.0, 0.3), (0.0, 0.3), (0.0, 1.5)];
        let parts =
            parts.map(|(mean, variance)| Part { share: 1.0 / PARTS as f64, mean, variance });
        Self { parts, least_variance: SHARP / detail }
    }

    pub fn is_sharp(&self) -> bool {
        self.parts.iter().any(|part| part.variance < SHARP)
    }

    pub fn log_likelihood(&self, noise: &[f64]) -> f64 {
        let (mut claims, mut sum) = (Claims::NONE, 0.0);
        for values in noise.chunks(LANES) {
            claims.make(&self.parts, values);
            let rows = claims.totals.iter().zip(claims.halved).take(values.len());
            sum += rows.map(|(total, halved)| total.ln() - halved / LOG2_E).sum::<f64>();
        }
        sum
    }

    /// One round on `noise`, of mean 0 and variance 1. Returns how the density pulls on each row.
    pub fn improve(&mut self, noise: &[f64]) -> Pulls {
        let (mut claims, mut sums) = (Claims::NONE, [[[0.0; LANES]; 3]; PARTS]);
        let (mut weights, mut forces) = (vec![0.0; noise.len()], vec![0.0; noise.len()]);
        vectorised(
            #[inline(always)]
            || {
                let pulls = weights.chunks_mut(LANES).zip(forces.chunks_mut(LANES));
                for (values, (weights, forces)) in noise.chunks(LANES).zip(pulls) {
                    claims.make(&self.parts, values);
                    claims.share_out();
                    for ((part, shares), sums) in
                        self.parts.iter().zip(&claims.parts).zip(&mut sums)
                    {
                        part.pull(values, shares, weights, forces);
                        add_moments(values, shares, sums);
                    }
                }
            },
        );
        self.parts = sums.map(|lanes| {
            let [count, sum, squares] = lanes.map(|lanes| lanes.iter().sum::<f64>());
            let (share, mean) = (count.max(1e-3) / noise.len() as f64, sum / count);
            Part { share, mean, variance: (squares / count - mean * mean).max(self.least_variance) }
        });
        Pulls { weights, forces }
    }
}

/// Each part's density at some rows.
struct Claims {
    /// All above 0.
    parts: [Lanes; PARTS],
    totals: Lanes,
    /// How often a row's claims are yet to be halved. Far from all parts they would underflow.
    halved: Lanes,
}

impl Claims {
    const NONE: Self =
        Self { parts: [[0.0; LANES]; PARTS], totals: [0.0; LANES], halved: [0.0; LANES] };

    #[inline(always)]
    fn make(&mut self, parts: &[Part; PARTS], values: &[f64]) {
        (self.totals, self.halved) = ([0.0; LANES], [f64::MAX; LANES]);
        for (part, distances) in parts.iter().zip(&mut self.parts) {
            let steepness = LOG2_E / 2.0 / part.variance;
            for ((distance, nearest), value) in
                distances.iter_mut().zip(&mut self.halved).zip(values)
            {
                *distance = steepness * (value - part.mean).powi(2);
                *nearest = if *distance < *nearest { *distance } else { *nearest };
            }
        }
        for (part, claims) in parts.iter().zip(&mut self.parts) {
            let height = part.share / (TAU * part.variance).sqrt();
            let rows = claims[..values.len()].iter_mut().zip(&mut self.totals);
            for ((claim, total), nearest) in rows.zip(&self.halved) {
                *claim = height * halvings(*claim - nearest);
                *total += *claim;
            }
        }
    }

    /// Makes each row's claims sum to 1.
    #[inline(always)]
    fn share_out(&mut self) {
        for (lane, total) in self.totals.iter().enumerate() {
            let unit = total.recip();
            self.parts.iter_mut().for_each(|claims| claims[lane] *= unit);
        }
    }
}

#[inline(always)]
fn add_moments(values: &[f64], shares: &Lanes, [counts, sums, squares]: &mut [Lanes; 3]) {
    for (lane, (value, share)) in values.iter().zip(shares).enumerate() {
        counts[lane] += share;
        sums[lane] += share * value;
        squares[lane] += share * value * value;
    }
}

#[cfg(test)]
mod tests {
    use super::{Mixture, Part, TAU};

    #[test]
    fn the_force_is_the_slope_of_the_plain_log_density() {
        let noise: Vec<_> = (0..101).map(|row| 1.4 * f64::from(row).sin().powi(3)).collect();
        let mut density = Mixture::new(1.0);
        for _ in 0..5 {
            let parts = density.parts;
            let plain = |value: f64| {
                let of_part = |Part { share, mean, variance }: Part| {
                    share * (-(value - mean).powi(2) / variance / 2.0).exp()
                        / (TAU * variance).sqrt()
                };
                parts.map(of_part).iter().sum::<f64>().ln()
            };
            let whole: f64 = noise.iter().copied().map(plain).sum();
            assert!((density.log_likelihood(&noise) - whole).abs() < 1e-6);
            for (value, force) in noise.iter().zip(density.improve(&noise).forces) {
                assert!((force - (plain(value + 1e-5) - plain(value - 1e-5)) / 2e-5).abs() < 1e-6);
            }
        }
    }
}

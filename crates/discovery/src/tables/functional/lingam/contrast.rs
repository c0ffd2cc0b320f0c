//! The functions by which LiNGAM tells a column from Gaussian noise, written to vectorise.

use std::f64::consts::LOG2_E;

use causalkin_core::numerics::vectorised;

use crate::tables::functional::halvings::halvings;

/// The number of separate running sums.
const LANES: usize = 32;
/// A product of this many factors of at least ½ does not underflow, and needs one logarithm.
const BLOCK: usize = 31 * LANES;

/// Hyvärinen's approximation (1998) of the negentropy of `u = weights[0]·a + weights[1]·b`, which
/// must have mean 0 and variance 1.
pub(super) fn negentropy(a: &[f64], b: &[f64], weights: [f64; 2]) -> f64 {
    let (mut even, mut odd) = (0.0, 0.0);
    vectorised(
        #[inline(always)]
        || {
            for (a, b) in a.chunks(BLOCK).zip(b.chunks(BLOCK)) {
                let [log_cosh, bump] = block_sums(a, b, weights);
                (even, odd) = (even + log_cosh, odd + bump);
            }
        },
    );
    from_means(even / a.len() as f64, odd / a.len() as f64)
}

fn from_means(log_cosh: f64, bump: f64) -> f64 {
    79.047 * (log_cosh - 0.37457).powi(2) + 7.4129 * bump.powi(2)
}

/// The sums of `ln cosh u = |u| + ln((1 + exp(−2|u|)) / 2)` and of `u·exp(−u²/2)`.
#[inline(always)]
fn block_sums(a: &[f64], b: &[f64], weights: [f64; 2]) -> [f64; 2] {
    let (mut sizes, mut factors, mut bumps) = ([0.0; LANES], [1.0; LANES], [0.0; LANES]);
    for (a, b) in a.chunks(LANES).zip(b.chunks(LANES)) {
        let sums = sizes.iter_mut().zip(&mut factors).zip(&mut bumps);
        for (((size, factor), bump), (a, b)) in sums.zip(a.iter().zip(b)) {
            let u = weights[0] * a + weights[1] * b;
            *size += u.abs();
            *factor *= 0.5 + 0.5 * halvings(2.0 * LOG2_E * u.abs());
            *bump += u * halvings(0.5 * LOG2_E * u * u);
        }
    }
    [sizes.iter().sum::<f64>() + factors.iter().product::<f64>().ln(), bumps.iter().sum()]
}

/// Replaces each value by its tanh, and returns the sum of the slopes there.
pub(super) fn squash(values: &mut [f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            for value in values.iter_mut() {
                let decay = halvings(2.0 * LOG2_E * value.abs());
                *value = ((1.0 - decay) / (1.0 + decay)).copysign(*value);
            }
            values.len() as f64 - causalkin_core::numerics::dot(values, values)
        },
    )
}

#[cfg(test)]
mod tests {
    use super::{from_means, negentropy, squash};

    #[test]
    fn the_kernels_match_the_plain_functions() {
        for (rows, spread) in [(1, 1.0), (31, 2.0), (992, 40.0), (2_500, 1.5), (2_500, 1e-3)] {
            let wave = |rate: f64| (1..=rows).map(move |row| spread * (rate * row as f64).sin());
            let (a, b): (Vec<_>, Vec<_>) = wave(1.0).zip(wave(2.7)).unzip();
            let u: Vec<_> = a.iter().zip(&b).map(|(a, b)| 0.8 * a - 0.3 * b).collect();
            let mean = |f: fn(f64) -> f64| u.iter().map(|&u| f(u)).sum::<f64>() / rows as f64;
            let plain = from_means(mean(|u| u.cosh().ln()), mean(|u| u * (-u * u / 2.0).exp()));
            assert!((negentropy(&a, &b, [0.8, -0.3]) - plain).abs() < 2e-9 * plain.max(1.0));

            let mut squashed = u.clone();
            let slope = squash(&mut squashed) / rows as f64;
            assert!(squashed.iter().zip(&u).all(|(fast, u)| (fast - u.tanh()).abs() < 1e-9));
            assert!((slope - mean(|u| u.cosh().powi(-2))).abs() < 1e-9);
        }
    }
}

//! A permutation p-value that stops drawing once the verdict is sure.

use std::ops::Range;

use causalkin_core::Result;
use causalkin_core::numerics::chi_squared_tail;

use super::lanes::LANES;

/// After this many surrogates have reached the observed value, more would change little. Besag and
/// Clifford (1991), Biometrika 78, 301.
const ENOUGH_REACHED: usize = 20;
/// The fewest surrogates to which a tail is fitted: those of the first batch.
const ENOUGH_FOR_A_TAIL: usize = LANES - 1;
/// A tail this thin is a rejection at any level in use, even if fitted to the fewest surrogates.
const SURE: f64 = 1e-6;

pub(super) struct Surrogates {
    pub most: usize,
    /// The neighbours of a row, as a share of all rows.
    pub share: f64,
}

impl Surrogates {
    /// The observed value, and the chance of a surrogate of at least that. `draw` gives a value for
    /// each of some versions, of which version 0 is the observed one.
    pub fn test(&self, mut draw: impl FnMut(Range<usize>) -> Result<Vec<f64>>) -> Result<[f64; 2]> {
        let mut values = Vec::new();
        loop {
            values.extend(draw(values.len()..self.most.min(values.len() + LANES - 1) + 1)?);
            let (observed, drawn) = (values[0], &values[1..]);
            let reaching =
                || (1_usize..).zip(drawn).filter(|&(_, &surrogate)| surrogate >= observed);
            let enough = enough_reached(drawn.len());
            if let Some((needed, _)) = reaching().nth(enough - 1) {
                return Ok([observed, enough as f64 / needed as f64]);
            }
            let reached = reaching().count();
            let counted = (1 + reached) as f64 / (1 + drawn.len()) as f64;
            let beyond_all = reached == 0 && drawn.len() >= ENOUGH_FOR_A_TAIL;
            let tail =
                if beyond_all { fitted_tail(observed, drawn, self.least_skew()) } else { 1.0 };
            if drawn.len() == self.most || tail < self.thin_enough(drawn.len()) {
                return Ok([observed, counted.min(tail)]);
            }
        }
    }

    /// More surrogates make the fitted tail surer, until it is enough that none of the rest is
    /// likely to reach the observed value.
    fn thin_enough(&self, drawn: usize) -> f64 {
        let trusted = SURE * (drawn as f64 / ENOUGH_FOR_A_TAIL as f64).powi(4);
        trusted.min(0.2 / self.most as f64).max(SURE)
    }

    /// A few surrogates understate their skew. It grows with the neighbourhoods, to about this.
    fn least_skew(&self) -> f64 {
        (4.0 * self.share.sqrt()).clamp(0.6, 1.2)
    }
}

/// Fewer do early on. A p-value of 0.05 gives as many with a chance of about one in a thousand.
fn enough_reached(drawn: usize) -> usize {
    ENOUGH_REACHED.min(5 + drawn / 11)
}

/// The tail of a shifted χ² law with the surrogates' moments. Counting alone could give no p-value
/// small enough to survive a correction for hundreds of links.
fn fitted_tail(observed: f64, surrogates: &[f64], least_skew: f64) -> f64 {
    let count = surrogates.len() as f64;
    let mean = surrogates.iter().sum::<f64>() / count;
    let moment =
        |power| surrogates.iter().map(|s| (s - mean).powi(power)).sum::<f64>() / (count - 1.0);
    let deviation = moment(2).sqrt();
    if deviation <= 1e-9 * (observed - mean) {
        return 1.0;
    }
    let dof = 8.0 / (moment(3) / deviation.powi(3)).max(least_skew).powi(2);
    chi_squared_tail(dof + (2.0 * dof).sqrt() * (observed - mean) / deviation, dof)
}

#[cfg(test)]
mod tests {
    use causalkin_core::random_stream;
    use rand::RngExt;
    use rand_distr::ChiSquared;

    use super::Surrogates;

    #[test]
    fn stopping_early_keeps_every_level() {
        let (random, law) = (&mut random_stream(1, 0), ChiSquared::new(12.0).unwrap());
        let (surrogates, mut drawn) = (Surrogates { most: 500, share: 0.1 }, 0);
        let p_value = |_| {
            let draw = |versions: std::ops::Range<usize>| {
                drawn += versions.len();
                Ok(versions.map(|_| random.sample(law)).collect())
            };
            surrogates.test(draw).unwrap()[1]
        };
        let p_values: Vec<_> = (0..40_000).map(p_value).collect();
        for level in [0.001, 0.01, 0.05, 0.1, 0.2, 0.5] {
            let expected = level * p_values.len() as f64;
            let count = p_values.iter().filter(|&&p| p <= level).count() as f64;
            let allowed = 0.9 * expected - 4.0 * expected.sqrt()..expected + 3.0 * expected.sqrt();
            assert!(allowed.contains(&count), "{count} at {level}");
        }
        assert!(drawn < 85 * p_values.len(), "{drawn}");
    }
}

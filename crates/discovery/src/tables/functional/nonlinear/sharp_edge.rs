//! Corrects a regression by the learnt density of its noise.
//!
//! Least squares places a sharp edge of the noise only roughly. The edge then seems to move with the
//! cause, and the true model is rejected. The likelihood trusts the rows near the edge most.

use causalkin_core::numerics::dot;

use super::broken_line::BrokenLine;
use super::mixture::Mixture;
use super::newton::Newton;
use super::ordered::Ordered;

/// The number of pieces, as a multiple of the cube root of the rows.
const PIECES: f64 = 2.4;
/// The penalty on the correction at a knot, in rows.
const SHRINKAGE: f64 = 20.0;
/// The rounds that fit only the density.
const OPENING: usize = 10;
const ROUNDS: usize = 12;

/// Adds to `noise`, of mean 0, a small broken line in each cause, and changes its unit.
pub(super) fn align(noise: &mut [f64], causes: &[Ordered]) {
    let deviation = (dot(noise, noise) / noise.len() as f64).sqrt();
    noise.iter_mut().for_each(|value| *value /= deviation);
    let mut density = Mixture::new(1.0);
    for _ in 0..OPENING {
        density.improve(noise);
    }
    for line in causes.iter().filter_map(|cause| BrokenLine::graded(cause, PIECES)) {
        correct(noise, &line, &mut density);
    }
}

fn correct(noise: &mut [f64], line: &BrokenLine, density: &mut Mixture) {
    let mut heights = vec![0.0; line.knots];
    for _ in 0..ROUNDS {
        let mut newton = Newton::new(std::slice::from_ref(line), &density.improve(noise));
        for (knot, height) in heights.iter().enumerate() {
            newton.add(&[(knot, 1.0)], SHRINKAGE, -height);
        }
        let Some(step) = newton.solve() else { return };
        heights.iter_mut().zip(&step).for_each(|(height, step)| *height += step);
        line.add_to(noise, &step);
    }
}

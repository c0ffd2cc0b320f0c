//! Takes out what is too fine for the Gaussian process, such as a function of many turns.

use causalkin_core::numerics::dot;

use super::broken_line::{BrokenLine, bend};
use super::newton::{Newton, Pulls};
use super::ordered::Ordered;

const PIECES: [usize; 3] = [16, 32, 64];
/// A piece must cut the deviance by this much. Chance alone gives 1.
const PRICE: f64 = 2.5;
const ROWS_PER_PIECE: usize = 8;
/// The penalty on a bend, in rows. It only fixes knots that have no row nearby.
const STIFFNESS: f64 = 0.01;
/// The most passes over several causes, each of which uncovers more of the others' ripples.
const SWEEPS: usize = 3;

/// Subtracts from `noise` a broken line in each cause, where that pays.
pub(super) fn remove(noise: &mut Vec<f64>, causes: &[Ordered]) {
    for _ in 0..SWEEPS {
        let changed = causes.iter().filter(|cause| improve(noise, cause)).count();
        if changed == 0 || causes.len() == 1 {
            return;
        }
    }
}

fn improve(noise: &mut Vec<f64>, cause: &Ordered) -> bool {
    let rows = noise.len();
    let charge =
        |left: &[f64], knots: usize| rows as f64 * dot(left, left).ln() + PRICE * knots as f64;
    let affordable = PIECES.into_iter().filter(|pieces| pieces * ROWS_PER_PIECE <= rows);
    let fits = affordable.filter_map(|pieces| {
        let line = BrokenLine::new(cause, pieces)?;
        without(noise, &line).map(|left| (charge(&left, line.knots), left))
    });
    let best = fits.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 < charge(noise, 0));
    best.map(|(_, left)| *noise = left).is_some()
}

fn without(noise: &[f64], line: &BrokenLine) -> Option<Vec<f64>> {
    let pulls = Pulls::equal(noise.iter().map(|value| -value).collect());
    let mut newton = Newton::new(std::slice::from_ref(line), &pulls);
    (1..line.knots - 1).for_each(|knot| newton.add(&bend(knot), STIFFNESS, 0.0));
    let mut left = noise.to_vec();
    line.add_to(&mut left, &newton.solve()?);
    Some(left)
}

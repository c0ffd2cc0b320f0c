//! An exponential that compiles to vector code. It has three terms fewer than core's `exp` and no
//! reduction to base 2, since the searches spend most of their time here.

use std::f64::consts::LN_2;

/// `2⁻ˣ` for `x ≥ 0`, to a relative error of 3·10⁻¹⁰, or to 10⁻³⁰ where it is smaller than that.
#[inline(always)]
pub(super) fn halvings(x: f64) -> f64 {
    // Subtracting from this rounds to a whole number, and leaves a biased exponent in the low bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0 + 1023.0;
    const TAYLOR: [f64; 9] = {
        let (mut terms, mut power) = ([1.0; 9], 1);
        while power < terms.len() {
            terms[power] = terms[power - 1] * LN_2 / power as f64;
            power += 1;
        }
        terms
    };
    let x = if x < 100.0 { x } else { 100.0 };
    let rounded = ROUNDER - x;
    let rest = (ROUNDER - rounded) - x;
    let (square, pair) = (rest * rest, |at: usize| TAYLOR[at] + TAYLOR[at + 1] * rest);
    let high = pair(4) + square * (pair(6) + square * TAYLOR[8]);
    (pair(0) + square * pair(2) + square * square * high) * f64::from_bits(rounded.to_bits() << 52)
}

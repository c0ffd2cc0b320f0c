//! Fits one variable to its supposed causes, and asks whether what is left is independent noise.

use causalkin_ci_tests::Gpdc;
use causalkin_core::{Result, Run};

use super::ordered::Ordered;
use super::shape_test::Shape;
use super::warp::{Fit, Freedom};
use super::{ripples, sharp_edge};

/// Noise below this share of the effect's deviation is rounding error, and counts as none.
const ROUNDING: f64 = 1e-7;
const WARP: Freedom = Freedom { pieces: 3.2, stiffness: 3.0 };
/// The usual `f` of a post-nonlinear fit, and a finer one.
const CURVES: [Freedom; 2] =
    [Freedom { pieces: 1.2, stiffness: 0.3 }, Freedom { pieces: 3.8, stiffness: 0.3 }];
/// A post-nonlinear fit with a lower p-value is tried again with the finer `f`.
const DOUBTFUL: f64 = 0.01;

/// How noise enters an effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mechanism {
    /// `y = f(x) + e`.
    Additive,
    /// `y = g(f(x) + e)`, for a monotone `g`.
    PostNonlinear,
}

pub(super) struct Fitted {
    /// The effect, on the scale where its noise adds.
    pub effect: Vec<f64>,
    pub noise: Vec<f64>,
    /// Of the noise's independence of each cause, joined by Bonferroni's rule.
    pub p_value: f64,
}

impl Fitted {
    pub fn bytes(&self) -> usize {
        2 * size_of_val(&self.noise[..])
    }
}

impl Mechanism {
    pub fn fit(self, effect: &[f64], causes: &[&[f64]], run: &Run) -> Result<Fitted> {
        run.check()?;
        if causes.is_empty() {
            return Ok(Fitted { effect: effect.to_vec(), noise: effect.to_vec(), p_value: 1.0 });
        }
        let ordered: Vec<_> = causes.iter().map(|cause| Ordered::new(cause)).collect();
        let shapes: Vec<_> = ordered.iter().map(Shape::new).collect();
        let fitted = |effect: Vec<f64>| -> Result<Fitted> {
            let mut noise = Gpdc::residuals(&effect, causes)?;
            ripples::remove(&mut noise, &ordered);
            if noise.iter().all(|value| value.abs() < ROUNDING) {
                noise.fill(0.0);
            } else if self == Self::Additive {
                sharp_edge::align(&mut noise, &ordered);
            }
            let own = Shape::new(&Ordered::new(&noise));
            let least = shapes.iter().map(|cause| own.p_value(cause)).fold(1.0, f64::min);
            Ok(Fitted { effect, noise, p_value: (least * causes.len() as f64).min(1.0) })
        };
        let plain = fitted(effect.to_vec())?;
        if self == Self::Additive {
            return Ok(plain);
        }
        // No distortion is a special case, which a broken line only comes near.
        let (mut best, effect) = (plain, Ordered::new(effect));
        for curve in CURVES {
            let Some(fit) = Fit::of(&effect, &ordered, [WARP, curve], run)? else { break };
            let warped = fitted(fit.straightened())?;
            best = if warped.p_value > best.p_value { warped } else { best };
            if best.p_value >= DOUBTFUL {
                break;
            }
        }
        Ok(best)
    }
}

//! Tails and quantiles of the distributions that tests refer to.

use statrs::function::{beta, erf};

/// The p-value of an F test in which `added` regressors leave the share `unexplained` of the
/// residual sum of squares, with `dof` residual degrees of freedom.
///
/// `p = I(unexplained; dof/2, added/2)`. With one regressor and `unexplained = 1 − r²` this is the
/// two-sided Student test of a correlation. The tail is computed directly, so tiny p-values keep
/// their order. It is 1 if either count is not positive.
pub fn f_tail(unexplained: f64, added: f64, dof: f64) -> f64 {
    let unexplained = unexplained.clamp(0.0, 1.0);
    if added == 1.0 && dof >= 100.0 {
        let deviance = (0.5 - dof) * unexplained.ln();
        if deviance < 40.0 {
            return student_tail(deviance, dof);
        }
    }
    beta_tail(unexplained, added, dof)
}

fn beta_tail(unexplained: f64, added: f64, dof: f64) -> f64 {
    beta::checked_beta_reg(dof / 2.0, added / 2.0, unexplained).map_or(1.0, |p| p.clamp(0.0, 1.0))
}

/// Hill's expansion of Student's t as a normal score (1970, CACM 13, 617). Most tests land where it
/// holds, and there the continued fraction would take longer than the regression.
fn student_tail(deviance: f64, dof: f64) -> f64 {
    let (y, b) = (deviance, 48.0 * (dof - 0.5).powi(2));
    let higher = (((-0.4 * y - 3.3) * y - 24.0) * y - 85.5) / (0.8 * y * y + 100.0 + b);
    let score = ((higher + y + 3.0) / b + 1.0) * y.sqrt();
    erf::erfc(score / std::f64::consts::SQRT_2)
}

/// The value below which a standard normal variable falls with probability `share`.
pub fn normal_quantile(share: f64) -> f64 {
    -std::f64::consts::SQRT_2 * erf::erfc_inv(2.0 * share)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{beta_tail, f_tail};

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn the_expansion_matches_the_continued_fraction(log_dof in 4.6..10.0_f64, t in 0.01..9.0_f64) {
            let dof = log_dof.exp().round();
            let unexplained = dof / (dof + t * t);
            let ratio = f_tail(unexplained, 1.0, dof) / beta_tail(unexplained, 1.0, dof);
            prop_assert!((ratio - 1.0).abs() < 1e-8, "{ratio}");
        }
    }
}

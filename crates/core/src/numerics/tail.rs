//! Tails and quantiles of the distributions that tests refer to.

use statrs::function::{beta, erf};

/// The p-value of an F test in which `added` regressors leave the share `unexplained` of the
/// residual sum of squares, with `dof` residual degrees of freedom.
///
/// `p = I(unexplained; dof/2, added/2)`. With one regressor and `unexplained = 1 − r²` this is the
/// two-sided Student test of a correlation. The tail is computed directly, so tiny p-values keep
/// their order. It is 1 if either count is not positive.
pub fn f_tail(unexplained: f64, added: f64, dof: f64) -> f64 {
    let p = beta::checked_beta_reg(dof / 2.0, added / 2.0, unexplained.clamp(0.0, 1.0));
    p.map_or(1.0, |p| p.clamp(0.0, 1.0))
}

/// The value below which a standard normal variable falls with probability `share`.
pub fn normal_quantile(share: f64) -> f64 {
    -std::f64::consts::SQRT_2 * erf::erfc_inv(2.0 * share)
}

//! `exp` and its kin without calls or branches, so that loops over them vectorise.

pub(crate) use causalkin_core::numerics::exp;

/// The probability whose log-odds are `x`.
#[inline(always)]
pub(crate) fn expit(x: f64) -> f64 {
    1.0 / (1.0 + exp(-x))
}

/// The log-odds of a probability.
pub(crate) fn logit(share: f64) -> f64 {
    (share / (1.0 - share)).ln()
}

/// `ln(1 + x)` for `x` from 0 to 1, to about 1e-8 of its value.
#[inline(always)]
pub(super) fn rough_ln_1p(x: f64) -> f64 {
    let ratio = x / (2.0 + x);
    let square = ratio * ratio;
    let pair = |odd: f64| 2.0 / odd + square * (2.0 / (odd + 2.0));
    let fourth = square * square;
    ratio * (pair(1.0) + fourth * (pair(5.0) + fourth * (pair(9.0) + fourth * pair(13.0))))
}

#[cfg(test)]
mod tests {
    use super::{exp, rough_ln_1p};

    #[test]
    fn the_series_match_the_standard_library() {
        for x in (-70_000..=70_000).map(|step| f64::from(step) / 100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 2e-14, "{x}");
            let small = (-x.abs()).exp();
            assert!((rough_ln_1p(small) / small.ln_1p() - 1.0).abs() < 1e-8, "{x}");
        }
    }
}

//! The regression that corrects for what matches still differ in.

use causalkin_core::numerics::one_if;
use causalkin_core::{Result, Run};

use crate::linear::{Equations, sums_by_rows};
use crate::{LinkFunction, Units};

/// A least-squares fit of the outcome in one arm, with each unit weighted by its use as a match.
pub(super) struct Correction {
    /// The outcome less the fit, for the units of both arms.
    pub residuals: Vec<f64>,
    /// The uses of that arm's units, widened for extrapolating to the targets and for the noise that
    /// the fit absorbs. It is 0 in the other arm.
    pub exposed_uses: Vec<f64>,
}

impl Correction {
    /// Fits the units of `arm` that have `uses`. `kept` marks the matched targets.
    pub fn fit(units: &Units, arm: usize, [kept, uses]: [&[f64]; 2], run: &Run) -> Result<Self> {
        let (design, t, y, arm) = (units.design(), units.treatment(), units.outcome(), arm as f64);
        let origin =
            (0..t.len()).find(|&at| t[at] == arm && uses[at] > 0.0).map_or(0.0, |at| y[at]);
        let ([gram], [pull, wanted]) = design.moments(
            [t, y, kept, uses],
            #[inline(always)]
            move |[t, _, _, uses]| [one_if(t == arm) * uses.sqrt()],
            #[inline(always)]
            move |[t, y, kept, uses]| {
                [one_if(t == arm) * uses * (y - origin), one_if(t != arm) * kept]
            },
            run,
        )?;
        let equations = Equations { gram, pull, origin };
        let (fit, reached) = (equations.solve(run)?, |column| equations.product(column, 0));
        let imbalance: Vec<_> =
            (0..).zip(wanted).map(|(at, wanted)| wanted - reached(at)).collect();
        let lines = [&fit.coefficients[..], &fit.curvature.solve(&imbalance)];
        let [mut residuals, mut leverages] = design.predict(LinkFunction::Identity, lines, run)?;
        residuals.iter_mut().zip(y).for_each(|(fitted, y)| *fitted = y - *fitted);
        let [squares] = sums_by_rows(
            [t, uses],
            #[inline(always)]
            move |[t, uses]| [one_if(t == arm) * uses * uses],
        );
        let absorbed = fit.curvature.kept().len() as f64 * squares / reached(0).powi(2);
        let widening = (1.0 + absorbed).sqrt();
        for ((leverage, &t), uses) in leverages.iter_mut().zip(t).zip(uses) {
            *leverage = one_if(t == arm) * uses * (1.0 + *leverage) * widening;
        }
        Ok(Self { residuals, exposed_uses: leverages })
    }
}

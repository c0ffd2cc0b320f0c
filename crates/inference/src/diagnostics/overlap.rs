use std::fmt;

use causalkin_core::{Control, Result, Run};
use serde::Serialize;

use crate::prepare::with_units;
use crate::slices::{pick, range};
use crate::{Study, TreatmentKind, Units};

const BINS: usize = 25;

/// How the propensity scores of the two arms are spread.
///
/// ```
/// # use causalkin_inference::{Overlap, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let overlap = Overlap::of(&Study::new(&laps, "boost", "energy"))?;
/// assert!(overlap.outside.len() < 50 && overlap.counts[0].len() == 25);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Overlap {
    /// For the controls and for the treated, the units in equal bins of the score from 0 to 1.
    pub counts: [Vec<usize>; 2],
    /// The lowest and the highest score that both arms reach.
    pub common: [f64; 2],
    /// The table's rows whose scores lie outside that stretch, and those that have no score, since
    /// their rare label occurs in one arm only.
    pub outside: Vec<usize>,
}

impl Overlap {
    /// The overlap of the logistic propensity score.
    ///
    /// # Errors
    /// As [`Study::units`], and if the covariates separate the arms in more than such rows.
    pub fn of(study: &Study) -> Result<Self> {
        Self::of_with(study, &Control::default())
    }

    /// As [`of`](Self::of), with the threads, deadline and cancel flag of `control`.
    ///
    /// # Errors
    /// As [`of`](Self::of), and if the work is stopped.
    pub fn of_with(study: &Study, control: &Control) -> Result<Self> {
        let run = control.start()?;
        with_units(study, TreatmentKind::TwoArms, &run, |units| Self::of_units(units, &run))
    }

    fn of_units(units: &Units, run: &Run) -> Result<Self> {
        let scores = units.propensity(run)?.scores();
        let arms = units.arms().map(|arm| pick(&scores, &arm));
        let [controls, treated] = arms.each_ref().map(|scores| range(scores));
        let common = [controls.0.max(treated.0), controls.1.min(treated.1)];
        let rows = units.rows().iter().zip(scores);
        let outside = rows.filter(|(_, score)| !(common[0]..=common[1]).contains(score));
        let mut outside: Vec<_> =
            outside.map(|(row, _)| row).chain(&units.unmatched).copied().collect();
        outside.sort_unstable();
        Ok(Self { counts: arms.map(|scores| histogram(&scores)), common, outside })
    }
}

fn histogram(scores: &[f64]) -> Vec<usize> {
    let mut counts = vec![0; BINS];
    scores.iter().for_each(|score| counts[((score * BINS as f64) as usize).min(BINS - 1)] += 1);
    counts
}

impl fmt::Display for Overlap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([low, high], outside) = (self.common, self.outside.len());
        write!(
            f,
            "both arms have propensity scores from {low:.3} to {high:.3}; {outside} rows lie outside"
        )
    }
}

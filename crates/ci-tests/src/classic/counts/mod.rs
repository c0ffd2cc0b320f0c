//! G² and χ²: tests on the counts of labels in each stratum of the conditions.

mod counter;
mod lookup;
mod prepared;
mod strata;
mod tally;
mod thin;

use causalkin_core::{Result, Run, Window};

use self::prepared::OnCounts;
use self::tally::{Rule, Statistic};
use crate::{Evidence, IndependenceTest, PreparedTest};

/// The likelihood-ratio test for discrete data.
///
/// A stratum is a combination of the labels of `z`. In each, the count `O` of a pair of labels of `x`
/// and `y` is compared with the count `E` that their totals predict. The statistic is
/// `2·Σ O·ln(O / E)`. Each stratum adds `(labels of x − 1)·(labels of y − 1)` degrees of freedom,
/// counting only the labels that occur in it.
///
/// On well-filled tables the p-value is the χ² tail. With many thin strata that law fails, and would
/// reject nearly every true null. There the χ² law is stretched to the mean and variance that the
/// statistic has given each stratum's totals. [`textbook`](Self::textbook) switches this off.
///
/// Any finite numbers serve as labels. A column is refused as not discrete if it has more than 8
/// labels and fewer than two rows for each, more than 100 labels that are neither whole numbers nor
/// declared categorical, or more than 65,000 labels. Time and memory grow with the rows, and never
/// with the number of possible strata.
///
/// ```
/// # use causalkin_ci_tests::{GSquared, IndependenceTest};
/// let floor = [0.0, 0.0, 1.0, 1.0, 2.0].repeat(20);
/// let slips = [0.0, 0.0, 1.0, 1.0, 1.0].repeat(20);
/// let stops = [0.0, 0.0, 1.0, 0.0, 1.0].repeat(20);
/// assert!(GSquared::new().test(&floor, &stops, &[])?.p_value < 1e-6);
/// assert_eq!(GSquared::new().test(&slips, &stops, &[&floor])?.p_value, 1.0);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct GSquared {
    textbook: bool,
}

/// Pearson's test for discrete data: as [`GSquared`], with the statistic `Σ (O − E)² / E`.
///
/// ```
/// # use causalkin_ci_tests::{ChiSquared, IndependenceTest};
/// let wet = [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0].repeat(10);
/// let slips = [0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 1.0].repeat(10);
/// let evidence = ChiSquared::new().test(&wet, &slips, &[])?;
/// assert_eq!((evidence.statistic, evidence.dof), (20.0, Some(1)));
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ChiSquared {
    textbook: bool,
}

macro_rules! count_test {
    ($test:ty, $statistic:expr) => {
        impl $test {
            /// The test with a p-value that holds on thin strata too.
            pub fn new() -> Self {
                Self::default()
            }

            /// Whether to take the plain χ² tail however thin the strata are, as other packages do.
            /// Default false.
            #[must_use]
            pub fn textbook(self, textbook: bool) -> Self {
                Self { textbook }
            }

            fn rule(self) -> Rule {
                Rule { statistic: $statistic, textbook: self.textbook }
            }
        }

        impl IndependenceTest for $test {
            fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
                prepared::on_columns(self.rule(), &[&[x, y], z].concat())
            }

            fn prepare<'a>(
                &'a self,
                window: &'a Window<'a>,
                run: &'a Run,
            ) -> Result<Box<dyn PreparedTest + 'a>> {
                Ok(Box::new(OnCounts::new(self.rule(), window, run)?))
            }
        }
    };
}

count_test!(GSquared, Statistic::LikelihoodRatio);
count_test!(ChiSquared, Statistic::Pearson);

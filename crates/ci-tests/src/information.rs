//! Mutual information and transfer entropy, in nats.
//!
//! A row with a value that is not finite is skipped.
//!
//! ```
//! # use causalkin_ci_tests::information::{Estimator, transfer_entropy};
//! # use rand::RngExt;
//! # let mut random = causalkin_core::random_stream(1, 0);
//! # let mut noise = || random.random_range(-1.0..1.0);
//! let speed: Vec<f64> = (0..1000).map(|_| noise()).collect();
//! let drag: Vec<f64> = (0..1000_usize).map(|t| speed[t.saturating_sub(1)].powi(2) + 0.1 * noise()).collect();
//! assert!(transfer_entropy(&speed, &drag, 1, Estimator::KRASKOV)? > 1.0);
//! assert!(transfer_entropy(&drag, &speed, 1, Estimator::KRASKOV)? < 0.05);
//! assert!(transfer_entropy(&speed, &drag, 1, Estimator::Gaussian)? < 0.05); // not linear
//! # Ok::<(), causalkin_core::Error>(())
//! ```

use std::borrow::Cow;

use causalkin_core::numerics::Sweep;
use causalkin_core::{Control, Error, Result};

pub use crate::kraskov::Transform;
use crate::sets::check_sets;
use crate::{GaussianCmi, kraskov};

/// How information is estimated from a sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Estimator {
    /// From covariances, as in [`GaussianCmi`]. It sees linear dependence only.
    Gaussian,
    /// From neighbour counts under the maximum norm, on the caller's rayon pool. It sees any
    /// dependence, and can be slightly negative. Ties are broken by seeded noise.
    ///
    /// This is the first estimator of Kraskov, Stögbauer and Grassberger (2004), Physical Review E
    /// 69, in the conditional form of Frenzel and Pompe (2007), Physical Review Letters 99.
    Kraskov {
        /// The neighbour whose distance sets each row's radius. More give less noise and more bias.
        neighbours: usize,
        /// What is done to each column first.
        transform: Transform,
    },
}

impl Estimator {
    /// Kraskov's estimator with four neighbours, on standardised columns.
    pub const KRASKOV: Self = Self::Kraskov { neighbours: 4, transform: Transform::Standardise };
}

/// `I(x; y)`.
///
/// # Errors
/// As [`conditional_mutual_information`].
pub fn mutual_information(x: &[f64], y: &[f64], estimator: Estimator) -> Result<f64> {
    conditional_mutual_information(&[x], &[y], &[], estimator)
}

/// `I(x; y | z)` for sets of columns, of which `z` may be empty.
///
/// # Errors
/// If `x` or `y` is empty, the columns differ in length, or too few rows are complete.
pub fn conditional_mutual_information(
    x: &[&[f64]],
    y: &[&[f64]],
    z: &[&[f64]],
    estimator: Estimator,
) -> Result<f64> {
    let complete = complete_rows(&[x, y, z].concat())?;
    let columns: Vec<&[f64]> = complete.iter().map(|column| &column[..]).collect();
    let (x, rest) = columns.split_at(x.len());
    let (y, z) = rest.split_at(y.len());
    check_sets(x, y, z)?;
    match estimator {
        Estimator::Gaussian => Ok(GaussianCmi.test_sets(x, y, z)?.statistic),
        Estimator::Kraskov { neighbours, transform } => {
            kraskov::estimate([x, y, z], neighbours, transform, &Control::default().start()?)
        }
    }
}

/// What the last `history` values of `source` tell of `target` beyond its own last `history` values.
/// Schreiber (2000), Physical Review Letters 85.
///
/// For chosen lags or further conditions, give shifted slices to [`conditional_mutual_information`].
///
/// # Errors
/// Unless `history` is from 1 to 1,000 and below the length, and as
/// [`conditional_mutual_information`].
pub fn transfer_entropy(
    source: &[f64],
    target: &[f64],
    history: usize,
    estimator: Estimator,
) -> Result<f64> {
    let valid = (1..=1_000).contains(&history) && history < source.len().min(target.len());
    Error::check_setting(valid, "history", history, "from 1 to 1000, and below the length")?;
    let [source, own] = [source, target].map(|column| {
        (1..=history).map(|lag| &column[history - lag..column.len() - lag]).collect::<Vec<_>>()
    });
    conditional_mutual_information(&source, &[&target[history..]], &own, estimator)
}

fn complete_rows<'a>(columns: &[&'a [f64]]) -> Result<Vec<Cow<'a, [f64]>>> {
    if Sweep::rows_of(columns).is_ok() {
        return Ok(columns.iter().map(|&column| column.into()).collect());
    }
    let rows = columns.first().map_or(0, |column| column.len());
    if columns.iter().any(|column| column.len() != rows) {
        return Err(Error::InvalidSample { problem: "differ in length" });
    }
    let complete = |&row: &usize| columns.iter().all(|column| column[row].is_finite());
    let kept: Vec<_> = (0..rows).filter(complete).collect();
    Ok(columns.iter().map(|column| kept.iter().map(|&row| column[row]).collect()).collect())
}

//! Takes a Gaussian process on the conditions out of a column, ahead of a test on ranks.

mod basis;
mod fit;
mod landmarks;
mod regression;

use causalkin_core::Random;
use rand::RngExt;
use rand_distr::StandardNormal;

pub(crate) use self::basis::Shape;
pub(crate) use self::regression::residuals;
use crate::sort::sorted;

/// A column counts as tied if two rows are equal with this chance or more.
const TIED: f64 = 0.02;
/// The noise that blurs a tied column's residuals, as a share of their mean size.
const BLUR: f64 = 0.4;

/// Adds noise to what is `left` of `column`, if that has many ties, and says whether it has.
///
/// The fit's slightest tilt puts tied values in the order of `z`, in `x` and `y` alike, and ranks
/// would make that a dependence.
pub(crate) fn blur_ties(column: &[f64], left: &mut [f64], random: &mut Random) -> bool {
    let pairs = |count: usize| (count * (count - 1)) as f64;
    let tied: f64 = sorted(column).chunk_by(|a, b| a.0 == b.0).map(|ties| pairs(ties.len())).sum();
    let is_tied = tied >= TIED * pairs(column.len());
    if is_tied {
        let blur = BLUR * left.iter().map(|value| value.abs()).sum::<f64>() / left.len() as f64;
        left.iter_mut().for_each(|value| *value += blur * random.sample::<f64, _>(StandardNormal));
    }
    is_tied
}

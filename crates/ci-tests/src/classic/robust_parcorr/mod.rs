mod order;
mod quantiles;
mod rescored;

use causalkin_core::numerics::{Moments, Recoding};
use causalkin_core::{Lagged, Result, Run, Window};

use self::order::{Marked, Order};
use self::quantiles::{Quantiles, score};
use self::rescored::Rescored;
use super::linear::OnMoments;
use super::parcorr;
use super::routed::Routed;
use crate::amounts::require_amounts;
use crate::ranks::ranks;
use crate::{Evidence, IndependenceTest, ParCorr, PreparedTest};

/// Partial correlation of normal scores, for monotone links and skewed or heavy-tailed signals.
///
/// Each value becomes `Φ⁻¹(u)`, where `u` is the share of its column that is at most that value.
/// Then [`ParCorr`] applies.
///
/// Inside a method, each lagged variable is scored once and all tests come from the moments of the
/// scores. Only a test that touches a gap, and so ranks other rows, reads the rows again.
///
/// ```
/// # use causalkin_ci_tests::{IndependenceTest, RobustParCorr};
/// let x = [1.0, 2.0, 3.0, 4.0, 5.0];
/// let y = x.map(|x: f64| (3.0 * x).exp());
/// assert!(RobustParCorr.test(&x, &y, &[])?.statistic > 0.999);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(clippy::exhaustive_structs, reason = "it has no settings, and is made by its name")]
pub struct RobustParCorr;

impl IndependenceTest for RobustParCorr {
    fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
        let z: Vec<_> = z.iter().map(|column| normal_scores(column)).collect();
        let z: Vec<&[f64]> = z.iter().map(Vec::as_slice).collect();
        ParCorr.test(&normal_scores(x), &normal_scores(y), &z)
    }

    fn prepare<'a>(
        &'a self,
        window: &'a Window<'a>,
        run: &'a Run,
    ) -> Result<Box<dyn PreparedTest + 'a>> {
        require_amounts(window)?;
        let columns: Vec<_> = window.series().columns().collect();
        let gaps: Vec<_> = (0..columns.len()).map(|variable| window.has_gaps(variable)).collect();
        let (rows, has_gaps) = (Marked::new(window, window.ranges()), gaps.contains(&true));
        let ranked =
            run.map(None, columns.len(), 100 * columns.len() * rows.span(), |variable| {
                let order = Order::of(columns[variable]);
                let at_lag =
                    |lag| if gaps[variable] { Vec::new() } else { ranks_at(lag, &order, &rows) };
                let ranks: Vec<_> = (0..=window.depth()).map(at_lag).collect();
                Ok((ranks, if has_gaps { order } else { Order::default() }))
            })?;
        let (ranks, orders) = ranked.into_iter().unzip();
        let quantiles = Quantiles::new(rows.count);
        let scores = Scores { ranks, of_rank: quantiles.among(rows.count) };
        let moments = Moments::recoded(window, run, scores)?;
        Ok(Box::new(Routed {
            needs_rows: gaps,
            on_moments: OnMoments::with_moments(moments, window, run, parcorr::evidence),
            on_rows: Box::new(Rescored { window, run, orders, quantiles }),
        }))
    }
}

/// A value that is not finite stays as it is, for [`ParCorr`] to refuse.
fn normal_scores(column: &[f64]) -> Vec<f64> {
    if !column.iter().all(|value| value.is_finite()) {
        return column.to_vec();
    }
    ranks(column).into_iter().map(|rank| score(rank as usize, column.len())).collect()
}

/// The rank at each of `rows` of the value `lag` steps earlier, or nothing if all are the same.
fn ranks_at(lag: usize, order: &Order, rows: &Marked) -> Vec<u32> {
    let mut ranks = vec![0; rows.span()];
    order.rank(lag, rows, &mut ranks, |rank| rank as u32);
    let varies = ranks.iter().any(|&rank| (1..rows.count).contains(&(rank as usize)));
    if varies { ranks } else { Vec::new() }
}

/// The normal scores of every lagged variable of a window that has no gaps.
#[derive(Debug)]
struct Scores {
    /// By variable, then lag, then row. They are empty for a constant or a variable with gaps.
    ranks: Vec<Vec<Vec<u32>>>,
    /// The score of each rank. All lagged variables have the same number of rows, and so share it.
    of_rank: Vec<f64>,
}

impl Recoding for Scores {
    fn fill(&self, node: Lagged, rows: &[usize], out: &mut [f64]) {
        let ranks = &self.ranks[node.variable][node.lag];
        for (out, &row) in out.iter_mut().zip(rows) {
            *out = ranks.get(row).map_or(0.0, |&rank| self.of_rank[rank as usize]);
        }
    }
}

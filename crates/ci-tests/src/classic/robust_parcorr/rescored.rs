//! The tests that touch a gap, each of which ranks its own complete rows.

use std::ops::Range;

use causalkin_core::numerics::Residuals;
use causalkin_core::{Lagged, Result, Run, Window};

use super::order::{Marked, Order};
use super::quantiles::Quantiles;
use crate::classic::linear::products;
use crate::classic::parcorr;
use crate::{Evidence, PreparedTest, Query};

pub(super) struct Rescored<'a> {
    pub window: &'a Window<'a>,
    pub run: &'a Run,
    /// By variable.
    pub orders: Vec<Order>,
    pub quantiles: Quantiles,
}

impl Rescored<'_> {
    /// `nodes` are the conditions, `x` and `y`. `columns` is room for their scores, after the 1s.
    fn test(&self, nodes: &[Lagged], columns: &mut Vec<Vec<f64>>) -> Result<Option<Evidence>> {
        let complete = self.window.complete_rows(nodes);
        let rows = Marked::new(self.window, &complete);
        if rows.count <= nodes.len() {
            return Ok(None);
        }
        let (size, scores) = (nodes.len() + 1, self.quantiles.among(rows.count));
        columns.resize_with(size.max(columns.len()), || vec![0.0; rows.span()]);
        rows.indicate(&mut columns[0]);
        for (node, column) in nodes.iter().zip(&mut columns[1..]) {
            self.orders[node.variable].rank(node.lag, &rows, column, |rank| scores[rank]);
        }
        // The incomplete rows hold 0, and so drop out of the sums.
        let span = complete[0].start..complete[complete.len() - 1].end;
        let residuals = match Residuals::from_products(&products(&columns[..size], span), size) {
            Some(residuals) => residuals,
            None => by_qr(&columns[1..size], &complete)?,
        };
        Ok(parcorr::evidence(residuals))
    }
}

fn by_qr(columns: &[Vec<f64>], rows: &[Range<usize>]) -> Result<Residuals> {
    let kept =
        |column: &Vec<f64>| rows.iter().flat_map(|range| &column[range.clone()]).copied().collect();
    let columns: Vec<Vec<f64>> = columns.iter().map(kept).collect();
    let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
    let (z, pair) = columns.split_at(columns.len() - 2);
    Residuals::of(pair[0], pair[1], z)
}

impl PreparedTest for Rescored<'_> {
    fn test_each(
        &self,
        y: Lagged,
        shared: &[Lagged],
        queries: &[Query],
    ) -> Result<Vec<Option<Evidence>>> {
        let mut columns = Vec::new();
        let answer = |query: &Query| {
            self.run.check()?;
            self.test(&[&query.conditions(shared)[..], &[query.x, y]].concat(), &mut columns)
        };
        queries.iter().map(answer).collect()
    }

    fn cost(&self) -> usize {
        5_000 + 100 * self.window.rows()
    }
}

//! Test-wise deletion: takes the rows that a test loses to gaps out of the moments.

use super::residuals::Elimination;
use super::{Moments, Residuals, Tile, add_gram, add_products};
use crate::Lagged;
use crate::row_set::RowSet;

/// Tests against one `y` with shared conditions. The rows that those lose are read and summed once,
/// and each test adds what its own nodes change.
#[derive(Debug)]
pub(super) struct Deletion<'a> {
    moments: &'a Moments<'a>,
    /// `y`, the shared conditions, then the current test's own nodes. Their columns follow the
    /// intercept's in this order.
    nodes: Vec<Lagged>,
    common: Common,
    /// The rows that the current test loses besides.
    lost: Vec<usize>,
    /// The lower triangle of the products over all the rows that it loses.
    sums: Vec<f64>,
    /// Its columns in the order of elimination, each with its index in the moments.
    order: Vec<(usize, usize)>,
    tile: Tile,
    scratch: Elimination,
}

/// What `y` and the shared conditions lose.
#[derive(Debug)]
struct Common {
    /// The number of their columns, with the intercept.
    width: usize,
    complete: RowSet,
    lost: Vec<usize>,
    values: Tile,
    sums: Vec<f64>,
}

impl Common {
    fn new(moments: &Moments, nodes: &[Lagged]) -> Self {
        let (mut complete, mut lost) = (moments.row_set(), Vec::new());
        moments.move_lost(nodes, &mut complete, &mut lost);
        let (width, mut values) = (nodes.len() + 1, Tile::default());
        let (columns, mut sums) =
            (moments.read(nodes, &lost, &mut values), vec![0.0; width * width]);
        add_gram(&columns, &columns, &mut sums, width);
        Self { width, complete, lost, values, sums }
    }
}

impl<'a> Deletion<'a> {
    pub fn new(moments: &'a Moments<'a>, y: Lagged, shared: &[Lagged]) -> Self {
        let nodes = [&[y], shared].concat();
        let (common, (lost, sums, order, tile, scratch)) =
            (Common::new(moments, &nodes), Default::default());
        Self { moments, nodes, common, lost, sums, order, tile, scratch }
    }

    /// What is left of `x` and `y` given the shared conditions other than `x`, and `extra`.
    pub fn residuals(&mut self, x: Lagged, extra: &[Lagged]) -> Residuals {
        self.set_test(x, extra);
        self.sum_common_rows();
        self.sum_own_rows();
        let Self { moments, nodes, sums, order, scratch, .. } = self;
        let (size, rows) = (order.len(), moments.rows() - self.common.lost.len() - self.lost.len());
        let product = |i: usize, j: usize| {
            let ((a, of_a), (b, of_b)) = (order[i], order[j]);
            moments.at(of_a, of_b) - sums[a.max(b) * size + a.min(b)]
        };
        let magnitude = |i: usize| moments.magnitude(order[i].1);
        Residuals::from_moments(size, rows, product, magnitude, scratch).unwrap_or_else(|| {
            let nodes: Vec<_> = order[1..].iter().map(|&(column, _)| nodes[column - 1]).collect();
            moments.residuals_from_rows(&nodes, rows)
        })
    }

    fn set_test(&mut self, x: Lagged, extra: &[Lagged]) {
        let Self { moments, nodes, order, .. } = self;
        nodes.truncate(self.common.width - 1);
        let shared = (1..nodes.len()).find(|&place| nodes[place] == x);
        nodes.extend(extra.iter().copied().chain(shared.is_none().then_some(x)));
        let of_x = shared.unwrap_or(nodes.len() - 1);
        let places = (1..nodes.len()).filter(|&place| place != of_x).chain([of_x, 0]);
        order.clear();
        order.push((0, moments.intercept()));
        order.extend(places.map(|place| (place + 1, moments.index(nodes[place]))));
    }

    /// Only the test's own columns have yet to be read and multiplied there.
    fn sum_common_rows(&mut self) {
        let Self { moments, common, sums, tile, .. } = self;
        let (size, own) = (self.order.len(), &self.nodes[common.width - 1..]);
        sums.clear();
        sums.resize(size * size, 0.0);
        for (line, known) in sums.chunks_mut(size).zip(common.sums.chunks(common.width)) {
            line[..common.width].copy_from_slice(known);
        }
        if own.is_empty() {
            return;
        }
        let lines = &mut sums[common.width * size..];
        for (rows, start) in common.lost.chunks(Tile::ROWS).zip((0..).step_by(Tile::ROWS)) {
            let own = &moments.read(own, rows, tile)[1..];
            add_products(own, &common.values.columns(start..start + rows.len()), lines, size);
            add_gram(own, own, &mut lines[common.width..], size);
        }
    }

    fn sum_own_rows(&mut self) {
        let Self { moments, nodes, common, lost, .. } = self;
        lost.clear();
        moments.move_lost(&nodes[common.width - 1..], &mut common.complete, lost);
        common.complete.insert_all(lost);
        moments.add_sums(nodes, lost, &mut self.tile, &mut self.sums);
    }
}

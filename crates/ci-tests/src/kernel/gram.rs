//! The sums of products that new features add to a design.

use std::ops::Range;

use causalkin_core::numerics::{add_gram, add_products, vectorised};

use super::spline::{ByPiece, Four, Spline};

/// The features of a design, of which the first of each kind are old.
pub(super) struct Layout<'a> {
    /// The feature in each column of a tile.
    pub dense: &'a [usize],
    pub old_dense: usize,
    /// Each with its first feature.
    pub splines: Vec<(usize, &'a Spline)>,
    pub old_splines: usize,
}

pub(super) struct NewProducts<'a> {
    layout: Layout<'a>,
    /// For each new column of a tile, its products with the columns up to it.
    dense: Vec<f64>,
    groups: Vec<Group>,
}

/// At most four columns of a tile, and their sums for each spline from `first_spline` on.
struct Group {
    columns: Range<usize>,
    first_spline: usize,
    sums: Vec<ByPiece>,
}

impl<'a> NewProducts<'a> {
    pub fn new(layout: Layout<'a>) -> Self {
        let (old, all, mut groups) = (layout.old_dense, layout.dense.len(), Vec::new());
        for (columns, first_spline) in [(0..old, layout.old_splines), (old..all, 0)] {
            let splines = &layout.splines[first_spline..];
            let group = |start: usize| Group {
                columns: start..columns.end.min(start + 4),
                first_spline,
                sums: splines.iter().map(|(_, spline)| spline.zeros()).collect(),
            };
            groups.extend(columns.clone().step_by(4).filter(|_| !splines.is_empty()).map(group));
        }
        Self { layout, dense: vec![0.0; (all - old) * all], groups }
    }

    pub fn add_tile(&mut self, rows: Range<usize>, columns: &[&[f64]]) {
        let (known, new) = columns.split_at(self.layout.old_dense);
        if !new.is_empty() {
            add_products(new, known, &mut self.dense, columns.len());
            add_gram(new, new, &mut self.dense[known.len()..], columns.len());
        }
        let mut values = vec![Four::default(); rows.len()];
        vectorised(
            #[inline(always)]
            || {
                for group in &mut self.groups {
                    by_row(&columns[group.columns.clone()], &mut values);
                    let splines = &self.layout.splines[group.first_spline..];
                    for ((_, spline), sums) in splines.iter().zip(&mut group.sums) {
                        spline.sum_by_piece(rows.clone(), &values, sums);
                    }
                }
            },
        );
    }

    /// Shows `store` each pair of features of which one is new, and their sum of products.
    pub fn finish(self, mut store: impl FnMut(usize, usize, f64)) {
        let Layout { dense, old_dense, splines, old_splines } = self.layout;
        for (at, products) in (old_dense..).zip(self.dense.chunks(dense.len())) {
            dense[..=at].iter().zip(products).for_each(|(&b, &sum)| store(dense[at], b, sum));
        }
        for Group { columns, first_spline, sums } in self.groups {
            for (&(first, spline), sums) in splines[first_spline..].iter().zip(sums) {
                for (lane, &a) in dense[columns.clone()].iter().enumerate() {
                    let products = spline.products(|piece| sums[piece].map(|sums| sums[lane]));
                    (first..).zip(products).for_each(|(b, sum)| store(a, b, sum));
                }
            }
        }
        for (at, &(first, spline)) in splines.iter().enumerate().skip(old_splines) {
            for &(other_first, other) in &splines[..=at] {
                for (a, products) in (first..).zip(spline.crossed(other)) {
                    (other_first..).zip(products).for_each(|(b, sum)| store(a, b, sum));
                }
            }
        }
    }
}

/// The last of `columns` is repeated if they are fewer than four.
#[inline(always)]
fn by_row(columns: &[&[f64]], rows: &mut [Four]) {
    let [a, b, c, d] = [0, 1, 2, 3].map(|at| &columns[at.min(columns.len() - 1)][..rows.len()]);
    for (at, row) in rows.iter_mut().enumerate() {
        *row = [a[at], b[at], c[at], d[at]];
    }
}

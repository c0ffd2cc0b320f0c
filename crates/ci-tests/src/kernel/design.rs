//! A matrix of features that is never held whole: it is evaluated a few rows at a time.

use std::ops::Range;
use std::sync::Arc;

use causalkin_core::numerics::vectorised;
use causalkin_core::{Result, Run};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use super::basis::Family;
use super::block::Block;
use super::gram::{Layout, NewProducts};
use super::spline::{ByPiece, Four, Spline};

/// The rows evaluated at once. An odd number of cache lines keeps columns out of each other's sets.
pub(super) const TILE_ROWS: usize = 264;

/// What a feature is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Regressor,
    /// A regressor from the latest refinement of its family.
    Finest(Family),
    Response,
}

/// Features to add to a design.
#[derive(Clone)]
pub(super) enum Part {
    Dense(Block, Role),
    /// With the role of each hat.
    Spline(Arc<Spline>, Vec<Role>),
}

/// Features and their sums of products.
#[derive(Clone, Default)]
pub(super) struct Design {
    rows: usize,
    /// They fill a tile.
    blocks: Vec<Block>,
    /// The feature in each column of a tile.
    dense: Vec<usize>,
    /// Each with its first feature.
    splines: Vec<(usize, Arc<Spline>)>,
    roles: Vec<Role>,
    /// The lower triangle, row after row, each row of full width.
    gram: Vec<f64>,
}

impl Design {
    pub fn new(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.roles.len()
    }

    /// Its size, with the columns that it keeps alive.
    pub fn bytes(&self) -> usize {
        let columns = self.blocks.iter().filter(|block| matches!(block, Block::Plain(_))).count();
        let splines: usize = self.splines.iter().map(|(_, spline)| spline.bytes()).sum();
        size_of::<f64>() * (self.gram.len() + columns * self.rows) + splines
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.width()).filter(move |&feature| self.roles[feature] == role)
    }

    pub fn product(&self, a: usize, b: usize) -> f64 {
        self.gram[a.max(b) * self.width() + a.min(b)]
    }

    /// These features and then `parts`. Only the products with the new ones are summed.
    pub fn extended(&self, parts: Vec<Part>, run: &Run) -> Result<Self> {
        let mut wider = Self { gram: Vec::new(), ..self.clone() };
        parts.into_iter().for_each(|part| wider.push(part));
        let (old, width) = (self.width(), wider.width());
        let mut gram = vec![0.0; width * width];
        for row in 0..old {
            gram[row * width..][..old].copy_from_slice(&self.gram[row * old..][..old]);
        }
        let mut products = NewProducts::new(Layout {
            dense: &wider.dense,
            old_dense: self.dense.len(),
            splines: wider.splines.iter().map(|(first, spline)| (*first, &**spline)).collect(),
            old_splines: self.splines.len(),
        });
        wider.each_tile(run, |rows, tile| products.add_tile(rows, &columns_of(tile)))?;
        products.finish(|a, b, sum| gram[a.max(b) * width + a.min(b)] = sum);
        Ok(Self { gram, ..wider })
    }

    /// Calls `visit` with a few rows at a time of the features times `weights`.
    pub fn each_combined(
        &self,
        weights: MatRef<f64>,
        run: &Run,
        mut visit: impl FnMut(Range<usize>, &[&[f64]]),
    ) -> Result<()> {
        let mut combined = Mat::zeros(TILE_ROWS, weights.ncols());
        let of_tile =
            Mat::from_fn(self.dense.len(), weights.ncols(), |a, b| weights[(self.dense[a], b)]);
        let curves = self.curves(weights);
        self.each_tile(run, |rows, tile| {
            self.fill_with_curves(rows.clone(), &curves, &mut combined);
            let mut combined = combined.subrows_mut(0, rows.len());
            matmul(&mut combined, Accum::Add, tile, &of_tile, 1.0, Par::Seq);
            visit(rows, &columns_of(combined.as_ref()));
        })
    }

    /// The features times `weights`, as whole columns.
    pub fn combined(&self, weights: MatRef<f64>, run: &Run) -> Result<Vec<Vec<f64>>> {
        let mut whole: Vec<_> = weights.col_iter().map(|_| Vec::with_capacity(self.rows)).collect();
        self.each_combined(weights, run, |_, columns| {
            whole.iter_mut().zip(columns).for_each(|(whole, part)| whole.extend_from_slice(part));
        })?;
        Ok(whole)
    }

    fn push(&mut self, part: Part) {
        let first = self.width();
        match part {
            Part::Dense(block, role) => {
                self.roles.extend(std::iter::repeat_n(role, block.width()));
                self.dense.extend(first..self.width());
                self.blocks.push(block);
            }
            Part::Spline(spline, roles) => {
                self.roles.extend(roles);
                self.splines.push((first, spline));
            }
        }
    }

    /// For each four columns of `weights`, what they make of each spline.
    fn curves(&self, weights: MatRef<f64>) -> Vec<Vec<ByPiece>> {
        let last = weights.ncols() - 1;
        let of_group = |start: usize| {
            let four = |feature| std::array::from_fn(|at| weights[(feature, last.min(start + at))]);
            self.splines.iter().map(|(first, it)| it.curves(|hat| four(first + hat))).collect()
        };
        (0..=last).step_by(4).map(of_group).collect()
    }

    fn fill_with_curves(&self, rows: Range<usize>, curves: &[Vec<ByPiece>], out: &mut Mat<f64>) {
        vectorised(
            #[inline(always)]
            || {
                for (start, curves) in (0..).step_by(4).zip(curves) {
                    let mut sums = [Four::default(); TILE_ROWS];
                    for ((_, spline), curves) in self.splines.iter().zip(curves) {
                        spline.add_curves(rows.clone(), curves, &mut sums);
                    }
                    for (lane, column) in (0..4).zip(start..out.ncols()) {
                        let out = out.col_as_slice_mut(column).iter_mut();
                        out.zip(&sums).for_each(|(out, sums)| *out = sums[lane]);
                    }
                }
            },
        );
    }

    fn each_tile(&self, run: &Run, mut visit: impl FnMut(Range<usize>, MatRef<f64>)) -> Result<()> {
        let mut tile = Mat::zeros(TILE_ROWS, self.dense.len());
        for start in (0..self.rows).step_by(TILE_ROWS) {
            run.check()?;
            let rows = start..self.rows.min(start + TILE_ROWS);
            vectorised(
                #[inline(always)]
                || {
                    let mut first = 0;
                    for block in &self.blocks {
                        let out = tile.submatrix_mut(0, first, rows.len(), block.width());
                        block.fill(rows.clone(), out);
                        first += block.width();
                    }
                },
            );
            visit(rows.clone(), tile.subrows(0, rows.len()));
        }
        Ok(())
    }
}

pub(super) fn columns_of(matrix: MatRef<'_, f64>) -> Vec<&[f64]> {
    let columns = matrix.col_iter().filter_map(|column| column.try_as_col_major());
    columns.map(|column| column.as_slice()).collect()
}

#[cfg(test)]
mod tests {
    use causalkin_core::Control;

    use super::*;

    #[test]
    fn splines_give_what_their_hats_give_as_columns() {
        let wave = |rate: f64| (0..700).map(|row| (rate * f64::from(row * row)).sin()).collect();
        let [a, b, c] = [1.0, 1.3, 1.7].map(|rate| Arc::<Vec<f64>>::new(wave(rate)));
        let hats = vec![[-1.0, 0.1, 1.0], [-1.0, -0.8, 0.1], [0.1, 0.2, 1.0], [0.2, 0.9, 1.0]];
        let (run, role) = (&Control::default().start().unwrap(), Role::Regressor);
        let [sparse, dense] = [true, false].map(|is_sparse| {
            let spline = |values: &Arc<Vec<f64>>| match is_sparse {
                true => Part::Spline(Arc::new(Spline::new(values, &hats)), vec![role; 4]),
                false => Part::Dense(Block::Hats(values.clone(), hats.clone()), role),
            };
            let powers = |degree| Part::Dense(Block::Polynomials(c.clone(), degree), role);
            let steps =
                [vec![powers(5), spline(&a)], vec![spline(&b)], vec![spline(&c), powers(2)]];
            steps.into_iter().fold(Design::new(700), |it, parts| it.extended(parts, run).unwrap())
        });
        let weights = Mat::from_fn(dense.width(), 6, |a, b| ((a * a + b) as f64).cos());
        let [sparse, dense] = [sparse, dense].map(|design| {
            let pairs = (0..design.width()).flat_map(|a| (0..=a).map(move |b| (a, b)));
            let combined = design.combined(weights.as_ref(), run).unwrap().concat();
            pairs.map(|(a, b)| design.product(a, b)).chain(combined).collect::<Vec<_>>()
        });
        assert!(sparse.iter().zip(&dense).all(|(a, b)| (a - b).abs() < 1e-10));
    }
}

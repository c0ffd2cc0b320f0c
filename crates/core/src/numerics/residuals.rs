//! What is left of two columns once others are regressed out: from moments, or from rows by QR.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::{Mat, Par};

use super::{Cholesky, Scale, Tile, dot, f_tail};
use crate::{Error, Result};

/// Moments square the condition number. A column that keeps less than this share of its sum of
/// squares has lost half its digits, and the rows must answer instead.
const MOMENT_LIMIT: f64 = 1e-8;
/// On the rows, a column that keeps less than this share is left with rounding error only.
const ROUNDING: f64 = 1e-22;

/// The sums of products of `x` and `y` after least squares on some conditions and an intercept.
///
/// The sums are in the units of [`Scale`]. A column that the conditions fix has sums of 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Residuals {
    xx: f64,
    xy: f64,
    yy: f64,
    rows: usize,
    /// The number of independent conditions, the intercept included.
    rank: usize,
}

impl Residuals {
    /// Regresses `x` and `y` on `z` by QR, which stays accurate where moments do not.
    ///
    /// # Errors
    /// If the columns differ in length or hold a value that is not finite.
    pub fn of(x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Self> {
        let columns: Vec<&[f64]> = z.iter().copied().chain([x, y]).collect();
        let scales: Vec<_> = columns.iter().map(|column| Scale::of(column)).collect();
        if columns.iter().any(|column| column.len() != x.len()) {
            return Err(Error::InvalidSample { problem: "differ in length" });
        }
        if scales.iter().any(|scale| scale.has_gaps()) {
            return Err(Error::InvalidSample { problem: "hold a value that is not finite" });
        }
        let mut factor = TriangularFactor::new(columns.len() + 1);
        let mut tile = Tile::new(columns.len() + 1, Tile::ROWS);
        tile.column_mut(0).fill(1.0);
        for start in (0..x.len()).step_by(Tile::ROWS) {
            let rows = Tile::ROWS.min(x.len() - start);
            for (index, (column, scale)) in columns.iter().zip(&scales).enumerate() {
                scale.apply_all(&column[start..start + rows], tile.column_mut(index + 1));
            }
            factor.add_rows(&tile.columns(0..rows));
        }
        Ok(Self::from_columns(factor.into_columns(), x.len()))
    }

    /// The partial correlation, or 0 if the conditions fix either column.
    pub fn correlation(&self) -> f64 {
        if self.xx == 0.0 || self.yy == 0.0 {
            return 0.0;
        }
        (self.xy / (self.xx.sqrt() * self.yy.sqrt())).clamp(-1.0, 1.0)
    }

    /// The two-sided Student p-value of the correlation, or `None` if the rows are too few.
    pub fn p_value(&self) -> Option<f64> {
        let dof = self.rows.checked_sub(self.rank + 1).filter(|&dof| dof > 0)?;
        let r = self.correlation();
        Some(f_tail((1.0 - r) * (1.0 + r), 1.0, dof as f64))
    }

    /// The mean square of what is left of `y`.
    pub fn y_mean_square(&self) -> f64 {
        self.yy / self.rows.max(1) as f64
    }

    /// The same residuals, with `count` more conditions that were regressed out beforehand.
    pub(super) fn after_conditions(self, count: usize) -> Self {
        Self { rank: self.rank + count, ..self }
    }

    /// From the products of `size` columns, of which the last two are `x` and `y`.
    ///
    /// `magnitude(i)` is the sum of squares that rounding in column `i` is relative to, and 0 for a
    /// constant. Gives `None` if the moments have lost the answer.
    #[inline(always)]
    pub(super) fn from_moments(
        size: usize,
        rows: usize,
        product: impl Fn(usize, usize) -> f64,
        magnitude: impl Fn(usize) -> f64,
        scratch: &mut Elimination,
    ) -> Option<Self> {
        scratch.clear();
        for column in 0..size - 2 {
            scratch.add(column, &product, magnitude(column))?;
        }
        let (x, y) = (size - 2, size - 1);
        let xx = scratch.project(x, &product, magnitude(x))?;
        std::mem::swap(&mut scratch.coordinates, &mut scratch.previous);
        let yy = scratch.project(y, &product, magnitude(y))?;
        let xy = product(y, x) - dot(&scratch.previous, &scratch.coordinates);
        Some(Self { xx, xy, yy, rows, rank: scratch.factor.size() })
    }

    /// From columns with the same products as the `rows` rows, by Gram-Schmidt. The last two are
    /// `x` and `y`, and conditions that earlier ones fix are skipped.
    pub(super) fn from_columns(mut columns: Vec<Vec<f64>>, rows: usize) -> Self {
        let floors: Vec<_> = columns.iter().map(|column| ROUNDING * dot(column, column)).collect();
        let left = |column: &[f64], index: usize| {
            Some(dot(column, column)).filter(|&sum| sum > floors[index])
        };
        let (x, y) = (columns.len() - 2, columns.len() - 1);
        let mut rank = 0;
        for index in 0..x {
            let (done, later) = columns.split_at_mut(index + 1);
            let Some(squares) = left(&done[index], index) else { continue };
            rank += 1;
            for column in later {
                let slope = dot(&done[index], column) / squares;
                column
                    .iter_mut()
                    .zip(&done[index])
                    .for_each(|(value, base)| *value -= slope * base);
            }
        }
        let [xx, yy] = [x, y].map(|index| left(&columns[index], index).unwrap_or(0.0));
        Self { xx, xy: dot(&columns[x], &columns[y]), yy, rows, rank }
    }
}

/// A Cholesky factor of some columns of a moment matrix that notices when it loses precision.
#[derive(Debug, Default)]
pub(super) struct Elimination {
    pub factor: Cholesky,
    /// The columns in the factor.
    pub members: Vec<usize>,
    coordinates: Vec<f64>,
    previous: Vec<f64>,
}

impl Elimination {
    fn clear(&mut self) {
        self.factor.truncate(0);
        self.members.clear();
    }

    /// Adds `column` unless it is constant. Gives `None` if precision is lost.
    #[inline(always)]
    pub fn add(
        &mut self,
        column: usize,
        product: &impl Fn(usize, usize) -> f64,
        magnitude: f64,
    ) -> Option<()> {
        let left = self.project(column, product, magnitude)?;
        if left > 0.0 {
            self.factor.push(&self.coordinates, left);
            self.members.push(column);
        }
        Some(())
    }

    #[inline(always)]
    fn project(
        &mut self,
        column: usize,
        product: &impl Fn(usize, usize) -> f64,
        magnitude: f64,
    ) -> Option<f64> {
        self.coordinates.clear();
        if magnitude == 0.0 {
            return Some(0.0);
        }
        for &member in &self.members {
            self.coordinates.push(product(column, member));
        }
        self.factor.to_coordinates(&mut self.coordinates);
        let left = product(column, column) - dot(&self.coordinates, &self.coordinates);
        (left > MOMENT_LIMIT * magnitude).then_some(left)
    }
}

/// The `R` of a QR factorisation, fed a block of rows at a time so that no tall matrix is held.
pub(super) struct TriangularFactor(Mat<f64>);

impl TriangularFactor {
    pub fn new(width: usize) -> Self {
        Self(Mat::zeros(0, width))
    }

    pub fn add_rows(&mut self, columns: &[&[f64]]) {
        let (held, width) = self.0.shape();
        let height = held + columns[0].len();
        let mut stacked = Mat::zeros(height, width);
        for (index, column) in columns.iter().enumerate() {
            let (top, bottom) = stacked.col_as_slice_mut(index).split_at_mut(held);
            top.copy_from_slice(self.0.col_as_slice(index));
            bottom.copy_from_slice(column);
        }
        let block = qr::recommended_block_size::<f64>(height, width);
        let mut reflectors = Mat::zeros(block, height.min(width));
        let needs =
            qr::qr_in_place_scratch::<f64>(height, width, block, Par::Seq, Default::default());
        let mut memory = MemBuffer::new(needs);
        let stack = MemStack::new(&mut memory);
        qr::qr_in_place(stacked.as_mut(), reflectors.as_mut(), Par::Seq, stack, Default::default());
        self.0 = Mat::from_fn(
            height.min(width),
            width,
            |i, j| if i <= j { stacked[(i, j)] } else { 0.0 },
        );
    }

    /// Short columns with the same sums of products as all the rows added.
    pub fn into_columns(self) -> Vec<Vec<f64>> {
        (0..self.0.ncols()).map(|index| self.0.col_as_slice(index).to_vec()).collect()
    }
}

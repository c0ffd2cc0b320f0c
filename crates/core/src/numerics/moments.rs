use std::sync::OnceLock;

use super::deletion::Deletion;
use super::lagged_sums::lagged_sums;
use super::recoding::recoded_sums;
use super::residuals::Elimination;
use super::sweep::TriangularFactor;
use super::{Conditioned, Pooled, Recoding, Residuals, Sweep, Tile, add_gram};
use crate::row_set::RowSet;
use crate::{Lagged, Result, Run, Window};

/// Up to this many lagged variables, one QR factor of them all is cheaper than one for each test.
const SHARED_QR_LIMIT: usize = 600;

/// The sums of products of every variable at every lag of a window.
///
/// Any linear-Gaussian test is a Schur complement of this matrix, so after one pass over the rows a
/// test costs the same however long the log is. A test that touches a gap subtracts the incomplete
/// rows, and one that is too ill-conditioned for moments goes back to the rows.
///
/// ```
/// # use causalkin_core::numerics::Moments;
/// # use causalkin_core::{Control, Lagged, TimeSeries, Window};
/// let wave = |row: i32| f64::from(row * row).sin();
/// let [brake, speed]: [Vec<f64>; 2] = [(1..100).map(wave).collect(), (0..99).map(|row| -wave(row)).collect()];
/// let log = TimeSeries::from_columns([("brake", brake), ("speed", speed)])?;
///
/// let window = Window::new(&log, 1)?;
/// let moments = Moments::new(&window, &Control::default().start()?)?;
/// let left = moments.residuals(Lagged::new(0, 1), Lagged::new(1, 0), &[Lagged::new(1, 1)]);
/// assert!(left.correlation() < -0.999);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Moments<'a> {
    window: &'a Window<'a>,
    /// What is summed in place of the scaled values, if anything.
    recoding: Option<Box<dyn Recoding + 'a>>,
    /// For each variable here, the window's that it comes from.
    origins: Vec<usize>,
    /// For each of the window's variables, the rows of the log where it is missing.
    missing: Vec<Vec<usize>>,
    rows: usize,
    size: usize,
    sums: Vec<f64>,
    /// For each index, the largest sum of squares of its variable at any lag. The lags are derived
    /// from each other, so they share their rounding error.
    magnitudes: Vec<f64>,
    /// The columns of a QR factor of all the window's columns, made when first needed.
    compressed: OnceLock<Vec<Vec<f64>>>,
}

impl<'a> Moments<'a> {
    /// Sums the window's rows, in O(rows × variables² × depth).
    ///
    /// # Errors
    /// If the run is cancelled or out of time.
    pub fn new(window: &'a Window<'a>, run: &Run) -> Result<Self> {
        let origins = (0..window.series().names().len()).collect();
        Ok(Self::from_sums(window, lagged_sums(window, run)?, None, origins))
    }

    /// Sums what `recoding` gives in place of the scaled values, in O(rows × variables² × depth²).
    ///
    /// # Errors
    /// If the run is cancelled or out of time.
    pub fn recoded(
        window: &'a Window<'a>,
        run: &Run,
        recoding: impl Recoding + 'a,
    ) -> Result<Self> {
        let origins = recoding.origins(window.series().names().len());
        let sums = recoded_sums(window, run, &recoding, origins.len())?;
        Ok(Self::from_sums(window, sums, Some(Box::new(recoding)), origins))
    }

    fn from_sums(
        window: &'a Window<'a>,
        sums: Vec<f64>,
        recoding: Option<Box<dyn Recoding + 'a>>,
        origins: Vec<usize>,
    ) -> Self {
        let width = origins.len() + 1;
        let size = width * (window.depth() + 1);
        let largest = |variable| {
            (variable..size).step_by(width).map(|i| sums[i * size + i]).fold(0.0, f64::max)
        };
        let magnitudes = (0..width).map(largest).collect::<Vec<_>>().repeat(window.depth() + 1);
        let (rows, compressed) = (window.rows(), OnceLock::new());
        let gaps = (0..window.series().names().len()).map(|variable| window.gaps(variable));
        let listed = |gaps: &RowSet| gaps.ranges().into_iter().flatten().collect();
        let missing = gaps.map(|gaps| gaps.map_or_else(Vec::new, listed)).collect();
        Self { window, recoding, origins, missing, rows, size, sums, magnitudes, compressed }
    }

    /// The sum over the window of `a` times `b`, each scaled by [`Window::scale`]. A missing value
    /// counts as 0.
    pub fn product(&self, a: Lagged, b: Lagged) -> f64 {
        self.at(self.index(a), self.index(b))
    }

    /// The sum over the window of the scaled `node`.
    pub fn sum(&self, node: Lagged) -> f64 {
        self.at(self.index(node), self.intercept())
    }

    /// What is left of `x` and `y` given `z`, over the rows where all of them are present.
    pub fn residuals(&self, x: Lagged, y: Lagged, z: &[Lagged]) -> Residuals {
        if z.iter().chain(&[x, y]).any(|&node| self.has_gaps(node)) {
            return Deletion::new(self, y, &[]).residuals(x, z);
        }
        let nodes: Vec<_> = z.iter().copied().chain([x, y]).collect();
        let (indices, mut scratch) = (self.indices(&nodes), Elimination::default());
        let product = |i: usize, j: usize| self.at(indices[i], indices[j]);
        let magnitude = |i: usize| self.magnitudes[indices[i]];
        Residuals::from_moments(indices.len(), self.rows, product, magnitude, &mut scratch)
            .unwrap_or_else(|| self.residuals_from_rows(&nodes, self.rows))
    }

    /// Factors the conditions `shared` once, for many tests against `y`.
    pub fn conditioned<'m>(&'m self, y: Lagged, shared: &'m [Lagged]) -> Conditioned<'m> {
        Conditioned::new(self, y, shared)
    }

    /// Shares the work on gaps between many tests of `x` and `y`, each given a subset of `pool`.
    pub fn pooled(&self, x: Lagged, y: Lagged, pool: &[Lagged]) -> Pooled<'_> {
        Pooled::new(self, x, y, pool)
    }

    /// The last two of `nodes` are `x` and `y`, and they have so many complete `rows`.
    pub(super) fn residuals_from_rows(&self, nodes: &[Lagged], rows: usize) -> Residuals {
        let columns = if rows == self.rows && self.size <= SHARED_QR_LIMIT {
            let all = self.compressed.get_or_init(|| self.compress_all());
            self.indices(nodes).into_iter().map(|index| all[index].clone()).collect()
        } else {
            let mut complete = self.row_set();
            self.move_lost(nodes, &mut complete, &mut Vec::new());
            self.compress(nodes, &complete)
        };
        Residuals::from_sweep(Sweep::after_intercept(columns, rows))
    }

    fn compress_all(&self) -> Vec<Vec<f64>> {
        let lags = |variable| (0..=self.window.depth()).map(move |lag| Lagged::new(variable, lag));
        let nodes: Vec<_> = (0..self.intercept()).flat_map(lags).collect();
        let mut all = vec![Vec::new(); self.size];
        let columns = self.compress(&nodes, self.window.row_set());
        for (index, column) in self.indices(&nodes).into_iter().zip(columns) {
            all[index] = column;
        }
        all
    }

    fn compress(&self, nodes: &[Lagged], rows: &RowSet) -> Vec<Vec<f64>> {
        let (mut factor, mut tile) = (TriangularFactor::new(nodes.len() + 1), Tile::default());
        let rows: Vec<_> = rows.ranges().into_iter().flatten().collect();
        rows.chunks(Tile::ROWS)
            .for_each(|rows| factor.add_rows(&self.read(nodes, rows, &mut tile)));
        factor.into_columns()
    }

    /// Adds the products at `rows` of the intercept and `nodes` to the lower triangle of `sums`.
    pub(super) fn add_sums(
        &self,
        nodes: &[Lagged],
        rows: &[usize],
        tile: &mut Tile,
        sums: &mut [f64],
    ) {
        for rows in rows.chunks(Tile::ROWS) {
            let columns = self.read(nodes, rows, tile);
            add_gram(&columns, &columns, sums, columns.len());
        }
    }

    /// The intercept and the scaled `nodes` at `rows`, written into `tile`.
    pub(super) fn read<'t>(
        &self,
        nodes: &[Lagged],
        rows: &[usize],
        tile: &'t mut Tile,
    ) -> Vec<&'t [f64]> {
        tile.reshape(nodes.len() + 1, rows.len());
        tile.column_mut(0)[..rows.len()].fill(1.0);
        for (index, &node) in nodes.iter().enumerate() {
            let out = &mut tile.column_mut(index + 1)[..rows.len()];
            match &self.recoding {
                Some(recoding) => recoding.fill(node, rows, out),
                None => self.window.fill_scaled(node, rows, out),
            }
        }
        tile.columns(0..rows.len())
    }

    /// Moves the rows of `complete` at which one of `nodes` is missing to the end of `lost`.
    pub(super) fn move_lost(&self, nodes: &[Lagged], complete: &mut RowSet, lost: &mut Vec<usize>) {
        for node in nodes {
            complete.remove_delayed(&self.missing[self.origins[node.variable]], node.lag, lost);
        }
    }

    pub(super) fn row_set(&self) -> RowSet {
        self.window.row_set().clone()
    }

    pub(super) fn gaps(&self, node: Lagged) -> Option<&RowSet> {
        self.window.gaps(self.origins[node.variable])
    }

    fn indices(&self, nodes: &[Lagged]) -> Vec<usize> {
        std::iter::once(self.intercept())
            .chain(nodes.iter().map(|&node| self.index(node)))
            .collect()
    }

    pub(super) fn has_gaps(&self, node: Lagged) -> bool {
        self.gaps(node).is_some()
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn intercept(&self) -> usize {
        self.origins.len()
    }

    pub(super) fn index(&self, node: Lagged) -> usize {
        node.lag * (self.intercept() + 1) + node.variable
    }

    #[inline(always)]
    pub(super) fn at(&self, i: usize, j: usize) -> f64 {
        self.sums[i * self.size + j]
    }

    pub(super) fn magnitude(&self, index: usize) -> f64 {
        self.magnitudes[index]
    }
}

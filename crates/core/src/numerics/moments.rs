use std::ops::Range;
use std::sync::OnceLock;

use super::lagged_sums::lagged_sums;
use super::recoding::recoded_sums;
use super::residuals::Elimination;
use super::sweep::TriangularFactor;
use super::{Conditioned, Recoding, Residuals, Sweep, Tile, add_gram, vectorised};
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
        Ok(Self::from_sums(window, lagged_sums(window, run)?, None))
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
        let sums = recoded_sums(window, run, &recoding)?;
        Ok(Self::from_sums(window, sums, Some(Box::new(recoding))))
    }

    fn from_sums(
        window: &'a Window<'a>,
        sums: Vec<f64>,
        recoding: Option<Box<dyn Recoding + 'a>>,
    ) -> Self {
        let width = window.series().names().len() + 1;
        let size = width * (window.depth() + 1);
        let largest = |variable| {
            (variable..size).step_by(width).map(|i| sums[i * size + i]).fold(0.0, f64::max)
        };
        let magnitudes = (0..width).map(largest).collect::<Vec<_>>().repeat(window.depth() + 1);
        let (rows, compressed) = (window.rows(), OnceLock::new());
        Self { window, recoding, rows, size, sums, magnitudes, compressed }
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
        let nodes: Vec<_> = z.iter().copied().chain([x, y]).collect();
        let indices = self.indices(&nodes);
        let size = indices.len();
        let mut products = vec![0.0; size * size];
        let incomplete = self.window.incomplete_rows(&nodes);
        let lost = incomplete.as_ref().map_or(0, |rows| rows.count());
        if let Some(rows) = &incomplete {
            let add = |block: &[&[f64]]| add_gram(block, block, &mut products, size);
            self.for_each_block(&nodes, &rows.ranges(), add);
        }
        let product = |i: usize, j: usize| self.at(indices[i], indices[j]) - products[i * size + j];
        let magnitude = |i: usize| self.magnitudes[indices[i]];
        let rows = self.rows - lost;
        Residuals::from_moments(size, rows, product, magnitude, &mut Elimination::default())
            .unwrap_or_else(|| self.residuals_from_rows(&nodes, rows))
    }

    /// Factors the conditions `shared` once, for many tests against `y`.
    pub fn conditioned<'m>(&'m self, y: Lagged, shared: &'m [Lagged]) -> Conditioned<'m> {
        Conditioned::new(self, y, shared)
    }

    fn residuals_from_rows(&self, nodes: &[Lagged], rows: usize) -> Residuals {
        let columns = if rows == self.rows && self.size <= SHARED_QR_LIMIT {
            let all = self.compressed.get_or_init(|| self.compress_all());
            self.indices(nodes).into_iter().map(|index| all[index].clone()).collect()
        } else {
            self.compress(nodes, &self.window.complete_rows(nodes))
        };
        Residuals::from_sweep(Sweep::after_intercept(columns, rows))
    }

    fn compress_all(&self) -> Vec<Vec<f64>> {
        let lags = |variable| (0..=self.window.depth()).map(move |lag| Lagged::new(variable, lag));
        let nodes: Vec<_> = (0..self.intercept()).flat_map(lags).collect();
        let mut all = vec![Vec::new(); self.size];
        let columns = self.compress(&nodes, self.window.ranges());
        for (index, column) in self.indices(&nodes).into_iter().zip(columns) {
            all[index] = column;
        }
        all
    }

    fn compress(&self, nodes: &[Lagged], rows: &[Range<usize>]) -> Vec<Vec<f64>> {
        let mut factor = TriangularFactor::new(nodes.len() + 1);
        self.for_each_block(nodes, rows, |block| factor.add_rows(block));
        factor.into_columns()
    }

    /// Hands `visit` the intercept and the scaled `nodes` at `rows`, a block at a time.
    fn for_each_block(
        &self,
        nodes: &[Lagged],
        rows: &[Range<usize>],
        mut visit: impl FnMut(&[&[f64]]),
    ) {
        let mut tile = Tile::new(nodes.len() + 1, Tile::ROWS);
        tile.column_mut(0).fill(1.0);
        let mut rows = rows.iter().cloned().flatten();
        let mut block = Vec::with_capacity(Tile::ROWS);
        loop {
            block.clear();
            block.extend(rows.by_ref().take(Tile::ROWS));
            if block.is_empty() {
                return;
            }
            for (index, &node) in nodes.iter().enumerate() {
                self.read(node, &block, tile.column_mut(index + 1));
            }
            visit(&tile.columns(0..block.len()));
        }
    }

    fn read(&self, node: Lagged, rows: &[usize], out: &mut [f64]) {
        if let Some(recoding) = &self.recoding {
            return recoding.fill(node, rows, out);
        }
        let column = &*self.window.series().columns[node.variable];
        let scale = self.window.scale(node.variable);
        vectorised(
            #[inline(always)]
            || {
                for (out, row) in out.iter_mut().zip(rows) {
                    *out = scale.apply(column[row - node.lag]);
                }
            },
        );
    }

    fn indices(&self, nodes: &[Lagged]) -> Vec<usize> {
        std::iter::once(self.intercept())
            .chain(nodes.iter().map(|&node| self.index(node)))
            .collect()
    }

    pub(super) fn has_gaps(&self, node: Lagged) -> bool {
        self.window.has_gaps(node.variable)
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn intercept(&self) -> usize {
        self.window.series().names().len()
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

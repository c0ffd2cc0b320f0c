//! The weighted means and covariances of some amounts, in one pass over a stratum's rows.

use std::ops::Range;

use causalkin_core::numerics::{Tile, add_gram, vectorised};

/// Sums the moments of one stratum after another.
pub(super) struct Summer<'a> {
    columns: Vec<&'a [f64]>,
    /// The square root of each row's weight.
    roots: &'a [f64],
    /// Those roots, and then each column's distance from an origin times them.
    tile: Tile,
}

pub(super) struct Moments {
    pub means: Vec<f64>,
    /// The lower triangle of the tile's products.
    sums: Vec<f64>,
}

impl<'a> Summer<'a> {
    pub fn new(columns: Vec<&'a [f64]>, roots: &'a [f64]) -> Self {
        Self { tile: Tile::new(1 + columns.len(), Tile::ROWS), columns, roots }
    }

    /// `None` if no row of `runs` has weight.
    pub fn over(&mut self, runs: &[Range<usize>]) -> Option<Moments> {
        // Distances from a row that counts keep the digits that a far mean would take.
        let origin = runs.iter().cloned().flatten().find(|&row| self.roots[row] > 0.0)?;
        let width = 1 + self.columns.len();
        let (mut sums, mut filled) = (vec![0.0; width * width], 0);
        for mut run in runs.iter().cloned() {
            while !run.is_empty() {
                let rows = run.start..run.end.min(run.start + Tile::ROWS - filled);
                self.fill(rows.clone(), origin, filled);
                (run.start, filled) = (rows.end, filled + rows.len());
                if filled == Tile::ROWS {
                    self.add(std::mem::take(&mut filled), &mut sums);
                }
            }
        }
        self.add(filled, &mut sums);
        let mean = |(column, at): (&&[f64], usize)| column[origin] + sums[at * width] / sums[0];
        Some(Moments { means: self.columns.iter().zip(1..).map(mean).collect(), sums })
    }

    /// Writes `rows` to the tile, from its row `place` on.
    fn fill(&mut self, rows: Range<usize>, origin: usize, place: usize) {
        let roots = &self.roots[rows.clone()];
        self.tile.column_mut(0)[place..][..roots.len()].copy_from_slice(roots);
        vectorised(
            #[inline(always)]
            || {
                for (column, index) in self.columns.iter().zip(1..) {
                    let (origin, out) = (column[origin], &mut self.tile.column_mut(index)[place..]);
                    for ((out, value), root) in out.iter_mut().zip(&column[rows.clone()]).zip(roots)
                    {
                        *out = (value - origin) * root;
                    }
                }
            },
        );
    }

    fn add(&self, rows: usize, sums: &mut [f64]) {
        let columns = self.tile.columns(0..rows);
        add_gram(&columns, &columns, sums, columns.len());
    }
}

impl Moments {
    /// For `b ≤ a`.
    pub fn covariance(&self, a: usize, b: usize) -> f64 {
        let width = 1 + self.means.len();
        let mean = |a: usize, b: usize| self.sums[a * width + b] / self.sums[0];
        mean(a + 1, b + 1) - mean(a + 1, 0) * mean(b + 1, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::Summer;

    #[test]
    fn the_sums_match_plain_ones_far_from_zero() {
        let wave =
            |pace: f64| Vec::from_iter((0..1_000).map(|row| 1e6 + (pace * row as f64).sin()));
        let (columns, runs) = ([wave(0.7), wave(0.71)], [0..3, 10..500, 600..1_000]);
        let weight = |row: usize| (row % 3) as f64;
        let roots = Vec::from_iter((0..1_000).map(|row| weight(row).sqrt()));
        let mut summer = Summer::new(vec![&columns[0], &columns[1]], &roots);
        let moments = summer.over(&runs).unwrap();
        let rows = || runs.iter().cloned().flatten();
        let mean = |of: &dyn Fn(usize) -> f64| {
            rows().map(|row| weight(row) * of(row)).sum::<f64>() / rows().map(weight).sum::<f64>()
        };
        let means = columns.each_ref().map(|column| mean(&|row| column[row]));
        for (a, b) in [(0, 0), (1, 0), (1, 1)] {
            let plain = mean(&|row| (columns[a][row] - means[a]) * (columns[b][row] - means[b]));
            assert!((moments.covariance(a, b) - plain).abs() < 1e-12);
            assert!((moments.means[a] - means[a]).abs() < 1e-7);
        }
        assert!(summer.over(&[0..1, 3..4]).is_none());
    }
}

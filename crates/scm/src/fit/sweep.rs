//! The sums of every candidate with a few columns, in one pass over the rows.
//!
//! The factors are worked out again for each block, which is quicker than reading them from memory.

use causalkin_core::numerics::{Tile, add_products, vectorised};
use causalkin_core::{Result, Run};

use super::dictionary::Dictionary;
use super::sample::Sample;
use super::term::Profile;

const ROWS: usize = 256;

/// The candidates of a dictionary on the rows of a sample, each row multiplied by its root.
pub(super) struct Sweep<'a> {
    pub dictionary: &'a Dictionary,
    pub sample: &'a Sample<'a>,
    pub roots: Vec<f64>,
}

impl Sweep<'_> {
    /// For each of `columns` in turn, its product with each candidate.
    pub fn products(&self, columns: &[&[f64]], run: &Run) -> Result<Vec<f64>> {
        self.sums(columns, |value| value, run)
    }

    /// Each candidate's sum of squares.
    pub fn squares(&self, run: &Run) -> Result<Vec<f64>> {
        self.sums(&[&self.roots], |value| value * value, run)
    }

    /// As [`Self::products`], with this `power` of each factor.
    fn sums(&self, columns: &[&[f64]], power: impl Fn(f64) -> f64, run: &Run) -> Result<Vec<f64>> {
        let Dictionary { factors, candidates } = self.dictionary;
        let mut sums = vec![0.0; columns.len() * candidates.len()];
        let [mut tile, mut shared] = [factors.len(), columns.len()].map(|it| Tile::new(it, ROWS));
        tile.column_mut(0).fill(1.0);
        for (block, roots) in self.roots.chunks(ROWS).enumerate() {
            run.check()?;
            let (first, rows) = (block * ROWS, roots.len());
            self.fill(&mut tile, first, &power);
            let mut done = 0;
            for group in candidates.chunk_by(|a, b| a[..2] == b[..2]) {
                let [a, b, _] = group[0].map(|factor| &tile.column(factor)[..rows]);
                for (index, column) in columns.iter().enumerate() {
                    multiply(
                        [&column[first..], roots, a, b],
                        &mut shared.column_mut(index)[..rows],
                    );
                }
                let lasts: Vec<_> = group.iter().map(|it| &tile.column(it[2])[..rows]).collect();
                add_products(&shared.columns(0..rows), &lasts, &mut sums[done..], candidates.len());
                done += group.len();
            }
        }
        Ok(sums)
    }

    /// Writes the factors for the block that starts at `first`.
    fn fill(&self, tile: &mut Tile, first: usize, power: impl Fn(f64) -> f64) {
        let mut readings = [0.0; ROWS];
        vectorised(
            #[inline(always)]
            || {
                for (index, factor) in self.dictionary.factors.iter().enumerate() {
                    let Some(factor) = factor else { continue };
                    if factor.profile == Profile::Line {
                        let values = &self.sample.causes[factor.coordinate.cause][first..];
                        factor.coordinate.fill(values, &mut readings);
                    }
                    factor.profile.join(&readings, tile.column_mut(index), |_, it| power(it));
                }
            },
        );
    }
}

fn multiply(columns: [&[f64]; 4], out: &mut [f64]) {
    vectorised(
        #[inline(always)]
        || {
            let [a, b, c, d] = columns;
            for (out, ((a, b), (c, d))) in out.iter_mut().zip(a.iter().zip(b).zip(c.iter().zip(d)))
            {
                *out = a * b * (c * d);
            }
        },
    );
}

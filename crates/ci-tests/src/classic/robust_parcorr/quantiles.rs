//! The normal score of each rank, for any number of rows.

use std::f64::consts::TAU;

use causalkin_core::numerics::normal_quantile;

/// The share given to the largest value, whose own share of 1 has no finite score.
const TOP_SHARE: f64 = 1.0 - 1e-5;
/// Beyond this rank, four terms of a series give a score to 10⁻¹¹.
const STEEP: usize = 64;

/// Rank 0 stands for a row that is left out, and scores 0.
pub(super) fn score(rank: usize, rows: usize) -> f64 {
    match rank {
        0 => 0.0,
        _ if rank == rows => normal_quantile(TOP_SHARE),
        _ => normal_quantile(rank as f64 / rows as f64),
    }
}

/// The scores of the lower ranks among some rows, from which those among fewer rows follow.
pub(super) struct Quantiles {
    rows: usize,
    /// Each score, and its slope by rank.
    grid: Vec<(f64, f64)>,
}

impl Quantiles {
    pub fn new(rows: usize) -> Self {
        let with_slope = |z: f64| (z, TAU.sqrt() * (z * z / 2.0).exp() / rows as f64);
        let grid = (0..=rows.div_ceil(2)).map(|rank| with_slope(score(rank, rows))).collect();
        Self { rows, grid }
    }

    /// The [`score`] of each rank among so many `rows`, which are no more than those of the grid.
    pub fn among(&self, rows: usize) -> Vec<f64> {
        let (mut scores, stretch) = (vec![0.0; rows + 1], self.rows as f64 / rows as f64);
        for rank in 1..=rows / 2 {
            let z = if rank <= STEEP { score(rank, rows) } else { self.at(rank as f64 * stretch) };
            (scores[rank], scores[rows - rank]) = (z, -z);
        }
        scores[rows] = score(rows, rows);
        scores
    }

    /// Taylor's series about the nearest whole rank.
    #[inline]
    fn at(&self, rank: f64) -> f64 {
        let nearest = (rank + 0.5) as u32;
        let (z, slope) = self.grid[nearest as usize];
        let t = (rank - f64::from(nearest)) * slope;
        let (third, fourth) = (1.0 / 6.0 + z * z * (1.0 / 3.0), z * (7.0 / 24.0 + z * z * 0.25));
        z + t + t * t * (0.5 * z + t * (third + t * fourth))
    }
}

#[cfg(test)]
mod tests {
    use super::{Quantiles, score};

    #[test]
    fn the_series_gives_the_scores_of_fewer_rows() {
        for (all, rows) in
            [(10, 0), (10, 1), (131, 130), (999, 998), (5_000, 301), (90_001, 77_776)]
        {
            for (rank, found) in Quantiles::new(all).among(rows).into_iter().enumerate() {
                assert!((found - score(rank, rows)).abs() < 2e-11, "{rank} of {rows}");
            }
        }
    }
}

//! A function of one column, as its values at some knots with straight lines between.

use causalkin_core::numerics::{Scale, normal_quantile, normal_tail};

use super::ordered::Ordered;

pub(super) struct BrokenLine {
    pub knots: usize,
    /// Of each piece, as a share of the column's range.
    pub widths: Vec<f64>,
    /// For each row, the knot below it and the share of the way to the next.
    pub places: Vec<(usize, f64)>,
}

impl BrokenLine {
    /// At most `pieces` pieces, whose ends are evenly spaced in normal scores, so that they follow
    /// both the bulk and the tails. A constant column has none.
    pub fn new(column: &Ordered, pieces: usize) -> Option<Self> {
        let scale = Scale::of(&column.rising);
        let rising: Vec<_> = column.rising.iter().map(|&value| scale.apply(value)).collect();
        let (last, reach) = (rising.len() - 1, normal_quantile(1.0 / rising.len() as f64));
        let knot = |index: usize| {
            let inward = index.min(pieces - index) as f64 / pieces as f64;
            let share = normal_tail(-reach * (1.0 - 2.0 * inward));
            let depth = if inward == 0.0 { 0 } else { (share * last as f64).ceil() as usize };
            rising[if 2 * index <= pieces { depth } else { last - depth }]
        };
        let mut knots: Vec<_> = (0..=pieces).map(knot).collect();
        knots.dedup();
        let inner = knots.get(1..knots.len() - 1)?;
        let (mut places, mut below) = (vec![(0, 0.0); rising.len()], 0);
        for (&value, &row) in rising.iter().zip(&column.rows) {
            below += inner[below..].iter().take_while(|&&knot| knot <= value).count();
            places[row] = (below, (value - knots[below]) / (knots[below + 1] - knots[below]));
        }
        let range = rising[last] - rising[0];
        let widths = knots.windows(2).map(|ends| (ends[1] - ends[0]) / range).collect();
        Some(Self { knots: knots.len(), widths, places })
    }

    /// With `factor` times the cube root of the rows as its pieces, up to a limit.
    pub fn graded(column: &Ordered, factor: f64) -> Option<Self> {
        // Even numbers of pieces treat a column and its negative alike.
        let half = factor / 2.0 * (column.rows.len() as f64).cbrt().min(24.0);
        Self::new(column, 2 * half.round() as usize)
    }

    /// Adds to each row's sum the line's value there, given the `heights` at the knots.
    pub fn add_to(&self, sums: &mut [f64], heights: &[f64]) {
        for (sum, &(below, share)) in sums.iter_mut().zip(&self.places) {
            let (high, low) = (heights[below + 1], heights[below]);
            *sum += low + share * (high - low);
        }
    }

    /// The number of rows on each piece. A row on an inner knot counts half to either side.
    pub fn counts(&self) -> Vec<f64> {
        let mut counts = vec![0.0; self.knots - 1];
        for &(below, share) in &self.places {
            counts[below] += 0.5;
            counts[if share == 0.0 { below.saturating_sub(1) } else { below }] += 0.5;
        }
        counts
    }
}

/// The second difference of the values around an inner knot, as each knot's share in it.
pub(super) fn bend(knot: usize) -> [(usize, f64); 3] {
    [(knot - 1, 1.0), (knot, -2.0), (knot + 1, 1.0)]
}

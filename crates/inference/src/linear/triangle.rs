//! Sums of squares of many lines, at the cost of a triangle of them.

use causalkin_core::numerics::Tile;
use pulp::{Arch, Simd, WithSimd};

/// The lines that are evaluated together.
const BAND: usize = 4;
/// The vectors of rows that are evaluated together.
const DEEP: usize = 2;
/// A multiple of the rows in that many vectors, on any processor.
const WHOLE_ROWS: usize = 16;

/// Lines of which the `k`-th ends at column `k`. For each band of them and each column, their slopes.
#[derive(Clone)]
pub(super) struct Triangle(Vec<Vec<[f64; BAND]>>);

impl Triangle {
    pub fn new(width: usize) -> Self {
        let band = |first: usize| vec![[0.0; BAND]; width.min(first + BAND)];
        Self((0..width).step_by(BAND).map(band).collect())
    }

    /// Adds the square of `line` to the sum, by Givens's rotations.
    pub fn absorb(&mut self, mut line: Vec<f64>) {
        while let Some(last) = line.pop() {
            if last == 0.0 {
                continue;
            }
            let (band, place) = (&mut self.0[line.len() / BAND], line.len() % BAND);
            let end = &mut band[line.len()][place];
            let length = end.hypot(last);
            let (cos, sin) = (std::mem::replace(end, length) / length, last / length);
            for (own, new) in band.iter_mut().map(|slopes| &mut slopes[place]).zip(&mut line) {
                (*own, *new) = (cos * *own + sin * *new, cos * *new - sin * *own);
            }
        }
    }

    /// Writes the sum for each of the first rows of `tile` to its entry of `places` in `out`.
    pub fn write_squares(&self, tile: &Tile, places: &[usize], out: &mut [f64]) {
        let mut sums = vec![0.0; places.len().next_multiple_of(WHOLE_ROWS)];
        let columns = &tile.columns(0..sums.len());
        Arch::new().dispatch(Squares { triangle: self, columns, sums: &mut sums });
        places.iter().zip(sums).for_each(|(&place, sum)| out[place] = sum);
    }
}

struct Squares<'a> {
    triangle: &'a Triangle,
    columns: &'a [&'a [f64]],
    sums: &'a mut [f64],
}

impl WithSimd for Squares<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let zeros = [simd.splat_f64s(0.0); DEEP];
        let columns: Vec<&[[S::f64s; DEEP]]> =
            self.columns.iter().map(|column| S::as_simd_f64s(column).0.as_chunks().0).collect();
        let outputs = S::as_mut_simd_f64s(self.sums).0.as_chunks_mut::<DEEP>().0;
        for (step, squares) in outputs.iter_mut().enumerate() {
            for band in &self.triangle.0 {
                let mut lines = [zeros; BAND];
                for (slopes, column) in band.iter().zip(&columns) {
                    for (line, &slope) in lines.iter_mut().zip(slopes) {
                        add_products(simd, [simd.splat_f64s(slope); DEEP], column[step], line);
                    }
                }
                for line in lines {
                    add_products(simd, line, line, squares);
                }
            }
        }
    }
}

#[inline(always)]
fn add_products<S: Simd>(
    simd: S,
    a: [S::f64s; DEEP],
    b: [S::f64s; DEEP],
    sums: &mut [S::f64s; DEEP],
) {
    for at in 0..DEEP {
        sums[at] = simd.mul_add_e_f64s(a[at], b[at], sums[at]);
    }
}

#[cfg(test)]
mod tests {
    use causalkin_core::numerics::{Tile, dot};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Triangle;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(64) })]
        #[test]
        fn the_triangle_matches_squaring_each_line(
            lines in prop::collection::vec(prop::collection::vec(-2.0..2.0, 0..=11), 0..20),
            rows in prop::collection::vec(prop::collection::vec(-2.0..2.0, 11), 1..40),
        ) {
            let (mut triangle, mut tile) = (Triangle::new(11), Tile::new(11, 48));
            lines.iter().for_each(|line| triangle.absorb(line.clone()));
            for (at, row) in rows.iter().enumerate() {
                (0..11).for_each(|column| tile.column_mut(column)[at] = row[column]);
            }
            let mut found = vec![0.0; rows.len()];
            triangle.write_squares(&tile, &Vec::from_iter(0..rows.len()), &mut found);
            for (row, found) in rows.iter().zip(found) {
                let plain: f64 = lines.iter().map(|line| dot(line, row).powi(2)).sum();
                prop_assert!((found - plain).abs() < 1e-9);
            }
        }
    }
}

//! Many hats on one axis. All are straight on the piece where a row lies, so sums by piece give
//! their products with anything, at a cost that does not grow with their number.

use std::ops::Range;

use causalkin_core::numerics::dot;

/// The values of four features in one row.
pub(super) type Four = [f64; 4];
/// For each piece, what belongs to its start and what to its rise, for each of four features.
pub(super) type ByPiece = Vec<[Four; 2]>;

pub(super) struct Spline {
    hats: Vec<Hat>,
    pieces: usize,
    /// For each row, its piece and the share of the way along it.
    places: Vec<(usize, f64)>,
}

struct Hat {
    first_piece: usize,
    /// From there on, its height at the start of each piece, and its rise.
    lines: Vec<[f64; 2]>,
}

impl Spline {
    /// The `hats`, by their left, middle and right knots, must cover all `values`.
    pub fn new(values: &[f64], hats: &[[f64; 3]]) -> Self {
        let mut knots = hats.as_flattened().to_vec();
        knots.sort_unstable_by(f64::total_cmp);
        knots.dedup();
        let pieces = knots.len() - 1;
        let place = |&value: &f64| {
            let piece = knots[1..pieces].partition_point(|&knot| knot <= value);
            (piece, (value - knots[piece]) / (knots[piece + 1] - knots[piece]))
        };
        let hats = hats.iter().map(|&hat| Hat::new(hat, &knots)).collect();
        Self { hats, pieces, places: values.iter().map(place).collect() }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.places[..])
    }

    pub fn zeros(&self) -> ByPiece {
        vec![Default::default(); self.pieces]
    }

    /// For each hat of this spline, its products with those of `other`.
    pub fn crossed(&self, other: &Self) -> impl Iterator<Item = impl Iterator<Item = f64>> {
        let mut table = vec![[[0.0; 2]; 2]; self.pieces * other.pieces];
        for (&(a, down), &(b, across)) in self.places.iter().zip(&other.places) {
            let sums = table[a * other.pieces + b].as_flattened_mut().iter_mut();
            sums.zip([1.0, across, down, down * across]).for_each(|(sum, term)| *sum += term);
        }
        self.hats.iter().map(move |hat| {
            let mut sums = vec![[0.0; 2]; other.pieces];
            for (piece, [start, rise]) in hat.pieces() {
                for (sums, [plain, along]) in sums.iter_mut().zip(&table[piece * other.pieces..]) {
                    (0..2).for_each(|at| sums[at] += start * plain[at] + rise * along[at]);
                }
            }
            other.products(move |piece| sums[piece])
        })
    }

    /// Adds the features' `values` in `rows` to the `sums` that [`Self::products`] needs.
    #[inline(always)]
    pub fn sum_by_piece(&self, rows: Range<usize>, values: &[Four], sums: &mut ByPiece) {
        for (&(piece, share), &values) in self.places[rows].iter().zip(values) {
            let [plain, along] = sums[piece];
            sums[piece] = [plus(plain, 1.0, values), plus(along, share, values)];
        }
    }

    /// Of each hat with a feature, given its plain sum on a piece and that weighted by the shares.
    pub fn products(&self, sums: impl Fn(usize) -> [f64; 2]) -> impl Iterator<Item = f64> {
        let of_hat = move |hat: &Hat| hat.pieces().map(|(at, line)| dot(&line, &sums(at))).sum();
        self.hats.iter().map(of_hat)
    }

    /// Four sums of the hats, in which each hat has its `weights`.
    pub fn curves(&self, weights: impl Fn(usize) -> Four) -> ByPiece {
        let mut curves = self.zeros();
        for (index, hat) in self.hats.iter().enumerate() {
            let weights = weights(index);
            for (piece, line) in hat.pieces() {
                curves[piece] = [0, 1].map(|at| plus(curves[piece][at], line[at], weights));
            }
        }
        curves
    }

    /// Adds the values of `curves` in `rows` to `sums`.
    #[inline(always)]
    pub fn add_curves(&self, rows: Range<usize>, curves: &ByPiece, sums: &mut [Four]) {
        for (&(piece, share), sums) in self.places[rows].iter().zip(sums) {
            let [start, rise] = curves[piece];
            *sums = plus(*sums, 1.0, plus(start, share, rise));
        }
    }
}

impl Hat {
    fn new([left, middle, right]: [f64; 3], knots: &[f64]) -> Self {
        let height = |at: f64| ((at - left) / (middle - left)).min((right - at) / (right - middle));
        let [first, last] = [left, right].map(|end| knots.partition_point(|&knot| knot < end));
        let line = |ends: &[f64]| [height(ends[0]), height(ends[1]) - height(ends[0])];
        Self { first_piece: first, lines: knots[first..=last].windows(2).map(line).collect() }
    }

    fn pieces(&self) -> impl Iterator<Item = (usize, [f64; 2])> {
        (self.first_piece..).zip(self.lines.iter().copied())
    }
}

#[inline(always)]
fn plus(sums: Four, factor: f64, values: Four) -> Four {
    let at = |at: usize| sums[at] + factor * values[at];
    [at(0), at(1), at(2), at(3)]
}

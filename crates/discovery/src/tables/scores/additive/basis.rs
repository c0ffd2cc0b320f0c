//! The smooth functions of one column.

use causalkin_core::numerics::{Scale, SkippingCholesky, Tile, add_gram, vectorised};

/// The quantiles of the knots. The quartiles come first, so that they can be used alone.
const KNOTS: [f64; 7] = [0.5, 0.25, 0.75, 0.125, 0.875, 0.375, 0.625];
/// The raw terms: a constant, three powers, and a truncated cube at each knot.
const RAW: usize = 4 + KNOTS.len();
/// The raw terms of a line, a cubic, a coarse spline and a fine one.
const RAW_AT_DEPTH: [usize; 4] = [2, 4, 7, RAW];
/// A raw term that keeps less than this share of its squares adds nothing to the earlier ones.
const DEPENDENT: f64 = 1e-10;
/// A column with no more values than this has no density to speak of.
pub(in crate::tables::scores) const FEW_VALUES: usize = 24;

/// A weight for each raw term.
pub(super) type Curve = [f64; RAW];

/// Cubic splines of a column: centred, orthonormal, and ordered from plain to fine.
pub(super) struct Basis {
    /// The column in the units of its [`Scale`].
    pub values: Vec<f64>,
    pub terms: Vec<Curve>,
    /// How many of `terms` make a line, a cubic, a coarse spline and a fine one.
    pub depths: Vec<usize>,
    /// The mean square of `values` about their mean.
    pub variance: f64,
    /// Whether the values are so many and so seldom tied that they have a density.
    pub is_continuous: bool,
    knots: [f64; KNOTS.len()],
}

impl Basis {
    pub fn of(column: &[f64], scale: Scale) -> Self {
        let values: Vec<_> = column.iter().map(|&value| scale.apply(value)).collect();
        let mut sorted = values.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let knots = KNOTS.map(|share| {
            let place = share * (sorted.len() - 1) as f64;
            sorted[place.floor() as usize].midpoint(sorted[place.ceil() as usize])
        });
        let ties = sorted.chunk_by(|a, b| a == b).map(<[f64]>::len);
        let is_continuous =
            ties.clone().count() > FEW_VALUES && ties.max() <= Some(sorted.len() / 10);
        let (terms, depths) = (Vec::new(), Vec::new());
        let mut basis = Self { values, terms, depths, variance: 0.0, is_continuous, knots };
        basis.orthonormalise();
        basis
    }

    /// Adds `curve` at each of `values` to `out`.
    pub fn add_curve(&self, curve: &Curve, values: &[f64], out: &mut [f64]) {
        let is_cubic = curve[4..].iter().all(|&weight| weight == 0.0);
        vectorised(
            #[inline(always)]
            || {
                for (out, &x) in out.iter_mut().zip(values) {
                    *out += curve[0] + x * (curve[1] + x * (curve[2] + x * curve[3]));
                }
                for (knot, weight) in self.knots.iter().zip(&curve[4..]).filter(|_| !is_cubic) {
                    for (out, &x) in out.iter_mut().zip(values) {
                        let past = if x > *knot { x - knot } else { 0.0 };
                        *out += weight * past * past * past;
                    }
                }
            },
        );
    }

    /// The mean products of the raw terms, in a lower triangle.
    fn raw_products(&self) -> Vec<f64> {
        let (mut sums, mut tile) = (vec![0.0; RAW * RAW], Tile::new(RAW, Tile::ROWS));
        for block in self.values.chunks(Tile::ROWS) {
            for term in 0..RAW {
                let raw = |x: f64| match term.checked_sub(4) {
                    None => x.powi(term as i32),
                    Some(knot) => (x - self.knots[knot]).max(0.0).powi(3),
                };
                tile.column_mut(term).iter_mut().zip(block).for_each(|(out, &x)| *out = raw(x));
            }
            let columns = tile.columns(0..block.len());
            add_gram(&columns, &columns, &mut sums, RAW);
        }
        sums.iter().map(|sum| sum / self.values.len() as f64).collect()
    }

    fn orthonormalise(&mut self) {
        let products = self.raw_products();
        self.variance = products[RAW + 1] - products[RAW].powi(2);
        let mut factor = SkippingCholesky::default();
        for (term, row) in products.chunks(RAW).enumerate() {
            if factor.offer(term, |other| row[other], DEPENDENT * row[term]).is_some() && term > 0 {
                let weights = factor.basis_vector(factor.kept().len() - 1, RAW);
                self.terms.push(std::array::from_fn(|raw| weights[raw]));
            }
            if RAW_AT_DEPTH.contains(&(term + 1)) {
                self.depths.push(self.terms.len());
            }
        }
        self.depths.dedup();
    }
}

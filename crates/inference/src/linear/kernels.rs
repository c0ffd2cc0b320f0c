//! Vector loops over a few columns side by side, which hides the wait for memory.

use causalkin_core::numerics::{Scale, vectorised};
use pulp::{Simd, WithSimd};

/// How far one unit of a column moves its scaled value: a power of two, or 0 for a constant.
pub(crate) fn factor_of(scale: Scale) -> f64 {
    scale.mean_and_unit().map_or(0.0, |(_, unit)| unit.recip())
}

/// Finite values, and the `value · factor + shift` that [`Scale::apply`] makes of each.
#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    pub values: &'a [f64],
    factor: f64,
    shift: f64,
}

impl<'a> Column<'a> {
    /// Takes the two numbers out of `scale`, whose test for missing values would triple the work.
    pub fn new(values: &'a [f64], scale: Scale) -> Self {
        Self { values, factor: factor_of(scale), shift: scale.apply(0.0) }
    }

    /// The same scale for other values.
    pub fn with<'b>(self, values: &'b [f64]) -> Column<'b> {
        Column { values, factor: self.factor, shift: self.shift }
    }

    #[inline(always)]
    pub fn scaled(self, value: f64) -> f64 {
        value * self.factor + self.shift
    }

    /// Writes the scaled values in some rising `rows`, each times its entry of `factors`, to `out`.
    pub fn write_scaled(self, rows: &[usize], factors: &[f64], out: &mut [f64]) {
        vectorised(
            #[inline(always)]
            move || match *rows {
                [first, .., last] if last - first + 1 == rows.len() => {
                    let all = out.iter_mut().zip(factors).zip(&self.values[first..]);
                    all.for_each(move |((out, by), &value)| *out = self.scaled(value) * by);
                }
                _ => self.write_scattered(rows, factors, &mut out[..rows.len()]),
            },
        );
    }

    /// Four values are fetched one by one, and then scaled as a vector.
    #[inline(always)]
    fn write_scattered(self, rows: &[usize], factors: &[f64], out: &mut [f64]) {
        let ((rows, last_rows), (factors, last_factors)) =
            (rows.as_chunks::<4>(), factors.as_chunks::<4>());
        let (out, last_out) = out.as_chunks_mut::<4>();
        for ((out, &by), &[a, b, c, d]) in out.iter_mut().zip(factors).zip(rows) {
            let values = [self.values[a], self.values[b], self.values[c], self.values[d]];
            *out = std::array::from_fn(|at| self.scaled(values[at]) * by[at]);
        }
        for ((out, by), &row) in last_out.iter_mut().zip(last_factors).zip(last_rows) {
            *out = self.scaled(self.values[row]) * by;
        }
    }
}

/// A [`Column`]'s first whole vectors.
#[derive(Clone, Copy)]
struct Vectors<'a, S: Simd> {
    values: &'a [S::f64s],
    factor: S::f64s,
    shift: S::f64s,
}

impl<'a, S: Simd> Vectors<'a, S> {
    #[inline(always)]
    fn of<const N: usize>(simd: S, columns: [Column<'a>; N], steps: usize) -> [Self; N] {
        let zero = simd.splat_f64s(0.0);
        let mut all = [Self { values: &[], factor: zero, shift: zero }; N];
        for (vectors, column) in all.iter_mut().zip(columns) {
            vectors.values = &S::as_simd_f64s(column.values).0[..steps];
            (vectors.factor, vectors.shift) =
                (simd.splat_f64s(column.factor), simd.splat_f64s(column.shift));
        }
        all
    }

    #[inline(always)]
    fn at(&self, simd: S, step: usize) -> S::f64s {
        simd.mul_add_e_f64s(self.values[step], self.factor, self.shift)
    }
}

/// Adds each column times its slope to `sums`.
pub(super) struct AddMultiples<'a, const N: usize> {
    pub columns: [Column<'a>; N],
    pub slopes: [f64; N],
    pub sums: &'a mut [f64],
}

impl<const N: usize> WithSimd for AddMultiples<'_, N> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { columns, slopes, sums } = self;
        let (sums, rest) = S::as_mut_simd_f64s(sums);
        let (steps, done) = (sums.len(), sums.len() * S::F64_LANES);
        let vectors = Vectors::of(simd, columns, steps);
        for (step, out) in sums.iter_mut().enumerate() {
            let mut sum = *out;
            for (vectors, slope) in vectors.iter().zip(slopes) {
                sum = simd.mul_add_e_f64s(vectors.at(simd, step), simd.splat_f64s(slope), sum);
            }
            *out = sum;
        }
        for (column, slope) in columns.into_iter().zip(slopes) {
            for (sum, &value) in rest.iter_mut().zip(&column.values[done..]) {
                *sum += slope * column.scaled(value);
            }
        }
    }
}

/// Each column's product with `weights`.
pub(super) struct Products<'a, const N: usize> {
    pub columns: [Column<'a>; N],
    pub weights: &'a [f64],
}

impl<const N: usize> WithSimd for Products<'_, N> {
    type Output = [f64; N];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> [f64; N] {
        let (weights, rest) = S::as_simd_f64s(self.weights);
        let (steps, done) = (weights.len(), weights.len() * S::F64_LANES);
        let vectors = Vectors::of(simd, self.columns, steps);
        let mut sums = [simd.splat_f64s(0.0); N];
        for (step, &weights) in weights.iter().enumerate() {
            for (sum, vectors) in sums.iter_mut().zip(&vectors) {
                *sum = simd.mul_add_e_f64s(vectors.at(simd, step), weights, *sum);
            }
        }
        let mut products = [0.0; N];
        for ((product, sum), column) in products.iter_mut().zip(sums).zip(self.columns) {
            let last = rest.iter().zip(&column.values[done..]).map(|(w, &v)| w * column.scaled(v));
            *product = simd.reduce_sum_f64s(sum) + last.sum::<f64>();
        }
        products
    }
}

/// Copies these `rows` of each of `columns`, which are equally long, to the start of its `outputs`.
pub(super) fn gather<const N: usize>(
    columns: [&[f64]; N],
    rows: &[usize],
    outputs: [&mut [f64]; N],
) {
    let columns = columns.map(|column| &column[..columns[0].len()]);
    let outputs = outputs.map(|output| &mut output[..rows.len()]);
    for (position, &row) in rows.iter().enumerate() {
        for at in 0..N {
            outputs[at][position] = columns[at][row];
        }
    }
}

#[cfg(test)]
mod tests {
    use causalkin_core::numerics::Scale;

    use super::Column;

    #[test]
    fn a_column_scales_exactly_as_its_scale_does() {
        for unit in [0.0, 5e-324, 1e-300, 1e-9, 1.0, 7e15, 1e290] {
            for offset in [0.0, -0.25, 3.0, -1e9, 1e15] {
                let values = [-1.0, 0.25, 1.5].map(|value| (value + offset) * unit);
                let scale = Scale::of(&values);
                let column = Column::new(&values, scale);
                assert_eq!(values.map(|v| column.scaled(v)), values.map(|v| scale.apply(v)));
            }
        }
    }
}

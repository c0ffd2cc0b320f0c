//! Sums of products of columns, with vector instructions chosen at run time.
//!
//! The columns are few, long and contiguous, and often overlap, as lags of one signal do. A general
//! matrix product would first copy them, so they are multiplied where they lie.

use pulp::{Arch, Simd, WithSimd};

/// Runs `work` compiled for the widest vector instructions that this processor has.
///
/// Mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

/// The sum of the products of `a` and `b`, over the length of the shorter.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<4>(), b[..length].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..4 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

/// Adds `left[i] · right[j]` to `out[i * stride + j]`. All columns have the same length.
pub fn add_products(left: &[&[f64]], right: &[&[f64]], out: &mut [f64], stride: usize) {
    Arch::new().dispatch(Products { left, right, out, stride, lower: false });
}

/// As [`add_products`] for a symmetric result: only the entries with `j ≤ i` are meaningful.
pub fn add_gram(left: &[&[f64]], right: &[&[f64]], out: &mut [f64], stride: usize) {
    Arch::new().dispatch(Products { left, right, out, stride, lower: true });
}

struct Products<'a> {
    left: &'a [&'a [f64]],
    right: &'a [&'a [f64]],
    out: &'a mut [f64],
    stride: usize,
    lower: bool,
}

impl WithSimd for Products<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for i in (0..self.left.len()).step_by(3) {
            match self.left.len() - i {
                1 => self.band::<S, 1>(simd, i),
                2 => self.band::<S, 2>(simd, i),
                _ => self.band::<S, 3>(simd, i),
            }
        }
    }
}

impl Products<'_> {
    #[inline(always)]
    fn band<S: Simd, const I: usize>(&mut self, simd: S, i: usize) {
        let end = if self.lower { i + I } else { self.right.len() };
        for j in (0..end).step_by(4) {
            match end - j {
                1 => self.block::<S, I, 1>(simd, i, j),
                2 => self.block::<S, I, 2>(simd, i, j),
                3 => self.block::<S, I, 3>(simd, i, j),
                _ => self.block::<S, I, 4>(simd, i, j),
            }
        }
    }

    /// At 3 × 4 the sums and their operands exactly fill the sixteen registers of AVX2.
    #[inline(always)]
    fn block<S: Simd, const I: usize, const J: usize>(&mut self, simd: S, i: usize, j: usize) {
        let steps = self.left[i].len() / S::F64_LANES;
        let mut left: [&[S::f64s]; I] = [&[]; I];
        let mut right: [&[S::f64s]; J] = [&[]; J];
        for (vectors, column) in left.iter_mut().zip(&self.left[i..i + I]) {
            *vectors = &S::as_simd_f64s(column).0[..steps];
        }
        for (vectors, column) in right.iter_mut().zip(&self.right[j..j + J]) {
            *vectors = &S::as_simd_f64s(column).0[..steps];
        }
        let mut sums = [[simd.splat_f64s(0.0); J]; I];
        for step in 0..steps {
            for (b, right) in right.iter().enumerate() {
                for (sums, left) in sums.iter_mut().zip(&left) {
                    sums[b] = simd.mul_add_e_f64s(left[step], right[step], sums[b]);
                }
            }
        }
        let done = steps * S::F64_LANES;
        for (a, sums) in sums.iter().enumerate() {
            let rest = &self.left[i + a][done..];
            for (b, &sum) in sums.iter().enumerate() {
                let mut sum = simd.reduce_sum_f64s(sum);
                for (x, y) in rest.iter().zip(&self.right[j + b][done..]) {
                    sum += x * y;
                }
                self.out[(i + a) * self.stride + j + b] += sum;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{add_gram, add_products, dot};

    fn plain_dot(a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn the_kernels_match_plain_sums(
            values in prop::collection::vec(-1.0..1.0, 60), rows in 0..40_usize, width in 1..10_usize
        ) {
            let left: Vec<_> = (0..width).map(|i| &values[i..i + rows]).collect();
            let right: Vec<_> = (0..width).map(|j| &values[2 * j..2 * j + rows]).collect();
            let (mut full, mut lower) = (vec![1.0; width * width], vec![1.0; width * width]);
            add_products(&left, &right, &mut full, width);
            add_gram(&left, &right, &mut lower, width);
            for (i, j) in (0..width).flat_map(|i| (0..width).map(move |j| (i, j))) {
                let expected = plain_dot(left[i], right[j]);
                prop_assert!((dot(left[i], right[j]) - expected).abs() < 1e-12);
                prop_assert!((full[i * width + j] - 1.0 - expected).abs() < 1e-12);
                prop_assert!(j > i || lower[i * width + j] == full[i * width + j]);
            }
        }
    }
}

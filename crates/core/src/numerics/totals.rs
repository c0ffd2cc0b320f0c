//! Several sums and maxima of a column in one vectorised pass.

use super::vectorised;

/// As `f64::is_finite`, in a form that vectorises.
#[inline(always)]
pub fn finite(value: f64) -> bool {
    value.abs() < f64::INFINITY
}

/// 1 or 0, in a form that vectorises.
#[inline(always)]
pub fn one_if(condition: bool) -> f64 {
    if condition { 1.0 } else { 0.0 }
}

/// Over equally long pairs of slices, the sums of the first `SUMS` of `terms` and the largest of
/// each of the others. The slices are padded with NaN, for which the terms must change nothing.
#[inline(always)]
pub fn totals<'a, const SUMS: usize, const ALL: usize>(
    pairs: impl IntoIterator<Item = (&'a [f64], &'a [f64])>,
    terms: impl Fn(f64, f64) -> [f64; ALL],
) -> [f64; ALL] {
    // A lone total would wait for each addition. With more lanes, the widest totals no longer fit
    // the registers of AVX2.
    match ALL {
        1 => in_lanes::<SUMS, ALL, 16>(pairs, terms),
        _ => in_lanes::<SUMS, ALL, 4>(pairs, terms),
    }
}

/// Keeps independent running results, so that the compiler can use vector instructions.
#[inline(always)]
fn in_lanes<'a, const SUMS: usize, const ALL: usize, const LANES: usize>(
    pairs: impl IntoIterator<Item = (&'a [f64], &'a [f64])>,
    terms: impl Fn(f64, f64) -> [f64; ALL],
) -> [f64; ALL] {
    #[inline(always)]
    fn join(is_sum: bool, total: f64, term: f64) -> f64 {
        let larger = if term > total { term } else { total };
        if is_sum { total + term } else { larger }
    }
    let start = |k: usize| if k < SUMS { 0.0 } else { f64::NEG_INFINITY };
    let padded = |rest: &[f64]| std::array::from_fn(|i| rest.get(i).copied().unwrap_or(f64::NAN));
    let lanes = vectorised(
        #[inline(always)]
        || {
            let mut lanes: [[f64; LANES]; ALL] = std::array::from_fn(|k| [start(k); LANES]);
            for (a, b) in pairs {
                let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
                for (a, b) in [(a, b), (&[padded(a_rest)], &[padded(b_rest)])] {
                    for (a, b) in a.iter().zip(b) {
                        for lane in 0..LANES {
                            let terms = terms(a[lane], b[lane]);
                            for k in 0..ALL {
                                lanes[k][lane] = join(k < SUMS, lanes[k][lane], terms[k]);
                            }
                        }
                    }
                }
            }
            lanes
        },
    );
    std::array::from_fn(|k| lanes[k].iter().fold(start(k), |all, &lane| join(k < SUMS, all, lane)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{finite, totals};

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn totals_match_plain_loops(values in prop::collection::vec(-9..9_i32, 1..50), cut in 0..50_usize) {
            let values: Vec<_> = values.into_iter().map(f64::from).collect();
            let (head, tail) = values.split_at(cut % values.len());
            let terms = |a: f64, b: f64| [if finite(a) { a * b } else { 0.0 }, a];
            let squares = values.iter().map(|value| value * value).sum();
            let largest = values.iter().copied().fold(f64::MIN, f64::max);
            prop_assert_eq!(totals::<1, 2>([(head, head), (tail, tail)], terms), [squares, largest]);
            prop_assert_eq!(totals::<1, 1>([(head, head), (tail, tail)], |a, b| [terms(a, b)[0]]), [squares]);
        }
    }
}

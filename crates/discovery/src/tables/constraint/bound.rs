//! Proves that no subset of a pool separates two variables, without trying the subsets.
//!
//! Let `E` be the 2 × 2 covariance that the whole pool explains of `x` and `y`. A subset leaves
//! what the whole pool does plus some `D` with `0 ⪯ D ⪯ E`. Its partial correlation is beyond `τ`
//! if `±xy − τ·(λ·xx + yy / λ) / 2 > 0` for any `λ > 0`. That form, `Q`, is linear in the
//! covariance, and its least value over all such `D` is the negative eigenvalue of `Q·E`. Where the
//! bound is too weak, the members that explain the most are tried both in and out of the subset.

use causalkin_core::numerics::{Cholesky, dot, vectorised};

use super::correlations::{Correlations, Pair, RESOLVED, inverse_root};

/// The Cholesky factor of some members of the pool, weakest first, given those chosen so far.
#[derive(Default)]
struct Factor {
    /// Column after column, each with a place for every member. Those above the diagonal are unused.
    columns: Vec<f64>,
    /// The entries of `x` and `y` in each column.
    loads: Vec<[f64; 2]>,
    /// What the first 0, 1, 2, … members leave of the pair.
    left: Vec<Pair>,
    /// Room for a column that is being rotated.
    carried: Vec<f64>,
}

/// Whether the pair stays dependent given every subset of `pool`. It gives up, with false, when
/// `allowance` multiplications are used, and leaves the rest there.
pub(super) fn is_inseparable(
    matrix: &Correlations,
    pair: [usize; 2],
    pool: &[usize],
    allowance: &mut u64,
) -> bool {
    let Some(critical) = matrix.critical(pool.len()) else { return false };
    let mut members = strongest_first(matrix, pair, pool);
    members.reverse();
    let Some(whole) = Factor::of(matrix, &members, pair) else { return false };
    let mut deeper: Vec<_> = pool.iter().map(|_| Factor::default()).collect();
    spend(allowance, cost(pool.len())) && holds(&whole, &mut deeper, critical, allowance)
}

/// Roughly the multiplications that a proof starts with, on a pool of this size.
pub(super) fn cost(members: usize) -> u64 {
    (members as u64 + 4).pow(3) / 4
}

fn spend(allowance: &mut u64, work: u64) -> bool {
    allowance.checked_sub(work).map(|left| *allowance = left).is_some()
}

/// Takes the subsets by their last member, until one bound covers all that remain. `deeper` is room
/// for a factor for each member.
fn holds(factor: &Factor, deeper: &mut [Factor], critical: f64, allowance: &mut u64) -> bool {
    let before = factor.left[0];
    if !is_bounded(before, before, critical) {
        return false;
    }
    for (last, &after) in factor.left[1..].iter().enumerate().rev() {
        if is_bounded(before, after, critical) {
            break;
        }
        let size = last as u64 + 16;
        if !spend(allowance, 8 * size) {
            return false;
        }
        if !is_bounded(factor.pair_given(last), after, critical) {
            let (next, deeper) = deeper.split_at_mut(1);
            vectorised(
                #[inline(always)]
                || next[0].set_given(factor, last),
            );
            if !(spend(allowance, size * size) && holds(&next[0], deeper, critical, allowance)) {
                return false;
            }
        }
    }
    true
}

/// Whether the correlation is beyond `critical` for every subset of some conditions, which
/// together leave `after` of `before`.
fn is_bounded(before: Pair, after: Pair, critical: f64) -> bool {
    let explained =
        Pair { xx: before.xx - after.xx, xy: before.xy - after.xy, yy: before.yy - after.yy };
    let (sign, ratio) = (after.xy.signum(), (after.yy / after.xx).sqrt());
    let form = |of: Pair| sign * of.xy - critical * (ratio * of.xx + of.yy / ratio) / 2.0;
    let spread = (explained.xx * explained.yy - explained.xy * explained.xy).max(0.0);
    let trace = form(explained);
    let least = (trace - (trace * trace + (1.0 - critical * critical) * spread).sqrt()) / 2.0;
    after.xx > RESOLVED && after.yy > RESOLVED && form(after) + least > RESOLVED
}

/// The pool in the order of a forward selection for `x` and `y` together.
fn strongest_first(matrix: &Correlations, [x, y]: [usize; 2], pool: &[usize]) -> Vec<usize> {
    let column = |&z: &usize| (z, [1.0, matrix.row(x)[z], matrix.row(y)[z]], Vec::new());
    let mut left: Vec<(usize, [f64; 3], Vec<f64>)> = pool.iter().map(column).collect();
    let (mut order, mut pair) = (Vec::new(), Pair { xx: 1.0, xy: matrix.row(x)[y], yy: 1.0 });
    loop {
        let gain = |place: usize| {
            let [variance, with_x, with_y] = left[place].1;
            (with_x * with_x / pair.xx + with_y * with_y / pair.yy) / variance
        };
        let Some(best) = (0..left.len()).max_by(|&a, &b| gain(a).total_cmp(&gain(b))) else {
            return order;
        };
        let (chosen, [variance, with_x, with_y], factors) = left.swap_remove(best);
        let scale = inverse_root(variance);
        for (member, own, earlier) in &mut left {
            let shared: f64 = earlier.iter().zip(&factors).map(|(a, b)| a * b).sum();
            let factor = (matrix.row(chosen)[*member] - shared) * scale;
            let parts = [factor, with_x * scale, with_y * scale];
            own.iter_mut().zip(parts).for_each(|(own, part)| *own -= factor * part);
            earlier.push(factor);
        }
        pair = pair.given(with_x * scale, with_y * scale);
        order.push(chosen);
    }
}

impl Factor {
    /// `None` if the members leave too few digits of each other.
    fn of(matrix: &Correlations, members: &[usize], pair: [usize; 2]) -> Option<Self> {
        let (size, mut cholesky) = (members.len(), Cholesky::default());
        let coordinates = |cholesky: &Cholesky, node: usize| {
            let earlier = &members[..cholesky.size()];
            let mut line: Vec<_> = earlier.iter().map(|&other| matrix.row(node)[other]).collect();
            cholesky.to_coordinates(&mut line);
            line
        };
        let mut factor = Self { columns: vec![0.0; size * size], ..Self::default() };
        for (place, &member) in members.iter().enumerate() {
            let mut line = coordinates(&cholesky, member);
            let variance = Some(1.0 - dot(&line, &line)).filter(|&left| left > RESOLVED)?;
            cholesky.push(&line, variance);
            line.push(variance.sqrt());
            factor
                .columns
                .chunks_mut(size)
                .zip(line)
                .for_each(|(column, entry)| column[place] = entry);
        }
        let [of_x, of_y] = pair.map(|node| coordinates(&cholesky, node));
        factor.loads = of_x.into_iter().zip(of_y).map(Into::into).collect();
        factor.set_left(Pair { xx: 1.0, xy: matrix.row(pair[0])[pair[1]], yy: 1.0 });
        Some(factor)
    }

    #[inline(always)]
    fn set_left(&mut self, mut pair: Pair) {
        self.left.clear();
        self.left.push(pair);
        self.left.extend(self.loads.iter().map(|&[x, y]| {
            pair = pair.given(x, y);
            pair
        }));
    }

    /// What `member` alone leaves of the pair.
    fn pair_given(&self, member: usize) -> Pair {
        let line = self.columns[member..].iter().step_by(self.loads.len());
        let (mut variance, mut with_x, mut with_y) = (0.0, 0.0, 0.0);
        for (entry, [x, y]) in line.zip(&self.loads[..=member]) {
            variance += entry * entry;
            with_x += entry * x;
            with_y += entry * y;
        }
        let scale = inverse_root(variance);
        self.left[0].given(with_x * scale, with_y * scale)
    }

    /// Becomes the factor of the members of `parent` before `member`, given it. Givens rotations
    /// gather the member's line into one column, which is then dropped.
    #[inline(always)]
    fn set_given(&mut self, parent: &Self, member: usize) {
        let column = |place: usize| &parent.columns[place * parent.loads.len()..][..=member];
        self.columns.resize(member * member, 0.0);
        self.loads.resize(member, [0.0; 2]);
        self.carried.clear();
        self.carried.resize(member, 0.0);
        let (mut gathered, mut loads) = (column(member)[member], parent.loads[member]);
        let mut squares = gathered * gathered;
        for place in (0..member).rev() {
            let entry = column(place)[member];
            squares += entry * entry;
            let scale = squares.sqrt().recip();
            let (cos, sin) = (gathered * scale, entry * scale);
            let rotate = |old: f64, carried: &mut f64| {
                cos * old - sin * std::mem::replace(carried, sin * old + cos * *carried)
            };
            let lines = self.columns[place * member..][place..member].iter_mut();
            for ((new, &old), carried) in
                lines.zip(&column(place)[place..]).zip(&mut self.carried[place..])
            {
                *new = rotate(old, carried);
            }
            let [x, y] = parent.loads[place];
            self.loads[place] = [rotate(x, &mut loads[0]), rotate(y, &mut loads[1])];
            gathered = squares * scale;
        }
        self.set_left(parent.left[0].given(loads[0], loads[1]));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::{Factor, dot, is_bounded};
    use crate::tables::constraint::correlations::Pair;

    /// What two members leave of the pair, by Gram-Schmidt on their lines of the factor.
    fn given_both(factor: &Factor, members: [usize; 2]) -> Pair {
        let entry =
            |member, place| if place <= member { factor.columns[4 * place + member] } else { 0.0 };
        let [first, second] = members.map(|member| [0, 1, 2, 3].map(|place| entry(member, place)));
        let slope = dot(&first, &second) / dot(&first, &first);
        let rest = [0, 1, 2, 3].map(|place| second[place] - slope * first[place]);
        [first, rest].iter().fold(factor.left[0], |pair, line| {
            let with =
                |side: usize| line.iter().zip(&factor.loads).map(|(a, b)| a * b[side]).sum::<f64>();
            pair.given(with(0) / dot(line, line).sqrt(), with(1) / dot(line, line).sqrt())
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2_000) })]
        #[test]
        fn a_rotated_factor_leaves_what_plain_elimination_does(
            entries in prop::array::uniform32(-1.0..1.0_f64), member in 0..4_usize
        ) {
            let mut columns = entries[..16].to_vec();
            (0..4).for_each(|place| columns[5 * place] += 2.0);
            let loads = entries[16..24].as_chunks().0.to_vec();
            let (mut parent, mut child) = (Factor { columns, loads, ..Factor::default() }, Factor::default());
            parent.set_left(Pair { xx: 5.0, xy: 0.5, yy: 5.0 });
            child.set_given(&parent, member);
            let close = |a: Pair, b: Pair| (a.xx - b.xx).abs() + (a.xy - b.xy).abs() + (a.yy - b.yy).abs() < 1e-12;
            prop_assert!(close(child.left[0], parent.pair_given(member)));
            prop_assert!(close(child.left[member], parent.left[member + 1]));
            for other in 0..member {
                let mut grandchild = Factor::default();
                grandchild.set_given(&child, other);
                let plain = given_both(&parent, [other, member]);
                prop_assert!(close(child.pair_given(other), plain) && close(grandchild.left[0], plain));
            }
        }

        #[test]
        fn no_part_of_what_is_explained_breaks_the_bound(
            loads in prop::array::uniform4(-1.0..1.0_f64), xy in -0.9..0.9_f64, critical in 0.0..0.5_f64
        ) {
            let [x1, x2, y1, y2] = loads;
            let before = Pair { xx: 1.0 + x1 * x1 + x2 * x2, xy: xy + x1 * y1 + x2 * y2, yy: 1.0 + y1 * y1 + y2 * y2 };
            let is_proven = is_bounded(before, before.given(x1, y1).given(x2, y2), critical);
            for (sin, cos) in (0..100).map(|step| (f64::from(step) / 30.0).sin_cos()) {
                let part = before.given(cos * x1 + sin * x2, cos * y1 + sin * y2);
                prop_assert!(!is_proven || part.xy.abs() > critical * (part.xx * part.yy).sqrt());
            }
        }
    }
}

//! Least squares on the knots of broken lines, where each row touches only a few.

use causalkin_core::numerics::{dot, vectorised};

use super::broken_line::BrokenLine;

/// Constants can move freely between the functions, and this keeps the steps finite.
const DAMPING: f64 = 1e-9;

/// What each row asks of the sum of some lines: to move by `force / weight`.
pub(super) struct Pulls {
    pub weights: Vec<f64>,
    pub forces: Vec<f64>,
}

impl Pulls {
    /// Those of plain least squares.
    pub fn equal(forces: Vec<f64>) -> Self {
        Self { weights: vec![1.0; forces.len()], forces }
    }
}

/// The normal equations of a step.
pub(super) struct Newton {
    /// The upper triangle, row after row, each row of full width.
    curvature: Vec<f64>,
    descent: Vec<f64>,
}

impl Newton {
    /// For the knots of `lines`, one line after the other.
    pub fn new(lines: &[BrokenLine], pulls: &Pulls) -> Self {
        let size = lines.iter().map(|line| line.knots).sum();
        let mut newton = Self { curvature: vec![0.0; size * size], descent: vec![0.0; size] };
        let mut start = 0;
        for (at, line) in lines.iter().enumerate() {
            newton.add_line(line, start, pulls);
            let mut other_start = start + line.knots;
            for other in &lines[at + 1..] {
                newton.add_crossing([line, other], [start, other_start], &pulls.weights);
                other_start += other.knots;
            }
            start += line.knots;
        }
        newton
    }

    /// Asks with `weight` that the sum of `terms`, whose places rise, move by `wish`.
    pub fn add(&mut self, terms: &[(usize, f64)], weight: f64, wish: f64) {
        for (index, &(a, share)) in terms.iter().enumerate() {
            self.descent[a] += weight * share * wish;
            let row = &mut self.curvature[a * self.descent.len()..];
            terms[index..].iter().for_each(|&(b, other)| row[b] += weight * share * other);
        }
    }

    pub fn solve(mut self) -> Option<Vec<f64>> {
        vectorised(
            #[inline(always)]
            || self.eliminate(),
        );
        let (size, mut step) = (self.descent.len(), self.descent);
        for (at, row) in self.curvature.chunks(size).enumerate().rev() {
            step[at] = (step[at] - dot(&row[at + 1..], &step[at + 1..])) / row[at];
        }
        step.iter().all(|step| step.is_finite()).then_some(step)
    }

    fn add_line(&mut self, line: &BrokenLine, start: usize, pulls: &Pulls) {
        let mut pieces = vec![[0.0; 5]; line.knots - 1];
        let pulls = pulls.weights.iter().zip(&pulls.forces);
        for (&(piece, share), (&weight, &force)) in line.places.iter().zip(pulls) {
            let terms = [weight, force, weight * share, force * share, weight * share * share];
            pieces[piece].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
        let size = self.descent.len();
        for (knot, [weight, force, upper, upper_force, square]) in (start..).zip(pieces) {
            let diagonal = knot * (size + 1);
            self.curvature[diagonal] += weight - 2.0 * upper + square;
            self.curvature[diagonal + 1] += upper - square;
            self.curvature[diagonal + size + 1] += square;
            self.descent[knot] += force - upper_force;
            self.descent[knot + 1] += upper_force;
        }
    }

    fn add_crossing(&mut self, [a, b]: [&BrokenLine; 2], starts: [usize; 2], weights: &[f64]) {
        let size = self.descent.len();
        let block = &mut self.curvature[starts[0] * size + starts[1]..];
        for ((&(a, down), &(b, across)), weight) in a.places.iter().zip(&b.places).zip(weights) {
            for (row, weight) in [(a, weight - weight * down), (a + 1, weight * down)] {
                let pair = &mut block[row * size + b..][..2];
                pair[0] += weight - weight * across;
                pair[1] += weight * across;
            }
        }
    }

    /// Gaussian elimination. A knot of the first line meets few others of it, and the zeros that
    /// this leaves are skipped.
    #[inline(always)]
    fn eliminate(&mut self) {
        let size = self.descent.len();
        let ridges: Vec<_> =
            self.curvature.iter().step_by(size + 1).map(|own| DAMPING * own).collect();
        for (at, ridge) in ridges.into_iter().enumerate() {
            let (done, rest) = self.curvature.split_at_mut((at + 1) * size);
            let pivot = &mut done[at * size..];
            pivot[at] = pivot[at].max(0.0) + ridge;
            let unit = pivot[at].recip();
            for (below, row) in (at + 1..).zip(rest.chunks_exact_mut(size)) {
                let factor = pivot[below] * unit;
                if factor != 0.0 {
                    let entries = row[below..].iter_mut().zip(&pivot[below..]);
                    entries.for_each(|(entry, pivot)| *entry -= factor * pivot);
                    self.descent[below] -= factor * self.descent[at];
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::ordered::Ordered;
    use super::{BrokenLine, Newton, Pulls};

    #[test]
    fn a_step_leaves_no_pull_on_any_knot() {
        let wave = |rate: f64| (0..300).map(|row| (rate * f64::from(row * row)).sin()).collect();
        let [a, b, c, noise, forces]: [Vec<f64>; 5] = [1.0, 1.3, 1.7, 1.9, 2.3].map(wave);
        let lines = [(a, 12), (b, 4), (c, 8)]
            .map(|(column, pieces)| BrokenLine::new(&Ordered::new(&column), pieces).unwrap());
        let pulls = Pulls { weights: noise.iter().map(|value| value.exp()).collect(), forces };
        let step = Newton::new(&lines, &pulls).solve().unwrap();

        let (mut moved, mut heights) = (vec![0.0; 300], &step[..]);
        for line in &lines {
            line.add_to(&mut moved, heights.split_off(..line.knots).unwrap());
        }
        for line in &lines {
            let mut left = vec![0.0; line.knots];
            for (row, &(below, share)) in line.places.iter().enumerate() {
                let force = pulls.forces[row] - pulls.weights[row] * moved[row];
                left[below] += (1.0 - share) * force;
                left[below + 1] += share * force;
            }
            assert!(left.iter().all(|force| force.abs() < 1e-6), "{left:?}");
        }
    }
}

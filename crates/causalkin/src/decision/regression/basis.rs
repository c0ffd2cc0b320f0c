//! Least squares on terms that are added one at a time.

use causalkin_core::numerics::{Cholesky, dot};
use causalkin_core::{Result, Run};

use super::sample::Sample;
use super::term::{Factor, Term};

/// A term that keeps less than this share of its sum of squares follows from the earlier ones.
const REDUNDANT: f64 = 1e-11;

/// Terms of which none follows from the others, with the factor of their products.
#[derive(Clone, Default)]
pub struct Basis {
    pub terms: Vec<Term>,
    factor: Cholesky,
}

/// A term with what the factor needs to take it on.
#[derive(Clone)]
pub struct Addition {
    pub term: Term,
    coordinates: Vec<f64>,
    /// The sum of squares that the basis leaves of it.
    pub left: f64,
}

impl Basis {
    /// The intercept, the sample's clock and `lines`.
    pub fn of_lines(
        sample: &Sample,
        lines: impl Iterator<Item = Factor>,
        run: &Run,
    ) -> Result<Self> {
        let lines = sample.clock.into_iter().chain(lines);
        let terms: Vec<_> = [Term::default()].into_iter().chain(lines.map(Term::from)).collect();
        let mut basis = Self::default();
        basis.extend(sample, &terms, run)?;
        Ok(basis)
    }

    /// The first `size` terms, and then `additions` in the order in which they were made.
    pub fn rebuilt(&self, size: usize, additions: &[Addition]) -> Self {
        let mut basis = self.clone();
        basis.terms.truncate(size);
        basis.factor.truncate(size);
        additions.iter().for_each(|addition| basis.push(addition));
        basis
    }

    pub fn push(&mut self, addition: &Addition) {
        self.terms.push(addition.term);
        self.factor.push(&addition.coordinates, addition.left);
    }

    /// Adds each of `terms` that does not follow from those before it.
    pub fn extend(&mut self, sample: &Sample, terms: &[Term], run: &Run) -> Result<Vec<Addition>> {
        let (mut pool, mut added) = (Pool::new(self, sample, terms, run)?, Vec::new());
        for index in 0..terms.len() {
            run.check()?;
            if pool.left(index).is_some() {
                added.push(pool.take(index, self, &mut []));
            }
        }
        Ok(added)
    }

    /// Turns the products of a vector with the terms into the weights that fit it best.
    pub fn solve(&self, mut products: Vec<f64>) -> Vec<f64> {
        self.factor.solve(&mut products);
        products
    }
}

/// Terms that wait to join a basis. Taking one needs no pass over the rows.
pub struct Pool {
    /// `None` once taken.
    waiting: Vec<Option<Addition>>,
    products: Vec<f64>,
    /// The size that the basis had at first.
    old: usize,
}

impl Pool {
    pub fn new(basis: &Basis, sample: &Sample, terms: &[Term], run: &Run) -> Result<Self> {
        let old = basis.terms.len();
        if terms.is_empty() {
            return Ok(Self { waiting: Vec::new(), products: Vec::new(), old });
        }
        let products = sample.products(&basis.terms, terms, run)?;
        let rows = products.chunks(old + terms.len()).zip(terms).enumerate();
        let waiting = rows.map(|(index, (row, &term))| {
            let mut coordinates = row[..old].to_vec();
            basis.factor.to_coordinates(&mut coordinates);
            let left = row[old + index] - dot(&coordinates, &coordinates);
            Some(Addition { term, coordinates, left })
        });
        Ok(Self { waiting: waiting.collect(), products, old })
    }

    /// The sum of squares that the basis leaves of a term, unless it was taken or adds nothing.
    pub fn left(&self, index: usize) -> Option<f64> {
        let left = self.waiting[index].as_ref()?.left;
        (left > REDUNDANT * self.product(index, index)).then_some(left)
    }

    /// Moves a waiting term into `basis`. Each of `overlaps` holds the products of the pool's terms
    /// with a residual, and is kept up to date.
    pub fn take(&mut self, index: usize, basis: &mut Basis, overlaps: &mut [Vec<f64>]) -> Addition {
        let taken = self.waiting[index].take().expect("only a waiting term has anything left");
        let length = taken.left.sqrt();
        for other in 0..self.waiting.len() {
            let product = self.product(index, other);
            let Some(waiting) = &mut self.waiting[other] else { continue };
            let share = (product - dot(&taken.coordinates, &waiting.coordinates)) / length;
            waiting.coordinates.push(share);
            waiting.left -= share * share;
            overlaps.iter_mut().for_each(|it| it[other] -= share * it[index] / length);
        }
        basis.push(&taken);
        taken
    }

    fn product(&self, a: usize, b: usize) -> f64 {
        self.products[a.max(b) * (self.old + self.waiting.len()) + self.old + a.min(b)]
    }
}

//! Forward selection from the dictionary, by orthogonal least squares.

use causalkin_core::numerics::{dot, vectorised};
use causalkin_core::{Result, Run};

use super::dictionary::Dictionary;
use super::residuals::fitted;
use super::sample::Sample;
use super::solve::{Loss, ROUNDING};
use super::sweep::Sweep;
use super::term::Product;

const MOST_TERMS: usize = 60;
/// The search ends after this many best candidates have turned out to fit only a few wild rows.
const MOST_REJECTIONS: usize = 10;

/// The terms worth adding to `terms`, which have been fitted with these `weights`.
///
/// A term must lower the deviance by `ln rows + 2 ln candidates`, the extended BIC.
pub(super) fn select(
    terms: &[Product],
    weights: &[f64],
    dictionary: &Dictionary,
    sample: &Sample,
    loss: Loss,
    run: &Run,
) -> Result<Vec<Product>> {
    let mut search = Search::new(dictionary, sample, fitted(terms, weights, sample), loss);
    search.start_with(terms, run)?;
    let price = (sample.rows() as f64).ln() + 2.0 * (dictionary.candidates.len() as f64).ln();
    let most = MOST_TERMS.min(sample.rows().saturating_sub(terms.len()) / 5);
    let (mut chosen, mut rejections) = (Vec::new(), 0);
    while chosen.len() < most
        && rejections < MOST_REJECTIONS
        && let Some(best) = search.best(price)
    {
        run.check()?;
        let term = dictionary.product(dictionary.candidates[best]);
        search.left[best] = 0.0;
        match search.direction_of(&term).filter(|direction| search.is_robust(direction, price)) {
            Some(direction) => {
                search.take(direction, run)?;
                chosen.push(term);
            }
            None => rejections += 1,
        }
    }
    Ok(chosen)
}

/// Every column here is multiplied by the sweep's roots, which makes a logistic fit one of least
/// squares.
struct Search<'a> {
    sweep: Sweep<'a>,
    loss: Loss,
    /// Orthonormal columns that span the terms taken.
    basis: Vec<Vec<f64>>,
    residuals: Vec<f64>,
    leverages: Vec<f64>,
    /// For each candidate: its sum of squares, what the basis leaves of that, and its product with
    /// the residuals.
    squares: Vec<f64>,
    left: Vec<f64>,
    overlaps: Vec<f64>,
}

impl<'a> Search<'a> {
    fn new(dictionary: &'a Dictionary, sample: &'a Sample, fitted: Vec<f64>, loss: Loss) -> Self {
        let (mut residuals, mut roots) = (fitted, vec![1.0; sample.rows()]);
        for ((entry, root), &target) in residuals.iter_mut().zip(&mut roots).zip(&*sample.target) {
            let (_, residual, weight) = loss.at(sample.units.reduce(target), *entry);
            (*entry, *root) = (residual / weight.sqrt(), weight.sqrt());
        }
        let (sweep, leverages) = (Sweep { dictionary, sample, roots }, vec![0.0; sample.rows()]);
        let (basis, squares, left, overlaps) = Default::default();
        Self { sweep, loss, basis, residuals, leverages, squares, left, overlaps }
    }

    /// Takes all of `terms`, and only then looks at the candidates.
    fn start_with(&mut self, terms: &[Product], run: &Run) -> Result<()> {
        for term in terms {
            run.check()?;
            if let Some(direction) = self.direction_of(term) {
                self.extend_basis(direction);
            }
        }
        self.squares = self.sweep.squares(run)?;
        self.left = self.squares.clone();
        let columns = self.basis.iter().chain([&self.residuals]).map(Vec::as_slice);
        let mut sums = self.sweep.products(&Vec::from_iter(columns), run)?;
        self.overlaps = sums.split_off(sums.len() - self.left.len());
        for shares in sums.chunks(self.left.len()) {
            self.left.iter_mut().zip(shares).for_each(|(left, share)| *left -= share * share);
        }
        Ok(())
    }

    /// The unit vector of what `term` adds to the basis, if it adds anything.
    fn direction_of(&self, term: &Product) -> Option<Vec<f64>> {
        let Sweep { sample, roots, .. } = &self.sweep;
        let mut column = vec![0.0; sample.rows()];
        term.fill(&sample.causes, 0, &mut column);
        column.iter_mut().zip(roots).for_each(|(value, root)| *value *= root);
        let whole = dot(&column, &column);
        self.basis.iter().for_each(|base| _ = remove(&mut column, base));
        let left = dot(&column, &column);
        let shrink = left.sqrt().recip();
        (left > 1e-13 * whole).then(|| column.into_iter().map(|value| value * shrink).collect())
    }

    fn take(&mut self, direction: Vec<f64>, run: &Run) -> Result<()> {
        let shares = self.sweep.products(&[&direction], run)?;
        let explained = self.extend_basis(direction);
        for (index, share) in shares.into_iter().enumerate() {
            self.left[index] -= share * share;
            self.overlaps[index] -= explained * share;
        }
        Ok(())
    }

    /// Returns the length of what `direction` explains.
    fn extend_basis(&mut self, direction: Vec<f64>) -> f64 {
        let explained = remove(&mut self.residuals, &direction);
        self.leverages.iter_mut().zip(&direction).for_each(|(leverage, d)| *leverage += d * d);
        self.basis.push(direction);
        explained
    }

    /// The candidate that explains most, if that is worth the `price`.
    fn best(&self, price: f64) -> Option<usize> {
        let usable = (0..self.left.len()).filter(|&i| self.left[i] > 1e-9 * self.squares[i]);
        let gains = usable.map(|index| (index, self.overlaps[index].powi(2) / self.left[index]));
        let (best, gain) = gains.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (rows, unexplained) = (self.residuals.len(), dot(&self.residuals, &self.residuals));
        let least = match self.loss {
            Loss::Logistic => price,
            // The floor keeps an exact fit from going on to explain its rounding.
            Loss::Squares => {
                let share = -(-price / (rows - self.basis.len()) as f64).exp_m1();
                (share * unexplained).max(ROUNDING * rows as f64)
            }
        };
        (gain > least).then_some(best)
    }

    /// Whether the gain stands when each row has its own variance, judged without that row.
    fn is_robust(&self, direction: &[f64], price: f64) -> bool {
        let explained = dot(direction, &self.residuals);
        let rows = direction.iter().zip(&self.residuals).zip(&self.leverages);
        let spread = rows.map(|((d, residual), leverage)| {
            (d * (residual - explained * d) / (1.0 - leverage - d * d).max(1e-9)).powi(2)
        });
        explained * explained > price / 2.0 * spread.sum::<f64>()
    }
}

/// Takes the part along the unit vector `base` out of `column`, and returns its length.
fn remove(column: &mut [f64], base: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let length = dot(column, base);
            column.iter_mut().zip(base).for_each(|(value, base)| *value -= length * base);
            length
        },
    )
}

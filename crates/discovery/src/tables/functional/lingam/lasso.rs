//! The exact lasso path on a Gram matrix, by least angle regression with drops.
//!
//! Efron, Hastie, Johnstone and Tibshirani (2004), Annals of Statistics 32(2).

use causalkin_core::numerics::SkippingCholesky;

/// The path is followed until it holds this many more columns than could win. Only a run of that
/// many drops could lead back to a better knot.
const OVERSHOOT: f64 = 8.0;

/// The columns that are not 0 at the best knot of the adaptive lasso's path.
///
/// `full` are the least-squares coefficients, which weight the penalty. A knot is charged its
/// residual squares beyond those of the full fit, plus `price` for each column.
pub(super) fn select(gram: impl Fn(usize, usize) -> f64, full: &[f64], price: f64) -> Vec<usize> {
    let weighted = |a: usize, b: usize| gram(a, b) * (full[a] * full[b]);
    let mut path = Path::new(full.len(), weighted);
    let (mut least, mut best) = (path.excess(), Vec::new());
    // Each column enters about once. The bound only ends a cycle of rounding errors.
    for _ in 0..8 * full.len() {
        let is_hopeless = (path.active.len() as f64 - OVERSHOOT) * price > least;
        if is_hopeless || path.level <= 0.0 {
            break;
        }
        path.advance();
        let support: Vec<_> = path.support().collect();
        let charge = path.excess() + price * support.len() as f64;
        if charge < least {
            (least, best) = (charge, support);
        }
    }
    best
}

/// A point on the path, for columns scaled so that every least-squares coefficient is 1.
struct Path<G> {
    gram: G,
    coefficients: Vec<f64>,
    /// Each column's product with the residuals.
    pulls: Vec<f64>,
    /// The size of the pull that all active columns share.
    level: f64,
    /// Each with its row of the Gram matrix.
    active: Vec<(usize, Vec<f64>)>,
    /// Whether a column has yet to enter. One that the active columns fix never does.
    waiting: Vec<bool>,
    factor: SkippingCholesky,
}

impl<G: Fn(usize, usize) -> f64> Path<G> {
    fn new(size: usize, gram: G) -> Self {
        let pulls: Vec<f64> = (0..size).map(|a| (0..size).map(|b| gram(a, b)).sum()).collect();
        let level = pulls.iter().fold(0.0, |level, pull| pull.abs().max(level));
        let (coefficients, waiting) = (vec![0.0; size], vec![true; size]);
        let (active, factor) = Default::default();
        Self { gram, coefficients, pulls, level, active, waiting, factor }
    }

    fn support(&self) -> impl Iterator<Item = usize> {
        (0..self.pulls.len()).filter(|&column| self.coefficients[column] != 0.0)
    }

    fn excess(&self) -> f64 {
        self.coefficients.iter().zip(&self.pulls).map(|(now, pull)| (1.0 - now) * pull).sum()
    }

    /// Moves to the next knot, where a column enters or leaves or the path ends.
    fn advance(&mut self) {
        let mut direction: Vec<_> =
            self.active.iter().map(|(column, _)| self.pulls[*column].signum()).collect();
        self.factor.factor().solve(&mut direction);
        let mut rates = vec![0.0; self.pulls.len()];
        for ((_, row), speed) in self.active.iter().zip(&direction) {
            rates.iter_mut().zip(row).for_each(|(rate, product)| *rate += speed * product);
        }
        let (step, column) = self.next_knot(&direction, &rates);
        self.level -= step;
        self.pulls.iter_mut().zip(rates).for_each(|(pull, rate)| *pull -= step * rate);
        for ((column, _), speed) in self.active.iter().zip(direction) {
            self.coefficients[*column] += step * speed;
        }
        match column {
            Some(column) if self.waiting[column] => {
                self.enter(column, (0..self.pulls.len()).map(|b| (self.gram)(column, b)).collect());
            }
            Some(column) => self.leave(column),
            None => {}
        }
    }

    fn next_knot(&self, direction: &[f64], rates: &[f64]) -> (f64, Option<usize>) {
        let waiting = (0..rates.len()).filter(|&column| self.waiting[column]);
        let entries = waiting.flat_map(|column| {
            [1.0, -1.0].into_iter().filter_map(move |sign| {
                let (gap, closing) =
                    (self.level - sign * self.pulls[column], 1.0 - sign * rates[column]);
                (closing > 0.0).then(|| (gap.max(0.0) / closing, column))
            })
        });
        let zero =
            |(&(column, _), speed): (&(usize, _), _)| (-self.coefficients[column] / speed, column);
        let exits = self.active.iter().zip(direction.iter().copied()).map(zero);
        let sooner = |first: (f64, _), (step, column): (f64, usize)| {
            if step < first.0 { (step, Some(column)) } else { first }
        };
        entries.chain(exits.filter(|exit| exit.0 > 0.0)).fold((self.level, None), sooner)
    }

    fn enter(&mut self, column: usize, row: Vec<f64>) {
        self.waiting[column] = false;
        if self.factor.offer(column, |other| row[other], f64::EPSILON * row[column]).is_some() {
            self.active.push((column, row));
        }
    }

    fn leave(&mut self, column: usize) {
        let place = self.active.iter().take_while(|(other, _)| *other != column).count();
        self.factor.truncate(place);
        for (later, row) in self.active.split_off(place).into_iter().skip(1) {
            self.enter(later, row);
        }
        (self.coefficients[column], self.waiting[column]) = (0.0, true);
    }
}

#[cfg(test)]
mod tests {
    use causalkin_core::numerics::dot;
    use causalkin_core::random_stream;
    use rand::RngExt;

    use super::Path;

    #[test]
    fn every_knot_solves_the_lasso_and_the_last_is_least_squares() {
        let mut drops = 0;
        for seed in 0..50 {
            let mut random = random_stream(seed, 0);
            let mut column = || (0..10).map(|_| random.random_range(-0.5..1.0)).collect();
            let columns: Vec<Vec<f64>> = (0..8).map(|_| column()).collect();
            let gram =
                |a: usize, b: usize| dot(&columns[a], &columns[b]) * [1.0, -1.0][(a + b) % 2];
            let mut path = Path::new(8, gram);
            while path.level > 0.0 {
                let before = path.active.len();
                path.advance();
                drops += usize::from(path.active.len() < before);
                for (a, &own) in path.coefficients.iter().enumerate() {
                    let pull: f64 = (0..8).map(|b| gram(a, b) * (1.0 - path.coefficients[b])).sum();
                    assert!(pull.abs() < path.level + 1e-9);
                    assert!(own == 0.0 || (pull - path.level * own.signum()).abs() < 1e-9);
                }
            }
            assert!(path.coefficients.iter().all(|own| (own - 1.0).abs() < 1e-7));
        }
        assert!(drops > 5, "{drops}");
    }
}

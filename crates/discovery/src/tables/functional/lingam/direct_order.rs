//! DirectLiNGAM's order: take the variable that looks least like an effect, regress it out, repeat.
//!
//! A candidate's penalty is a sum of squares over the others, so it is given up once its partial
//! sum exceeds a finished one. Each starts with the partners that cost it most in the last step,
//! and most fall at the first. The winner is the one that summing everything would give.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use causalkin_core::numerics::{dot, vectorised};
use causalkin_core::{Result, Run};

use super::contrast::negentropy;
use super::design::reciprocal;
use super::equation::FIXED;
use super::solve::Order;
use crate::tables::functional::precedence::{Precedence, Side};
use crate::tables::stopping::in_steps;

/// The rough cost of a pair's margin, in multiplications for each row.
const PAIR_COST: usize = 60;
/// A pair that is yet to be compared is guessed to cost this, times its squared correlation.
const TYPICAL_LOSS: f64 = 0.05;
/// A variable changes beyond recognition when one that correlates this much is regressed out.
const TOUCHED: f64 = 0.1;

/// Orders `columns`, which are standardised variables or what a regression leaves of them.
pub(super) fn search(columns: Vec<Vec<f64>>, precedence: &Precedence, run: &Run) -> Result<Order> {
    let (total, mut placed) = (columns.len(), Vec::new());
    let mut search = Search::new(columns);
    let finished = in_steps(total, run, || {
        let eligible = precedence.eligible(&search.remaining, Side::Causes);
        let root = search.next_root(&eligible, run)?;
        placed.push(root);
        search.remove(root, run)
    })?;
    Ok(Order { placed, finished })
}

/// What is left of a variable: mean 0 and variance 1, or all 0.
#[derive(Default)]
struct Column {
    values: Vec<f64>,
    /// The share of its first variance that it had before it was scaled up.
    share: f64,
    negentropy: OnceLock<f64>,
}

impl Column {
    fn new(mut values: Vec<f64>, share_before: f64) -> Self {
        vectorised(
            #[inline(always)]
            || {
                let variance = dot(&values, &values) / values.len() as f64;
                let share = share_before * variance;
                let unit = if share > FIXED { reciprocal(variance.sqrt()) } else { 0.0 };
                values.iter_mut().for_each(|value| *value *= unit);
                Self { values, share, negentropy: OnceLock::new() }
            },
        )
    }

    fn correlation(&self, other: &Self) -> f64 {
        vectorised(
            #[inline(always)]
            || dot(&self.values, &other.values) / self.values.len() as f64,
        )
    }

    /// The log-likelihood of `self → other` less that of the opposite, for each row.
    fn margin(&self, other: &Self) -> f64 {
        let r = self.correlation(other);
        let unexplained = (1.0 - r) * (1.0 + r);
        if unexplained.min(self.share).min(other.share) <= FIXED {
            return 0.0;
        }
        let unit = unexplained.sqrt().recip();
        let as_cause = |cause: &Self, effect: &Self| {
            let (cause, own) = (&cause.values, &cause.negentropy);
            own.get_or_init(|| negentropy(cause, cause, [1.0, 0.0]))
                + negentropy(&effect.values, cause, [unit, -r * unit])
        };
        as_cause(self, other) - as_cause(other, self)
    }
}

struct Search {
    columns: Vec<Column>,
    remaining: Vec<usize>,
    /// The latest margin of each variable over each other, or a guess. It only steers the work.
    hints: Vec<Vec<f64>>,
}

impl Search {
    fn new(columns: Vec<Vec<f64>>) -> Self {
        let size = columns.len();
        let columns = columns.into_iter().map(|values| Column::new(values, 1.0)).collect();
        Self { columns, remaining: (0..size).collect(), hints: vec![vec![f64::NAN; size]; size] }
    }

    fn rows(&self) -> usize {
        self.columns[self.remaining[0]].values.len()
    }

    fn next_root(&mut self, eligible: &[usize], run: &Run) -> Result<usize> {
        if let &[only] = eligible {
            return Ok(only);
        }
        self.guess_missing_hints(eligible, run)?;
        let margins = (0..eligible.len().pow(2)).map(|_| OnceLock::new()).collect();
        let contest = Contest { search: self, eligible, margins, run };
        let (winner, margins) = (contest.winner()?, contest.margins);
        for (at, margin) in margins.into_iter().enumerate() {
            let (a, b) = (eligible[at / eligible.len()], eligible[at % eligible.len()]);
            if let Some(margin) = margin.into_inner() {
                (self.hints[a][b], self.hints[b][a]) = (margin, -margin);
            }
        }
        Ok(eligible[winner])
    }

    fn guess_missing_hints(&mut self, eligible: &[usize], run: &Run) -> Result<()> {
        let pairs = eligible.iter().enumerate();
        let pairs = pairs.flat_map(|(at, &a)| eligible[..at].iter().map(move |&b| (a, b)));
        let missing: Vec<_> = pairs.filter(|&(a, b)| self.hints[a][b].is_nan()).collect();
        let batches: Vec<_> = missing.chunks(eligible.len()).collect();
        let guess = |&(a, b): &(usize, usize)| {
            -TYPICAL_LOSS * self.columns[a].correlation(&self.columns[b]).powi(2)
        };
        let guess_all = |batch: usize| Ok(batches[batch].iter().map(guess).collect::<Vec<_>>());
        let guesses = run.map(None, batches.len(), missing.len() * self.rows(), guess_all)?;
        for (&(a, b), guess) in missing.iter().zip(guesses.concat()) {
            (self.hints[a][b], self.hints[b][a]) = (guess, guess);
        }
        Ok(())
    }

    /// Regresses `root` out of the others.
    fn remove(&mut self, root: usize, run: &Run) -> Result<()> {
        let cost = 8 * self.remaining.len() * self.rows();
        self.remaining.retain(|&other| other != root);
        let root = std::mem::take(&mut self.columns[root]);
        let others = self.columns.iter_mut().enumerate();
        let others = others.filter(|(at, _)| self.remaining.binary_search(at).is_ok());
        let correlations =
            run.map_mut(None, &mut Vec::from_iter(others), cost, |_, (_, other)| {
                let (r, mut values) = (root.correlation(other), std::mem::take(&mut other.values));
                values.iter_mut().zip(&root.values).for_each(|(value, root)| *value -= r * root);
                **other = Column::new(values, other.share);
                Ok(r)
            })?;
        for (&touched, _) in self.remaining.iter().zip(correlations).filter(|r| r.1.abs() > TOUCHED)
        {
            self.hints[touched].fill(f64::NAN);
            self.hints.iter_mut().for_each(|row| row[touched] = f64::NAN);
        }
        Ok(())
    }
}

/// One step. Candidates are positions in `eligible`.
struct Contest<'a> {
    search: &'a Search,
    eligible: &'a [usize],
    /// Of each candidate over each later one.
    margins: Vec<OnceLock<f64>>,
    run: &'a Run,
}

impl Contest<'_> {
    fn winner(&self) -> Result<usize> {
        let (size, run) = (self.eligible.len(), self.run);
        let cost = size * self.search.rows() * PAIR_COST;
        let openings = run.map(None, size, cost, |candidate| Ok(self.opening(candidate)))?;
        let mut ranking: Vec<_> = (0..size).collect();
        ranking.sort_by(|&a, &b| openings[a].0.total_cmp(&openings[b].0));
        let favourite = run.map(None, size, cost, |other| Ok(self.loss(ranking[0], other)))?;
        // The bits of numbers that are not negative sort as the numbers do.
        let least = AtomicU64::new(favourite.iter().sum::<f64>().to_bits());
        let penalties = run.map(None, size, cost, |rank| {
            self.penalty(ranking[rank], &openings[ranking[rank]].1, &least)
        })?;
        let by_penalty =
            |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        Ok(penalties.into_iter().zip(ranking).min_by(by_penalty).map_or(0, |best| best.1))
    }

    /// A forecast of the penalty after one comparison, and the partners, the most harmful first.
    fn opening(&self, candidate: usize) -> (f64, Vec<usize>) {
        let hints = &self.search.hints[self.eligible[candidate]];
        let hint = |other: usize| hints[self.eligible[other]];
        let mut partners: Vec<_> = (0..self.eligible.len()).filter(|&at| at != candidate).collect();
        partners.sort_unstable_by(|&a, &b| hint(a).total_cmp(&hint(b)));
        let rest: f64 = partners[1..].iter().map(|&other| hint(other).min(0.0).powi(2)).sum();
        (self.loss(candidate, partners[0]) + rest, partners)
    }

    /// The candidate's penalty, or infinity once it is sure to exceed the `least` so far.
    fn penalty(&self, candidate: usize, partners: &[usize], least: &AtomicU64) -> Result<f64> {
        let mut partial = 0.0;
        for &other in partners {
            partial += self.loss(candidate, other);
            if partial > f64::from_bits(least.load(Relaxed)) * (1.0 + 1e-9) {
                return Ok(f64::INFINITY);
            }
            self.run.check()?;
        }
        // The hints depend on the threads' timing, so the sum that counts has a fixed order.
        let penalty: f64 = (0..self.eligible.len()).map(|other| self.loss(candidate, other)).sum();
        least.fetch_min(penalty.to_bits(), Relaxed);
        Ok(penalty)
    }

    fn loss(&self, candidate: usize, other: usize) -> f64 {
        if candidate == other {
            return 0.0;
        }
        let (first, second) = (candidate.min(other), candidate.max(other));
        let [a, b] = [first, second].map(|at| &self.search.columns[self.eligible[at]]);
        let margin =
            *self.margins[first * self.eligible.len() + second].get_or_init(|| a.margin(b));
        (if candidate == first { margin } else { -margin }).min(0.0).powi(2)
    }
}

#[cfg(test)]
mod tests {
    use causalkin_core::{Control, random_stream};
    use rand::RngExt;

    use super::Search;

    #[test]
    fn giving_up_early_picks_the_root_that_the_full_sums_pick() {
        let run = Control::default().start().unwrap();
        for seed in 0..5 {
            let (mut random, mut columns) = (random_stream(seed, 0), Vec::<Vec<f64>>::new());
            for node in 0..15 {
                let parent = columns.get(random.random_range(0..=2 * node)).cloned();
                let parent = parent.unwrap_or(vec![0.0; 200]).into_iter();
                columns.push(parent.map(|value| value + random.random_range(-1.0..1.0)).collect());
            }
            let mut search = Search::new(columns);
            while let left @ [_, ..] = &search.remaining.clone()[..] {
                let loss =
                    |a: usize, b: usize| search.columns[a].margin(&search.columns[b]).min(0.0);
                let penalty = |a| left.iter().map(|&b| loss(a, b).powi(2)).sum::<f64>();
                let plain = left.iter().copied().min_by(|&a, &b| penalty(a).total_cmp(&penalty(b)));
                let root = search.next_root(left, &run).unwrap();
                assert_eq!(Some(root), plain);
                search.remove(root, &run).unwrap();
            }
        }
    }
}

//! Gradient boosting.

use causalkin_core::{Error, Random, Result, Run};
use nalgebra::DMatrix;
use rand::seq::SliceRandom;

use super::bins::Bins;
use super::forest::{Forest, check_trees, halves};
use super::sample::Sample;
use super::tally::Tally;
use super::tree::{Growth, Task, Tree};
use crate::linear::logit;
use crate::slices::{is_binary, mean, pick};
use crate::{Learner, LinkFunction, Predictor};

/// The rows held out are scored after this many trees, which is an even number.
const ROUND: usize = 10;
/// Boosting ends after this many rounds without a better score on the rows held out.
const PATIENCE: usize = 3;
/// One row in this many is held out.
const HELD_OUT: usize = 10;
/// Fewer rows than this could not tell when to stop, so none is held out and few trees are grown.
const FEWEST_HELD_OUT: usize = 10;
const TREES_UNCHECKED: usize = 30;
/// A split tries at least so many columns, or a narrow table's confounder would often be passed over.
const FEW_COLUMNS: usize = 8;
const MIN_LEAF: usize = 5;
/// Added to each row's curvature, so that a few surprising rows cannot fling a leaf's log-odds away.
const DAMPING: f64 = 0.05;

/// Gradient-boosted trees, which stop growing when a tenth of the rows, held out, gain no more.
///
/// The loss is logistic for a `y` of 0 and 1, and otherwise squared. Each tree learns from a random
/// half of the rows, and each split draws just over half of the columns, and at least 8. It learns on one thread.
/// Friedman (2001), The Annals of Statistics 29.
///
/// ```
/// # use causalkin_inference::{Boosting, EffectEstimator, Study, XLearner};
/// # let laps = causalkin_inference::example_table()?;
/// let effect = XLearner::new(Boosting::new()).fit(&Study::new(&laps, "boost", "energy"))?;
/// assert!((effect.estimate - 2.0).abs() < 0.3);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Boosting {
    trees: usize,
    max_depth: usize,
    learning_rate: f64,
}

impl Default for Boosting {
    fn default() -> Self {
        Self { trees: 500, max_depth: 4, learning_rate: 0.1 }
    }
}

impl Boosting {
    /// Up to 500 trees of depth 4.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most trees, rounded up to a multiple of 10. Default 500; range 1 to 20,000.
    #[must_use]
    pub fn trees(self, trees: usize) -> Self {
        Self { trees, ..self }
    }

    /// The most splits on the way to a leaf. Default 4; range 1 to 16.
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// The share of each tree's step that is taken. Default 0.1; range (0, 1].
    #[must_use]
    pub fn learning_rate(self, learning_rate: f64) -> Self {
        Self { learning_rate, ..self }
    }

    fn check(&self) -> Result<()> {
        let Self { trees, max_depth, learning_rate: rate } = *self;
        check_trees(trees, 1)?;
        let is_valid = (1..=16).contains(&max_depth);
        Error::check_setting(is_valid, "max_depth", max_depth, "from 1 to 16")?;
        Error::check_setting(rate > 0.0 && rate <= 1.0, "learning_rate", rate, "above 0, up to 1")
    }

    /// The trees up to the round that scored best on the rows held out.
    fn grow(&self, progress: &mut Progress, run: &Run) -> Result<Vec<Tree<2>>> {
        let mut random = run.random(0);
        let [held_out, training] = hold_out(&progress.rows, &mut random);
        let unchecked = held_out.is_empty();
        let most = if unchecked { self.trees.min(TREES_UNCHECKED) } else { self.trees };
        let (mut trees, mut kept, mut best) = (Vec::new(), 0, progress.error(&held_out));
        while trees.len() < most.min(kept + PATIENCE * ROUND) {
            run.check()?;
            for _ in 0..ROUND / 2 {
                // So few rows have none to spare.
                let all = || [training.clone(), training.clone()];
                for rows in if unchecked { all() } else { halves(&training, &mut random) } {
                    trees.push(progress.add_tree(&rows, &mut random, run)?);
                }
            }
            let error = progress.error(&held_out);
            if unchecked || error < best {
                (kept, best) = (trees.len(), error);
            }
        }
        trees.truncate(kept);
        Ok(trees)
    }
}

/// The rows to score on and those to learn from, each rising.
fn hold_out(rows: &[usize], random: &mut Random) -> [Vec<usize>; 2] {
    let count = Some(rows.len() / HELD_OUT).filter(|&count| count >= FEWEST_HELD_OUT);
    let mut training = rows.to_vec();
    training.shuffle(random);
    let mut parts = [training.split_off(rows.len() - count.unwrap_or(0)), training];
    parts.iter_mut().for_each(|part| part.sort_unstable());
    parts
}

impl Learner for Boosting {
    fn fit(&self, x: &DMatrix<f64>, y: &[f64], run: &Run) -> Result<Box<dyn Predictor>> {
        self.check()?;
        let sample = Sample::of_matrix(x, y, run)?;
        let y = sample.sorted(y);
        let (response, max_depth) = (Response::of(&y, self.learning_rate), self.max_depth);
        let mut progress = Progress {
            sample: &sample,
            growth: Growth {
                min_leaf: MIN_LEAF,
                min_share: 0.0,
                max_depth,
                tries: (x.ncols() / 2 + 1).max(x.ncols().min(FEW_COLUMNS)),
            },
            response,
            rows: (0..y.len()).collect(),
            sums: vec![response.start; y.len()],
            tallies: vec![Tally::default(); y.len()],
            values: vec![[0.0; 2]; y.len()],
            y: y.into_iter().map(|y| response.standardised(y)).collect(),
        };
        let trees = if response.unit > 0.0 { self.grow(&mut progress, run)? } else { Vec::new() };
        let forest = (!trees.is_empty()).then(|| Forest::of(trees));
        Ok(Box::new(Boosted { bins: sample.bins, response, forest }))
    }
}

/// How `y` is brought to about 1, and how leaves add up to it.
#[derive(Clone, Copy)]
struct Response {
    link: LinkFunction,
    origin: f64,
    unit: f64,
    /// The sum before any tree.
    start: f64,
    learning_rate: f64,
}

impl Response {
    fn of(y: &[f64], learning_rate: f64) -> Self {
        let level = mean(y);
        if 0.0 < level && level < 1.0 && is_binary(y) {
            return Self {
                link: LinkFunction::Logit,
                origin: 0.0,
                unit: 1.0,
                start: logit(level),
                learning_rate,
            };
        }
        let unit = y.iter().map(|y| (y - level).abs()).sum::<f64>() / y.len() as f64;
        Self { link: LinkFunction::Identity, origin: level, unit, start: 0.0, learning_rate }
    }

    fn standardised(self, y: f64) -> f64 {
        (y - self.origin) / self.unit
    }

    /// The part of Newton's step that is taken in a leaf with this mean pull and curvature.
    fn step(self, [pull, curvature]: [f64; 2]) -> f64 {
        self.learning_rate * pull / curvature
    }
}

/// A fit under way. Each list is in the sample's order.
struct Progress<'a> {
    sample: &'a Sample,
    growth: Growth,
    response: Response,
    rows: Vec<usize>,
    y: Vec<f64>,
    /// Of the trees so far.
    sums: Vec<f64>,
    /// Room for what the next tree learns from.
    tallies: Vec<Tally>,
    values: Vec<[f64; 2]>,
}

impl Progress<'_> {
    fn means(&self, rows: &[usize]) -> Vec<f64> {
        self.response.link.means(pick(&self.sums, rows))
    }

    fn error(&self, rows: &[usize]) -> f64 {
        rows.iter().zip(self.means(rows)).map(|(&row, mean)| (self.y[row] - mean).powi(2)).sum()
    }

    /// Grows a tree on what is left to explain in `rows`, and adds it to the sums of all.
    fn add_tree(&mut self, rows: &[usize], random: &mut Random, run: &Run) -> Result<Tree<2>> {
        let Self { sample, growth, response, .. } = *self;
        for (&row, mean) in rows.iter().zip(self.means(rows)) {
            self.values[row] = [self.y[row] - mean, response.link.slope(mean) + DAMPING];
        }
        let tallies = Tally::of_ratios(rows.len(), |at| self.values[rows[at]]);
        rows.iter().zip(tallies).for_each(|(&row, tally)| self.tallies[row] = tally);
        let task = Task { sample, tallies: &self.tallies, values: &self.values, growth };
        let tree = Tree::grow(task, rows.to_vec(), rows, random, run)?;
        tree.predict(&sample.codes, &self.rows, |row, leaf| self.sums[row] += response.step(leaf));
        Ok(tree)
    }
}

struct Boosted {
    bins: Bins,
    response: Response,
    /// `None` if no tree helped.
    forest: Option<Forest<2>>,
}

impl Predictor for Boosted {
    fn predict(&self, x: &DMatrix<f64>, run: &Run) -> Result<Vec<f64>> {
        let (codes, response) = (self.bins.apply(x)?, self.response);
        let Response { link, origin, unit, start, .. } = response;
        let sum =
            |leaves: &[[f64; 2]]| leaves.iter().fold(start, |sum, &it| sum + response.step(it));
        let sums = match &self.forest {
            Some(forest) => forest.predict(&codes, sum, run)?,
            None => vec![start; x.nrows()],
        };
        Ok(link.means(sums).into_iter().map(|mean| origin + unit * mean).collect())
    }
}

//! A tree and a forest that predict a mean.

use causalkin_core::{Result, Run};
use nalgebra::DMatrix;

use super::bins::Bins;
use super::forest::{Bagging, Forest, check_trees};
use super::sample::Sample;
use super::shape::{Shape, at_least_one, shape_setters};
use super::tally::Tally;
use super::tree::{Growth, Task, Tree, average};
use crate::{Learner, Predictor};

/// One regression tree (CART), which splits to lower the squared error. For a `y` of 0 and 1 that
/// is the Gini impurity. Breiman, Friedman, Olshen and Stone (1984).
///
/// ```
/// # use causalkin_inference::{Cart, Learner};
/// # use nalgebra::DMatrix;
/// # let run = causalkin_core::Control::default().start()?;
/// let load = DMatrix::from_vec(4, 1, vec![1.0, 2.0, 3.0, 4.0]);
/// let tree = Cart::new().fit(&load, &[0.0, 0.0, 5.0, 7.0], &run)?;
/// assert_eq!(tree.predict(&load, &run)?, [0.0, 0.0, 6.0, 6.0]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Cart {
    min_leaf: Option<usize>,
    max_depth: Option<usize>,
}

impl Cart {
    /// A tree whose leaves grow with the data.
    pub fn new() -> Self {
        Self::default()
    }

    /// The fewest rows in a leaf; at least 1. Default: the square root of the number of rows.
    #[must_use]
    pub fn min_leaf(self, rows: usize) -> Self {
        Self { min_leaf: Some(rows), ..self }
    }

    /// The most splits on the way to a leaf. Default: no limit.
    #[must_use]
    pub fn max_depth(self, splits: usize) -> Self {
        Self { max_depth: Some(splits), ..self }
    }
}

impl Learner for Cart {
    fn fit(&self, x: &DMatrix<f64>, y: &[f64], run: &Run) -> Result<Box<dyn Predictor>> {
        let growth = Growth {
            min_leaf: at_least_one("min_leaf", self.min_leaf, y.len().isqrt())?,
            min_share: 0.0,
            max_depth: self.max_depth.unwrap_or(usize::MAX),
            tries: x.ncols(),
        };
        Means::learn(x, y, growth, run, |task| {
            let rows: Vec<_> = (0..y.len()).collect();
            Ok(Forest::of(vec![Tree::grow(task, rows.clone(), &rows, &mut run.random(0), run)?]))
        })
    }
}

/// The mean of many trees, each grown on a random half of the rows. Breiman (2001), Machine
/// Learning 45.
///
/// ```
/// # use causalkin_inference::{Learner, RandomForest};
/// # use nalgebra::DMatrix;
/// # let run = causalkin_core::Control::default().start()?;
/// let speed = DMatrix::from_fn(400, 1, |row, _| row as f64 / 100.0 - 2.0);
/// let drag = speed.map(|speed| speed * speed);
/// let forest = RandomForest::new().fit(&speed, drag.as_slice(), &run)?;
/// assert!((forest.predict(&DMatrix::repeat(1, 1, -1.0), &run)?[0] - 1.0).abs() < 0.1);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct RandomForest {
    shape: Shape,
}

impl RandomForest {
    /// A forest of 100 trees. Another number must be at least 2, and is rounded up to an even one.
    /// Each split draws just over half of the columns.
    pub fn new() -> Self {
        Self::default()
    }

    shape_setters!();
}

impl Learner for RandomForest {
    fn fit(&self, x: &DMatrix<f64>, y: &[f64], run: &Run) -> Result<Box<dyn Predictor>> {
        let trees = self.shape.trees.unwrap_or(100);
        check_trees(trees, 2)?;
        let growth = self.shape.growth(y.len(), x.ncols() / 2 + 1)?;
        let bagging = Bagging { trees, bag_size: 1, honest: false, stream: 1 };
        Means::learn(x, y, growth, run, |task| Ok(bagging.grow(task, run)?.forest))
    }
}

struct Means {
    bins: Bins,
    forest: Forest<1>,
}

impl Means {
    fn learn(
        x: &DMatrix<f64>,
        y: &[f64],
        growth: Growth,
        run: &Run,
        grow: impl Fn(Task<1>) -> Result<Forest<1>>,
    ) -> Result<Box<dyn Predictor>> {
        let sample = Sample::of_matrix(x, y, run)?;
        let y = sample.sorted(y);
        let (tallies, values) = (&Tally::of_means(&y), y.as_chunks().0);
        let forest = grow(Task { sample: &sample, tallies, values, growth })?;
        Ok(Box::new(Self { bins: sample.bins, forest }))
    }
}

impl Predictor for Means {
    fn predict(&self, x: &DMatrix<f64>, run: &Run) -> Result<Vec<f64>> {
        self.forest.predict(&self.bins.apply(x)?, |leaves| average(leaves)[0], run)
    }
}

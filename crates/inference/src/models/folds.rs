//! Predictions for each unit from models that never saw it.

use causalkin_core::{Error, Result, Run, Stage};
use rand::seq::SliceRandom;

use crate::error::invalid_column;
use crate::learner::predictions;
use crate::linear::Fit;
use crate::slices::{group_count, numbered, pick, positions_where};
use crate::study::Rows;
use crate::uncertainty::Dependence;
use crate::{EffectError, Learner, Units};

const MOST_FOLDS: usize = 100;
/// No replicate or tree has this index, so the folds are independent of those.
const STREAM: u64 = u64::MAX - 1;

/// How to split the units.
#[derive(Debug, Clone)]
pub(super) enum Split {
    Count(usize),
    Column(String),
}

/// Each unit's fold, numbered from 0.
pub(super) struct Folds(Vec<usize>);

/// What is learnt from the other folds.
#[derive(Clone, Copy)]
pub(super) struct Lesson<'a> {
    pub learner: &'a dyn Learner,
    pub response: &'a [f64],
    /// The arm to learn from, unless both are.
    pub arm: Option<f64>,
    /// For a logistic learner, its fit on all units, if that is at hand.
    pub whole: Option<&'a Fit>,
}

impl Units {
    /// Each unit's fold, from 0 to below `count`. Rows that depend on each other stay together.
    ///
    /// # Errors
    /// Unless `count` is from 2 to 100.
    pub fn folds(&self, count: usize, run: &Run) -> Result<Vec<usize>> {
        Ok(Folds::new(&Split::Count(count), self, run)?.0)
    }

    fn adjusts_for_clusters(&self) -> bool {
        let Rows::ClusteredBy(name) = &self.study.rows else { return false };
        self.screened.is_categorical(name) && self.columns().iter().any(|it| it.source() == name)
    }
}

impl Folds {
    /// Rows that depend on each other, and a bootstrap's copies of one row, stay together.
    pub fn new(split: &Split, units: &Units, run: &Run) -> Result<Self> {
        let count = match split {
            Split::Column(name) => return Self::from_column(name, units),
            &Split::Count(count) => count,
        };
        Error::check_setting((2..=MOST_FOLDS).contains(&count), "folds", count, "from 2 to 100")?;
        Ok(match &units.dependence {
            // A model that adjusts for the clusters must have seen each of them.
            Dependence::Clustered(clusters) if !units.adjusts_for_clusters() => {
                Self::dealt(clusters, units.treatment(), count, run)
            }
            Dependence::Independent | Dependence::Clustered(_) => {
                Self::dealt(units.rows(), units.treatment(), count, run)
            }
            Dependence::Autocorrelated { .. } => {
                let first = units.rows().iter().min().copied().unwrap_or_default();
                let span = group_count(units.rows()) - first;
                Self(units.rows().iter().map(|row| (row - first) * count / span).collect())
            }
        })
    }

    fn from_column(name: &str, units: &Units) -> Result<Self> {
        let labels = pick(units.study.table.column(name)?, units.rows());
        let complete = labels.iter().all(|label| label.is_finite());
        let folds = numbered(&labels);
        if !complete || !(2..=MOST_FOLDS).contains(&group_count(&folds)) {
            return Err(invalid_column(name, "must put every row into one of 2 to 100 folds"));
        }
        Ok(Self(folds))
    }

    /// Deals the shuffled `groups` out like cards, arm after arm, so that each fold gets its share.
    fn dealt(groups: &[usize], treatment: &[f64], count: usize, run: &Run) -> Self {
        let mut arms = vec![None; group_count(groups)];
        groups.iter().zip(treatment).for_each(|(&group, &t)| arms[group] = Some(t > 0.0));
        let mut order: Vec<_> = (0..arms.len()).filter(|&group| arms[group].is_some()).collect();
        order.shuffle(&mut run.random(STREAM));
        order.sort_by_key(|&group| arms[group]);
        let mut folds = vec![0; arms.len()];
        order.into_iter().enumerate().for_each(|(turn, group)| folds[group] = turn % count);
        Self(pick(&folds, groups))
    }

    /// Predicts the response of each unit, from the units of the other folds.
    pub fn predict(&self, lesson: Lesson, units: &Units, run: &Run) -> Result<Vec<f64>> {
        let (folds, t) = (&self.0, units.treatment());
        let mut all = vec![0.0; units.count()];
        // A cost of 0 leaves the threads to the learner.
        let parts = run.map(Some(Stage::Learning), group_count(&self.0), 0, |fold| {
            let teaches = |unit: usize| lesson.arm.is_none_or(|arm| t[unit] == arm);
            let train = positions_where(t.len(), |unit| (folds[unit] != fold) & teaches(unit));
            let test = positions_where(t.len(), |unit| folds[unit] == fold);
            Ok((lesson.learn(units, &train, &test, run)?, test))
        })?;
        for (values, test) in parts {
            test.into_iter().zip(values).for_each(|(unit, value)| all[unit] = value);
        }
        Ok(all)
    }
}

impl<'a> Lesson<'a> {
    pub fn new(learner: &'a dyn Learner, response: &'a [f64]) -> Self {
        Self { learner, response, arm: None, whole: None }
    }

    fn learn(self, units: &Units, train: &[usize], test: &[usize], run: &Run) -> Result<Vec<f64>> {
        let Self { learner, response, whole, .. } = self;
        if test.is_empty() {
            return Ok(Vec::new());
        }
        if train.is_empty() {
            let problem =
                "one fold holds a whole arm, which leaves none of it to learn from".into();
            return Err(EffectError::NoOverlap { problem }.into());
        }
        if let Some(link) = learner.link() {
            let design = units.design();
            let fit = match whole {
                Some(whole) => design.on(train).refit(whole, units.count(), response, run)?,
                None => design.on(train).fit(link, response, run)?,
            };
            return design.on(test).predict(link, [&fit.coefficients], run).map(|[means]| means);
        }
        let x = units.covariates();
        let model = learner.fit(&x.select_rows(train), &pick(response, train), run)?;
        predictions(&*model, &x.select_rows(test), run)
    }
}

//! Least squares comes from moments, and logits share their smaller models.

use causalkin_core::{Error, Lagged, Result, Run, Window};

use super::RegressionCi;
use super::design::{Column, Design, Fits, Sharing};
use super::gain::Gain;
use super::indicators::Indicators;
use crate::classic::labels::Labels;
use crate::classic::linear::{OnMoments, Verdict};
use crate::classic::routed::Routed;
use crate::memory::Memory;
use crate::{Evidence, PreparedTest, Query};

/// Each label takes a column of indicators.
const MOST_LABELS: usize = 256;

pub(super) fn prepare<'a>(
    test: RegressionCi,
    window: &'a Window<'a>,
    run: &'a Run,
) -> Result<Box<dyn PreparedTest + 'a>> {
    let series = window.series();
    let kinds = series.names().iter().zip(series.columns()).map(|(name, column)| {
        if series.is_categorical(name) {
            check_declared(column)
                .map_err(|problem| Error::InvalidColumn { name: name.clone(), problem })?;
            return Ok(true);
        }
        Ok(test.evident_labels(column).is_some())
    });
    let categorical = kinds.collect::<Result<Vec<_>>>()?;
    let verdict: Verdict = if test.textbook {
        |residuals| Some(Gain::of_residuals(residuals)?.evidence(true))
    } else {
        |residuals| Some(Gain::of_residuals(residuals)?.evidence(false))
    };
    let indicators = Indicators::new(window, &categorical, run)?;
    let (needs_rows, (fits, answers)) = (categorical.clone(), Default::default());
    let with_labels = WithLabels { test, window, run, categorical, indicators, fits, answers };
    let on_moments = OnMoments::new(window, run, verdict)?;
    Ok(Box::new(Routed { needs_rows, on_moments, on_rows: Box::new(with_labels) }))
}

fn check_declared(column: &[f64]) -> Result<(), String> {
    match Labels::of(column).discrete(true)?.count() {
        0..=MOST_LABELS => Ok(()),
        labels => Err(format!(
            "has {labels} labels, above the regression test's limit of {MOST_LABELS}; group the \
             rare ones or leave the column out"
        )),
    }
}

/// Answers the tests that touch a categorical variable.
struct WithLabels<'a> {
    test: RegressionCi,
    window: &'a Window<'a>,
    run: &'a Run,
    categorical: Vec<bool>,
    indicators: Option<Indicators<'a>>,
    fits: Fits,
    /// Those from the rows, by the arguments of [`Self::on_rows`].
    answers: Memory<(Vec<Lagged>, usize), Option<Evidence>>,
}

impl WithLabels<'_> {
    fn answer(&self, y: Lagged, shared: &[Lagged], query: &Query) -> Result<Option<Evidence>> {
        let mut nodes = [&[query.x, y][..], &query.conditions(shared)].concat();
        let amount = (0..2).find(|&at| !self.categorical[nodes[at].variable]);
        if let (Some(indicators), Some(at)) = (&self.indicators, amount)
            && nodes.iter().all(|&node| indicators.holds(node))
        {
            let gain = indicators.gain(nodes[at], nodes[1 - at], &nodes[2..]);
            return Ok(gain.map(|gain| gain.evidence(self.test.textbook)));
        }
        let shared = nodes.len() - 2 - query.extra.len();
        nodes[2..2 + shared].sort_unstable();
        nodes[2 + shared..].sort_unstable();
        let (key, bytes) = ((nodes.clone(), shared), 256 + size_of_val(&nodes[..]));
        Ok(*self.answers.get(key, |_| bytes, || self.on_rows(&nodes, shared))?)
    }

    /// `nodes` are `x`, `y`, so many `shared` conditions, and the others.
    fn on_rows(&self, nodes: &[Lagged], shared: usize) -> Result<Option<Evidence>> {
        let values = self.window.complete_columns(nodes);
        if values[0].len() <= nodes.len() {
            return Ok(None);
        }
        let columns = nodes.iter().zip(&values).map(|(node, values)| {
            let labels = self.categorical[node.variable].then(|| Labels::of(values));
            Column::new(values, labels.as_ref())
        });
        let is_whole = values[0].len() == self.window.rows();
        let sharing = is_whole.then_some(Sharing { fits: &self.fits, nodes, shared });
        match Design::new(columns.collect()).and_then(|design| design.gain(self.run, sharing)) {
            Err(Error::TooFewSamples { .. }) => Ok(None),
            Err(Error::WrongKind { position, problem }) => {
                let name = self.window.series().names()[nodes[position].variable].clone();
                Err(Error::InvalidColumn { name, problem })
            }
            gain => gain.map(|gain| Some(gain.evidence(self.test.textbook))),
        }
    }
}

impl PreparedTest for WithLabels<'_> {
    fn test_each(
        &self,
        y: Lagged,
        shared: &[Lagged],
        queries: &[Query],
    ) -> Result<Vec<Option<Evidence>>> {
        let answer = |query: &Query| {
            self.run.check()?;
            self.answer(y, shared, query).map_err(|cause| query.failed(y, self.window, cause))
        };
        queries.iter().map(answer).collect()
    }
}

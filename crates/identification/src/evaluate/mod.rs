//! Computes a formula on data.

mod bootstrap;
mod caveats;
mod cell;
mod data;
mod domain;
mod evaluation;
mod explain;
mod factor;
mod fit;
mod gaussian;
mod kinds;
mod moments;
mod point;
mod reading;
mod sample;
mod samples;
mod summary;

use causalkin_core::{Control, Error, Result, Run, control_setters};
pub use data::{Data, ProbabilityTable, Source, Value};
pub use evaluation::{Evaluation, Quantity};
use point::{Point, Shared};
use sample::{Sample, Weights};
use samples::Samples;

use crate::formula::Notation;
use crate::query::owned;
use crate::{Formula, IdentifyError};

/// Computes a [`Formula`] by plugging in an estimate of each of its probabilities.
///
/// Discrete variables are counted. Continuous ones get a linear-Gaussian law within each stratum of
/// the discrete ones. Sums are done by variable elimination, so the cost follows the widest table
/// and not the joint law. Intervals come from the bootstrap.
///
/// A column is discrete if it is categorical, or has at most 16 different values and twice as many
/// rows. If any variable but an outcome is continuous, the second rule holds for treatments only.
///
/// ```
/// # use causalkin_core::Table;
/// # use causalkin_identification::{Evaluator, Id, Identifier, Query};
/// let wave = |period: usize| (0..400).map(move |row| (row % period) as f64);
/// let speed: Vec<_> = wave(23).zip(wave(19)).map(|(load, urge)| urge - load).collect();
/// let slip: Vec<_> = wave(23).zip(&speed).map(|(load, speed)| 3.0 * load + 0.5 * speed).collect();
/// let table = Table::from_columns([("load", wave(23).collect()), ("speed", speed), ("slip", slip)])?;
///
/// let graph = "load -> speed -> slip, load -> slip".parse()?;
/// let formula = Id.identify(&graph, &Query::new(["speed"], ["slip"]))?.into_formula()?;
/// let effect = Evaluator::new(&formula).at("speed", 2.0).versus("speed", 0.0).fit(&table)?;
/// assert!((effect.means[0].value - 1.0).abs() < 1e-4);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Evaluator<'a> {
    formula: &'a Formula,
    values: Vec<(String, Value)>,
    baseline: Vec<(String, Value)>,
    continuous: Vec<String>,
    replicates: usize,
    confidence: f64,
    block_length: usize,
    control: Control,
}

impl<'a> Evaluator<'a> {
    /// An evaluator that has no values for the treatments and conditions yet.
    pub fn new(formula: &'a Formula) -> Self {
        Self {
            formula,
            values: Vec::new(),
            baseline: Vec::new(),
            continuous: Vec::new(),
            replicates: 200,
            confidence: 0.95,
            block_length: 1,
            control: Control::default(),
        }
    }

    /// Gives a treatment or a condition its value: a number, or a label of a text column.
    #[must_use]
    pub fn at(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.values.push((name.into(), value.into()));
        self
    }

    /// Reports differences from a baseline, which has this value and otherwise those of `at`.
    #[must_use]
    pub fn versus(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.baseline.push((name.into(), value.into()));
        self
    }

    /// Reads these columns as amounts with linear effects, however few values they have.
    #[must_use]
    pub fn continuous(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { continuous: owned(names), ..self }
    }

    /// The number of bootstrap samples, or 0 for no intervals. Default 200; at most 1,000,000.
    #[must_use]
    pub fn replicates(self, replicates: usize) -> Self {
        Self { replicates, ..self }
    }

    /// The level of the intervals. Default 0.95; range (0, 1).
    #[must_use]
    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// Resamples blocks of this many rows, for rows that follow each other in time. Default 1; at
    /// most a quarter of the rows.
    #[must_use]
    pub fn block_length(self, block_length: usize) -> Self {
        Self { block_length, ..self }
    }

    control_setters!(control);

    /// Evaluates the formula on a [`Table`](causalkin_core::Table), a [`ProbabilityTable`], or
    /// [`Data`] with experiments. Rows that lack a needed value are left out.
    ///
    /// # Errors
    /// [`IdentifyError::EmptyStratum`] names a stratum that has weight in the formula but no rows,
    /// and [`IdentifyError::NoVariation`] a continuous condition that the others fix. A value, a
    /// column or an experiment may also be missing, or a table may need over 4,194,304 cells.
    pub fn fit<'d>(&self, data: impl Into<Data<'d>>) -> Result<Evaluation> {
        self.fit_data(&data.into())
    }

    fn fit_data(&self, data: &Data) -> Result<Evaluation> {
        self.check_settings()?;
        self.check_names()?;
        let run = self.control.start()?;
        let samples = Samples::new(self.formula, data, &self.continuous)?;
        let mut points = vec![Point::new(self.formula, &samples, &self.values)?];
        if !self.baseline.is_empty() {
            let values = [&self.values[..], &self.baseline].concat();
            points.push(Point::new(self.formula, &samples, &values)?);
        }
        let weights: Vec<_> = samples.samples.iter().map(Sample::weights).collect();
        let values = contrast(&points, &weights, &run)?;
        let mut evaluation = Evaluation::new(self.setting(), samples.notices.clone());
        evaluation.notices.extend(caveats::notices(&points));
        let draws = self.bootstrap(&points, &run, &mut evaluation.notices)?;
        let quantities = values.into_iter().enumerate().map(|(index, value)| {
            Quantity::new(value, draws.iter().map(|draw| draw[index]).collect(), self.confidence)
        });
        points[0].report(quantities, &mut evaluation);
        Ok(evaluation)
    }

    fn check_settings(&self) -> Result<()> {
        let Self { replicates, confidence, block_length, .. } = *self;
        let is_few = replicates <= 1_000_000;
        Error::check_setting(is_few, "replicates", replicates, "at most 1,000,000")?;
        let is_share = confidence > 0.0 && confidence < 1.0;
        Error::check_setting(is_share, "confidence", confidence, "between 0 and 1")?;
        Error::check_setting(block_length > 0, "block_length", block_length, "at least 1")
    }

    fn check_names(&self) -> Result<()> {
        let invalid = |name: &String, problem: String| {
            Err(IdentifyError::InvalidValue { name: name.clone(), problem }.into())
        };
        let query = self.formula.query();
        for (name, _) in self.values.iter().chain(&self.baseline) {
            if !query.treatments().contains(name) && !query.conditions().contains(name) {
                return invalid(name, format!("is neither a treatment nor a condition of {query}"));
            }
        }
        match self.continuous.iter().find(|name| !self.formula.variables().contains(name)) {
            Some(name) => invalid(name, "is not a variable of the formula".into()),
            None => Ok(()),
        }
    }

    fn setting(&self) -> String {
        let list = |values: &[(String, Value)]| {
            let pair = |(name, value): &(String, Value)| {
                format!("{} = {value}", Notation::Text.name(name))
            };
            values.iter().map(pair).collect::<Vec<_>>().join(", ")
        };
        match list(&self.baseline) {
            none if none.is_empty() => list(&self.values),
            baseline => format!("{} versus {baseline}", list(&self.values)),
        }
    }
}

/// The summary at the first point, less that at the second if there is one.
fn contrast(points: &[Point], weights: &[Weights], run: &Run) -> Result<Vec<f64>> {
    let mut shared = Shared::new();
    let mut summary = |point: &Point| point.summarise(&point.law(weights, &mut shared, run)?);
    let mut values = summary(&points[0])?;
    if let Some(baseline) = points.get(1) {
        values.iter_mut().zip(summary(baseline)?).for_each(|(value, base)| *value -= base);
    }
    Ok(values)
}

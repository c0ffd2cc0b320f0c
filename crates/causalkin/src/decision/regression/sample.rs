//! The rows and the signals that a question reads.
//!
//! Nothing is gathered. A node is a slice of its variable's signal, and a row that cannot be used
//! has weight 0. So a longer history costs no memory.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use causalkin_core::{Lagged, NoticeKind, Result};

use super::signal::{Reading, Signal, Standard};
use super::term::Factor;
use crate::decision::question::Question;

/// Rows are given up for better ones only while this many remain.
const ENOUGH: usize = 200;

#[derive(Clone)]
pub struct Sample {
    /// The row of the data at which the outcome is first read.
    pub first: usize,
    /// For each row from there on, 1 if it is used and else 0.
    pub mask: Vec<f64>,
    /// The number of rows used.
    pub count: usize,
    pub signals: Vec<Arc<Signal>>,
    by_variable: BTreeMap<usize, Range<usize>>,
    /// How each signal of a variable was made.
    pub recipes: Vec<(Reading, Standard)>,
    /// The row's number, if every regression is to hold it.
    pub clock: Option<Factor>,
}

impl Sample {
    /// The rows that hold all that is `needed`. Gaps in what is only `helpful` cost no row.
    pub fn new(question: &Question, needed: &[Lagged], helpful: &[Lagged]) -> Result<Self> {
        let nodes = || needed.iter().chain(helpful);
        let first = nodes().map(|node| node.lag).max().unwrap_or(0);
        let mask = question.complete_rows(needed, first);
        let count = used_rows(&mask);
        let (signals, by_variable, recipes, clock) = Default::default();
        let mut sample = Self { first, mask, count, signals, by_variable, recipes, clock };
        nodes().try_for_each(|node| sample.read(question, node.variable))?;
        Ok(sample)
    }

    /// Reads the outcome too, and leaves out the rows that lack it.
    pub fn with_outcome(mut self, question: &Question) -> Result<Self> {
        self.read(question, question.outcome)?;
        question.clear_gaps(&mut self.mask, question.outcome_node(), self.first);
        Ok(Self { count: used_rows(&self.mask), ..self })
    }

    /// The same without the rows that lack one of `nodes`, if there are such and enough others.
    pub fn holding(&self, question: &Question, nodes: &[Lagged]) -> Option<Self> {
        nodes.iter().find(|node| question.data.scale(node.variable).has_gaps())?;
        let mut mask = self.mask.clone();
        nodes.iter().for_each(|&node| question.clear_gaps(&mut mask, node, self.first));
        let count = used_rows(&mask);
        (count >= ENOUGH.max(self.count / 5)).then(|| Self { mask, count, ..self.clone() })
    }

    /// Makes time a covariate if a variable that was read has a trend. No more can be read then.
    pub fn with_clock(mut self, question: &Question) -> Self {
        let trending = question.data.found_with(NoticeKind::Trend);
        if trending.iter().any(|variable| self.by_variable.contains_key(variable)) {
            let times = Vec::from_iter((0..question.log().rows()).map(|row| row as f64));
            let standard = Standard::of(&times);
            let signal = self.add(Signal::new(times, standard, false));
            // Any lag gives the same line. The largest lets a forecast read past the last row.
            self.clock = Some(Factor::line(signal, self.first));
        }
        self
    }

    /// Leaves out all but these rows of the data.
    pub fn keep_rows(&mut self, rows: Range<usize>) {
        self.mask.truncate(rows.end.saturating_sub(self.first));
        let dropped = rows.start.saturating_sub(self.first).min(self.mask.len());
        self.first += self.mask.drain(..dropped).len();
        self.count = used_rows(&self.mask);
    }

    fn read(&mut self, question: &Question, variable: usize) -> Result<()> {
        if self.by_variable.contains_key(&variable) {
            return Ok(());
        }
        let start = self.signals.len();
        for (recipe, signal) in question.signals.of(question, variable)? {
            self.signals.push(Arc::clone(signal));
            self.recipes.push(*recipe);
        }
        self.by_variable.insert(variable, start..self.signals.len());
        Ok(())
    }

    /// Adds a signal that is no variable's, and returns its index.
    pub fn add(&mut self, signal: Signal) -> usize {
        self.signals.push(signal.into());
        self.signals.len() - 1
    }

    pub fn signals_of(&self, variable: usize) -> Range<usize> {
        self.by_variable.get(&variable).cloned().unwrap_or_default()
    }

    /// The size of a standard unit of the first signal of `variable`.
    pub fn unit_of(&self, variable: usize) -> f64 {
        self.recipes[self.signals_of(variable).start].1.unit()
    }

    /// The signals of `nodes`, each as it is.
    pub fn lines(&self, nodes: impl IntoIterator<Item = Lagged>) -> Vec<Factor> {
        let of =
            |node: Lagged| self.signals_of(node.variable).map(move |at| Factor::line(at, node.lag));
        nodes.into_iter().flat_map(of).collect()
    }

    /// The rows of the data that [`Self::mask`] covers.
    pub fn rows(&self) -> Range<usize> {
        self.first..self.first + self.mask.len()
    }

    /// The standardised `values`, `lag` steps before each row that is used, and their unit.
    pub fn target(&self, mut values: Vec<f64>, lag: usize) -> (Vec<f64>, Standard) {
        let standard = Standard::of(&values);
        values.drain(..self.first - lag);
        values.truncate(self.mask.len());
        standard.apply(&mut values);
        self.clear_unused(&mut values);
        (values, standard)
    }

    /// Each signal of `variable` as a target.
    pub fn now(&self, variable: usize) -> Vec<Cow<'_, [f64]>> {
        let of = |signal: usize| {
            let mut values = Cow::from(&self.signals[signal].values[self.rows()]);
            if self.count < self.mask.len() {
                self.clear_unused(values.to_mut());
            }
            values
        };
        self.signals_of(variable).map(of).collect()
    }

    pub fn clear_unused(&self, values: &mut [f64]) {
        if self.count < self.mask.len() {
            values.iter_mut().zip(&self.mask).for_each(|(value, weight)| *value *= weight);
        }
    }
}

fn used_rows(mask: &[f64]) -> usize {
    mask.iter().filter(|&&weight| weight > 0.0).count()
}

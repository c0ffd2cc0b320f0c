//! One column on its way through screening.

use crate::numerics::{Extent, Scale, finite};
use crate::wording::listing;
use crate::{Notice, NoticeKind, Values};

#[derive(Debug, Clone)]
pub(super) struct Column {
    pub values: Values,
    pub scale: Scale,
    /// The number of finite values, which the next two fields describe.
    pub present: usize,
    pub low: f64,
    pub high: f64,
    pub in_use: bool,
    /// Whether it is a time stamp that falls, which shows that the rows are newest first.
    pub runs_backwards: bool,
    /// A full turn, if the column is an angle that goes all the way round.
    pub period: Option<f64>,
    /// A far value that was masked, though it may be real.
    pub masked_level: Option<f64>,
    pub findings: Vec<Finding>,
}

impl Column {
    pub fn new(values: Values) -> Self {
        let (scale, Extent { present, low, high }) = Scale::with_extent(&values);
        Self {
            values,
            scale,
            present,
            low,
            high,
            in_use: true,
            runs_backwards: false,
            period: None,
            masked_level: None,
            findings: Vec::new(),
        }
    }

    /// The scaled value in `row`, or NaN if it is missing.
    pub fn at(&self, row: usize) -> f64 {
        let value = self.values[row];
        if finite(value) { self.scale.apply(value) } else { f64::NAN }
    }

    /// From the lowest value to the highest, in the units of `scale`.
    pub fn scaled_range(&self) -> f64 {
        self.scale.apply(self.high) - self.scale.apply(self.low)
    }

    /// Changes the values, which are copied first if the caller's log still shares them.
    pub fn edit(&mut self, change: impl FnOnce(&mut [f64])) {
        change(self.values.to_mut());
        let findings = std::mem::take(&mut self.findings);
        *self = Self { findings, period: self.period, ..Self::new(self.values.clone()) };
    }

    pub fn note(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub fn has(&self, kind: NoticeKind) -> bool {
        self.findings.iter().any(|finding| finding.kind == kind)
    }

    /// Takes the column out of the fit. What else was wrong with it no longer matters.
    pub fn set_aside(&mut self, reason: Finding) {
        self.in_use = false;
        self.findings = vec![reason];
    }
}

/// The indices of the columns that have not been set aside.
pub(super) fn in_use(columns: &[Column]) -> Vec<usize> {
    (0..columns.len()).filter(|&index| columns[index].in_use).collect()
}

/// What was found in a column and what was done.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Finding {
    kind: NoticeKind,
    /// Reads after the column's name and a colon. `{}` stands for the names of `others`.
    text: String,
    others: Vec<usize>,
}

impl Finding {
    pub fn new(kind: NoticeKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), others: Vec::new() }
    }

    pub fn involving(self, others: Vec<usize>) -> Self {
        Self { others, ..self }
    }

    pub fn notice(&self, columns: &[usize], names: &[String]) -> Notice {
        let [own, others] = [columns, &self.others]
            .map(|indices| indices.iter().map(|&index| names[index].clone()).collect::<Vec<_>>());
        let message = format!("{}: {}", listing(&own), self.text.replace("{}", &listing(&others)));
        Notice::new(self.kind, [own, others].concat(), message)
    }
}

//! One column of numbers to adjust for, and how to make it from any table.

mod coding;

use std::ops::Deref;
use std::sync::Arc;

use causalkin_core::numerics::{Scale, one_if, totals};
use causalkin_core::{Result, Table};
use serde::{Deserialize, Serialize};

pub(crate) use self::coding::Coding;
use crate::error::invalid_column;
use crate::slices::pick;
use crate::units::RowList;

/// A column that is copied only if it has to change.
#[derive(Debug, Clone)]
pub(crate) enum Values {
    Shared(Arc<Table>, usize),
    Own(Arc<Vec<f64>>),
}

impl Values {
    pub fn select(&self, positions: &[usize]) -> Self {
        pick(self, positions).into()
    }

    /// The values on some distinct, rising `rows`.
    pub fn on_rows(self, rows: &RowList) -> Self {
        if rows.count() == self.len() { self } else { self.select(rows.as_slice()) }
    }
}

impl From<Vec<f64>> for Values {
    fn from(values: Vec<f64>) -> Self {
        Self::Own(Arc::new(values))
    }
}

impl Deref for Values {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        match self {
            Self::Shared(table, index) => table.columns().nth(*index).unwrap_or_default(),
            Self::Own(values) => values,
        }
    }
}

/// Where a covariate comes from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub source: String,
    /// For an indicator: the labels of all the column's categories, and the position of its own.
    pub category: Option<(Labels, usize)>,
}

/// The labels of a column's categories, in order, which its indicators share.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub(crate) struct Labels(Arc<[String]>);

impl From<Vec<String>> for Labels {
    fn from(labels: Vec<String>) -> Self {
        Self(labels.into())
    }
}

impl From<Labels> for Vec<String> {
    fn from(labels: Labels) -> Self {
        labels.0.to_vec()
    }
}

/// A numeric column, or the indicator of one category.
#[derive(Debug, Clone)]
pub struct Covariate {
    pub(crate) origin: Origin,
    values: Values,
    pub(crate) scale: Scale,
}

impl Covariate {
    pub(crate) fn new(origin: Origin, values: Values) -> Self {
        let scale = Scale::of(&values);
        Self::scaled(origin, values, scale)
    }

    pub(crate) fn scaled(origin: Origin, values: Values, scale: Scale) -> Self {
        Self { origin, values, scale }
    }

    /// The column's name, or `name=label` for an indicator.
    pub fn name(&self) -> String {
        match &self.origin.category {
            Some((Labels(labels), own)) => format!("{}={}", self.source(), labels[*own]),
            None => self.source().into(),
        }
    }

    /// The name of the table's column that it comes from.
    pub fn source(&self) -> &str {
        &self.origin.source
    }

    /// Each unit's value, in the table's units.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn select(&self, positions: &[usize]) -> Self {
        Self::new(self.origin.clone(), self.values.select(positions))
    }

    pub(crate) fn standardised(&self) -> impl Iterator<Item = f64> {
        let (scale, stretch) = (self.scale, self.stretch());
        self.values().iter().map(move |&value| scale.apply(value) * stretch)
    }

    /// The factor that gives the scaled values a standard deviation of 1, or 0 for a constant.
    pub(crate) fn stretch(&self) -> f64 {
        let values = self.values();
        let [squares] = totals::<1, 1>([(values, values)], |v, _| [self.scale.apply(v).powi(2)]);
        if squares > 0.0 { ((values.len() - 1) as f64 / squares).sqrt() } else { 0.0 }
    }
}

/// The text of the category that `code` stands for, given its column's `labels`.
pub(crate) fn label(labels: &[String], code: f64) -> String {
    labels.get(code as usize).cloned().unwrap_or_else(|| (code + 0.0).to_string())
}

impl Origin {
    /// The covariate on these `rows` of any table. It is NaN for a category that is new.
    pub fn read(&self, table: &Table, rows: &[usize]) -> Result<Vec<f64>> {
        let (values, texts) = (pick(table.column(&self.source)?, rows), table.labels(&self.source));
        let Some((Labels(labels), own)) = &self.category else {
            let numeric = texts.is_empty().then_some(values);
            return numeric.ok_or_else(|| invalid_column(&self.source, "holds text, not numbers"));
        };
        let indicator = |code: f64| {
            let found = code.is_finite().then(|| labels.binary_search(&label(texts, code)).ok());
            found.flatten().map_or(f64::NAN, |position| one_if(position == *own))
        };
        Ok(values.into_iter().map(indicator).collect())
    }
}

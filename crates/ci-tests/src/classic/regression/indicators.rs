//! Least squares with labels among the predictors, from the moments of their indicators.

use std::ops::Range;

use causalkin_core::numerics::{Moments, Recoding, few_levels, one_if};
use causalkin_core::{Lagged, Result, Run, Window};

use super::gain::Gain;

/// A column with more labels is left to the rows, as it would swell the moments of all others.
const MOST_LABELS: usize = 32;
/// The most lagged columns, whose moments take 128 MiB.
const MOST_COLUMNS: usize = 4_096;

/// The moments of the amounts, and of an indicator for each label but a column's first.
pub(super) struct Indicators<'a> {
    moments: Moments<'a>,
    /// For each variable, its columns in the moments. A constant has none, and nor has a variable
    /// with too many labels.
    columns: Vec<Range<usize>>,
}

impl<'a> Indicators<'a> {
    /// `None` if they would be of no use, or too many.
    pub fn new(window: &'a Window<'a>, categorical: &[bool], run: &Run) -> Result<Option<Self>> {
        if !(categorical.contains(&true) && categorical.contains(&false)) {
            return Ok(None);
        }
        let (mut terms, mut columns) = (Vec::new(), Vec::new());
        for (variable, values) in window.series().columns().enumerate() {
            let start = terms.len();
            if categorical[variable] {
                let labels = few_levels(values, MOST_LABELS).into_iter().flatten().skip(1);
                terms.extend(labels.map(|label| Term { variable, values, label: Some(label) }));
            } else {
                terms.push(Term { variable, values, label: None });
            }
            columns.push(start..terms.len());
        }
        if terms.len() * (window.depth() + 1) > MOST_COLUMNS {
            return Ok(None);
        }
        Ok(Some(Self { moments: Moments::recoded(window, run, Terms { window, terms })?, columns }))
    }

    pub fn holds(&self, node: Lagged) -> bool {
        !self.columns[node.variable].is_empty()
    }

    /// What the amount `response` gains from `other`, or `None` if the rows are too few. The
    /// moments [hold](Self::holds) every node.
    pub fn gain(&self, response: Lagged, other: Lagged, conditions: &[Lagged]) -> Option<Gain> {
        let spread = |node: &Lagged| {
            let lag = node.lag;
            self.columns[node.variable].clone().map(move |column| Lagged::new(column, lag))
        };
        let y = spread(&response).next()?;
        let all: Vec<_> = conditions.iter().chain([&other]).flat_map(spread).collect();
        let (given, added) = all.split_at(all.len() - spread(&other).len());
        // With `other` as its `x`, the smaller model loses the same rows as the larger.
        let smaller = self.moments.residuals(added[0], y, given);
        match added {
            [_] => Gain::of_residuals(smaller),
            _ => Gain::between(smaller, self.moments.residuals(y, y, &all)),
        }
    }
}

/// A variable, or whether it has one label.
#[derive(Debug)]
struct Term<'a> {
    variable: usize,
    values: &'a [f64],
    label: Option<f64>,
}

#[derive(Debug)]
struct Terms<'a> {
    window: &'a Window<'a>,
    terms: Vec<Term<'a>>,
}

impl Recoding for Terms<'_> {
    fn fill(&self, node: Lagged, rows: &[usize], out: &mut [f64]) {
        let Term { variable, values, label } = self.terms[node.variable];
        let Some(label) = label else {
            return self.window.fill_scaled(Lagged::new(variable, node.lag), rows, out);
        };
        for (out, row) in out.iter_mut().zip(rows) {
            *out = one_if(values[row - node.lag] == label);
        }
    }

    fn origins(&self, _: usize) -> Vec<usize> {
        self.terms.iter().map(|term| term.variable).collect()
    }
}

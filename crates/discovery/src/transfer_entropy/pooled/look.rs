//! What one window shows of one target, by the filter's own search on it.

use causalkin_core::{Lagged, Result};

use super::watch_list::Watched;
use crate::transfer_entropy::curves::LINE;
use crate::transfer_entropy::errors::{Errors, SMOOTH};
use crate::transfer_entropy::rules::Rules;
use crate::transfer_entropy::search::Search;
use crate::transfer_entropy::signals::{Frame, Signals};
use crate::transfer_entropy::term::{Shape, Term};
use crate::transfer_entropy::{full_search, leaks, scan};

/// A window, as all targets share it.
pub(super) struct View<'a> {
    pub signals: &'a Signals<'a>,
    /// For each signal. One that is constant here holds the value of its frame's centre.
    pub frames: Vec<Frame>,
    /// For each variable, whether its values cannot be believed.
    pub lost: &'a [bool],
    /// For each variable, whether its earlier values cannot be.
    pub woken: &'a [bool],
    /// For each signal, whether it is lost and has never had a value to hold.
    pub unknown: Vec<bool>,
    /// The number of the window's first row in the whole stream.
    pub first_row: u64,
}

impl View<'_> {
    pub fn is_lost(&self, shape: Shape) -> bool {
        shape.sources().any(|source| self.lost[self.signals.harmonics.origin(source).variable])
    }

    /// `term` in the units and with the knots of this window.
    pub fn pin(&self, term: Term) -> Watched {
        let rows = self.signals.values[0].len() as f64;
        let (frames, mut hinges) = (&self.frames, Vec::new());
        let frames = match term.shape {
            Shape::Curve(source) => {
                if term.grade > LINE {
                    hinges.extend(self.signals.curves[source.variable].hinges);
                }
                [frames[source.variable]; 2]
            }
            Shape::Product(a, b) => [frames[a.variable], frames[b.variable]],
            Shape::Time => [Frame { centre: self.first_row as f64 + rows / 2.0, unit: rows }; 2],
            Shape::Average { variable, .. } | Shape::Due(variable) => [frames[variable]; 2],
        };
        Watched { term, frames, hinges }
    }
}

pub(super) struct Look<'a> {
    pub view: &'a View<'a>,
    /// Its errors give the weights of the rows.
    search: Search<'a>,
    /// Terms that may pay in time.
    pub nominees: Vec<Term>,
}

impl<'a> Look<'a> {
    /// Searches the window, starting from the `known` terms if there are any.
    pub fn new(view: &'a View<'a>, rules: Rules, level: f64, known: &[Term]) -> Result<Self> {
        let mut search = Search::new(view.signals, rules)?;
        // Whether a rate law holds is not for the known terms to say.
        if known.is_empty() || search.errors.memory >= SMOOTH {
            let mut nominees = Vec::new();
            let (search, _) = full_search(view.signals, search.rules, level, &mut nominees)?;
            nominees.extend(search.nominees()?);
            return Ok(Self { view, search, nominees });
        }
        Ok(Self { view, nominees: search.run_from(known)?, search })
    }

    /// The terms of the window's own model.
    pub fn found(&self) -> &[Term] {
        &self.search.model.terms
    }

    pub fn rows(&self) -> f64 {
        self.search.errors.rows
    }

    pub fn together(&self, source: usize) -> f64 {
        leaks::together(self.view.signals, self.found(), source, self.search.rules.target)
    }

    /// Each possible source, with about the z-score that a line in it would add to the model.
    pub fn scores(&self) -> Result<impl Iterator<Item = (Lagged, f64)>> {
        let Search { signals, rules, errors, .. } = &self.search;
        let sums = scan::product_sums(signals, errors, &[], &rules.sources)?;
        let scale = (errors.rows * errors.variance).sqrt().recip();
        Ok(rules.sources.iter().zip(sums).map(move |(&source, sum)| (source, sum * scale)))
    }

    /// The errors of the window's own model.
    pub fn errors(&self) -> &Errors {
        &self.search.errors
    }
}

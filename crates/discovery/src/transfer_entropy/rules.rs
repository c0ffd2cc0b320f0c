use causalkin_core::Lagged;

use super::curves::LINE;
use super::term::{Shape, Term, Thresholds};

const CROSSINGS_PER_COLUMN: f64 = 2.0;

/// Which terms a target's model may and must hold.
#[derive(Debug, Clone)]
pub(super) struct Rules {
    pub target: usize,
    /// In order.
    pub sources: Vec<Lagged>,
    pub thresholds: Thresholds,
    /// The most rounds of a search.
    pub rounds: usize,
    /// Whether time and running averages of the target may be conditions.
    pub averages: bool,
    /// Whether a signal may be multiplied by itself.
    pub squares: bool,
    /// For each signal, about how often it crosses its mean.
    pub crossings: Vec<f64>,
    /// Lines that stay whatever they earn.
    pub fixed: Vec<Term>,
    /// Terms that failed their test. Finer grades of them would too.
    pub refused: Vec<Term>,
    /// Those of them that failed beside another lag of their source, with that source.
    pub outshone: Vec<(Term, usize)>,
}

impl Rules {
    /// The target's last value is always a condition, even where its self-link is not on offer.
    pub fn new(
        crossings: Vec<f64>,
        target: usize,
        open: &[Lagged],
        required: &[Lagged],
        level: f64,
        rounds: usize,
    ) -> Self {
        let with_previous = |sources: &[&[Lagged]]| {
            let mut sources = sources.concat();
            sources.push(Lagged::new(target, 1));
            sources.sort_unstable();
            sources.dedup();
            sources
        };
        Self {
            target,
            sources: with_previous(&[open, required]),
            thresholds: Thresholds::new(target, open, level),
            fixed: with_previous(&[required]).into_iter().map(Term::line).collect(),
            rounds,
            averages: true,
            squares: false,
            crossings,
            refused: Vec::new(),
            outshone: Vec::new(),
        }
    }

    /// The rules of a model that knows the target's last value and no more of its past.
    pub fn first_order(&self) -> Self {
        let mut rules = Self { averages: false, ..self.clone() };
        rules.sources.retain(|source| source.variable != self.target || source.lag == 1);
        rules
    }

    /// The gain that pays for `term`, which is infinite if it may not enter.
    pub fn price(&self, term: Term) -> f64 {
        let is_offered = |source: Lagged| self.sources.binary_search(&source).is_ok();
        let bars = |refused: &Term| refused.shape == term.shape && refused.grade <= term.grade;
        let allowed = term.shape.sources().all(is_offered)
            && self.can_tell(term)
            && !self.refused.iter().any(bars);
        if allowed || term.grade <= self.least_grade(term.shape) {
            self.thresholds.price(term)
        } else {
            f64::INFINITY
        }
    }

    /// A curve in a signal that seldom retraces its path is a curve in time, which fits anything slow.
    fn can_tell(&self, term: Term) -> bool {
        let crossings = |source: Lagged| self.crossings[source.variable];
        match term.shape {
            Shape::Curve(source) => {
                term.grade == LINE
                    || crossings(source) >= CROSSINGS_PER_COLUMN * term.width() as f64
            }
            Shape::Product(a, b) => {
                (a != b || self.squares)
                    && crossings(a).max(crossings(b)) >= 3.0 * CROSSINGS_PER_COLUMN
            }
            Shape::Time | Shape::Average { .. } => self.averages,
            Shape::Due(_) => false,
        }
    }

    /// Bars `term`, which failed its test and leaves `remaining` in the model.
    ///
    /// The lags of a smooth source share their evidence. If the last of them fails too, the wrong one
    /// may have been kept, so the others may try again.
    pub fn refuse(&mut self, term: Term, remaining: &[Term]) {
        self.refused.push(term);
        let Shape::Curve(Lagged { variable, .. }) = term.shape else { return };
        if remaining.iter().any(|other| other.shape != term.shape && other.shape.reads(variable)) {
            self.outshone.push((term, variable));
        } else if term.grade == LINE {
            for (earlier, _) in self.outshone.extract_if(.., |(_, source)| *source == variable) {
                self.refused.retain(|&refused| refused != earlier);
            }
        }
    }

    pub fn forgive(&mut self) {
        self.refused.clear();
        self.outshone.clear();
    }

    pub fn least_grade(&self, shape: Shape) -> usize {
        if self.fixed.contains(&Term { shape, grade: LINE }) { LINE } else { 0 }
    }
}

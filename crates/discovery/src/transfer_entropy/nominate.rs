//! Picks, from all possible terms, the few that deserve an exact look.

use causalkin_core::{Lagged, Result};

use super::curves::{FINEST, LINE};
use super::design::AVERAGE_RATES;
use super::errors::{Errors, Model};
use super::line_fit::{LineFit, Remainder};
use super::rules::Rules;
use super::scan;
use super::signals::Signals;
use super::term::{Shape, Term};

/// The scores are rough, so a term is nominated once it seems to earn this share of its price.
const PROMISE: f64 = 0.6;
/// The same for the whole curve of a source that the model lacks.
const NEW_CURVE_PROMISE: f64 = 0.8;
/// The most new sources, lags of a source, curves and products in one round.
const SOURCES: usize = 8;
const LAGS: usize = 4;
const CURVES: usize = 4;
const PRODUCTS: usize = 6;
/// The most columns that the neighbours of the model's terms may add.
const NEIGHBOUR_COLUMNS: usize = 64;
/// Every product is scored while that takes no more multiplications than this.
const PRODUCT_BUDGET: usize = 4_000_000;
/// Past the budget, products are scored for at least this many first factors.
const ANCHORS: usize = 8;

pub(super) struct Nominator<'a> {
    pub signals: &'a Signals<'a>,
    pub rules: &'a Rules,
    pub model: &'a Model,
    /// The terms of the model before this one, of which the first model has none.
    pub earlier: &'a [Term],
    pub errors: &'a Errors,
}

impl Nominator<'_> {
    pub fn nominees(&self) -> Result<Vec<Term>> {
        let sources = &self.rules.sources;
        // Scoring curves and products costs most, and a second round always follows the first. So
        // they wait until the lines have cleared the errors.
        let first_round = self.earlier.is_empty();
        let anchors = if first_round { Vec::new() } else { self.anchors()? };
        let sums = scan::product_sums(self.signals, self.errors, &anchors, sources)?;
        let (line_sums, product_sums) = sums.split_at(sources.len());
        let mut terms = self.lines(line_sums);
        terms.extend(self.products(&anchors, product_sums));
        if !first_round {
            terms.extend(self.curves()?);
        }
        terms.extend(self.neighbours());
        terms.extend((0..AVERAGE_RATES.len()).map(|rate| Term::average(self.rules.target, rate)));
        terms.push(Term { shape: Shape::Time, grade: LINE });
        terms.retain(|&term| self.rules.price(term).is_finite());
        Ok(terms)
    }

    /// The model's terms at adjacent lags, the newest first. A term at the wrong lag of a smooth
    /// source hides the right one from the scores.
    fn neighbours(&self) -> impl Iterator<Item = Term> {
        let mut held = self.model.terms.clone();
        held.sort_by_key(|term| self.earlier.contains(term));
        let moved = held.into_iter().flat_map(|term| {
            term.shape.neighbours().into_iter().map(move |shape| Term { shape, ..term })
        });
        let mut columns = 0;
        moved.filter(|&term| self.rules.price(term).is_finite()).take_while(move |term| {
            columns += term.width();
            columns <= NEIGHBOUR_COLUMNS
        })
    }

    /// For the most promising sources, the lags that add most to the model's lines.
    fn lines(&self, sums: &[f64]) -> Vec<Term> {
        let base = LineFit::of(self.signals, &self.model.terms);
        let scale = (self.errors.rows * self.errors.variance).sqrt().recip();
        let scores = sums.iter().map(|sum| sum * scale);
        let scored: Vec<_> = self.rules.sources.iter().copied().zip(scores).collect();
        let variables = scored.chunk_by(|a, b| a.0.variable == b.0.variable);
        best(variables.map(|lags| self.best_lags(&base, lags)), SOURCES).concat()
    }

    /// Adds the best of one variable's scored `lags` to `base`, one at a time. Returns them after the
    /// most by which their first few beat their price.
    fn best_lags(&self, base: &LineFit, lags: &[(Lagged, f64)]) -> (f64, Vec<Term>) {
        let price = |source: Lagged| self.rules.price(Term::line(source));
        let allowed = lags.iter().filter(|(source, _)| price(*source).is_finite());
        let mut open: Vec<_> =
            allowed.map(|&(source, score)| base.remainder(self.signals, source, score)).collect();
        let (mut terms, mut margin, mut best_margin) = (Vec::new(), 0.0, 0.0_f64);
        while terms.len() < LAGS && !open.is_empty() {
            let (gain, place) = open.iter().map(Remainder::gain).zip(0..).fold((0.0, 0), higher);
            let chosen = open.remove(place);
            open.iter_mut().for_each(|other| other.remove(self.signals, &chosen));
            terms.push(Term::line(chosen.source));
            margin += gain - PROMISE * price(chosen.source);
            best_margin = best_margin.max(margin);
        }
        (best_margin, terms)
    }

    fn curves(&self) -> Result<Vec<Term>> {
        let sources = &self.rules.sources;
        let sums = scan::bin_sums(self.signals, self.errors, sources, |error| error)?;
        let of_source = |(&source, sums): (&Lagged, _)| {
            let explained = self.signals.curves[source.variable]
                .explained(sums)
                .map(|squares| squares / self.errors.variance);
            let term = |grade| Term { shape: Shape::Curve(source), grade };
            let held = self.model.grade_of(Shape::Curve(source));
            let margin = |grade: usize| {
                let beyond = |from: usize| {
                    let price = self.rules.price(term(grade)) - self.rules.price(term(from));
                    let promise = if from == 0 { NEW_CURVE_PROMISE } else { PROMISE };
                    explained[grade] - explained[from] - promise * price
                };
                beyond(held).min(beyond(held.max(LINE)))
            };
            let grades = (held.max(LINE) + 1..=FINEST).map(|grade| (margin(grade), term(grade)));
            grades.fold((0.0, term(0)), higher)
        };
        let scored: Vec<_> = sources.iter().zip(&sums).map(of_source).collect();
        // One lag speaks for its variable, or a strong source would take every place.
        let variable = |term: &Term| term.shape.sources().next().map(|source| source.variable);
        let of_variable = |lags: &[(f64, Term)]| lags.iter().copied().fold(lags[0], higher);
        Ok(best(scored.chunk_by(|a, b| variable(&a.1) == variable(&b.1)).map(of_variable), CURVES))
    }

    fn products(&self, anchors: &[Lagged], sums: &[f64]) -> Vec<Term> {
        let sources = &self.rules.sources;
        let scale = (self.errors.rows * self.errors.variance).recip();
        let mut scored = Vec::new();
        for (&anchor, sums) in anchors.iter().zip(sums.chunks(sources.len())) {
            for (&source, sum) in sources.iter().zip(sums) {
                let seen_already = source <= anchor && anchors.binary_search(&source).is_ok();
                let gain = sum * sum * scale;
                if gain > PROMISE * self.rules.thresholds.line_price() && !seen_already {
                    let term = Term { shape: Shape::product(anchor, source), grade: LINE };
                    let variance = 1.0 + self.signals.covariance(anchor, source).powi(2);
                    scored.push((
                        gain / variance - PROMISE * self.rules.thresholds.price(term),
                        term,
                    ));
                }
            }
        }
        // Thousands can score well, so the rules are asked only about those that get a turn.
        let ranked = best(scored.into_iter(), usize::MAX).into_iter();
        ranked.filter(|&term| self.rules.price(term).is_finite()).take(PRODUCTS).collect()
    }

    /// The first factors of the products to score, in order. A missed product makes the errors
    /// large when either factor is, so past the budget those that do so most are taken.
    fn anchors(&self) -> Result<Vec<Lagged>> {
        let sources = &self.rules.sources;
        let count = (PRODUCT_BUDGET / (self.signals.values[0].len() * sources.len())).max(ANCHORS);
        if sources.len() <= count + ANCHORS {
            return Ok(sources.clone());
        }
        let mean_size = self.errors.mean_size;
        let sums =
            scan::bin_sums(self.signals, self.errors, sources, |error| error.abs() - mean_size)?;
        let score = |(&source, sums): (&Lagged, _)| {
            (self.signals.curves[source.variable].follows_magnitude(sums), source)
        };
        let mut anchors = best(sources.iter().zip(&sums).map(score), count);
        anchors.extend(self.model.terms.iter().flat_map(|term| term.shape.sources()));
        anchors.sort_unstable();
        anchors.dedup();
        Ok(anchors)
    }
}

/// The item with the higher score, or the first of two equal ones.
fn higher<T>(first: (f64, T), second: (f64, T)) -> (f64, T) {
    if second.0 > first.0 { second } else { first }
}

/// Up to `count` items with the highest positive scores.
fn best<T>(scored: impl Iterator<Item = (f64, T)>, count: usize) -> Vec<T> {
    let mut scored: Vec<_> = scored.filter(|(score, _)| *score > 0.0).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(count).map(|(_, item)| item).collect()
}

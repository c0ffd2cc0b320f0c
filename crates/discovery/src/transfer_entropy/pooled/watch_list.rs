//! The terms whose sums are kept, each pinned to the units and knots that it was first seen in.

use std::ops::Range;

use causalkin_core::Lagged;
use serde::{Deserialize, Serialize};

use super::sums::Mix;
use crate::transfer_entropy::curves::{FINEST, Hinge, LINE};
use crate::transfer_entropy::design::AVERAGE_RATES;
use crate::transfer_entropy::signals::Frame;
use crate::transfer_entropy::sweep::Sweep;
use crate::transfer_entropy::term::{Shape, Term};

/// `gain · value + offset`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Affine {
    pub gain: f64,
    pub offset: f64,
}

impl Affine {
    /// Takes a value from one frame to another.
    pub fn between(from: Frame, to: Frame) -> Self {
        Self { gain: from.unit / to.unit, offset: (from.centre - to.centre) / to.unit }
    }

    #[inline(always)]
    pub fn at(self, value: f64) -> f64 {
        self.gain * value + self.offset
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Watched {
    pub term: Term,
    /// Of its signal, or of both factors of a product.
    pub frames: [Frame; 2],
    /// Those of the finest curve, in the first frame; none for a single column.
    pub hinges: Vec<Hinge>,
}

impl Watched {
    /// The knots in order, and a point beyond each end. They stand for the signal's range.
    pub fn points(&self) -> Vec<f64> {
        let mut knots: Vec<_> = self.hinges.iter().map(|hinge| hinge.knot).collect();
        knots.sort_by(f64::total_cmp);
        let Some((&first, &last)) = knots.first().zip(knots.last()) else { return knots };
        let margin = (last - first) / 10.0;
        [vec![first - margin], knots, vec![last + margin]].concat()
    }

    /// Each hinge of `other` as a mix of the constant and this curve's columns, which begin at
    /// `start`. It is exact where the knots agree.
    fn nearest_hinges(&self, start: usize, other: &Self) -> impl Iterator<Item = Mix> {
        let (own, to_other) = (self.term.width(), Affine::between(self.frames[0], other.frames[0]));
        let size = own + other.term.width();
        let mut products = vec![0.0; size * size];
        for point in self.points() {
            let ours = self.hinges[..own - 1].iter().map(|hinge| hinge.at(point));
            let theirs = other.hinges.iter().map(|hinge| hinge.at(to_other.at(point)));
            let row: Vec<_> =
                [1.0, point].into_iter().chain(ours).chain(theirs).take(size).collect();
            for (index, product) in products.iter_mut().enumerate() {
                *product += row[index / size] * row[index % size];
            }
        }
        let mut fit = Sweep::new(&products, size);
        (0..=own).for_each(|column| fit.enter(column));
        let place = move |column: usize| if column == 0 { 0 } else { start + column - 1 };
        (own + 1..size)
            .map(move |hinge| (0..=own).map(|at| (place(at), fit.slope(at, hinge))).collect())
    }
}

/// In order of shape. It holds the target's last value, whose frame is that of the step too, and
/// a line for each factor of a product.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct WatchList {
    pub target: usize,
    pub watched: Vec<Watched>,
}

impl WatchList {
    /// The list of `terms`, with the frames and knots of those that are watched already.
    pub fn revised(&self, terms: &[Term], pin: impl Fn(Term) -> Watched) -> Self {
        let watched = |&term: &Term| match self.find(term.shape) {
            None => pin(term),
            Some((_, old)) if term.grade == LINE => Watched { term, hinges: Vec::new(), ..*old },
            Some((_, old)) if old.term.grade > LINE => Watched { term, ..old.clone() },
            Some((_, old)) => {
                let mut new = pin(term);
                let to_old = Affine::between(new.frames[0], old.frames[0]);
                new.hinges.iter_mut().for_each(|hinge| hinge.knot = to_old.at(hinge.knot));
                Watched { frames: old.frames, ..new }
            }
        };
        Self { target: self.target, watched: terms.iter().map(watched).collect() }
    }

    pub fn terms(&self) -> Vec<Term> {
        self.watched.iter().map(|watched| watched.term).collect()
    }

    /// The number of columns, with the constant and the step.
    pub fn size(&self) -> usize {
        2 + self.watched.iter().map(|watched| watched.term.width()).sum::<usize>()
    }

    /// Each term with its first column.
    pub fn placed(&self) -> impl Iterator<Item = (usize, &Watched)> {
        self.watched.iter().scan(1, |next, watched| {
            Some((std::mem::replace(next, *next + watched.term.width()), watched))
        })
    }

    pub fn find(&self, shape: Shape) -> Option<(usize, &Watched)> {
        self.placed().find(|(_, watched)| watched.term.shape == shape)
    }

    /// The columns of `term`, as far as it is watched.
    pub fn span(&self, term: Term) -> Range<usize> {
        let Some((start, watched)) = self.find(term.shape) else { return 0..0 };
        start..start + term.width().min(watched.term.width())
    }

    /// The columns of `terms`, in order and each once.
    pub fn columns(&self, terms: impl IntoIterator<Item = Term>) -> Vec<usize> {
        let mut columns: Vec<_> = terms.into_iter().flat_map(|term| self.span(term)).collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    pub fn previous(&self) -> Term {
        Term::line(Lagged::new(self.target, 1))
    }

    pub fn step_unit(&self) -> f64 {
        self.find(self.previous().shape).map_or(1.0, |(_, watched)| watched.frames[0].unit)
    }

    /// Each column of `other` as a mix of this list's, or `None` if this list lacks it.
    pub fn express(&self, other: &Self) -> Vec<Option<Mix>> {
        let mut mixes = vec![Some(vec![(0, 1.0)])];
        for theirs in &other.watched {
            let end = mixes.len() + theirs.term.width();
            if let Some((start, ours)) = self.find(theirs.term.shape) {
                mixes.extend(self.express_term(start, ours, theirs).into_iter().map(Some));
            }
            mixes.resize(end, None);
        }
        mixes.push(Some(vec![(self.size() - 1, self.step_unit() / other.step_unit())]));
        mixes
    }

    fn express_term(&self, start: usize, ours: &Watched, theirs: &Watched) -> Vec<Mix> {
        let [a, b] = [0, 1].map(|at| Affine::between(ours.frames[at], theirs.frames[at]));
        if let Shape::Product(first, second) = ours.term.shape {
            // (a·u + α)(b·v + β), where u and v are the factors in our frames.
            let mut mix = vec![(start, a.gain * b.gain), (0, a.offset * b.offset)];
            let weights = [a.gain * b.offset, b.gain * a.offset];
            for ((source, frame), weight) in
                [first, second].into_iter().zip(ours.frames).zip(weights)
            {
                if let Some((line, watched)) =
                    self.find(Shape::Curve(source)).filter(|_| weight != 0.0)
                {
                    let factor = Affine::between(watched.frames[0], frame);
                    mix.extend([(line, weight * factor.gain), (0, weight * factor.offset)]);
                }
            }
            return vec![mix];
        }
        let mut mixes = vec![vec![(start, a.gain), (0, a.offset)]];
        if ours.hinges == theirs.hinges && ours.frames == theirs.frames {
            mixes.extend((1..ours.term.width()).map(|hinge| vec![(start + hinge, 1.0)]));
        } else if ours.term.grade > LINE && theirs.term.grade > LINE {
            mixes.extend(ours.nearest_hinges(start, theirs));
        }
        mixes.truncate(ours.term.width().min(theirs.term.width()));
        mixes
    }

    /// Whether a stored list can be read against this many signals and lags.
    pub fn is_sound(&self, signals: usize, max_lag: usize) -> bool {
        let exists =
            |source: Lagged| source.variable < signals && (1..=max_lag).contains(&source.lag);
        let sound = |Watched { term, frames, hinges }: &Watched| {
            let grade_fits = match term.shape {
                Shape::Curve(_) if term.grade > LINE => term.grade <= FINEST && hinges.len() == 15,
                Shape::Average { variable, rate } => {
                    term.grade == LINE && variable == self.target && rate < AVERAGE_RATES.len()
                }
                Shape::Due(_) => false,
                _ => term.grade == LINE,
            };
            grade_fits && term.shape.sources().all(exists) && frames.iter().all(|f| f.unit > 0.0)
        };
        self.watched.iter().all(sound)
            && self.watched.is_sorted_by(|a, b| a.term.shape < b.term.shape)
            && self.find(self.previous().shape).is_some()
    }
}

//! The terms that a target's model is made of, and what each must earn to be in it.

use causalkin_core::Lagged;
use causalkin_core::numerics::normal_quantile;
use serde::{Deserialize, Serialize};

use super::curves::{LINE, WIDTHS};

/// How a link's level is shared out among the grades of curve, and its products.
const GRADE_SHARES: [f64; WIDTHS.len()] = [1.0, 0.8, 0.06, 0.04, 0.02, 0.02];
const PRODUCT_SHARE: f64 = 0.06;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Shape {
    Curve(Lagged),
    /// The lesser factor comes first.
    Product(Lagged, Lagged),
    /// The row's number, so that a trend in the target is not put down to a source.
    Time,
    /// The step that is due in a target which holds each value for a regular time. It is only
    /// ever added to a finished model, to test the others.
    Due(usize),
    /// A running average of the target, for the part of its own past that lies beyond the lags. It
    /// is a condition and never a link. It sorts last.
    Average {
        variable: usize,
        rate: usize,
    },
}

impl Shape {
    pub fn product(a: Lagged, b: Lagged) -> Self {
        Self::Product(a.min(b), a.max(b))
    }

    pub fn sources(self) -> impl Iterator<Item = Lagged> {
        let (first, second) = match self {
            Self::Curve(source) => (Some(source), None),
            Self::Product(a, b) => (Some(a), (a != b).then_some(b)),
            Self::Time | Self::Due(_) | Self::Average { .. } => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// Only a stream has squares. A log has curves in their place.
    pub fn is_square(self) -> bool {
        matches!(self, Self::Product(a, b) if a == b)
    }

    pub fn reads(self, variable: usize) -> bool {
        self.sources().any(|source| source.variable == variable)
    }

    pub fn reads_only(self, variable: usize) -> bool {
        self.sources().all(|source| source.variable == variable)
    }

    /// The same shape with a source moved by one step.
    pub fn neighbours(self) -> Vec<Self> {
        let near = |node: Lagged| [node.lag - 1, node.lag + 1].map(|lag| Lagged { lag, ..node });
        match self {
            Self::Time | Self::Due(_) | Self::Average { .. } => Vec::new(),
            Self::Curve(source) => near(source).map(Self::Curve).to_vec(),
            Self::Product(a, b) => {
                [near(a).map(|a| Self::product(a, b)), near(b).map(|b| Self::product(a, b))]
                    .concat()
            }
        }
    }
}

/// A shape at a grade: an index into [`WIDTHS`]. A product has the one column of grade [`LINE`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Term {
    pub shape: Shape,
    pub grade: usize,
}

impl Term {
    pub fn line(source: Lagged) -> Self {
        Self { shape: Shape::Curve(source), grade: LINE }
    }

    pub fn average(variable: usize, rate: usize) -> Self {
        Self { shape: Shape::Average { variable, rate }, grade: LINE }
    }

    pub fn due(variable: usize) -> Self {
        Self { shape: Shape::Due(variable), grade: LINE }
    }

    pub fn width(self) -> usize {
        WIDTHS[self.grade]
    }
}

/// The thresholds for one target. Between them, all the terms of all its candidates use up `level`.
#[derive(Debug, Clone)]
pub(super) struct Thresholds {
    target: usize,
    partners: f64,
    own: Family,
    cross: Family,
}

#[derive(Debug, Clone)]
struct Family {
    level: f64,
    curves: [f64; WIDTHS.len()],
    product: f64,
    square: f64,
}

impl Thresholds {
    pub fn new(target: usize, open: &[Lagged], level: f64) -> Self {
        let own = open.iter().filter(|source| source.variable == target).count();
        let partners = open.len().saturating_sub(1).max(1) as f64;
        let family = |links: usize| {
            let level = level / links.max(1) as f64;
            let curves = std::array::from_fn(|grade| {
                critical_value(level * GRADE_SHARES[grade], WIDTHS[grade])
            });
            let [product, square] =
                [partners, 1.0].map(|among| critical_value(level * PRODUCT_SHARE / among, 1));
            Family { level, curves, product, square }
        };
        Self { target, partners, own: family(own), cross: family(open.len() - own) }
    }

    /// The gain in twice the log-likelihood that pays for `term`.
    pub fn price(&self, term: Term) -> f64 {
        let family = self.family(term.shape);
        match term.shape {
            Shape::Product(a, b) if a != b && term.grade > 0 => family.product,
            Shape::Product(..) if term.grade > 0 => family.square,
            _ => family.curves[term.grade],
        }
    }

    /// The price of a line from another variable.
    pub fn line_price(&self) -> f64 {
        self.cross.curves[LINE]
    }

    /// A term's p-value as one for its link, which had other shapes to choose from.
    pub fn link_p_value(&self, term: Term, p_value: f64) -> f64 {
        let share = match term.shape {
            Shape::Product(a, b) if a == b => PRODUCT_SHARE,
            Shape::Product(..) => PRODUCT_SHARE / self.partners,
            _ => GRADE_SHARES[term.grade],
        };
        (p_value / share).min(1.0)
    }

    /// The largest link p-value that admits `shape`.
    pub fn level(&self, shape: Shape) -> f64 {
        self.family(shape).level
    }

    fn family(&self, shape: Shape) -> &Family {
        if shape.reads_only(self.target) { &self.own } else { &self.cross }
    }
}

/// The value that χ² exceeds with probability `p`: exact for one and two degrees of freedom, and by
/// Wilson and Hilferty's cube above.
fn critical_value(p: f64, dof: usize) -> f64 {
    let p = p.max(1e-300);
    match dof {
        0 => 0.0,
        1 => normal_quantile(p / 2.0).powi(2),
        2 => -2.0 * p.ln(),
        _ => {
            let variance = 2.0 / (9.0 * dof as f64);
            dof as f64 * (1.0 - variance - normal_quantile(p) * variance.sqrt()).powi(3)
        }
    }
}

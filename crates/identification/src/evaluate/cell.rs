//! One entry of a table, and its arithmetic.

use std::borrow::Cow;

use super::gaussian::Gaussian;

/// A product of mixtures may have at most this many parts.
const MOST_PARTS: usize = 1 << 16;

/// Why an entry has no value. It is an error only if it reaches the answer.
#[derive(Debug, Clone, Copy)]
pub(super) enum Gap {
    /// The denominator of `term` is 0 in its cell `cell`.
    Empty {
        term: u32,
        cell: u32,
    },
    /// The condition `variable` does not vary freely in the cell `cell` of the probability `term`.
    Fixed {
        term: u32,
        cell: u32,
        variable: u32,
    },
    /// The integral over this variable is infinite.
    Unbounded(u32),
    DividesByMixture,
    TooManyParts,
}

/// A function of the continuous variables, at one level of each discrete one.
#[derive(Debug, Clone)]
pub(super) enum Cell {
    Number(f64),
    /// A sum, which is never empty.
    Mixture(Box<[Gaussian]>),
    Gap(Gap),
}

impl Cell {
    pub const ZERO: Self = Self::Number(0.0);

    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Number(0.0))
    }

    /// A gap stands for some probability, so 0 times it is 0.
    pub fn times(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Self::Number(a * b),
            _ if self.is_zero() || other.is_zero() => Self::ZERO,
            (Self::Gap(gap), _) | (_, Self::Gap(gap)) => Self::Gap(*gap),
            (Self::Number(number), Self::Mixture(parts))
            | (Self::Mixture(parts), Self::Number(number)) => {
                let log_factor = number.ln();
                Self::Mixture(parts.iter().map(|part| part.scaled(log_factor)).collect())
            }
            _ => product(&self.parts(), &other.parts(), 1.0),
        }
    }

    /// The quotient, which is `empty` if `divisor` is 0.
    pub fn over(&self, divisor: &Self, empty: Gap) -> Self {
        match (self, divisor) {
            (Self::Gap(gap), _) | (_, Self::Gap(gap)) => Self::Gap(*gap),
            _ if divisor.is_zero() => Self::Gap(empty),
            (Self::Number(a), Self::Number(b)) => Self::Number(a / b),
            _ if self.is_zero() => Self::ZERO,
            (_, Self::Mixture(parts)) if parts.len() > 1 => Self::Gap(Gap::DividesByMixture),
            _ => product(&self.parts(), &divisor.parts(), -1.0),
        }
    }

    pub fn add(&mut self, other: &Self) {
        *self = match (&*self, other) {
            (Self::Number(a), Self::Number(b)) => Self::Number(a + b),
            (Self::Gap(gap), _) | (_, Self::Gap(gap)) => Self::Gap(*gap),
            _ => mixture([self.parts(), other.parts()].concat()),
        };
    }

    pub fn integrate(&self, variable: usize) -> Self {
        let Self::Mixture(parts) = self else { return self.clone() };
        let parts: Option<_> = parts.iter().map(|part| part.integrate(variable)).collect();
        parts.map_or(Self::Gap(Gap::Unbounded(variable as u32)), mixture)
    }

    pub fn fix(&self, variable: usize, value: f64) -> Self {
        let Self::Mixture(parts) = self else { return self.clone() };
        mixture(parts.iter().map(|part| part.fix(variable, value)).collect())
    }

    /// The Gaussians that it is the sum of.
    pub fn parts(&self) -> Cow<'_, [Gaussian]> {
        match self {
            Self::Mixture(parts) => Cow::Borrowed(parts),
            Self::Number(number) if *number > 0.0 => vec![Gaussian::constant(number.ln())].into(),
            _ => Cow::Borrowed(&[]),
        }
    }
}

fn product(left: &[Gaussian], right: &[Gaussian], power: f64) -> Cell {
    if left.len().saturating_mul(right.len()) > MOST_PARTS {
        return Cell::Gap(Gap::TooManyParts);
    }
    mixture(left.iter().flat_map(|a| right.iter().map(move |b| a.times(b, power))).collect())
}

/// Joins the parts of one shape, so that a chain of discrete sums does not multiply them.
fn mixture(mut parts: Vec<Gaussian>) -> Cell {
    parts.sort_by(Gaussian::compare_shape);
    parts.dedup_by(|part, kept| {
        let is_alike = part.compare_shape(kept).is_eq();
        if is_alike {
            let (a, b) = (kept.log_weight, part.log_weight);
            kept.log_weight = a.max(b) + (-(a - b).abs()).exp().ln_1p();
        }
        is_alike
    });
    if parts.is_empty() { Cell::ZERO } else { Cell::Mixture(parts.into()) }
}

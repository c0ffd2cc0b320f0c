//! The terms that a regression is a weighted sum of.

/// The most factors in a term.
pub const DEGREE: usize = 3;

/// A function of one signal, some steps before the outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Factor {
    pub signal: usize,
    pub lag: usize,
    /// 0 for the signal itself, and else the order of a Chebyshev polynomial of its squeezed values.
    /// Those are bounded, so a far value gives no row much leverage.
    pub wave: usize,
}

impl Factor {
    pub fn line(signal: usize, lag: usize) -> Self {
        Self { signal, lag, wave: 0 }
    }

    pub fn bent(self, wave: usize) -> Self {
        Self { wave, ..self }
    }
}

/// A product of factors, in order. That of none is the intercept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term([Option<Factor>; DEGREE]);

impl Term {
    /// The product of the first [`DEGREE`] of `factors`.
    pub fn of(factors: impl IntoIterator<Item = Factor>) -> Self {
        let mut factors = factors.into_iter();
        let mut slots = std::array::from_fn(|_| factors.next());
        slots.sort_unstable();
        Self(slots)
    }

    pub fn factors(self) -> impl Iterator<Item = Factor> {
        self.0.into_iter().flatten()
    }

    /// How finely the term bends in `line`, unless it is linear in it. A square counts as wave 2.
    pub fn bend_in(self, line: Factor) -> Option<usize> {
        let own = || self.factors().filter(|factor| factor.bent(0) == line);
        let order: usize = own().map(|factor| factor.wave.max(1)).sum();
        (order > 1 || own().any(|factor| factor.wave > 0)).then_some(order)
    }

    pub fn times(self, factor: Factor) -> Self {
        Self::of(self.factors().chain([factor]))
    }

    pub fn map(self, change: impl Fn(Factor) -> Factor) -> Self {
        Self(self.0.map(|slot| slot.map(&change)))
    }
}

impl From<Factor> for Term {
    fn from(factor: Factor) -> Self {
        Self::of([factor])
    }
}

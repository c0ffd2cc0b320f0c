//! Where the values of a column lie.

use causalkin_core::numerics::{finite, one_if, totals};

/// The median of this many values is centre enough to keep the digits of a fit.
const FOR_CENTRE: usize = 31;

#[derive(Debug, Clone, Copy)]
pub(super) struct Extent {
    pub low: f64,
    pub high: f64,
    /// If so, the rest means nothing.
    pub has_gaps: bool,
}

impl Extent {
    /// There must be a value.
    pub fn of(values: &[f64]) -> Self {
        let [present, high, negated_low] = totals::<1, 3>(
            [(values, values)],
            #[inline(always)]
            |value, _| [one_if(finite(value)), value, -value],
        );
        Self { low: -negated_low, high, has_gaps: present < values.len() as f64 }
    }
}

/// At most `most` of `values`, from all over. Steps of the golden ratio follow no period of theirs.
pub(super) fn scattered(values: &[f64], most: usize) -> Vec<f64> {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    if values.len() <= most {
        return values.to_vec();
    }
    let row = |step: u64| (u128::from(step.wrapping_mul(GOLDEN)) * values.len() as u128) >> 64;
    (0..most as u64).map(|step| values[row(step) as usize]).collect()
}

/// Maps values to within ±2 and back, whatever their offset and units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Units {
    centre: f64,
    /// Half the range.
    pub spread: f64,
    /// `2 / spread`.
    gain: f64,
}

impl Units {
    /// For `values` with this `extent`.
    pub fn of(values: &[f64], extent: Extent) -> Self {
        let mut some = scattered(values, FOR_CENTRE);
        let middle = some.len() / 2;
        Self::around(*some.select_nth_unstable_by(middle, f64::total_cmp).1, extent)
    }

    pub fn around(centre: f64, extent: Extent) -> Self {
        let spread = (extent.high / 2.0 - extent.low / 2.0).max(f64::MIN_POSITIVE);
        Self { centre, spread, gain: 2.0 / spread }
    }

    pub const UNCHANGED: Self = Self { centre: 0.0, spread: 1.0, gain: 2.0 };

    #[inline(always)]
    pub fn reduce(self, value: f64) -> f64 {
        (value / 2.0 - self.centre / 2.0) * self.gain
    }

    pub fn restore(self, reduced: f64) -> f64 {
        self.centre + self.spread * reduced
    }
}

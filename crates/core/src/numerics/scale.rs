use super::vectorised;

/// Independent running results, so that the compiler can use vector instructions.
const LANES: usize = 8;

/// Centres a column and brings it within ±2, whatever its offset and units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale {
    /// A power of two, so that multiplying by it is exact; 0 for a constant or empty column.
    factor: f64,
    /// The mean, times `factor`.
    centre: f64,
    has_gaps: bool,
}

impl Scale {
    /// The scale of the finite values of `column`.
    pub fn of(column: &[f64]) -> Self {
        let share = 1.0 / column.len() as f64;
        let (chunks, rest) = column.as_chunks::<LANES>();
        let last = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(f64::NAN));
        let [low, high, mean, present] = vectorised(
            #[inline(always)]
            || {
                let (mut low, mut high) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
                let (mut mean, mut present) = ([0.0; LANES], [0.0; LANES]);
                for chunks in [chunks, &[last]] {
                    for chunk in chunks {
                        for (lane, &value) in chunk.iter().enumerate() {
                            let finite = value.abs() < f64::INFINITY;
                            low[lane] =
                                if finite & (value < low[lane]) { value } else { low[lane] };
                            high[lane] =
                                if finite & (value > high[lane]) { value } else { high[lane] };
                            mean[lane] += if finite { value * share } else { 0.0 };
                            present[lane] += if finite { 1.0 } else { 0.0 };
                        }
                    }
                }
                [low, high, mean, present]
            },
        );
        let low = low.into_iter().fold(f64::INFINITY, f64::min);
        let high = high.into_iter().fold(f64::NEG_INFINITY, f64::max);
        let present: f64 = present.iter().sum();
        let has_gaps = present < column.len() as f64;
        if low >= high {
            return Self { factor: 0.0, centre: 0.0, has_gaps };
        }
        let mean = (mean.iter().sum::<f64>() / (present * share)).clamp(low, high);
        let exponent = (high / 2.0 - low / 2.0).log2().ceil().clamp(-1022.0, 1022.0);
        let factor = 2_f64.powi(-exponent as i32);
        Self { factor, centre: mean * factor, has_gaps }
    }

    /// Whether the column has fewer than two different values.
    pub fn is_constant(self) -> bool {
        self.factor == 0.0
    }

    /// Whether the column has a missing value.
    pub fn has_gaps(self) -> bool {
        self.has_gaps
    }

    /// The centred and scaled value, or 0 for a missing one.
    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        if value.abs() < f64::INFINITY { value * self.factor - self.centre } else { 0.0 }
    }

    /// `a − b` in scaled units. It is not finite if either is missing.
    #[inline(always)]
    pub(crate) fn difference(self, a: f64, b: f64) -> f64 {
        a * self.factor - b * self.factor
    }

    /// Writes [`Self::apply`] of each of `values` to `out`.
    #[inline(always)]
    pub fn apply_all(self, values: &[f64], out: &mut [f64]) {
        for (out, &value) in out.iter_mut().zip(values) {
            *out = self.apply(value);
        }
    }
}

//! A rank, a distance or a count for each version of `y`, in a form that compiles to vector code.

/// The versions that are worked on together.
pub(super) const LANES: usize = 32;

/// They fill one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub [i16; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn all(value: i16) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn each(value: impl Fn(usize) -> i16) -> Self {
        let mut lanes = Self::all(0);
        for (at, lane) in lanes.0.iter_mut().enumerate() {
            *lane = value(at);
        }
        lanes
    }

    #[inline(always)]
    pub fn largest(&self) -> i16 {
        self.0.into_iter().fold(0, i16::max)
    }

    /// These distances, or those between the ranks `a` and `b` where they are larger.
    #[inline(always)]
    pub fn widened(&self, a: &Self, b: &Self) -> Self {
        Self::each(|at| a.0[at].wrapping_sub(b.0[at]).wrapping_abs().max(self.0[at]))
    }

    /// Adds one where `distances` are within `radii`.
    #[inline(always)]
    pub fn count(&mut self, distances: &Self, radii: &Self) {
        *self = Self::each(|at| self.0[at].wrapping_add(i16::from(distances.0[at] < radii.0[at])));
    }

    /// The `k`-th smallest of `distances`, or else some value of at least `limit`. It bisects on the
    /// value, in the same steps for every lane.
    #[inline(always)]
    pub fn kth_smallest(distances: &[Self], k: i16, limit: i16) -> Self {
        let (mut values, (fours, rest)) = (Self::all(0), distances.as_chunks::<4>());
        for bit in (0..=limit.ilog2()).rev() {
            let (trials, mut counts) = (Self::each(|at| values.0[at] | 1 << bit), Self::all(0));
            for four in fours {
                four.iter().for_each(|distances| counts.count(distances, &trials));
            }
            rest.iter().for_each(|distances| counts.count(distances, &trials));
            values = Self::each(|at| if counts.0[at] < k { trials.0[at] } else { values.0[at] });
        }
        values
    }
}

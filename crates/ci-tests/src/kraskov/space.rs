//! A cell's rows in `x` and `z`, which no shuffle moves.
//!
//! Ranks within a cell fit 16 bits, so a row's distances to all others take a few dozen vector
//! instructions. With neighbourhoods that hold a good share of the rows, no tree is quicker.

/// Ranks from 0, without ties.
pub(super) type Ranks = Vec<i16>;

/// The rows have places by their first condition, or else by `x`, so near ones lie in a short span.
pub(super) struct Space {
    /// The place of each row.
    pub places: Ranks,
    /// By place.
    x: Vec<Ranks>,
    z: Vec<Ranks>,
}

/// From one place to all.
pub(super) struct Distances {
    from: usize,
    has_conditions: bool,
    pub z: Vec<i16>,
    pub xz: Vec<i16>,
}

impl Space {
    pub fn new(x: &[Ranks], z: &[Ranks]) -> Self {
        let places = z.first().unwrap_or(&x[0]).clone();
        let placed = |ranks: &Ranks| {
            let mut placed = ranks.clone();
            places.iter().zip(ranks).for_each(|(&place, &rank)| placed[place as usize] = rank);
            placed
        };
        let [x, z] = [x, z].map(|columns| columns.iter().map(placed).collect());
        Self { places, x, z }
    }

    pub fn rows(&self) -> usize {
        self.places.len()
    }

    pub fn has_conditions(&self) -> bool {
        !self.z.is_empty()
    }

    /// Shows `visit` the distances from each place in turn.
    #[inline(always)]
    pub fn each_place(&self, mut visit: impl FnMut(&Distances)) {
        let (z, has_conditions) = (vec![0; self.rows()], self.has_conditions());
        let mut distances = Distances { from: 0, has_conditions, xz: z.clone(), z };
        for place in 0..self.rows() {
            distances.from = place;
            distances.z.fill(0);
            widen(&mut distances.z, &self.z, place);
            distances.xz.copy_from_slice(&distances.z);
            widen(&mut distances.xz, &self.x, place);
            visit(&distances);
        }
    }
}

impl Distances {
    pub fn from(&self) -> usize {
        self.from
    }

    /// The places within `radius` in `z`, each with its distance. `room` has a slot for each row.
    #[inline(always)]
    pub fn near_in_z<'a>(&self, radius: i16, room: &'a mut [Near]) -> &'a [Near] {
        self.near(&self.z, if self.has_conditions { radius } else { i16::MAX }, room)
    }

    /// As [`Self::near_in_z`], in `x` and `z`.
    #[inline(always)]
    pub fn near_in_xz<'a>(&self, radius: i16, room: &'a mut [Near]) -> &'a [Near] {
        self.near(&self.xz, radius, room)
    }

    #[inline(always)]
    fn near<'a>(&self, distances: &[i16], radius: i16, room: &'a mut [Near]) -> &'a [Near] {
        let start = self.from.saturating_sub(radius as usize);
        let span = &distances[start..distances.len().min(self.from + radius as usize)];
        let mut count = 0;
        // Every place is written and only the near ones are kept, so no branch is mispredicted.
        for (&distance, place) in span.iter().zip(start as u16..) {
            room[count] = Near { distance, place };
            count += usize::from(distance < radius);
        }
        &room[..count]
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Near {
    pub distance: i16,
    pub place: u16,
}

/// The least radius for which `is_enough(radius, the distances within it)`, or one that holds all.
#[inline(always)]
pub(super) fn least_radius(distances: &[i16], is_enough: impl Fn(i16, u16) -> bool) -> i16 {
    let mut too_small = 0;
    for bit in (0..=(distances.len() - 1).ilog2()).rev() {
        let radius = too_small | 1 << bit;
        let within = |count: u16, &distance: &i16| count.wrapping_add(u16::from(distance < radius));
        too_small |= i16::from(!is_enough(radius, distances.iter().fold(0, within))) << bit;
    }
    too_small + 1
}

/// Adds `columns` to the space in which `distances` from `place` are measured.
#[inline(always)]
fn widen(distances: &mut [i16], columns: &[Ranks], place: usize) {
    for column in columns {
        let own = column[place];
        for (distance, rank) in distances.iter_mut().zip(column) {
            *distance = rank.wrapping_sub(own).wrapping_abs().max(*distance);
        }
    }
}

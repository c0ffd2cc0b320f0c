//! The estimate on a cell, for many versions of `y` at once: one in each lane of a vector.
//!
//! A row's neighbours in any version are among those in `x` and `z`, so only those are measured.

use causalkin_core::numerics::vectorised;

use super::lanes::{LANES, Lanes};
use super::space::{Distances, Near, Space, least_radius};

/// The first search covers room for this many times the neighbours, so a second is seldom needed.
const MARGIN: f32 = 1.15;

pub(super) struct Batch<'a> {
    pub space: &'a Space,
    /// For each column of `y`, its ranks by place.
    pub y: &'a [Vec<Lanes>],
    pub k: usize,
}

impl Batch<'_> {
    /// For each version, the sum of the rows' terms of the estimate.
    pub fn sums(&self, psi: &[f64]) -> [f64; LANES] {
        let rows = self.space.rows();
        let (mut room, mut joint) = (vec![Near::default(); rows], vec![Lanes::all(0); rows]);
        let mut sums = [0.0; LANES];
        vectorised(
            #[inline(always)]
            || {
                self.space.each_place(
                    #[inline(always)]
                    |distances| {
                        let (radii, xz) = self.radii(distances, &mut room, &mut joint);
                        let (z, yz) = self.counts_in_z(distances, radii, &mut room);
                        for (lane, sum) in sums.iter_mut().enumerate() {
                            let psi_of = |counts: &Lanes| psi[counts.0[lane] as usize];
                            *sum += psi[self.k] + psi_of(&z) - psi_of(&xz) - psi_of(&yz);
                        }
                    },
                );
            },
        );
        sums
    }

    /// The distances to the `k`-th neighbour, and the rows within them in `x` and `z`.
    #[inline(always)]
    fn radii(
        &self,
        distances: &Distances,
        room: &mut [Near],
        joint: &mut [Lanes],
    ) -> (Lanes, Lanes) {
        let (mut reach, with_y) = (self.likely_reach(distances), self.with_y(distances.from()));
        loop {
            let near = distances.near_in_xz(reach, room);
            for (joint, &near) in joint.iter_mut().zip(near) {
                *joint = with_y(near);
            }
            let radii = Lanes::kth_smallest(&joint[..near.len()], self.k as i16 + 1, reach + 1);
            if radii.largest() <= reach {
                let mut counts = Lanes::all(0);
                for near in near {
                    counts.count(&Lanes::all(near.distance), &radii);
                }
                return (radii, counts);
            }
            reach += reach / 4 + 1;
        }
    }

    /// Enough for `k` neighbours if `y` is independent, even where the row's own `y` is an extreme.
    #[inline(always)]
    fn likely_reach(&self, distances: &Distances) -> i16 {
        let (unit, needed) = (1.0 / self.space.rows() as f32, MARGIN * (self.k + 2) as f32);
        least_radius(&distances.xz, |radius, within| {
            let share = unit * f32::from(radius);
            self.y.iter().fold(f32::from(within), |expected, _| expected * share) >= needed
        })
    }

    /// The rows within `radii` in `z`, and in `y` and `z`.
    #[inline(always)]
    fn counts_in_z(
        &self,
        distances: &Distances,
        radii: Lanes,
        room: &mut [Near],
    ) -> (Lanes, Lanes) {
        if let ([y], false) = (self.y, self.space.has_conditions()) {
            // Such a `y` was shuffled freely, and still holds every rank once.
            let (own, rows) = (y[distances.from()].0, self.space.rows() as i16);
            let within =
                |at: usize| radii.0[at].min(own[at] + 1) + radii.0[at].min(rows - own[at]) - 1;
            return (Lanes::all(rows), Lanes::each(within));
        }
        let (mut z, mut yz, with_y) = (Lanes::all(0), Lanes::all(0), self.with_y(distances.from()));
        for &near in distances.near_in_z(radii.largest(), room) {
            z.count(&Lanes::all(near.distance), &radii);
            yz.count(&with_y(near), &radii);
        }
        (z, yz)
    }

    /// Adds `y` to the space in which a distance from the place `from` was measured.
    #[inline(always)]
    fn with_y(&self, from: usize) -> impl Fn(Near) -> Lanes {
        let (first, own, others) = (&self.y[0][..], self.y[0][from], &self.y[1..]);
        #[inline(always)]
        move |Near { distance, place }| {
            let mut distances = Lanes::all(distance).widened(&own, &first[usize::from(place)]);
            for y in others {
                distances = distances.widened(&y[from], &y[usize::from(place)]);
            }
            distances
        }
    }
}

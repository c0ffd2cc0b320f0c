//! A cell of rows, and the shuffles of `y` within it.

use std::ops::Range;

use causalkin_core::Random;
use causalkin_core::numerics::vectorised;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::batch::Batch;
use super::lanes::Lanes;
use super::space::{Near, Ranks, Space, least_radius};

/// The most rows in a cell.
pub(super) const CELL_ROWS: usize = 2_048;

pub(super) struct Cell {
    pub k: usize,
    space: Space,
    y: Vec<Ranks>,
    /// For each place in turn, the rows nearest in `z`. Empty if any row may take any other's `y`.
    donors: Vec<u16>,
}

impl Cell {
    /// The cell of `rows`, from columns of ranks that have no ties.
    pub fn new(ranks: [&[Vec<u32>]; 3], rows: &[usize], k: usize, donors: usize) -> Self {
        let [x, y, z]: [Vec<_>; 3] =
            ranks.map(|set| set.iter().map(|ranks| reranked(ranks, rows)).collect());
        let space = Space::new(&x, &z);
        let is_local = donors < rows.len() && space.has_conditions();
        let donors = if is_local { nearest_in_z(&space, donors) } else { Vec::new() };
        Self { k, space, y, donors }
    }

    /// The sum of the rows' terms of the estimate, for `versions` of `y` that fit the lanes.
    /// Version 0 is `y` itself, and any other a new shuffle.
    pub fn sums(&self, versions: Range<usize>, psi: &[f64], random: &mut Random) -> Vec<f64> {
        let places = || self.space.places.iter().map(|&place| place as usize);
        let mut y = vec![vec![Lanes::all(0); self.space.rows()]; self.y.len()];
        for (lanes, ranks) in y.iter_mut().zip(&self.y) {
            places().zip(ranks).for_each(|(place, &rank)| lanes[place] = Lanes::all(rank));
        }
        for (lane, _) in versions.clone().enumerate().filter(|&(_, version)| version > 0) {
            let sources = self.shuffle(random);
            for (lanes, ranks) in y.iter_mut().zip(&self.y) {
                let taken = sources.iter().map(|&source| ranks[usize::from(source)]);
                places().zip(taken).for_each(|(place, rank)| lanes[place].0[lane] = rank);
            }
        }
        Batch { space: &self.space, y: &y, k: self.k }.sums(psi)[..versions.len()].to_vec()
    }

    /// For each row, the row whose `y` it takes: a near one, and if possible one not yet taken.
    fn shuffle(&self, random: &mut Random) -> Vec<u16> {
        let rows = self.space.rows();
        let mut order: Vec<u16> = (0..rows as u16).collect();
        order.shuffle(random);
        if self.donors.is_empty() {
            return order;
        }
        let count = self.donors.len() / rows;
        let (mut sources, mut taken, mut free) = (order.clone(), vec![false; rows], vec![0; count]);
        for row in order.into_iter().map(usize::from) {
            let (near, mut found) =
                (&self.donors[self.space.places[row] as usize * count..][..count], 0);
            for &donor in near {
                free[found] = donor;
                found += usize::from(!taken[usize::from(donor)]);
            }
            let choices = std::hint::select_unpredictable(found == 0, near, &free[..found]);
            sources[row] = choices[random.random_range(0..choices.len())];
            taken[usize::from(sources[row])] = true;
        }
        sources
    }
}

/// Of equally near rows the earlier comes first, whatever the order of the conditions.
fn nearest_in_z(space: &Space, count: usize) -> Vec<u16> {
    let (mut row_at, mut room) = (vec![0; space.rows()], vec![Near::default(); space.rows()]);
    space.places.iter().zip(0..).for_each(|(&place, row)| row_at[place as usize] = row);
    let (mut donors, mut found) = (Vec::with_capacity(space.rows() * count), Vec::new());
    vectorised(
        #[inline(always)]
        || {
            space.each_place(
                #[inline(always)]
                |distances| {
                    let radius =
                        least_radius(&distances.z, |_, within| usize::from(within) >= count);
                    let near = distances.near_in_z(radius, &mut room).iter();
                    found.clear();
                    found.extend(near.map(|near| (near.distance, row_at[usize::from(near.place)])));
                    found.sort_unstable();
                    donors.extend(found[..count].iter().map(|&(_, row)| row));
                },
            );
        },
    );
    donors
}

fn reranked(ranks: &[u32], rows: &[usize]) -> Ranks {
    let mut sorted: Vec<_> = rows.iter().map(|&row| ranks[row]).zip(0_u16..).collect();
    sorted.sort_unstable_by_key(|&(rank, _)| rank);
    let mut within = vec![0; rows.len()];
    sorted.into_iter().zip(0..).for_each(|((_, at), rank)| within[usize::from(at)] = rank);
    within
}

#[cfg(test)]
mod tests {
    use causalkin_core::random_stream;
    use rand::RngExt;

    use super::Cell;
    use crate::kraskov::digammas;
    use crate::kraskov::lanes::LANES;
    use crate::ranks::untied_ranks;

    fn plain_sum([x, y, z]: [&[Vec<u32>]; 3], k: usize, psi: &[f64]) -> f64 {
        let rows = 0..x[0].len();
        let term = |row: usize| {
            let distances = |sets: &[&[Vec<u32>]]| {
                let to = |other: usize| {
                    let columns = sets.iter().copied().flatten();
                    columns.fold(0, |most, ranks| ranks[row].abs_diff(ranks[other]).max(most))
                };
                rows.clone().map(to).collect::<Vec<_>>()
            };
            let radius = *distances(&[x, y, z]).select_nth_unstable(k).1;
            let within = |sets| psi[distances(sets).iter().filter(|&&to| to < radius).count()];
            psi[k] + within(&[z]) - within(&[x, z]) - within(&[y, z])
        };
        rows.clone().map(term).sum()
    }

    #[test]
    fn every_lane_holds_the_plain_sum_of_its_shuffle() {
        let random = &mut random_stream(1, 0);
        for case in 0..48_usize {
            let (rows, shared) = (random.random_range(3..140_usize), (case % 4) as f64 * 0.1);
            let mut column = |_| {
                let value = |row| shared * row as f64 + random.random::<f64>();
                untied_ranks(&(0..rows).map(value).collect::<Vec<_>>(), random)
            };
            let [x, y, z] = [1 + case / 24, 1 + case / 12 % 2, case % 3]
                .map(|width| (0..width).map(&mut column).collect::<Vec<_>>());
            let (k, psi) =
                (random.random_range(1..rows).div_ceil(1 + case % 5 * 4), digammas(rows));
            let cell = Cell::new([&x, &y, &z], &(0..rows).collect::<Vec<_>>(), k, 5);
            let again = &mut random_stream(2, 0);
            for sum in cell.sums(1..1 + LANES, &psi, &mut random_stream(2, 0)) {
                let sources = cell.shuffle(again);
                let taken = |y: &Vec<u32>| sources.iter().map(|&row| y[row as usize]).collect();
                let y: Vec<_> = y.iter().map(taken).collect();
                assert!((sum - plain_sum([&x, &y, &z], k, &psi)).abs() < 1e-9, "case {case}");
            }
        }
    }
}

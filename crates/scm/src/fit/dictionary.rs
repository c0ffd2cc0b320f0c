//! The terms that may be added to a linear fit.

use super::extent::{Extent, Units, scattered};
use super::sample::Sample;
use super::term::{Coordinate, Factor, Product, Profile, Reading};

/// Up to this many coordinates, each gets the fine profiles too.
const FINE_COORDINATES: usize = 40;
/// Up to this many coordinates, the products of two lines are tried.
const PRODUCT_COORDINATES: usize = 110;
/// A richer family of products is tried if it has at most this many.
const FAMILY_SIZE: usize = 1_500;
/// Curves are placed by the quantiles of this many values.
const FOR_QUANTILES: usize = 4_096;

pub(super) fn has_products(sample: &Sample) -> bool {
    sample.coordinates.len() <= PRODUCT_COORDINATES
}

pub(super) struct Dictionary {
    /// The first is none, which stands for 1. Those of a coordinate start with its line.
    pub factors: Vec<Option<Factor>>,
    /// Each is the product of three factors. Neighbours mostly share the first two.
    pub candidates: Vec<[usize; 3]>,
}

impl Dictionary {
    pub fn of(sample: &Sample) -> Self {
        let mut dictionary = Self { factors: vec![None], candidates: Vec::new() };
        let (mut lines, mut broad) = (Vec::new(), Vec::new());
        for &coordinate in &sample.coordinates {
            let Some((coordinate, sorted)) = centred(coordinate, sample) else {
                lines.push(dictionary.add(coordinate, Profile::Line));
                continue;
            };
            lines.push(dictionary.add(coordinate, Profile::Line));
            broad
                .extend(broad_profiles(&sorted).map(|profile| dictionary.add(coordinate, profile)));
            if sample.coordinates.len() <= FINE_COORDINATES {
                let fine = fine_profiles(&sorted, coordinate.reading.of(0.0));
                fine.for_each(|profile| _ = dictionary.add(coordinate, profile));
            }
        }
        if has_products(sample) {
            dictionary.add_products(&lines, &broad);
        }
        dictionary
    }

    pub fn product(&self, candidate: [usize; 3]) -> Product {
        Product(candidate.iter().filter_map(|&factor| self.factors[factor]).collect())
    }

    fn add(&mut self, coordinate: Coordinate, profile: Profile) -> usize {
        self.candidates.push([0, 0, self.factors.len()]);
        self.factors.push(Some(Factor { coordinate, profile }));
        self.factors.len() - 1
    }

    fn add_products(&mut self, lines: &[usize], broad: &[usize]) {
        let cause = |factor: usize| self.factors[factor].map(|factor| factor.coordinate.cause);
        let pairs = |left: &[usize], right: &[usize], ordered: bool| {
            let all = left.iter().flat_map(|&a| right.iter().map(move |&b| [0, a, b]));
            all.filter(|&[_, a, b]| cause(a) < cause(b) || !ordered && cause(a) > cause(b))
                .collect()
        };
        let plain: Vec<_> = pairs(lines, lines, true);
        let triples = plain.iter().flat_map(|&[_, a, b]| lines.iter().map(move |&c| [a, b, c]));
        let triples = triples.filter(|&[_, b, c]| cause(b) < cause(c)).take(FAMILY_SIZE + 1);
        let richer = [pairs(lines, broad, false), triples.collect(), pairs(broad, broad, true)];
        self.candidates.extend(plain);
        self.candidates.extend(richer.into_iter().filter(|f| f.len() <= FAMILY_SIZE).flatten());
    }
}

/// The coordinate around its median, where products need the fewest other terms, and some of its
/// readings, rising. None if it is no amount, so that a line says all.
fn centred(coordinate: Coordinate, sample: &Sample) -> Option<(Coordinate, Vec<f64>)> {
    let Reading::Amount(_) = coordinate.reading else { return None };
    let values = &sample.causes[coordinate.cause];
    let (extent, mut sorted) = (Extent::of(values), scattered(values, FOR_QUANTILES));
    sorted.sort_unstable_by(f64::total_cmp);
    let units = Units::around(sorted[sorted.len() / 2], extent);
    sorted.iter_mut().for_each(|value| *value = units.reduce(*value));
    Some((Coordinate::amount(coordinate.cause, units, extent), sorted))
}

/// Overlapping bumps on an even grid of `parts` parts, over all but the extremes.
fn bumps(sorted: &[f64], parts: usize) -> impl Iterator<Item = Profile> + use<> {
    let margin = sorted.len() / 100;
    let (low, high) = (sorted[margin], sorted[sorted.len() - 1 - margin]);
    let gap = (high - low) / parts as f64;
    let bump = move |part| Profile::Bump { centre: low + gap * part as f64, steepness: 0.5 / gap };
    (0..=parts).filter(move |_| gap >= f64::MIN_POSITIVE).map(bump)
}

fn broad_profiles(sorted: &[f64]) -> impl Iterator<Item = Profile> {
    bumps(sorted, 4).chain([Profile::Square])
}

/// `zero` is where the cause changes sign, as friction and drag do.
fn fine_profiles(sorted: &[f64], zero: f64) -> impl Iterator<Item = Profile> {
    let quantiles = [1, 2, 62, 63].into_iter().chain((4..64).step_by(4));
    let mut knots: Vec<_> = quantiles.map(|part| sorted[part * sorted.len() / 64]).collect();
    let zero = Some(zero).filter(|zero| (sorted[0]..sorted[sorted.len() - 1]).contains(zero));
    knots.extend(zero);
    knots.sort_unstable_by(f64::total_cmp);
    knots.dedup();
    let at_knots = knots.into_iter().flat_map(|knot| [Profile::Hinge(knot), Profile::Step(knot)]);
    let smooth = bumps(sorted, 8).chain(bumps(sorted, 16)).chain([Profile::Cube]);
    smooth.chain(zero.map(Profile::Bend)).chain(at_knots)
}

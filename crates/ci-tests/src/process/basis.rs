//! A Gaussian process on the conditions, as a few features with independent weights.
//!
//! Its kernel is a sum: a plane, products of two conditions, a curve in each condition, and a smooth
//! surface in all of them. Each part is a group of features with its own prior variance.

use std::ops::Range;

use causalkin_core::Neighbours;
use causalkin_core::numerics::{Tile, add_gram, add_products};

use super::landmarks::Landmarks;
use crate::ranks::standardised;

/// With more conditions than this their products are left to the surface.
const MOST_WITH_PRODUCTS: usize = 16;
/// The bulk of a column is within this many mean deviations of its median.
const BULK: f64 = 1.7;
/// A longer sample starts with the surface of one of these rows.
const COARSE_ROWS: usize = 1_000;

/// The shapes that a regression on the conditions can take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Plane,
    Smooth,
}

pub(super) struct Basis {
    /// First the intercept and the plane, which have no prior.
    pub features: Vec<Vec<f64>>,
    /// The other features, by part of the kernel. The surface comes last.
    pub groups: Vec<Range<usize>>,
    /// The lower triangle of the features' products, row after row.
    pub gram: Vec<f64>,
    pub coarse: Option<Coarse>,
}

/// A surface that the rows could carry more of.
pub(super) struct Coarse {
    surface: Landmarks,
    /// In an order that keeps near ones together.
    pub rows: Vec<usize>,
}

impl Basis {
    pub fn new(rows: usize, z: &[Vec<f64>], shape: Shape) -> Self {
        let plane: Vec<_> = z.iter().filter_map(|column| standardised(column)).collect();
        let features = [&[vec![1.0; rows]], &plane[..]].concat();
        let mut basis = Self { features, groups: Vec::new(), gram: Vec::new(), coarse: None };
        if shape == Shape::Smooth {
            basis.add_curved_parts(&plane, rows);
        }
        basis.extend_gram();
        basis
    }

    pub fn refine(&mut self) {
        if let (Some(mut coarse), Some(group)) = (self.coarse.take(), self.groups.last_mut()) {
            coarse.surface.grow(surface_landmarks(self.features[0].len()), &mut self.features);
            group.end = self.features.len();
            self.extend_gram();
        }
    }

    fn add_curved_parts(&mut self, plane: &[Vec<f64>], rows: usize) {
        let coordinates: Vec<_> = plane.iter().map(|column| coordinate(column)).collect();
        let per_curve = (1.5 * (rows as f64).cbrt()) as usize;
        for one in coordinates.chunks(1) {
            self.add_group(|features| Landmarks::new(one.to_vec()).grow(per_curve, features));
        }
        if plane.len() <= MOST_WITH_PRODUCTS {
            self.add_group(|features| features.extend(products(plane)));
        }
        if plane.len() > 1 {
            let mut surface = Landmarks::new(coordinates.clone());
            let most = surface_landmarks(rows.min(COARSE_ROWS));
            self.add_group(|features| surface.grow(most, features));
            self.coarse = surface.can_grow(surface_landmarks(rows)).then(|| {
                let tree =
                    Neighbours::new(&coordinates.iter().map(Vec::as_slice).collect::<Vec<_>>());
                Coarse { surface, rows: tree.rows().to_vec() }
            });
        }
    }

    fn add_group(&mut self, append: impl FnOnce(&mut Vec<Vec<f64>>)) {
        let start = self.features.len();
        append(&mut self.features);
        self.groups.extend(Some(start..self.features.len()).filter(|group| !group.is_empty()));
    }

    /// Sums the products of the features that are new.
    fn extend_gram(&mut self) {
        let (old, size, rows) =
            (self.gram.len().isqrt(), self.features.len(), self.features[0].len());
        let mut gram = vec![0.0; size * size];
        for row in 0..old {
            gram[row * size..][..old].copy_from_slice(&self.gram[row * old..][..old]);
        }
        for start in (0..rows).step_by(Tile::ROWS) {
            let block = start..rows.min(start + Tile::ROWS);
            let block: Vec<_> =
                self.features.iter().map(|feature| &feature[block.clone()]).collect();
            let (known, new) = block.split_at(old);
            add_products(new, known, &mut gram[old * size..], size);
            add_gram(new, new, &mut gram[old * size + old..], size);
        }
        self.gram = gram;
    }
}

fn surface_landmarks(rows: usize) -> usize {
    (1.6 * (rows as f64).sqrt()) as usize
}

fn products(plane: &[Vec<f64>]) -> impl Iterator<Item = Vec<f64>> {
    let pairs = (0..plane.len()).flat_map(move |a| (0..=a).map(move |b| (&plane[a], &plane[b])));
    pairs
        .filter_map(|(a, b)| standardised(&a.iter().zip(b).map(|(a, b)| a * b).collect::<Vec<_>>()))
}

/// The column itself in its bulk, and its logarithm in the tails, so that landmarks cover both. Ranks
/// would not do: a smooth function of the column is a jagged one of them.
fn coordinate(column: &[f64]) -> Vec<f64> {
    let median = *column.to_vec().select_nth_unstable_by(column.len() / 2, f64::total_cmp).1;
    let spread =
        column.iter().map(|value| (value - median).abs()).sum::<f64>() / column.len() as f64;
    let squashed = |value: &f64| {
        let scaled = (value - median) / (BULK * spread);
        (scaled.abs() + (1.0 + scaled * scaled).sqrt()).ln().copysign(scaled)
    };
    column.iter().map(squashed).collect()
}

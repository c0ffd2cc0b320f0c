//! Models whose directions show in the independence of a nonlinear regression's noise.

mod broken_line;
mod causes;
mod directions;
mod graph;
mod likelihood;
mod mechanism;
mod methods;
mod mixture;
mod newton;
mod order;
mod ordered;
mod pair;
mod ripples;
mod shape_test;
mod sharp_edge;
mod verdict;
mod warp;

pub use methods::{AdditiveNoise, PostNonlinear};
pub use pair::{Direction, Doubt, PairDirection};

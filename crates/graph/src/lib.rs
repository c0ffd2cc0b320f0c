//! Causal graphs with named variables.

mod dot;
mod lagged;
mod link;

pub use lagged::LaggedGraph;
pub use link::{Link, Mark, Pair, Stability};

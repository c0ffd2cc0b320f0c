//! Methods that remove an edge when some set of conditions makes its ends independent.

mod bound;
mod budget;
mod colliders;
mod correlations;
mod fci;
mod fixed;
mod pc;
mod search;
mod skeleton;
mod tester;
mod thinning;

pub use fci::Fci;
pub use pc::Pc;
pub(super) use search::default_test;

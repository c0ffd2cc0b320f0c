//! Conditional-independence tests, and the trait that makes your own one work in every method.

mod evidence;
mod parcorr;
mod prepared;
mod robust_parcorr;
mod test;

pub use evidence::Evidence;
pub use parcorr::ParCorr;
pub use prepared::{PreparedTest, Query};
pub use robust_parcorr::RobustParCorr;
pub use test::IndependenceTest;

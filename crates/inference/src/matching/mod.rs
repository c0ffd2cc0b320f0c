//! Estimators that compare each unit with similar units of the other arm.

mod correction;
mod distance;
mod frontier;
mod kernel;
mod line;
mod links;
mod matches;
mod nearest;
mod pairs;
mod score;
mod sites;
mod smoother;
mod space;
mod summary;
mod tally;
mod transport;

pub use distance::Distance;
pub use kernel::{Kernel, KernelMatching};
pub use matches::{Matches, Pair};
pub use nearest::Matching;
pub use pairs::{PairMatching, Pairing};

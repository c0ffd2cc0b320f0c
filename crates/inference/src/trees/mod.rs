//! Trees, forests and effects for each unit.
//!
//! One engine grows every tree. A method gives it a `Tally` of each row, which decides the splits,
//! and the numbers to average in each leaf.

mod arms;
mod bart;
mod bins;
mod boosting;
mod causal;
mod centred;
mod centring;
mod forest;
mod learners;
mod little_bags;
mod meta;
mod sample;
mod shape;
mod split;
mod tally;
mod tree;
mod trend;

pub use bart::{Bart, CausalBart};
pub use boosting::Boosting;
pub use causal::CausalForest;
pub use learners::{Cart, RandomForest};
pub use meta::{SLearner, TLearner, XLearner};

//! Conditional-independence tests, and the trait that makes your own one work in every method.
//!
//! | Columns and links | Tests |
//! |---|---|
//! | amounts, linear links | [`ParCorr`], [`FisherZ`], [`GaussianCmi`], [`ParCorrMult`] |
//! | amounts, monotone links | [`RobustParCorr`] |
//! | amounts, links of any shape | [`DistanceCorrelation`], [`Gpdc`], [`Kci`], [`CmiKnn`] |
//! | labels | [`GSquared`], [`ChiSquared`] |
//! | amounts and labels | [`RegressionCi`] |
//!
//! Implement [`IndependenceTest`] for a test of your own, and try it with [`conformance`].

// What is public may grow, unless it says why not.
#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod amounts;
mod cells;
mod classic;
pub mod conformance;
mod distance;
mod evidence;
pub mod information;
mod kernel;
mod kraskov;
mod memory;
mod on_rows;
mod prepared;
mod process;
mod ranks;
mod sets;
mod sort;
mod test;

pub use classic::{
    ChiSquared, FisherZ, GSquared, GaussianCmi, ParCorr, ParCorrMult, RegressionCi, RobustParCorr,
};
pub use distance::{DistanceCorrelation, Gpdc};
pub use evidence::Evidence;
pub use kernel::Kci;
pub use kraskov::CmiKnn;
#[doc(hidden)]
pub use memory::Memory;
pub use prepared::{CorrelationTest, PreparedTest, Query};
pub use test::IndependenceTest;

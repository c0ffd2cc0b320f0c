//! Models that depend on a weighted sum of the covariates, fitted on the columns where they lie.

mod block;
mod correction;
mod curvature;
mod design;
mod equations;
mod exponential;
mod fit;
mod interacted;
mod kernels;
mod learners;
mod link;
mod loss;
mod newton;
mod start;
mod triangle;

pub(crate) use block::{by_rows, sum, sums_by_rows};
pub(crate) use design::Design;
pub(crate) use equations::Equations;
pub(crate) use exponential::{exp, expit, logit};
pub(crate) use fit::Fit;
pub(crate) use interacted::{FittedRow, Interacted};
pub(crate) use kernels::factor_of;
pub use learners::{Linear, Logistic};
pub use link::LinkFunction;
pub(crate) use loss::{LogLoss, Loss};
pub(crate) use newton::Problem;
pub(crate) use start::Sketch;

//! Structural causal models: sample them, intervene, and ask what would have happened.
//!
//! An [`Scm`] comes from [`Equation`]s, from a graph, from data by a [`Fit`], or from a
//! [`RandomModel`]. It is static, or lagged if a cause acts after a delay.
//!
//! ```
//! # use causalkin_scm::{Action, Equation, Scm};
//! let motor = Scm::new([
//!     Equation::new("load"),
//!     Equation::new("current").linear([("load", 2.0)]),
//!     Equation::new("heat").additive(["current"], |x| x[0] * x[0]),
//! ])?;
//! let seen = motor.sample(100, 7)?;
//! let unpowered = motor.counterfactual(&seen, [Action::set("current", 0.0)])?;
//! assert!(unpowered.column("heat")?[0] < seen.column("heat")?[0]);
//! # Ok::<(), causalkin_core::Error>(())
//! ```

#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod action;
mod arm;
mod cause;
mod counterfactual;
mod data;
mod effect;
mod engine;
mod equation;
mod error;
mod fit;
mod grid;
mod mechanism;
mod model;
mod moments;
mod noise;
mod random;
mod simulation;
mod stream;
mod structure;
mod warehouse;

pub use action::Action;
pub use arm::Arm;
pub use cause::{Cause, Term};
pub use data::Data;
pub use effect::TrueEffect;
pub use equation::Equation;
pub use error::ModelError;
pub use fit::Fit;
pub use mechanism::{Abduction, Additive, Linear, Mechanism, PostNonlinear, Probabilities};
pub use model::Scm;
pub use noise::Noise;
pub use rand_distr;
pub use random::{RandomGraph, RandomModel, Shape};
pub use simulation::Simulation;
pub use structure::Structure;
pub use warehouse::Warehouse;

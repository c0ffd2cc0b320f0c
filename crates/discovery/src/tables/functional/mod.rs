//! Methods that read directions from the shape of the noise or of the functions.

mod halvings;
mod lingam;
mod nonlinear;
mod precedence;

pub use lingam::{DirectLingam, IcaLingam, VarLingam, VarModel};
pub use nonlinear::{AdditiveNoise, Direction, Doubt, PairDirection, PostNonlinear};

//! Methods that search for the graph with the best score.

mod additive;
mod alarms;
mod bdeu;
mod bic;
mod coincidences;
mod complexity;
mod correlations;
mod ges;
mod groups;
mod indicators;
mod mmhc;
mod mmpc;
mod remembered;
mod score;
mod scoring;
mod search;

pub use additive::AdditiveBic;
pub use bdeu::Bdeu;
pub use bic::Bic;
pub use ges::Ges;
pub use mmhc::Mmhc;
pub use score::{PreparedScore, Score};

//! Least squares on lagged signals, with the curves and products that the data support.

mod basis;
mod layout;
mod sample;
mod scan;
mod select;
mod signal;
mod spread;
mod store;
mod term;

pub use basis::{Addition, Basis};
pub use sample::Sample;
pub use scan::add_weighted;
pub use select::{ROWS_PER_TERM, Regression, Search, slices};
pub use signal::{Reading, Signal, Standard};
pub use spread::Spread;
pub use store::{Signals, can_read};
pub use term::{Factor, Term};

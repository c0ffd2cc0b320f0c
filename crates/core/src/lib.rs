//! What every part of causalkin shares.
//!
//! | For | See |
//! |---|---|
//! | data | [`TimeSeries`], [`Table`] |
//! | what went wrong, or was noticed | [`Error`], [`Notice`] |
//! | watching and stopping a fit | [`Observer`], [`CancelFlag`] |
//! | writing a method or a fast test | [`Screened`], [`Window`], [`Run`], [`Slab`], [`numerics`] |

// What is public may grow, unless it says why not.
#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod angles;
mod categories;
mod control_setters;
mod episodes;
mod error;
mod neighbours;
mod notice;
pub mod numerics;
mod random;
mod row_set;
mod run;
mod screening;
mod series;
mod slab;
mod table;
mod timing;
mod values;
mod version;
mod window;
#[doc(hidden)]
pub mod wording;

pub use angles::full_turn;
pub use error::{Error, Result};
pub use neighbours::Neighbours;
pub use notice::{Notice, NoticeKind};
pub use random::{Random, named_work, random_stream, resampled_rows};
pub use run::{CancelFlag, Control, Observer, Progress, Run, Stage};
pub use screening::{Integral, Screened};
pub use series::TimeSeries;
pub use slab::Slab;
pub use table::Table;
pub use timing::seconds_per_tick;
pub use values::Values;
pub use version::Version;
pub use window::{Lagged, Window};
// For the file readers, which cut episodes and read stamps before a series exists.
#[doc(hidden)]
pub use {episodes::label_changes, timing::unit_notice};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

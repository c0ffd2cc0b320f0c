//! The crate as its users call it.

#[cfg(feature = "mcap")]
mod bag;
#[cfg(feature = "mcap")]
mod bag_writer;
mod channels;
#[cfg(feature = "csv")]
mod csv;
#[cfg(all(feature = "csv", feature = "mcap"))]
mod damage;
mod features;
#[cfg(feature = "csv")]
mod large;
#[cfg(feature = "csv")]
mod table;
mod time_column;
mod tracks;

use causalkin_core::{NoticeKind, TimeSeries};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

const MILLISECOND: i64 = 1_000_000;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// The messages of the notices of one kind.
fn said(log: &TimeSeries, kind: NoticeKind) -> String {
    log.notices().iter().filter(|n| n.kind == kind).map(|n| n.message.as_str()).collect()
}

fn lengths(log: &TimeSeries) -> Vec<usize> {
    log.episodes().map(|episode| episode.len()).collect()
}

/// Equal but for rounding, and missing in the same places.
#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() < 1e-9 || (a.is_nan() && b.is_nan());
    let same = found.len() == expected.len() && found.iter().zip(expected).all(close);
    assert!(same, "found {found:?}, expected {expected:?}");
}

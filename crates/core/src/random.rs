//! Seeded random streams that are the same on every platform and any number of threads.

use rand::{RngExt, SeedableRng};

/// The generator behind everything random. Draw from it with the `rand` crate.
pub type Random = rand::rngs::ChaCha8Rng;

/// The stream of `seed` that belongs to one piece of work, such as a tree's or a replicate's index.
///
/// ```
/// # use causalkin_core::random_stream;
/// # use rand::RngExt;
/// let first = |work| random_stream(7, work).random::<u64>();
/// assert!(first(0) == first(0) && first(0) != first(1));
/// ```
pub fn random_stream(seed: u64, work: u64) -> Random {
    let mut random = Random::seed_from_u64(seed);
    random.set_stream(work);
    random
}

/// A number for [`random_stream`] from names, each with a number such as a lag, so that a stream
/// does not depend on the order of the columns. It is their FNV-1a hash.
pub fn named_work<'a>(parts: impl IntoIterator<Item = (&'a str, u64)>) -> u64 {
    let bytes =
        parts.into_iter().flat_map(|(name, number)| name.bytes().chain(number.to_le_bytes()));
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.fold(0xcbf2_9ce4_8422_2325, mix)
}

/// The rows of one circular block bootstrap: as many as there are, in runs of `length` that start
/// anywhere and go on from the last row to the first.
///
/// ```
/// # use causalkin_core::{random_stream, resampled_rows};
/// let rows = Vec::from_iter(resampled_rows(10, 4, &mut random_stream(7, 0)));
/// assert_eq!((rows.len(), rows[3]), (10, (rows[0] + 3) % 10));
/// ```
pub fn resampled_rows(
    rows: usize,
    length: usize,
    random: &mut Random,
) -> impl Iterator<Item = usize> {
    let length = length.max(1);
    let run = move |drawn: usize| {
        let start = random.random_range(0..rows);
        start..start + length.min(rows - drawn)
    };
    let wrap = move |row: usize| if row < rows { row } else { row - rows };
    (0..rows).step_by(length).flat_map(run).map(wrap)
}

//! Passes over the rows that score every candidate against a model's errors, roughly but cheaply.

use causalkin_core::numerics::{Tile, add_products, vectorised};
use causalkin_core::{Lagged, Result};

use super::curves::BINS;
use super::errors::Errors;
use super::signals::Signals;

/// One vector addition serves this many lags of a variable.
const LAGS: usize = 4;

/// For each of `sources`, the sum of `of(error)` over the rows in each of its bins.
#[inline(always)]
pub(super) fn bin_sums(
    signals: &Signals,
    errors: &Errors,
    sources: &[Lagged],
    of: impl Fn(f64) -> f64,
) -> Result<Vec<[f64; BINS]>> {
    let band_of = |source: &Lagged| Lagged { lag: 1 + (source.lag - 1) / LAGS * LAGS, ..*source };
    let mut bands: Vec<_> = sources.iter().map(band_of).collect();
    bands.dedup();
    let mut sums = vec![[[0.0; LAGS]; BINS]; bands.len().next_multiple_of(2)];
    let (rows, reach) = (signals.values[0].len(), signals.window.depth() + LAGS);
    let mut ahead = vec![0.0; 4 * Tile::ROWS + reach];
    for start in (0..rows).step_by(4 * Tile::ROWS) {
        signals.run.check()?;
        let count = (rows - start).min(4 * Tile::ROWS);
        vectorised(
            #[inline(always)]
            || {
                errors.map(start..start + count + reach, &mut ahead, &of);
                let rows_of = |band: &Lagged| {
                    let bins = &signals.curves[band.variable].bins[start..start + count];
                    bins.iter().zip(ahead[band.lag..].windows(LAGS))
                };
                // A smooth signal stays in one bin, so each addition would wait for the last. Two
                // bands at a time overlap those waits.
                for (pair, [first, second]) in bands.chunks(2).zip(sums.as_chunks_mut::<2>().0) {
                    for (a, b) in rows_of(&pair[0]).zip(rows_of(&pair[pair.len() - 1])) {
                        add(first, a);
                        add(second, b);
                    }
                }
            },
        );
    }
    let of_source = |source: &Lagged| {
        let band = bands.partition_point(|band| *band < band_of(source));
        sums[band].map(|lags| lags[(source.lag - 1) % LAGS])
    };
    Ok(sources.iter().map(of_source).collect())
}

#[inline(always)]
fn add(sums: &mut [[f64; LAGS]; BINS], (&bin, values): (&u8, &[f64])) {
    let sums = &mut sums[usize::from(bin) % BINS];
    *sums = std::array::from_fn(|lag| sums[lag] + values[lag]);
}

/// Row 0 holds the sum of `error · source` for each of `sources`, and row `1 + i` the sums of
/// `error · anchors[i] · source`.
pub(super) fn product_sums(
    signals: &Signals,
    errors: &Errors,
    anchors: &[Lagged],
    sources: &[Lagged],
) -> Result<Vec<f64>> {
    let mut sums = vec![0.0; (1 + anchors.len()) * sources.len()];
    let (mut tile, mut capped) = (Tile::new(1 + anchors.len(), Tile::ROWS), [0.0; Tile::ROWS]);
    for rows in signals.blocks() {
        let rows = rows?;
        vectorised(
            #[inline(always)]
            || {
                errors.capped(rows.clone(), &mut capped);
                tile.column_mut(0)[..Tile::ROWS].copy_from_slice(&capped);
                for (index, &anchor) in anchors.iter().enumerate() {
                    let factors = capped.iter().zip(signals.at(anchor, &rows));
                    for (out, (error, value)) in tile.column_mut(1 + index).iter_mut().zip(factors)
                    {
                        *out = error * value;
                    }
                }
            },
        );
        let columns: Vec<_> = sources.iter().map(|&source| signals.at(source, &rows)).collect();
        add_products(&tile.columns(0..rows.len()), &columns, &mut sums, sources.len());
    }
    Ok(sums)
}

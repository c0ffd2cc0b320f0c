//! How many rows a large file holds, judged from some places spread over it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use super::layout::Layout;

/// A smaller file is read in two batches at most, and gains nothing by planning.
const SMALL_FILE: u64 = 6 << 20;
const SAMPLE_BYTES: usize = 16 << 10;
/// One sample is taken for so many bytes, up to a limit, because each costs a disk one seek.
const BYTES_PER_SAMPLE: u64 = 256 << 10;
const MAX_SAMPLES: u64 = 256;

/// The rows of a whole file.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub likely: usize,
    /// A bound that is seldom passed.
    pub most: usize,
}

/// Whether it pays to plan for the size of `file`. A pipe has none.
pub(super) fn is_large(file: &File) -> bool {
    file.metadata().is_ok_and(|file| file.len() >= SMALL_FILE)
}

impl Extent {
    /// That of a `file` whose `start` holds `rows`, if that can be told. Reading goes on from
    /// where it was.
    pub fn of(file: &File, start: &[u8], rows: usize, layout: &Layout) -> io::Result<Option<Self>> {
        let size = file.metadata()?.len();
        // Separators are spread more evenly than the ends of long lines, unless they also pad.
        let is_separated = layout.names.len() > 1 && layout.separator != b' ';
        let sign = if is_separated { layout.separator } else { b'\n' };
        if size < SMALL_FILE || count(sign, start) == 0.0 {
            return Ok(None);
        }
        let counts = sampled_counts(file, size, sign)?;
        let total: f64 = counts.iter().sum();
        // Neighbours differ by chance, while a slow change along the file is sampled evenly.
        let variance: f64 = counts.windows(2).map(|pair| (pair[1] - pair[0]).powi(2) / 2.0).sum();
        // The samples may also have missed a short stretch of shorter rows.
        let most = 1.004 * total + 3.0 * variance.sqrt();
        let as_rows = |signs: f64| (signs * rows as f64 / count(sign, start)).ceil() as usize;
        Ok(Some(Self { likely: as_rows(total), most: as_rows(most) }))
    }
}

/// For each of some equal stretches of `file`, how often a sample suggests that it holds `sign`.
fn sampled_counts(mut file: &File, size: u64, sign: u8) -> io::Result<Vec<f64>> {
    let position = file.stream_position()?;
    let samples = (size / BYTES_PER_SAMPLE).min(MAX_SAMPLES);
    let stretch = size as f64 / samples as f64;
    let (mut text, mut counts) = (Vec::with_capacity(SAMPLE_BYTES), Vec::new());
    for sample in (0..samples).map(|sample| sample as f64) {
        // Even spacing could fall in step with the rows, or with a cycle in them.
        let offset = (sample * sample * 2_f64.sqrt()).fract() * (stretch - SAMPLE_BYTES as f64);
        file.seek(SeekFrom::Start((sample * stretch + offset) as u64))?;
        text.clear();
        file.take(SAMPLE_BYTES as u64).read_to_end(&mut text)?;
        counts.push(count(sign, &text) * stretch / SAMPLE_BYTES as f64);
    }
    file.seek(SeekFrom::Start(position))?;
    Ok(counts)
}

fn count(sign: u8, text: &[u8]) -> f64 {
    memchr::memchr_iter(sign, text).count() as f64
}

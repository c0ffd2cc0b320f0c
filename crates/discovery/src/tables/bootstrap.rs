//! How often each edge returns when the rows are drawn again.

use std::time::Instant;

use causalkin_core::{Control, Error, Random, Result, Stage, Table};
use rand::RngExt;

use super::EdgeFrequencies;
use super::row_order::sorted_rows;
use super::stopping::continued;
use crate::Discovery;

/// The share of the rows that a draw with replacement meets at least once: 1 − 1/e.
const DISTINCT_SHARE: f64 = 0.632;

/// Runs any [`Discovery`] method on random samples of the rows, and counts its edges.
///
/// A replicate holds 63% of the rows, each once. That is what a classic bootstrap sample holds
/// without its repeats, which a test would take for further evidence and answer with false edges.
///
/// ```
/// # use causalkin_core::{Table, random_stream};
/// # use causalkin_discovery::{Bootstrap, Pc};
/// # use rand::RngExt;
/// # let mut random = random_stream(1, 0);
/// let load: Vec<f64> = (0..200).map(|_| random.random()).collect();
/// let sag: Vec<f64> = load.iter().map(|load| load + random.random::<f64>()).collect();
/// let table = Table::from_columns([("load", load), ("sag", sag)])?;
///
/// let edges = Bootstrap::new().replicates(20).fit(&Pc::new(), &table)?;
/// assert_eq!(edges.adjacent("load", "sag"), 1.0);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Bootstrap {
    replicates: usize,
    with_replacement: bool,
    control: Control,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self { replicates: 100, with_replacement: false, control: Control::default() }
    }
}

impl Bootstrap {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of fits. Default 100; range 1 to 1,000,000.
    #[must_use]
    pub fn replicates(self, replicates: usize) -> Self {
        Self { replicates, ..self }
    }

    /// Whether a replicate is classic: as many rows as the table has, with repeats. Default false.
    #[must_use]
    pub fn with_replacement(self, with_replacement: bool) -> Self {
        Self { with_replacement, ..self }
    }

    causalkin_core::control_setters!(control);

    /// Counts the edges that `method` finds in replicates of `table`.
    ///
    /// The threads, deadline, cancel flag and seed set here replace those of the method.
    ///
    /// # Errors
    /// If a setting is out of range, a fit fails, or the work is cancelled or out of time.
    pub fn fit(&self, method: &dyn Discovery, table: &Table) -> Result<EdgeFrequencies> {
        let valid = (1..=1_000_000).contains(&self.replicates);
        Error::check_setting(valid, "replicates", self.replicates, "from 1 to 1,000,000")?;
        let (run, started, rows) = (self.control.start()?, Instant::now(), sorted_rows(table));
        let fits = run.map(Some(Stage::Bootstrap), self.replicates, usize::MAX, |index| {
            let mut random = run.random(index as u64);
            let sample = table.select_rows(&self.draw(&rows, &mut random))?;
            let mut control = continued(&self.control, started);
            (control.threads, control.observer, control.seed) = (Some(1), None, random.random());
            let model = method.discover_under(&sample, &control);
            // A fit that the deadline cut short must not be counted.
            run.check()?;
            let model = model.map_err(|cause| in_replicate(cause, sample.rows()))?;
            let edges = model.links().iter().map(|l| (l.source.clone(), l.target.clone(), l.mark));
            Ok((edges.collect::<Vec<_>>(), model.notices().to_vec()))
        })?;
        let (edges, notices) = fits.into_iter().unzip();
        Ok(EdgeFrequencies::of_fits(edges, notices))
    }

    fn draw(&self, rows: &[usize], random: &mut Random) -> Vec<usize> {
        let (mut rows, all) = (rows.to_vec(), rows.len());
        if self.with_replacement {
            return (0..all).map(|_| rows[random.random_range(0..all)]).collect();
        }
        let count = (DISTINCT_SHARE * all as f64).ceil() as usize;
        (0..count).for_each(|place| rows.swap(place, random.random_range(place..all)));
        rows.truncate(count);
        rows
    }
}

/// Says that an error about the data is one about a replicate, which has fewer rows than the table.
fn in_replicate(cause: Error, rows: usize) -> Error {
    let place = format!("in a bootstrap replicate of {rows} rows");
    match cause {
        Error::InvalidColumn { name, problem } => {
            Error::InvalidColumn { name, problem: format!("{problem} ({place})") }
        }
        Error::TooFewRows { .. } | Error::TooFewSamples { .. } => {
            Error::custom(format!("{place}: {cause}"))
        }
        Error::InvalidLink { link, problem } => {
            Error::InvalidLink { link, problem: format!("{problem} ({place})") }
        }
        other => other,
    }
}

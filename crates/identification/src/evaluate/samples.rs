//! The data of a formula, encoded.

use causalkin_core::{Notice, Random, Result, resampled_rows};

use super::Data;
use super::domain::Domain;
use super::kinds::domains;
use super::reading::Reading;
use crate::{Formula, Variables};

/// The complete rows of one data set.
pub(super) struct Sample {
    pub experiment: Variables,
    /// By variable, as [`Domain::encode`] gives them. Empty for those that are not read.
    pub columns: Vec<Vec<f64>>,
    pub weights: Vec<f64>,
    pub is_exact: bool,
}

impl Sample {
    /// How often each row comes up in a draw of circular blocks.
    pub fn resampled(&self, block: usize, random: &mut Random) -> Vec<f64> {
        if self.is_exact {
            return self.weights.clone();
        }
        let rows = self.weights.len();
        let mut weights = vec![0.0; rows];
        resampled_rows(rows, block, random).for_each(|row| weights[row] += 1.0);
        weights
    }
}

/// All the data of a formula.
pub(super) struct Samples {
    pub samples: Vec<Sample>,
    /// By variable. One that is not read has a single level.
    pub domains: Vec<Domain>,
    pub notices: Vec<Notice>,
}

impl Samples {
    pub fn new(formula: &Formula, data: &Data, continuous: &[String]) -> Result<Self> {
        let mut notices = Vec::new();
        let readings = formula.columns().into_iter();
        let readings =
            readings.map(|(set, read)| Reading::new(formula, data, set, &read, &mut notices));
        let readings = readings.collect::<Result<Vec<_>>>()?;
        let domains = domains(formula, &readings, continuous, &mut notices)?;
        let samples = readings.into_iter().map(|reading| reading.encode(&domains)).collect();
        Ok(Self { samples, domains, notices })
    }
}

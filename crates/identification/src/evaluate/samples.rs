//! The data of a formula, encoded.

use causalkin_core::{Notice, Result};

use super::Data;
use super::domain::Domain;
use super::kinds::domains;
use super::reading::Reading;
use super::sample::Sample;
use crate::Formula;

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

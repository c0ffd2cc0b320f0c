//! How to make a standardised covariate from any table, and what is kept of that in a file.

use causalkin_core::{Result, Table};
use serde::{Deserialize, Serialize};

use super::{Covariate, Origin};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Coding {
    #[serde(flatten)]
    origin: Origin,
    mean: f64,
    /// 0 for a constant.
    deviation: f64,
}

impl Coding {
    pub fn of(covariate: &Covariate) -> Self {
        let spread = |(mean, unit)| (mean, unit / covariate.stretch());
        let (mean, deviation) = covariate.scale.mean_and_unit().map_or((0.0, 0.0), spread);
        Self { origin: covariate.origin.clone(), mean, deviation }
    }

    /// The standardised values on these `rows`. They are not finite where the table has none, or a
    /// category that is new.
    pub fn read(&self, table: &Table, rows: &[usize]) -> Result<Vec<f64>> {
        let deviation = if self.deviation > 0.0 { self.deviation } else { f64::INFINITY };
        // Halves cannot overflow when they are subtracted.
        let standardised = |value: f64| (value / 2.0 - self.mean / 2.0) / deviation * 2.0;
        Ok(self.origin.read(table, rows)?.into_iter().map(standardised).collect())
    }
}

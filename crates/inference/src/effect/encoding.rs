use causalkin_core::{Result, Run, Table};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::Covariate;
use crate::covariate::Coding;
use crate::slices::pick;

/// Lays out the rows of any table as [`Units::covariates`](crate::Units::covariates) does.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Encoding(Vec<Coding>);

impl Encoding {
    pub fn of(columns: &[Covariate]) -> Self {
        Self(columns.iter().map(Coding::of).collect())
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    /// Those of `rows` that have every covariate and no new category, with their matrix.
    pub fn apply(
        &self,
        table: &Table,
        rows: &[usize],
        run: &Run,
    ) -> Result<(Vec<usize>, DMatrix<f64>)> {
        let mut values = Vec::with_capacity(rows.len() * self.0.len());
        let mut complete = vec![true; rows.len()];
        for coding in &self.0 {
            run.check()?;
            for (value, complete) in coding.read(table, rows)?.into_iter().zip(&mut complete) {
                *complete &= value.is_finite();
                values.push(value);
            }
        }
        let kept: Vec<_> = (0..rows.len()).filter(|&at| complete[at]).collect();
        let matrix = DMatrix::from_vec(rows.len(), self.0.len(), values);
        Ok((pick(rows, &kept), matrix.select_rows(&kept)))
    }
}

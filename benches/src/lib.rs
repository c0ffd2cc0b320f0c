//! Seeded logs for the benchmarks.

use causalkin::prelude::*;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// The size of a log and what makes it awkward.
#[derive(Debug, Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub variables: usize,
    pub rows: usize,
    pub max_lag: usize,
    /// The share of values that are missing.
    pub gaps: f64,
    pub episode_rows: usize,
}

const fn plain(name: &'static str, variables: usize, rows: usize, max_lag: usize) -> Workload {
    Workload { name, variables, rows, max_lag, gaps: 0.0, episode_rows: rows }
}

pub const WORKLOADS: [Workload; 9] = [
    plain("small", 6, 1_500, 1),
    plain("medium", 20, 5_000, 3),
    plain("large", 50, 20_000, 5),
    plain("wide", 200, 5_000, 2),
    plain("long", 12, 500_000, 5),
    plain("narrow", 2, 2_000_000, 2),
    plain("medium_x10", 20, 50_000, 3),
    Workload { gaps: 0.01, ..plain("gaps", 20, 5_000, 3) },
    Workload { episode_rows: 20, ..plain("episodes", 20, 5_000, 3) },
];

impl Workload {
    /// Each variable follows its own last value and up to two earlier variables.
    pub fn simulate(&self) -> Result<TimeSeries> {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut columns: Vec<Vec<f64>> = Vec::new();
        for target in 0..self.variables {
            let mut column: Vec<f64> =
                (&mut rng).sample_iter(StandardNormal).take(self.rows).collect();
            for _ in 0..target.min(2) {
                let (source, lag) =
                    (rng.random_range(0..target), rng.random_range(1..=self.max_lag));
                column[lag..].iter_mut().zip(&columns[source]).for_each(|(y, x)| *y += 0.25 * x);
            }
            (1..self.rows).for_each(|row| column[row] += 0.4 * column[row - 1]);
            columns.push(column);
        }
        columns
            .iter_mut()
            .flatten()
            .filter(|_| rng.random_bool(self.gaps))
            .for_each(|value| *value = f64::NAN);
        let named =
            columns.into_iter().enumerate().map(|(index, column)| (format!("x{index}"), column));
        Ok(TimeSeries::from_columns(named)?.with_cuts((0..self.rows).step_by(self.episode_rows)))
    }

    pub fn pcmci(&self) -> Pcmci {
        Pcmci::new().max_lag(self.max_lag)
    }

    pub fn fpcmci(&self) -> FPcmci {
        self.pcmci().into()
    }
}

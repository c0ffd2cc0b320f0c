//! Seeded logs and a clock for the benchmarks.

mod clock;

use causalkin::prelude::*;
use causalkin::scm::{Equation, Scm};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

pub use self::clock::Clock;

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
        let name = |index: usize| format!("x{index}");
        let equation = |target: usize| {
            let earlier = (0..target.min(2)).map(|_| {
                (name(rng.random_range(0..target)), rng.random_range(1..=self.max_lag), 0.25)
            });
            Equation::new(name(target)).linear(earlier.chain([(name(target), 1, 0.4)]))
        };
        let log = Scm::new((0..self.variables).map(equation))?.simulate(self.rows, 0)?;
        let mut lossy = |&value: &f64| if rng.random_bool(self.gaps) { f64::NAN } else { value };
        let columns = log.columns().map(|column| column.iter().map(&mut lossy).collect::<Vec<_>>());
        let log = TimeSeries::from_columns(log.names().iter().zip(columns))?;
        Ok(log.with_cuts((0..self.rows).step_by(self.episode_rows)))
    }

    pub fn pcmci(&self) -> Pcmci {
        Pcmci::new().max_lag(self.max_lag)
    }

    pub fn fpcmci(&self) -> FPcmci {
        self.pcmci().into()
    }
}

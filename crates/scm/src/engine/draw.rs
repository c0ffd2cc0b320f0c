//! The noise of the rows that are logged.

use std::ops::Range;

use causalkin_core::{Result, Run};

use super::share::Column;
use crate::Noise;
use crate::model::Variable;
use crate::stream::Stream;

/// Few enough values to stay in the fastest cache while they are drawn.
const BATCH: usize = 2_048;

/// A column whose noise is drawn when its rows are first asked for.
pub(super) struct Drawing<'a> {
    values: &'a mut [f64],
    /// The rows before this one have their noise or their values.
    filled: usize,
    variable: &'a Variable,
    episode_rows: usize,
    usual: Option<(&'a Noise, Stream)>,
    /// The laws of the rules with another noise, in standard form. Each is drawn for every row, so
    /// that a row's noise does not depend on the rules of others.
    others: Vec<(Noise, Stream)>,
    run: &'a Run,
}

impl<'a> Drawing<'a> {
    pub fn new(
        variable: &'a Variable,
        room: &'a mut [f64],
        episode_rows: usize,
        run: &'a Run,
    ) -> Self {
        let stream = || Stream::new(run.seed(), &variable.name, 0);
        let mut noises = variable.rules.iter().filter_map(|rule| Some(&rule.driver()?.noise));
        let (usual, mut others) = (noises.next(), Vec::<(Noise, Stream)>::new());
        for noise in noises.filter(|noise| !usual.is_some_and(|usual| noise.is(usual))) {
            if !others.iter().any(|(law, _)| noise.has_law_of(law)) {
                others.push((noise.standard(), stream()));
            }
        }
        let usual = usual.map(|noise| (noise, stream()));
        Self { values: room, filled: 0, variable, episode_rows, usual, others, run }
    }
}

impl Column for Drawing<'_> {
    fn rows(&mut self, rows: Range<usize>) -> Result<&mut [f64]> {
        for start in (self.filled..rows.end).step_by(BATCH) {
            self.run.check()?;
            self.filled = rows.end.min(start + BATCH);
            let values = std::mem::take(&mut self.values);
            self.load(start, &mut values[start..self.filled]);
            self.values = values;
        }
        Ok(&mut self.values[rows])
    }

    fn load(&mut self, first: usize, noise: &mut [f64]) {
        match &mut self.usual {
            Some((usual, stream)) => usual.fill(stream, noise),
            None => noise.fill(0.0),
        }
        for (law, stream) in &mut self.others {
            let mut draws = vec![0.0; noise.len()];
            law.fill(stream, &mut draws);
            for ((value, draw), row) in noise.iter_mut().zip(draws).zip(first..) {
                let driver = self.variable.rule_at(row % self.episode_rows).driver();
                if let Some(driver) = driver.filter(|driver| driver.noise.has_law_of(law)) {
                    *value = driver.noise.placed(draw);
                }
            }
        }
    }

    fn store(&mut self, first: usize, values: &[f64]) {
        self.filled = first + values.len();
        self.values[first..self.filled].copy_from_slice(values);
    }
}

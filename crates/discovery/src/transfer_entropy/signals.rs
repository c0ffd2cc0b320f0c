//! The log as the filter reads it, prepared once for all targets.

use std::ops::Range;
use std::sync::OnceLock;

use causalkin_core::numerics::{Moments, Scale, Tile, dot, vectorised};
use causalkin_core::{Lagged, Result, Run, TimeSeries, Window};
use serde::{Deserialize, Serialize};

use super::curves::Curves;
use super::design::Averages;
use super::harmonics::Harmonics;
use super::holds;

/// The value that a standardised signal shows as 0, and the step that it shows as 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Frame {
    pub centre: f64,
    pub unit: f64,
}

pub(super) struct Signals<'a> {
    /// The log itself, which knows where the gaps are.
    pub window: &'a Window<'a>,
    pub run: &'a Run,
    /// The log's variables, and then the sine and cosine of each angle.
    pub values: Vec<&'a [f64]>,
    pub harmonics: &'a Harmonics,
    /// For each of `values`, unless it is constant.
    pub frames: Vec<Option<Frame>>,
    /// For each variable, as far as there are any, the rows where it was set from outside.
    pub driven: &'a [Vec<Range<usize>>],
    /// For each variable, as far as it is known, its running averages as the log begins.
    pub averages: Vec<Option<Averages>>,
    pub curves: Vec<Curves>,
    /// For each signal, made when first needed.
    due: Vec<OnceLock<Option<Vec<f64>>>>,
    moments: Moments<'a>,
    /// One for all lags of a variable, so that differences between its lags keep their meaning.
    scales: Vec<f64>,
    rows: f64,
}

impl<'a> Signals<'a> {
    /// Prepares the signals of `window`, and does `work` with them.
    pub fn with<T>(
        window: &Window,
        harmonics: &Harmonics,
        run: &Run,
        work: impl FnOnce(Signals) -> Result<T>,
    ) -> Result<T> {
        let (filled, frames) = standardised(window, harmonics, run)?;
        let filled_window = Window::new(&filled, window.depth())?;
        let moments = Moments::new(&filled_window, run)?;
        let values: Vec<_> = filled.columns().collect();
        let cost = 100 * values.len() * filled.rows();
        let curves =
            run.map(None, values.len(), cost, |variable| Ok(Curves::new(values[variable])))?;
        let rows = window.rows() as f64;
        let scale = |variable: usize| {
            let squares = |node| moments.product(node, node) - moments.sum(node).powi(2) / rows;
            let squares = (0..=window.depth())
                .map(|lag| squares(Lagged::new(variable, lag)))
                .fold(0.0, f64::max);
            if squares > 0.0 { squares.sqrt().recip() } else { 0.0 }
        };
        let scales = (0..values.len()).map(scale).collect();
        let (driven, averages) = (&[], Vec::new());
        work(Signals {
            window,
            run,
            due: vec![OnceLock::new(); values.len()],
            values,
            harmonics,
            frames,
            driven,
            averages,
            curves,
            moments,
            scales,
            rows,
        })
    }

    /// The same signals as part of a stream.
    pub fn in_stream(
        self,
        driven: &'a [Vec<Range<usize>>],
        averages: Vec<Option<Averages>>,
    ) -> Self {
        Self { driven, averages, ..self }
    }

    /// The covariance of two lagged variables over the window, each variable having variance 1.
    pub fn covariance(&self, a: Lagged, b: Lagged) -> f64 {
        let centred =
            self.moments.product(a, b) - self.moments.sum(a) * self.moments.sum(b) / self.rows;
        centred * self.scales[a.variable] * self.scales[b.variable]
    }

    /// The variable's lag-1 autocorrelation, from the variance of its steps so that it stays exact
    /// near 1.
    pub fn memory(&self, variable: usize) -> f64 {
        let [now, previous] = [0, 1].map(|lag| Lagged::new(variable, lag));
        let steps = self.covariance(now, now) + self.covariance(previous, previous)
            - 2.0 * self.covariance(now, previous);
        (1.0 - steps / 2.0).clamp(-1.0, 1.0)
    }

    /// As [`holds::due`].
    pub fn due(&self, variable: usize) -> Option<&[f64]> {
        self.due[variable].get_or_init(|| holds::due(self.values[variable], self.window)).as_deref()
    }

    /// The [`crossings`] of each signal.
    pub fn crossings(&self) -> Vec<f64> {
        (0..self.values.len()).map(|signal| crossings(self.rows, self.memory(signal))).collect()
    }

    #[inline(always)]
    pub fn at(&self, node: Lagged, rows: &Range<usize>) -> &'a [f64] {
        &self.values[node.variable][rows.start - node.lag..rows.end - node.lag]
    }

    /// All rows that have a full history, in blocks that fit a [`Tile`].
    pub fn blocks(&self) -> impl Iterator<Item = Result<Range<usize>>> {
        let end = self.values[0].len();
        let block =
            move |start: usize| self.run.check().map(|()| start..end.min(start + Tile::ROWS));
        (self.window.depth()..end).step_by(Tile::ROWS).map(block)
    }
}

/// About how often a signal with this autocorrelation crosses its mean (Rice's formula).
pub(super) fn crossings(rows: f64, memory: f64) -> f64 {
    rows * memory.acos() / std::f64::consts::PI
}

/// The log with mean 0 and variance 1 in each column, and its gaps filled.
///
/// The filling only lets a source be noticed. Once it is in a model, its gaps are left out.
fn standardised(
    window: &Window,
    harmonics: &Harmonics,
    run: &Run,
) -> Result<(TimeSeries, Vec<Option<Frame>>)> {
    let (log, count) = (window.series(), harmonics.signals());
    let raw: Vec<_> = log.columns().collect();
    let columns = run.map(None, count, 10 * count * log.rows(), |signal| {
        let origin = harmonics.origin(Lagged::new(signal, 0)).variable;
        let Some(wave) = harmonics.wave(signal) else {
            return Ok(standardised_column(raw[origin], window.scale(origin)));
        };
        let wave: Vec<_> = raw[origin].iter().copied().map(wave).collect();
        Ok(standardised_column(&wave, Scale::of(&wave)))
    })?;
    let (columns, frames): (Vec<_>, _) = columns.into_iter().unzip();
    let filled =
        TimeSeries::from_columns((0..).map(|index: usize| index.to_string()).zip(columns))?;
    Ok((filled.with_cuts(log.episodes().map(|episode| episode.start)), frames))
}

fn standardised_column(raw: &[f64], scale: Scale) -> (Vec<f64>, Option<Frame>) {
    let mut values = vec![0.0; raw.len()];
    vectorised(
        #[inline(always)]
        || scale.apply_all(raw, &mut values),
    );
    if scale.has_gaps() {
        fill_gaps(&mut values, raw);
    }
    let deviation = (dot(&values, &values) / values.len() as f64).sqrt();
    let factor = if deviation > 0.0 { deviation.recip() } else { 0.0 };
    values.iter_mut().for_each(|value| *value *= factor);
    (values, scale.mean_and_unit().map(|(centre, unit)| Frame { centre, unit: unit * deviation }))
}

/// Fills each gap with its forecast from the last reading, which fades to the mean.
fn fill_gaps(centred: &mut [f64], raw: &[f64]) {
    let (mut product, mut squares) = (0.0, f64::MIN_POSITIVE);
    let steps = centred.windows(2).zip(raw.windows(2));
    for (pair, _) in steps.filter(|(_, raw)| raw[0].is_finite() && raw[1].is_finite()) {
        product += pair[0] * pair[1];
        squares += (pair[0] * pair[0] + pair[1] * pair[1]) / 2.0;
    }
    let memory = product / squares;
    for row in (1..raw.len()).filter(|&row| !raw[row].is_finite()) {
        let forecast = memory * centred[row - 1];
        // Subnormal numbers would slow every later pass.
        centred[row] = if forecast.abs() > 1e-30 { forecast } else { 0.0 };
    }
}

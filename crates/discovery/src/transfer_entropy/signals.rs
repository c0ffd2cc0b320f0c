//! The log as the filter reads it, prepared once for all targets.

use std::f64::consts::TAU;
use std::ops::Range;

use causalkin_core::numerics::{Moments, Scale, Tile, dot, vectorised};
use causalkin_core::{Lagged, Result, Run, TimeSeries, Window};

use super::curves::Curves;

pub(super) struct Signals<'a> {
    /// The log itself, which knows where the gaps are.
    pub window: &'a Window<'a>,
    pub run: &'a Run,
    /// The log's variables, and then the sine and cosine of each angle.
    pub values: Vec<&'a [f64]>,
    /// The log's variable that each of those comes from.
    origins: Vec<usize>,
    pub curves: Vec<Curves>,
    moments: Moments<'a>,
    /// One for all lags of a variable, so that differences between its lags keep their meaning.
    scales: Vec<f64>,
    rows: f64,
}

impl<'a> Signals<'a> {
    pub fn new(
        window: &'a Window<'a>,
        filled: &'a TimeSeries,
        moments: Moments<'a>,
        run: &'a Run,
    ) -> Result<Self> {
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
        Ok(Self { window, run, values, origins: origins(window), curves, moments, scales, rows })
    }

    /// The log's own variable behind `source`, at the same lag.
    pub fn origin(&self, source: Lagged) -> Lagged {
        Lagged { variable: self.origins[source.variable], ..source }
    }

    /// `sources` of `target`, and the sines and cosines of those that are other variables' angles.
    pub fn with_harmonics(&self, sources: &[Lagged], target: usize) -> Vec<Lagged> {
        let harmonics = self
            .origins
            .iter()
            .enumerate()
            .filter(|&(index, &origin)| index != origin && origin != target);
        let at_each_lag = |(variable, &origin): (usize, &usize)| {
            sources
                .iter()
                .filter(move |source| source.variable == origin)
                .map(move |&source| Lagged { variable, ..source })
        };
        sources.iter().copied().chain(harmonics.flat_map(at_each_lag)).collect()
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

    /// About how often the variable crosses its mean (Rice's formula).
    pub fn crossings(&self, variable: usize) -> f64 {
        self.rows * self.memory(variable).acos() / std::f64::consts::PI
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

/// Each variable, and then each angle twice more.
fn origins(window: &Window) -> Vec<usize> {
    let variables = 0..window.series().names().len();
    let angles = variables.clone().filter(|&variable| window.period(variable).is_some());
    variables.chain(angles.flat_map(|angle| [angle; 2])).collect()
}

/// The log with mean 0 and variance 1 in each column, and its gaps filled.
///
/// The filling only lets a source be noticed. Once it is in a model, its gaps are left out. An angle
/// acts through its sine and cosine, which no curve in the unwrapped angle could follow, so those
/// are added.
pub(super) fn standardised(window: &Window, run: &Run) -> Result<TimeSeries> {
    let (log, origins) = (window.series(), origins(window));
    let raw: Vec<_> = log.columns().collect();
    let columns = run.map(None, origins.len(), 10 * origins.len() * log.rows(), |index| {
        let origin = origins[index];
        let Some(period) = window.period(origin).filter(|_| index != origin) else {
            return Ok(standardised_column(raw[origin], window.scale(origin)));
        };
        let quarter_turns = (index % 2) as f64 / 4.0;
        let wave: Vec<_> = raw[origin]
            .iter()
            .map(|angle| (TAU * (angle / period + quarter_turns)).sin())
            .collect();
        Ok(standardised_column(&wave, Scale::of(&wave)))
    })?;
    let filled =
        TimeSeries::from_columns((0..).map(|index: usize| index.to_string()).zip(columns))?;
    Ok(filled.with_cuts(log.episodes().map(|episode| episode.start)))
}

fn standardised_column(raw: &[f64], scale: Scale) -> Vec<f64> {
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
    values
}

/// Fills each gap with its forecast from the last reading, which fades to the mean.
fn fill_gaps(centred: &mut [f64], raw: &[f64]) {
    let (mut product, mut squares) = (0.0, f64::MIN_POSITIVE);
    for (pair, _) in centred
        .windows(2)
        .zip(raw.windows(2))
        .filter(|(_, raw)| raw[0].is_finite() && raw[1].is_finite())
    {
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

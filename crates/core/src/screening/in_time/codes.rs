//! Error codes: one identical value far outside the rest of a varying signal.
//!
//! The distance is counted in ranges of the other values. A robust deviation says too little of an
//! angle, which fills its range, and is 0 for a coarse sensor.

use super::Log;
use crate::numerics::finite;
use crate::screening::any_order::far::is_customary_code;
use crate::screening::column::Column;
use crate::screening::rows::scattered;
use crate::screening::sums::quantile;

/// The distance from which a value that drivers like to use is a code.
const CUSTOMARY: f64 = 1.5;
/// The same for any value that comes back, and for one that holds for a single stretch.
const RECURRING: f64 = 5.0;
const ONCE: f64 = 20.0;
/// The same in a coarse signal, whose real levels may be unevenly spaced.
const COARSE: f64 = 100.0;
/// The same for a value that is held only briefly, where an episode starts or ends.
const AT_EDGE: f64 = 3.0;
/// The most rows that a sensor takes to start up or shut down.
const EDGE_ROWS: usize = 20;
/// A command or a flag changes in fewer than this share of its steps.
const LIVELY: f64 = 0.1;
/// With this share of the rows at one level, a column's other values are events.
const RESTING: f64 = 0.8;

/// A value that is no reading, and the rows that hold it.
pub(super) struct Code {
    pub value: f64,
    pub rows: Vec<usize>,
}

/// The column's lowest and highest value, where they are codes.
pub(super) fn find(log: &Log, index: usize) -> Vec<Code> {
    let (column, steps) = (&log.columns[index], &log.steps[index]);
    // Too still even if a code filled half of the rows.
    if 2.0 * (steps.rises + steps.falls) < LIVELY * steps.count {
        return Vec::new();
    }
    let values = &column.values[..];
    // A sample spans less than the whole, so it can only overstate the distances.
    let sample = scattered(values.len(), 31).map(|row| values[row]);
    if ends(column, sample).iter().all(|&(_, distance)| distance < CUSTOMARY) {
        return Vec::new();
    }
    let code = |(value, distance): (f64, f64)| {
        if distance < CUSTOMARY || distance.is_nan() {
            return None;
        }
        let rows = (0..values.len()).filter(|&row| values[row] == value).collect();
        let code = Code { value, rows };
        (distance >= code.least_distance(log, index)?).then_some(code)
    };
    ends(column, values.iter().copied()).into_iter().filter_map(code).collect()
}

/// Each extreme of the column, and its distance from those of `values` that lie between the two.
/// That is NaN unless they vary.
fn ends(column: &Column, values: impl Iterator<Item = f64>) -> [(f64, f64); 2] {
    let inner = values.filter(|&value| column.low < value && value < column.high);
    let (low, high) = inner.fold((column.high, column.low), |(l, h), v| (v.min(l), v.max(h)));
    let distance = |gap: f64| if high > low { gap / (high - low) } else { f64::NAN };
    [(column.low, distance(low - column.low)), (column.high, distance(column.high - high))]
}

impl Code {
    pub fn bursts(&self) -> Vec<&[usize]> {
        self.rows.chunk_by(|a, b| a + 1 == *b).collect()
    }

    /// Whether the value shows only while the sensor starts up or shuts down.
    pub fn is_at_edges(&self, log: &Log) -> bool {
        let is_edge = |row: usize| {
            row == 0 || log.episodes.binary_search_by_key(&row, |episode| episode.end).is_ok()
        };
        let is_brief_edge = |burst: &&[usize]| {
            burst.len() <= EDGE_ROWS && (is_edge(burst[0]) || is_edge(burst[0] + burst.len()))
        };
        let rows = log.episodes.last().map_or(0, |episode| episode.end);
        20 * self.rows.len() <= rows && self.bursts().iter().all(is_brief_edge)
    }

    /// How far out the value must lie to be a code, or `None` if it is none at any distance.
    fn least_distance(&self, log: &Log, index: usize) -> Option<f64> {
        let least = if self.is_at_edges(log) && !is_customary_code(self.value) {
            AT_EDGE
        } else if self.value == 0.0 {
            // A wheel at rest reads exactly 0, however steadily it turns otherwise.
            return None;
        } else if is_customary_code(self.value) {
            CUSTOMARY
        } else if self.rows.len() == 1 {
            return None;
        } else if self.bursts().len() == 1 {
            ONCE
        } else {
            RECURRING
        };
        let coarse = self.change_rate(log, index)? < 0.5;
        Some(if coarse { COARSE } else { least })
    }

    /// The share of steps in which the other values change, if they make a varying signal.
    fn change_rate(&self, log: &Log, index: usize) -> Option<f64> {
        let values = log.columns[index].values.iter().copied();
        let mut rest: Vec<_> = values.filter(|&v| finite(v) && v != self.value).collect();
        let count = rest.len() as f64;
        let rate = rest.windows(2).filter(|pair| pair[0] != pair[1]).count() as f64 / count;
        let median = quantile(&mut rest, 0.5);
        let resting = rest.iter().filter(|&&value| value == median).count() as f64 / count;
        (rest.len() > self.rows.len() && rate >= LIVELY && resting < RESTING).then_some(rate)
    }
}

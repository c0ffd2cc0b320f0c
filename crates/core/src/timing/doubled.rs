//! Rows that were written twice.

use crate::{Notice, NoticeKind, TimeSeries};

impl TimeSeries {
    /// The rows that repeat the one before, stamp and all. There are none if chance explains them, as
    /// when a coarse clock times signals that seldom change.
    pub(super) fn doubled_rows(&self, intervals: &[f64]) -> Vec<usize> {
        let is_copy =
            |row: usize| self.columns().all(|it| it[row].to_bits() == it[row - 1].to_bits());
        let mut rows: Vec<_> = (1..self.rows()).filter(|&row| intervals[row] == 0.0).collect();
        let repeated_stamps = rows.len();
        rows.retain(|&row| is_copy(row));
        let steps = || (1..self.rows()).filter(|&row| intervals[row] > 0.0);
        let is_clear = 10 * rows.len() > 9 * repeated_stamps
            && 2 * steps().filter(|&row| is_copy(row)).count() < steps().count();
        if is_clear { rows } else { Vec::new() }
    }

    /// Takes the rising `rows` out of the series and of its `stamps`. None may start an episode.
    pub(super) fn drop_rows(&mut self, rows: &[usize], stamps: &mut Vec<f64>) {
        let without = |values: &[f64]| {
            let starts = [0].into_iter().chain(rows.iter().map(|row| row + 1));
            let kept = starts.zip(rows.iter().copied().chain([values.len()]));
            Vec::from_iter(kept.map(|(start, end)| &values[start..end])).concat()
        };
        self.columns.iter_mut().for_each(|column| *column = without(column).into());
        self.starts.iter_mut().for_each(|start| *start -= rows.partition_point(|row| row < start));
        *stamps = without(stamps);
    }
}

pub(super) fn notice(name: &str, count: usize) -> Notice {
    let message =
        format!("{count} rows repeat the row before, `{name}` included, and were left out");
    Notice::new(NoticeKind::Timing, [name], message)
}

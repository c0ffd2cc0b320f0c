//! Readings with their own times, put onto one even clock.

mod grid;
mod resample;
mod skew;

use std::borrow::Cow;
use std::collections::HashMap;

pub use resample::Resampler;

/// Times are clamped to this many nanoseconds (146 years) either way, so that any two subtract.
const MAX_TIME: i64 = i64::MAX / 2;

/// Readings from sources that each keep their own pace. A [`Resampler`] makes a series of them.
///
/// ```
/// # use causalkin_logs::{Channels, Resampler};
/// let mut channels = Channels::new();
/// for tick in 0..20 {
///     channels.push("gyro", tick * 50_000_000, tick as f64);
/// }
/// for tick in 0..10 {
///     channels.push("command", tick * 100_000_000, 1.0);
/// }
/// let log = Resampler::new().resample(&channels)?;
/// assert_eq!(log.step_seconds(), Some(0.1));
/// assert_eq!(log.column("gyro")?[..3], [0.0, 2.0, 4.0]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Channels {
    tracks: Vec<Track<'static>>,
    positions: HashMap<String, usize>,
}

/// Columns that share their times, such as the fields of one topic.
#[derive(Debug, Clone, Default)]
pub(crate) struct Track<'a> {
    pub name: String,
    /// When each reading arrived, on the clock that all tracks share.
    pub received: Cow<'a, [i64]>,
    /// When each reading was taken, on its source's clock. Empty if the source does not say.
    pub stamps: Cow<'a, [i64]>,
    pub columns: Vec<(String, Cow<'a, [f64]>)>,
}

impl Channels {
    /// No channels yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a reading, in any order. Channels become columns in the order of their first push.
    pub fn push(&mut self, channel: &str, time_ns: i64, value: f64) {
        self.push_stamped(channel, time_ns, time_ns, value);
    }

    /// Adds a reading with two times: `stamp_ns` from its source's clock, and `received_ns` from
    /// the clock that all channels share. Together they reveal skew between the clocks.
    pub fn push_stamped(&mut self, channel: &str, stamp_ns: i64, received_ns: i64, value: f64) {
        let position = self.positions.get(channel).copied().unwrap_or_else(|| {
            let columns = vec![(channel.into(), Cow::default())];
            self.tracks.push(Track { name: channel.into(), columns, ..Track::default() });
            self.positions.insert(channel.into(), self.tracks.len() - 1);
            self.tracks.len() - 1
        });
        let track = &mut self.tracks[position];
        track.stamps.to_mut().push(stamp_ns);
        track.received.to_mut().push(received_ns);
        track.columns[0].1.to_mut().push(value);
    }
}

impl Track<'_> {
    /// The same readings, which are copied only if they have to change.
    fn borrowed(&self) -> Track<'_> {
        let columns = self.columns.iter().map(|(name, values)| (name.clone(), values[..].into()));
        let (received, stamps) = (self.received[..].into(), self.stamps[..].into());
        Track { name: self.name.clone(), received, stamps, columns: columns.collect() }
    }

    /// Brings the times into range, and orders the readings by `received`.
    fn sort(&mut self) {
        for times in [&mut self.received, &mut self.stamps] {
            if times.iter().any(|time| !(-MAX_TIME..=MAX_TIME).contains(time)) {
                *times = times.iter().map(|&time| time.clamp(-MAX_TIME, MAX_TIME)).collect();
            }
        }
        if self.received.is_sorted() {
            return;
        }
        let mut order: Vec<usize> = (0..self.received.len()).collect();
        order.sort_by_key(|&index| (self.received[index], self.stamps.get(index)));
        reorder(&mut self.received, &order);
        reorder(&mut self.stamps, &order);
        self.columns.iter_mut().for_each(|(_, values)| reorder(values, &order));
    }

    pub fn column_names(&self) -> impl Iterator<Item = &String> {
        self.columns.iter().map(|(name, _)| name)
    }
}

fn reorder<T: Copy>(values: &mut Cow<[T]>, order: &[usize]) {
    *values = order.iter().filter_map(|&index| values.get(index).copied()).collect();
}

/// The value that `share` of `values` lie below.
pub(crate) fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let rank = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

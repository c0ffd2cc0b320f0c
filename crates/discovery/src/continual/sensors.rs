//! Which sensors work. One window cannot tell a dead sensor from a command at rest, but its past can.

use std::ops::Range;

use causalkin_core::numerics::Scale;
use causalkin_core::{Notice, NoticeKind, Screened, TimeSeries};
use serde::{Deserialize, Serialize};

use super::repeats::{Habit, Repeats};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Sensor {
    repeats: Repeats,
    /// Whether its values have ever varied.
    pub seen: bool,
    /// Whether it has ever passed screening. Until then it may be a clock or a copy.
    pub sound: bool,
    pub lost: bool,
}

impl Sensor {
    /// Marks the values that a frozen sensor gave as missing.
    pub fn mask_frozen(&mut self, values: &mut [f64]) {
        self.repeats.mask_frozen(values, self.seen);
    }

    /// Whether the constant values that it gave until it was `now` were no readings.
    pub fn was_dead_until(self, now: Self) -> bool {
        !self.seen && now.seen && now.repeats.habit == Habit::Moves && !now.repeats.set_off
    }
}

/// Each variable's value, if it is at rest or held by an intervention throughout `window`.
pub(super) fn resting(
    window: &TimeSeries,
    sensors: &[Sensor],
    driven: &[Vec<Range<usize>>],
) -> Vec<Option<f64>> {
    let level = |((values, sensor), driven): ((&[f64], &Sensor), &Vec<_>)| {
        let Repeats { habit, parked, .. } = sensor.repeats;
        let may_rest = habit == Habit::Holds || parked || !sensor.seen || !driven.is_empty();
        (may_rest && values[0].is_finite() && values.iter().all(|&value| value == values[0]))
            .then_some(values[0])
    };
    window.columns().zip(sensors).zip(driven).map(level).collect()
}

/// Brings the sensors up to date with `window`, and tells of those that went or came back.
///
/// A short piece of a sound signal can look like a clock or a copy, so `screened` gets back every
/// column that varies.
pub(super) fn follow(
    sensors: &mut [Sensor],
    window: &TimeSeries,
    screened: &mut Screened,
    resting: &[Option<f64>],
    row: u64,
) -> Vec<Notice> {
    let mut notices = Vec::new();
    for (variable, (values, name)) in window.columns().zip(window.names()).enumerate() {
        let (sensor, rests) = (&mut sensors[variable], resting[variable].is_some());
        let present = values.iter().filter(|value| value.is_finite()).count();
        let works = 2 * present >= values.len() && !Scale::of(values).is_constant();
        let lost = !works && !rests;
        if lost && sensor.sound && !sensor.lost {
            let message = format!(
                "`{name}` gives no usable values in the window up to row {row}; its links and its \
                 effects' links stay as they were last seen"
            );
            notices.push(Notice::new(NoticeKind::SensorLost, [name], message));
        } else if works && sensor.lost {
            let message = format!("`{name}` gives usable values in the window up to row {row}");
            notices.push(Notice::new(NoticeKind::SensorBack, [name], message));
        }
        // No clock comes to rest.
        sensor.sound |= (works && screened.in_use(variable)) || (rests && sensor.seen);
        (sensor.seen, sensor.lost) = (sensor.seen || works, lost);
        if works && !screened.in_use(variable) {
            screened.readmit(window, variable);
        }
    }
    notices
}

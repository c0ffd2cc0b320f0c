//! What is done to the treatment.

use causalkin_scm::Action;
use serde::{Deserialize, Serialize};

/// What is done to the treatment in each step of an action.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// It goes on as usual.
    Nothing,
    /// It is held at this value, or at the label with this number.
    Set(f64),
    /// This is added to the value that it would take.
    Shift(f64),
    /// The value that it would take is multiplied by this.
    Scale(f64),
}

impl Change {
    /// A missing value stays missing.
    pub(super) fn apply(self, value: f64) -> f64 {
        let [offset, gain] = self.line();
        offset + gain * value
    }

    /// The offset and the gain that it gives a value.
    pub(super) fn line(self) -> [f64; 2] {
        match self {
            Self::Nothing => [0.0, 1.0],
            Self::Set(value) => [value, 0.0],
            Self::Shift(amount) => [amount, 1.0],
            Self::Scale(factor) => [0.0, factor],
        }
    }

    /// The same for a structural model, in `hold` steps from `start`.
    pub(super) fn action(self, variable: &str, start: usize, hold: usize) -> Option<Action> {
        let action = match self {
            Self::Nothing => return None,
            Self::Set(value) => Action::set(variable, value),
            Self::Shift(amount) => Action::shift(variable, amount),
            Self::Scale(factor) => Action::scale(variable, factor),
        };
        Some(action.during(start..start + hold))
    }
}

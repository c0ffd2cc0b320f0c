//! From the options of any command to the library's settings.

/// Applies a setter only if its option was given, so that the defaults stay the library's.
pub trait Optional: Sized {
    fn set<T>(self, value: Option<T>, setter: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => setter(self, value),
            None => self,
        }
    }
}

impl<T> Optional for T {}

//! Processor time, which a busy machine disturbs far less than the wall clock.

use std::time::{Duration, Instant};

/// The time that the main thread of a process has run. Where Linux's counts are missing, it is the
/// wall time since this was made.
pub struct Clock {
    counts: String,
    made: Instant,
}

impl Clock {
    pub fn of(process: u32) -> Self {
        Self { counts: format!("/proc/{process}/schedstat"), made: Instant::now() }
    }

    pub fn of_this_process() -> Self {
        Self::of(std::process::id())
    }

    pub fn read(&self) -> Duration {
        // The scheduler brings its count up to date.
        std::thread::yield_now();
        let counts = std::fs::read_to_string(&self.counts).unwrap_or_default();
        let nanoseconds = counts.split(' ').next().and_then(|count| count.parse().ok());
        nanoseconds.map_or_else(|| self.made.elapsed(), Duration::from_nanos)
    }
}

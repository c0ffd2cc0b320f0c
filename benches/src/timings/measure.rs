//! The time and peak memory of one call.

use std::hint::black_box;
use std::time::Duration;

use causalkin::Result;
use causalkin_benches::Clock;
use peak_alloc::PeakAlloc;

use crate::resident::Resident;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// Calls are timed in rounds of at least this long, so that reading the clock hardly counts.
const ROUND: Duration = Duration::from_millis(2);
/// No round starts once the calls have taken this long.
const PATIENCE: Duration = Duration::from_millis(40);

#[derive(Debug, Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// The most that the call held at once, beyond its input.
    pub bytes: usize,
}

/// The time is that of the quickest round.
pub fn measure<T>(work: impl Fn() -> Result<T>) -> Result<Cost> {
    let clock = Clock::of_this_process();
    let round = |calls: u32| -> Result<Duration> {
        let start = clock.read();
        (0..calls).try_for_each(|_| black_box(work()).map(drop))?;
        Ok((clock.read() - start) / calls)
    };
    let resident = Resident::restart();
    HEAP.reset_peak_usage();
    let (held, start) = (HEAP.current_usage(), clock.read());
    let mut least = round(1)?;
    // The heap's count misses slabs, and the system's misses freed memory that is used again.
    let heap = HEAP.peak_usage() - held;
    let bytes = heap.max(resident.and_then(|start| start.rise()).unwrap_or(0));
    while clock.read() - start < PATIENCE {
        least = least.min(round(ROUND.div_duration_f64(least).clamp(1.0, 1e4) as u32)?);
    }
    Ok(Cost { seconds: least.as_secs_f64(), bytes })
}

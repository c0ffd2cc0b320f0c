//! The memory that a process holds by the system's count, which sees more than the allocator does.

use std::fs;

/// Linux's counts of resident memory, in bytes.
pub struct Resident {
    peak: usize,
    /// The program's own code and other files, which are no cost of a call.
    files: usize,
}

impl Resident {
    /// The counts now, from which the peak starts again.
    pub fn restart() -> Option<Self> {
        fs::write("/proc/self/clear_refs", "5").ok()?;
        Self::now()
    }

    /// How far the peak has risen since.
    pub fn rise(&self) -> Option<usize> {
        let now = Self::now()?;
        Some((now.peak + self.files).saturating_sub(self.peak + now.files))
    }

    fn now() -> Option<Self> {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let bytes = |name: &str| {
            let kilobytes = status.split_once(name)?.1.split_whitespace().next()?;
            kilobytes.parse().ok().map(|kilobytes: usize| 1024 * kilobytes)
        };
        Some(Self { peak: bytes("VmHWM:")?, files: bytes("RssFile:")? })
    }
}

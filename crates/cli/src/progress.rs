use std::io::{self, IsTerminal};

use causalkin::{Observer, Progress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A progress bar on standard error, cleared when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn on_terminal() -> Option<Self> {
        let style = ProgressStyle::with_template("{msg:20} {wide_bar} {pos}/{len}").ok()?;
        let bar = || {
            Self(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
        };
        io::stderr().is_terminal().then(bar)
    }
}

impl Observer for Bar {
    fn progress(&self, progress: Progress) {
        if progress.done == 0 {
            self.0.set_length(progress.total as u64);
            self.0.set_message(progress.stage.to_string());
        }
        self.0.set_position(progress.done as u64);
    }
}

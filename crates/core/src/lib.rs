//! What every part of causalkin shares: time series, errors and notices, the control of a long
//! fit, and numerics.

mod error;
mod notice;
mod run;
mod series;
mod timing;

pub use error::{Error, Result};
pub use notice::{Notice, NoticeKind};
pub use run::{CancelFlag, Control, Observer, Progress, Run, Stage};
pub use series::TimeSeries;
pub use timing::seconds_per_tick;

//! From a discovered graph and its data to a decision: what would an action do?
//!
//! Ask with a [`WhatIf`]. Its `fit` gives an [`Answer`] for all the data, and its `counterfactual`
//! replays one moment.
//!
//! ```
//! use causalkin::prelude::*;
//!
//! let log = causalkin::scm::Warehouse::new().robot_speed(true).simulate()?;
//! let model = FPcmci::new().max_lag(2).fit(&log)?;
//! let slowing = WhatIf::new("robot_speed", "risk").shift_by(-0.2).after(1);
//! assert!(slowing.fit(&model, &log)?.interval[1] < 0.0);
//! # Ok::<(), Error>(())
//! ```

mod answer;
mod change;
mod control;
mod counterfactual;
mod directions;
mod drift;
mod estimate;
mod formula;
mod graph;
mod hidden;
mod mechanisms;
mod plan;
mod print;
mod question;
mod regression;
mod same_step;
mod unrolled;
mod what_if;
mod wording;

pub use answer::{Answer, Asked, Case, Grounds, Node};
pub use change::Change;
pub use counterfactual::Counterfactual;
pub use graph::CausalGraph;
pub use what_if::WhatIf;

//! Causal learning for robots: which signals drive which, and after what delay.
//!
//! ```
//! use causalkin::prelude::*;
//!
//! let log = causalkin::scm::Warehouse::new().simulate()?; // or TimeSeries::from_columns
//! let model = FPcmci::new().max_lag(2).fit(&log)?;
//! assert!(model.link("risk", 1, "speed").is_some_and(|link| link.strength < 0.0));
//! println!("{model}");
//! # Ok::<(), Error>(())
//! ```
//!
//! Start with [`TimeSeries`] and [`FPcmci`](discovery::FPcmci). Implement
//! [`IndependenceTest`](ci_tests::IndependenceTest) to decide links with a test of your own.
//! [`WhatIf`](decision::WhatIf) then says what an action would do.
//!
//! | Feature | Adds | Default |
//! |---|---|---|
//! | `parallel` | threads from the caller's rayon pool | yes |
//! | `logs` | channels onto one clock, derived features, subsampling | |
//! | `csv`, `mcap` | `logs`, and reading CSV files or ROS 2 bags | |
//! | `neural` | neural networks: forward and inverse models, attribution, forecasts, effects | |
//! | `plot` | SVG pictures of results | |

pub mod decision;

#[doc(inline)]
pub use causalkin_ci_tests as ci_tests;
pub use causalkin_core::*;
#[doc(inline)]
pub use causalkin_discovery as discovery;
#[doc(inline)]
pub use causalkin_graph as graph;
#[doc(inline)]
pub use causalkin_identification as identification;
#[doc(inline)]
pub use causalkin_inference as inference;
#[cfg(feature = "logs")]
#[doc(inline)]
pub use causalkin_logs as logs;
#[cfg(feature = "neural")]
#[doc(inline)]
pub use causalkin_neural as neural;
#[cfg(feature = "plot")]
#[doc(inline)]
pub use causalkin_plot as plot;
#[doc(inline)]
pub use causalkin_scm as scm;
pub use {nalgebra, petgraph};

/// The names that most programs need.
pub mod prelude {
    pub use crate::ci_tests::{
        CmiKnn, Evidence, Gpdc, IndependenceTest, Kci, ParCorr, RobustParCorr,
    };
    pub use crate::decision::WhatIf;
    pub use crate::discovery::{
        CausalModel, Continual, DirectLingam, Discovery, FPcmci, Fci, Ges, LinkFilter, Pc, Pcmci,
        PcmciPlus, TableModel,
    };
    pub use crate::graph::{Admg, Cpdag, Dag, Link, Pag};
    pub use crate::identification::{Evaluator, Id, Identifier, Query};
    pub use crate::inference::{Aipw, EffectEstimator, Estimand, Study};
    #[cfg(any(feature = "csv", feature = "mcap"))]
    pub use crate::logs::LogReader;
    pub use crate::{
        CancelFlag, Error, Notice, NoticeKind, Observer, Progress, Result, Table, TimeSeries,
    };
}

/// Compiles the manual's snippets as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/getting-started.md")]
#[doc = include_str!("../../../docs/writing-a-test.md")]
#[doc = include_str!("../../../docs/coming-from-tigramite-or-fpcmci.md")]
#[doc = include_str!("../../../docs/shared-settings.md")]
#[doc = include_str!("../../../docs/pcmci-plus.md")]
#[doc = include_str!("../../../docs/tables.md")]
#[doc = include_str!("../../../docs/decisions.md")]
#[doc = include_str!("../../../docs/continual.md")]
#[doc = include_str!("../../../docs/ros2.md")]
#[doc = include_str!("../../../docs/independence-tests.md")]
#[doc = include_str!("../../../docs/graphs.md")]
#[doc = include_str!("../../../docs/scores.md")]
#[doc = include_str!("../../../docs/functional-models.md")]
#[doc = include_str!("../../../docs/identification.md")]
#[doc = include_str!("../../../docs/effects.md")]
#[doc = include_str!("../../../docs/simulation.md")]
#[doc = include_str!("../../../docs/matching.md")]
#[doc = include_str!("../../../docs/unit-effects.md")]
struct Manual;

/// The same for the pages that need the feature `neural`.
#[cfg(all(doctest, feature = "neural"))]
#[doc = include_str!("../../../docs/networks.md")]
#[doc = include_str!("../../../docs/sensorimotor.md")]
#[doc = include_str!("../../../docs/forecasting.md")]
#[doc = include_str!("../../../docs/deep-effects.md")]
struct NeuralManual;

/// The same for the features `csv` and `plot`.
#[cfg(all(doctest, feature = "csv", feature = "plot"))]
#[doc = include_str!("../../../docs/preparing-logs.md")]
#[doc = include_str!("../../../docs/pictures.md")]
struct FilesManual;

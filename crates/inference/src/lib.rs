//! Estimates the effect of a treatment from a table.
//!
//! Ask with a [`Study`], answer with the `fit` of any [`EffectEstimator`], and read the [`Effect`].
//!
//! ```
//! use causalkin_inference::{Aipw, EffectEstimator, Study, example_table};
//!
//! let laps = example_table()?;
//! let effect = Aipw::new().fit(&Study::new(&laps, "boost", "energy"))?;
//! assert!((effect.estimate - 2.0).abs() < 0.2);
//! # Ok::<(), causalkin_core::Error>(())
//! ```

#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod bootstrap;
mod covariate;
mod diagnostics;
mod effect;
mod error;
mod estimand;
mod estimate;
mod estimator;
mod example;
mod learner;
mod linear;
mod matching;
mod models;
mod prepare;
mod propensity;
mod refit;
mod response;
mod root;
mod slices;
mod sparse;
mod study;
mod trees;
mod uncertainty;
mod units;
mod weighting;

pub use bootstrap::Bootstrap;
pub use covariate::Covariate;
pub use diagnostics::{
    Accuracy, Balance, EValue, EffectScale, Imbalance, Overlap, Placebo, Rosenbaum,
};
pub use effect::{Effect, Layout};
pub use error::EffectError;
pub use estimand::Estimand;
pub use estimate::Estimate;
pub use estimator::{EffectEstimator, TreatmentKind};
pub use example::example_table;
pub use learner::{Learner, Predictor};
pub use linear::{Linear, LinkFunction, Logistic};
pub use matching::{
    Distance, Kernel, KernelMatching, Matches, Matching, Pair, PairMatching, Pairing,
};
pub use models::{Aipw, DoubleMl, Regression, Standardisation, Tmle, Variance};
pub use propensity::{Coefficient, Propensity};
pub use response::{Choice, DosePoint, ResponseModel, Responses, TreatmentEffect};
pub use sparse::{ConfounderBalancing, Decomposition, VariableDecomposition};
pub use study::Study;
pub use trees::{
    Bart, Boosting, Cart, CausalBart, CausalForest, RandomForest, SLearner, TLearner, XLearner,
};
pub use units::Units;
pub use weighting::{Cbps, EntropyBalancing, Ipw, OverlapWeights, Stratification, Stratum};

//! Linear models with noise that is not Gaussian.
//!
//! The three methods differ in how they find the causal order. [`solve`] does the rest.

mod assignment;
mod contrast;
mod design;
mod direct;
mod direct_order;
mod equation;
mod fast_ica;
mod flags;
mod gaussian;
mod ica;
mod integral_lags;
mod lasso;
mod normality;
mod on_table;
mod solve;
mod var;
mod var_model;
mod var_steps;

pub use direct::DirectLingam;
pub use ica::IcaLingam;
pub use var::VarLingam;
pub use var_model::VarModel;

#[derive(Debug, Clone, Copy)]
struct Options {
    prune: bool,
    always_direct: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { prune: true, always_direct: false }
    }
}

/// Writes the setters of [`Options`] for a method that keeps them as `options`.
macro_rules! option_setters {
    () => {
        /// Whether the adaptive lasso removes edges, by BIC. Otherwise each variable is regressed
        /// on all that may come before it. Default true.
        #[must_use]
        pub fn prune(mut self, prune: bool) -> Self {
            self.options.prune = prune;
            self
        }

        /// Whether to direct an edge even if the noise at both ends looks Gaussian, as the
        /// published method does. The notice stays. Default false.
        #[must_use]
        pub fn always_direct(mut self, always_direct: bool) -> Self {
            self.options.always_direct = always_direct;
            self
        }
    };
}

use option_setters;

//! From a graph to a decision, against the simulator's true interventions and on bad input.

#![allow(clippy::print_stdout, reason = "the measured coverage is worth seeing")]

mod bad_input;
mod counterfactuals;
mod coverage;
mod directions;
mod hard_shapes;
mod hidden;
mod laws;
mod same_step;
mod support;
mod unseen;
mod wording;

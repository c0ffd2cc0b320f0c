//! Effect estimation against simulated truth, and on bad input.

mod confounders;
mod coverage;
mod diagnostics;
mod extension;
mod laws;
mod long_tables;
mod matching;
mod models;
mod pitfalls;
mod preparation;
mod support;

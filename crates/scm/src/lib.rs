//! Simulated robot scenarios whose causal graphs are known.

mod warehouse;

pub use warehouse::Warehouse;

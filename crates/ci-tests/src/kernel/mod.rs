//! The kernel test, on features of low rank.
//!
//! Both forms of the test sum products of features of `x` and `y` ([`marginal`], [`conditional`])
//! and refer weighted squares of those sums to their null distribution ([`terms`]).

mod basis;
mod block;
mod chi_squares;
mod column;
mod conditional;
mod design;
mod fixed;
mod gram;
mod kci;
mod marginal;
mod products;
mod regression;
mod side;
mod spline;
mod summaries;
mod terms;
mod triples;

pub use kci::Kci;

//! Discovery from tables, as its users call it.

mod bad_input;
mod bootstrap;
mod constraint;
mod functional;
mod knowledge;
mod mixed;
mod model;
mod pitfalls;
mod scores;
mod screening;
mod stopping;
mod support;

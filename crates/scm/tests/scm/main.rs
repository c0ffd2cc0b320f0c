//! Models as users build them, against closed forms and plain loops.

mod actions;
mod angles;
mod arm;
mod bad_input;
mod counterfactuals;
mod fitting;
mod random;
mod sampling;
mod stability;
mod support;

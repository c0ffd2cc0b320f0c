//! Screening, as a user meets it: through `fit`.

mod faults;
mod mixed;
mod pitfalls;
mod rig;
mod sound;
mod wild;

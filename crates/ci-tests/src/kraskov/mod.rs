//! Kraskov's estimate of conditional mutual information, and the permutation test on it.

mod batch;
mod cell;
mod estimate;
mod lanes;
mod space;
mod surrogates;
mod test;

pub use estimate::Transform;
pub(crate) use estimate::estimate;
pub use test::CmiKnn;

/// `ψ(0)`, …, `ψ(largest)`, where the first is never read.
fn digammas(largest: usize) -> Vec<f64> {
    let harmonic = (1..=largest).scan(-statrs::consts::EULER_MASCHERONI, |psi, count| {
        Some(std::mem::replace(psi, *psi + 1.0 / count as f64))
    });
    std::iter::once(0.0).chain(harmonic).collect()
}

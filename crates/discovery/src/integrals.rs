//! What a fit does about exact integrals, which screening finds.
//!
//! An integral has no noise of its own, so a test of its causes would read only rounding error. And
//! two of its values fix the integrand, whose links a test given both would miss.

use causalkin_ci_tests::Evidence;
use causalkin_core::{Integral, Lagged};

use crate::candidates::{Candidate, Candidates, Status};

/// Takes out the open candidates into each integral, and returns those that its rule has. They are
/// settled if the rule is `trusted`.
pub(crate) fn take_links(
    integrals: &[Integral],
    candidates: &mut Candidates,
    trusted: bool,
) -> Vec<(usize, Candidate)> {
    let mut links = Vec::new();
    for Integral { variable: target, integrands, .. } in integrals {
        for link in candidates[*target].extract_if(.., |link| link.status == Status::Open) {
            let own = (*target, 1.0);
            let is_source = |term: &&(usize, f64)| Lagged::new(term.0, 1) == link.source;
            if let Some(&(_, sign)) = integrands.iter().chain([&own]).find(is_source) {
                let settled = Status::Settled(Evidence::signed(sign, 0.0));
                let status = if trusted { settled } else { Status::Open };
                links.push((*target, Candidate { status, ..link }));
            }
        }
    }
    links
}

/// Puts the links from [`take_links`] back among the candidates.
pub(crate) fn restore_links(links: Vec<(usize, Candidate)>, candidates: &mut Candidates) {
    for (target, link) in links {
        let place = candidates[target].partition_point(|other| other.source < link.source);
        candidates[target].insert(place, link);
    }
}

/// Whether `node` is an integral of which `held` already has a value.
pub(crate) fn repeats<'a>(
    integrals: &[Integral],
    node: Lagged,
    mut held: impl Iterator<Item = &'a Lagged>,
) -> bool {
    integrals.iter().any(|integral| integral.variable == node.variable)
        && held.any(|other| other.variable == node.variable)
}

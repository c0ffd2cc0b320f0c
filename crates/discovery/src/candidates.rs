use causalkin_ci_tests::Evidence;
use causalkin_core::Lagged;

/// A link into some target that a fit considers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Candidate {
    pub source: Lagged,
    pub status: Status,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Status {
    /// For the test to decide.
    Open,
    /// The user knows that it exists.
    Required,
    /// The filter has judged it, allowing for the number of links tried.
    Settled(Evidence),
}

/// For each target, its candidates by rising variable and lag.
pub(crate) type Candidates = Vec<Vec<Candidate>>;

impl Candidate {
    /// The answer to any test of this link, if it needs none.
    pub fn known(&self) -> Option<Evidence> {
        match self.status {
            Status::Open => None,
            Status::Required => Some(Evidence::new(1.0, 0.0)),
            Status::Settled(evidence) => Some(evidence),
        }
    }
}

//! The result of a bootstrap.

use std::collections::BTreeMap;
use std::fmt;

use causalkin_core::{Notice, NoticeKind, Version};
use causalkin_graph::Mark;
use serde::{Deserialize, Serialize};

/// A source, a target and their mark.
type NamedEdge = (String, String, Mark);

/// The edges of a [`Bootstrap`](crate::Bootstrap). It prints as one line for each, and serialises
/// with a version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EdgeFrequencies {
    format_version: Version<1>,
    // Version 1 of the format has this name for it.
    #[serde(rename = "draws")]
    replicates: usize,
    edges: Vec<EdgeFrequency>,
    notices: Vec<Notice>,
}

/// One edge with one mark, and how often it was found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EdgeFrequency {
    /// The cause's name, or the earlier name if the mark has no direction.
    pub source: String,
    /// What the fits said of the direction.
    pub mark: Mark,
    /// The other name.
    pub target: String,
    /// The share of the replicates, from 0 to 1.
    pub frequency: f64,
}

impl EdgeFrequencies {
    /// From the edges and the notices of each fit.
    pub(super) fn of_fits(edges: Vec<Vec<NamedEdge>>, notices: Vec<Vec<Notice>>) -> Self {
        let (replicates, notices) = (edges.len(), recurring(notices));
        Self { format_version: Version, replicates, edges: frequencies(edges), notices }
    }

    /// The number of fits.
    pub fn replicates(&self) -> usize {
        self.replicates
    }

    /// Every edge that some fit found, the most frequent first.
    pub fn edges(&self) -> &[EdgeFrequency] {
        &self.edges
    }

    /// The share of the fits that joined the two, with any mark and in either direction.
    pub fn adjacent(&self, a: &str, b: &str) -> f64 {
        self.share(|ends, _| ends == (a, b) || ends == (b, a))
    }

    /// The share of the fits that found `source -> target`.
    pub fn directed(&self, source: &str, target: &str) -> f64 {
        self.share(|ends, mark| ends == (source, target) && mark == Mark::Directed)
    }

    /// The notices that most fits gave, and one on any that stopped early.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    fn share(&self, wanted: impl Fn((&str, &str), Mark) -> bool) -> f64 {
        let edges =
            self.edges.iter().filter(|edge| wanted((&edge.source, &edge.target), edge.mark));
        let replicates = self.replicates.max(1) as f64;
        edges.fold(0.0, |count, edge| count + (edge.frequency * replicates).round()) / replicates
    }
}

impl fmt::Display for EdgeFrequencies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "edges in {} replicates:", self.replicates)?;
        for EdgeFrequency { source, mark, target, frequency } in &self.edges {
            write!(f, "\n{:3.0}%  {source} {mark} {target}", 100.0 * frequency)?;
        }
        self.notices.iter().try_for_each(|notice| write!(f, "\nnotice: {notice}"))
    }
}

fn frequencies(fits: Vec<Vec<NamedEdge>>) -> Vec<EdgeFrequency> {
    let (replicates, mut counts) = (fits.len() as f64, BTreeMap::new());
    for (source, target, mark) in fits.into_iter().flatten() {
        let swap = mark.is_symmetric() && source > target;
        let edge = if swap { (target, source, mark) } else { (source, target, mark) };
        *counts.entry(edge).or_insert(0.0) += 1.0;
    }
    let edge = |((source, target, mark), count)| {
        let frequency = count / replicates;
        EdgeFrequency { source, mark, target, frequency }
    };
    let mut edges: Vec<_> = counts.into_iter().map(edge).collect();
    edges.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
    edges
}

/// The notices that most fits gave, and one on any fit that stopped early.
fn recurring(fits: Vec<Vec<Notice>>) -> Vec<Notice> {
    let mut groups: Vec<(&Notice, usize)> = Vec::new();
    for notice in fits.iter().flatten() {
        let is_alike =
            |known: &Notice| known.kind == notice.kind && known.variables == notice.variables;
        match groups.iter_mut().find(|(known, _)| is_alike(known)) {
            Some((_, count)) => *count += 1,
            None => groups.push((notice, 1)),
        }
    }
    groups.retain(|(notice, count)| {
        notice.kind == NoticeKind::StoppedEarly || 2 * count > fits.len()
    });
    let counted = |(notice, count): (&Notice, usize)| {
        let message = format!(
            "in {} of {} replicates, such as this: {notice}",
            count.min(fits.len()),
            fits.len()
        );
        Notice::new(notice.kind, &notice.variables, message)
    };
    groups.into_iter().map(counted).collect()
}

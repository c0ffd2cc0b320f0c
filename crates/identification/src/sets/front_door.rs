use causalkin_core::Result;
use causalkin_graph::kind::Oriented;
use causalkin_graph::{Edge, Graph, NodeSet};

use super::{Effect, subsets, survives};
use crate::Query;

/// The sets that meet Pearl's front-door criterion.
///
/// Such a set cuts every directed path from the treatments to the outcomes. No back door from the
/// treatments to it is open, and the treatments block all its back doors to the outcomes.
///
/// ```
/// # use causalkin_graph::Admg;
/// # use causalkin_identification::FrontDoor;
/// let graph: Admg = "pwm -> current -> heat, pwm <-> heat".parse()?;
/// let front_door = FrontDoor::new(&graph, ["pwm"], ["heat"])?;
/// assert_eq!(front_door.sets().collect::<Vec<_>>(), [["current"]]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct FrontDoor<'a, K: Oriented> {
    effect: Effect<'a, K>,
    /// The nodes without an open back door from the treatments.
    allowed: NodeSet,
}

impl<'a, K: Oriented> FrontDoor<'a, K> {
    /// The criterion for this effect.
    ///
    /// # Errors
    /// If a name is unknown, the sets overlap, or there is no outcome.
    pub fn new(
        graph: &'a Graph<K>,
        treatments: impl IntoIterator<Item = impl AsRef<str>>,
        outcomes: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let effect = Effect::new(graph, &Query::new(treatments, outcomes))?;
        let Effect { graph, x, .. } = &effect;
        let confounded = graph.connected(x.ones(), &graph.node_set([]), |edge| survives(x, edge));
        Ok(Self { allowed: effect.all_but(&confounded), effect })
    }

    /// Whether `set` meets the criterion.
    ///
    /// # Errors
    /// If a name is unknown, or is a treatment or an outcome.
    pub fn is_valid(&self, set: impl IntoIterator<Item = impl AsRef<str>>) -> Result<bool> {
        let set = self.effect.others(set, "a mediator")?;
        Ok(self.largest_between(&set, &set & &self.allowed).is_some())
    }

    /// Every front-door set, lazily and with polynomial delay. The first is minimal.
    pub fn sets(&self) -> impl Iterator<Item = Vec<&'a str>> {
        let narrow = |required: &NodeSet, allowed| self.largest_between(required, allowed);
        subsets(self.allowed.clone(), narrow).map(|set| self.effect.names(&set))
    }

    /// Dropping a node can only open more back doors, so what survives holds every valid subset.
    fn largest_between(&self, required: &NodeSet, mut set: NodeSet) -> Option<NodeSet> {
        let Effect { graph, x, y, .. } = &self.effect;
        loop {
            // Dropping more mends neither of these, and they are the quicker to check.
            let bypasses = |edge: Edge| edge.is_forward() && !set.contains(edge.to);
            if !required.is_subset(&set) || !graph.reach(x.ones(), bypasses).is_disjoint(y) {
                return None;
            }
            let confounded = graph.connected(y.ones(), x, |edge| survives(&set, edge));
            if confounded.is_disjoint(&set) {
                return Some(set);
            }
            set.difference_with(&confounded);
        }
    }
}

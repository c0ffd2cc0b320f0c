//! Sets of variables that an estimator can use: adjustment sets, front-door sets and instruments.

mod adjustment;
mod front_door;
mod instruments;
mod separators;
mod subsets;

pub use adjustment::Adjustment;
use causalkin_core::Result;
use causalkin_graph::kind::Oriented;
use causalkin_graph::{Edge, Graph, MixedGraph, NodeSet};
pub use front_door::FrontDoor;
pub use instruments::{Instrument, Instruments};
use subsets::subsets;

use crate::query::{OUTCOME, TREATMENT, nodes};
use crate::{IdentifyError, Query};

/// A graph with its treatments `x` and outcomes `y`.
#[derive(Debug, Clone)]
struct Effect<'a, K: Oriented> {
    named: &'a Graph<K>,
    graph: &'a MixedGraph,
    x: NodeSet,
    y: NodeSet,
}

impl<'a, K: Oriented> Effect<'a, K> {
    fn new(named: &'a Graph<K>, query: &Query) -> Result<Self> {
        let [x, y, _] = query.nodes_in(named)?.map(|nodes| named.mixed().node_set(nodes));
        Ok(Self { named, graph: named.mixed(), x, y })
    }

    /// The named nodes, which must be neither treatments nor outcomes.
    fn others(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        second: &'static str,
    ) -> Result<NodeSet> {
        let set = self.graph.node_set(nodes(self.named, names)?);
        for (taken, first) in [(&self.x, TREATMENT), (&self.y, OUTCOME)] {
            if let Some(node) = set.intersection(taken).next() {
                let name = self.named.nodes()[node].clone();
                return Err(IdentifyError::TwoRoles { name, first, second }.into());
            }
        }
        Ok(set)
    }

    /// The nodes that are neither treatments, outcomes nor `barred`.
    fn all_but(&self, barred: &NodeSet) -> NodeSet {
        self.graph.node_set((&(&self.x | &self.y) | barred).zeroes())
    }

    /// The nodes after the start of a directed path from `x` to `y` that does not meet `x` again.
    fn causal_nodes(&self) -> NodeSet {
        let avoids = |edge: Edge| !self.x.contains(edge.to);
        let below = self.graph.reach(self.x.ones(), |edge| edge.is_forward() && avoids(edge));
        &below & &self.graph.reach(self.y.ones(), |edge| edge.is_backward() && avoids(edge))
    }

    /// The graph without the first edges of those paths.
    fn back_door_graph(&self) -> MixedGraph {
        let causal = self.causal_nodes();
        let starts = |edge: Edge| leaves(&self.x, edge) && causal.contains(edge.to);
        self.graph.filter_edges(|edge| !starts(edge) && !starts(edge.reversed()))
    }

    fn names(&self, set: &NodeSet) -> Vec<&'a str> {
        self.named.names_of(set.ones())
    }
}

fn leaves(set: &NodeSet, edge: Edge) -> bool {
    edge.is_forward() && set.contains(edge.from)
}

/// Whether `edge`, seen from either end, remains once the directed edges out of `set` are cut.
fn survives(set: &NodeSet, edge: Edge) -> bool {
    !leaves(set, edge) && !leaves(set, edge.reversed())
}

fn without(set: &NodeSet, removed: &NodeSet) -> NodeSet {
    let mut rest = set.clone();
    rest.difference_with(removed);
    rest
}

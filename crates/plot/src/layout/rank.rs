//! Which column each node stands in.

use petgraph::algo::{has_path_connecting, toposort};
use petgraph::graphmap::DiGraphMap;

use super::Edge;

const ROUNDS: usize = 10;
/// An arrow may point backwards if that shortens the edges by more than this many ranks in total.
const BACKWARD_COST: usize = 4;

/// A rank for each node. The ends of an edge differ in rank, and most edges run to a higher one.
pub fn ranks(nodes: usize, edges: &[Edge]) -> Vec<usize> {
    let graph = without_cycles(edges);
    let order = toposort(&graph, None).unwrap_or_default();
    // Starting above zero leaves room to move left of the first rank.
    let mut ranks = vec![ROUNDS; nodes];
    for &node in &order {
        for effect in graph.neighbors(node) {
            ranks[effect] = ranks[effect].max(ranks[node] + 1);
        }
    }
    for _ in 0..ROUNDS {
        for &node in order.iter().rev() {
            ranks[node] = best_rank(node, edges, &ranks, &order);
        }
    }
    ranks
}

/// Adds the edges in turn, directed ones first, and reverses each that would close a cycle.
fn without_cycles(edges: &[Edge]) -> DiGraphMap<usize, ()> {
    let mut graph = DiGraphMap::new();
    let (directed, free): (Vec<&Edge>, _) = edges.iter().partition(|edge| edge.directed);
    for edge in directed.into_iter().chain(free) {
        let (source, target) = (graph.add_node(edge.source), graph.add_node(edge.target));
        if has_path_connecting(&graph, target, source, None) {
            graph.add_edge(target, source, ());
        } else {
            graph.add_edge(source, target, ());
        }
    }
    graph
}

/// The rank at which the node's edges cost least, then the least crowded, then the nearest.
fn best_rank(node: usize, edges: &[Edge], ranks: &[usize], nodes: &[usize]) -> usize {
    let own: Vec<_> =
        edges.iter().filter(|edge| edge.source == node || edge.target == node).collect();
    let total = |rank: usize| {
        let rank_of = |end: usize| if end == node { rank } else { ranks[end] };
        let costs = own.iter().map(|edge| cost(edge, rank_of(edge.source), rank_of(edge.target)));
        let crowd = nodes.iter().filter(|&&other| other != node && ranks[other] == rank).count();
        Some((costs.sum::<Option<usize>>()?, crowd, rank.abs_diff(ranks[node]), rank))
    };
    let near = own.iter().flat_map(|edge| [ranks[edge.source], ranks[edge.target]]);
    let choices = near.flat_map(|rank| [rank.saturating_sub(1), rank, rank + 1]);
    choices.filter_map(total).min().map_or(ranks[node], |(.., rank)| rank)
}

/// `None` if both ends are in one rank.
fn cost(edge: &Edge, from: usize, to: usize) -> Option<usize> {
    let backward = if edge.directed && to < from { BACKWARD_COST } else { 0 };
    (from != to).then(|| from.abs_diff(to) + backward)
}

//! The paths that FCI looks along.

use causalkin_graph::{End, MixedGraph, NodeSet};
use hashbrown::HashSet;

use crate::tables::constraint::colliders::Triples;

type Step = (usize, usize);

/// The steps of the walks that start with one of `first` and never turn straight back, where
/// `passes(a, b, c)` allows each `a`, `b`, `c` in a row.
fn steps(
    graph: &MixedGraph,
    first: impl IntoIterator<Item = Step>,
    passes: impl Fn(usize, usize, usize) -> bool,
) -> HashSet<Step> {
    let mut waiting: Vec<_> = first.into_iter().collect();
    let mut taken: HashSet<_> = waiting.iter().copied().collect();
    while let Some((a, b)) = waiting.pop() {
        let onward = graph.neighbours(b).iter().filter(|&&c| c != a && passes(a, b, c));
        waiting.extend(onward.map(|&c| (b, c)).filter(|&step| taken.insert(step)));
    }
    taken
}

/// The nodes that [`steps`] lead to.
fn reach(
    graph: &MixedGraph,
    first: impl IntoIterator<Item = Step>,
    passes: impl Fn(usize, usize, usize) -> bool,
) -> NodeSet {
    graph.node_set(steps(graph, first, passes).into_iter().map(|(_, node)| node))
}

fn steps_from(graph: &MixedGraph, node: usize) -> impl Iterator<Item = Step> {
    graph.neighbours(node).iter().map(move |&next| (node, next))
}

/// Possible-D-Sep of each end of an edge, in order, with the other end.
///
/// These are the nodes that an end reaches through possible colliders, each of which may be an
/// ancestor of one of the ends.
pub(super) fn possible_d_sep(
    skeleton: &MixedGraph,
    triples: &Triples,
    ends: [usize; 2],
) -> [Vec<usize>; 2] {
    let may_pass = |a, b, c| a != c && !triples.collides(a, b, c);
    let backwards =
        steps(skeleton, ends.into_iter().flat_map(|end| steps_from(skeleton, end)), |a, b, c| {
            !ends.contains(&b) && may_pass(a, b, c)
        });
    let passes = |a, b, c| {
        let leads_to_an_end = |&next: &usize| {
            backwards.contains(&(next, b)) && may_pass(a, b, next) && may_pass(c, b, next)
        };
        !ends.contains(&b)
            && !ends.contains(&c)
            && (skeleton.adjacent(a, c) || triples.may_collide(a, b, c))
            && skeleton.neighbours(b).iter().any(leads_to_an_end)
    };
    ends.map(|end| reach(skeleton, steps_from(skeleton, end), passes).ones().collect())
}

/// The nodes that `node` may have a false edge with, although no set of neighbours separates them.
///
/// Such an edge `node - b` needs `p -> node <-> u <-* w` and a directed path from `u` to `b`, and the
/// same from the side of `b`. Otherwise the neighbours of one end would hold its whole D-Sep set.
pub(super) fn possible_strangers(skeleton: &MixedGraph, triples: &Triples, node: usize) -> NodeSet {
    let may_meet = |a, b, c| a != c && (skeleton.adjacent(a, c) || triples.may_collide(a, b, c));
    let may_pass = |a, b, c| a != c && c != node && !triples.collides(a, b, c);
    let mut first = Vec::new();
    for &u in skeleton.neighbours(node) {
        if skeleton.neighbours(node).iter().any(|&p| may_meet(p, node, u)) {
            let others = skeleton.neighbours(u);
            let leads_on = |&&next: &&usize| {
                may_pass(node, u, next)
                    && others.iter().any(|&w| may_meet(node, u, w) && may_pass(w, u, next))
            };
            first.extend(others.iter().filter(leads_on).map(|&next| (u, next)));
        }
    }
    reach(skeleton, first, may_pass)
}

/// Whether the edge could be `from -> to`.
pub(super) fn may_lead(graph: &MixedGraph, from: usize, to: usize) -> bool {
    graph.edge(from, to).is_some_and(|edge| edge.near != End::Arrow && edge.far != End::Tail)
}

/// What `from` causes if it causes its neighbour `next`: the nodes on the uncovered, potentially
/// directed paths that start so.
pub(super) fn forced_effects(
    graph: &MixedGraph,
    triples: &Triples,
    from: usize,
    next: usize,
) -> NodeSet {
    reach(graph, [(from, next)], |a, b, c| {
        may_lead(graph, b, c) && !graph.adjacent(a, c) && !triples.may_collide(a, b, c)
    })
}

/// The far end `v` of a shortest discriminating path `v … b, a, c`.
pub(super) fn discriminating_end(graph: &MixedGraph, [b, a, c]: [usize; 3]) -> Option<usize> {
    let (mut colliders, mut next) = (vec![b], 0);
    while let Some(&collider) = colliders.get(next) {
        for edge in graph.edges_at(collider).filter(|edge| edge.near == End::Arrow) {
            if edge.to == a || edge.to == c || colliders.contains(&edge.to) {
                continue;
            }
            if !graph.adjacent(edge.to, c) {
                return Some(edge.to);
            }
            if edge.far == End::Arrow && graph.is_directed(edge.to, c) {
                colliders.push(edge.to);
            }
        }
        next += 1;
    }
    None
}

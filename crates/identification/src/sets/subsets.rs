//! Lists the sets that meet a criterion, given a test of whether any lies between two bounds.

use causalkin_graph::NodeSet;

/// Every good subset of `allowed`, with a delay of a few calls of `narrow` for each node.
///
/// `narrow(required, allowed)` is `None` if no good set lies between the two, and otherwise
/// `allowed` less any nodes that it can rule out. Nodes are left out before they are put in, lowest
/// first, so the first set has no good proper subset. Finding it takes a number of calls that is
/// logarithmic in the nodes for each of its members.
pub(super) fn subsets(
    allowed: NodeSet,
    narrow: impl Fn(&NodeSet, NodeSet) -> Option<NodeSet>,
) -> impl Iterator<Item = NodeSet> {
    let whole = narrow(&NodeSet::with_capacity(allowed.len()), allowed);
    let mut last: Option<NodeSet> = None;
    let next = move || {
        let whole = whole.as_ref()?;
        let (required, allowed) = match last.take() {
            None => (NodeSet::with_capacity(whole.len()), whole.clone()),
            Some(last) => bounds_after(last, whole, &narrow)?,
        };
        last = Some(first_between(required, allowed, &narrow));
        last.clone()
    };
    std::iter::from_fn(next).fuse()
}

/// The first good set between bounds that hold one. It leaves out runs of nodes, which grow while
/// that succeeds and shrink until they show a node that must stay.
fn first_between(
    mut required: NodeSet,
    mut allowed: NodeSet,
    narrow: impl Fn(&NodeSet, NodeSet) -> Option<NodeSet>,
) -> NodeSet {
    let (mut length, mut is_closing_in) = (1, false);
    loop {
        let run: Vec<_> = allowed.difference(&required).take(length).collect();
        if run.is_empty() {
            return required;
        }
        let mut rest = allowed.clone();
        run.iter().for_each(|&node| rest.remove(node));
        match (narrow(&required, rest), &run[..]) {
            (Some(rest), _) if is_closing_in => (allowed, length) = (rest, run.len().div_ceil(2)),
            (Some(rest), _) => (allowed, length) = (rest, 2 * run.len()),
            (None, &[needed]) => {
                required.insert(needed);
                is_closing_in = false;
            }
            (None, _) => (length, is_closing_in) = (run.len().div_ceil(2), true),
        }
    }
}

/// Bounds on the good set that follows `set`. It takes in the highest node of `whole` that it can,
/// and is the same below that.
fn bounds_after(
    mut set: NodeSet,
    whole: &NodeSet,
    narrow: impl Fn(&NodeSet, NodeSet) -> Option<NodeSet>,
) -> Option<(NodeSet, NodeSet)> {
    let mut allowed = set.clone();
    for node in whole.ones().rev() {
        allowed.insert(node);
        if !set.put(node)
            && let Some(allowed) = narrow(&set, allowed.clone())
        {
            return Some((set, allowed));
        }
        set.remove(node);
    }
    None
}

//! FCI: PC's search, a second one among more distant nodes, and the rules for a PAG.

mod paths;
mod rules;

use causalkin_core::{Notice, NoticeKind, Result, Stage, Table};
use causalkin_graph::{End, MixedGraph, kind};

use super::colliders::Triples;
use super::search::{Search, search_setters};
use super::skeleton::Skeleton;
use super::thinning::Pools;
use crate::TableModel;
use crate::method::discovery;

/// FCI: finds what the independences in a table say about its graph when causes may be hidden.
///
/// After the search of [`Pc`](crate::Pc), it tests doubtful edges given subsets of Possible-D-Sep,
/// and then applies the complete rules of Zhang (2008), Artificial Intelligence 172, for data
/// without selection bias. The result is a [`Pag`](causalkin_graph::Pag). An arrowhead says that
/// its node does not cause the other, and so does a forbidden edge. Gaps and deadlines are handled
/// as in `Pc`.
///
/// ```
/// # use causalkin_core::{Table, random_stream};
/// # use causalkin_discovery::Fci;
/// # use rand::RngExt;
/// # let mut random = random_stream(2, 0);
/// # let mut plus_noise = |causes: &[&Vec<f64>]| -> Vec<f64> {
/// #     let sum = |row: usize| causes.iter().map(|cause| cause[row]).sum::<f64>();
/// #     (0..800).map(|row| sum(row) + random.random_range(-1.0..1.0)).collect()
/// # };
/// let [speed, load, floor] = [(); 3].map(|()| plus_noise(&[]));
/// let (slip, noise) = (plus_noise(&[&speed, &floor]), plus_noise(&[&load, &floor]));
/// let runs = Table::from_columns([("speed", speed), ("slip", slip), ("noise", noise), ("load", load)])?;
///
/// let model = Fci::new().fit(&runs)?;
/// assert_eq!(model.pag(), Some(&"speed o-> slip, slip <-> noise, load o-> noise".parse()?));
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Fci {
    search: Search,
}

discovery!(Fci, search.settings);

impl Fci {
    search_setters!();

    /// Finds the edges between the columns of `table`.
    ///
    /// # Errors
    /// As [`Pc::fit`](crate::Pc::fit).
    pub fn fit(&self, table: &Table) -> Result<TableModel> {
        let rule = self.search.collider_rule;
        self.search.fit::<kind::Ancestral>(table, |skeleton| {
            let mut triples = Triples::judge(skeleton, rule)?;
            if let Some(first) = triples.as_ref().filter(|_| !skeleton.stopped) {
                let edges = skeleton.graph.edges().count();
                thin_by_possible_d_sep(skeleton, first)?;
                if skeleton.graph.edges().count() < edges {
                    triples = Triples::judge(skeleton, rule)?;
                }
            }
            let mut graph = marked_by_knowledge(skeleton);
            if let Some(triples) = triples {
                rules::apply(&mut graph, skeleton, &triples)?;
            }
            Ok(graph)
        })
    }
}

/// Hidden causes account for few false edges. Losing many shows that sets hide true ones by chance,
/// and then the graph from before is the better answer.
fn thin_or_undo(skeleton: &mut Skeleton, pools: &Pools) -> Result<()> {
    let (before, edges) = (skeleton.graph.clone(), skeleton.graph.edges().count());
    let fewest = edges.saturating_sub((edges / 4).max(3));
    skeleton.thin(Some(pools), fewest)?;
    if skeleton.graph.edges().count() < fewest {
        skeleton.graph = before;
        let message = "distant conditions would remove over a quarter of the edges, so the graph is \
                       likely too dense for these rows; only neighbours served as conditions";
        skeleton.notices.push(Notice::general(NoticeKind::Assumption, message));
    }
    Ok(())
}

/// Only edges that may be false are tested again. Among the countless subsets for any other edge,
/// some would hide it by chance.
fn thin_by_possible_d_sep(skeleton: &mut Skeleton, triples: &Triples) -> Result<()> {
    let steps = (skeleton.graph.edges().count() as u64).pow(2) / 16;
    let loss = "edges remain that more distant conditions might remove";
    let strangers = skeleton.for_each_node(Stage::Skeleton, steps, loss, |own, node| {
        Ok(paths::possible_strangers(&own.graph, triples, node))
    })?;
    let Some(strangers): Option<Vec<_>> = strangers.into_iter().collect() else { return Ok(()) };
    let pools = skeleton.for_each_node(Stage::Skeleton, steps, loss, |own, a| {
        let may_be_false =
            |&&b: &&usize| b > a && strangers[a].contains(b) && strangers[b].contains(a);
        let with_pools = |&b: &usize| {
            [[a, b], [b, a]].into_iter().zip(paths::possible_d_sep(&own.graph, triples, [a, b]))
        };
        let doubtful = own.graph.neighbours(a).iter().filter(may_be_false);
        Ok(doubtful.flat_map(with_pools).collect::<Vec<_>>())
    })?;
    thin_or_undo(skeleton, &pools.into_iter().flatten().flatten().collect())
}

/// The skeleton with circles at all ends of which the user has said nothing.
fn marked_by_knowledge(skeleton: &Skeleton) -> MixedGraph {
    let (mut graph, constraints) = (skeleton.graph.clone(), &skeleton.problem.constraints);
    let end = |own, other| if constraints.forbids(own, other) { End::Arrow } else { End::Circle };
    for edge in skeleton.graph.edges() {
        graph.set_edge(edge.from, edge.to, end(edge.from, edge.to), end(edge.to, edge.from));
    }
    constraints.required().for_each(|(source, target)| graph.orient(source, target));
    graph
}

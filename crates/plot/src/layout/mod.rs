//! Left-to-right layered layout, in Sugiyama's steps: rank, order, place, route.
//!
//! Boxes stand in the even columns and labels in the odd ones. An edge has a slot in each column
//! that it passes and bends only between columns, so it never crosses a box or a label.
//!
//! layout-rs is not used: it checks its input and its own result with assertions, which panic, and
//! its SVG writer passes on control characters.

mod layers;
mod order;
mod place;
mod rank;
mod route;

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use crate::geometry::{Point, Rect, Size, flow, largest};
use layers::Layers;

const PART_GAP: f64 = 32.0;

/// An edge between two different nodes.
#[derive(Debug, Clone, Copy)]
pub struct Edge {
    pub source: usize,
    pub target: usize,
    pub directed: bool,
    pub label: Size,
}

#[derive(Debug)]
pub struct Route {
    /// From the source's side to the target's. The edge is level at each.
    pub points: Vec<Point>,
    /// The middle of the label, on the edge.
    pub label: Point,
}

#[derive(Debug, Default)]
pub struct Layout {
    /// The nodes that have an edge, by index. A box may be larger than was asked for.
    pub boxes: BTreeMap<usize, Rect>,
    /// The edges, by index.
    pub routes: BTreeMap<usize, Route>,
}

impl Layout {
    /// Lays out each connected part by itself, and packs the parts from `origin`, tallest first.
    /// Where edges form a cycle, a later one points backwards.
    pub fn new(nodes: &[Size], edges: &[Edge], origin: Point) -> Self {
        let ranks = rank::ranks(nodes.len(), edges);
        let arrange = |part: Vec<usize>| {
            let mut layers =
                Layers::new(nodes, &ranks, part.into_iter().map(|index| (index, edges[index])));
            order::untangle(&mut layers);
            place::straighten(&mut layers);
            (route::size(&layers), layers)
        };
        let mut parts: Vec<_> = connected_parts(nodes.len(), edges).map(arrange).collect();
        parts.sort_by(|(a, _), (b, _)| b.height.total_cmp(&a.height));

        let sizes = parts.iter().map(|part| part.0);
        let area: f64 = sizes.clone().map(|size| size.width * (size.height + PART_GAP)).sum();
        let width = largest(sizes.clone().map(|size| size.width)).max((2.0 * area).sqrt());
        let mut layout = Self::default();
        for ((_, layers), rect) in parts.iter().zip(flow(sizes, origin, width, PART_GAP)) {
            route::add_to(&mut layout, layers, rect.corner);
        }
        layout
    }
}

/// The indices of the edges in each connected part.
fn connected_parts(nodes: usize, edges: &[Edge]) -> impl Iterator<Item = Vec<usize>> {
    let mut sets = UnionFind::new(nodes);
    for edge in edges {
        sets.union(edge.source, edge.target);
    }
    let mut parts: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (index, edge) in edges.iter().enumerate() {
        parts.entry(sets.find(edge.source)).or_default().push(index);
    }
    parts.into_values()
}

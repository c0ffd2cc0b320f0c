//! A connected graph as columns of slots, in which only neighbouring columns are joined.

use std::collections::BTreeMap;

use super::Edge;
use crate::geometry::Size;

pub const LEFT: usize = 0;
pub const RIGHT: usize = 1;
/// Edges meet a box at least this far apart, which leaves room for their heads.
const PORT_GAP: f64 = 15.0;
/// They spread over at least the height of a label and its gap, so that two can run level.
const PORT_SPREAD: f64 = 50.0;

/// A box, a label, or a bare edge on its way through a column.
#[derive(Debug)]
pub struct Slot {
    pub column: usize,
    pub size: Size,
    /// The slots that it is joined to, on the left and on the right.
    pub sides: [Vec<usize>; 2],
    /// The height of its middle.
    pub y: f64,
}

/// The slots of one edge.
#[derive(Debug)]
pub struct Chain {
    pub edge: usize,
    /// From the source's box to the target's.
    pub slots: Vec<usize>,
    pub label: usize,
}

#[derive(Debug, Default)]
pub struct Layers {
    pub slots: Vec<Slot>,
    /// The slots of each column, from the top.
    pub columns: Vec<Vec<usize>>,
    /// Each node's slot.
    pub boxes: BTreeMap<usize, usize>,
    pub chains: Vec<Chain>,
}

impl Layers {
    pub fn new(
        nodes: &[Size],
        ranks: &[usize],
        edges: impl Iterator<Item = (usize, Edge)>,
    ) -> Self {
        let edges: Vec<_> = edges.collect();
        let ends = edges.iter().flat_map(|(_, edge)| [edge.source, edge.target]);
        let first = ends.clone().map(|node| ranks[node]).min().unwrap_or(0);
        let mut layers = Self::default();
        for node in ends {
            if !layers.boxes.contains_key(&node) {
                let slot = layers.add_slot(2 * (ranks[node] - first), nodes[node]);
                layers.boxes.insert(node, slot);
            }
        }
        edges.iter().for_each(|&(index, edge)| layers.add_chain(index, edge));
        for slot in &mut layers.slots {
            let ports = slot.sides[LEFT].len().max(slot.sides[RIGHT].len());
            if ports > 1 {
                slot.size.height = slot.size.height.max(spread(ports) + 1.5 * PORT_GAP);
            }
        }
        layers
    }

    /// How far below the middle of `slot` its edge to the neighbouring slot `other` leaves it.
    pub fn port(&self, slot: usize, other: usize) -> f64 {
        let on_right = self.slots[other].column > self.slots[slot].column;
        let side = &self.slots[slot].sides[if on_right { RIGHT } else { LEFT }];
        let index = side.iter().position(|&joined| joined == other).unwrap_or(0);
        match side.len() {
            0 | 1 => 0.0,
            ports => (index as f64 / (ports - 1) as f64 - 0.5) * spread(ports),
        }
    }

    /// The height at which the edge to `other` leaves `slot`.
    pub fn exit(&self, slot: usize, other: usize) -> f64 {
        self.slots[slot].y + self.port(slot, other)
    }

    fn add_slot(&mut self, column: usize, size: Size) -> usize {
        self.columns.resize(self.columns.len().max(column + 1), Vec::new());
        self.columns[column].push(self.slots.len());
        self.slots.push(Slot { column, size, sides: Default::default(), y: 0.0 });
        self.slots.len() - 1
    }

    fn add_chain(&mut self, index: usize, edge: Edge) {
        let mut ends = [self.boxes[&edge.source], self.boxes[&edge.target]];
        let backward = self.slots[ends[LEFT]].column > self.slots[ends[RIGHT]].column;
        ends.sort_by_key(|&slot| self.slots[slot].column);
        let between = self.slots[ends[LEFT]].column + 1..self.slots[ends[RIGHT]].column;
        let mut slots = vec![ends[LEFT]];
        slots.extend(between.map(|column| self.add_slot(column, Size::default())));
        slots.push(ends[RIGHT]);
        for (&left, &right) in slots.iter().zip(&slots[1..]) {
            self.slots[left].sides[RIGHT].push(right);
            self.slots[right].sides[LEFT].push(left);
        }
        if backward {
            slots.reverse();
        }
        // Next to the target, so that a variable's causes read as a list.
        let label = slots[slots.len() - 2];
        self.slots[label].size = edge.label;
        self.chains.push(Chain { edge: index, slots, label });
    }
}

/// The distance from the first to the last of two or more edges on one side of a box.
fn spread(ports: usize) -> f64 {
    PORT_SPREAD.max((ports - 1) as f64 * PORT_GAP)
}

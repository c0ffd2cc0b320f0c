//! The columns' widths, and from them the final boxes and lines.

use super::layers::{Chain, Layers, RIGHT};
use super::{Layout, Route};
use crate::geometry::{Point, Rect, Size, largest};

/// An edge runs level for this long next to a column of boxes, to carry its head.
const STUB: f64 = 14.0;

pub fn size(layers: &Layers) -> Size {
    Size {
        width: spans(layers, 0.0).last().map_or(0.0, |span| span[RIGHT]),
        height: largest(layers.slots.iter().map(|slot| slot.y + slot.size.height / 2.0)),
    }
}

/// Adds the boxes and edges of `layers` to `layout`, with their top left corner at `origin`.
pub fn add_to(layout: &mut Layout, layers: &Layers, origin: Point) {
    let spans = spans(layers, origin.x);
    for (&node, &slot) in &layers.boxes {
        let slot = &layers.slots[slot];
        let ([left, right], height) = (spans[slot.column], slot.size.height);
        let top = origin.y + slot.y - height / 2.0;
        layout.boxes.insert(node, Rect::new(left, top, right - left, height));
    }
    for chain in &layers.chains {
        layout.routes.insert(chain.edge, route(layers, chain, &spans, origin.y));
    }
}

/// The left and right edge of each column. The gap after it widens with its steepest edge.
fn spans(layers: &Layers, mut left: f64) -> Vec<[f64; 2]> {
    let span = |column: &Vec<usize>| {
        let right = left + largest(column.iter().map(|&slot| layers.slots[slot].size.width));
        let rises = column.iter().flat_map(|&slot| {
            let rise = move |&other| (layers.exit(slot, other) - layers.exit(other, slot)).abs();
            layers.slots[slot].sides[RIGHT].iter().map(rise)
        });
        let gap = STUB + (22.0 + 0.25 * largest(rises)).min(160.0);
        [std::mem::replace(&mut left, right + gap), right]
    };
    layers.columns.iter().map(span).collect()
}

fn route(layers: &Layers, chain: &Chain, spans: &[[f64; 2]], top: f64) -> Route {
    // The side of `slot` that faces `other`, and the end of its stub if it has one.
    let exit = |slot: usize, other: usize| {
        let column = layers.slots[slot].column;
        let [left, right] = spans[column];
        let (x, stub) =
            if layers.slots[other].column > column { (right, STUB) } else { (left, -STUB) };
        let side = Point { x, y: top + layers.exit(slot, other) };
        std::iter::once(side).chain(column.is_multiple_of(2).then_some(side.shifted(stub, 0.0)))
    };
    let hops = chain.slots.iter().zip(&chain.slots[1..]);
    let points = hops.flat_map(|(&from, &to)| exit(from, to).chain(exit(to, from).rev())).collect();
    let label = &layers.slots[chain.label];
    let [left, right] = spans[label.column];
    Route { points, label: Point { x: (left + right) / 2.0, y: top + label.y } }
}

//! The height of each slot, chosen for level edges.

use super::layers::Layers;

const SLOT_GAP: f64 = 14.0;
/// Each stage is a number of sweeps and the rise, in pixels, below which an edge pulls like a spring.
/// A steeper edge pulls with a fixed force, so the later stages trade many small bends for few large.
const STAGES: [(usize, f64); 4] = [(80, 1000.0), (40, 10.0), (40, 1.0), (20, 0.05)];
const LEVELLING_ROUNDS: usize = 4;

/// A neighbour, and how far below it a slot must be for their edge to be level.
type Tie = (usize, f64);

/// Sets each slot's height, keeping the columns' order, with the top of the drawing at zero.
pub fn straighten(layers: &mut Layers) {
    let ties: Vec<_> = (0..layers.slots.len()).map(|slot| ties(layers, slot)).collect();
    let count = layers.columns.len();
    for (sweeps, softness) in STAGES {
        for sweep in 0..sweeps {
            for step in 0..count {
                let column = if sweep % 2 == 0 { step } else { count - 1 - step };
                settle(layers, column, &ties, softness);
            }
        }
    }
    for chain in (0..layers.chains.len()).cycle().take(LEVELLING_ROUNDS * layers.chains.len()) {
        level(layers, &layers.chains[chain].slots.clone());
    }
    let tops = layers.slots.iter().map(|slot| slot.y - slot.size.height / 2.0);
    let top = tops.fold(f64::INFINITY, f64::min);
    layers.slots.iter_mut().for_each(|slot| slot.y -= top);
}

fn ties(layers: &Layers, slot: usize) -> Vec<Tie> {
    let joined = layers.slots[slot].sides.iter().flatten();
    joined.map(|&other| (other, layers.port(other, slot) - layers.port(slot, other))).collect()
}

/// A run of slots that touch, and so move as one.
struct Run {
    slots: usize,
    weight: f64,
    /// The weighted sum of the shifts that its edges ask for.
    pull: f64,
}

impl Run {
    fn shift(&self) -> f64 {
        self.pull / self.weight
    }
}

/// Moves one column's slots as near to their neighbours as they can go without overlapping. This is
/// isotonic regression of their shifts from a tight stack, by pooling adjacent violators.
fn settle(layers: &mut Layers, column: usize, ties: &[Vec<Tie>], softness: f64) {
    let stacked = stack(layers, column);
    let mut runs: Vec<Run> = Vec::new();
    for &(slot, base) in &stacked {
        let mut run = Run { slots: 1, weight: 0.0, pull: 0.0 };
        for &(other, offset) in &ties[slot] {
            let level = layers.slots[other].y + offset;
            let weight = 1.0 / (level - layers.slots[slot].y).abs().max(softness);
            run.weight += weight;
            run.pull += weight * (level - base);
        }
        while let Some(above) = runs.pop_if(|above| above.shift() > run.shift()) {
            run.slots += above.slots;
            run.weight += above.weight;
            run.pull += above.pull;
        }
        runs.push(run);
    }
    let shifts = runs.iter().flat_map(|run| std::iter::repeat_n(run.shift(), run.slots));
    for ((slot, base), shift) in stacked.into_iter().zip(shifts) {
        layers.slots[slot].y = base + shift;
    }
}

/// Each slot of a column with the height of its middle, if all were packed from zero.
fn stack(layers: &Layers, column: usize) -> Vec<(usize, f64)> {
    let mut top = 0.0;
    let place = |&slot: &usize| {
        let height = layers.slots[slot].size.height + SLOT_GAP;
        top += height;
        (slot, top - height / 2.0)
    };
    layers.columns[column].iter().map(place).collect()
}

/// Takes the small steps out of an edge: each longest stretch that has room to be level becomes so.
fn level(layers: &mut Layers, chain: &[usize]) {
    let mut start = 1;
    while start + 1 < chain.len() {
        let (mut end, mut shared) = (start + 1, room(layers, chain[start]));
        while end + 1 < chain.len() {
            let [top, bottom] = room(layers, chain[end]);
            if top > shared[1] || bottom < shared[0] {
                break;
            }
            (end, shared) = (end + 1, [top.max(shared[0]), bottom.min(shared[1])]);
        }
        let wishes =
            [layers.exit(chain[end], chain[end - 1]), layers.exit(chain[start - 1], chain[start])];
        let nearest = |wish: f64| wish.max(shared[0]).min(shared[1]);
        let granted = wishes.into_iter().find(|&wish| nearest(wish) == wish);
        let y = nearest(granted.unwrap_or(layers.slots[chain[start]].y));
        chain[start..end].iter().for_each(|&slot| layers.slots[slot].y = y);
        start = end;
    }
}

/// The least and the greatest height that a slot can take between its column's other slots, if it
/// gives up some of the gap.
fn room(layers: &Layers, slot: usize) -> [f64; 2] {
    let own = &layers.slots[slot];
    let column = &layers.columns[own.column];
    let row = column.iter().position(|&other| other == slot).unwrap_or(0);
    let limit = |other: &usize, down: f64| {
        let other = &layers.slots[*other];
        other.y + down * ((other.size.height + own.size.height) / 2.0 + 0.7 * SLOT_GAP)
    };
    [
        column[..row].last().map_or(f64::NEG_INFINITY, |above| limit(above, 1.0)),
        column.get(row + 1).map_or(f64::INFINITY, |below| limit(below, -1.0)),
    ]
}

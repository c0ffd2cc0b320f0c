//! The state of Dijkstra's search for the cheapest way to place one more unit.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A source moves units from one sink to another. `None` stands for having no partner.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub source: usize,
    pub from: Option<usize>,
    pub to: Option<usize>,
}

/// Where the search may go on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lead {
    /// A sink that is full.
    Sink(usize),
    /// The sinks that this source has not listed.
    Unlisted(usize),
}

/// A source that was met: the sink that it would leave, and the cost so far.
type Entry = (Option<usize>, f64);

#[derive(Clone, Copy)]
struct Way {
    cost: f64,
    source: usize,
    is_closed: bool,
}

const NO_WAY: Way = Way { cost: f64::INFINITY, source: 0, is_closed: false };

/// It serves one search after another, each at the cost of what it touches.
pub(super) struct Frontier {
    /// Each with the bits of its least cost, which sort as the costs do.
    leads: BinaryHeap<Reverse<(u64, Lead)>>,
    entries: Vec<Option<Entry>>,
    /// For each sink, the cheapest way there so far.
    ways: Vec<Way>,
    met_sources: Vec<usize>,
    met_sinks: Vec<usize>,
    /// The cheapest way so far to a sink with room, or to going without a partner.
    end: (Way, Option<usize>),
}

impl Frontier {
    pub fn new(sources: usize, sinks: usize) -> Self {
        let (leads, met_sources, met_sinks) = Default::default();
        let (entries, ways) = (vec![None; sources], vec![NO_WAY; sinks]);
        Self { leads, entries, ways, met_sources, met_sinks, end: (NO_WAY, None) }
    }

    /// Meets `source`, unless it was met before.
    pub fn enter(&mut self, source: usize, from: Option<usize>, base: f64) -> bool {
        let is_new = self.entries[source].is_none();
        if is_new {
            self.entries[source] = Some((from, base));
            self.met_sources.push(source);
        }
        is_new
    }

    /// What a move of `source` must cost less than, to be of any use.
    #[inline]
    pub fn allowance(&self, source: usize) -> f64 {
        self.end.0.cost - self.base(source)
    }

    pub fn offer_end(&mut self, source: usize, sink: Option<usize>, cost: f64) {
        let way = self.way(source, cost);
        if way.cost < self.end.0.cost {
            self.end = (way, sink);
        }
    }

    pub fn offer_sink(&mut self, source: usize, sink: usize, cost: f64) {
        let (way, known) = (self.way(source, cost), self.ways[sink]);
        if way.cost < known.cost && !known.is_closed {
            self.met_sinks.extend((known.cost == NO_WAY.cost).then_some(sink));
            self.ways[sink] = way;
            self.push(way.cost, Lead::Sink(sink));
        }
    }

    pub fn offer_unlisted(&mut self, source: usize, bound: f64) {
        self.push(self.way(source, bound).cost, Lead::Unlisted(source));
    }

    /// The cheapest lead, unless the end is no dearer.
    pub fn next_lead(&mut self) -> Option<Lead> {
        let leads = std::iter::from_fn(|| self.leads.pop());
        leads
            .map_while(|Reverse((cost, lead))| {
                (f64::from_bits(cost) < self.end.0.cost).then_some(lead)
            })
            .find(|lead| !matches!(*lead, Lead::Sink(sink) if self.ways[sink].is_closed))
    }

    /// Settles the way to `sink`, and returns its cost.
    pub fn close(&mut self, sink: usize) -> f64 {
        self.ways[sink].is_closed = true;
        self.ways[sink].cost
    }

    /// The moves from the end back to the start. It raises the `prices` so that they are among the
    /// cheapest, and is then ready for the next search.
    pub fn finish(&mut self, prices: &mut [f64]) -> Vec<Move> {
        let (last, end) = std::mem::replace(&mut self.end, (NO_WAY, None));
        let step =
            |source: usize, to| Move { source, from: self.entries[source].and_then(|it| it.0), to };
        let before = |later: &Move| Some(step(self.ways[later.from?].source, later.from));
        let path = std::iter::successors(Some(step(last.source, end)), before).collect();
        for sink in self.met_sinks.drain(..) {
            let way = std::mem::replace(&mut self.ways[sink], NO_WAY);
            prices[sink] += (last.cost - way.cost).max(0.0);
        }
        self.met_sources.drain(..).for_each(|source| self.entries[source] = None);
        self.leads.clear();
        path
    }

    #[inline]
    fn base(&self, source: usize) -> f64 {
        self.entries[source].map_or(0.0, |(_, base)| base)
    }

    fn way(&self, source: usize, cost: f64) -> Way {
        Way { cost: self.base(source) + cost, source, is_closed: false }
    }

    fn push(&mut self, cost: f64, lead: Lead) {
        // Adding 0 turns -0 into 0.
        self.leads.push(Reverse(((cost.max(0.0) + 0.0).to_bits(), lead)));
    }
}

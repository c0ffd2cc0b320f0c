//! Optimal pairs in several dimensions, by shortest augmenting paths between sites.
//!
//! A source remembers its few cheapest sinks, and the least that any other costs. Prices only rise,
//! so that bound stays true, and the others are looked up only when a path may cost more than it.

use causalkin_core::{Neighbours, Result, Run};

use super::frontier::{Frontier, Lead, Move};
use super::sites::Sites;
use super::space::Space;
use crate::EffectError;

const MOST_CANDIDATES: usize = 100_000_000;
/// The number of sinks that a source remembers.
const SHORTLISTED: usize = 16;

/// The pairs of units with the least sum of distances, where a unit of `sources` without a partner
/// counts as the reach of `space`. `sinks` has at least as many units.
pub(super) fn optimal_pairs(
    space: &Space,
    sources: &Sites,
    sinks: &Sites,
    run: &Run,
) -> Result<Vec<[usize; 2]>> {
    if sources.count().saturating_mul(sinks.count()) > MOST_CANDIDATES {
        let limit = "100 million candidates for optimal pairs, which greedy pairs and pairs on the \
                     propensity score are free of";
        let (rows, columns) = (sources.items.len() + sinks.items.len(), space.axes.len());
        return Err(EffectError::TooLarge { rows, columns, limit }.into());
    }
    let mut plan = Plan::new(space, sources, sinks)?;
    let mut frontier = Frontier::new(sources.count(), sinks.count());
    for (source, units) in sources.iter().enumerate() {
        let mut waiting = units.len();
        while waiting > 0 {
            plan.search(source, &mut frontier, run)?;
            let path = frontier.finish(&mut plan.prices);
            waiting -= plan.send(&path, waiting);
        }
    }
    let (mut unpaired, mut pairs): (Vec<_>, _) =
        (sources.iter().map(<[_]>::iter).collect(), vec![]);
    for (&site, flows) in plan.tree.rows().iter().zip(&plan.flows) {
        let partners = flows.iter().flat_map(|&(source, count)| std::iter::repeat_n(source, count));
        let both = partners.zip(sinks.get(site));
        pairs.extend(both.filter_map(|(source, &unit)| Some([*unpaired[source].next()?, unit])));
    }
    Ok(pairs)
}

/// The best plan for the sources so far. Sinks are numbered by their places in `tree`.
struct Plan<'a> {
    space: &'a Space,
    sources: &'a Sites,
    sinks: &'a Sites,
    tree: Neighbours<true>,
    shortlists: Vec<Shortlist>,
    /// For each sink, the units that it can still take.
    spare: Vec<usize>,
    /// For each sink, the sources that it serves, each with a number of units.
    flows: Vec<Vec<(usize, usize)>>,
    /// With these added to the distances, every source uses only its cheapest sinks.
    prices: Vec<f64>,
}

/// The sinks that were cheapest for a source when it last looked.
#[derive(Clone, Default)]
struct Shortlist {
    /// The cheapest first.
    sinks: Vec<Listed>,
    /// No other sink costs less, unless it is out of reach.
    bound: f64,
}

#[derive(Clone, Copy)]
struct Listed {
    sink: usize,
    distance: f64,
    /// With the price that it had then.
    cost: f64,
}

impl Shortlist {
    #[inline]
    fn consider(&mut self, new: Listed) {
        if new.cost < self.bound {
            let cheaper = self.sinks.iter().filter(|other| other.cost <= new.cost).count();
            self.sinks.insert(cheaper, new);
            if self.sinks.len() > SHORTLISTED {
                self.bound = self.sinks.pop().unwrap_or(new).cost;
            }
        }
    }
}

impl<'a> Plan<'a> {
    fn new(space: &'a Space, sources: &'a Sites, sinks: &'a Sites) -> Result<Self> {
        let (tree, count) = (space.tree(sinks, sources.count())?, sinks.count());
        Ok(Self {
            shortlists: vec![Shortlist::default(); sources.count()],
            spare: tree.rows().iter().map(|&site| sinks.get(site).len()).collect(),
            flows: vec![vec![]; count],
            prices: vec![0.0; count],
            space,
            sources,
            sinks,
            tree,
        })
    }

    /// Leaves in `frontier` the cheapest way to place one more unit of `start`.
    fn search(&mut self, start: usize, frontier: &mut Frontier, run: &Run) -> Result<()> {
        self.reach(start, None, 0.0, frontier);
        while let Some(lead) = frontier.next_lead() {
            match lead {
                Lead::Unlisted(source) => {
                    run.check()?;
                    self.look_further(source, frontier);
                }
                Lead::Sink(sink) => {
                    let (cost, unit) =
                        (frontier.close(sink), self.sinks.get(self.tree.rows()[sink])[0]);
                    for &(source, _) in &self.flows[sink] {
                        let distance = self.space.distance(self.sources.get(source)[0], unit);
                        self.reach(
                            source,
                            Some(sink),
                            cost - distance - self.prices[sink],
                            frontier,
                        );
                    }
                }
            }
        }
        run.check()
    }

    /// Opens the known ways on from `source`, which costs `base` to move from the sink `from`.
    fn reach(&self, source: usize, from: Option<usize>, base: f64, frontier: &mut Frontier) {
        if frontier.enter(source, from, base) {
            let Shortlist { sinks, bound } = &self.shortlists[source];
            frontier.offer_end(source, None, self.space.reach);
            sinks.iter().for_each(|it| self.offer(source, it.sink, it.distance, frontier));
            frontier.offer_unlisted(source, *bound);
        }
    }

    /// Opens all ways on from `source` that may matter, and renews its shortlist.
    fn look_further(&mut self, source: usize, frontier: &mut Frontier) {
        let (mut list, mut point) = (std::mem::take(&mut self.shortlists[source]), Vec::new());
        list.sinks.clear();
        list.bound = self.space.reach;
        self.space.read_point(self.sources.get(source)[0], &mut point);
        // No price is negative, so a sink costs at least its distance.
        self.tree.search(&point, list.bound.powi(2), |sink, square| {
            let distance = square.sqrt();
            list.consider(Listed { sink, distance, cost: distance + self.prices[sink] });
            self.offer(source, sink, distance, frontier);
            list.bound.max(frontier.allowance(source)).powi(2)
        });
        self.shortlists[source] = list;
    }

    #[inline]
    fn offer(&self, source: usize, sink: usize, distance: f64, frontier: &mut Frontier) {
        let cost = distance + self.prices[sink];
        if cost < frontier.allowance(source) {
            match self.spare[sink] {
                0 => frontier.offer_sink(source, sink, cost),
                _ => frontier.offer_end(source, Some(sink), cost),
            }
        }
    }

    /// Makes the moves with as many units as they allow, up to `most`, and returns that number.
    fn send(&mut self, path: &[Move], most: usize) -> usize {
        let held = |step: &Move| self.flows[step.from?].iter().find(|flow| flow.0 == step.source);
        let room = path[0].to.map_or(most, |sink| most.min(self.spare[sink]));
        let amount = path.iter().filter_map(held).fold(room, |least, flow| least.min(flow.1));
        path[0].to.inspect(|&sink| self.spare[sink] -= amount);
        for step in path {
            step.from.inspect(|&sink| *self.flow(step.source, sink) -= amount);
            step.from.inspect(|&sink| self.flows[sink].retain(|flow| flow.1 > 0));
            step.to.inspect(|&sink| *self.flow(step.source, sink) += amount);
        }
        amount
    }

    fn flow(&mut self, source: usize, sink: usize) -> &mut usize {
        let flows = &mut self.flows[sink];
        let at = flows.iter().position(|flow| flow.0 == source).unwrap_or(flows.len());
        if at == flows.len() {
            flows.push((source, 0));
        }
        &mut flows[at].1
    }
}

//! From any search for an order to equations that obey the user's knowledge.

use causalkin_core::{Control, Notice, NoticeKind, Result, Run};
use fixedbitset::FixedBitSet;

use super::design::Design;
use super::equation::{Equation, Offer};
use super::flags::Flags;
use super::{Options, normality};
use crate::tables::functional::precedence::Precedence;
use crate::tables::stopping::{overtime, unplaced_notice};

/// The most searches for an order that leaves room for the opposite of each forbidden edge.
const ATTEMPTS: usize = 4;
/// So many flags each get one more, to be put after their causes.
const MOST_FLAGS: usize = 8;

/// A causal order of the nodes at lag 0, or its start.
pub(super) struct Order {
    pub placed: Vec<usize>,
    /// False if the deadline came first.
    pub finished: bool,
}

/// What may be a cause of one variable.
#[derive(Default)]
pub(super) struct Rules {
    /// The required nodes included.
    pub allowed: FixedBitSet,
    pub required: Vec<usize>,
}

pub(super) struct Task<'a> {
    pub design: &'a Design<'a>,
    /// For each node at lag 0.
    pub rules: Vec<Rules>,
    pub options: Options,
    pub control: &'a Control,
}

pub(super) struct Solution {
    /// `None` if it is unfinished, or the noise leaves it open.
    pub order: Option<Vec<usize>>,
    /// For each node at lag 0.
    pub equations: Vec<Equation>,
    /// The terms, each a source and a target, that have no direction. Sorted.
    pub open: Vec<(usize, usize)>,
    pub notices: Vec<Notice>,
}

impl Task<'_> {
    pub fn solve(
        &self,
        precedence: Precedence,
        search: impl Fn(&Precedence) -> Result<Order>,
    ) -> Result<Solution> {
        let (design, run) = (self.design, &overtime(self.control)?);
        let flags = Flags::of(design, self.rules.len());
        let order = self.order(precedence, search, flags.as_ref(), run)?;
        let unplaced: Vec<_> =
            (0..self.rules.len()).filter(|node| !order.placed.contains(node)).collect();
        let known = |&target: &usize| {
            let required = self.rules[target].required.clone();
            Offer { target, sources: required.clone(), required }
        };
        let mut offers = self.offers(&order.placed, |source, target| self.allows(source, target));
        offers.extend(unplaced.iter().map(known));
        let mut equations = Equation::fit_each(design, &offers, self.options.prune, run)?;
        equations.sort_unstable_by_key(|equation| equation.target);

        let mut open = self.open_terms(&equations, run)?;
        let stopped = unplaced_notice(unplaced.iter().map(|&node| design.name(node)).collect());
        let stopped = stopped.or_else(|| (!order.finished).then(unsettled_notice));
        let of_flags = flags.and_then(|flags| flags.notice(&equations));
        let notices =
            [stopped, self.gaussian_notice(&open), of_flags].into_iter().flatten().collect();
        if self.options.always_direct {
            open.clear();
        }
        let order = (unplaced.is_empty() && open.is_empty()).then_some(order.placed);
        Ok(Solution { order, equations, open, notices })
    }

    fn allows(&self, source: usize, target: usize) -> bool {
        self.rules[target].allowed.contains(source)
    }

    /// A forbidden edge does not fix the order, as a longer path may lead the same way. But where an
    /// order needs such an edge, the dependence would be lost, so the pair is put the other way.
    fn order(
        &self,
        mut precedence: Precedence,
        search: impl Fn(&Precedence) -> Result<Order>,
        flags: Option<&Flags>,
        run: &Run,
    ) -> Result<Order> {
        let mut order = search(&precedence)?;
        for _ in 1..ATTEMPTS + flags.map_or(0, |flags| flags.count().min(MOST_FLAGS)) {
            let mut turned = self.needed_but_forbidden(&order.placed, run)?;
            if let Some(flags) = flags {
                let offers = self.offers(&order.placed, |a, b| self.allows(a, b));
                let equations = Equation::fit_each(self.design, &offers, true, run)?;
                turned.extend(flags.reversed(&equations, |a, b| self.allows(b, a)));
            }
            turned.retain(|&(source, target)| precedence.insist(target, source));
            if turned.is_empty() || !order.finished {
                break;
            }
            match search(&precedence)? {
                better if better.finished => order = better,
                _ => order.finished = false,
            }
        }
        Ok(order)
    }

    fn needed_but_forbidden(&self, order: &[usize], run: &Run) -> Result<Vec<(usize, usize)>> {
        let only_opposite = |source: usize, target: usize| {
            source < self.rules.len() && !self.allows(source, target) && self.allows(target, source)
        };
        let mut offers = self.offers(order, |a, b| self.allows(a, b) || only_opposite(a, b));
        offers.retain(|offer| offer.sources.iter().any(|&a| only_opposite(a, offer.target)));
        let equations = Equation::fit_each(self.design, &offers, true, run)?;
        Ok(edges(&equations).filter(|&(source, target)| only_opposite(source, target)).collect())
    }

    /// Offers each variable of `order` the past and the variables before it.
    fn offers(&self, order: &[usize], allows: impl Fn(usize, usize) -> bool) -> Vec<Offer> {
        let offer = |(place, &target): (usize, &usize)| {
            let past = self.rules.len()..self.design.nodes.len();
            let sources = past.chain(order[..place].iter().copied());
            let sources = sources.filter(|&source| allows(source, target)).collect();
            Offer { target, sources, required: self.rules[target].required.clone() }
        };
        order.iter().enumerate().map(offer).collect()
    }

    /// The edges that could point either way: both ends have Gaussian noise, and knowledge is
    /// silent. Hoyer et al. (2008), "Causal discovery of linear acyclic models with arbitrary
    /// distributions".
    fn open_terms(&self, equations: &[Equation], run: &Run) -> Result<Vec<(usize, usize)>> {
        let cost = self.design.rows * (edges(equations).count() + 8 * equations.len());
        let test = |node: usize| Ok(normality::p_value(&equations[node].residuals(self.design)));
        let gaussian = normality::look_gaussian(&run.map(None, equations.len(), cost, test)?);
        let is_open = |&(source, target): &(usize, usize)| {
            gaussian.get(source) == Some(&true) && gaussian[target] && self.allows(target, source)
        };
        let mut open: Vec<_> = edges(equations).filter(is_open).collect();
        open.sort_unstable();
        Ok(open)
    }

    fn gaussian_notice(&self, open: &[(usize, usize)]) -> Option<Notice> {
        let mut names: Vec<_> = open.iter().flat_map(|&(a, b)| [a, b]).collect();
        names.sort_unstable();
        names.dedup();
        let &(a, b) = open.first()?;
        let outcome = if self.options.always_direct {
            "The directions of their edges mean nothing"
        } else {
            "Their edges are not directed by it"
        };
        let message = format!(
            "the noise of {} linked variables, such as `{}` and `{}`, cannot be told from Gaussian \
             noise. {outcome}; record more rows, or add what you know of the order",
            names.len(),
            self.design.name(a),
            self.design.name(b)
        );
        let names = names.into_iter().map(|node| self.design.name(node));
        Some(Notice::new(NoticeKind::GaussianNoise, names, message))
    }
}

/// The source and the target of every term.
pub(super) fn edges(equations: &[Equation]) -> impl Iterator<Item = (usize, usize)> {
    equations.iter().flat_map(|each| each.terms.iter().map(|term| (term.source, each.target)))
}

fn unsettled_notice() -> Notice {
    let message = "the deadline came before the causal order had settled, so it may be wrong";
    Notice::general(NoticeKind::StoppedEarly, message)
}

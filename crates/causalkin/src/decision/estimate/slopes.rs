//! The linear effect under any choice of causes, from one pass over the rows.

use causalkin_core::numerics::SkippingCholesky;
use causalkin_core::{Lagged, Result, Run};

use crate::decision::question::Question;
use crate::decision::regression::{Sample, Term};

/// The products of the treatment, the outcome and all that may cause the treatment.
pub struct Slopes {
    products: Vec<f64>,
    /// The variable of each term that belongs to an open neighbour. The last two terms are the
    /// treatment and the outcome.
    owners: Vec<Option<usize>>,
    /// The outcome, if a choice can make it a cause of the treatment.
    outcome: Option<usize>,
}

impl Slopes {
    pub fn new(question: &Question, neighbours: &[usize], run: &Run) -> Result<Self> {
        let Question { treatment, horizon, .. } = *question;
        let known = question.wiring.causes[treatment].iter().map(|it| (None, it.earlier(horizon)));
        let open =
            neighbours.iter().map(|&variable| (Some(variable), Lagged::new(variable, horizon)));
        let causes: Vec<_> = known.chain(open).collect();
        let ends = [Lagged::new(treatment, horizon), question.outcome_node()];
        let nodes: Vec<_> = causes.iter().map(|&(_, node)| node).chain(ends).collect();
        let sample = Sample::new(question, &nodes, &[])?;
        question.check_rows(sample.count, nodes.len() + 2)?;

        let (mut terms, mut owners) = (vec![Term::default()], vec![None]);
        for (owner, node) in causes {
            terms.extend(sample.lines([node]).into_iter().map(Term::from));
            owners.resize(terms.len(), owner);
        }
        terms.extend(ends.map(|node| Term::of(sample.lines([node]).pop())));
        let outcome = Some(question.outcome).filter(|_| horizon == 0);
        Ok(Self { products: sample.products(&[], &terms, run)?, owners, outcome })
    }

    /// The standardised slope given the known causes and the `chosen` neighbours, which are sorted.
    pub fn given(&self, chosen: &[usize]) -> f64 {
        let is_chosen = |variable: usize| chosen.binary_search(&variable).is_ok();
        if self.outcome.is_some_and(is_chosen) {
            return 0.0;
        }
        let (x, y) = (self.owners.len(), self.owners.len() + 1);
        let row = |term: usize| move |other: usize| self.products[term * (y + 1) + other];
        let mut factor = SkippingCholesky::default();
        for term in (0..x).filter(|&term| self.owners[term].is_none_or(is_chosen)).chain([x]) {
            factor.offer(term, row(term), 1e-11 * row(term)(term));
        }
        factor.solve(&self.products[y * (y + 1)..])[x]
    }
}

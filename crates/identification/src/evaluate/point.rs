//! Evaluates a formula at one choice of its treatments and conditions.

use std::collections::BTreeMap;
use std::rc::Rc;

use causalkin_core::{Result, Run};

use super::Value;
use super::cell::{Cell, Gap};
use super::factor::{Factor, Layout};
use super::fit::Fitter;
use super::sample::Weights;
use super::samples::Samples;
use crate::{Formula, IdentifyError, Term, Variables};

/// Spare variables are averaged over this many cells. Any further one stays at its commonest level.
const MOST_SPARE_CELLS: usize = 256;
/// No formula that an identifier builds has a product nearly as long as this.
const MOST_FACTORS: usize = 1 << 20;

/// By term, the probabilities that are the same at all points of one formula and one set of weights.
pub(super) type Shared = BTreeMap<usize, Rc<Factor>>;

/// A formula with its data and the values that were asked about.
pub(super) struct Point<'a> {
    pub layout: Layout<'a>,
    pub samples: &'a Samples,
    /// The free variables of each term.
    pub free: Vec<Variables>,
    /// The treatments and conditions that matter, with their levels or scaled amounts.
    pub settings: Vec<(usize, f64)>,
    /// The levels of those that no sum runs over. The tables need no other.
    pub pinned: Vec<Option<f64>>,
    pub outcomes: Vec<usize>,
    /// The other free variables. In the true law, the formula is the same at all their values.
    spare: Variables,
}

impl<'a> Point<'a> {
    /// Of two `values` for one name, the later counts.
    pub fn new(
        formula: &'a Formula,
        samples: &'a Samples,
        values: &[(String, Value)],
    ) -> Result<Self> {
        let [treatments, outcomes, conditions] = formula.roles()?;
        let free = formula.free();
        let (root, domains) = (&free[free.len() - 1], &samples.domains);
        let mut settings = Vec::new();
        for variable in treatments.into_iter().chain(conditions).filter(|&v| root.contains(v)) {
            let name = &formula.variables()[variable];
            let Some((_, value)) = values.iter().rfind(|(known, _)| known == name) else {
                let problem = "has no value; give it one with `at`".into();
                return Err(IdentifyError::InvalidValue { name: name.clone(), problem }.into());
            };
            settings.push((variable, domains[variable].locate(name, value)?));
        }
        let continuous: Variables =
            (0..domains.len()).filter(|&v| domains[v].is_continuous()).collect();
        let mut sizes: Vec<_> = domains.iter().map(|domain| domain.size()).collect();
        let (mut pinned, unpinned) = (vec![None; sizes.len()], &bound(formula) | &continuous);
        for &(variable, level) in settings.iter().filter(|(v, _)| !unpinned.contains(*v)) {
            (pinned[variable], sizes[variable]) = (Some(level), 1);
        }
        let spare =
            root - &settings.iter().map(|&(v, _)| v).chain(outcomes.iter().copied()).collect();
        let layout = Layout { formula, sizes, continuous };
        Ok(Self { layout, samples, free, settings, pinned, outcomes, spare })
    }

    /// The law of the outcomes up to a constant, with the last of the query varying fastest.
    /// `weights` has those of each sample's rows.
    pub fn law(&self, weights: &[Weights], shared: &mut Shared, run: &Run) -> Result<Vec<Cell>> {
        let mut factors = self.factors(weights, shared, run)?;
        let mut settings = self.settings.clone();
        let mut averaged = Variables::default();
        for variable in self.spare.iter() {
            let margin = self.margin(variable, weights)?;
            if self.layout.count(&averaged)? * margin.cells.len() <= MOST_SPARE_CELLS {
                averaged.insert(variable);
                factors.push(Rc::new(margin));
            } else {
                settings.push((variable, commonest(&margin) as f64));
            }
        }
        for (variable, value) in settings {
            for factor in factors.iter_mut().filter(|factor| factor.variables.contains(variable)) {
                *factor = Rc::new(self.layout.fix(factor, variable, value));
            }
        }
        let mut product = self.layout.product(&factors)?;
        for variable in (&averaged & &self.layout.continuous).iter() {
            product = self.layout.sum_out(&product, variable);
        }
        self.pool(&product, &(&averaged - &self.layout.continuous))
    }

    /// The formula as a product, less a last division that only normalises it. The average over
    /// spare variables then favours the values at which the treatment is common.
    fn factors(
        &self,
        weights: &[Weights],
        shared: &mut Shared,
        run: &Run,
    ) -> Result<Vec<Rc<Factor>>> {
        let (terms, layout) = (self.layout.formula.terms(), &self.layout);
        let lacks_outcomes =
            |term: usize| !self.outcomes.iter().any(|&y| self.free[term].contains(y));
        let root = match terms[terms.len() - 1] {
            Term::Ratio { numerator, denominator } if lacks_outcomes(denominator) => numerator,
            _ => terms.len() - 1,
        };
        let mut values: Vec<Vec<Rc<Factor>>> = Vec::with_capacity(root + 1);
        for (index, term) in terms[..=root].iter().enumerate() {
            run.check()?;
            values.push(match term {
                Term::Probability { .. } if shared.contains_key(&index) => {
                    vec![Rc::clone(&shared[&index])]
                }
                Term::Probability { of, given, experiment } => {
                    let sample =
                        self.samples.samples.iter().position(|s| s.experiment == *experiment);
                    let fitter = self.fitter(sample.unwrap_or_default(), weights);
                    let factor = Rc::new(fitter.probability(of, given, index)?);
                    if factor.variables.iter().all(|variable| self.pinned[variable].is_none()) {
                        shared.insert(index, Rc::clone(&factor));
                    }
                    vec![factor]
                }
                Term::Product(parts) => flattened(parts, &values)?,
                Term::Sum { over, body } => layout.eliminate(values[*body].clone(), over, run)?,
                Term::Ratio { numerator, denominator } => {
                    let [above, below] =
                        [numerator, denominator].map(|&t| layout.product(&values[t]));
                    vec![Rc::new(layout.ratio(&above?, &below?, index)?)]
                }
            });
        }
        Ok(values.swap_remove(root))
    }

    fn fitter<'b>(&'b self, sample: usize, weights: &'b [Weights]) -> Fitter<'b> {
        let (sample, weights) = (&self.samples.samples[sample], &weights[sample]);
        Fitter { layout: &self.layout, pinned: &self.pinned, sample, weights }
    }

    /// The law of `variable` in the first sample that has it. It has no gap.
    fn margin(&self, variable: usize, weights: &[Weights]) -> Result<Factor> {
        let sample = self.samples.samples.iter().position(|s| !s.columns[variable].is_empty());
        let fitter = self.fitter(sample.unwrap_or_default(), weights);
        fitter.probability(&Variables::one(variable), &Variables::default(), 0)
    }

    /// Adds up the levels of `spare` at which the formula has a value.
    fn pool(&self, product: &Factor, spare: &Variables) -> Result<Vec<Cell>> {
        let outcomes: Variables = self.outcomes.iter().copied().collect();
        let [levels, places] =
            [spare, &outcomes].map(|part| self.layout.positions(part, product.variables.iter()));
        let mut gaps: Vec<Option<Gap>> = vec![None; self.layout.count(spare)?];
        for (cell, &level) in product.cells.iter().zip(&levels) {
            if let Cell::Gap(gap) = cell {
                gaps[level].get_or_insert(*gap);
            }
        }
        let mut law = vec![Cell::ZERO; self.layout.count(&outcomes)?];
        for ((cell, level), place) in product.cells.iter().zip(levels).zip(places) {
            if gaps[level].is_none() {
                law[place].add(cell);
            }
        }
        if law.iter().all(Cell::is_zero) {
            return Err(self.explain(gaps.into_iter().flatten().next()).into());
        }
        let order = self.layout.positions(&outcomes, self.outcomes.iter().copied());
        Ok(order.into_iter().map(|place| law[place].clone()).collect())
    }
}

/// The variables that some sum runs over.
fn bound(formula: &Formula) -> Variables {
    let mut bound = Variables::default();
    for term in formula.terms() {
        if let Term::Sum { over, .. } = term {
            bound |= over;
        }
    }
    bound
}

fn flattened(parts: &[usize], values: &[Vec<Rc<Factor>>]) -> Result<Vec<Rc<Factor>>> {
    if parts.iter().map(|&part| values[part].len()).sum::<usize>() > MOST_FACTORS {
        let problem = format!("has a product of over {MOST_FACTORS} factors");
        return Err(IdentifyError::InvalidFormula { problem }.into());
    }
    Ok(parts.iter().flat_map(|&part| values[part].iter().cloned()).collect())
}

fn commonest(margin: &Factor) -> usize {
    let share =
        |level: usize| if let Cell::Number(share) = margin.cells[level] { share } else { 0.0 };
    (0..margin.cells.len()).max_by(|&a, &b| share(a).total_cmp(&share(b))).unwrap_or_default()
}

//! Least squares on the correlations, and the choice of each variable's causes.

use causalkin_ci_tests::Evidence;
use causalkin_core::numerics::{SkippingCholesky, dot, f_tail};
use causalkin_core::{Result, Run, Stage};

use super::design::Design;
use super::lasso;

/// A column that keeps less than this share of its variance is fixed by the others, as far as
/// correlations can tell.
pub(super) const FIXED: f64 = 1e-12;

/// The nodes among which a target's causes are chosen.
pub(super) struct Offer {
    pub target: usize,
    /// The required ones included. Offers that start alike share their work.
    pub sources: Vec<usize>,
    pub required: Vec<usize>,
}

/// A target as a sum of its causes, all standardised.
pub(super) struct Equation {
    pub target: usize,
    pub terms: Vec<Term>,
}

pub(super) struct Term {
    pub source: usize,
    pub coefficient: f64,
    /// The partial correlation given the other causes.
    pub evidence: Evidence,
}

impl Term {
    /// The coefficient in the columns' own units, given their standard deviations.
    pub fn weight(&self, source_unit: f64, target_unit: f64) -> f64 {
        if self.coefficient == 0.0 { 0.0 } else { self.coefficient * (target_unit / source_unit) }
    }
}

impl Equation {
    /// Fits each offer: on what the adaptive lasso leaves if `prune`, and else on all of it.
    pub fn fit_each(
        design: &Design,
        offers: &[Offer],
        prune: bool,
        run: &Run,
    ) -> Result<Vec<Self>> {
        let mut regressors = Regressors::new(design);
        let mut full = |offer: &Offer| {
            run.check()?;
            regressors.set(&offer.sources);
            Ok(regressors.fit(offer.target))
        };
        let fits = offers.iter().map(&mut full).collect::<Result<Vec<_>>>()?;
        let cost = offers.iter().map(|offer| 50 * offer.sources.len().pow(2)).sum();
        run.map(Some(Stage::Learning), offers.len(), cost, |index| {
            let (offer, full) = (&offers[index], &fits[index]);
            let causes = if prune { survivors(design, offer, full) } else { full.sources.clone() };
            let equation = Self::new(design, offer, causes);
            let has_past = design.nodes.last().is_some_and(|node| node.lag > 0);
            Ok(if prune && has_past { equation.without_idle(design, offer) } else { equation })
        })
    }

    pub fn residuals(&self, design: &Design) -> Vec<f64> {
        design.residuals(self.target, self.terms.iter().map(|term| (term.source, term.coefficient)))
    }

    /// Drops the weakest term while it does not pay its price by BIC. The lags of a drifting signal
    /// are nearly collinear, and their large, opposite coefficients escape the lasso's penalty.
    fn without_idle(mut self, design: &Design, offer: &Offer) -> Self {
        let rows = design.rows as f64;
        let share = |term: &Term| term.evidence.statistic.powi(2);
        loop {
            let optional = self.terms.iter().filter(|term| !offer.required.contains(&term.source));
            let weakest = optional.min_by(|a, b| share(a).total_cmp(&share(b)));
            let Some(idle) = weakest.filter(|term| -rows * (-share(term)).ln_1p() < rows.ln())
            else {
                return self;
            };
            let others = self.terms.iter().map(|term| term.source).filter(|&at| at != idle.source);
            self = Self::new(design, offer, others.collect());
        }
    }

    fn new(
        design: &Design,
        Offer { target, required, .. }: &Offer,
        mut causes: Vec<usize>,
    ) -> Self {
        causes.retain(|cause| !required.contains(cause));
        let mut regressors = Regressors::new(design);
        regressors.set(&[required, &causes[..]].concat());
        let (fit, coordinates) = (regressors.fit(*target), regressors.coordinates(*target));
        let term = |(index, (source, coefficient))| {
            let own = dot(&regressors.factor.factor().own_direction(index), &coordinates);
            let whole = own * own + fit.unexplained;
            let p_value = f_tail(fit.unexplained / whole, 1.0, fit.dof);
            Term { source, coefficient, evidence: Evidence::signed(own / whole.sqrt(), p_value) }
        };
        let mut terms: Vec<_> = fit.terms().enumerate().map(term).collect();
        let redundant = required.iter().filter(|source| !fit.sources.contains(source));
        let idle = |&source| Term { source, coefficient: 0.0, evidence: Evidence::NONE };
        terms.extend(redundant.map(idle));
        Self { target: *target, terms }
    }
}

/// The sources that the adaptive lasso keeps by BIC, once the required ones are regressed out.
fn survivors(design: &Design, offer: &Offer, full: &Fit) -> Vec<usize> {
    let (open, coefficients): (Vec<_>, Vec<_>) =
        full.terms().filter(|(source, _)| !offer.required.contains(source)).unzip();
    let mut required = Regressors::new(design);
    required.set(&offer.required);
    let known: Vec<_> = open.iter().map(|&source| required.coordinates(source)).collect();
    let gram =
        |a: usize, b: usize| design.correlation(open[a], open[b]) - dot(&known[a], &known[b]);
    let price = (design.rows as f64).ln() * full.unexplained / full.dof;
    lasso::select(gram, &coefficients, price).into_iter().map(|index| open[index]).collect()
}

/// One least-squares fit.
pub(super) struct Fit {
    sources: Vec<usize>,
    coefficients: Vec<f64>,
    /// The share of the target's variance that is left, at least [`FIXED`].
    unexplained: f64,
    dof: f64,
}

impl Fit {
    /// Each source with its coefficient.
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        self.sources.iter().copied().zip(self.coefficients.iter().copied())
    }
}

/// A list of nodes to regress on. Those that earlier ones fix are passed over.
pub(super) struct Regressors<'a> {
    design: &'a Design<'a>,
    /// The list, and whether each is a member.
    listed: Vec<(usize, bool)>,
    factor: SkippingCholesky,
}

impl<'a> Regressors<'a> {
    pub fn new(design: &'a Design<'a>) -> Self {
        Self { design, listed: Vec::new(), factor: SkippingCholesky::default() }
    }

    /// Changes the list, and factors only what follows the first difference.
    pub fn set(&mut self, nodes: &[usize]) {
        let same = self.listed.iter().zip(nodes).take_while(|(old, new)| old.0 == **new).count();
        self.listed.truncate(same);
        self.factor.truncate(self.listed.iter().filter(|(_, is_member)| *is_member).count());
        for &node in &nodes[same..] {
            let left = self.factor.offer(node, |other| self.design.correlation(node, other), FIXED);
            self.listed.push((node, left.is_some()));
        }
    }

    pub fn fit(&self, target: usize) -> Fit {
        let mut coefficients = self.coordinates(target);
        let explained = dot(&coefficients, &coefficients);
        let unexplained = (self.design.correlation(target, target) - explained).max(FIXED);
        self.factor.factor().to_coefficients(&mut coefficients);
        let sources = self.factor.kept().to_vec();
        let dof = (self.design.rows - sources.len() - 1) as f64;
        Fit { sources, coefficients, unexplained, dof }
    }

    fn coordinates(&self, node: usize) -> Vec<f64> {
        self.factor.coordinates(|member| self.design.correlation(node, member))
    }
}

//! Columns with two values. One can be a first cause, but no line with noise makes one.
//!
//! Their shape is so far from Gaussian that the search puts them first even where they are effects.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use causalkin_core::numerics::few_levels;
use causalkin_core::{Notice, NoticeKind};

use super::design::Design;
use super::equation::Equation;

/// Noise is taken to differ in its skew from this many standard errors on.
const CLEAR: f64 = 3.0;
/// One side alone is skewed from this square of standard errors on.
const SKEWED: f64 = 4.0;

pub(super) struct Flags<'a> {
    design: &'a Design<'a>,
    /// For each node at lag 0, its values if it is a flag. They are centred, so their signs differ.
    values: Vec<Option<Vec<f64>>>,
}

impl<'a> Flags<'a> {
    /// `None` if none of the first `nodes` is a flag.
    pub fn of(design: &'a Design<'a>, nodes: usize) -> Option<Self> {
        let of_flag =
            |node: usize| few_levels(design.column(node), 2).map(|_| design.residuals(node, []));
        let values: Vec<_> = (0..nodes).map(of_flag).collect();
        values.iter().any(Option::is_some).then_some(Self { design, values })
    }

    fn get(&self, node: usize) -> Option<&[f64]> {
        self.values.get(node)?.as_deref()
    }

    pub fn count(&self) -> usize {
        self.values.iter().flatten().count()
    }

    /// The terms from a flag into an amount whose noise is skewed in opposite ways on the two sides
    /// of the flag, as if the flag had cut it in two. Counts and floors skew both sides alike.
    ///
    /// That noise then misleads about other flags, so only the clearest flag's terms are given, of
    /// those that `may_turn`.
    pub fn reversed(
        &self,
        equations: &[Equation],
        may_turn: impl Fn(usize, usize) -> bool,
    ) -> Vec<(usize, usize)> {
        let mut found = self.misfits(equations);
        found.retain(|it| it.is_cut && may_turn(it.flag, it.amount));
        let clearest = found.iter().max_by(|a, b| a.gap.total_cmp(&b.gap)).map(|it| it.flag);
        found.iter().filter(|it| Some(it.flag) == clearest).map(|it| (it.flag, it.amount)).collect()
    }

    fn misfits(&self, equations: &[Equation]) -> Vec<Misfit> {
        let mut found = Vec::new();
        for equation in equations.iter().filter(|it| self.get(it.target).is_none()) {
            let noise = LazyCell::new(|| equation.residuals(self.design));
            let sources = equation.terms.iter().map(|term| term.source);
            for (flag, sides) in sources.filter_map(|source| Some((source, self.get(source)?))) {
                let [low, high] = [false, true].map(|side| {
                    let rows = noise.iter().zip(sides).filter(|row| (*row.1 > 0.0) == side);
                    skew(rows.map(|row| *row.0).collect())
                });
                let gap = (low.0 - high.0).abs() / (low.1 + high.1).sqrt();
                let is_skewed = |(skew, variance): (f64, f64)| skew * skew > SKEWED * variance;
                let is_cut = low.0 * high.0 < 0.0 && is_skewed(low) && is_skewed(high);
                found.extend((gap > CLEAR).then_some(Misfit {
                    flag,
                    amount: equation.target,
                    gap,
                    is_cut,
                }));
            }
        }
        found
    }

    /// Names the flags that have causes, or that change the shape of an effect's noise.
    pub fn notice(&self, equations: &[Equation]) -> Option<Notice> {
        let effects = equations.iter().filter(|it| self.get(it.target).is_some());
        let effects = effects.filter(|it| it.terms.iter().any(|it| it.source < self.values.len()));
        let flags: BTreeSet<_> = effects
            .map(|it| it.target)
            .chain(self.misfits(equations).iter().map(|it| it.flag))
            .collect();
        let names: Vec<_> = flags.into_iter().map(|flag| self.design.name(flag)).collect();
        let message = format!(
            "`{}` has two values, and lines with noise do not describe its edges, so their \
             directions are less sure; add what you know of the order",
            names.first()?
        );
        Some(Notice::new(NoticeKind::Assumption, names, message))
    }
}

/// An amount whose noise has another skew on each side of a flag that is supposed to cause it.
struct Misfit {
    flag: usize,
    amount: usize,
    /// In standard errors.
    gap: f64,
    /// Whether the two skews are opposite.
    is_cut: bool,
}

/// The mean of tanh over the standardised `values`, which heavy tails do not upset, and its variance.
fn skew(mut values: Vec<f64>) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = |values: &[f64], of: &dyn Fn(f64) -> f64| {
        values.iter().map(|&value| of(value)).sum::<f64>() / count
    };
    let centre = mean(&values, &|value| value);
    let deviation = mean(&values, &|value| (value - centre).powi(2)).sqrt();
    values.iter_mut().for_each(|value| *value = (*value - centre) / deviation);
    let slope = |z: f64| z.cosh().powi(-2);
    let skew = mean(&values, &f64::tanh);
    let (by_centre, by_deviation) = (mean(&values, &slope), mean(&values, &|z| z * slope(z)));
    let influence = |z: f64| z.tanh() - skew - by_centre * z - by_deviation * (z * z - 1.0) / 2.0;
    // With few rows, the influences understate the error.
    (skew, mean(&values, &|z| influence(z).powi(2)) / (count - 20.0).max(0.0))
}

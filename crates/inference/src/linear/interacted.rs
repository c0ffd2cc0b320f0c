//! Least squares on a treatment, covariates and products of the two.
//!
//! Within one arm such a model is a line in the covariates alone. So each arm is summed by itself,
//! and no column of products is ever made.

use causalkin_core::numerics::dot;
use causalkin_core::{Result, Run};

use super::block::by_rows;
use super::triangle::Triangle;
use super::{Design, Equations, Fit};

/// A column of the design, or its product with the treatment.
#[derive(Clone, Copy)]
struct Term {
    column: usize,
    is_product: bool,
}

/// The fit of ones, the treatment, the covariates and the products, in that order.
pub(crate) struct Interacted<'a> {
    design: Design<'a>,
    treatment: &'a [f64],
    outcome: &'a [f64],
    terms: Vec<Term>,
    arms: [Equations; 2],
    fit: Fit,
}

/// What the fit says of one row.
#[derive(Clone, Copy)]
pub(crate) struct FittedRow {
    pub treatment: f64,
    pub residual: f64,
    /// Its fitted outcome when treated, less that as a control.
    pub effect: f64,
    /// The weight of its outcome in a contrast of the coefficients.
    pub share: f64,
    /// Its diagonal entry of the hat matrix, if that was asked for.
    pub hat: f64,
}

impl<'a> Interacted<'a> {
    /// `interacting` holds positions among the covariates. `design` must be on all rows.
    pub fn fit(
        design: Design<'a>,
        [treatment, outcome]: [&'a [f64]; 2],
        interacting: &[usize],
        run: &Run,
    ) -> Result<Self> {
        let plain = |column| Term { column, is_product: false };
        let product = |column| Term { column, is_product: true };
        let mut terms = vec![plain(0), product(0)];
        terms.extend((1..design.width()).map(plain));
        terms.extend(interacting.iter().map(|position| product(position + 1)));
        let arms = design.equations_by_arm(treatment, outcome, run)?;
        let mut fit = joined(&arms, &terms).solve(run)?;
        fit.coefficients[1] += arms[1].origin - arms[0].origin;
        Ok(Self { design, treatment, outcome, terms, arms, fit })
    }

    pub fn width(&self) -> usize {
        self.terms.len()
    }

    /// The number of terms that those before them do not fix.
    pub fn rank(&self) -> usize {
        self.fit.curvature.kept().len()
    }

    /// The contrast of the coefficients that is the mean effect, if the arms' rows have these weights.
    pub fn mean_effect(&self, weights: [f64; 2]) -> Vec<f64> {
        let sum = |column| dot(&weights, &self.arms.each_ref().map(|arm| arm.product(column, 0)));
        let mean = |term: &Term| if term.is_product { sum(term.column) / sum(0) } else { 0.0 };
        self.terms.iter().map(mean).collect()
    }

    /// The value of a `contrast`, and its standard error for outcomes of variance 1.
    pub fn evaluate(&self, contrast: &[f64]) -> (f64, f64) {
        (dot(contrast, &self.fit.coefficients), self.fit.curvature.inverse_form(contrast).sqrt())
    }

    /// What `each` makes of every row, as `M` columns. It is called as by [`by_rows`].
    pub fn map_rows<const M: usize>(
        &self,
        contrast: &[f64],
        with_hats: bool,
        each: impl Fn(FittedRow) -> [f64; M] + Copy + Sync,
        run: &Run,
    ) -> Result<[Vec<f64>; M]> {
        let fitted = self.lines(&self.fit.coefficients);
        let shares = self.lines(&self.fit.curvature.solve(contrast));
        let triangles = if with_hats { self.triangles(run)? } else { Vec::new() };
        self.design.map(self.design.width().pow(2), run, |block, rows| {
            let (t, y) = (&self.treatment[rows.clone()], &self.outcome[rows]);
            let [[base, effects], [shares, further_shares]] = [&fitted, &shares]
                .map(|lines| lines.each_ref().map(|line| block.weighted_sums(line)));
            let (mut hats, mut tile) = (vec![0.0; t.len()], None);
            for (triangle, other) in triangles.iter().zip([1.0, 0.0]) {
                let members: Vec<_> = t.iter().map(|t| (t - other).abs()).collect();
                block.for_each_tile(&members, &mut tile, |tile, rows| {
                    triangle.write_squares(tile, rows, &mut hats);
                });
            }
            by_rows(
                [t, y, &base, &effects, &shares, &further_shares, &hats],
                #[inline(always)]
                move |[treatment, y, base, effect, share, further, hat]| {
                    let residual = y - base - treatment * effect;
                    let share = share + treatment * further;
                    each(FittedRow { treatment, residual, effect, share, hat })
                },
            )
        })
    }

    /// Coefficients of the terms as a line for the controls, and one that the treatment adds to it.
    /// Each may stop short of the last columns.
    fn lines(&self, coefficients: &[f64]) -> [Vec<f64>; 2] {
        let mut lines = [Vec::new(), Vec::new()];
        for (term, &coefficient) in self.terms.iter().zip(coefficients) {
            let line = &mut lines[usize::from(term.is_product)];
            line.resize(term.column, 0.0);
            line.push(coefficient);
        }
        lines
    }

    /// For each arm, the lines whose squares sum to a row's diagonal entry of the hat matrix.
    fn triangles(&self, run: &Run) -> Result<Vec<Triangle>> {
        let mut triangles = vec![Triangle::new(self.design.width()); 2];
        for direction in self.fit.curvature.orthonormal_basis() {
            run.check()?;
            let [control, added] = self.lines(&direction);
            let mut treated = control.clone();
            treated.iter_mut().zip(added).for_each(|(slope, added)| *slope += added);
            triangles[0].absorb(control);
            triangles[1].absorb(treated);
        }
        Ok(triangles)
    }
}

/// The equations of `terms` over both arms, where each arm's outcome keeps its own origin.
fn joined([controls, treated]: &[Equations; 2], terms: &[Term]) -> Equations {
    let total = |is_product: bool, of: &dyn Fn(&Equations) -> f64| {
        of(treated) + if is_product { 0.0 } else { of(controls) }
    };
    let product = |a: &Term, b: &Term| {
        total(a.is_product || b.is_product, &|arm| arm.product(a.column, b.column))
    };
    Equations {
        gram: terms.iter().flat_map(|a| terms.iter().map(move |b| product(a, b))).collect(),
        pull: terms.iter().map(|a| total(a.is_product, &|arm| arm.pull[a.column])).collect(),
        origin: controls.origin,
    }
}

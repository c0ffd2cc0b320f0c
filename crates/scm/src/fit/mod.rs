//! Mechanisms from data, on a given graph.

mod angles;
mod curve;
mod dial;
mod dictionary;
mod extent;
mod mechanisms;
mod residuals;
mod sample;
mod select;
mod shared;
mod signals;
mod solve;
mod sweep;
mod term;

use causalkin_core::numerics::add_products;
use causalkin_core::{Control, Notice, NoticeKind, Result, Run, Stage, Values, control_setters};
use curve::Curve;
use dial::Dial;
use mechanisms::{Classifier, Regression};
use sample::Sample;
use shared::Shared;
use signals::Signals;
use term::Product;

use crate::data::{Columns, check_kind};
use crate::grid::Grid;
use crate::{Data, Equation, ModelError, Noise, Scm, Structure};

/// Fits a model to data, on a given or discovered graph.
///
/// An amount becomes a function of its causes plus noise, which is drawn from its residuals. The
/// function is linear, plus the curves, thresholds and products that the data support. A column
/// that is categorical or has two values gets a logistic model of the same form.
///
/// ```
/// # use causalkin_scm::{Action, Equation, Fit, Scm};
/// let drag = Equation::new("drag").additive([("speed", 1)], |x| 2.0 * x[0] * x[0]);
/// let truth = Scm::new([Equation::new("speed"), drag])?;
/// let log = truth.simulate(2_000, 1)?;
///
/// let fitted = Fit::new().fit(&truth.lagged_graph()?, &log)?;
/// let (fast, still) = (Action::set("speed", 1.5), Action::set("speed", 0.0));
/// let effect = fitted.simulation().after(&log).effect("drag", [fast], [still], 2)?;
/// assert!((effect.by_step[1] - 4.5).abs() < 0.2);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Fit {
    linear: bool,
    control: Control,
}

impl Fit {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to leave out curves, thresholds and products. Default false.
    #[must_use]
    pub fn linear(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    control_setters!(control);

    /// Fits each variable of `graph` on the rows that hold it and all its causes, within one
    /// episode. Other columns of `data` are ignored.
    ///
    /// # Errors
    /// If a link is bidirected or has no direction, a column is absent, or a variable has too few
    /// complete rows, over 100 categories, or over 512 causes, counting one for each category
    /// and up to five for an angle.
    pub fn fit<D: Data>(&self, graph: &(impl Structure + ?Sized), data: &D) -> Result<Scm> {
        let (run, log) = (self.control.start()?, data.series());
        let columns = Columns::of(log);
        let mut equations = graph.equations()?;
        refuse_hidden_causes(&equations)?;
        let mut notices = log.notices().to_vec();
        notices.extend(drop_empty(&mut equations, &columns)?);
        check_kind::<D>(Scm::new(equations.clone())?.max_lag)?;
        let signals = Signals::of(&equations, &columns)?;
        let shared = Shared::of(&equations, &signals, &run)?;
        let mut residuals = Grid::new(equations.len(), log.rows())?;
        let cost =
            log.rows().saturating_mul(equations.len() * if self.linear { 10 } else { 1_000 });
        let fit = |index: usize, room: &mut &mut [f64]| {
            self.fit_equation::<D>(equations[index].clone(), &signals, shared.as_ref(), room, &run)
        };
        let mut fitted =
            run.map_mut(Some(Stage::Learning), &mut residuals.columns_mut(), cost, fit)?;
        notices.extend(fitted.iter_mut().flat_map(|fitted| fitted.notices.drain(..)));
        let finished = fitted.into_iter().zip(residuals.into_columns());
        let mut scm = Scm::new(finished.map(|(fitted, residuals)| fitted.with_noise(residuals)))?;
        (scm.step_seconds, scm.notices) = (log.step_seconds(), notices);
        for variable in &mut scm.variables {
            variable.is_angle = columns.is_angle(&variable.name);
        }
        Ok(scm)
    }

    /// Writes the residuals of an amount to the start of `room`.
    fn fit_equation<D: Data>(
        &self,
        mut equation: Equation,
        signals: &Signals,
        shared: Option<&Shared>,
        room: &mut [f64],
        run: &Run,
    ) -> Result<Fitted> {
        let (name, columns) = (equation.name.clone(), signals.columns);
        let sample = &Sample::gather(&equation, signals)?;
        let lines = Product::lines(&sample.coordinates);
        let gram = shared.and_then(|shared| shared.gram(&equation, sample));
        let gram = gram.map_or_else(|| solve::gram(&lines, sample, run), Ok)?;
        let (weights, kept) = solve::least_squares(&lines, &gram, sample, run)?;
        let mut notices = redundancy_notices(&equation, sample, &kept);
        if !self.linear && !dictionary::has_products(sample) {
            let message = format!("`{name}` has too many causes for their products to be tried");
            notices.push(Notice::new(NoticeKind::StoppedEarly, [&name], message));
        }
        equation = equation.start(sample.target[0]);
        if columns.log.is_categorical(&name) {
            equation = equation.labels(columns.log.labels(&name));
        }
        if let Some(levels) = sample.levels(&name, columns)? {
            let equation = equation.mechanism(Classifier::fit(sample, &levels, self.linear, run)?);
            return Ok(Fitted { equation, notices, residuals: None });
        }
        let dial = if columns.is_angle(&name) { Dial::if_wrapped(sample, run)? } else { None };
        let (straight, residuals) = (Curve::of_lines(sample, weights), &mut room[..sample.rows()]);
        let regression = Regression::fit(sample, straight, dial, self.linear, residuals, run)?;
        notices.extend((D::IN_TIME && has_memory(residuals)).then(|| memory_notice(&name)));
        let residuals = Some((sample.rows(), regression.spread()));
        Ok(Fitted { equation: equation.mechanism(regression), notices, residuals })
    }
}

/// An equation whose noise is still to come.
struct Fitted {
    equation: Equation,
    notices: Vec<Notice>,
    /// For an amount, their number and their unit.
    residuals: Option<(usize, f64)>,
}

impl Fitted {
    fn with_noise(self, residuals: Values) -> Equation {
        let Some((count, unit)) = self.residuals else { return self.equation };
        self.equation.noise(Noise::among_first(count, residuals).scaled(unit))
    }
}

/// Names the causes that have none of the `kept` terms among [`Product::lines`].
fn redundancy_notices(equation: &Equation, sample: &Sample, kept: &[usize]) -> Vec<Notice> {
    let mut has_effect = vec![false; sample.causes.len()];
    kept[1..].iter().for_each(|&term| has_effect[sample.coordinates[term - 1].cause] = true);
    let notice = |cause: usize| {
        let (name, cause) = (&equation.name, &equation.causes[cause]);
        let message = format!(
            "`{cause}` is constant or follows from other causes of `{name}`, so the data cannot \
             say what changing it alone would do"
        );
        Notice::new(NoticeKind::Collinear, [name, &cause.name], message)
    };
    (0..has_effect.len()).filter(|&cause| !has_effect[cause]).map(notice).collect()
}

fn refuse_hidden_causes(equations: &[Equation]) -> Result<()> {
    let Some(hidden) = equations.iter().find(|equation| equation.hidden) else { return Ok(()) };
    let acts_on = |equation: &&Equation| equation.causes.iter().any(|c| c.name == hidden.name);
    let variable = equations.iter().find(acts_on).unwrap_or(hidden).name.clone();
    let problem = format!(
        "it has the hidden cause `{}`, which would bias the fit; identify the effect instead",
        hidden.name
    );
    Err(ModelError::Unfittable { variable, problem }.into())
}

/// Leaves out the variables without a value or a link, which discovery keeps in its graph.
fn drop_empty(equations: &mut Vec<Equation>, columns: &Columns) -> Result<Vec<Notice>> {
    let mut notices = Vec::new();
    for index in (0..equations.len()).rev() {
        let Equation { name, causes, .. } = &equations[index];
        let is_empty = !columns.get(name)?.iter().any(|value| value.is_finite());
        let is_cause = || equations.iter().flat_map(|e| &e.causes).any(|cause| &cause.name == name);
        if is_empty && causes.is_empty() && !is_cause() {
            let message = format!("`{name}` has no values, and was left out of the model");
            notices.push(Notice::new(NoticeKind::Empty, [name], message));
            equations.remove(index);
        }
    }
    Ok(notices)
}

/// Whether successive residuals are clearly correlated, and more than rounding.
fn has_memory(residuals: &[f64]) -> bool {
    let (count, mut sums) = (residuals.len() as f64, [0.0; 2]);
    let (earlier, later) = (&residuals[..residuals.len() - 1], &residuals[1..]);
    add_products(&[later], &[later, earlier], &mut sums, 2);
    let [squares, products] = sums;
    (squares / count).sqrt() > 1e-9 && (products / squares).abs() > (4.0 / count.sqrt()).max(0.3)
}

fn memory_notice(name: &str) -> Notice {
    let message = format!(
        "what the causes of `{name}` leave unexplained carries over from step to step, and its \
         simulated noise will not; the graph may lack a link or a lag"
    );
    Notice::new(NoticeKind::Assumption, [name], message)
}

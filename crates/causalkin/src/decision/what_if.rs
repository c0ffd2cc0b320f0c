//! The settings of a question, and the order of its answer.

use causalkin_core::{Control, Error, Notice, Result, Run, Stage, control_setters};
use causalkin_identification::Value;
use causalkin_scm::Data;

use super::hidden::{self, Route};
use super::plan::Plan;
use super::question::Question;
use super::{Answer, Case, CausalGraph, Change, Counterfactual, directions, estimate, formula};

/// Asks what changing one variable would do to another, given a graph and its data.
///
/// The graph says what to adjust for. The estimate comes from regressions that take on curves and
/// products where the data show them, one for each step of the action. In a log, its interval
/// allows for rows that depend on each other. Where the graph leaves directions open, the answer is
/// the range of the effects.
///
/// ```
/// use causalkin::prelude::*;
/// use causalkin::scm::{Equation, Scm};
///
/// let cart = Scm::new([
///     Equation::new("throttle").linear([("speed", 1, -0.4)]),
///     Equation::new("speed").linear([("speed", 1, 0.5), ("throttle", 1, 1.0)]),
/// ])?;
/// let log = cart.simulate(5_000, 1)?;
/// let model = FPcmci::new().max_lag(2).fit(&log)?;
///
/// let push = WhatIf::new("throttle", "speed").set_to(1.0).versus(0.0).hold(3).after(3);
/// let [low, high] = push.fit(&model, &log)?.interval;
/// assert!(low < 1.75 && 1.75 < high);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct WhatIf {
    pub(super) treatment: String,
    pub(super) outcome: String,
    pub(super) request: Option<Request>,
    pub(super) versus: Option<Value>,
    pub(super) hold: Span,
    pub(super) after: Option<Span>,
    pub(super) confidence: f64,
    pub(super) linear: bool,
    pub(super) screening: bool,
    pub(super) control: Control,
}

/// A change as the user gave it, before a label is looked up.
#[derive(Debug, Clone)]
pub(super) enum Request {
    Set(Value),
    Adjust(Change),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Span {
    Steps(usize),
    Seconds(f64),
}

impl WhatIf {
    /// Asks for the effect of `treatment` on `outcome`.
    ///
    /// Without [`Self::set_to`], [`Self::shift_by`] or [`Self::scale_by`], that is the
    /// mean effect of a small rise, for each unit of the treatment. One that mostly rests is moved
    /// as far as it usually moves, and one with two values is set to the higher against the lower.
    pub fn new(treatment: impl Into<String>, outcome: impl Into<String>) -> Self {
        Self {
            treatment: treatment.into(),
            outcome: outcome.into(),
            request: None,
            versus: None,
            hold: Span::Steps(1),
            after: None,
            confidence: 0.95,
            linear: false,
            screening: true,
            control: Control::default(),
        }
    }

    /// Sets the treatment to a number or a label, whatever its causes do.
    #[must_use]
    pub fn set_to(self, value: impl Into<Value>) -> Self {
        Self { request: Some(Request::Set(value.into())), ..self }
    }

    /// Adds `amount` to the value that the treatment would take.
    #[must_use]
    pub fn shift_by(self, amount: f64) -> Self {
        Self { request: Some(Request::Adjust(Change::Shift(amount))), ..self }
    }

    /// Multiplies the value that the treatment would take by `factor`.
    #[must_use]
    pub fn scale_by(self, factor: f64) -> Self {
        Self { request: Some(Request::Adjust(Change::Scale(factor))), ..self }
    }

    /// Compares with setting the treatment to this number or label. Default: with doing nothing.
    #[must_use]
    pub fn versus(self, value: impl Into<Value>) -> Self {
        Self { versus: Some(value.into()), ..self }
    }

    /// Keeps the action up for this many steps of a log. A shift or a factor acts anew in each, and
    /// so piles up in a treatment that follows its own past. Default 1; at most 1,000.
    #[must_use]
    pub fn hold(self, steps: usize) -> Self {
        Self { hold: Span::Steps(steps), ..self }
    }

    /// As [`Self::hold`], for a log that knows the length of its step.
    #[must_use]
    pub fn hold_seconds(self, seconds: f64) -> Self {
        Self { hold: Span::Seconds(seconds), ..self }
    }

    /// Reads the outcome this many steps after the action starts. Default: as soon as the graph
    /// lets the action's last step reach it.
    #[must_use]
    pub fn after(self, steps: usize) -> Self {
        Self { after: Some(Span::Steps(steps)), ..self }
    }

    /// As [`Self::after`], for a log that knows the length of its step.
    #[must_use]
    pub fn after_seconds(self, seconds: f64) -> Self {
        Self { after: Some(Span::Seconds(seconds)), ..self }
    }

    /// The level of the intervals. Default 0.95; range (0, 1).
    #[must_use]
    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// Whether to take every link as linear. That is faster, and gives narrower intervals that
    /// hold only if it is true. Default false.
    #[must_use]
    pub fn linear(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    /// Whether to look for faulty columns first, as discovery does. Default true.
    #[must_use]
    pub fn screening(self, screening: bool) -> Self {
        Self { screening, ..self }
    }

    control_setters!(control);

    /// The mean effect over a `TimeSeries` or a `Table`.
    ///
    /// `graph` is a reference to the result of any discovery method, or to a graph of your own.
    ///
    /// # Errors
    /// If a name or a label is unknown, a setting is out of range, the change does not suit the
    /// treatment, too few rows are complete, the treatment's causes fix it, or hidden causes leave
    /// the effect unidentified.
    pub fn fit<D: Data>(&self, graph: impl Into<CausalGraph>, data: &D) -> Result<Answer> {
        let run = self.start()?;
        let question = Question::new(self, &graph.into(), data, &run)?;
        let question = question.with_sparse_causes(&run)?.with_links_in_step(&run)?;
        let mut notices = Vec::new();
        let cases = match hidden::may_confound(&question) {
            true => vec![with_hidden_causes(&question, &mut notices, &run)?],
            false => for_each_direction(&question, &mut notices, &run)?,
        };
        Answer::new(&question, cases, notices)
    }

    /// What the outcome would have been in `row`, had the action been taken before it.
    ///
    /// It fits a structural model on the graph, recovers the noise of that stretch and runs the
    /// action on it. The comparison is with what happened, whatever [`Self::versus`] says.
    ///
    /// ```
    /// use causalkin::prelude::*;
    /// use causalkin::scm::{Equation, Scm};
    ///
    /// let heat = Equation::new("heat").linear([("heat", 1, 0.5), ("current", 1, 2.0)]);
    /// let log = Scm::new([Equation::new("current"), heat])?.simulate(2_000, 1)?;
    /// let model = FPcmci::new().max_lag(1).fit(&log)?;
    ///
    /// let gentler = WhatIf::new("current", "heat").shift_by(-1.0).hold(2);
    /// assert!((gentler.counterfactual(&model, &log, 700)?.effect[0] + 3.0).abs() < 0.2);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If no change is given, the stretch starts before its episode or lacks a value that is
    /// needed, a hidden cause acts on its way, and as [`Self::fit`].
    pub fn counterfactual<D: Data>(
        &self,
        graph: impl Into<CausalGraph>,
        data: &D,
        row: usize,
    ) -> Result<Counterfactual> {
        let run = self.start()?;
        let is_given = self.request.is_some();
        Error::check_setting(is_given, "change", Change::Nothing, "a value, a shift or a factor")?;
        // A sparse cause is left out here, since the stretch would mostly lack it.
        let question = Question::new(self, &graph.into(), data, &run)?.with_links_in_step(&run)?;
        Counterfactual::new::<D>(&question, row, &run)
    }

    fn start(&self) -> Result<Run> {
        let is_share = self.confidence > 0.0 && self.confidence < 1.0;
        Error::check_setting(is_share, "confidence", self.confidence, "between 0 and 1")?;
        self.control.start()
    }
}

fn for_each_direction(
    question: &Question,
    notices: &mut Vec<Notice>,
    run: &Run,
) -> Result<Vec<Case>> {
    let choices = directions::choices(question, notices, run)?;
    let mut cases = Vec::new();
    for chosen in &choices {
        run.report(Stage::Learning, cases.len(), choices.len());
        let case = match Plan::new(question, chosen) {
            Some(plan) => estimate::case(question, &plan, notices, run),
            None => Ok(Case::without_path()),
        };
        match case {
            // The choices with the fewest causes come first.
            Err(error) if !cases.is_empty() && estimate::is_without_variation(&error) => {
                notices.push(directions::left_out(question));
            }
            case => cases.push(Case { causes: question.names_of(chosen), ..case? }),
        }
    }
    run.report(Stage::Learning, cases.len(), cases.len());
    Ok(cases)
}

fn with_hidden_causes(question: &Question, notices: &mut Vec<Notice>, run: &Run) -> Result<Case> {
    match hidden::route(question)? {
        Route::NoPath => Ok(Case::without_path()),
        Route::Adjust(plan) => estimate::case(question, &plan, notices, run),
        Route::Formula(found) => formula::case(question, &found, notices),
    }
}

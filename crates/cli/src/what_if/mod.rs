//! `causalkin what-if`.

mod within_step;

use std::num::NonZeroUsize;
use std::str::FromStr;

use causalkin::decision::{Answer, CausalGraph, Counterfactual};
use causalkin::identification::Value;
use causalkin::prelude::*;
use causalkin::scm::Data;
use clap::Args;
use serde::Serialize;

use crate::discover::{Method, Search};
use crate::input::Input;
use crate::options::Optional;
use crate::timing;

const QUESTION: &str = "Question";

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct WhatIfCommand {
    /// The column to change
    #[arg(long, value_name = "COL", help_heading = QUESTION)]
    treatment: String,

    /// The column to read
    #[arg(long, value_name = "COL", help_heading = QUESTION)]
    outcome: String,

    /// Set the treatment to this number or label [default: a small rise, for each unit]
    #[arg(long, value_name = "VALUE", group = "change", help_heading = QUESTION)]
    set: Option<String>,

    /// Add this to the value that it would take
    #[arg(long, value_name = "AMOUNT", group = "change", help_heading = QUESTION)]
    shift: Option<f64>,

    /// Multiply the value that it would take by this
    #[arg(long, value_name = "FACTOR", group = "change", help_heading = QUESTION)]
    scale: Option<f64>,

    /// Compare with setting it to this [default: with doing nothing]
    #[arg(long, value_name = "VALUE", requires = "change", help_heading = QUESTION)]
    versus: Option<String>,

    /// Logs: keep the action up for so many steps, or for a time such as 2s or 500ms [default: 1]
    #[arg(long, value_name = "TIME", help_heading = QUESTION)]
    hold: Option<Time>,

    /// Logs: read the outcome this long after the action starts [default: once its end can arrive]
    #[arg(long, value_name = "TIME", help_heading = QUESTION)]
    after: Option<Time>,

    /// Also say what the outcome would have been in this row, counting from 0
    #[arg(long, value_name = "N", requires = "change", help_heading = QUESTION)]
    row: Option<usize>,

    /// The level of the interval [default: 0.95]
    #[arg(long, value_name = "LEVEL", help_heading = QUESTION)]
    confidence: Option<f64>,

    /// Take every link as linear
    #[arg(long, help_heading = QUESTION)]
    linear: bool,

    #[command(flatten)]
    search: Search,

    /// Fit this many times and report the median times
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Output")]
    repeat: NonZeroUsize,

    /// Print one JSON object
    #[arg(long, help_heading = "Output")]
    json: bool,

    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy)]
enum Time {
    Steps(usize),
    Seconds(f64),
}

impl FromStr for Time {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let seconds = |unit: &str, size: f64| {
            text.strip_suffix(unit)?.trim().parse().ok().map(|count: f64| count * size)
        };
        let time = seconds("ms", 1e-3).or(seconds("s", 1.0)).map(Self::Seconds);
        time.or(text.parse().ok().map(Self::Steps))
            .ok_or("give a whole number of steps, or a time such as 2s or 500ms")
    }
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    answer: Answer,
    standard_error: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counterfactual: Option<Counterfactual>,
    links: &'a [Link],
    discovery_seconds: f64,
    fit_seconds: f64,
}

impl Report<'_> {
    fn into_text(self) -> String {
        let mut lines = vec![self.answer.to_string()];
        if let Some(mut replayed) = self.counterfactual {
            replayed.notices.retain(|notice| !self.answer.notices.contains(notice));
            lines.push(replayed.to_string());
        }
        let [found, fitted] = [self.discovery_seconds, self.fit_seconds].map(timing::spelled);
        lines.push(format!("found the graph in {found} and the effect in {fitted}"));
        lines.join("\n")
    }
}

/// A graph with its links, and the seconds that it took to find.
struct Found {
    graph: CausalGraph,
    links: Vec<Link>,
    seconds: f64,
}

impl WhatIfCommand {
    /// Finds the graph, asks it, and returns the text to print.
    pub fn run(&self) -> Result<String> {
        self.search.check_graph_only()?;
        let input = self.input.with_columns(&[&self.treatment, &self.outcome]);
        if !self.search.method.reads_a_log() {
            let table = input.read_table(self.search.threads)?;
            let method = self.search.for_table(table.names());
            let found = self.find(&table, || method.discover(&table), TableModel::links)?;
            return self.report(&table, &found, self.ask(&table, &found)?);
        }
        let log = input.read(self.search.threads)?;
        input.check_text_was_read(&log, &[&self.treatment, &self.outcome])?;
        let found = match self.search.method {
            Method::VarLingam => {
                let method = self.search.var_lingam(log.names());
                self.find(&log, || method.fit(&log), |model| model.links())?
            }
            _ => self.find_in_log(&log, &self.search)?,
        };
        let timed = self.ask(&log, &found)?;
        // F-PCMCI leaves no direction open, so a range comes from a dependence within one step.
        if self.search.method == Method::Fpcmci && timed.0.estimate.is_none() {
            return self.report_directed(&log, found, timed);
        }
        self.report(&log, &found, timed)
    }

    fn find_in_log(&self, log: &TimeSeries, search: &Search) -> Result<Found> {
        let method = search.for_log(log.names());
        self.find(log, || method.discover(log), CausalModel::links)
    }

    fn find<M>(
        &self,
        data: &impl Data,
        discover: impl Fn() -> Result<M>,
        links: fn(&M) -> &[Link],
    ) -> Result<Found>
    where
        for<'a> &'a M: Into<CausalGraph>,
    {
        // A slip in a name should cost no search.
        data.series().index_of(&self.treatment)?;
        data.series().index_of(&self.outcome)?;
        let (model, seconds) = timing::repeated(self.repeat, discover)?;
        Ok(Found { graph: (&model).into(), links: links(&model).to_vec(), seconds })
    }

    /// The answer, and its seconds.
    fn ask(&self, data: &impl Data, found: &Found) -> Result<(Answer, f64)> {
        let question = self.question(data.series().labels(&self.treatment));
        timing::repeated(self.repeat, || question.fit(found.graph.clone(), data))
    }

    fn report(
        &self,
        data: &impl Data,
        found: &Found,
        (answer, fit_seconds): (Answer, f64),
    ) -> Result<String> {
        let question = self.question(data.series().labels(&self.treatment));
        let replay = |row| question.counterfactual(found.graph.clone(), data, row);
        let report = Report {
            standard_error: answer.estimate.and(answer.cases.first()).map(|it| it.standard_error),
            counterfactual: self.row.map(replay).transpose()?,
            answer,
            links: &found.links,
            discovery_seconds: found.seconds,
            fit_seconds,
        };
        if self.json {
            serde_json::to_string(&report).map_err(Error::custom)
        } else {
            Ok(report.into_text())
        }
    }

    fn question(&self, labels: &[String]) -> WhatIf {
        // A column of text may have labels that look like numbers.
        let value = |text: &String| match text.parse() {
            Ok(number) if labels.is_empty() => Value::Number(number),
            _ => Value::Label(text.clone()),
        };
        WhatIf::new(&self.treatment, &self.outcome)
            .set(self.set.as_ref().map(value), WhatIf::set_to)
            .set(self.shift, WhatIf::shift_by)
            .set(self.scale, WhatIf::scale_by)
            .set(self.versus.as_ref().map(value), WhatIf::versus)
            .set(self.hold, |question, time| match time {
                Time::Steps(steps) => question.hold(steps),
                Time::Seconds(seconds) => question.hold_seconds(seconds),
            })
            .set(self.after, |question, time| match time {
                Time::Steps(steps) => question.after(steps),
                Time::Seconds(seconds) => question.after_seconds(seconds),
            })
            .set(self.confidence, WhatIf::confidence)
            .set(self.search.deadline, WhatIf::deadline)
            .set(self.search.seed, WhatIf::seed)
            .set(self.search.threads, WhatIf::threads)
            .linear(self.linear)
            .screening(!self.search.no_screening)
    }
}

use std::num::NonZeroUsize;
use std::path::Path;

use causalkin::graph::Admg;
use causalkin::identification::{Advice, Formula, Gid, Hedge, Identifier, Query};
use causalkin::{Error, Result};
use clap::Args;
use serde::Serialize;

use crate::names::{listed, split};
use crate::timing;

#[derive(Args)]
pub struct Identify {
    /// Edges such as "z -> x -> y, z <-> y", or a file that holds them
    #[arg(long, value_name = "TEXT|FILE")]
    graph: String,

    /// The variables that are set
    #[arg(long, value_name = "A,B", required = true)]
    treatment: Vec<String>,

    /// The variables whose law is wanted
    #[arg(long, value_name = "A,B", required = true)]
    outcome: Vec<String>,

    /// The variables that are seen and conditioned on
    #[arg(long, value_name = "A,B")]
    given: Vec<String>,

    /// The variables that were set together in an experiment at hand; repeat it for each experiment
    #[arg(long, value_name = "A,B", help_heading = "Experiments")]
    experiment: Vec<String>,

    /// There are no data in which nothing was set
    #[arg(long, requires = "experiment", help_heading = "Experiments")]
    no_observations: bool,

    /// The variables that a suggested experiment may set [default: all]
    #[arg(long, value_name = "A,B", help_heading = "Experiments")]
    settable: Option<Vec<String>>,

    /// Has no effect, since identification draws no random numbers
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Has no effect, since identification uses one thread
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Identify this many times and report the median time with --json
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,

    /// Print the formula as LaTeX
    #[arg(long, help_heading = "Output")]
    latex: bool,

    /// Print one JSON object
    #[arg(long, help_heading = "Output")]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    identifiable: bool,
    formula: Option<String>,
    latex: Option<String>,
    expression: Option<&'a Formula>,
    experiments: Option<Vec<Vec<&'a str>>>,
    hedge: Option<&'a Hedge>,
    reason: Option<String>,
    advice: Option<&'a Advice>,
    suggestion: Option<String>,
    fit_seconds: f64,
}

impl Identify {
    /// Returns the text to print. An effect that is not identifiable is an answer and no error.
    pub fn run(&self) -> Result<String> {
        let graph = self.read_graph()?;
        let query =
            Query::new(listed(&self.treatment), listed(&self.outcome)).given(listed(&self.given));
        let gid = self.identifier()?;
        let (answer, fit_seconds) = timing::repeated(self.repeat, || gid.identify(&graph, &query))?;
        let (formula, hedge) = (answer.formula(), answer.hedge());
        // Asked even after a formula, so that a misspelt name is always an error.
        let advice = match &self.settable {
            Some(names) => gid.advise(&graph, &query, listed(names))?,
            None if hedge.is_some() => gid.advise(&graph, &query, graph.nodes())?,
            None => Advice::NothingNeeded,
        };
        let advice = hedge.and(Some(&advice));
        if !self.json {
            let latex = formula.filter(|_| self.latex).map(Formula::to_latex);
            let next = advice.map(|advice| format!("\n{}", suggestion(advice))).unwrap_or_default();
            return Ok(latex.unwrap_or_else(|| format!("{answer}{next}")));
        }
        let report = Report {
            identifiable: formula.is_some(),
            formula: formula.map(Formula::to_string),
            latex: formula.map(Formula::to_latex),
            expression: formula,
            experiments: formula.map(Formula::experiments),
            hedge,
            reason: hedge.map(Hedge::to_string),
            advice,
            suggestion: advice.map(suggestion),
            fit_seconds,
        };
        serde_json::to_string(&report).map_err(Error::custom)
    }

    fn identifier(&self) -> Result<Gid> {
        let observed = Gid::new().observations(!self.no_observations);
        self.experiment.iter().try_fold(observed, |gid, list| {
            let set = split(list);
            Error::check_setting(!set.is_empty(), "--experiment", list, "at least one name")?;
            Ok(gid.experiment(set))
        })
    }

    fn read_graph(&self) -> Result<Admg> {
        // A question needs two nodes, so text without an arrow or a separator was meant as a path.
        let has_syntax =
            ["->", "<-", "--", "→", "←", ",", ";", "\n"].iter().any(|s| self.graph.contains(s));
        if has_syntax && !Path::new(&self.graph).is_file() {
            return self.graph.parse();
        }
        let unreadable = |error| Error::custom(format!("cannot read {}: {error}", self.graph));
        std::fs::read_to_string(&self.graph).map_err(unreadable)?.parse()
    }
}

fn suggestion(advice: &Advice) -> String {
    match advice {
        // Its hedge mostly repeats the one just printed.
        Advice::Impossible(_) => "No experiment on the settable variables identifies it.".into(),
        _ => format!("To identify it, {advice}."),
    }
}

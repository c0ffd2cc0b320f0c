use std::num::NonZeroUsize;
use std::path::PathBuf;

use causalkin::discovery::Dropped;
use causalkin::graph::LaggedGraph;
use causalkin::plot;
use causalkin::prelude::*;
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::input::{Input, Optional};
use crate::progress::Bar;
use crate::{output, timing};

type Draw = fn(&LaggedGraph) -> String;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Discover {
    /// How to search
    #[arg(long, value_enum, default_value = "fpcmci", ignore_case = true)]
    method: Method,

    /// Give this test the last word on every link
    #[arg(long, value_enum, ignore_case = true)]
    test: Option<Test>,

    /// Look for causes up to this many rows back [default: chosen from the log]
    #[arg(long, value_name = "N")]
    max_lag: Option<usize>,

    /// The share of false links to put up with [default: 0.05]
    #[arg(long, value_name = "A")]
    alpha: Option<f64>,

    /// A column that nothing else in the log drives, such as an operator's command
    #[arg(long, value_name = "COL", value_delimiter = ',')]
    exogenous: Vec<String>,

    /// Fit the columns as they are, without looking for faults first
    #[arg(long)]
    no_screening: bool,

    /// Report how often each link returns in parts of the log
    #[arg(long)]
    stability: bool,

    /// The seed for tests that draw random numbers [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Use at most this many threads [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    /// Fit this many times and report the median time
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,

    /// Print one JSON object
    #[arg(long, help_heading = "Output")]
    json: bool,

    /// Write the graph for Graphviz
    #[arg(long, value_name = "PATH", help_heading = "Output")]
    dot: Option<PathBuf>,

    /// Draw the graph, with delays and strengths
    #[arg(long, value_name = "PATH", help_heading = "Output")]
    svg: Option<PathBuf>,

    /// Draw a grid of the strengths by source, lag and target
    #[arg(long, value_name = "PATH", help_heading = "Output")]
    svg_grid: Option<PathBuf>,

    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// A transfer-entropy filter, then PCMCI; sees nonlinear links
    Fpcmci,
    /// PCMCI on every link; linear unless --test says otherwise
    Pcmci,
}

#[derive(Clone, Copy, ValueEnum)]
enum Test {
    /// Partial correlation
    Parcorr,
    /// Partial correlation of normal scores
    #[value(alias = "robust_parcorr")]
    RobustParcorr,
}

impl Test {
    fn build(self) -> Box<dyn IndependenceTest> {
        match self {
            Self::Parcorr => Box::new(ParCorr),
            Self::RobustParcorr => Box::new(RobustParCorr),
        }
    }
}

#[derive(Serialize)]
struct Report<'a> {
    variables: &'a [String],
    max_lag: usize,
    links: &'a [Link],
    dropped: &'a [Dropped],
    notices: &'a [Notice],
    fit_seconds: f64,
}

impl Discover {
    /// Fits, writes the files asked for, and returns the text to print.
    pub fn run(&self) -> Result<String> {
        let pictures: [(_, Draw); 3] = [
            (&self.dot, LaggedGraph::to_dot),
            (&self.svg, plot::summary_graph),
            (&self.svg_grid, plot::lag_grid),
        ];
        let pictures = pictures.iter().filter_map(|(path, draw)| Some((path.as_ref()?, draw)));
        pictures.clone().try_for_each(|(path, _)| self.input.check_not_overwritten_by(path))?;
        let log = self.input.read(self.threads)?;
        let (model, fit_seconds) = self.fit(&log)?;
        for (path, draw) in pictures {
            output::write(path, &draw(model.graph()))?;
        }
        if !self.json {
            return Ok(format!(
                "{model}\nfitted {} rows in {}",
                log.rows(),
                timing::spelled(fit_seconds)
            ));
        }
        let report = Report {
            variables: model.variables(),
            max_lag: model.max_lag(),
            links: model.links(),
            dropped: model.dropped(),
            notices: model.notices(),
            fit_seconds,
        };
        serde_json::to_string(&report).map_err(Error::custom)
    }

    fn fit(&self, log: &TimeSeries) -> Result<(CausalModel, f64)> {
        let pcmci = Pcmci::new()
            .stability(self.stability)
            .screening(!self.no_screening)
            .set(self.test.map(Test::build), Pcmci::test)
            .set(self.max_lag, Pcmci::max_lag)
            .set(self.alpha, Pcmci::alpha)
            .set(self.seed, Pcmci::seed)
            .set(self.threads, Pcmci::threads)
            .set(Bar::on_terminal(), Pcmci::observer);
        let pcmci = self.exogenous.iter().fold(pcmci, |pcmci, name| pcmci.exogenous(name));
        match self.method {
            Method::Pcmci => timing::repeated(self.repeat, || pcmci.fit(log)),
            Method::Fpcmci => {
                let fpcmci = FPcmci::from(pcmci);
                timing::repeated(self.repeat, || fpcmci.fit(log))
            }
        }
    }
}

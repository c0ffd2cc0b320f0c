//! What any method found, as the command prints it.

use causalkin::discovery::{
    AmbiguousTriple, Dropped, EdgeFrequencies, EdgeFrequency, Structure, VarModel,
};
use causalkin::graph::LaggedGraph;
use causalkin::plot::{self, Annotation};
use causalkin::prelude::*;
use serde::Serialize;

pub enum Found {
    Log(CausalModel),
    Var(VarModel),
    Table(TableModel, Option<EdgeFrequencies>),
}

#[derive(Serialize, Default)]
struct Report<'a> {
    variables: &'a [String],
    max_lag: usize,
    links: Vec<Weighted<'a>>,
    dropped: &'a [Dropped],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    ambiguous_triples: &'a [AmbiguousTriple],
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<&'a [String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    edge_frequencies: Option<&'a [EdgeFrequency]>,
    notices: Vec<&'a Notice>,
    fit_seconds: f64,
}

#[derive(Serialize)]
struct Weighted<'a> {
    #[serde(flatten)]
    link: &'a Link,
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<f64>,
}

impl Found {
    pub fn graph(&self) -> &LaggedGraph {
        match self {
            Self::Log(model) => model.graph(),
            Self::Var(model) => model.graph(),
            Self::Table(model, _) => model.graph(),
        }
    }

    pub fn to_dot(&self) -> String {
        if let Self::Table(model, _) = self { model.to_dot() } else { self.graph().to_dot() }
    }

    /// A table's picture says nothing of lags.
    pub fn to_svg(&self) -> String {
        let Self::Table(model, _) = self else { return plot::summary_graph(self.graph()) };
        let strength = |source: &str, _, target: &str| {
            let link = model.link(source, target).or_else(|| model.link(target, source))?;
            Some(match link.signed {
                true => Annotation::Weight(link.strength),
                false => Annotation::Text(format!("{:.2}", link.strength)),
            })
        };
        match model.structure() {
            Structure::Dag(graph) => plot::annotated_graph(graph, strength),
            Structure::Cpdag(graph) => plot::annotated_graph(graph, strength),
            Structure::Pag(graph) => plot::annotated_graph(graph, strength),
            _ => plot::summary_graph(self.graph()),
        }
    }

    pub fn to_text(&self) -> String {
        match self {
            Self::Log(model) => model.to_string(),
            Self::Var(model) => model.to_string(),
            Self::Table(model, None) => model.to_string(),
            Self::Table(model, Some(frequencies)) => format!("{model}\n{frequencies}"),
        }
    }

    pub fn to_json(&self, fit_seconds: f64) -> Result<String> {
        let mut report = Report {
            variables: self.graph().variables(),
            notices: self.notices(),
            fit_seconds,
            ..Report::default()
        };
        let weights = match self {
            Self::Log(model) => {
                report.max_lag = model.max_lag();
                report.dropped = model.dropped();
                report.ambiguous_triples = model.ambiguous_triples();
                None
            }
            Self::Var(model) => {
                report.max_lag = model.max_lag();
                report.order = model.order();
                Some(model.weights())
            }
            Self::Table(model, frequencies) => {
                report.order = model.order();
                report.score = model.score();
                report.edge_frequencies = frequencies.as_ref().map(EdgeFrequencies::edges);
                model.weights()
            }
        };
        let weighted = |(at, link)| Weighted { link, weight: weights.map(|weights| weights[at]) };
        report.links = self.graph().links().iter().enumerate().map(weighted).collect();
        serde_json::to_string(&report).map_err(Error::custom)
    }

    fn notices(&self) -> Vec<&Notice> {
        match self {
            Self::Log(model) => model.notices().iter().collect(),
            Self::Var(model) => model.notices().iter().collect(),
            Self::Table(model, frequencies) => {
                let of_replicates = frequencies.iter().flat_map(EdgeFrequencies::notices);
                model.notices().iter().chain(of_replicates).collect()
            }
        }
    }
}

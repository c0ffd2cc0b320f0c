//! Every kind of graph in one form.

use std::collections::HashSet;

use causalkin_core::{Error, Lagged, Notice, NoticeKind, Result};
use causalkin_discovery::{CausalModel, ContinualModel, TableModel, VarModel};
use causalkin_graph::{Admg, Cpdag, Dag, LaggedGraph, Mark, Pag};

/// Any graph that a [`WhatIf`](super::WhatIf) can read.
///
/// You seldom name it. It is made from a reference to a `CausalModel`, `ContinualModel`,
/// `VarModel`, `TableModel`, `LaggedGraph`, `Dag`, `Cpdag`, `Admg` or `Pag`.
#[derive(Debug, Clone, Default)]
pub struct CausalGraph {
    pub(super) names: Vec<String>,
    /// Each is a source, a mark and a target.
    links: Vec<(Lagged, Mark, usize)>,
    /// The variables at which two open links may both point, though their other ends are not linked.
    contested: Vec<String>,
    pag: Option<Pag>,
    /// Those of the search that found it.
    pub(super) notices: Vec<Notice>,
}

impl CausalGraph {
    /// Adds the delayed links of another graph, between the variables that both have.
    ///
    /// So PCMCI+ can direct the links within one step, and F-PCMCI add the curved ones that PCMCI+
    /// does not see.
    ///
    /// ```
    /// use causalkin::decision::CausalGraph;
    /// use causalkin::prelude::*;
    /// use causalkin::scm::{Equation, Scm};
    ///
    /// let log = Scm::new([
    ///     Equation::new("current").linear([("current", 1, 0.8)]),
    ///     Equation::new("heat").linear([("heat", 1, 0.5), ("current", 0, 1.0)]),
    /// ])?
    /// .simulate(2_000, 1)?;
    /// let (within, delayed) = (PcmciPlus::new().fit(&log)?, FPcmci::new().fit(&log)?);
    /// let graph = CausalGraph::from(&within).with_delayed_links_of(&delayed);
    /// let answer = WhatIf::new("current", "heat").fit(graph, &log)?;
    /// assert!(answer.estimate.is_some_and(|effect| (effect - 1.0).abs() < 0.1));
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn with_delayed_links_of(mut self, other: impl Into<Self>) -> Self {
        let (other, known) =
            (other.into(), HashSet::<_>::from_iter(self.links.iter().map(|it| (it.0, it.2))));
        let place = |name: &String| self.names.iter().position(|own| own == name);
        let places: Vec<_> = other.names.iter().map(place).collect();
        let links = other.links.iter().filter_map(|&(source, mark, target)| {
            Some((Lagged::new(places[source.variable]?, source.lag), mark, places[target]?))
        });
        self.links.extend(links.filter(|it| it.0.lag > 0 && !known.contains(&(it.0, it.2))));
        self
    }
}

impl From<&LaggedGraph> for CausalGraph {
    fn from(graph: &LaggedGraph) -> Self {
        let links = graph.indexed_links();
        let links = links.map(|(from, to, link)| (Lagged::new(from, link.lag), link.mark, to));
        let conflicts = graph.links().iter().filter(|link| link.mark == Mark::Conflict);
        let contested = conflicts.flat_map(|link| [&link.source, &link.target]).cloned().collect();
        Self {
            names: graph.variables().to_vec(),
            links: links.collect(),
            contested,
            ..Self::default()
        }
    }
}

impl From<&CausalModel> for CausalGraph {
    fn from(model: &CausalModel) -> Self {
        let mut graph = Self { notices: model.notices().to_vec(), ..Self::from(model.graph()) };
        graph.contested.extend(model.ambiguous_triples().iter().map(|it| it.middle.clone()));
        graph
    }
}

impl From<&ContinualModel> for CausalGraph {
    fn from(model: &ContinualModel) -> Self {
        Self::from(&**model)
    }
}

impl From<&VarModel> for CausalGraph {
    fn from(model: &VarModel) -> Self {
        Self::from(&**model)
    }
}

impl From<&TableModel> for CausalGraph {
    fn from(model: &TableModel) -> Self {
        let is_conflict = |notice: &&Notice| notice.kind == NoticeKind::Conflict;
        let (pag, notices) = (model.pag().cloned(), model.notices().to_vec());
        let mut graph = Self { pag, notices, ..Self::from(model.graph()) };
        let conflicts = model.notices().iter().filter(is_conflict);
        graph.contested.extend(conflicts.flat_map(|notice| notice.variables.clone()));
        graph
    }
}

macro_rules! from_static_graph {
    ($($kind:ident => $pag:expr),+) => {$(
        impl From<&$kind> for CausalGraph {
            fn from(graph: &$kind) -> Self {
                let edges = graph.indexed_edges();
                let links = edges.map(|(from, mark, to)| (Lagged::new(from, 0), mark, to)).collect();
                Self { names: graph.nodes().to_vec(), links, pag: $pag(graph), ..Self::default() }
            }
        }
    )+};
}

from_static_graph!(
    Dag => |_| None, Cpdag => |_| None, Admg => |_| None, Pag => |pag: &Pag| Some(pag.clone())
);

/// A graph by index, with its links sorted by what they say.
pub(super) struct Wiring {
    /// Each variable's direct causes.
    pub causes: Vec<Vec<Lagged>>,
    /// The links within one step, undirected where the direction is open.
    pub instant: Cpdag,
    /// The pairs that may share a hidden cause.
    pub confounded: Vec<(Lagged, usize)>,
    pub contested: Vec<String>,
    pub pag: Option<Pag>,
    pub max_lag: usize,
}

impl Wiring {
    pub fn of(graph: &CausalGraph) -> Result<Self> {
        let mut causes = vec![Vec::new(); graph.names.len()];
        let (mut instant, mut confounded) = (Vec::new(), Vec::new());
        for &(source, mark, target) in &graph.links {
            let has_circles = mark == Mark::Unoriented && graph.pag.is_some();
            if has_circles || matches!(mark, Mark::Bidirected | Mark::PartlyDirected) {
                confounded.push((source, target));
            }
            if mark == Mark::Bidirected {
                continue;
            }
            let is_directed = source.lag > 0 || !mark.is_symmetric();
            causes[target].extend(is_directed.then_some(source));
            if source.lag == 0 {
                let mark = if is_directed { Mark::Directed } else { Mark::Undirected };
                instant.push((&graph.names[source.variable], mark, &graph.names[target]));
            }
        }
        Ok(Self {
            causes,
            instant: Cpdag::new(&graph.names, instant)?,
            confounded,
            contested: graph.contested.clone(),
            pag: graph.pag.clone(),
            max_lag: graph.links.iter().map(|link| link.0.lag).max().unwrap_or(0),
        })
    }

    /// Gives `variable` more delayed causes.
    pub fn add_causes(&mut self, variable: usize, causes: &[Lagged]) {
        self.causes[variable].extend(causes);
        self.max_lag = causes.iter().map(|cause| cause.lag).fold(self.max_lag, usize::max);
    }

    /// Links `variable` and its `partners` each to each within one step, with no direction.
    pub fn open_links(&mut self, variable: usize, partners: &[usize]) -> Result<()> {
        let (mut graph, group) = (self.instant.mixed().clone(), [partners, &[variable]].concat());
        for (index, &a) in partners.iter().enumerate() {
            for &b in &group[index + 1..] {
                if !graph.adjacent(a, b) {
                    graph.set_undirected(a, b);
                }
            }
            // Given `variable`, its causes may bear on a partner though they did not before.
            let is_new = |cause: &&Lagged| !self.causes[a].contains(cause);
            let new: Vec<_> = self.causes[variable].iter().filter(is_new).copied().collect();
            self.causes[a].extend(new);
        }
        self.instant = Cpdag::from_mixed(self.instant.nodes(), graph)?;
        Ok(())
    }

    /// The causes of `node`, with those that an open link may make one.
    pub fn possible_causes(&self, node: Lagged) -> impl Iterator<Item = Lagged> {
        let open = self.instant.mixed().undirected_neighbours(node.variable);
        let causes = self.causes[node.variable].iter().copied();
        causes.chain(open.map(|other| Lagged::new(other, 0))).map(move |it| it.earlier(node.lag))
    }

    /// Whether each variable has a link of any kind.
    pub fn linked(&self) -> Vec<bool> {
        let mut linked = vec![false; self.causes.len()];
        let links = (0..linked.len()).flat_map(|target| {
            self.possible_causes(Lagged::new(target, 0)).map(move |source| (source, target))
        });
        for (source, target) in links.chain(self.confounded.iter().copied()) {
            (linked[source.variable], linked[target]) = (true, true);
        }
        linked
    }

    /// For each variable, the least delay of a possible path from it to `target`, by Dijkstra's
    /// method. The path has at least one link.
    pub fn delays_to(&self, target: usize) -> Vec<Option<usize>> {
        let entry = |node: Lagged| std::cmp::Reverse((node.lag, node.variable));
        let mut delays = vec![None; self.causes.len()];
        let nearest = self.possible_causes(Lagged::new(target, 0)).map(entry);
        let mut queue: std::collections::BinaryHeap<_> = nearest.collect();
        while let Some(std::cmp::Reverse((delay, variable))) = queue.pop() {
            if delays[variable].is_none() {
                delays[variable] = Some(delay);
                queue.extend(self.possible_causes(Lagged::new(variable, delay)).map(entry));
            }
        }
        delays
    }

    /// Refuses lags that the data cannot hold.
    pub fn check_lags(&self, in_time: bool, rows: usize) -> Result<()> {
        let problem = match self.max_lag {
            0 => return Ok(()),
            _ if !in_time => "has lags, so it needs a time series and not a table".into(),
            lag if lag >= rows => format!("has a lag of {lag}, and the log only {rows} rows"),
            _ => return Ok(()),
        };
        Err(Error::InvalidGraph { problem })
    }
}

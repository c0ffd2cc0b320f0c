//! The steps of a fit: order the variables, check the directions, and report.

use causalkin_ci_tests::{Evidence, Memory};
use causalkin_core::{Error, Notice, NoticeKind, Result, Table};
use causalkin_graph::{End, MixedGraph, kind};

use super::causes::Explainer;
use super::directions::{Edges, Outcome};
use super::mechanism::Mechanism;
use super::methods::Method;
use super::order::Placed;
use super::verdict::Judge;
use crate::TableModel;
use crate::tables::functional::precedence::Precedence;
use crate::tables::problem::Problem;
use crate::tables::stopping::{in_time, unplaced_notice};
use crate::tables::usable::exceeds_levels;

/// The most columns. Each pair is tested several times on all rows.
const MAX_VARIABLES: usize = 500;

impl Method {
    pub fn fit(&self, table: &Table) -> Result<TableModel> {
        let (run, width) = (&self.start()?, table.names().len());
        let allowed = format!("at most {MAX_VARIABLES} for a nonlinear model");
        Error::check_setting(width <= MAX_VARIABLES, "columns", width, &allowed)?;
        let settings = &self.settings.with_canonical_rows(true);
        let problem = &Problem::new(table, settings, Self::NEEDS, run)?;
        let (columns, constraints) = (problem.table.columns().collect(), &problem.constraints);
        let explainer =
            Explainer { method: self, columns, constraints, run, fits: Memory::default() };
        let placed = explainer.place(&Precedence::of(problem, &self.settings))?;
        let edges = placed.iter().flat_map(|(target, explanation)| {
            explanation.causes.iter().map(|&(source, evidence)| ((source, *target), evidence))
        });
        let edges = edges.collect();
        let mut outcomes = in_time(explainer.outcomes(&edges, &placed))?;
        if self.mechanism == Mechanism::PostNonlinear {
            outcomes.iter_mut().for_each(|outcomes| doubt_flags(problem, &edges, outcomes));
        }
        let notices = notices(problem, &placed, &explainer.judge(), outcomes.is_some());
        let graph = graph(problem, &edges, outcomes.as_deref());
        Ok(model(problem, &graph, &edges, &placed)?.with_notices(notices))
    }
}

/// A flag that is an effect fits no model, and a distortion can make it pass for the cause.
fn doubt_flags(problem: &Problem, edges: &Edges, outcomes: &mut [Outcome]) {
    let columns: Vec<_> = problem.table.columns().collect();
    for (&(source, _), outcome) in edges.keys().zip(outcomes) {
        if !matches!(outcome, Outcome::Spurious) && !exceeds_levels(columns[source], 2) {
            *outcome = Outcome::Undecided;
        }
    }
}

/// Without `outcomes`, only knowledge directs an edge.
fn graph(problem: &Problem, edges: &Edges, outcomes: Option<&[Outcome]>) -> MixedGraph {
    let mut graph = MixedGraph::new(problem.names().len());
    for (at, &(source, target)) in edges.keys().enumerate() {
        match outcomes.map_or(Outcome::Undecided, |outcomes| outcomes[at]) {
            Outcome::Spurious => {}
            Outcome::Undecided if !problem.constraints.forbids(target, source) => {
                graph.set_edge(source, target, End::Circle, End::Circle);
            }
            _ => graph.orient(source, target),
        }
    }
    problem.constraints.required().for_each(|(source, target)| graph.orient(source, target));
    graph
}

fn model(
    problem: &Problem,
    graph: &MixedGraph,
    edges: &Edges,
    placed: &Placed,
) -> Result<TableModel> {
    let evidence = |a, b, _: &[usize]| {
        Ok(edges.get(&(a, b)).or(edges.get(&(b, a))).copied().unwrap_or(Evidence::NONE))
    };
    if graph.edges().any(|edge| edge.near == End::Circle) {
        return problem.model::<kind::Ancestral>(graph, evidence);
    }
    let model = problem.model::<kind::Acyclic>(graph, evidence)?;
    let order = placed.iter().rev().map(|(node, _)| &problem.names()[*node]);
    Ok(if placed.len() == graph.node_count() { model.with_order(order) } else { model })
}

fn notices(problem: &Problem, placed: &Placed, judge: &Judge, is_checked: bool) -> Vec<Notice> {
    let names = problem.names();
    let unplaced = (0..names.len()).filter(|&node| placed.iter().all(|placed| placed.0 != node));
    let stopped = unplaced_notice(unplaced.map(|node| &names[node]).collect()).or_else(|| {
        let message = "the deadline came before the directions were checked, so they are left open";
        (!is_checked).then(|| Notice::general(NoticeKind::StoppedEarly, message))
    });
    let misfits = placed.iter().filter(|(_, own)| !judge.fits(own.p_value));
    let misfits: Vec<_> = misfits.map(|(node, _)| &names[*node]).collect();
    let misfit = misfits.first().map(|first| {
        let message = format!(
            "no choice of causes left independent noise in {} variables, such as `{first}`, so the \
             data direct no edge into them. A hidden common cause, or noise of another form, does that",
            misfits.len()
        );
        Notice::new(NoticeKind::Assumption, misfits.iter().copied(), message)
    });
    stopped.into_iter().chain(misfit).collect()
}

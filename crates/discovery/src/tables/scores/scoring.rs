//! What GES and MMHC share: the choice of a score, the limits of a search, and its result.

use std::fmt;
use std::sync::Arc;

use causalkin_ci_tests::Evidence;
use causalkin_core::{Error, Notice, NoticeKind, Result, Run, Table};
use causalkin_graph::{MixedGraph, kind};

use super::score::toggled;
use super::search::{Families, directions};
use super::{Bdeu, Bic, Score, alarms, coincidences};
use crate::TableModel;
use crate::tables::problem::{Needs, Problem};
use crate::tables::settings::Settings;
use crate::tables::usable::holds_categories;

/// The work that a search without a deadline may do, and what each pair of variables adds to that.
const WORK: (u64, u64) = (400_000_000_000, 100_000);

#[derive(Clone, Default)]
pub(super) struct Scoring {
    /// `None` leaves the choice to the columns.
    pub score: Option<Arc<dyn Score>>,
    pub settings: Settings,
}

impl fmt::Debug for Scoring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let score = if self.score.is_some() { "given" } else { "by the columns" };
        f.debug_struct("Scoring").field("score", &score).field("settings", &self.settings).finish()
    }
}

impl Scoring {
    /// Starts the clock, and makes the table ready.
    pub fn start(
        &self,
        table: &Table,
        canonical_rows: bool,
    ) -> Result<(Run, Problem, Arc<dyn Score>)> {
        let run = self.settings.control.start()?;
        let needs = Needs { amounts: false, complete_rows: true };
        let settings = self.settings.with_canonical_rows(canonical_rows);
        let mut problem = Problem::new(table, &settings, needs, &run)?;
        let score: Arc<dyn Score> = match &self.score {
            Some(score) => Arc::clone(score),
            None if holds_categories(&problem.table) => Arc::new(Bdeu::new().marginal_prior(true)),
            None => {
                let table = &problem.table;
                let pairs =
                    [alarms::explained_pairs(table, &run)?, coincidences::pairs(table, &run)?];
                pairs.into_iter().flatten().for_each(|[a, b]| problem.constraints.exclude(a, b));
                Arc::new(Bic::new())
            }
        };
        Ok((run, problem, score))
    }

    pub fn work_limit(&self, problem: &Problem) -> u64 {
        let pairs = (problem.names().len() as u64).pow(2) / 2;
        if self.settings.control.deadline.is_some() { u64::MAX } else { WORK.0 + WORK.1 * pairs }
    }
}

/// Runs `search` from the required edges, and reports the class of the DAG that it leaves, even if
/// it is stopped.
pub(super) fn conclude(
    families: &Families,
    is_equivalent: bool,
    search: impl FnOnce(&mut MixedGraph) -> Result<()>,
) -> Result<TableModel> {
    let problem = families.problem;
    let mut dag = directions::required(families.node_count(), &problem.constraints);
    check_start(families, &dag)?;
    let mut outcome = search(&mut dag);
    let mut class = directions::class_of(&dag, &problem.constraints);
    if outcome.is_ok() && !is_equivalent {
        outcome = directions::add_scored(&mut class, &dag, families);
    }
    let stop = match outcome {
        Ok(()) => None,
        Err(Error::DeadlineExceeded { limit }) => Some(format!("at its deadline of {limit:?}")),
        Err(_) if families.is_exhausted() => {
            Some("at its limit of work, which a deadline would replace".into())
        }
        Err(error) => return Err(error),
    };
    let model = problem.model::<kind::Pattern>(&class, |source, target, other| {
        let own = families.score.evidence(source, target, other);
        own.map_or_else(|| evidence_from_gain(families, &dag, source, target), Ok)
    })?;
    let notice = stop.map(|stop| stopped_early(&format!("stopped {stop}")));
    Ok(model.with_score(families.total(&dag)?).with_notices(notice))
}

fn check_start(families: &Families, required: &MixedGraph) -> Result<()> {
    for (node, name) in families.problem.names().iter().enumerate() {
        if !families.local(node, required.parents(node))?.is_finite() {
            let problem =
                "has no finite score with its required causes alone; the rows may be too few";
            return Err(Error::InvalidColumn { name: name.clone(), problem: problem.into() });
        }
    }
    Ok(())
}

/// Says what the search `did`, and what follows for the graph.
pub(super) fn stopped_early(did: &str) -> Notice {
    let message = format!(
        "the search {did}; the graph is the best so far, and may lack true edges and hold false ones"
    );
    Notice::general(NoticeKind::StoppedEarly, message)
}

/// The strength is the correlation that would gain as much likelihood. The p-value is the
/// reciprocal of the Bayes factor, which errs on the high side.
fn evidence_from_gain(
    families: &Families,
    dag: &MixedGraph,
    a: usize,
    b: usize,
) -> Result<Evidence> {
    let (source, target) = if dag.is_directed(a, b) { (a, b) } else { (b, a) };
    let parents = dag.parents(target);
    let gain =
        families.local(target, parents)? - families.local(target, &toggled(parents, source))?;
    let (gain, rows) = (gain.max(0.0), families.problem.table.rows() as f64);
    Ok(Evidence::new((1.0 - (-2.0 * gain / rows).exp()).sqrt(), (-gain).exp()))
}

/// Writes the setters of [`Scoring`] for a method that keeps it in the field `scoring`.
macro_rules! scoring_setters {
    () => {
        /// The score to maximise. By default it is [`Bdeu`](crate::Bdeu) with its marginal prior if
        /// every column is categorical or takes at most five values, and otherwise
        /// [`Bic`](crate::Bic).
        #[must_use]
        pub fn score(mut self, score: impl $crate::Score + 'static) -> Self {
            self.scoring.score = Some(std::sync::Arc::new(score));
            self
        }

        $crate::tables::settings::table_setters!(scoring.settings);
    };
}

pub(super) use scoring_setters;

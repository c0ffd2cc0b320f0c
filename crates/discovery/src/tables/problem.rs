//! The steps before and after every method's search.

use causalkin_ci_tests::Evidence;
use causalkin_core::{Result, Run, Table, Window};
use causalkin_graph::kind::Kind;
use causalkin_graph::{End, Graph, MixedGraph};

use super::knowledge::{Constraints, unmet};
use super::settings::Settings;
use super::{Structure, TableModel, row_order, usable};

/// What a method asks of its table.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Needs {
    /// Refuses a categorical column with more than two labels.
    pub amounts: bool,
    /// Leaves out each row with a gap. Otherwise gaps stay, for each test to skip.
    pub complete_rows: bool,
}

/// A table made ready for a search, whose nodes are the columns of [`Self::table`].
#[derive(Debug)]
pub(crate) struct Problem {
    /// The columns in use, at least one. They are in order of name, so that the caller's order
    /// decides no tie.
    pub table: Table,
    pub constraints: Constraints,
    /// All the caller's columns, in the caller's order.
    variables: Vec<String>,
}

impl Problem {
    pub fn new(table: &Table, settings: &Settings, needs: Needs, run: &Run) -> Result<Self> {
        usable::check_size(table)?;
        settings.knowledge.check(table)?;
        let mut usable = usable::columns(table, settings.screening, run)?;
        let in_time = usable::serial_notice(&usable);
        usable = usable.with_notices(in_time);
        if needs.amounts {
            usable::check_amounts(&usable)?;
        }
        // Fewer rows can leave a column constant or a copy, and show a new wild reading.
        while needs.complete_rows
            && let Some(complete) = usable::complete_rows(&usable)?
        {
            usable = usable::columns(&complete, settings.screening, run)?;
        }
        for edge in &settings.knowledge.required {
            if let Some(lost) = edge.iter().find(|&name| !usable.names().contains(name)) {
                return Err(unmet(edge, usable::reason(&usable, lost)));
            }
        }
        let mut names = usable.names().to_vec();
        names.sort_unstable();
        let (variables, table) = (table.names().to_vec(), usable.select(names)?);
        let table = if settings.canonical_rows { row_order::canonical(&table)? } else { table };
        Ok(Self { constraints: settings.knowledge.among(&table), table, variables })
    }

    /// The nodes' names.
    pub fn names(&self) -> &[String] {
        self.table.names()
    }

    /// The node of a column that is in use, such as an end of a link of [`Self::model`].
    pub fn node(&self, name: &str) -> usize {
        self.names().partition_point(|known| known.as_str() < name)
    }

    /// Every row, for [`Moments`](causalkin_core::numerics::Moments) and independence tests.
    pub fn window(&self) -> Result<Window<'_>> {
        Window::new(self.table.as_series(), 0)
    }

    /// The result for `graph`, of the kind `K`, over all the caller's columns and with the notices.
    ///
    /// `evidence(source, target, conditions)` gives each link its strength and p-value. The
    /// conditions are the other causes of the target.
    pub fn model<K: Kind>(
        &self,
        graph: &MixedGraph,
        mut evidence: impl FnMut(usize, usize, &[usize]) -> Result<Evidence>,
    ) -> Result<TableModel>
    where
        Structure: From<Graph<K>>,
    {
        let found = Graph::<K>::from_mixed(self.names(), graph.clone())?;
        let whole = Graph::<K>::new(&self.variables, found.edges())?;
        let model = TableModel::new(whole, |source, target| {
            let (source, target) = (self.node(source), self.node(target));
            let is_symmetric = graph.end(source, target) == graph.end(target, source);
            let (source, target) =
                if is_symmetric && source > target { (target, source) } else { (source, target) };
            evidence(source, target, &other_causes(graph, source, target))
        })?;
        // A second screening, on the complete rows, repeats some findings.
        let notices = self.table.notices();
        let first =
            notices.iter().enumerate().filter(|&(at, notice)| !notices[..at].contains(notice));
        Ok(model.with_notices(first.map(|(_, notice)| notice.clone())))
    }
}

fn other_causes(graph: &MixedGraph, source: usize, target: usize) -> Vec<usize> {
    let into =
        graph.edges_at(target).filter(|edge| edge.near == End::Arrow && edge.far != End::Arrow);
    into.map(|edge| edge.to).filter(|&cause| cause != source).collect()
}

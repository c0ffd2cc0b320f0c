//! What the user knows beforehand: required and forbidden edges, and tiers.

use std::collections::BTreeSet;

use causalkin_core::{Error, Result, Table};
use causalkin_graph::{Dag, Mark};

use crate::knowledge::{NamedLink, check_tiers};

#[derive(Debug, Clone, Default)]
pub(crate) struct Knowledge {
    /// Each a source and a target.
    pub required: Vec<[String; 2]>,
    pub forbidden: Vec<[String; 2]>,
    pub exogenous: Vec<String>,
    /// From early to late.
    pub tiers: Vec<Vec<String>>,
}

/// [`Knowledge`] without contradictions, by the indices of one table's columns.
#[derive(Debug, Clone)]
pub(crate) struct Constraints {
    required: BTreeSet<(usize, usize)>,
    forbidden: BTreeSet<(usize, usize)>,
    exogenous: Vec<bool>,
    tiers: Vec<Option<usize>>,
}

impl Knowledge {
    /// Checks that every name is a column of `table`, and that nothing contradicts.
    pub fn check(&self, table: &Table) -> Result<()> {
        let edges = self.required.iter().chain(&self.forbidden).flatten();
        for name in edges.chain(&self.exogenous).chain(self.tiers.iter().flatten()) {
            table.index_of(name)?;
        }
        if !self.required.is_empty() {
            Dag::new(table.names(), self.required.iter().map(|[a, b]| (a, Mark::Directed, b)))?;
        }
        check_tiers(&self.tiers)?;
        let constraints = self.among(table);
        for edge @ [source, target] in &self.required {
            if let Some(ban) = constraints.ban(table.index_of(source)?, table.index_of(target)?) {
                return Err(unmet(edge, ban));
            }
        }
        Ok(())
    }

    /// What is known about the columns of `table`. Other names are passed over.
    pub fn among(&self, table: &Table) -> Constraints {
        let index = |name: &String| table.names().iter().position(|known| known == name);
        let indexed = |edges: &[[String; 2]]| {
            edges.iter().filter_map(|[source, target]| index(source).zip(index(target))).collect()
        };
        let width = table.names().len();
        let (mut exogenous, mut tiers) = (vec![false; width], vec![None; width]);
        self.exogenous.iter().filter_map(index).for_each(|node| exogenous[node] = true);
        for (tier, names) in self.tiers.iter().enumerate() {
            names.iter().filter_map(index).for_each(|node| tiers[node] = Some(tier));
        }
        let (required, forbidden) = (indexed(&self.required), indexed(&self.forbidden));
        Constraints { required, forbidden, exogenous, tiers }
    }
}

/// Says that `edge` is required, but `obstacle`.
pub(super) fn unmet([source, target]: &[String; 2], obstacle: &str) -> Error {
    NamedLink::new(source, None, target).invalid(format!("is required, but {obstacle}"))
}

impl Constraints {
    /// The required edges, which form no cycle.
    pub fn required(&self) -> impl Iterator<Item = (usize, usize)> {
        self.required.iter().copied()
    }

    /// Whether an edge must join the two, in either direction.
    pub fn joins(&self, a: usize, b: usize) -> bool {
        self.required.contains(&(a, b)) || self.required.contains(&(b, a))
    }

    /// Whether `source -> target` is ruled out, as it also is when the opposite is required.
    pub fn forbids(&self, source: usize, target: usize) -> bool {
        self.ban(source, target).is_some() || self.required.contains(&(target, source))
    }

    /// Rules out any edge between the two, unless one is required.
    pub fn exclude(&mut self, a: usize, b: usize) {
        if !self.joins(a, b) {
            self.forbidden.extend([(a, b), (b, a)]);
        }
    }

    /// Whether no edge may join the two.
    pub fn excludes(&self, a: usize, b: usize) -> bool {
        self.forbids(a, b) && self.forbids(b, a)
    }

    fn ban(&self, source: usize, target: usize) -> Option<&'static str> {
        if self.forbidden.contains(&(source, target)) {
            Some("it is also forbidden")
        } else if self.exogenous[target] {
            Some("its target is exogenous")
        } else {
            let tiers = self.tiers[source].zip(self.tiers[target]);
            tiers.filter(|(from, to)| from > to).map(|_| "it leads into an earlier tier")
        }
    }
}

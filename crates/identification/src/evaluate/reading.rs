//! The complete rows of the columns that a formula needs from one data set.

use std::collections::HashMap;

use causalkin_core::wording::listing;
use causalkin_core::{Error, Notice, NoticeKind, Result};

use super::domain::{Column, Domain};
use super::sample::Sample;
use super::{Data, Source};
use crate::wording::data_name;
use crate::{Formula, IdentifyError, Variables};

/// A data set before its values are encoded.
pub(super) struct Reading<'a> {
    source: Source<'a>,
    experiment: Variables,
    /// By variable. `None` for those that are not read.
    pub columns: Vec<Option<Column<'a>>>,
    rows: usize,
}

impl<'a> Reading<'a> {
    pub fn new(
        formula: &Formula,
        data: &Data<'a>,
        experiment: &Variables,
        read: &Variables,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let set = formula.names(experiment);
        let source = data.find(&set).ok_or(IdentifyError::MissingData { data: data_name(&set) })?;
        notices.extend_from_slice(source.table.notices());
        let rows = complete_rows(source, &formula.names(read), &data_name(&set), notices)?;
        let mut columns: Vec<_> = formula.variables().iter().map(|_| None).collect();
        for (variable, name) in read.iter().zip(formula.names(read)) {
            let values = source.table.column(name)?;
            let values = rows.iter().map(|&row| values[row]).collect();
            columns[variable] = Some(Column { values, labels: source.table.labels(name) });
        }
        Ok(Self { source, experiment: experiment.clone(), columns, rows: rows.len() })
    }

    /// Whether the values of the column `name` were declared to be levels.
    pub fn has_levels(&self, name: &str) -> bool {
        self.source.exact.is_some() || self.source.table.is_categorical(name)
    }

    /// Whether every combination of the values of `variables` has rows enough for a regression.
    pub fn fills(&self, variables: &[usize]) -> bool {
        let columns: Vec<_> =
            variables.iter().flat_map(|&variable| &self.columns[variable]).collect();
        let mut counts = HashMap::<Vec<u64>, usize>::new();
        for row in 0..self.rows {
            let stratum = columns.iter().map(|column| (column.values[row] + 0.0).to_bits());
            *counts.entry(stratum.collect()).or_default() += 1;
        }
        let combinations = columns
            .iter()
            .map(|&column| Domain::count_values(&[column]))
            .fold(1, usize::saturating_mul);
        let enough = 10 + 2 * self.columns.iter().flatten().count();
        counts.len() == combinations && counts.values().all(|&count| count >= enough)
    }

    pub fn encode(self, domains: &[Domain]) -> Sample {
        let encode = |(column, domain): (Option<Column>, &Domain)| {
            column.map(|column| domain.encode(column)).unwrap_or_default()
        };
        let columns = self.columns.into_iter().zip(domains).map(encode).collect();
        Sample::new(self.experiment, self.rows, columns, self.source.exact, domains)
    }
}

fn complete_rows(
    source: Source,
    names: &[&str],
    data: &str,
    notices: &mut Vec<Notice>,
) -> Result<Vec<usize>> {
    let total = source.table.rows();
    let (mut rows, mut gappy): (Vec<_>, Vec<_>) = ((0..total).collect(), Vec::new());
    for &name in names {
        let column = source.table.column(name)?;
        if !column.iter().all(|value| value.is_finite()) {
            rows.retain(|&row| column[row].is_finite());
            gappy.push(name);
        }
        if rows.is_empty() {
            let problem = format!("has no value in any row of {data} that has the others");
            return Err(Error::InvalidColumn { name: name.into(), problem });
        }
    }
    if rows.len() < total {
        let (lost, columns) = (total - rows.len(), listing(&gappy));
        let message =
            format!("{lost} of the {total} rows of {data} lack {columns} and were left out");
        notices.push(Notice::new(NoticeKind::Missing, gappy, message));
    }
    Ok(rows)
}

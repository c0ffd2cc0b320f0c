//! Screens the covariates and turns categories into indicators.

use std::sync::Arc;

use causalkin_core::numerics::levels;
use causalkin_core::numerics::{Scale, one_if};
use causalkin_core::wording::listing;
use causalkin_core::{Notice, NoticeKind, Result, Run, Screened, Table};

use super::bookkeeping::{confounding_cluster, treatment_drifts_with};
use crate::covariate::{Labels, Origin, Values, label};
use crate::error::invalid_column;
use crate::linear::Design;
use crate::units::RowList;
use crate::{Covariate, EffectError, Study};

const MOST_COLUMNS: usize = 4_096;
const MOST_INDICATOR_CELLS: usize = 500_000_000;

/// The covariates that screening left, on all rows.
pub(super) struct Candidates {
    table: Arc<Table>,
    /// Each one's position in `table`, with its scale.
    in_use: Vec<(usize, Scale)>,
}

impl Candidates {
    pub fn screen(study: &Study, notices: &mut Vec<Notice>, run: &Run) -> Result<Self> {
        let (mut names, cluster) = (study.covariate_names(), confounding_cluster(study, notices));
        // It goes first, so that what is constant within clusters is the one to be found redundant.
        names.splice(..0, cluster.cloned());
        if names.is_empty() {
            return Ok(Self { table: Arc::new(study.table.clone()), in_use: Vec::new() });
        }
        check_size(study.table.rows(), names.len(), 0)?;
        let chosen = study.table.select(&names)?.with_categorical(cluster)?;
        let mut screened = match study.screening {
            true => Screened::of_table(&chosen, run)?,
            false => Screened::skipped(chosen.as_series()),
        };
        let mut findings = screened.series().notices()[chosen.notices().len()..].to_vec();
        if study.covariates.is_some() {
            check_none_empty(&findings)?;
        }
        for finding in findings.iter_mut().filter(|it| it.kind == NoticeKind::Clock) {
            let name = &finding.variables[0];
            if study.covariates.is_some() {
                screened.readmit(chosen.as_series(), chosen.index_of(name)?);
                finding.message = format!("`{name}` looks like a row number, but is kept as named");
            } else if treatment_drifts_with(study, name) {
                finding.message += ". The treatment drifts with it, so if it is the order in time, \
                                    name it among the covariates";
            }
        }
        let table = screened.table();
        // Skipped rows get a notice of their own, and no estimator minds a covariate's units.
        let matters = |n: &Notice| !matches!(n.kind, NoticeKind::Missing | NoticeKind::Magnitude);
        notices.extend(findings.into_iter().filter(matters));
        let window = screened.window(0).ok();
        let scale = |at, values| window.as_ref().map_or_else(|| Scale::of(values), |w| w.scale(at));
        let columns = table.columns().enumerate().filter(|&(at, _)| screened.in_use(at));
        let in_use = columns.map(|(at, values)| (at, scale(at, values))).collect();
        Ok(Self { table: Arc::new(table), in_use })
    }

    pub fn table(&self) -> Arc<Table> {
        Arc::clone(&self.table)
    }

    /// The name and values of each covariate that has missing values.
    pub fn with_gaps(&self) -> impl Iterator<Item = (&str, &[f64])> {
        let gappy = self.in_use.iter().filter(|(_, scale)| scale.has_gaps());
        gappy.filter_map(|&(at, _)| {
            Some((&self.table.names()[at][..], self.table.columns().nth(at)?))
        })
    }

    /// The columns of numbers on `rows`.
    pub fn expand(
        &self,
        rows: &RowList,
        screening: bool,
        notices: &mut Vec<Notice>,
        run: &Run,
    ) -> Result<Vec<Covariate>> {
        let (mut columns, mut indicators) = (Vec::new(), 0);
        let all_rows = rows.count() == self.table.rows();
        for &(at, scale) in &self.in_use {
            run.check()?;
            let source = self.table.names()[at].clone();
            let values = Values::Shared(self.table(), at).on_rows(rows);
            if self.table.is_categorical(&source) {
                let categories = self.categories(&source, &values);
                indicators += categories.len() - 1;
                check_size(rows.count(), columns.len() + categories.len() - 1, indicators)?;
                columns.extend(indicators_of(&source, &values, &categories));
            } else {
                let scale = if all_rows { scale } else { Scale::of(&values) };
                columns.push(Covariate::scaled(Origin { source, category: None }, values, scale));
            }
        }
        if screening && (indicators > 0 || !all_rows) {
            return without_redundant(columns, rows.count(), notices, run);
        }
        Ok(columns)
    }

    /// Each label that occurs, in order, with its code.
    fn categories(&self, name: &str, values: &[f64]) -> Vec<(String, f64)> {
        let labelled = |code| (label(self.table.labels(name), code), code);
        let mut categories: Vec<_> = levels(values).into_iter().map(labelled).collect();
        categories.sort_by(|a, b| a.0.cmp(&b.0));
        categories
    }
}

/// A constant or a copy adds nothing, but to drop any other covariate that the user named would
/// leave its confounding in the estimate.
fn check_none_empty(findings: &[Notice]) -> Result<()> {
    let Some(notice) = findings.iter().find(|it| it.kind == NoticeKind::Empty) else {
        return Ok(());
    };
    let problem = "is named as a covariate but has no value in most rows; leave it out, or \
                   switch screening off";
    Err(invalid_column(&notice.variables[0], problem))
}

fn indicators_of(source: &str, values: &[f64], categories: &[(String, f64)]) -> Vec<Covariate> {
    let labels = Labels::from(Vec::from_iter(categories.iter().map(|(label, _)| label.clone())));
    let indicator = |own: usize| {
        let origin = Origin { source: source.into(), category: Some((labels.clone(), own)) };
        let ones: Vec<_> = values.iter().map(|&value| one_if(value == categories[own].1)).collect();
        Covariate::new(origin, ones.into())
    };
    (1..categories.len()).map(indicator).collect()
}

fn check_size(rows: usize, columns: usize, indicators: usize) -> Result<(), EffectError> {
    let limit = if columns > MOST_COLUMNS {
        "4,096 covariates"
    } else if rows.saturating_mul(indicators) > MOST_INDICATOR_CELLS {
        "500 million indicator cells"
    } else {
        return Ok(());
    };
    Err(EffectError::TooLarge { rows, columns, limit })
}

/// Skipping rows can leave a column constant, and one grouping can fix the indicators of another.
fn without_redundant(
    columns: Vec<Covariate>,
    rows: usize,
    notices: &mut Vec<Notice>,
    run: &Run,
) -> Result<Vec<Covariate>> {
    if columns.len() >= rows {
        return Ok(columns);
    }
    let independent = Design::of(rows, &columns).independent_columns(run)?;
    let (mut kept, mut sources, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for (column, independent) in columns.into_iter().zip(independent) {
        if independent {
            kept.push(column);
        } else {
            sources.push(column.source().to_owned());
            names.push(column.name());
        }
    }
    if !names.is_empty() {
        sources.dedup();
        let names = listing(&names);
        let message =
            format!("{names}: constant or fixed by other covariates in the rows used; set aside");
        notices.push(Notice::new(NoticeKind::Collinear, sources, message));
    }
    Ok(kept)
}

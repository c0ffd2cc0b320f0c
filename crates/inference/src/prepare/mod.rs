//! From a study's table to the units that every estimator works on.

mod bends;
mod bookkeeping;
mod covariates;
mod ids;
mod outcome;
mod overlap;
mod rare_labels;
mod several_arms;
mod two_valued;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use causalkin_core::numerics::finite;
use causalkin_core::numerics::two_values;
use causalkin_core::wording::{listing, row_list};
use causalkin_core::{Error, Notice, NoticeKind, Result, Run};

use self::covariates::Candidates;
pub(crate) use self::overlap::separation;
use crate::covariate::Values;
use crate::error::invalid_column;
use crate::slices::{group_count, is_binary, numbered};
use crate::study::Rows;
use crate::uncertainty::Dependence;
use crate::units::{RowList, Score};
use crate::{EffectError, Study, TreatmentKind, Units};

/// With fewer clusters than this, their spread is poorly known.
const FEW_CLUSTERS: usize = 10;

/// What `work` makes of the units of `study`. If it finds no overlap, and rare labels are to blame,
/// it gets the units again without their rows. A method that can speak for those rows keeps them.
pub(crate) fn with_units<T>(
    study: &Study,
    kind: TreatmentKind,
    run: &Run,
    work: impl Fn(&Units) -> Result<T>,
) -> Result<T> {
    let units = prepare(study, kind, &[], run)?;
    let answer = work(&units);
    let cause = answer.as_ref().err().and_then(EffectError::of);
    if cause.is_some_and(EffectError::is_about_overlap)
        && is_binary(units.treatment())
        && let Some((rows, notice)) = rare_labels::unmatched_rows(&units, run)?
    {
        drop(units);
        let mut rest = prepare(study, kind, &rows, run)?;
        rest.notices.push(notice);
        rest.unmatched = rows;
        return work(&rest);
    }
    answer
}

/// The units of two arms that [`with_units`] gave to the work that ended in these `notices`.
pub(crate) fn units_noted_in(notices: &[Notice], study: &Study, run: &Run) -> Result<Units> {
    let units = study.units(run)?;
    if notices.iter().any(|notice| notice.kind == NoticeKind::Trimmed)
        && let Some((rows, notice)) = rare_labels::unmatched_rows(&units, run)?
        && notices.contains(&notice)
    {
        return prepare(study, TreatmentKind::TwoArms, &rows, run);
    }
    Ok(units)
}

/// The units of `study`, but for the rising rows that are `left_out`.
pub(crate) fn prepare(
    study: &Study,
    kind: TreatmentKind,
    left_out: &[usize],
    run: &Run,
) -> Result<Units> {
    check_settings(study, kind != TreatmentKind::Any)?;
    let two_arms = match (kind, &study.treated) {
        (TreatmentKind::TwoArms, _) | (TreatmentKind::Arms, Some(_)) => true,
        (TreatmentKind::Arms, None) => has_at_most_two_arms(study),
        (TreatmentKind::Any, None) => false,
        (TreatmentKind::Any, Some(treated)) => {
            let valid = study.treatments.len() == 1 && has_at_most_two_arms(study);
            Error::check_setting(valid, "treated", treated, "left out for doses and many causes")?;
            true
        }
    };
    let mut units = assemble(study, two_arms, left_out, run)?;
    if !two_arms && kind == TreatmentKind::Arms {
        if two_values(units.treatment()).is_some() {
            // The other arms lay only in rows that were skipped.
            return prepare(study, TreatmentKind::TwoArms, left_out, run);
        }
        several_arms::check(&mut units, run)?;
    }
    if !two_arms {
        return Ok(units);
    }
    if let Some((mut rows, notice)) = overlap::bystanders(&units, run) {
        drop(units);
        rows.extend(left_out);
        rows.sort_unstable();
        units = assemble(study, two_arms, &rows, run)?;
        units.notices.push(notice);
    }
    overlap::check(&mut units, run)?;
    units.notices.extend(study.screening.then(|| bends::notice(&units, run)).flatten());
    Ok(units)
}

fn has_at_most_two_arms(study: &Study) -> bool {
    let column = study.table.column(&study.treatments[0]).unwrap_or_default();
    let known: Vec<_> = column.iter().copied().filter(|&value| finite(value)).collect();
    two_values(&known).is_some()
}

/// The complete rows, but for the rising ones that are `left_out`.
fn assemble(study: &Study, two_arms: bool, left_out: &[usize], run: &Run) -> Result<Units> {
    let roles = roles(study)?;
    let mut notices = study.table.notices().to_vec();
    let candidates = Candidates::screen(study, &mut notices, run)?;
    let table = Arc::new(study.table.clone());
    let column = |name: &str| Ok(Values::Shared(Arc::clone(&table), table.index_of(name)?));
    let mut named: Vec<_> = roles.iter().map(|&(name, _)| column(name)).collect::<Result<_>>()?;
    named[0] = outcome::screened(study, named[0].clone(), &mut notices, run)?;

    let needed = roles.iter().zip(&named).map(|(&(name, _), values)| (name, &values[..]));
    let mut rows = complete_rows(needed.chain(candidates.with_gaps()), table.rows(), &mut notices)?;
    if !left_out.is_empty() {
        let kept = rows.as_slice().iter().filter(|row| left_out.binary_search(row).is_err());
        rows = kept.copied().collect::<Vec<_>>().into();
    }
    let mut named = named.into_iter().map(|values| values.on_rows(&rows));
    let raw_outcome = named.next().ok_or(Error::NoVariables)?;
    let mut treatments: Vec<_> = named.by_ref().take(study.treatments.len()).collect();
    if two_arms {
        treatments[0] = two_valued::treatment(study, treatments[0].clone(), &mut notices)?;
    }
    let arms = two_arms.then_some(&treatments[0][..]);
    let mut units = Units {
        outcome: outcome::coded(study, raw_outcome, &mut notices)?,
        columns: candidates.expand(&rows, study.screening, &mut notices, run)?,
        dependence: dependence(study, named.next(), arms, &mut notices)?,
        screened: candidates.table(),
        study: Arc::new(study.clone()),
        poor_overlap: Vec::new(),
        unmatched: Vec::new(),
        matrix: OnceLock::new(),
        score: Score::default(),
        rows,
        treatments,
        notices,
    };
    units.notices.extend(outcome::copy_notice(&units));
    if study.screening {
        units.notices.extend(ids::notices(&units));
    }
    Ok(units)
}

fn check_settings(study: &Study, two_arms: bool) -> Result<()> {
    let confidence = study.confidence;
    let valid = confidence > 0.0 && confidence < 1.0;
    Error::check_setting(valid, "confidence", confidence, "between 0 and 1")?;
    let no_window = matches!(study.rows, Rows::Autocorrelated { window: Some(0) });
    Error::check_setting(!no_window, "autocorrelated_within", 0, "at least 1")?;
    match study.treatments.len() {
        count @ 2.. if two_arms => Err(EffectError::TreatmentCount { count }.into()),
        _ => Ok(()),
    }
}

/// The outcome, the treatments and any cluster column, in that order, each with its role.
fn roles(study: &Study) -> Result<Vec<(&str, &'static str)>> {
    let mut roles = vec![(&study.outcome[..], "the outcome")];
    roles.extend(study.treatments.iter().map(|name| (&name[..], "a treatment")));
    let exclusive = roles.len();
    if let Rows::ClusteredBy(name) = &study.rows {
        roles.push((name, "the cluster"));
    }
    let covariates = study.covariates.iter().flatten().map(|name| (&name[..], "a covariate"));
    for (position, (name, second)) in roles.iter().copied().chain(covariates).enumerate() {
        check_present(study, name)?;
        let earlier = &roles[..position.min(exclusive)];
        if let Some(&(_, first)) = earlier.iter().find(|(taken, _)| *taken == name) {
            return Err(EffectError::TwoRoles { name: name.into(), first, second }.into());
        }
    }
    Ok(roles)
}

/// A column that the reader left out is in the user's file, so the error says why it is not here.
fn check_present(study: &Study, name: &str) -> Result<()> {
    let about = |notice: &&Notice| {
        notice.kind == NoticeKind::LeftOut && notice.variables.iter().any(|left| left == name)
    };
    study.table.index_of(name).map(drop).map_err(|unknown| {
        let reason = study.table.notices().iter().find(about);
        reason.map_or(unknown, |notice| invalid_column(name, format!("was not read: {notice}")))
    })
}

/// The rows in which each of `columns` has a value.
fn complete_rows<'a>(
    columns: impl Iterator<Item = (&'a str, &'a [f64])>,
    length: usize,
    notices: &mut Vec<Notice>,
) -> Result<RowList> {
    let has_gaps = |values: &[f64]| !values.iter().fold(true, |all, &value| all & finite(value));
    let gappy: Vec<_> = columns.filter(|(_, values)| has_gaps(values)).collect();
    if gappy.is_empty() {
        return Ok(RowList::all(length));
    }
    let (rows, skipped): (Vec<_>, Vec<_>) =
        (0..length).partition(|&row| gappy.iter().all(|(_, values)| finite(values[row])));
    let columns: Vec<_> = gappy.iter().map(|&(name, _)| name.to_owned()).collect();
    if rows.is_empty() {
        return Err(EffectError::NoCompleteRows { columns }.into());
    }
    let (names, count, list) = (listing(&columns), skipped.len(), row_list(&skipped));
    let message = format!("{names}: no value in {count} of {length} rows; skipped {list}");
    notices.push(Notice::new(NoticeKind::Missing, columns, message));
    Ok(rows.into())
}

fn dependence(
    study: &Study,
    ids: Option<Values>,
    arms: Option<&[f64]>,
    notices: &mut Vec<Notice>,
) -> Result<Dependence> {
    let (name, ids) = match (&study.rows, ids) {
        (Rows::ClusteredBy(name), Some(ids)) => (name, ids),
        (&Rows::Autocorrelated { window }, _) => return Ok(Dependence::Autocorrelated { window }),
        _ => return Ok(Dependence::Independent),
    };
    let clusters = numbered(&ids);
    // An arm's mean is known only as well as the spread among its own clusters.
    let in_arm = |arms: &[f64], arm: f64| {
        let members = clusters.iter().zip(arms).filter(|&(_, &own)| own == arm);
        members.map(|(cluster, _)| cluster).collect::<HashSet<_>>().len()
    };
    let (count, place) = match arms {
        Some(arms) => (in_arm(arms, 0.0).min(in_arm(arms, 1.0)), " in one arm"),
        None => (group_count(&clusters), ""),
    };
    if count < 2 {
        let problem = format!("makes a single cluster{place}, and an error needs several");
        return Err(invalid_column(name, problem));
    }
    if count < FEW_CLUSTERS {
        let message =
            format!("`{name}`: only {count} clusters{place}, so the error is a rough guess");
        notices.push(Notice::new(NoticeKind::Assumption, [name], message));
    }
    Ok(Dependence::Clustered(clusters))
}

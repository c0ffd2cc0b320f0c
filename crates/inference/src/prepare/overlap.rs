//! Whether the arms can be compared.

use causalkin_core::wording::{listing, row_list};
use causalkin_core::{Notice, NoticeKind, Result, Run};

use crate::units::SMALLEST_ARM;
use crate::{Covariate, EffectError, Estimand, Units};

/// A unit has few counterparts if its odds of treatment are this many times above or below the usual.
const POOR_ODDS: f64 = 50.0;
/// If more than this share of the units have few counterparts, any estimate is a guess.
const HOPELESS: f64 = 0.9;
/// Log-odds beyond this, in a fit that found no maximum, belong to a separated unit.
const SEPARATED: f64 = 12.0;
/// Up to this share of an arm may be separated before every method refuses.
const FEW: f64 = 0.1;
/// A covariate is named if its share of the separating direction is this share of the largest.
const NAMED: f64 = 0.1;
/// With fewer covariates than this, separation is not put down to their number.
const MANY: usize = 10;
/// Most columns show within this many rows that they do not split the arms.
const FIRST_ROWS: usize = 64;
/// An arm with fewer units than this gives a poor idea of its own spread, and may fill a band by chance.
pub(super) const SMALL_ARM: usize = 10;

/// Fails if the arms are too small or separated, and notes the rows where they barely overlap.
pub(super) fn check(units: &mut Units, run: &Run) -> Result<()> {
    units.check_arms(SMALLEST_ARM)?;
    if units.check_arms(SMALL_ARM).is_err() {
        let text =
            format!("an arm has fewer than {SMALL_ARM} units, so the error is a rough guess");
        units.notices.push(units.notice(NoticeKind::Assumption, &text));
    } else if let Some(error) = split_by_one(units) {
        return Err(error.into());
    }
    match units.rough_logits(run).map(|logits| poor_rows(units, logits)) {
        Ok(rows) => report(units, rows),
        Err(error) => {
            let text = match EffectError::of(&error) {
                Some(EffectError::TooManyCovariates { .. }) => {
                    "the covariates are too many to check the overlap, except one at a time".into()
                }
                Some(EffectError::Separation { covariates, rows, .. }) if are_few(units, rows) => {
                    units.poor_overlap.clone_from(rows);
                    format!(
                        "no overlap in {}, whose arm is certain from {}; their effects rest on a \
                         model or on unlike rows",
                        row_list(rows),
                        listing(covariates)
                    )
                }
                _ => return Err(error),
            };
            // The methods that need the score will still refuse.
            units.notices.push(units.notice(NoticeKind::PoorOverlap, &text));
            Ok(())
        }
    }
}

/// The separated rows, with a notice, if the estimand has no use for any of them. For the ATT those
/// are controls of a kind that is never treated.
pub(super) fn bystanders(units: &Units, run: &Run) -> Option<(Vec<usize>, Notice)> {
    let idle = (0..2).find(|&arm| units.estimand().target(arm as f64) == 0.0)?;
    units.check_arms(SMALLEST_ARM).ok()?;
    let error = units.rough_logits(run).err()?;
    let EffectError::Separation { covariates, rows, .. } = EffectError::of(&error)? else {
        return None;
    };
    let counts = counts_by_arm(units, rows);
    let spare = units.arm_sizes()[idle] - SMALLEST_ARM;
    let text = format!(
        "left out {}, which {} set apart from every unit that the {} is about",
        row_list(rows),
        listing(covariates),
        units.estimand()
    );
    (counts[1 - idle] == 0 && (1..=spare).contains(&counts[idle]))
        .then(|| (rows.clone(), units.notice(NoticeKind::Trimmed, &text)))
}

/// Whether these `rows`, such as a rare category's, leave most of each arm to be compared.
pub(super) fn are_few(units: &Units, rows: &[usize]) -> bool {
    let is_small = |(count, arm): (usize, usize)| count as f64 <= FEW * arm as f64;
    !rows.is_empty() && counts_by_arm(units, rows).into_iter().zip(units.arm_sizes()).all(is_small)
}

/// How many of these rising `rows` are controls, and how many treated.
fn counts_by_arm(units: &Units, rows: &[usize]) -> [usize; 2] {
    let mut counts = [0; 2];
    for (row, &t) in units.rows().iter().zip(units.treatment()) {
        counts[usize::from(t > 0.0)] += usize::from(rows.binary_search(row).is_ok());
    }
    counts
}

/// Notes the `rows` that have few counterparts, or fails if they are nearly all.
fn report(units: &mut Units, rows: Vec<usize>) -> Result<()> {
    let (name, poor, all) = (units.treatment_name(), rows.len(), units.count());
    if poor as f64 > HOPELESS * all as f64 && !has_many_covariates(units) {
        let problem = format!(
            "the covariates all but separate the arms of `{name}` in {poor} of {all} rows; overlap \
             weights give the effect among the others"
        );
        return Err(EffectError::NoOverlap { problem }.into());
    }
    if poor > 0 {
        let text = format!(
            "poor overlap in {poor} of {all} rows, whose odds of treatment are {POOR_ODDS} times \
             above or below the usual: {}; the estimate leans on few counterparts or on a model",
            row_list(&rows)
        );
        units.notices.push(units.notice(NoticeKind::PoorOverlap, &text));
    }
    units.poor_overlap = rows;
    Ok(())
}

/// Whether the covariates are so many that chance alone may separate the arms.
fn has_many_covariates(units: &Units) -> bool {
    units.columns().len() >= MANY.max(units.smaller_arm() / 2)
}

fn poor_rows(units: &Units, logits: &[f64]) -> Vec<usize> {
    let [controls, treated] = units.arm_sizes().map(|size| size as f64);
    let (usual, limit) = ((treated / controls).ln(), POOR_ODDS.ln());
    let fair = match units.estimand() {
        Estimand::Ate => usual - limit..usual + limit,
        Estimand::Att => f64::NEG_INFINITY..usual + limit,
        Estimand::Atc => usual - limit..f64::INFINITY,
        Estimand::Ato => return Vec::new(),
    };
    let poor = logits.iter().enumerate().filter(|(_, logit)| !fair.contains(logit));
    poor.map(|(unit, _)| units.rows()[unit]).collect()
}

/// Explains a logistic fit that ran off in `direction` and reached these `logits`.
pub(crate) fn separation(units: &Units, direction: &[f64], logits: &[f64]) -> EffectError {
    let (treatment, columns) = (units.treatment_name().to_owned(), units.columns());
    if has_many_covariates(units) {
        let units = units.smaller_arm();
        return EffectError::TooManyCovariates { covariates: columns.len(), units };
    }
    let largest = direction[1..].iter().fold(0.0, |largest, share| share.abs().max(largest));
    let named = columns.iter().zip(&direction[1..]).filter(|(_, d)| d.abs() >= NAMED * largest);
    let separated = units.rows().iter().zip(logits).filter(|(_, logit)| logit.abs() > SEPARATED);
    let covariates = named.map(|(column, _)| column.name()).collect();
    EffectError::Separation {
        treatment,
        covariates,
        rows: separated.map(|(&row, _)| row).collect(),
    }
}

/// The error for a covariate whose stretch for one arm holds no unit of the other.
///
/// That is what a threshold leaves, and also a band, which no linear score would find.
pub(super) fn split_by_one(units: &Units) -> Option<EffectError> {
    let splits = |column: &&Covariate| {
        [FIRST_ROWS, usize::MAX].into_iter().all(|rows| {
            let pairs = || column.values().iter().zip(units.treatment()).take(rows);
            [0.0, 1.0].into_iter().any(|arm| {
                let own = pairs().filter(|&(_, &t)| t == arm).map(|(&value, _)| value);
                let stretch = own.clone().fold(f64::MAX, f64::min)..=own.fold(f64::MIN, f64::max);
                !pairs().any(|(value, &t)| t != arm && stretch.contains(value))
            })
        })
    };
    let covariates = vec![units.columns().iter().find(splits)?.name()];
    let (treatment, rows) = (units.treatment_name().into(), units.rows().to_vec());
    Some(EffectError::Separation { treatment, covariates, rows })
}

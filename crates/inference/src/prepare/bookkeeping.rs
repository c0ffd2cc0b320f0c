//! Row numbers and clusters. They are no covariates, but may confound if the treatment follows them.

use causalkin_core::numerics::{chi_squared_tail, finite};
use causalkin_core::{Notice, NoticeKind};

use crate::Study;
use crate::slices::{group_count, mean, numbered};
use crate::study::Rows;

/// The treatment follows a grouping below this p-value.
const CLEAR: f64 = 1e-4;
/// The most clusters that are adjusted for unasked.
const MOST_CLUSTERS: usize = 500;
/// A row number's range is cut into this many stretches.
const STRETCHES: usize = 5;

/// The cluster column, if the default covariates must hold it. Either way a notice tells of
/// clusters that are treated unequally.
pub(super) fn confounding_cluster<'a>(
    study: &'a Study,
    notices: &mut Vec<Notice>,
) -> Option<&'a String> {
    let (Rows::ClusteredBy(name), None) = (&study.rows, &study.covariates) else { return None };
    let [ids, treatment] = known_rows(study, name)?;
    let groups = Groups::of(&numbered(&ids), &treatment);
    // Where whole clusters are treated, there is nothing to compare within one.
    if !groups.differ || 2 * groups.mixed < groups.count {
        return None;
    }
    let can_adjust = groups.mixed == groups.count && groups.count <= MOST_CLUSTERS;
    let done = match can_adjust {
        true => "so it is a covariate too",
        false => {
            "but it is not adjusted for; name it as a categorical covariate if it affects the outcome"
        }
    };
    let message = format!("the treatment differs between the clusters of `{name}`, {done}");
    notices.push(Notice::new(NoticeKind::Assumption, [name], message));
    can_adjust.then_some(name)
}

/// Whether the treatment comes in or fades out along the row number `name`. So it does in a gradual
/// rollout, but also in a table that was numbered after sorting by something like its outcome.
pub(super) fn treatment_drifts_with(study: &Study, name: &str) -> bool {
    let Some([numbers, treatment]) = known_rows(study, name) else { return false };
    let mut order: Vec<_> = (0..numbers.len()).collect();
    order.sort_unstable_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
    let mut stretches = vec![0; order.len()];
    (0..order.len()).for_each(|place| stretches[order[place]] = place * STRETCHES / order.len());
    let groups = Groups::of(&stretches, &treatment);
    groups.differ && groups.mixed == STRETCHES
}

/// The column `name` and the treatment, in the rows that hold both.
fn known_rows(study: &Study, name: &str) -> Option<[Vec<f64>; 2]> {
    let column = |name| study.table.column(name).ok();
    let columns = [column(name)?, column(&study.treatments[0])?];
    let is_known = |&row: &usize| columns.iter().all(|values| finite(values[row]));
    let rows: Vec<_> = (0..study.table.rows()).filter(is_known).collect();
    (!rows.is_empty()).then(|| columns.map(|values| rows.iter().map(|&row| values[row]).collect()))
}

/// How the treatment is spread over some groups of rows.
struct Groups {
    count: usize,
    /// How many hold more than one value of it.
    mixed: usize,
    /// Whether their means differ beyond chance.
    differ: bool,
}

impl Groups {
    fn of(groups: &[usize], treatment: &[f64]) -> Self {
        let mut members = vec![Vec::new(); group_count(groups)];
        groups.iter().zip(treatment).for_each(|(&group, &value)| members[group].push(value));
        members.retain(|values| !values.is_empty());
        let level = mean(treatment);
        let total: f64 = treatment.iter().map(|value| (value - level).powi(2)).sum();
        let between: f64 =
            members.iter().map(|it| it.len() as f64 * (mean(it) - level).powi(2)).sum();
        let (count, statistic) = (members.len(), treatment.len() as f64 * between / total);
        Self {
            count,
            mixed: members.iter().filter(|it| it.iter().any(|&value| value != it[0])).count(),
            differ: count > 1
                && finite(statistic)
                && chi_squared_tail(statistic, (count - 1) as f64) < CLEAR,
        }
    }
}

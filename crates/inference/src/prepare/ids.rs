//! Numbers that may only name rows, which screening cannot tell from amounts for certain.

use causalkin_core::numerics::two_values;
use causalkin_core::{Notice, NoticeKind};

use crate::{Covariate, Units};

/// With fewer rows, amounts may rise throughout by chance.
const FEWEST_ROWS: usize = 10;

/// The warnings for the covariates that screening has not called row numbers already.
pub(super) fn notices(units: &Units) -> Vec<Notice> {
    let counters = units.notices.iter().filter(|it| it.kind == NoticeKind::Clock);
    let told: Vec<_> = counters.flat_map(|it| &it.variables).map(String::as_str).collect();
    units.columns().iter().filter(|it| !told.contains(&it.source())).filter_map(notice).collect()
}

/// Warns of a covariate of whole numbers that is named like an id, or rises like a counter.
fn notice(column: &Covariate) -> Option<Notice> {
    let (name, values) = (column.source(), column.values());
    let rises = || values.len() >= FEWEST_ROWS && values.is_sorted_by(|a, b| a < b);
    let is_id = (is_named_as_id(name) || rises())
        && values.iter().all(|value| value.fract() == 0.0)
        && two_values(values).is_none();
    is_id.then(|| {
        let message = format!(
            "`{name}`: looks like an id, and was adjusted for as an amount; if it is one, leave it \
             out of the covariates, or declare it categorical or as the cluster"
        );
        Notice::new(NoticeKind::Assumption, [name], message)
    })
}

/// As in `id`, `Trial ID`, `robot_id` and `userId`.
fn is_named_as_id(name: &str) -> bool {
    let mut words = name.split(|letter: char| !letter.is_alphanumeric());
    let ends_in = |end| name.strip_suffix(end).is_some_and(|it| it.ends_with(char::is_lowercase));
    words.any(|word| word.eq_ignore_ascii_case("id")) || ends_in("Id") || ends_in("ID")
}

//! Asks a test, which may be the user's own, and checks what comes back.

use causalkin_ci_tests::{Evidence, PreparedTest, Query};
use causalkin_core::{Error, Lagged, Result, Window};

/// One answer for each of `queries`.
pub(crate) fn answers(
    test: &dyn PreparedTest,
    y: Lagged,
    shared: &[Lagged],
    queries: &[Query],
) -> Result<Vec<Option<Evidence>>> {
    let answers = test.test_each(y, shared, queries)?;
    if answers.len() != queries.len() {
        let (found, asked) = (answers.len(), queries.len());
        return Err(Error::custom(format!("the test gave {found} answers to {asked} queries")));
    }
    Ok(answers)
}

/// One valid answer for each of `queries`, with the link's strength in place of the statistic.
pub(crate) fn link_evidence(
    test: &dyn PreparedTest,
    window: &Window,
    y: Lagged,
    shared: &[Lagged],
    queries: &[Query],
) -> Result<Vec<Option<Evidence>>> {
    let mut answers = answers(test, y, shared, queries)?;
    let as_strength = |mut evidence: Evidence| {
        evidence.statistic = test.strength(evidence.checked()?);
        evidence.checked()
    };
    for (answer, query) in answers.iter_mut().zip(queries) {
        let checked = answer.map(as_strength).transpose();
        *answer = checked.map_err(|cause| query.failed(y, window, cause))?;
    }
    Ok(answers)
}

//! Sends each query to the moments, unless one of its variables needs the rows.

use causalkin_core::{Lagged, Result};

use super::linear::OnMoments;
use crate::prepared::strength_of_deviance;
use crate::{CorrelationTest, Evidence, PreparedTest, Query};

pub(super) struct Routed<'a> {
    /// For each variable, whether the moments cannot answer for it.
    pub needs_rows: Vec<bool>,
    pub on_moments: OnMoments<'a>,
    pub on_rows: Box<dyn PreparedTest + 'a>,
}

impl PreparedTest for Routed<'_> {
    fn test_each(
        &self,
        y: Lagged,
        shared: &[Lagged],
        queries: &[Query],
    ) -> Result<Vec<Option<Evidence>>> {
        let any = |nodes: &[Lagged]| nodes.iter().any(|node| self.needs_rows[node.variable]);
        let all_need_rows = any(&[y]) || any(shared);
        let needs_rows = |query: &Query| all_need_rows || any(&[query.x]) || any(&query.extra);
        if !queries.iter().any(needs_rows) {
            return self.on_moments.test_each(y, shared, queries);
        }
        let (slow, quick): (Vec<_>, Vec<_>) = queries.iter().cloned().partition(needs_rows);
        let mut slow = self.on_rows.test_each(y, shared, &slow)?.into_iter();
        if quick.is_empty() {
            return Ok(slow.collect());
        }
        let mut quick = self.on_moments.test_each(y, shared, &quick)?.into_iter();
        let answer = |query| if needs_rows(query) { slow.next() } else { quick.next() };
        Ok(queries.iter().map(answer).map(Option::flatten).collect())
    }

    fn cost(&self) -> usize {
        if self.needs_rows.contains(&true) { self.on_rows.cost() } else { self.on_moments.cost() }
    }

    /// A statistic with a sign is a correlation already.
    fn strength(&self, evidence: Evidence) -> f64 {
        if evidence.signed {
            evidence.statistic
        } else {
            strength_of_deviance(evidence, self.on_moments.rows)
        }
    }

    fn by_correlation(&self) -> Option<&dyn CorrelationTest> {
        self.on_moments.by_correlation().filter(|_| !self.needs_rows.contains(&true))
    }
}

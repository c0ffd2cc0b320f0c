//! Signals that change too seldom to support a link.

use super::Log;
use crate::NoticeKind;
use crate::numerics::finite;
use crate::screening::column::Finding;

/// A delay shows only where a signal changes, and fewer changes than this may be coincidences.
const ENOUGH_CHANGES: usize = 8;

pub(super) fn check(log: &mut Log, index: usize) {
    // Gaps are bridged, because a sensor that fills every second row has no two values in a row.
    let pairs = log.episodes.iter().flat_map(|episode| {
        let known = log.columns[index].values[episode.clone()].iter().filter(|&&v| finite(v));
        known.clone().zip(known.skip(1))
    });
    let changes = pairs.filter(|(before, after)| before != after).take(ENOUGH_CHANGES).count();
    if changes < ENOUGH_CHANGES {
        let text = format!(
            "changes in only {changes} of its steps, too seldom to show or rule out a link. It was \
             kept; record a log in which it changes more often"
        );
        log.columns[index].note(Finding::new(NoticeKind::SeldomChanges, text));
    }
}

//! A second search, with PCMCI+, when the treatment moves with other columns within one step.

use std::collections::HashSet;

use causalkin::decision::Answer;
use causalkin::graph::Mark;
use causalkin::prelude::*;

use super::{Found, WhatIfCommand};
use crate::discover::Method;

impl WhatIfCommand {
    /// Reports the answer with the directions of PCMCI+ if they settle it, and else the `open` one.
    pub(super) fn report_directed(
        &self,
        log: &TimeSeries,
        delayed: Found,
        open: (Answer, f64),
    ) -> Result<String> {
        let directed = self.ask_with_pcmci_plus(log, &delayed);
        let ((found, mut timed), verdict) = match directed.filter(|(_, it)| settles(&it.0, &open.0))
        {
            Some(directed) => (directed, "its links and directions were added"),
            None => ((delayed, open), "it did not settle the directions"),
        };
        let message = format!(
            "`{}` moves with other columns within one step, so PCMCI+ was run too; {verdict}",
            self.treatment
        );
        timed.0.notices.push(Notice::new(NoticeKind::Assumption, [&self.treatment], message));
        self.report(log, &found, timed)
    }

    /// Asks again, with the links of PCMCI+ added to the `delayed` ones, unless it fails or a hidden
    /// cause would give the same arrows.
    fn ask_with_pcmci_plus(
        &self,
        log: &TimeSeries,
        delayed: &Found,
    ) -> Option<(Found, (Answer, f64))> {
        let mut search = self.search.clone();
        search.method = Method::PcmciPlus;
        let found = self.find_in_log(log, &search).ok();
        let is_driven = search.knowledge.exogenous(log.names()).all(|it| it != self.treatment);
        let mut found =
            found.filter(|it| !is_driven || has_visible_arrows(&it.links, &self.treatment))?;
        found.graph = found.graph.with_delayed_links_of(delayed.graph.clone());
        found.seconds += delayed.seconds;
        let ends = |link: &Link| (link.source.clone(), link.lag, link.target.clone());
        let known: HashSet<_> = found.links.iter().map(ends).collect();
        found.links.extend(delayed.links.iter().filter(|it| !known.contains(&ends(it))).cloned());
        let timed = self.ask(log, &found).ok()?;
        Some((found, timed))
    }
}

/// Whether `directed` is one figure, from directions that meet no conflict at the links that were
/// `open`. A conflict there points to a hidden cause, under which the arrows beside it mean little.
fn settles(directed: &Answer, open: &Answer) -> bool {
    let was_open = |name: &String| {
        *name == open.asked.treatment || open.cases.iter().any(|case| case.causes.contains(name))
    };
    let mut conflicts = directed.notices.iter().filter(|it| it.kind == NoticeKind::Conflict);
    directed.estimate.is_some() && !conflicts.any(|it| it.variables.iter().any(was_open))
}

/// Whether for each arrow from `treatment` within one step, some cause of it has no link to that
/// arrow's head. Behind any other arrow there may be only a hidden cause of both ends.
fn has_visible_arrows(links: &[Link], treatment: &str) -> bool {
    let arrows = || links.iter().filter(|link| link.mark == Mark::Directed);
    let is_linked = |cause: &Link, head: &String| {
        links.iter().filter(|link| link.lag == cause.lag).any(|link| {
            let ends = [&link.source, &link.target];
            ends == [&cause.source, head] || link.lag == 0 && ends == [head, &cause.source]
        })
    };
    arrows().filter(|arrow| arrow.lag == 0 && arrow.source == treatment).all(|arrow| {
        arrows().any(|cause| cause.target == treatment && !is_linked(cause, &arrow.target))
    })
}

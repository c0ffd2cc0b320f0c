//! A question checked against its graph and its data, with everything by index and in steps.
//!
//! A node is a `Lagged` whose lag counts back from the row of the outcome.

mod changes;
mod data;
mod rest;
mod sparse;
mod timing;

use std::ops::Range;

use causalkin_core::wording::listing;
use causalkin_core::{Error, Lagged, Notice, NoticeKind, Result, Run, TimeSeries};
use causalkin_scm::Data;
pub use changes::Changes;
pub use data::Cleaned;

use super::graph::Wiring;
use super::regression::Signals;
use super::{CausalGraph, Node, WhatIf, same_step};

pub struct Question<'a> {
    pub settings: &'a WhatIf,
    pub wiring: Wiring,
    pub data: Cleaned,
    pub signals: Signals,
    pub in_time: bool,
    pub treatment: usize,
    pub outcome: usize,
    pub changes: Changes,
    /// The steps of the action, up to the outcome's row at most.
    pub hold: usize,
    /// The steps from the action's start to the outcome.
    pub horizon: usize,
    /// The least delay with which the treatment may reach the outcome.
    pub delay: Option<usize>,
    pub notices: Vec<Notice>,
}

impl<'a> Question<'a> {
    pub fn new<D: Data>(
        settings: &'a WhatIf,
        graph: &CausalGraph,
        data: &D,
        run: &Run,
    ) -> Result<Self> {
        let (wiring, log) = (Wiring::of(graph)?, data.series().select(&graph.names)?);
        let (treatment, outcome) =
            (log.index_of(&settings.treatment)?, log.index_of(&settings.outcome)?);
        wiring.check_lags(D::IN_TIME, log.rows())?;
        let delay = wiring.delays_to(outcome)[treatment];
        let mut notices = Vec::new();
        let (hold, horizon) = timing::steps(settings, D::IN_TIME, &log, delay, &mut notices)?;

        let mut data = Cleaned::new(log, D::IN_TIME, settings.screening, &wiring.linked(), run)?;
        [treatment, outcome].into_iter().try_for_each(|variable| data.check_usable(variable))?;
        let of_search = |notice: &&Notice| !data.series().notices().contains(notice);
        notices.extend(graph.notices.iter().filter(of_search).cloned());
        notices.extend(data.keep_far_level(outcome));
        changes::check_outcome(&data, outcome)?;
        let changes = Changes::new(settings, &data, treatment, &mut notices)?;
        Ok(Self {
            settings,
            wiring,
            data,
            signals: Signals::new(graph.names.len()),
            in_time: D::IN_TIME,
            treatment,
            outcome,
            changes,
            hold,
            horizon,
            delay,
            notices,
        })
    }

    /// Adds the treatment's links within one step that the data show and the graph lacks.
    pub fn with_links_in_step(mut self, run: &Run) -> Result<Self> {
        let partners = same_step::partners(&self, run)?;
        if partners.is_empty() {
            return Ok(self);
        }
        self.notices.push(same_step::notice(&self, &partners));
        self.wiring.open_links(self.treatment, &partners)?;
        let delay = self.wiring.delays_to(self.outcome)[self.treatment];
        // A path that the graph shows says better when to read the outcome than one that may be.
        if std::mem::replace(&mut self.delay, delay).is_none() {
            (self.hold, self.horizon) =
                timing::steps(self.settings, true, self.data.series(), delay, &mut self.notices)?;
        }
        Ok(self)
    }

    pub fn log(&self) -> &TimeSeries {
        self.data.series()
    }

    pub fn name(&self, variable: usize) -> &str {
        &self.log().names()[variable]
    }

    pub fn names_of(&self, variables: &[usize]) -> Vec<String> {
        variables.iter().map(|&variable| self.name(variable).into()).collect()
    }

    /// The treatment in each step of the action, from the first.
    pub fn treatments(&self) -> impl Iterator<Item = Lagged> + use<> {
        let (variable, horizon) = (self.treatment, self.horizon);
        (0..self.hold).map(move |step| Lagged::new(variable, horizon - step))
    }

    pub fn outcome_node(&self) -> Lagged {
        Lagged::new(self.outcome, 0)
    }

    pub fn named(&self, node: Lagged) -> Node {
        let step = self.in_time.then(|| self.horizon as i64 - node.lag as i64);
        Node { variable: self.name(node.variable).into(), step }
    }

    /// The rows from `depth` on: 1 for each that has all `nodes` within its episode, and else 0.
    pub fn complete_rows(&self, nodes: &[Lagged], depth: usize) -> Vec<f64> {
        let log = self.log();
        let mut mask = vec![0.0; log.rows().saturating_sub(depth)];
        for Range { start, end } in log.episodes().filter(|rows| rows.len() > depth) {
            mask[start..end - depth].fill(1.0);
        }
        nodes.iter().for_each(|&node| self.clear_gaps(&mut mask, node, depth));
        mask
    }

    /// Puts 0 in a `mask` of the rows from `depth` on, wherever `node` is missing.
    pub fn clear_gaps(&self, mask: &mut [f64], node: Lagged, depth: usize) {
        if self.data.scale(node.variable).has_gaps() {
            clear_gaps_of(self.data.column(node.variable), mask, depth - node.lag);
        }
    }

    pub fn check_rows(&self, found: usize, needed: usize) -> Result<()> {
        if found >= needed {
            return Ok(());
        }
        let (within, advice) = match self.in_time {
            true => (" within one episode", ", or ask about a shorter time"),
            false => ("", ""),
        };
        let gappy = (0..self.log().names().len()).filter(|&at| self.data.scale(at).has_gaps());
        let gaps = match &self.names_of(&Vec::from_iter(gappy))[..] {
            [] => String::new(),
            names => format!(". There are gaps in {}", listing(names)),
        };
        let problem = format!(
            "has too few rows: {found} hold it, `{}` and what must be adjusted for{within}, and \
             {needed} are needed; record more{advice}{gaps}",
            self.name(self.treatment)
        );
        Err(self.data.invalid(self.outcome, problem))
    }

    /// The notices on the data that were read and on the question, and then each that was `found`.
    pub fn notices_with(&self, found: Vec<Notice>, was_read: impl Fn(&str) -> bool) -> Vec<Notice> {
        let ends = [&self.settings.treatment, &self.settings.outcome];
        let matters = |name: &String| {
            ends.contains(&name) || was_read(name) || self.log().index_of(name).is_err()
        };
        // A column that was too empty to use may be a confounder, and a slow one sets every row.
        let is_relevant = |it: &&Notice| {
            it.variables.is_empty()
                || [NoticeKind::Empty, NoticeKind::Categorical, NoticeKind::Resampled]
                    .contains(&it.kind)
                || it.variables.iter().any(matters)
        };
        let is_outdated =
            |it: &Notice| it.kind == NoticeKind::Empty && it.variables.iter().all(|v| was_read(v));
        let notices = self.log().notices().iter().filter(is_relevant);
        let mut notices: Vec<_> = notices.filter(|it| !is_outdated(it)).cloned().collect();
        for notice in self.notices.iter().cloned().chain(found) {
            if !notices.contains(&notice) {
                notices.push(notice);
            }
        }
        notices
    }

    pub fn check_finite(&self, effects: [f64; 2]) -> Result<()> {
        let problem = "would change by more than a number can hold; rescale it";
        let is_finite = effects.iter().all(|effect| effect.is_finite());
        if is_finite { Ok(()) } else { Err(self.data.invalid(self.outcome, problem)) }
    }

    pub fn has_path(&self) -> bool {
        self.delay.is_some_and(|delay| delay <= self.horizon)
    }

    pub fn no_path(&self, consequence: &str) -> Notice {
        let (treatment, outcome) = (&self.settings.treatment, &self.settings.outcome);
        let within = if self.in_time { " in that time" } else { "" };
        let message = format!(
            "the graph has no path from `{treatment}` to `{outcome}`{within}, {consequence}"
        );
        Notice::new(NoticeKind::Assumption, [treatment, outcome], message)
    }

    pub fn unidentified(&self, reason: &str) -> Error {
        let (treatment, outcome) = (self.name(self.treatment), self.name(self.outcome));
        let problem = format!("does not fix the effect of `{treatment}` on `{outcome}`: {reason}");
        Error::InvalidGraph { problem }
    }
}

/// Puts 0 in `mask` wherever `column` is missing, from its row `first` on.
fn clear_gaps_of(column: &[f64], mask: &mut [f64], first: usize) {
    let values = column.iter().skip(first);
    mask.iter_mut().zip(values).for_each(|(kept, value)| *kept *= f64::from(value.is_finite()));
}

//! `causalkin replay`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use causalkin::discovery::{
    Change, ContinualLearner, ContinualModel, ContinualState, Merging, Suggestion, Update,
};
use causalkin::plot::{self, Timeline};
use causalkin::prelude::*;
use clap::{Arg, Args};
use serde::Serialize;

use crate::discover::{Reporting, Search};
use crate::input::Input;
use crate::names::listed_columns;
use crate::options::Optional;
use crate::{output, timing};

#[derive(Args)]
#[command(allow_negative_numbers = true, mut_args = hide_if_refused)]
pub struct Replay {
    /// Learn once for this many rows [default: 500]
    #[arg(long, value_name = "ROWS")]
    window: Option<usize>,

    #[command(flatten)]
    search: Search,

    /// The columns that the robot can drive; only they are suggested [default: all]
    #[arg(long, value_name = "A,B", help_heading = "Stream")]
    controllable: Option<Vec<String>>,

    /// VARIABLE was set at random in the rows where the column FLAG is not 0; may be repeated
    #[arg(long, num_args = 2, value_names = ["VARIABLE", "FLAG"], help_heading = "Stream")]
    intervened: Vec<String>,

    /// Never report a link weaker than this [default: 0.025]
    #[arg(long, value_name = "S", help_heading = "Stream")]
    least_strength: Option<f64>,

    /// Keep each link's smallest p-value, as the paper does; in time this admits every false link
    #[arg(long, help_heading = "Stream")]
    smallest_p_value: bool,

    /// Go on from a saved state; further ones, from other robots, are merged into it
    #[arg(long, value_name = "PATH", help_heading = "Stream")]
    resume: Vec<PathBuf>,

    /// Save the state at the end
    #[arg(long, value_name = "PATH", help_heading = "Stream")]
    save: Option<PathBuf>,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    input: Input,
}

/// The search's options are those of `discover`, and some of them need all the rows at once.
fn hide_if_refused(option: Arg) -> Arg {
    let refused = option.get_help_heading() == Some("Tables")
        || ["method", "filter", "pc_alpha", "stability"].contains(&option.get_id().as_str());
    option.hide(refused)
}

#[derive(Serialize)]
struct Line<'a> {
    row: u64,
    changed: bool,
    links: &'a [Link],
    suggested_interventions: &'a [Suggestion],
    changes: &'a [Change],
    recognised: &'a [Change],
    refuted: &'a [Link],
    notices: &'a [Notice],
    fit_seconds: f64,
}

impl Replay {
    /// Replays the log, writes the files asked for, and returns the text to print.
    pub fn run(&self) -> Result<String> {
        self.search.check_stream()?;
        self.reporting.check(&self.input)?;
        self.save.iter().try_for_each(|path| self.input.check_not_overwritten_by(path))?;
        if let Some(path) =
            self.save.iter().chain(&self.resume).find(|path| self.reporting.writes(path))
        {
            return Err(Error::custom(format!(
                "{} holds a state; draw to another path",
                path.display()
            )));
        }
        let flags: Vec<_> = self.intervened.iter().skip(1).step_by(2).map(String::as_str).collect();
        let log = self.input.with_columns(&flags).read(self.search.threads)?;
        let names: Vec<_> =
            log.names().iter().filter(|name| !flags.contains(&name.as_str())).cloned().collect();
        let mut learner = self.learner(&names)?;

        let mut seconds: Vec<Vec<f64>> = Vec::new();
        for _ in 1..self.reporting.repeat.get() {
            self.replay(&mut learner.clone(), &log, &mut seconds, |_, _, _| Ok(()))?;
        }
        let (mut lines, mut timeline, mut total) = (Vec::new(), Timeline::new(), 0.0);
        self.replay(&mut learner, &log, &mut seconds, |update, model, fit_seconds| {
            timeline.record(
                update.row,
                model.graph(),
                update.changes.iter().map(|change| change.target.as_str()),
            );
            lines.push(if self.reporting.json {
                to_json(update, model, fit_seconds)?
            } else {
                to_text(update, model)
            });
            total += fit_seconds;
            Ok(())
        })?;

        let (model, graph) = (learner.model(), learner.model().graph());
        self.save.iter().try_for_each(|path| save(&learner.state(), path))?;
        self.reporting
            .draw([&|| graph.to_dot(), &|| timeline.to_svg(), &|| plot::lag_grid(graph)])?;
        if !self.reporting.json {
            lines.push(format!(
                "\n{model}\nreplayed {} rows in {}",
                log.rows(),
                timing::spelled(total)
            ));
        }
        Ok(lines.join("\n"))
    }

    fn method(&self, names: &[String]) -> Continual {
        let controllable = self.controllable.as_deref().map(|given| listed_columns(given, names));
        self.search
            .for_stream(names)
            .set(self.window, Continual::window)
            .set(controllable, Continual::controllable)
            .set(self.least_strength, Continual::least_strength)
            .set(self.smallest_p_value.then_some(Merging::SmallestPValue), Continual::merging)
    }

    fn learner(&self, names: &[String]) -> Result<ContinualLearner> {
        let method = self.method(names);
        let Some((own, others)) = self.resume.split_first() else { return method.start(names) };
        let mut learner = method.resume(load(own)?)?;
        others.iter().try_for_each(|path| learner.merge(&load(path)?))?;
        Ok(learner)
    }

    /// Adds each update's time to `seconds`, and shows it with the median of its times so far.
    fn replay(
        &self,
        learner: &mut ContinualLearner,
        log: &TimeSeries,
        seconds: &mut Vec<Vec<f64>>,
        mut show: impl FnMut(&Update, &ContinualModel, f64) -> Result<()>,
    ) -> Result<()> {
        let mut replay = learner.replay(log)?;
        for pair in self.intervened.chunks(2) {
            replay = replay.driven_where(&pair[0], log.column(&pair[1])?)?;
        }
        for window in 0.. {
            let start = Instant::now();
            let Some(update) = replay.next().transpose()? else { break };
            let elapsed = start.elapsed().as_secs_f64();
            seconds.resize(seconds.len().max(window + 1), Vec::new());
            seconds[window].push(elapsed);
            show(&update, replay.model(), timing::median(&mut seconds[window]))?;
        }
        Ok(())
    }
}

fn to_json(update: &Update, model: &ContinualModel, fit_seconds: f64) -> Result<String> {
    let Update { row, changes, recognised, notices, .. } = update;
    let line = Line {
        row: *row,
        changed: update.changed(),
        links: model.links(),
        suggested_interventions: model.suggestions(),
        changes,
        recognised,
        refuted: model.refuted(),
        notices,
        fit_seconds,
    };
    serde_json::to_string(&line).map_err(Error::custom)
}

fn to_text(update: &Update, model: &ContinualModel) -> String {
    let later = update.recognised.iter().filter(|change| !update.changes.contains(change));
    let events = (update.changes.iter().map(|change| format!("\n  {change}")))
        .chain(
            later.map(|change| format!("\n  {} is back in scene {}", change.target, change.scene)),
        )
        .chain(update.notices.iter().map(|notice| format!("\n  notice: {notice}")));
    format!(
        "row {}, linked pairs: {}{}",
        update.row,
        model.pairs().len(),
        events.collect::<String>()
    )
}

fn load(path: &Path) -> Result<ContinualState> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::custom(format!("cannot read the state in {}: {cause}", path.display()))
    };
    serde_json::from_slice(&std::fs::read(path).map_err(|cause| failed(&cause))?)
        .map_err(|cause| failed(&cause))
}

/// The old state stays whole if writing fails halfway.
fn save(state: &ContinualState, path: &Path) -> Result<()> {
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    output::write(&draft, &serde_json::to_string(state).map_err(Error::custom)?)?;
    std::fs::rename(&draft, path)
        .map_err(|cause| Error::custom(format!("cannot write {}: {cause}", path.display())))
}

//! The default filter. `docs/f-pcmci.md` gives the reasons for each step.

mod admission;
mod curves;
mod design;
mod errors;
mod harmonics;
mod holds;
mod judge;
mod leaks;
mod line_fit;
mod nominate;
mod pool;
pub(crate) mod pooled;
mod pruning;
mod rate_law;
mod rules;
mod scan;
mod score;
mod search;
mod signals;
mod stability;
mod sweep;
mod term;

use causalkin_core::{Lagged, Result, Stage, Window};

use self::admission::Tested;
pub(crate) use self::admission::Verdict;
pub(crate) use self::harmonics::Harmonics;
use self::rules::Rules;
use self::search::Search;
use self::signals::Signals;
pub(crate) use self::stability::with_stability;
use self::term::Term;
use crate::candidates::{Candidates, Status};
use crate::{FilterTask, LinkFilter, Survivor, false_discoveries};

/// Above this many rows, p-values are multiplied by `√(rows / 200)`.
const REFERENCE_ROWS: f64 = 200.0;

/// The default [`LinkFilter`]: keeps a source if its past adds to what the target's own past and
/// its other causes already tell.
///
/// For each target it searches for a sparse model made of lines, curves and products of two lagged
/// variables. Each term must then pass a test that allows for heavy tails, uneven variance and
/// autocorrelated errors, with false discoveries controlled over the whole graph.
///
/// A link's strength is `√(1 − e^(−2·TE))` for a transfer entropy of `TE` nats, which for a line is
/// the partial correlation. It has a sign if the effect mostly goes one way.
///
/// It models the target's level, so it does not see a cause that changes only the target's spread.
/// Time is linear in the rows.
///
/// ```
/// # use causalkin_core::TimeSeries;
/// # use causalkin_discovery::{PcmciPlus, TransferEntropy};
/// # use rand::RngExt;
/// # let mut random = causalkin_core::random_stream(1, 0);
/// # let mut noise = || random.random_range(-1.0..1.0);
/// let speed: Vec<f64> = (0..500).map(|_| noise()).collect();
/// let drag: Vec<f64> = (0..500_usize).map(|t| speed[t.saturating_sub(1)].powi(2) + 0.3 * noise()).collect();
/// let log = TimeSeries::from_columns([("speed", speed), ("drag", drag)])?;
///
/// // `FPcmci` has it already. Here it shows PCMCI+ a link that has no slope.
/// let model = PcmciPlus::new().max_lag(1).filter(TransferEntropy::new()).fit(&log)?;
/// assert!(model.link("speed", 1, "drag").is_some_and(|link| !link.signed));
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TransferEntropy {
    rounds: usize,
}

impl Default for TransferEntropy {
    fn default() -> Self {
        Self { rounds: 12 }
    }
}

impl TransferEntropy {
    /// The filter. It has no settings: it takes its level from the fit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops after the main causes, which is enough to tell how far back they lie.
    pub(crate) fn hasty() -> Self {
        Self { rounds: 3 }
    }
}

impl LinkFilter for TransferEntropy {
    fn filter(&self, task: &FilterTask) -> Result<Vec<Survivor>> {
        let mut verdicts = for_each_target(task, self.rounds, Stage::Filter, |search, tested| {
            let target = search.rules.target;
            let mut verdicts = admission::verdicts(search.signals.harmonics, tested, target);
            verdicts.retain(|verdict| {
                task.sources(target, Status::Open).any(|open| open == verdict.source)
            });
            Ok(verdicts)
        })?;
        let variables = 0..task.window().series().names().len();
        let beyond_us = variables.filter(|&target| lacks_own_past(task.window(), target));
        let untested = |target| {
            task.sources(target, Status::Open).map(move |source| Survivor::new(source, target))
        };
        let mut survivors: Vec<_> = beyond_us.flat_map(untested).collect();
        adjust(&mut verdicts, task.candidates);
        for Verdict { source, target, mut evidence } in verdicts {
            evidence.p_value *= strictness(task.window().rows() as f64);
            if evidence.p_value <= task.alpha() {
                survivors.push(Survivor::new(source, target).with_evidence(evidence));
            }
        }
        Ok(survivors)
    }
}

/// Adjusts the p-values for the number of open `candidates`.
pub(crate) fn adjust(verdicts: &mut [Verdict], candidates: &Candidates) {
    // Self-links are nearly always real, so they must not ease the bar for the others.
    for own in [true, false] {
        let in_family = |source: Lagged, target: usize| (source.variable == target) == own;
        let tried = candidates.iter().enumerate().flat_map(|(target, links)| {
            links
                .iter()
                .filter(move |link| link.status == Status::Open && in_family(link.source, target))
        });
        let family = verdicts.iter_mut().filter(|link| in_family(link.source, link.target));
        let p_values = family.map(|link| &mut link.evidence.p_value).collect();
        false_discoveries::adjust(p_values, tried.count());
    }
}

/// Whether most of the target's values follow a gap. Its links are then left for PCMCI to test.
fn lacks_own_past(window: &Window, target: usize) -> bool {
    let [now, previous] = [0, 1].map(|lag| Lagged::new(target, lag));
    let rows =
        |nodes: &[Lagged]| window.complete_rows(nodes).iter().map(|rows| rows.len()).sum::<usize>();
    window.has_gaps(target) && 4 * rows(&[now, previous]) < rows(&[now])
}

/// A longer log can afford a stricter level and lose next to nothing (Good's rule).
fn strictness(rows: f64) -> f64 {
    (rows / REFERENCE_ROWS).sqrt().max(1.0)
}

/// Finds the model of each target that has open candidates, and gathers what `read` takes from it.
fn for_each_target<T: Send>(
    task: &FilterTask,
    rounds: usize,
    stage: Stage,
    read: impl Fn(&mut Search, &[Tested]) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let window = task.window();
    let found = Signals::with(window, &Harmonics::of(window), task.run(), |signals| {
        task.run().map(Some(stage), task.candidates.len(), search_cost(window), |target| {
            let Some(rules) = rules_for(task, &signals, target, rounds) else {
                return Ok(Vec::new());
            };
            let (mut search, tested) = full_search(&signals, rules, level(task), &mut Vec::new())?;
            let tested = holds::without_echoes(&mut search, tested)?;
            read(&mut search, &tested)
        })
    })?;
    Ok(found.into_iter().flatten().collect())
}

fn level(task: &FilterTask) -> f64 {
    task.alpha() / strictness(task.window().rows() as f64)
}

fn search_cost(window: &Window) -> usize {
    let targets = window.series().names().len();
    (window.rows() * targets).saturating_mul(100 * targets * window.depth())
}

/// The rules for `target`, unless there is nothing to search.
fn rules_for(task: &FilterTask, signals: &Signals, target: usize, rounds: usize) -> Option<Rules> {
    let window = task.window();
    let open: Vec<_> = task.sources(target, Status::Open).filter(|source| source.lag > 0).collect();
    if open.is_empty() || window.scale(target).is_constant() || lacks_own_past(window, target) {
        return None;
    }
    let (open, required) = (signals.harmonics.beside(&open, target), task.required(target));
    let required: Vec<_> = required.collect();
    Some(Rules::new(signals.crossings(), target, &open, &required, level(task), rounds))
}

/// A rate law if one holds, and otherwise a model with the target's whole past. The terms of a
/// rate law that does not hold go to `rejected`.
fn full_search<'a>(
    signals: &'a Signals<'a>,
    rules: Rules,
    level: f64,
    rejected: &mut Vec<Term>,
) -> Result<(Search<'a>, Vec<Tested>)> {
    let mut search = Search::new(signals, rules.first_order())?;
    if let Some(tested) = rate_law::find(&mut search, level)? {
        return Ok((search, tested));
    }
    *rejected = search.model.terms;
    let mut search = Search::new(signals, rules)?;
    let tested = search.run()?;
    Ok((search, tested))
}

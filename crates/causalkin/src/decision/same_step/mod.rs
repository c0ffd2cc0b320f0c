//! Dependence within one step that the graph does not show.
//!
//! A graph of delayed links serves as long as what is new in the treatment at each step is unrelated
//! to what is new in the other variables. Where it is not, either may drive the other.

mod news;

use causalkin_core::numerics::normal_quantile;
use causalkin_core::wording::first_few;
use causalkin_core::{Lagged, Notice, NoticeKind, Result, Run};

use self::news::{News, is_robust};
use super::hidden::may_confound;
use super::question::Question;
use super::regression::{Sample, can_read};

const LEAST_ROWS: usize = 30;
/// A dependence of so many standard errors in linear residuals is worth a closer look.
const SUSPECT: f64 = 3.3;
/// How often a question may get a link that is not there.
const FALSE_ALARMS: f64 = 1e-4;
const MOST_PARTNERS: usize = 100;

/// The variables that move with the treatment within one step, if the graph lets it act on none
/// there and one of them bears on the outcome.
pub fn partners(question: &Question, run: &Run) -> Result<Vec<usize>> {
    let Question { wiring, treatment, outcome, .. } = question;
    let instant = wiring.instant.mixed();
    let may_act = instant.edges_at(*treatment).count() > instant.parents(*treatment).len();
    if !question.in_time || may_act || may_confound(question) {
        return Ok(Vec::new());
    }
    let delays = wiring.delays_to(*outcome);
    let is_in_time = |delay: usize| delay <= question.horizon || question.delay.is_none();
    let (near, far): (Vec<_>, Vec<_>) = (0..delays.len())
        .filter(|&other| other != *treatment && !instant.adjacent(other, *treatment))
        .filter(|&other| can_read(question, other))
        .partition(|&other| other == *outcome || delays[other].is_some_and(is_in_time));
    let mut found = dependent(question, &near, run)?;
    if !found.is_empty() {
        // One of the others may drive both ends of such a link.
        found.extend(dependent(question, &far, run)?);
    }
    found.truncate(MOST_PARTNERS);
    Ok(found)
}

pub fn notice(question: &Question, partners: &[usize]) -> Notice {
    let (name, others) = (question.name(question.treatment), question.names_of(partners));
    let message = format!(
        "within one step `{name}` moves with {}, which the graph does not show, so each direction \
         was tried; PCMCI+ or a faster log may tell which holds",
        first_few(others.iter().map(|other| format!("`{other}`")))
    );
    Notice::new(NoticeKind::Assumption, [name.to_owned()].into_iter().chain(others), message)
}

/// A linear pass picks the suspects. Curves then clear those that only share a delayed cause.
fn dependent(question: &Question, candidates: &[usize], run: &Run) -> Result<Vec<usize>> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let (treatment, own_past) = (question.treatment, past(question, question.treatment));
    let with_past = |&variable: &usize| [past(question, variable), vec![Lagged::new(variable, 0)]];
    let others: Vec<_> = candidates.iter().flat_map(with_past).flatten().collect();
    let sample =
        Sample::new(question, &with_past(&treatment).concat(), &others)?.with_clock(question);
    if sample.count < LEAST_ROWS {
        return Ok(Vec::new());
    }
    let news = |variable, past: &[Lagged], curved| News::of(&sample, variable, past, curved, run);
    let (straight, mut curved) = (news(treatment, &own_past, false)?, None);
    let bends = !question.settings.linear;
    let clear = normal_quantile(FALSE_ALARMS / (6 * candidates.len()) as f64).abs();
    let mut found = Vec::new();
    for &other in candidates {
        let mut both_pasts = past(question, other);
        if !straight.is_related(&news(other, &both_pasts, false)?, SUSPECT, |_, _| true) {
            continue;
        }
        both_pasts
            .extend(own_past.iter().filter(|it| !both_pasts.contains(it)).collect::<Vec<_>>());
        let own = match &curved {
            Some(own) => own,
            None => curved.insert(news(treatment, &own_past, bends)?),
        };
        if own.is_related(&news(other, &both_pasts, bends)?, clear, is_robust) {
            found.push(other);
        }
    }
    Ok(found)
}

/// The causes of `variable` and its last value.
fn past(question: &Question, variable: usize) -> Vec<Lagged> {
    let (mut nodes, last) = (question.wiring.causes[variable].clone(), Lagged::new(variable, 1));
    nodes.retain(|&node| node != last && can_read(question, node.variable));
    nodes.insert(0, last);
    nodes
}

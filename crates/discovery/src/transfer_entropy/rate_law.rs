//! Targets that are logged much faster than they move.
//!
//! Such a target's last two values give its rate, which is just what its cause sets. Conditioning
//! on both hides the cause and shows the cause's cause: tilt seems to drive position, and speed does
//! not. So the target's step is first explained from its last value alone.

use causalkin_core::{Lagged, Result};

use super::admission::Tested;
use super::errors::SMOOTH;
use super::line_fit::LineFit;
use super::rules::Rules;
use super::search::Search;
use super::signals::Signals;
use super::term::{Shape, Term};

/// A rate law leaves at most this share of the step unexplained.
const UNEXPLAINED: f64 = 0.25;

/// A first-order model of the target and its tests, if its steps are smooth and one explains them.
pub(super) fn find<'a>(
    signals: &'a Signals<'a>,
    rules: &Rules,
    level: f64,
) -> Result<Option<(Search<'a>, Vec<Tested>)>> {
    let target = rules.target;
    let mut first_order = rules.clone();
    first_order.averages = false;
    first_order.sources.retain(|source| source.variable != target || source.lag == 1);
    let mut search = Search::new(signals, first_order)?;
    if search.errors.memory < SMOOTH {
        return Ok(None);
    }
    let tested = search.run()?;
    let causes = tested.iter().filter(|test| !test.term.shape.reads_only(target));
    let Some(main) = causes.max_by(|a, b| a.gain.total_cmp(&b.gain)) else { return Ok(None) };
    // Fits between drifting signals overstate their evidence, so ask for it three times over.
    let sure = main.p_value <= rules.thresholds.level(main.term.shape).powi(3);
    let pool = search.pool()?;
    if !sure || pool.residual_squares() > UNEXPLAINED * pool.own_past_squares(target) {
        return Ok(None);
    }
    // An effect of the target can also tell its rate, but adds nothing once the rate is known.
    let (retested, memory) = search.test_with(rate_term(signals, target))?;
    let adds = retested.iter().any(|test| test.term == main.term && test.p_value <= level);
    // Smoothing can hide that addition. Then only a plain integral is believed.
    let integrates = memory > SMOOTH && step_left_by_lines(signals, target, &tested) <= UNEXPLAINED;
    Ok((adds || integrates).then_some((search, tested)))
}

/// The term that, with the target's last value, tells its rate.
fn rate_term(signals: &Signals, target: usize) -> Term {
    if signals.window.depth() > 1 {
        Term::line(Lagged::new(target, 2))
    } else {
        Term::average(target, 0)
    }
}

/// The share of the target's step that is left by one line from each of its causes.
fn step_left_by_lines(signals: &Signals, target: usize, tested: &[Tested]) -> f64 {
    let [now, previous] = [0, 1].map(|lag| Lagged::new(target, lag));
    let with_step = |source| signals.covariance(now, source) - signals.covariance(previous, source);
    let (mut lines, mut used) = (LineFit::default(), vec![target]);
    for test in tested {
        if let Shape::Curve(source) = test.term.shape
            && !used.contains(&source.variable)
        {
            lines.add(signals, source, with_step(source));
            used.push(source.variable);
        }
    }
    1.0 - lines.explained() / (with_step(now) - with_step(previous))
}

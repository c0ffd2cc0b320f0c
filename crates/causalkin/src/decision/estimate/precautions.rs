//! Terms that are kept whether or not they are significant.
//!
//! A curve too slight to be chosen can still bias the estimate by more than its error. Keeping it
//! moves that doubt into the interval.

use super::cast::Cast;
use crate::decision::regression::{Addition, Factor, ROWS_PER_TERM, Regression, Term};

/// A treatment that is seen to bend gets so many waves beyond the finest that was chosen.
const FINER: usize = 2;
/// The waves that follow the chance of an outcome along its index.
const INDEX_WAVES: usize = 6;
/// The outcome has forgotten the treatment after so many steps in a row without a response.
const SILENT_STEPS: usize = 3;

/// Follows an action from its last step to its first. Steps so early that the outcome has forgotten
/// them get no terms, which would add only noise.
#[derive(Default)]
pub struct Precautions {
    silent_steps: usize,
}

impl Precautions {
    pub fn at(&mut self, cast: &Cast, step: usize, fit: &Regression) -> Vec<Term> {
        let responds = |line| fit.responds_to(line, cast.sample.count);
        let is_silent = !cast.treatment_lines(step).into_iter().any(responds);
        self.silent_steps = if is_silent { self.silent_steps + 1 } else { 0 };
        if self.silent_steps > SILENT_STEPS { Vec::new() } else { terms(cast, step, &fit.bent) }
    }
}

/// The terms for one step, given those that were `chosen`.
fn terms(cast: &Cast, step: usize, chosen: &[Addition]) -> Vec<Term> {
    let (treatments, is_near) = (cast.treatment_lines(step), cast.overlap.is_near());
    let forecasts = if is_near { cast.forecast_lines(step) } else { Vec::new() };
    let bends = |line: &Factor| cast.sample.signals[line.signal].bends;
    let (mut terms, rows) = (Vec::new(), cast.moving_rows);
    if let Some(line) = treatments.first().copied().filter(bends) {
        // The fifth root is the rate at which a smoother's detail should grow.
        let usual = if is_near { (1.1 * rows.powf(0.2)) as usize } else { 0 };
        let seen = chosen.iter().filter_map(|it| it.term.bend_in(line)).map(|wave| wave + FINER);
        terms.extend((1..=seen.fold(usual, usize::max)).map(|wave| Term::from(line.bent(wave))));
    }
    if let Some(index) = cast.index_line(step).filter(|_| is_near) {
        terms.extend((1..=INDEX_WAVES).map(|wave| Term::from(index.bent(wave))));
        // These let the index turn, so that the interval holds the doubt about its direction.
        for &line in &treatments {
            terms.extend([1, 2, 3].map(|wave| Term::of([line, index.bent(wave)])));
        }
    }
    // The noise of products compounds over the steps of an action. Levels have nothing else.
    let has_products = cast.plan.steps.len() == 1 || !treatments.iter().any(bends);
    for forecast in forecasts {
        terms.extend([2, 3].map(|wave| Term::from(forecast.bent(wave))));
        for &line in treatments.iter().filter(|_| has_products) {
            terms.extend([0, 2].map(|wave| Term::of([line, forecast.bent(wave)])));
            terms.extend(bends(&line).then(|| Term::of([line.bent(2), forecast.bent(1)])));
        }
    }
    terms.truncate(rows as usize / ROWS_PER_TERM);
    terms
}

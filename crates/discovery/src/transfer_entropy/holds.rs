//! Signals that keep each value for a fairly regular time, as commands on a schedule do.
//!
//! How long such a signal has held tells when it will change. Its effects show that time too, and
//! so can pass for its causes.

use causalkin_core::numerics::{one_if, totals};
use causalkin_core::{Result, Window};

use super::admission::Tested;
use super::search::Search;
use super::term::Term;

/// With fewer holds, their lengths show no pattern.
const FEWEST_HOLDS: usize = 8;
/// The changes must come where their chance is this many times the usual, on average.
const FORESEEN: f64 = 1.3;
/// A real cause can make the holds regular, as an end stop does. It then explains at least this
/// share of what their length does.
const RIVAL: f64 = 0.6;

/// The `tested` terms of a finished search, less the sources that only hint at a hold's age.
pub(super) fn without_echoes(search: &mut Search, tested: Vec<Tested>) -> Result<Vec<Tested>> {
    let target = search.rules.target;
    let is_own = |test: &Tested| test.term.shape.reads_only(target);
    if tested.iter().all(is_own) || search.signals.due(target).is_none() {
        return Ok(tested);
    }
    let (given_age, _) = search.test_with(Term::due(target))?;
    let retest = |term: Term| given_age.iter().find(|test| test.term == term);
    let share = |test: &Tested| test.gain / (1.0 + test.gain);
    let least = RIVAL * retest(Term::due(target)).map_or(0.0, share);
    let passes = |test: &Tested| test.p_value <= search.rules.thresholds.level(test.term.shape);
    let is_echo = |variable: usize| {
        let own = || tested.iter().filter(|test| test.term.shape.reads(variable));
        variable != target
            && own().map(share).sum::<f64>() < least
            && !own().any(|test| retest(test.term).is_none_or(passes))
    };
    let stays = |test: &&Tested| !test.term.shape.sources().any(|source| is_echo(source.variable));
    Ok(tested.iter().filter(stays).copied().collect())
}

/// For each row, the step that is to be expected from how long the last value has held, if the
/// holds foretell their ends.
pub(super) fn due(values: &[f64], window: &Window) -> Option<Vec<f64>> {
    let [repeats] = totals::<1, 1>(
        [(&values[1..], &values[..values.len() - 1])],
        #[inline(always)]
        |value, last| [one_if(value == last)],
    );
    if 2.0 * repeats < values.len() as f64 {
        return None;
    }
    let (mut column, mut ends, mut at_ends) = (vec![0.0; values.len()], 0.0, 0.0);
    for holds in by_kind(holds(values, window)) {
        let Some(lengths) = Lengths::of(&holds) else { continue };
        let usual_step = usual_step(&holds);
        for hold in &holds {
            let chance = |age| lengths.chance_among_others(hold, age);
            for (out, age) in column[hold.start + 1..].iter_mut().zip(1..=hold.watched()) {
                *out = chance(age) * usual_step(hold.level);
            }
            if hold.step.is_some() {
                (ends, at_ends) = (ends + 1.0, at_ends + chance(hold.rows));
            }
        }
    }
    (at_ends / ends > FORESEEN * ends / values.len() as f64).then_some(column)
}

/// The holds at a resting level and the others, since a rest has a length of its own; or else all.
fn by_kind(holds: Vec<Hold>) -> [Vec<Hold>; 2] {
    let mut levels: Vec<_> = holds.iter().map(|hold| hold.level).collect();
    levels.sort_unstable_by(f64::total_cmp);
    let commonest = levels.chunk_by(|a, b| a == b).max_by_key(|same| same.len());
    let rest = commonest.filter(|same| 5 * same.len() > 2 * levels.len()).map(|same| same[0]);
    holds.into_iter().partition::<Vec<_>, _>(|hold| Some(hold.level) == rest).into()
}

/// The step at the end of a hold, as a line in its level.
fn usual_step(holds: &[Hold]) -> impl Fn(f64) -> f64 + use<> {
    let points = || holds.iter().filter_map(|hold| Some((hold.level, hold.step?)));
    let mean =
        |of: &dyn Fn((f64, f64)) -> f64| points().map(of).sum::<f64>() / points().count() as f64;
    let (centre, step) = (mean(&|it| it.0), mean(&|it| it.1));
    let spread = mean(&|(level, _)| (level - centre).powi(2));
    let slope = mean(&|(level, own)| (level - centre) * (own - step)) / spread.max(1e-12);
    move |level| step + slope * (level - centre)
}

/// A run of one value.
struct Hold {
    start: usize,
    rows: usize,
    level: f64,
    /// To the next value, unless its episode ends first.
    step: Option<f64>,
}

impl Hold {
    /// The number of rows at which it was seen to end or to go on.
    fn watched(&self) -> usize {
        self.rows - usize::from(self.step.is_none())
    }
}

fn holds(values: &[f64], window: &Window) -> Vec<Hold> {
    let mut holds = Vec::new();
    for episode in window.series().episodes() {
        let mut start = episode.start;
        for rows in values[episode.clone()].chunk_by(|a, b| a == b).map(<[_]>::len) {
            let (level, next) = (values[start], values[..episode.end].get(start + rows));
            holds.push(Hold { start, rows, level, step: next.map(|next| next - level) });
            start += rows;
        }
    }
    holds
}

/// By age, how many holds reached it, and how many ended there.
struct Lengths {
    reached: Vec<usize>,
    ended: Vec<usize>,
}

impl Lengths {
    fn of(holds: &[Hold]) -> Option<Self> {
        let ages = holds.iter().map(Hold::watched).max()? + 1;
        let (mut reached, mut ended) = (vec![0; ages], vec![0; ages]);
        for hold in holds {
            reached[hold.watched()] += 1;
            ended[hold.watched()] += usize::from(hold.step.is_some());
        }
        (1..ages).rev().for_each(|age| reached[age - 1] += reached[age]);
        (ended.iter().sum::<usize>() >= FEWEST_HOLDS).then_some(Self { reached, ended })
    }

    /// The share of the holds of this `age` that end. Counting `own` would give its end away.
    fn chance_among_others(&self, own: &Hold, age: usize) -> f64 {
        let ends = self.ended[age] - usize::from(own.step.is_some() && own.rows == age);
        ends as f64 / self.reached[age] as f64
    }
}

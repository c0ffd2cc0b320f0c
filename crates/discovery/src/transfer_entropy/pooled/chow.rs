//! Whether two stretches of rows follow one mechanism, and if not, which of its causes changed.
//!
//! It is Chow's test, with the variance allowances of the filter's own tests.

use causalkin_core::numerics::chi_squared_tail;

use super::Question;
use super::scene::Scene;
use super::sums::{Mix, Sums};
use crate::transfer_entropy::term::Term;

/// The chance of a false alarm in one window, over all targets, if the models are right.
const FALSE_ALARMS: f64 = 1e-5;
/// Two stretches are taken for one scene above this p-value.
const ALIKE: f64 = 1e-3;
/// A change must be this many times as strong as the weakest link that is reported.
const NOTABLE: f64 = 2.0;
/// A window whose errors vary this many times as much as usual counts for less.
const WILD: f64 = 9.0;
/// Errors that vary this many times as much as others have nothing in common with them.
const GARBAGE: f64 = 1e4;

/// Two stretches, and the terms to compare them on.
pub(super) struct Comparison<'a> {
    pub question: &'a Question<'a>,
    pub scene: &'a Scene,
    pub before: &'a [&'a Sums],
    pub after: &'a [&'a Sums],
    /// As in `Arrival`.
    pub shared: &'a [Term],
    pub new: &'a [Term],
}

/// How much worse one fit is than two.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gap {
    pub statistic: f64,
    /// The statistic over what chance gives, before the scene's usual gap is allowed for.
    pub excess: f64,
    pub p_value: f64,
    /// The later errors' variance over the earlier ones'.
    noise_ratio: f64,
}

impl Gap {
    pub fn is_alarm(self, question: &Question) -> bool {
        self.p_value < FALSE_ALARMS / question.harmonics.variables as f64
    }

    pub fn is_alike(self) -> bool {
        self.p_value > ALIKE
    }

    /// Whether the later errors would drown the earlier ones.
    pub fn is_far_louder(self) -> bool {
        self.noise_ratio > GARBAGE
    }

    pub fn is_far_quieter(self) -> bool {
        self.noise_ratio < GARBAGE.recip()
    }

    /// What the later rows count for, so that a noisy spell does not outweigh all others.
    pub fn trust(self) -> f64 {
        (WILD / self.noise_ratio).min(1.0)
    }
}

impl Comparison<'_> {
    pub fn gap(&self) -> Gap {
        self.gap_given(None)
    }

    /// The variables whose effects differ. It is empty if the target's level alone has moved.
    pub fn changed_variables(&self) -> Vec<usize> {
        let terms = self.shared.iter().chain(self.new);
        let mut others: Vec<_> =
            terms.flat_map(|term| self.question.variables(term.shape)).collect();
        others.sort_unstable();
        others.dedup();
        let (mut changed, mut gap) = (Vec::new(), self.gap_given(Some(&[])));
        while !gap.is_alike() {
            let with =
                |&variable: &usize| self.gap_given(Some(&[&changed[..], &[variable]].concat()));
            let gaps = others.iter().map(with).enumerate();
            let Some((place, least)) = gaps.min_by(|a, b| a.1.statistic.total_cmp(&b.1.statistic))
            else {
                break;
            };
            changed.push(others.remove(place));
            gap = least;
        }
        changed.sort_unstable();
        changed
    }

    /// With `free`, the level and the effects of those variables may differ.
    pub fn gap_given(&self, free: Option<&[usize]>) -> Gap {
        let is_free = |term: &Term| free.is_some_and(|free| self.question.reads(term.shape, free));
        let all = || self.shared.iter().chain(self.new).copied();
        let loose = self.scene.list.columns(all().filter(is_free));
        let held =
            |terms: &[Term]| self.scene.list.columns(terms.iter().copied().filter(|t| !is_free(t)));
        let (tied, new) = (held(self.shared), held(self.new));
        let columns = [&loose[..], &tied, &new].concat();
        let (mut before, after) =
            (Sums::joined(self.before, &columns), Sums::joined(self.after, &columns));
        if free.is_some() {
            before = released(&before, &Vec::from_iter(1..=loose.len()), &after);
        }
        let price_of = |&term| self.question.rules(after.rows).price(term);
        let price = self.new.iter().filter(|term| !is_free(term)).map(price_of).sum();
        let dof = tied.len() + usize::from(free.is_none());
        self.chow(&before, after, loose.len() + tied.len(), price, dof)
    }

    /// Both are fitted on their first `common` columns, and `after` on its others too, at a `price`.
    fn chow(&self, before: &Sums, mut after: Sums, common: usize, price: f64, dof: usize) -> Gap {
        let both = before.plus(&after);
        let (earlier, joint) = (before.fit(1..=common), both.fit(1..=common));
        after.recentre(&both.centres);
        let later = after.fit(1..after.size() - 1);
        let squares =
            joint.residual_squares() - earlier.residual_squares() - later.residual_squares();
        let fits = [(before, &earlier), (&after, &later)];
        let [old_noise, new_noise] = fits.map(|(sums, fit)| {
            fit.residual_squares() / (sums.rows - sums.size() as f64).max(1.0) + f64::MIN_POSITIVE
        });
        let [old_memory, new_memory] = fits.map(|(sums, fit)| sums.memory(&sums.errors(fit)));
        let shift = |column: usize| (column, later.coefficient(column) - joint.coefficient(column));
        let direction: Mix = (0..after.size() - 1).map(shift).collect();
        let inflation = after.unevenness(&direction)
            * after.persistence(&direction, old_memory.max(new_memory));
        let inflation = inflation * both.burstiness();
        let rows = (before.rows.recip() + after.rows.recip()).recip();
        let slight = (NOTABLE * self.question.least_strength).powi(2) * rows;
        let statistic = squares / old_noise.max(new_noise) / inflation - price - slight;
        let statistic = statistic.max(0.0);
        let dof = dof.max(1) as f64;
        let p_value = chi_squared_tail(statistic / self.scene.usual_gap.max(1.0), dof);
        Gap { statistic, excess: statistic / dof, p_value, noise_ratio: new_noise / old_noise }
    }
}

/// `before`, with nothing left to say about the level or about `columns`.
///
/// Those are fitted to the old rows and taken out, which gives them one coefficient before the
/// change and another after it. All that the rows say of the other columns stays.
pub(super) fn released(before: &Sums, columns: &[usize], after: &Sums) -> Sums {
    let (fit, means) = (before.fit(columns.iter().copied()), after.means());
    let mix = |column: usize| {
        let mut mix = vec![(0, means[column])];
        // Where the columns were filled in from this one, only rounding is left, and would fit anything.
        if fit.leaves_some_of(column) {
            mix.push((column, 1.0));
            mix.extend(before.forecast(&fit, column).into_iter().map(|(at, weight)| (at, -weight)));
        }
        mix
    };
    let mixes: Vec<_> =
        std::iter::once(vec![(0, 1.0)]).chain((1..before.size()).map(mix)).collect();
    let mut released = Sums { seen: before.seen.clone(), ..before.mixed(&mixes) };
    columns.iter().for_each(|&column| released.seen[column] = 0.0);
    released
}

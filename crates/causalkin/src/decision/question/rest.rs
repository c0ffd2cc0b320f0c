//! A treatment that mostly rests at one value, as a brake pedal does.

use causalkin_core::numerics::{finite, one_if, totals};

use super::Cleaned;

/// A value is still within the first share of the reach from the median, and moves beyond the second.
/// The reach is the mean distance weighted by its square, on which the still values have no say.
const STILL: f64 = 0.02;
const MOVING: f64 = 0.1;
/// A treatment rests if this share of its values are still, and at least so many move.
const MOSTLY: f64 = 0.75;
const FEWEST_MOVES: f64 = 5.0;
/// Values that only nearly equal the median count as still if no more than this share of the moves
/// lie between the moves and the noise at rest.
const BETWEEN: f64 = 0.5;
/// That noise reaches so many median distances, which is four Gaussian deviations.
const JITTER: f64 = 6.0;
/// The median is that of about so many values.
const SAMPLED: usize = 101;

#[derive(Clone, Copy)]
pub struct Rest {
    /// The share of the rows in which it moves.
    pub moving: f64,
    /// The mean distance in those rows. It is negative if nearly all the moves are down.
    pub usual_move: f64,
}

impl Rest {
    pub fn of(data: &Cleaned, variable: usize) -> Option<Self> {
        let (values, scale) = (data.column(variable), data.scale(variable));
        let some =
            values.iter().step_by(values.len().div_ceil(SAMPLED)).filter(|it| it.is_finite());
        let mut some: Vec<_> = some.map(|&value| scale.apply(value)).collect();
        some.sort_unstable_by(f64::total_cmp);
        let median = *some.get(some.len() / 2)?;
        let away = |value: f64| if finite(value) { scale.apply(value) - median } else { 0.0 };
        let [count, squares, cubes] = totals::<3, 3>(
            [(values, values)],
            #[inline(always)]
            |value, _| [one_if(finite(value)), away(value).powi(2), away(value).abs().powi(3)],
        );
        let [still, moving] = [STILL, MOVING].map(|share| share * cubes / squares);
        some.iter_mut().for_each(|value| *value = (*value - median).abs());
        some.sort_unstable_by(f64::total_cmp);
        let noise = still.max(JITTER * some[some.len() / 2]);
        let [unequal, restless, strays, moves, rises, distance] = totals::<6, 6>(
            [(values, values)],
            #[inline(always)]
            |value, _| {
                let (size, rises) = (away(value).abs(), one_if(away(value) > moving));
                let moves = one_if(size > moving);
                let beyond = |limit: f64| one_if(size > limit);
                [beyond(0.0), beyond(still), beyond(noise), moves, rises, moves * size]
            },
        );
        let unit = scale.mean_and_unit()?.1 * if 4.0 * rises < moves { -1.0 } else { 1.0 };
        // A long tail also leaves most values near the median, but with no gap before the rest.
        let has_gap = strays - moves <= BETWEEN * moves;
        let resting = count - if has_gap { restless } else { unequal };
        let rests = resting >= MOSTLY * count && moves >= FEWEST_MOVES;
        rests.then(|| Self { moving: moves / count, usual_move: distance / moves * unit })
    }
}

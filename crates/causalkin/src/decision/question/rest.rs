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
        let [restless, moves, rises, distance] = totals::<4, 4>(
            [(values, values)],
            #[inline(always)]
            |value, _| {
                let (size, rises) = (away(value).abs(), one_if(away(value) > moving));
                [one_if(size > still), one_if(size > moving), rises, one_if(size > moving) * size]
            },
        );
        let unit = scale.mean_and_unit()?.1 * if 4.0 * rises < moves { -1.0 } else { 1.0 };
        let rests = count - restless >= MOSTLY * count && moves >= FEWEST_MOVES;
        rests.then(|| Self { moving: moves / count, usual_move: distance / moves * unit })
    }
}

//! A treatment that mostly rests at one value, as a brake pedal does.

use causalkin_core::numerics::{Scale, finite, one_if, totals};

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

/// Where a variable would rest, and the distances from there that tell its values apart.
struct Bands {
    median: f64,
    still: f64,
    noise: f64,
    moving: f64,
}

impl Bands {
    /// In the units of `scale`.
    fn of(values: &[f64], scale: Scale) -> Option<Self> {
        let some =
            values.iter().step_by(values.len().div_ceil(SAMPLED)).filter(|it| it.is_finite());
        let median = median_of(some.clone().map(|&value| scale.apply(value)))?;
        let jitter = median_of(some.map(|&value| away(value, scale, median).abs()))?;
        let [squares, cubes] = totals::<2, 2>(
            [(values, values)],
            #[inline(always)]
            |value, _| {
                let size = away(value, scale, median).abs();
                [size.powi(2), size.powi(3)]
            },
        );
        let [still, moving] = [STILL, MOVING].map(|share| share * cubes / squares);
        Some(Self { median, still, noise: still.max(JITTER * jitter), moving })
    }
}

impl Rest {
    pub fn of(data: &Cleaned, variable: usize) -> Option<Self> {
        let (values, scale) = (data.column(variable), data.scale(variable));
        let Bands { median, still, noise, moving } = Bands::of(values, scale)?;
        let [count, unequal, restless, strays, moves, rises, distance] = totals::<7, 7>(
            [(values, values)],
            #[inline(always)]
            |value, _| {
                let offset = away(value, scale, median);
                let beyond = |limit: f64| one_if(offset.abs() > limit);
                let (present, moves, rises) =
                    (one_if(finite(value)), beyond(moving), one_if(offset > moving));
                [
                    present,
                    beyond(0.0),
                    beyond(still),
                    beyond(noise),
                    moves,
                    rises,
                    moves * offset.abs(),
                ]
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

/// How far `value` lies above the scaled `median`, or 0 if it is missing.
#[inline(always)]
fn away(value: f64, scale: Scale, median: f64) -> f64 {
    if finite(value) { scale.apply(value) - median } else { 0.0 }
}

fn median_of(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

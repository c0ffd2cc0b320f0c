//! How far an action lies from what the data hold.

use causalkin_core::numerics::dot;
use causalkin_core::wording::rounded;
use causalkin_core::{Notice, NoticeKind, Result};

use super::checks::without_variation;
use crate::decision::Change;
use crate::decision::question::Question;
use crate::decision::regression::{Reading, Sample, Standard};

/// Beyond this reach, the data hold few rows like the action.
const FAR: f64 = 3.0;
/// Beyond this one they hold none, and a curve that was not seen could be anything there.
const TOO_FAR: f64 = 6.0;
/// A level with less than this chance in a row all but never occurs in rows like it.
const LEAST_CHANCE: f64 = 0.02;
/// The share of such rows that is worth a notice.
const MOST_UNLIKELY: f64 = 0.05;

/// Each measure is that of the worse world.
#[derive(Default)]
pub struct Overlap {
    /// How far the treatment is taken from its forecast, in the forecast's errors.
    reach: f64,
    /// The share of the rows in which the level that is set all but never occurs.
    unlikely: f64,
}

impl Overlap {
    /// Takes in one reading of the treatment, with its `seen` values and its forecast's `errors`.
    pub fn include(
        &mut self,
        question: &Question,
        sample: &Sample,
        (reading, standard): (Reading, Standard),
        seen: &[f64],
        errors: &[f64],
    ) -> Result<()> {
        let (noise, count) = (dot(errors, errors), sample.count as f64);
        if noise <= 1e-10 * count {
            return Err(without_variation(question));
        }
        // A treatment that mostly rests strays as far as it does in the rows in which it moves.
        let stray = noise / question.changes.moving;
        let values = &question.data.column(question.treatment)[sample.first - question.horizon..];
        let farthest = (1.0 - LEAST_CHANCE) / standard.unit();
        for change in question.changes.worlds {
            let (mut squares, mut unlikely) = (0.0, 0_usize);
            for (((&value, seen), error), used) in
                values.iter().zip(seen).zip(errors).zip(&sample.mask)
            {
                let distance =
                    used * (standard.at(reading.at(change.apply(value))) - (seen - error));
                squares += distance * distance;
                unlikely += usize::from(distance.abs() > farthest);
            }
            self.reach = self.reach.max((squares / stray).sqrt());
            if matches!((reading, change), (Reading::Is(_), Change::Set(_))) {
                self.unlikely = self.unlikely.max(unlikely as f64 / count);
            }
        }
        Ok(())
    }

    /// Whether the data say anything of curves where the action goes.
    pub fn is_near(&self) -> bool {
        self.reach <= TOO_FAR
    }

    pub fn notice(&self, question: &Question) -> Option<Notice> {
        let name = question.name(question.treatment);
        let strays = format!(
            "the action takes `{name}` {} times as far from what its causes make it as it usually \
             strays",
            rounded(self.reach.round())
        );
        let message = match self.reach {
            _ if question.changes.per_unit => return None,
            _ if self.unlikely > MOST_UNLIKELY => format!(
                "in {:.0}% of the rows, the causes of `{name}` all but rule out a value that it is \
                 set to; the effect there is a guess from the other rows, and the interval does \
                 not allow for that",
                100.0 * self.unlikely
            ),
            ..=FAR => return None,
            ..=TOO_FAR => {
                format!(
                    "{strays}; few rows are like that, so the estimate leans on the fitted curves"
                )
            }
            _ => format!(
                "{strays}; no rows are like that, so the interval holds only if the fitted curves \
                 do out there"
            ),
        };
        Some(Notice::new(NoticeKind::PoorOverlap, [name], message))
    }
}

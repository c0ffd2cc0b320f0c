//! The chosen fields of one topic, gathered message by message.

use causalkin_core::wording::listing;
use causalkin_core::{Notice, NoticeKind};

use super::cdr::Cdr;
use super::plan::{Plan, Reading, Survey};
use super::schema::Shape;
use crate::Problem;
use crate::clock::Track;
use crate::reader::MAX_COLUMNS;

/// Where a message keeps its stamp.
const STAMPS: [&str; 3] = ["/header/stamp", "/stamp", "/transforms/0/header/stamp"];

pub(super) struct Topic {
    pub shape: Shape,
    /// The paths that were asked for, less the topic's name; and the columns that each gave.
    pub requests: Vec<(String, Vec<String>)>,
    pub long_arrays: Vec<String>,
    pub track: Track<'static>,
    plan: Plan,
    /// The slots of the stamp's seconds and nanoseconds. Column `i` has slot `i`.
    stamp: Option<(usize, usize)>,
    reading: Reading,
    /// The subject of the first message, and the number of messages about another.
    subject: Option<Vec<u8>>,
    strangers: usize,
}

impl Topic {
    pub fn new(name: &str, shape: Shape, paths: Vec<String>) -> Self {
        Self {
            shape,
            requests: paths.into_iter().map(|path| (path, Vec::new())).collect(),
            long_arrays: Vec::new(),
            track: Track { name: name.into(), ..Track::default() },
            plan: Plan::default(),
            stamp: None,
            reading: Reading::default(),
            subject: None,
            strangers: 0,
        }
    }

    /// Takes the chosen fields of one message. `None` if it does not match its definition.
    pub fn push(&mut self, logged: i64, message: &[u8]) -> Option<()> {
        let Self { reading, track, .. } = self;
        reading.slots.fill(f64::NAN);
        reading.subject.clear();
        self.plan.read(&self.shape, &mut Cdr::new(message)?, reading)?;
        let values = &reading.slots[..track.columns.len()];
        if self.subject.is_none() && values.iter().any(|value| !value.is_nan()) {
            self.subject = Some(reading.subject.clone());
        }
        if self.subject.as_ref().is_some_and(|subject| *subject != reading.subject) {
            self.strangers += 1;
            return Some(());
        }
        track
            .columns
            .iter_mut()
            .zip(values)
            .for_each(|(column, &value)| column.1.to_mut().push(value));
        track.received.to_mut().push(logged);
        track.stamps.to_mut().extend(self.stamp.map(|(seconds, nanoseconds)| {
            let whole = (reading.slots[seconds] as i64).saturating_mul(1_000_000_000);
            whole.saturating_add(reading.slots[nanoseconds] as i64)
        }));
        Some(())
    }

    /// Turns the requests into columns. The first `message` gives the lengths of arrays.
    pub fn plan(&mut self, message: &[u8], mut room: usize) -> Result<(), Problem> {
        let Self { shape, plan, track, .. } = self;
        for (root, columns) in &mut self.requests {
            let mut survey = Survey { root, ..Survey::default() };
            if Plan::default().insert(shape, root, 0).is_some() {
                survey.numbers.push(root.clone());
            } else {
                // A message that does not match its definition is reported when it is pushed.
                Cdr::new(message).and_then(|mut cdr| survey.visit(shape, "", &mut cdr));
            }
            let too_many = Problem::Limit { what: "columns", limit: MAX_COLUMNS };
            room = room.checked_sub(survey.numbers.len()).ok_or(too_many)?;
            self.long_arrays.extend(survey.long_arrays.iter().map(|p| track.name.clone() + p));
            for path in survey.numbers {
                let (name, fresh) = (track.name.clone() + &path, track.columns.len());
                let Some(slot) = plan.insert(shape, &path, fresh) else { continue };
                track.columns.extend((slot == fresh).then(|| (name.clone(), Vec::new().into())));
                columns.push(name);
            }
        }
        let slots = track.columns.len();
        self.stamp = STAMPS.iter().find_map(|stamp| {
            let seconds = plan.insert(shape, &format!("{stamp}/sec"), slots)?;
            Some((seconds, plan.insert(shape, &format!("{stamp}/nanosec"), slots + 1)?))
        });
        self.reading.slots = vec![f64::NAN; slots + 2];
        Ok(())
    }

    pub fn strangers_notice(&self) -> Option<Notice> {
        (self.strangers > 0).then(|| {
            let subject = String::from_utf8_lossy(self.subject.as_deref().unwrap_or_default());
            let message = format!(
                "{} messages of `{}` were left out, because they name other joints or frames than \
                 its first ({})",
                self.strangers,
                self.track.name,
                listing(&subject.split_terminator('\0').collect::<Vec<_>>())
            );
            Notice::new(NoticeKind::LeftOut, self.track.column_names(), message)
        })
    }
}

//! Which numbers to take from a topic's messages, and the walk that takes them.

use std::collections::BTreeMap;

use super::cdr::Cdr;
use super::schema::Shape;
use crate::reader::MAX_COLUMNS;

/// A longer array is a scan or an image. It is read only if it is named.
pub(super) const LONG_ARRAY: usize = 32;

/// The wanted numbers of a message, as a tree of positions of fields and elements.
#[derive(Default)]
pub(super) struct Plan {
    /// Where the number here goes.
    slot: Option<usize>,
    children: BTreeMap<usize, Plan>,
}

/// What one message gave.
#[derive(Default)]
pub(super) struct Reading {
    pub slots: Vec<f64>,
    /// The names of the joints or frames that the numbers belong to.
    pub subject: Vec<u8>,
}

impl Plan {
    /// The slot of the number at `path` below `shape`. It gets `fresh` unless it has one.
    pub fn insert(&mut self, mut shape: &Shape, path: &str, fresh: usize) -> Option<usize> {
        let mut positions = Vec::new();
        for step in path.split('/').skip(1) {
            let (position, child) = shape.child(step)?;
            positions.push(position);
            shape = child;
        }
        let Shape::Number(_) = shape else { return None };
        let leaf =
            positions.into_iter().fold(self, |plan, at| plan.children.entry(at).or_default());
        Some(*leaf.slot.get_or_insert(fresh))
    }

    /// Fills the slots of `reading`. One whose element is absent is left as it is.
    pub fn read(&self, shape: &Shape, cdr: &mut Cdr, reading: &mut Reading) -> Option<()> {
        match shape {
            Shape::Number(number) => reading.slots[self.slot?] = cdr.number(*number)?,
            Shape::Struct(fields) if !fields.is_empty() => {
                let mut wanted = self.children.iter().peekable();
                for (position, (name, field)) in fields.iter().enumerate() {
                    match wanted.next_if(|(at, _)| **at == position) {
                        Some((_, plan)) => plan.read(field, cdr, reading)?,
                        None => pass(name, field, cdr, reading)?,
                    }
                }
            }
            Shape::Array(element, fixed) => {
                let (length, mut next) = (cdr.length(*fixed)?, 0);
                for (&position, plan) in self.children.range(..length) {
                    cdr.skip(element, position - next)?;
                    plan.read(element, cdr, reading)?;
                    next = position + 1;
                }
                cdr.skip(element, length - next)?;
            }
            _ => cdr.skip(shape, 1)?,
        }
        Some(())
    }
}

/// Passes over a field, noting it if by ROS convention it says whom the numbers describe.
fn pass(name: &str, field: &Shape, cdr: &mut Cdr, reading: &mut Reading) -> Option<()> {
    let names = match field {
        Shape::Text(1) if name == "child_frame_id" => 1,
        Shape::Array(element, fixed)
            if **element == Shape::Text(1) && matches!(name, "name" | "joint_names") =>
        {
            cdr.length(*fixed)?
        }
        _ => return cdr.skip(field, 1),
    };
    (0..names).try_for_each(|_| cdr.text(1).map(|text| reading.subject.extend(text)))
}

/// The numbers at and below the path `root` in one message.
#[derive(Default)]
pub(super) struct Survey<'a> {
    pub root: &'a str,
    pub numbers: Vec<String>,
    pub long_arrays: Vec<String>,
}

impl Survey<'_> {
    /// Stops early, with `None`, past the limit on columns.
    pub fn visit(&mut self, shape: &Shape, path: &str, cdr: &mut Cdr) -> Option<()> {
        let inside = below(self.root, path).is_some();
        // Stamps are times and not signals.
        let is_stamp = path.len() > self.root.len() && path.ends_with("/stamp");
        if (!inside && below(path, self.root).is_none()) || is_stamp {
            return cdr.skip(shape, 1);
        }
        match shape {
            Shape::Struct(fields) if !fields.is_empty() => fields
                .iter()
                .try_for_each(|(name, field)| self.visit(field, &format!("{path}/{name}"), cdr)),
            Shape::Array(element, fixed) => {
                let length = cdr.length(*fixed)?;
                if length > LONG_ARRAY && path.len() > self.root.len() {
                    self.long_arrays.push(path.into());
                    return cdr.skip(element, length);
                }
                (0..length).try_for_each(|at| self.visit(element, &format!("{path}/{at}"), cdr))
            }
            _ => {
                self.numbers.extend(matches!(shape, Shape::Number(_)).then(|| path.into()));
                cdr.skip(shape, 1).filter(|()| self.numbers.len() <= MAX_COLUMNS)
            }
        }
    }
}

/// What follows `root` in `path`, if `path` is `root` or lies below it.
pub(super) fn below<'a>(root: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(root).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

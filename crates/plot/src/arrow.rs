//! One line of the summary graph, with its label.

use std::collections::HashMap;

use causalkin_graph::{LaggedGraph, Link, Mark};

use crate::canvas::{Align, Canvas};
use crate::geometry::{Point, Size, largest};
use crate::layout::Route;
use crate::strength::{Scale, Sign, ranked};
use crate::text::{Font, delay};

/// The distance from the line to the middle of the text above and below it.
const LABEL_OFFSET: f64 = 11.0;
const LISTED_LAGS: usize = 3;
const RING_RADIUS: f64 = 4.0;

/// The links from one variable to another that have the same mark.
pub struct Arrow<'a> {
    pub source: usize,
    pub target: usize,
    pub strongest: &'a Link,
    others: Vec<&'a Link>,
}

impl<'a> Arrow<'a> {
    /// The graph's arrows, strongest first. Unlike in a `Pair`, an unoriented link stays apart from
    /// the delayed ones, whose head would claim a direction for it.
    pub fn all(graph: &'a LaggedGraph) -> Vec<Self> {
        let mut arrows: Vec<Self> = Vec::new();
        let mut indices = HashMap::new();
        for (source, target, link) in ranked(graph).into_iter().filter(|link| link.0 != link.1) {
            let flip = link.mark == Mark::Unoriented && source > target;
            let (source, target) = if flip { (target, source) } else { (source, target) };
            let index = *indices.entry((source, target, link.mark)).or_insert(arrows.len());
            match arrows.get_mut(index) {
                Some(arrow) => arrow.others.push(link),
                None => arrows.push(Self { source, target, strongest: link, others: Vec::new() }),
            }
        }
        arrows
    }

    /// The room for the label, centred on the line.
    pub fn label_size(&self) -> Size {
        let width = largest(self.label().map(|(_, text, font)| font.width(&text)));
        Size { width, height: 2.0 * LABEL_OFFSET + Font::NOTE.line_height() }
    }

    pub fn draw(&self, canvas: &mut Canvas, route: &Route, scale: Scale) {
        let link = self.strongest;
        let links = std::iter::once(&link).chain(&self.others);
        let tooltip = links.map(ToString::to_string).collect::<Vec<_>>().join("; ");
        canvas.group("link", &tooltip, |canvas| {
            draw_line(canvas, &route.points, Sign::of(link), link.mark, scale.share(link));
            for (offset, text, font) in self.label() {
                canvas.text(route.label.shifted(0.0, offset), &text, font, Align::Middle);
            }
        });
    }

    /// Each row of the label, with its distance below the line.
    fn label(&self) -> [(f64, String, Font); 2] {
        let link = self.strongest;
        let bold = Font::HEADING.coloured(Sign::of(link).colour());
        let also = self.other_lags().map(|lags| format!(" ({lags})")).unwrap_or_default();
        let delay = format!("lag {}{also}", delay(link));
        [(-LABEL_OFFSET, link.strength_label(), bold), (LABEL_OFFSET, delay, Font::NOTE)]
    }

    fn other_lags(&self) -> Option<String> {
        let mut lags: Vec<_> = self.others.iter().map(|link| link.lag).collect();
        lags.retain(|&lag| lag != self.strongest.lag);
        lags.sort_unstable();
        lags.dedup();
        let (first, last) = (lags.first()?, lags.last()?);
        Some(if lags.len() <= LISTED_LAGS {
            format!("also {}", lags.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))
        } else {
            format!("{} more in {first}–{last}", lags.len())
        })
    }
}

/// Draws a line along `points`, which start and end level, at a weight from 0 to 1.
pub fn draw_line(canvas: &mut Canvas, points: &[Point], sign: Sign, mark: Mark, weight: f64) {
    let &[start, .., end] = points else { return };
    let (colour, width) = (sign.colour(), 1.2 + 3.3 * weight);
    let forward = (end.x - start.x).signum();
    let head = 7.0 + 1.5 * width;
    let (lead, trail) = match mark {
        Mark::Unoriented => (RING_RADIUS + 1.0, RING_RADIUS + 1.0),
        _ => (width / 2.0, head),
    };
    let (first, last) = (start.shifted(forward * lead, 0.0), end.shifted(-forward * trail, 0.0));
    let dashes = match sign {
        Sign::Positive => None,
        Sign::Negative => Some([4.0 + width, 3.0 + 1.5 * width]),
        Sign::Unsigned => Some([0.1, 2.0 + 1.5 * width]),
    };
    canvas.curve(
        &[&[first], &points[1..points.len() - 1], &[last]].concat(),
        colour,
        width,
        dashes,
    );
    if mark == Mark::Unoriented {
        canvas.ring(first, RING_RADIUS, colour);
        canvas.ring(last, RING_RADIUS, colour);
    } else {
        canvas.polygon(
            &[end, last.shifted(0.0, -0.45 * head), last.shifted(0.0, 0.45 * head)],
            colour,
        );
    }
}

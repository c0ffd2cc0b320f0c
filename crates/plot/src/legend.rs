//! The key under a picture.

use causalkin_graph::{Link, Mark};

use crate::canvas::{Align, Canvas};
use crate::geometry::{Rect, Size, flow};
use crate::strength::Sign;
use crate::text::Font;

const SAMPLE: Size = Size { width: 36.0, height: 16.0 };

/// Explains the kinds of link that occur among `links`. `sample` draws one of them in a box.
pub fn draw(canvas: &mut Canvas, links: &[&Link], sample: impl Fn(&mut Canvas, Rect, Sign, Mark)) {
    let signs =
        Sign::ALL.into_iter().filter(|&sign| links.iter().any(|link| Sign::of(link) == sign));
    let mut keys: Vec<_> = signs.map(|sign| (sign, Mark::Directed, sign.meaning())).collect();
    if let Some(link) = links.iter().find(|link| link.mark == Mark::Unoriented) {
        keys.push((Sign::of(link), Mark::Unoriented, "direction unknown"));
    }
    let sizes = keys.iter().map(|key| Size { width: 44.0 + Font::NOTE.width(key.2), ..SAMPLE });
    let places = flow(sizes, canvas.below(24.0), canvas.width(), 12.0);
    canvas.group("legend", "Legend", |canvas| {
        for ((sign, mark, meaning), Rect { corner, .. }) in keys.into_iter().zip(places) {
            sample(canvas, Rect { corner, size: SAMPLE }, sign, mark);
            canvas.text(
                corner.shifted(44.0, SAMPLE.height / 2.0),
                meaning,
                Font::NOTE,
                Align::Start,
            );
        }
    });
}

/// Says so if only the strongest `shown` of `total` links or arrows are drawn.
pub fn note_limit(canvas: &mut Canvas, shown: usize, total: usize, things: &str) {
    if shown < total {
        let note = format!("Showing the {shown} strongest of {total} {things}");
        canvas.caption(0.0, &note, Font::HEADING);
    }
}

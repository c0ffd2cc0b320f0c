use causalkin_graph::{LaggedGraph, Mark};

use crate::arrow::{Arrow, draw_line};
use crate::canvas::Canvas;
use crate::card::{Card, draw_rest};
use crate::layout::{Edge, Layout};
use crate::legend;
use crate::strength::Scale;
use crate::text::Font;

/// More arrows than this cannot be followed by eye. It also bounds the time that layout takes.
const ARROW_LIMIT: usize = 150;

/// An SVG picture with a box for each variable and an arrow from each cause to its effect.
///
/// An arrow shows the strength and delay of the pair's strongest link, and lists its other lags. It
/// is solid blue if the source raises the target, dashed orange if it lowers it, and dotted grey if
/// the link has no sign. A link of unknown direction is a line of its own with a ring at each end.
/// Variables with no link to another one are listed underneath in grey.
///
/// At most the 150 strongest arrows are drawn, and the picture says so if there are more.
///
/// ```
/// use causalkin_graph::{LaggedGraph, Link};
///
/// let names = vec!["throttle".to_owned(), "speed".to_owned()];
/// let graph = LaggedGraph::new(names, vec![Link::new("throttle", 2, "speed", 0.6, 1e-9)])?;
/// let svg = causalkin_plot::summary_graph(&graph);
/// assert!(svg.contains(">+0.60<") && svg.contains(">lag 2<"));
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[must_use]
pub fn summary_graph(graph: &LaggedGraph) -> String {
    let mut canvas = Canvas::default();
    let (cards, mut arrows) = (Card::all(graph), Arrow::all(graph));
    legend::note_limit(&mut canvas, ARROW_LIMIT, arrows.len(), "arrows");
    arrows.truncate(ARROW_LIMIT);

    let layout = lay_out(&canvas, &cards, &arrows);
    let scale = Scale::of(graph);
    // The strongest go last, to lie on top where arrows cross.
    for (&index, route) in layout.routes.iter().rev() {
        arrows[index].draw(&mut canvas, route, scale);
    }
    for (&index, &rect) in &layout.boxes {
        cards[index].draw(&mut canvas, rect);
    }
    draw_rest(&mut canvas, &cards, |index| layout.boxes.contains_key(&index));
    if !arrows.is_empty() {
        draw_legend(&mut canvas, &arrows);
    }
    canvas.finish("Summary graph")
}

fn lay_out(canvas: &Canvas, cards: &[Card], arrows: &[Arrow]) -> Layout {
    let sizes: Vec<_> = cards.iter().map(Card::size).collect();
    let edge = |arrow: &Arrow| Edge {
        source: arrow.source,
        target: arrow.target,
        directed: arrow.strongest.mark != Mark::Unoriented,
        label: arrow.label_size(),
    };
    let edges: Vec<_> = arrows.iter().map(edge).collect();
    Layout::new(&sizes, &edges, canvas.below(16.0))
}

fn draw_legend(canvas: &mut Canvas, arrows: &[Arrow]) {
    let links: Vec<_> = arrows.iter().map(|arrow| arrow.strongest).collect();
    legend::draw(canvas, &links, |canvas, rect, sign, mark| {
        let ends = [-0.5, 0.5].map(|side| rect.centre().shifted(side * rect.size.width, 0.0));
        draw_line(canvas, &ends, sign, mark, 0.25);
    });
    let note =
        "Width and number: strength. Lag: delay in steps. Self: link from a variable's own past.";
    canvas.caption(6.0, note, Font::NOTE);
}

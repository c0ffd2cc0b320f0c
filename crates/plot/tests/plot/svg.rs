//! Reading a picture.

use roxmltree::{Document, Node};

pub fn parse(svg: &str) -> Document<'_> {
    Document::parse(svg).unwrap()
}

pub fn tagged<'a>(node: Node<'a, 'a>, tag: &str) -> Vec<Node<'a, 'a>> {
    node.descendants().filter(|node| node.has_tag_name(tag)).collect()
}

pub fn groups<'a>(document: &'a Document, class: &str) -> Vec<Node<'a, 'a>> {
    document.descendants().filter(|node| node.attribute("class") == Some(class)).collect()
}

/// The group of `class` whose tooltip starts with `start`.
pub fn group<'a>(document: &'a Document, class: &str, start: &str) -> Node<'a, 'a> {
    groups(document, class).into_iter().find(|&node| tooltip(node).starts_with(start)).unwrap()
}

pub fn tooltip<'a>(node: Node<'a, 'a>) -> &'a str {
    tagged(node, "title")[0].text().unwrap_or_default()
}

pub fn texts<'a>(node: Node<'a, 'a>) -> Vec<&'a str> {
    tagged(node, "text").iter().map(|text| text.text().unwrap_or_default()).collect()
}

pub fn number(node: Node, attribute: &str) -> f64 {
    node.attribute(attribute).unwrap().parse().unwrap()
}

/// The numbers in an attribute such as `points` or `viewBox`.
pub fn numbers(list: &str) -> Vec<f64> {
    list.split([' ', ',']).map(|number| number.parse().unwrap()).collect()
}

/// The ends of a path's segments. Each segment stays within the box that its ends span.
pub fn corners(path: Node) -> Vec<[f64; 2]> {
    let mut y = 0.0;
    let end = |segment: &str| match numbers(segment)[..] {
        [x] => [x, y],
        [.., x, new_y] => {
            y = new_y;
            [x, y]
        }
        [] => unreachable!(),
    };
    path.attribute("d").unwrap().split(['M', 'H', 'C']).skip(1).map(end).collect()
}

#[derive(Debug, Clone, Copy)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    pub fn spanning(a: [f64; 2], b: [f64; 2]) -> Self {
        Self {
            left: a[0].min(b[0]),
            top: a[1].min(b[1]),
            right: a[0].max(b[0]),
            bottom: a[1].max(b[1]),
        }
    }

    /// The area of a rectangle, or of a line of text whose characters are 0.6 em wide.
    pub fn of(node: Node) -> Self {
        let (x, y) = (number(node, "x"), number(node, "y"));
        if node.has_tag_name("rect") {
            return Self::spanning([x, y], [x + number(node, "width"), y + number(node, "height")]);
        }
        let size = number(node, "font-size");
        let width = 0.6 * size * node.text().unwrap_or_default().chars().count() as f64;
        if node.has_attribute("transform") {
            let (sin, cos) = 50_f64.to_radians().sin_cos();
            return Self::spanning([x, y], [x + width * cos, y - width * sin - size]);
        }
        let left = if node.has_attribute("text-anchor") { x - width / 2.0 } else { x };
        Self::spanning([left, y - 0.8 * size], [left + width, y + 0.2 * size])
    }

    /// By more than the rounding of coordinates.
    pub fn overlaps(self, other: Self) -> bool {
        self.left + 0.2 < other.right
            && other.left + 0.2 < self.right
            && self.top + 0.2 < other.bottom
            && other.top + 0.2 < self.bottom
    }

    pub fn holds(self, other: Self) -> bool {
        self.left - 0.2 <= other.left
            && other.right <= self.right + 0.2
            && self.top - 0.2 <= other.top
            && other.bottom <= self.bottom + 0.2
    }
}

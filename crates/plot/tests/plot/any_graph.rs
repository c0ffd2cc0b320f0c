//! What holds for both pictures.

use causalkin_graph::LaggedGraph;
use causalkin_plot::{lag_grid, summary_graph};

use crate::graphs::{AWKWARD_NAMES, assorted, awkward, graph, link, random};
use crate::svg::{Area, groups, number, numbers, parse, tagged, texts, tooltip};

fn pictures(graph: &LaggedGraph) -> [String; 2] {
    [summary_graph(graph), lag_grid(graph)]
}

#[test]
fn nothing_is_clipped_and_no_level_text_overlaps() {
    for svg in assorted().iter().flat_map(pictures) {
        let document = parse(&svg);
        let view = numbers(document.root_element().attribute("viewBox").unwrap());
        let page = Area::spanning([-24.0, -24.0], [view[2] - 24.0, view[3] - 24.0]);
        let drawing = document.root_element().last_element_child().unwrap();
        for node in [tagged(drawing, "rect"), tagged(drawing, "text")].concat() {
            assert!(page.holds(Area::of(node)), "{node:?}");
        }
        let level =
            tagged(drawing, "text").into_iter().filter(|text| !text.has_attribute("transform"));
        let areas: Vec<_> = level.map(Area::of).collect();
        for (index, area) in areas.iter().enumerate() {
            assert!(!areas[..index].iter().any(|other| other.overlaps(*area)), "{area:?}");
        }
    }
}

#[test]
fn names_stay_text_and_are_shown_whole() {
    for svg in pictures(&awkward()) {
        let document = parse(&svg);
        let shown = texts(document.root()).concat();
        assert!(AWKWARD_NAMES.iter().all(|name| shown.contains(name)), "{shown}");
        assert!(tagged(document.root(), "script").is_empty());
    }
}

#[test]
fn control_characters_are_spelt_out() {
    let name = "a\0\n\u{202e}\u{ffff}";
    for svg in pictures(&graph(&[name, "b"], vec![link(name, 1, "b", 0.5)])) {
        assert!(texts(parse(&svg).root()).concat().contains(r"a\u{0}\n\u{202e}\u{ffff}"));
    }
}

#[test]
fn graphs_without_links_say_so() {
    for svg in pictures(&graph(&[""; 0], vec![])) {
        assert_eq!(texts(parse(&svg).root()), ["No variables"]);
    }
    for svg in pictures(&graph(&["x"], vec![])) {
        assert_eq!(texts(parse(&svg).root()), ["No link with another variable", "x"]);
    }
}

#[test]
fn extreme_numbers_stay_out_of_the_coordinates() {
    for strength in [f64::NAN, f64::INFINITY, f64::MIN, 0.0, 250.0] {
        let mut odd = link("a", usize::MAX, "b", strength);
        odd.lag_seconds = Some(strength);
        for svg in pictures(&graph(&["a", "b"], vec![odd, link("b", 1, "a", 0.5)])) {
            let document = parse(&svg);
            assert_eq!(groups(&document, "link").len(), 2);
            let mut attributes = document.descendants().flat_map(|node| node.attributes());
            assert!(!attributes.any(|it| it.value().contains("NaN") || it.value().contains("inf")));
        }
    }
}

#[test]
fn the_same_graph_gives_the_same_text() {
    assert_eq!(pictures(&random(7, 40, 120, 5)), pictures(&random(7, 40, 120, 5)));
}

#[test]
fn large_graphs_show_their_strongest_links_and_say_so() {
    for (variables, links) in [(200, 1_001), (200, 10_000), (2_000, 10_000)] {
        let graph = random(0, variables, links, 1_000);
        let between = graph.links().iter().filter(|link| !link.is_self_link());
        let strongest =
            between.max_by(|a, b| a.strength.abs().total_cmp(&b.strength.abs())).unwrap();
        for (svg, limit) in pictures(&graph).iter().zip([150, 1_000]) {
            let document = parse(svg);
            assert!(
                texts(document.root())[0].starts_with(&format!("Showing the {limit} strongest of"))
            );
            let mut tooltips = groups(&document, "link").into_iter().map(tooltip);
            assert!(tooltips.any(|tooltip| tooltip.starts_with(&strongest.to_string())));
            assert!(number(document.root_element(), "height") <= 16_000.0);
        }
    }
}

use causalkin_plot::summary_graph;
use causalkin_scm::Warehouse;

use crate::graphs::{assorted, graph, link, turtlebot, warehouse};
use crate::svg::{Area, corners, group, groups, number, numbers, parse, tagged, texts, tooltip};

#[test]
fn the_warehouse_shows_its_loops_and_sets_the_bystanders_apart() {
    let svg = summary_graph(&warehouse());
    let document = parse(&svg);
    for (source, _, target) in Warehouse::LINKS {
        let arrow = group(&document, "link", &format!("{source} --> {target}"));
        assert!(texts(arrow)[1].starts_with("lag 1 · 0.2 s"));
    }
    let apart: Vec<_> = groups(&document, "variable unlinked").into_iter().map(tooltip).collect();
    assert_eq!(apart, ["shelf_load", "shelf_temperature", "bystander_speed", "bystander_sway"]);
}

#[test]
fn a_pair_has_one_arrow_labelled_by_its_strongest_link() {
    let label = |last_lag| {
        let at = |lag| link("a", lag, "b", if lag == 2 { -0.7 } else { 0.1 });
        let svg = summary_graph(&graph(&["a", "b"], (1..=last_lag).map(at).collect()));
        groups(&parse(&svg), "link").into_iter().flat_map(texts).collect::<Vec<_>>().join(" | ")
    };
    assert_eq!(label(1), "+0.10 | lag 1");
    assert_eq!(label(3), "-0.70 | lag 2 (also 1, 3)");
    assert_eq!(label(1_000), "-0.70 | lag 2 (999 more in 1–1000)");
}

#[test]
fn signs_differ_in_colour_and_in_dashes_and_strength_sets_the_width() {
    let svg = summary_graph(&turtlebot());
    let document = parse(&svg);
    let [raises, lowers, unsigned] = ["+0.72", "-0.48", "0.15"].map(|label| {
        let arrow = groups(&document, "link").into_iter().find(|&arrow| texts(arrow)[0] == label);
        tagged(arrow.unwrap(), "path")[0]
    });
    for (a, b) in [(raises, lowers), (lowers, unsigned), (raises, unsigned)] {
        assert_ne!(a.attribute("stroke"), b.attribute("stroke"));
        assert_ne!(a.attribute("stroke-dasharray"), b.attribute("stroke-dasharray"));
        assert!(number(a, "stroke-width") > number(b, "stroke-width"));
    }
    let legend = texts(group(&document, "legend", ""));
    assert_eq!(legend, ["raises", "lowers", "affects, no sign", "direction unknown"]);
}

#[test]
fn an_unoriented_link_has_no_head_even_beside_a_delayed_one() {
    let links = vec![link("a", 0, "b", 0.3), link("b", 0, "a", 0.3), link("a", 1, "b", 0.6)];
    let svg = summary_graph(&graph(&["a", "b"], links));
    let document = parse(&svg);
    let ends =
        |start| ["polygon", "circle"].map(|tag| tagged(group(&document, "link", start), tag).len());
    assert_eq!((ends("a o-o b"), ends("a --> b")), ([0, 2], [1, 0]));
    assert_eq!(groups(&document, "link").len(), 2);
}

#[test]
fn a_self_link_is_a_note_in_its_box() {
    let svg = summary_graph(&graph(&["a"], vec![link("a", 1, "a", 0.2), link("a", 2, "a", -0.6)]));
    let document = parse(&svg);
    assert_eq!(texts(group(&document, "variable unlinked", "a")), ["a", "self -0.60"]);
    assert!(groups(&document, "link").is_empty());
}

#[test]
fn the_weakest_link_of_a_loop_is_the_one_that_points_back() {
    let links = vec![link("a", 1, "b", 0.1), link("b", 1, "c", 0.8), link("c", 1, "a", 0.7)];
    let svg = summary_graph(&graph(&["a", "b", "c"], links));
    let document = parse(&svg);
    let left = |name| number(tagged(group(&document, "variable", name), "rect")[0], "x");
    assert!(left("b") < left("c") && left("c") < left("a"));
}

#[test]
fn a_variable_whose_arrows_were_cut_is_not_called_unlinked() {
    let names: Vec<_> = (0..=151).map(|index| format!("v{index}")).collect();
    let step = |index: usize| link(&names[index], 1, &names[index + 1], 1.0 - index as f64 / 200.0);
    let svg = summary_graph(&graph(&names, (0..151).map(step).collect()));
    let document = parse(&svg);
    assert_eq!((groups(&document, "link").len(), groups(&document, "variable").len()), (150, 152));
    assert!(texts(document.root()).windows(2).any(|pair| pair == ["Only weaker links", "v151"]));
}

#[test]
fn arrows_run_from_their_source_to_their_target() {
    for svg in assorted().iter().map(summary_graph) {
        let document = parse(&svg);
        let boxes = groups(&document, "variable");
        let is_near = |name: &str, [x, y]: [f64; 2], reach: f64| {
            let named = boxes.iter().find(|&&node| tooltip(node) == name).unwrap();
            let Area { left, top, right, bottom } = Area::of(tagged(*named, "rect")[0]);
            (x - left).abs().min((x - right).abs()) <= reach && top < y && y < bottom
        };
        for arrow in groups(&document, "link") {
            let Some((source, rest)) = tooltip(arrow).split_once(" --> ") else { continue };
            let tip = numbers(tagged(arrow, "polygon")[0].attribute("points").unwrap());
            assert!(is_near(source, corners(tagged(arrow, "path")[0])[0], 3.0));
            assert!(is_near(rest.split_once("  lag ").unwrap().0, [tip[0], tip[1]], 0.2));
        }
    }
}

#[test]
fn boxes_hold_their_names_and_no_line_crosses_a_box_or_a_label() {
    for svg in assorted().iter().map(summary_graph) {
        let document = parse(&svg);
        let arrows = groups(&document, "link");
        let mut taken: Vec<_> =
            arrows.iter().flat_map(|&arrow| tagged(arrow, "text")).map(Area::of).collect();
        for card in [groups(&document, "variable"), groups(&document, "variable unlinked")].concat()
        {
            let area = Area::of(tagged(card, "rect")[0]);
            assert!(tagged(card, "text").into_iter().all(|text| area.holds(Area::of(text))));
            assert!(!taken.iter().any(|other| other.overlaps(area)));
            taken.push(area);
        }
        for arrow in arrows {
            for ends in corners(tagged(arrow, "path")[0]).windows(2) {
                let segment = Area::spanning(ends[0], ends[1]);
                assert!(!taken.iter().any(|area| area.overlaps(segment)), "{}", tooltip(arrow));
            }
        }
    }
}

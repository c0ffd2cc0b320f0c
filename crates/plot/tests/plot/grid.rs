use causalkin_plot::lag_grid;

use crate::graphs::{graph, link, turtlebot};
use crate::svg::{group, groups, number, parse, tagged, texts, tooltip};

#[test]
fn each_strength_stands_under_its_target_beside_its_source_and_lag() {
    let graph = turtlebot();
    let svg = lag_grid(&graph);
    let document = parse(&svg);
    let all = tagged(document.root(), "text");
    let (headings, level): (Vec<&roxmltree::Node>, Vec<_>) =
        all.iter().partition(|text| text.has_attribute("transform"));
    for link in graph.links().iter().filter(|link| link.lag > 0) {
        let cell = tagged(group(&document, "link", &link.to_string()), "text")[0];
        assert_eq!(cell.text().unwrap(), link.strength_label());

        let heading = headings.iter().find(|text| number(***text, "x") == number(cell, "x"));
        assert_eq!(heading.unwrap().text().unwrap(), link.target);
        let lag = level.iter().find(|text| number(***text, "y") == number(cell, "y"));
        let delay = format!("{} · {}", link.lag, link.seconds_label().unwrap());
        assert_eq!(lag.unwrap().text().unwrap(), delay);
        let mut names = level.iter().filter(|text| text.has_attribute("font-family"));
        let source = names.rfind(|text| number(***text, "y") < number(cell, "y") + 2.0);
        assert_eq!(source.unwrap().text().unwrap(), link.source);
    }
}

#[test]
fn a_long_lag_takes_one_row() {
    let height = |lag| {
        let svg =
            lag_grid(&graph(&["a", "b"], vec![link("a", 1, "b", 0.5), link("a", lag, "b", 0.5)]));
        number(parse(&svg).root_element(), "height")
    };
    assert_eq!(height(1_000), height(2));
}

#[test]
fn an_unoriented_link_appears_both_ways_round() {
    let svg = lag_grid(&graph(&["a", "b"], vec![link("a", 0, "b", -0.3)]));
    let document = parse(&svg);
    let cells = groups(&document, "link");
    assert_eq!(cells.iter().flat_map(|&cell| texts(cell)).collect::<Vec<_>>(), ["-0.30"; 2]);
    assert!(cells.iter().all(|&cell| tooltip(cell).starts_with("a o-o b")));
}

#[test]
fn colour_follows_sign_and_strength_and_leaves_self_links_out() {
    let links = [(1, "b", 0.2), (2, "b", 0.9), (3, "b", -0.9), (4, "a", 0.9)];
    let links = links.map(|(lag, target, strength)| link("a", lag, target, strength));
    let svg = lag_grid(&graph(&["a", "b"], links.to_vec()));
    let document = parse(&svg);
    let [weak, strong, negative, own] = links.map(|link| {
        let fill =
            tagged(group(&document, "link", &link.to_string()), "rect").pop()?.attribute("fill")?;
        let [_, red, _, blue] = u32::from_str_radix(&fill[1..], 16).ok()?.to_be_bytes();
        Some(i32::from(blue) - i32::from(red))
    });
    assert!(negative.unwrap() < 0 && 0 < weak.unwrap() && weak < strong);
    assert_eq!(own, None);
}

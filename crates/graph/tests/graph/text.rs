use causalkin_core::{Error, Random};
use causalkin_graph::kind::Kind;
use causalkin_graph::{Admg, Cpdag, Dag, End, Graph, LaggedGraph, Link, Mark, MixedGraph, Pag};
use rand::RngExt;

use crate::random::{admg, dag, pairs, pdag, repeat};

const PIECES: [&str; 24] = [
    "a", "o", "x", "u", " ", "\n", "\r", "\0", ",", ";", "#", "\"", "\\", "-", "->", "<-", "o-o",
    "{", "}", "/", "é", "左", "\u{feff}", "\u{2028}",
];

fn scraps(rng: &mut Random, most: usize) -> String {
    (0..rng.random_range(0..=most)).map(|_| PIECES[rng.random_range(0..PIECES.len())]).collect()
}

fn round_trips<K: Kind>(rng: &mut Random, mixed: MixedGraph) {
    let mut names = std::collections::BTreeSet::new();
    while names.len() < mixed.node_count() {
        names.insert(scraps(rng, 3));
    }
    let graph = Graph::<K>::from_mixed(names, mixed).unwrap();
    assert_eq!(graph.to_string().parse::<Graph<K>>().unwrap(), graph);
    assert_eq!(format!("{graph:#}").parse::<Graph<K>>().unwrap(), graph);
    let stored: Graph<K> = serde_json::from_str(&serde_json::to_string(&graph).unwrap()).unwrap();
    assert_eq!((stored.nodes(), stored.mixed()), (graph.nodes(), graph.mixed()));
}

#[test]
fn any_graph_with_any_names_survives_text_and_json() {
    repeat(500, |rng| {
        let [dag, pdag, admg, mut pag] = [dag, pdag, admg, dag].map(|draw| draw(rng, 5));
        for (a, b) in pairs(5).filter(|_| rng.random_bool(0.5)) {
            let end = |bit: usize| if bit.is_multiple_of(2) { End::Circle } else { End::Arrow };
            pag.set_edge(a, b, end(a), end(b));
        }
        round_trips::<causalkin_graph::kind::Acyclic>(rng, dag);
        round_trips::<causalkin_graph::kind::Pattern>(rng, pdag);
        round_trips::<causalkin_graph::kind::Confounded>(rng, admg);
        round_trips::<causalkin_graph::kind::Ancestral>(rng, pag);
    });
}

#[test]
fn any_text_gives_a_graph_or_an_error() {
    repeat(20_000, |rng| match scraps(rng, 7).parse::<Pag>() {
        Ok(graph) => assert_eq!(graph.to_string().parse::<Pag>().unwrap(), graph),
        Err(error) => assert!(error.to_string().starts_with("the graph ")),
    });
}

#[test]
fn each_spelling_reads_as_meant() {
    for (text, meant) in [
        ("a-->b<--c;d # e -> f\r\n\n", "a -> b, c -> b, d"),
        ("foo->bar<-odom", "foo -> bar, odom -> bar"),
        ("a <-o b, c <-o", "b o-> a, o -> c"),
        ("o o-o x o-> y, y <-> z, z <-> y", "o o-o x, x o-> y, y <-> z"),
        (
            "\"/odom/twist/x\" -> h_{d_g} -> \"motor temp\"",
            "/odom/twist/x -> h_{d_g}, h_{d_g} -> \"motor temp\"",
        ),
        ("", ""),
    ] {
        assert_eq!(text.parse::<Pag>().unwrap().to_string(), meant);
    }
}

#[test]
fn errors_say_where_and_why() {
    for (text, said) in [
        ("a -> b\né => c", "line 2, column 3, at `=> c`: expected an arrow"),
        ("motor temp -> b", "column 7, at `temp -> b`: expected an arrow"),
        ("a-b", "needs double quotes"),
        ("a ->", "column 5, at its end: expected a name"),
        ("a -> \"b", "column 6, at `\"b`: the quote is not closed"),
        (r#""a\d""#, r"column 3, at `\d"),
        ("{a,b} -> c", "unmatched bracket"),
        ("a <-> b", "column 3, at `<-> b`: a CPDAG holds only `->`, `--`"),
        ("a -> b, a -- b", "joins `a` and `b` by two different edges"),
        ("a -- a", "joins `a` to itself"),
    ] {
        let error = text.parse::<Cpdag>().unwrap_err().to_string();
        assert!(error.contains(said), "{error}");
    }
}

#[test]
fn a_cycle_is_listed() {
    for (text, cycle) in [
        ("z <- a, s -> a -> b -> c -> a", "a b c a"),
        ("a <-> b, a -> b -> a", "a b a"),
        ("a -> a", "a a"),
    ] {
        let Err(Error::Cycle { nodes }) = text.parse::<Admg>() else { panic!("{text}") };
        assert_eq!(nodes.join(" "), cycle);
    }
}

#[test]
fn edges_of_another_kind_are_refused() {
    let mut bow = MixedGraph::new(2);
    bow.add_directed(0, 1);
    bow.add_bidirected(0, 1);
    assert!(Admg::from_mixed(["a", "b"], bow.clone()).is_ok());
    assert!(Pag::from_mixed(["a", "b"], bow.clone()).is_err());
    assert!(Dag::from_mixed(["a", "b"], bow.clone()).is_err());
    assert!(Admg::from_mixed(["a", "a"], bow.clone()).is_err());
    assert!(Admg::from_mixed(["a"], bow).is_err());
    assert!(Pag::new(["a", "b"], [("a", Mark::Conflict, "b")]).is_err());
}

#[test]
fn the_stored_form_is_fixed_and_versioned() {
    let json = r#"{"format_version":1,"nodes":["a","b"],"edges":[{"source":"b","mark":"o->","target":"a"}]}"#;
    assert_eq!(serde_json::to_string(&"a <-o b".parse::<Pag>().unwrap()).unwrap(), json);
    let newer = serde_json::from_str::<Pag>(&json.replace(":1", ":2")).unwrap_err();
    assert!(newer.to_string().contains("format version 2"));
    assert!(serde_json::from_str::<Dag>(json).is_err());
}

#[test]
fn dot_and_petgraph_show_every_edge() {
    let pag: Pag = "a -> b <-> c <-o d".parse().unwrap();
    let dot = pag.to_dot_with(|source, _, _| (source == "b").then(|| "\"9\"".into()));
    let edges: Vec<_> = dot.lines().skip(5).map(str::trim).collect();
    assert_eq!(
        edges,
        [
            "0 -> 1;",
            r#"1 -> 2 [label="\"9\"", dir=both];"#,
            "3 -> 2 [dir=both, arrowtail=odot];",
            "}"
        ]
    );
    assert!(pag.to_petgraph().edge_weights().copied().eq(pag.edges().map(|edge| edge.1)));
}

#[test]
fn a_pair_claims_no_more_than_its_mark() {
    for (mark, text, start, end) in [
        (Mark::Directed, "-->", "a lowers b", "p 1.0e-2)"),
        (Mark::Undirected, "---", "a moves against b", "either may be the cause)"),
        (Mark::Bidirected, "<->", "a moves against b", "they share a hidden cause)"),
        (Mark::PartlyDirected, "o->", "a moves against b", "b does not cause a)"),
        (Mark::Unoriented, "o-o", "a moves against b", "p 1.0e-2)"),
        (Mark::Conflict, "x-x", "a moves against b", "direction conflicts)"),
    ] {
        let mut link = Link::new("a", 0, "b", -0.5, 0.01);
        link.mark = mark;
        assert!(serde_json::to_value(&link).unwrap()["mark"] == text && mark.to_string() == text);
        let graph = LaggedGraph::new(vec!["a".into(), "b".into()], vec![link]).unwrap();
        let line = graph.pairs()[0].to_string();
        assert!(line.starts_with(start) && line.ends_with(end), "{line}");
    }
}

#[test]
fn an_arrow_that_seems_to_be_shared_among_names_is_refused() {
    for text in ["z -> x, y; x -> y", "x, z -> y; z -> x"] {
        let error = text.parse::<Dag>().unwrap_err().to_string();
        assert!(error.contains("write each edge out"), "{error}");
    }
    for text in ["z -> x, y", "z -> x; y; x -> y", "x, z -> x, x -> y", "z, x, y, z -> x, x -> y"] {
        assert_eq!(text.parse::<Dag>().unwrap().nodes().len(), 3);
    }
}

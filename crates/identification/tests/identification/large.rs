//! Graphs far beyond what can be enumerated.

use causalkin_core::random_stream;
use causalkin_graph::{Admg, MixedGraph};
use causalkin_identification::*;

use crate::models::{Linear, formula, name, named, names, random_graph};

fn chain(count: usize) -> MixedGraph {
    let mut graph = MixedGraph::new(count);
    (1..count).for_each(|node| graph.add_directed(node - 1, node));
    graph
}

/// Napkins within napkins. For the effect of the last node but one on the last, each step of ID
/// removes one pair `w -> z`: `z` leaves the district, `w` is then no ancestor, and the next `z`
/// hung on that `w` alone.
pub fn napkins(count: usize) -> MixedGraph {
    let (mut graph, x, y) = (MixedGraph::new(count), count - 2, count - 1);
    graph.add_directed(x, y);
    for w in (0..x).step_by(2) {
        graph.add_directed(w, w + 1);
        graph.add_directed(w + 1, x);
        graph.add_bidirected(w, y);
        graph.add_bidirected(w, if w + 2 == x { x } else { w + 3 });
    }
    graph
}

fn identify(graph: &Admg, x: &[usize], y: usize) -> Identification {
    Id.identify(graph, &Query::new(names(x), [name(y)])).unwrap()
}

#[test]
fn the_first_front_door_set_of_a_long_chain_is_its_last_mediator() {
    let mut graph = chain(5_000);
    graph.add_bidirected(0, 4_999);
    let graph = named(graph);
    let front_door = FrontDoor::new(&graph, [name(0)], [name(4_999)]).unwrap();
    assert_eq!(front_door.sets().next().unwrap(), [name(4_998)]);
}

#[test]
fn a_long_chain_is_one_probability() {
    let answer = identify(&named(chain(10_000)), &[0], 9_999);
    assert_eq!(answer.to_string(), "P(v9999 | do(v0)) = P(v9999 | v0)");
}

#[test]
fn a_thousand_nodes_need_little_stack_and_give_a_small_formula() {
    let mut front_door = chain(1000);
    front_door.add_bidirected(0, 999);
    let mut dense = chain(1000);
    (0..1000).for_each(|a| (a + 2..1000).step_by(2).for_each(|b| dense.add_bidirected(a, b)));
    let cases = [(front_door, 0, 10), (dense, 0, 3_000), (napkins(1000), 998, 10_000)];
    let check = move || {
        for (graph, x, most_terms) in cases {
            let formula = identify(&named(graph), &[x], 999).into_formula().unwrap();
            assert!(formula.terms().len() < most_terms, "{} terms", formula.terms().len());
            assert!(
                formula.to_string().len() < 10_000_000 && formula.to_latex().len() < 30_000_000
            );
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn random_graphs_of_a_thousand_nodes_give_small_formulas() {
    let mut formulas = 0;
    for seed in 0..4 {
        let graph = random_graph(1000, [0.01, 0.001 * seed as f64], &mut random_stream(seed, 0));
        let order = graph.mixed().topological_order().unwrap();
        for &x in order.iter().step_by(100) {
            if let Some(formula) = identify(&graph, &[x], order[999]).formula() {
                assert!(formula.terms().len() < 10_000);
                formulas += 1;
            }
        }
    }
    assert!(formulas > 20);
}

#[test]
fn large_districts_give_the_effect_of_a_linear_model() {
    let mut random = random_stream(1, 0);
    let mut cases = vec![(named(napkins(70)), 68, 69)];
    while cases.len() < 16 {
        let graph = random_graph(100, [0.1, 0.03], &mut random);
        let y = graph.mixed().topological_order().unwrap()[99];
        let works = |&&x: &&usize| identify(&graph, &[x], y).to_string().contains('/');
        if let Some(&x) = graph.mixed().parents(y).iter().find(works) {
            cases.push((graph, x, y));
        }
    }
    for (graph, x, y) in cases {
        let (formula, model) =
            (identify(&graph, &[x], y).into_formula().unwrap(), Linear::new(&graph, &mut random));
        let evaluator = Evaluator::new(&formula).continuous(formula.variables()).replicates(0);
        let effect = evaluator.at(&name(x), 1.0).versus(&name(x), 0.0).fit(&model.table()).unwrap();
        assert!((effect.means[0].value - model.effect(x, y)).abs() < 1e-7, "{graph}");
    }
}

#[test]
fn evaluation_never_builds_the_joint_law() {
    // A plan of 300 steps. Each state copies the one before it, flipped by the action.
    let steps = 300;
    let text: Vec<_> =
        (1..=steps).map(|t| format!("s{0} -> s{t}, s{0} -> a{t} -> s{t}", t - 1)).collect();
    let actions: Vec<_> = (1..=steps).map(|t| format!("a{t}")).collect();
    let query = Query::new(&actions, [format!("s{steps}")]);
    let plan =
        Id.identify(&text.join(",").parse().unwrap(), &query).unwrap().into_formula().unwrap();
    let mut random = random_stream(2, 0);
    let mut state: Vec<_> = (0..200).map(|row| f64::from(row < 50)).collect();
    let mut columns = vec![("s0".to_owned(), state.clone())];
    for (t, action) in actions.iter().enumerate() {
        let flips: Vec<_> =
            (0..200).map(|_| f64::from(rand::RngExt::random_bool(&mut random, 0.5))).collect();
        state.iter_mut().zip(&flips).for_each(|(state, flip)| *state = (*state - flip).abs());
        columns.extend([(action.clone(), flips), (format!("s{}", t + 1), state.clone())]);
    }
    let table = causalkin_core::Table::from_columns(columns).unwrap();
    let evaluator = actions.iter().fold(Evaluator::new(&plan), |e, action| e.at(action, 0.0));
    let last = evaluator.at("a7", 1.0).replicates(0).fit(&table).unwrap();
    assert!((last.means[0].value - 0.75).abs() < 1e-12);
}

#[test]
fn too_much_is_refused() {
    let error = Id.identify(&named(chain(20_001)), &Query::new(["v0"], ["v20000"])).unwrap_err();
    assert!(error.to_string().contains("limit of 20000"));
    let text: Vec<_> = (0..30).map(|i| format!("x <- z{i} -> y")).collect();
    let wide = formula(&format!("x -> y, {}", text.join(", ")), "x", "y");
    let columns = wide.variables().iter().map(|name| (name, [0.0, 1.0]));
    let table = causalkin_core::Table::from_columns(columns).unwrap();
    let error = Evaluator::new(&wide).at("x", 1.0).fit(&table).unwrap_err();
    assert!(matches!(IdentifyError::of(&error), Some(IdentifyError::TableTooLarge { .. })));
}

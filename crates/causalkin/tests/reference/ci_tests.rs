use causalkin::ci_tests::Query;
use causalkin::prelude::*;
use causalkin::{Control, Lagged, Window};
use serde::Deserialize;

use crate::cases::{self, Case};

#[derive(Deserialize)]
struct Params {
    x: Vec<(String, usize)>,
    y: Vec<(String, usize)>,
    z: Vec<(String, usize)>,
    skip: usize,
}

#[derive(Deserialize)]
struct Expected {
    n: usize,
    value: f64,
    p: Option<f64>,
}

/// Checks both ways in: the test on columns, and the prepared test that methods use.
fn check(test: &dyn IndependenceTest, case: &Case<Params, Expected>) {
    let (log, run) = (case.log(), Control::default().start().unwrap());
    let window = Window::new(&log, case.params.skip).unwrap();
    let node = |(name, lag): &(String, usize)| Lagged::new(log.index_of(name).unwrap(), *lag);
    let Params { x, y, z, .. } = &case.params;
    let nodes: Vec<_> = x.iter().chain(y).chain(z).map(node).collect();

    let rows = window.complete_rows(&nodes);
    let values: Vec<_> = nodes.iter().map(|&node| window.values(node, &rows)).collect();
    let columns: Vec<&[f64]> = values.iter().map(AsRef::as_ref).collect();
    assert_eq!(columns[0].len(), case.expected.n, "{}", case.id);
    let direct = test.test(columns[0], columns[1], &columns[2..]).unwrap();

    let prepared = test.prepare(&window, &run).unwrap();
    let batch =
        prepared.test_each(nodes[1], &nodes[2..], &[Query::new(nodes[0], Vec::new())]).unwrap();
    for evidence in [direct, batch[0].unwrap()] {
        case.assert_value(evidence.statistic, case.expected.value);
        if let Some(p) = case.expected.p {
            case.assert_p_value(evidence.p_value, p);
        }
    }
}

#[test]
fn parcorr() {
    cases::for_each("ci-tests", "parcorr", |case| check(&ParCorr, case));
}

#[test]
fn robust_parcorr() {
    cases::for_each("ci-tests", "robust_parcorr", |case| check(&RobustParCorr, case));
}

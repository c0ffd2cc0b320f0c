use causalkin::ci_tests::DistanceCorrelation;
use causalkin::ci_tests::information::{Estimator, Transform, conditional_mutual_information};
use causalkin::ci_tests::{
    ChiSquared, FisherZ, GSquared, GaussianCmi, ParCorrMult, Query, RegressionCi,
};
use causalkin::prelude::*;
use causalkin::{Control, Lagged, Window};
use serde::Deserialize;

use crate::cases;

type Case = cases::Case<Params, Expected>;
type Columns<'a> = &'a [&'a [f64]];

#[derive(Deserialize)]
struct Params {
    x: Vec<(String, usize)>,
    y: Vec<(String, usize)>,
    z: Vec<(String, usize)>,
    skip: usize,
    #[serde(default)]
    discrete: Vec<String>,
    k: Option<usize>,
    transform: Option<String>,
}

#[derive(Deserialize)]
struct Expected {
    n: usize,
    value: f64,
    dof: Option<usize>,
    p: Option<f64>,
}

fn nodes(log: &TimeSeries, Params { x, y, z, .. }: &Params) -> Vec<Lagged> {
    let node = |(name, lag): &(String, usize)| Lagged::new(log.index_of(name).unwrap(), *lag);
    x.iter().chain(y).chain(z).map(node).collect()
}

/// Calls `test` with the complete rows of the case's `x`, `y` and `z`.
fn on_columns<T>(case: &Case, test: impl Fn(Columns, Columns, Columns) -> Result<T>) -> T {
    let log = case.log();
    let (window, nodes) = (Window::new(&log, case.params.skip).unwrap(), nodes(&log, &case.params));
    let rows = window.complete_rows(&nodes);
    let values: Vec<_> = nodes.iter().map(|&node| window.values(node, &rows)).collect();
    let columns: Vec<&[f64]> = values.iter().map(AsRef::as_ref).collect();
    assert_eq!(columns[0].len(), case.expected.n, "{}", case.id);
    let (x, others) = columns.split_at(case.params.x.len());
    let (y, z) = others.split_at(case.params.y.len());
    test(x, y, z).unwrap()
}

fn prepared(test: &dyn IndependenceTest, case: &Case) -> Evidence {
    let log = case.log().with_categorical(&case.params.discrete).unwrap();
    let (window, nodes) = (Window::new(&log, case.params.skip).unwrap(), nodes(&log, &case.params));
    let run = Control::default().start().unwrap();
    let prepared = test.prepare(&window, &run).unwrap();
    let batch = prepared.test_each(nodes[1], &nodes[2..], &[Query::new(nodes[0], Vec::new())]);
    batch.unwrap()[0].unwrap()
}

fn assert_expected(case: &Case, evidence: Evidence) {
    case.assert_value(evidence.statistic, case.expected.value);
    if let Some(p) = case.expected.p {
        case.assert_p_value(evidence.p_value, p);
    }
    if case.expected.dof.is_some() {
        assert_eq!(evidence.dof, case.expected.dof, "{}", case.id);
    }
}

/// Checks both ways in: the test on columns, and the prepared test that methods use.
fn check(test: &dyn IndependenceTest, case: &Case) {
    assert_expected(case, on_columns(case, |x, y, z| test.test(x[0], y[0], z)));
    assert_expected(case, prepared(test, case));
}

#[test]
fn parcorr() {
    cases::for_each("ci-tests", "parcorr", |case| check(&ParCorr, case));
}

#[test]
fn robust_parcorr() {
    cases::for_each("ci-tests", "robust_parcorr", |case| check(&RobustParCorr, case));
}

#[test]
fn fisher_z() {
    cases::for_each("ci-tests", "fisher_z", |case| check(&FisherZ, case));
}

#[test]
fn parcorr_mult() {
    cases::for_each("ci-tests", "parcorr_mult", |case| {
        assert_expected(case, on_columns(case, |x, y, z| ParCorrMult.test_sets(x, y, z)));
        if case.params.x.len() + case.params.y.len() == 2 {
            check(&ParCorrMult, case);
        }
    });
}

#[test]
fn gaussian_cmi() {
    cases::for_each("ci-tests", "gaussian_cmi", |case| {
        assert_expected(case, on_columns(case, |x, y, z| GaussianCmi.test_sets(x, y, z)));
        if case.params.x.len() + case.params.y.len() == 2 {
            check(&GaussianCmi, case);
        }
    });
}

#[test]
fn g_squared() {
    cases::for_each("ci-tests", "g_squared", |case| check(&GSquared::new().textbook(true), case));
}

#[test]
fn chi_squared() {
    cases::for_each("ci-tests", "chi_squared", |case| {
        check(&ChiSquared::new().textbook(true), case)
    });
}

#[test]
fn regression_ci() {
    let test = RegressionCi::new().textbook(true);
    cases::for_each("ci-tests", "regression_ci", |case| {
        check(&test, case);
        assert_expected(case, prepared(&test.detect_categories(false), case));
    });
}

#[test]
fn cmi_knn() {
    cases::for_each("ci-tests", "cmi_knn", |case: &Case| {
        let neighbours = case.params.k.unwrap();
        let transform = match case.params.transform.as_deref().unwrap() {
            "none" => Transform::None,
            "standardize" => Transform::Standardise,
            "ranks" => Transform::Ranks,
            other => panic!("unknown transform {other}"),
        };
        let estimator = Estimator::Kraskov { neighbours, transform };
        let value = on_columns(case, |x, y, z| conditional_mutual_information(x, y, z, estimator));
        case.assert_value(value, case.expected.value);
        if transform == Transform::Ranks && case.params.x.len() + case.params.y.len() == 2 {
            check(&CmiKnn::new().residuals(false).neighbours(neighbours).permutations(1), case);
        }
    });
}

#[test]
fn distance_correlation() {
    cases::for_each("ci-tests", "distance_correlation", |case: &Case| {
        let ranks = case.params.transform.as_deref() == Some("ranks");
        let test = DistanceCorrelation::new().ranks(ranks);
        case.assert_value(on_columns(case, |x, y, _| test.between(x, y)), case.expected.value);
        if case.params.x.len() + case.params.y.len() == 2 {
            check(&test, case);
        }
    });
}

#[derive(Deserialize)]
struct Decisions {
    id: String,
    data: String,
    params: DecisionParams,
    tolerance: Rejections,
}

#[derive(Deserialize)]
struct DecisionParams {
    test: String,
    x: Vec<(String, usize)>,
    y: Vec<(String, usize)>,
    z: Vec<(String, usize)>,
    alpha: f64,
    k_share: Option<f64>,
    shuffle_neighbors: Option<usize>,
    permutations: Option<usize>,
}

#[derive(Deserialize)]
struct Rejections {
    min_rejections: Option<usize>,
    max_rejections: Option<usize>,
}

#[test]
fn decisions() {
    cases::for_each_as("ci-tests", "decisions", |case: Decisions, folder| {
        let params = &case.params;
        let test: &dyn IndependenceTest = match params.test.as_str() {
            "gpdc" => &Gpdc,
            "cmi_knn_permutation" => &CmiKnn::new()
                .neighbour_share(params.k_share.unwrap())
                .shuffle_neighbours(params.shuffle_neighbors.unwrap())
                .permutations(params.permutations.unwrap()),
            other => panic!("unknown test {other}"),
        };
        let log =
            cases::read_csv(&folder.join(&case.data)).with_episode_column("replicate").unwrap();
        let names = || params.x.iter().chain(&params.y).chain(&params.z);
        assert!(names().all(|&(_, lag)| lag == 0), "{}", case.id);
        let rejects = |rows: &std::ops::Range<usize>| {
            let columns: Vec<_> =
                names().map(|(name, _)| &log.column(name).unwrap()[rows.clone()]).collect();
            test.test(columns[0], columns[1], &columns[2..]).unwrap().p_value <= params.alpha
        };
        let Rejections { min_rejections, max_rejections } = case.tolerance;
        let allowed = min_rejections.unwrap_or(0)..=max_rejections.unwrap_or(usize::MAX);
        let count = log.episodes().filter(rejects).count();
        assert!(allowed.contains(&count), "{}: {count} rejections", case.id);
    });
}

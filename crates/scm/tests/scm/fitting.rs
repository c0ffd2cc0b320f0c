use std::f64::consts::TAU;

use causalkin_core::{Notice, NoticeKind, Table, TimeSeries};
use causalkin_graph::Dag;
use causalkin_scm::rand_distr::StudentT;
use causalkin_scm::{Action, Fit, Noise, Probabilities, RandomGraph, RandomModel, Scm, Shape};

use crate::support::*;

type Law = fn(&[f64]) -> f64;

fn refit(truth: &Scm, rows: usize) -> Scm {
    Fit::new().fit(&truth.lagged_graph().unwrap(), &truth.simulate(rows, 1).unwrap()).unwrap()
}

/// The mean square by which `fitted` misses the true changes of `outcome` on new rows, as a share
/// of their own mean square.
fn miss(fitted: &Scm, truth: &Scm, action: &Action, outcome: &str) -> f64 {
    let seen = truth.simulation().episodes(200).seed(9).series(8).unwrap();
    let [a, b] =
        [fitted, truth].map(|model| model.counterfactual(&seen, [action.clone()]).unwrap());
    let [a, b, seen] = [&a, &b, &seen].map(|log| log.column(outcome).unwrap());
    let distance = |x: &[f64]| x.iter().zip(b).map(|(x, b)| (x - b).powi(2)).sum::<f64>();
    distance(a) / distance(seen)
}

fn mean_under(model: &Scm, actions: impl IntoIterator<Item = Action>, outcome: &str) -> f64 {
    mean(model.under(actions).unwrap().simulate(20_000, 2).unwrap().column(outcome).unwrap())
}

#[test]
fn a_dense_graph_gets_the_same_fit_whether_or_not_its_equations_share_their_sums() {
    for lags in [0..=0, 0..=1] {
        let graph = RandomGraph::new(8).edges(26).lagged(lags).unwrap();
        let log = RandomModel::new().on(&graph).unwrap().simulate(9_000, 1).unwrap();
        // A gap anywhere makes each equation sum its own rows.
        let padded = log.columns().map(|column| [column, &[f64::NAN]].concat());
        let padded = TimeSeries::from_columns(log.names().iter().zip(padded)).unwrap();
        let [shared, apart] = [&log, &padded].map(|data| {
            Fit::new().linear(true).fit(&graph, data).unwrap().simulate(50, 2).unwrap()
        });
        assert_same(&shared, &apart);
    }
}

#[test]
fn curves_thresholds_and_products_are_found() {
    let laws: [Law; 9] = [
        |x| x[0] - x[1],
        |x| x[0] * x[0].abs(),
        |x| (2.0 * x[0]).tanh() + x[1].abs(),
        |x| (2.5 * x[0]).sin(),
        |x| x[0].signum(),
        |x| x[0] * x[1],
        |x| x[0] * x[1] * x[2],
        |x| 2.0 * x[1] * x[0].cos(),
        |x| 2.0 * x[0].hypot(x[1]),
    ];
    for (index, law) in laws.into_iter().enumerate() {
        let y = var("y").additive(["a", "b", "c"], law).noise(gauss(0.3));
        let truth = scm([var("a"), var("b"), var("c"), y]);
        let share = miss(&refit(&truth, 3_000), &truth, &Action::set("a", 0.7), "y");
        assert!(share < 0.03, "law {index}: {share}");
    }
}

#[test]
fn a_linear_fit_misses_a_square() {
    let truth = scm([var("a"), var("y").additive(["a"], |x| x[0] * x[0])]);
    let fitted =
        Fit::new().linear(true).fit(&truth.dag().unwrap(), &truth.sample(3_000, 1).unwrap());
    assert!(miss(&fitted.unwrap(), &truth, &Action::set("a", 0.7), "y") > 0.9);
}

#[test]
fn linear_data_stay_linear_under_heavy_tails() {
    let spiky = || Noise::new(StudentT::new(3.0).unwrap());
    let y = var("y").linear([("a", 2.0), ("b", -1.0)]).noise(spiky());
    let truth = scm([var("a").noise(spiky()), var("b"), y]);
    let is_linear = |&seed: &u64| {
        let (dag, table) = (truth.dag().unwrap(), truth.sample(300, seed).unwrap());
        let [a, b] =
            [false, true].map(|linear| Fit::new().linear(linear).fit(&dag, &table).unwrap());
        a.sample(9, 0).unwrap().columns().eq(b.sample(9, 0).unwrap().columns())
    };
    assert!((0..100).filter(is_linear).count() >= 95);
    assert_near(mean_under(&refit(&truth, 5_000), [Action::set("a", 500.0)], "y"), 1_000.0, 25.0);
}

#[test]
fn lagged_models_roll_forward_like_the_truth() {
    for seed in 0..6 {
        let graph = RandomGraph::new(6).edges(8).seed(seed).lagged(1..=2).unwrap();
        let truth = RandomModel::new().shape(Shape::Products).seed(seed).on(&graph).unwrap();
        let (fitted, history) = (refit(&truth, 4_000), truth.simulate(50, 5).unwrap());
        let link = graph.links().iter().find(|link| !link.is_self_link()).unwrap();
        let plan = [Action::follow(&link.source, [1.0, 1.5, -1.0, 0.0, 0.5, 1.0])];
        let [found, expected] = [&fitted, &truth].map(|model| {
            let futures = model.simulation().after(&history).episodes(1_000);
            futures.effect(&link.target, plan.clone(), [], 6).unwrap().by_step
        });
        found.into_iter().zip(expected).for_each(|(a, b)| assert_near(a, b, 0.2));
        assert_eq!(fitted.notices(), []);
        fitted
            .simulate(5_000, 0)
            .unwrap()
            .columns()
            .for_each(|c| assert_near(variance(c), 1.0, 0.25));
    }
}

#[test]
fn gaps_episodes_offsets_and_units_change_little() {
    let (truth, graph) = (cart(), cart().lagged_graph().unwrap());
    let log = truth.simulation().episodes(1_000).series(8).unwrap();
    let effect = |unit: f64, offset: f64| {
        let spoilt = log.columns().enumerate().map(|(index, column)| {
            let value =
                |(row, v)| if row % 31 == 5 + index { f64::NAN } else { (v + offset) * unit };
            column.iter().enumerate().map(value).collect::<Vec<_>>()
        });
        let spoilt = TimeSeries::from_columns(log.names().iter().zip(spoilt)).unwrap();
        let fitted = Fit::new().fit(&graph, &spoilt.with_episodes([8; 1_000]).unwrap()).unwrap();
        let kick = [Action::shift("force", unit).during(0..1)];
        fitted.simulation().warm_up(30).episodes(400).effect("speed", kick, [], 6).unwrap().by_step
            [4]
            / unit
    };
    let kick = [Action::shift("force", 1.0).during(0..1)];
    let expected =
        truth.simulation().episodes(400).effect("speed", kick, [], 6).unwrap().by_step[4];
    assert_near(effect(1.0, 0.0), expected, 0.04);
    assert_near(effect(1e-200, 1e8), effect(1.0, 0.0), 0.005);
    assert_near(effect(1e200, -1e8), effect(1.0, 0.0), 0.005);
}

#[test]
fn an_exact_double_integrator_is_recovered() {
    let position =
        var("position").linear([("position", 1, 2.0), ("position", 2, -1.0), ("force", 1, 0.01)]);
    let truth = scm([var("force"), position.noise(Noise::constant(0.0))]);
    let share =
        miss(&refit(&truth, 20_000), &truth, &Action::set("force", 1.0).during(2..), "position");
    assert!(share < 1e-8, "{share}");
}

#[test]
fn categories_act_and_are_acted_on() {
    let surface = var("surface").mechanism(Probabilities::new([], [[0.5, 0.3, 0.2]]));
    let slips = |x: &[f64], u: f64| f64::from(u < 1.0 / (1.0 + (2.0 - 2.0 * x[0] * x[0]).exp()));
    let truth = scm([
        surface.labels(["carpet", "ice", "tile"]),
        var("push"),
        var("speed")
            .additive(["surface", "push"], |x| [1.0, -2.0, 0.5][x[0] as usize] * (1.0 + x[1])),
        var("slip").function(["push"], slips).noise(Noise::uniform(0.0, 1.0)),
        var("gear")
            .exactly(["push"], |x| x[0].round().clamp(-1.0, 1.0) + 1.0)
            .labels(["a", "b", "c"]),
    ]);
    let fitted = refit(&truth, 5_000);
    for (surface, push) in [(0.0, 0.0), (1.0, 1.0), (2.0, -1.5)] {
        let actions = [Action::set("surface", surface), Action::set("push", push)];
        for (outcome, tolerance) in [("speed", 0.15), ("slip", 0.05), ("gear", 0.02)] {
            let [a, b] = [&fitted, &truth].map(|model| mean_under(model, actions.clone(), outcome));
            assert_near(a, b, tolerance);
        }
    }
    let sample = fitted.sample(20_000, 0).unwrap();
    assert_eq!(sample.labels("surface"), ["carpet", "ice", "tile"]);
    assert_near(mean(sample.column("surface").unwrap()), 0.7, 0.04);
    assert!(sample.column("slip").unwrap().iter().all(|&slip| slip == 0.0 || slip == 1.0));
    assert_refused(fitted.under([Action::set("surface", 7.0)]).unwrap().sample(1, 0), &["`speed`"]);
}

#[test]
fn a_heading_wraps_and_acts_through_its_cosine() {
    let turned = |x: &[f64], noise: f64| (x[0] + 0.2 * x[1] + 0.01 * noise).rem_euclid(TAU);
    let truth = scm([
        var("turn"),
        var("heading").function([("heading", 1), ("turn", 1)], turned),
        var("east")
            .additive([("east", 1), ("heading", 1)], |x| x[0] + x[1].cos())
            .noise(gauss(0.02)),
    ]);
    let log = truth.simulate(3_000, 1).unwrap().with_angles(["heading"]).unwrap();
    let fitted = Fit::new().fit(&truth.lagged_graph().unwrap(), &log).unwrap();
    let [found, expected] = [&fitted, &truth].map(|model| {
        let circling = model.under([Action::set("turn", 2.0)]).unwrap();
        circling.simulation().after(&log).series(20).unwrap()
    });
    let ends = [&found, &expected].map(|future| future.column("east").unwrap()[19]);
    assert_near(ends[0], ends[1], 0.5);
    assert!(found.column("heading").unwrap().iter().all(|angle| (0.0..=TAU).contains(angle)));
}

#[test]
fn copies_dead_columns_and_missing_links_are_reported() {
    let log =
        scm([var("a").linear([("a", 1, 0.9)]), var("y").causes(["a"])]).simulate(500, 0).unwrap();
    let [a, y] = ["a", "y"].map(|name| log.column(name).unwrap().to_vec());
    let columns = [("a", a.clone()), ("copy", a), ("y", y), ("dead", vec![f64::NAN; 500])];
    let (table, dag) =
        (Table::from_columns(columns).unwrap(), "a -> y, copy -> y, dead".parse::<Dag>().unwrap());
    let kinds = |model: Scm| model.notices().iter().map(|notice| notice.kind).collect::<Vec<_>>();
    assert_eq!(
        kinds(Fit::new().fit(&dag, &table).unwrap()),
        [NoticeKind::Empty, NoticeKind::Collinear]
    );
    assert!(
        kinds(Fit::new().fit(&dag, table.as_series()).unwrap()).contains(&NoticeKind::Assumption)
    );
}

#[test]
fn threads_do_not_change_a_fit() {
    let (graph, log) = (cart().lagged_graph().unwrap(), cart().simulate(2_000, 0).unwrap());
    let on =
        |threads| Fit::new().threads(threads).fit(&graph, &log).unwrap().simulate(99, 0).unwrap();
    assert!(on(1).columns().eq(on(4).columns()));
}

#[test]
fn a_model_carries_the_notices_of_its_data() {
    let notice = Notice::new(NoticeKind::LeftOut, ["remark"], "`remark` was left out");
    let table = scm([var("a")]).sample(20, 0).unwrap().with_notices([notice.clone()]);
    let model = Fit::new().fit(&"a".parse::<Dag>().unwrap(), &table).unwrap();
    assert_eq!(model.notices(), [notice]);
    assert!(model.to_string().ends_with("\nnotice: `remark` was left out"));
}

//! Formulas on sampled rows and on continuous data.

use causalkin_core::{NoticeKind, Table, random_stream};
use causalkin_identification::*;
use causalkin_scm::{Action, Equation, Noise, Scm};
use rand::RngExt;

use crate::models::{Linear, formula, name, random_graph};

const FRONT_DOOR: &str = "x -> m -> y, x <-> y";

fn var(name: &str) -> Equation {
    Equation::new(name)
}

/// 1 with the probability `chance(causes)`, and otherwise 0.
fn coin<const N: usize>(name: &str, causes: [&str; N], chance: fn(&[f64]) -> f64) -> Equation {
    let toss = move |causes: &[f64], noise| f64::from(noise < chance(causes));
    var(name).function(causes, toss).noise(Noise::uniform(0.0, 1.0))
}

/// 1 if the sum of the causes and the noise lies above `level`, and otherwise 0.
fn switch<const N: usize>(name: &str, causes: [&str; N], level: f64) -> Equation {
    var(name).function(causes, move |x, noise| f64::from(x.iter().sum::<f64>() + noise > level))
}

fn three_values(name: &str) -> Equation {
    var(name).noise(Noise::resampled([0.0, 1.0, 2.0]))
}

fn simulate(rows: usize, seed: u64, equations: impl IntoIterator<Item = Equation>) -> Table {
    Scm::new(equations).unwrap().sample(rows, seed).unwrap()
}

fn contrast(formula: &Formula) -> Evaluator<'_> {
    Evaluator::new(formula).at("x", 1.0).versus("x", 0.0).replicates(30)
}

#[track_caller]
fn assert_near(quantity: &Quantity, truth: f64) {
    let error = quantity.standard_error.unwrap();
    assert!((quantity.value - truth).abs() < 4.0 * error && error < 0.08, "{quantity:?}");
}

/// The effect is 0.6 × 0.5.
fn binary_front_door() -> [Equation; 4] {
    [
        coin("u", [], |_| 0.5).hidden(),
        coin("x", ["u"], |v| 0.25 + 0.5 * v[0]),
        coin("m", ["x"], |v| 0.2 + 0.6 * v[0]),
        coin("y", ["m", "u"], |v| 0.1 + 0.5 * v[0] + 0.3 * v[1]),
    ]
}

/// The effect is 2 × 1.5.
fn mixed_front_door() -> [Equation; 4] {
    [
        var("u").hidden(),
        switch("x", ["u"], 0.5),
        var("m").linear([("x", 2.0)]),
        var("y").linear([("m", 1.5), ("u", 2.0)]),
    ]
}

#[test]
fn every_formula_gives_the_effect_of_a_linear_model() {
    let mut formulas = 0;
    for seed in 0..600 {
        let mut random = random_stream(seed, 0);
        let graph = random_graph(9, [0.35, 0.2], &mut random);
        let (order, model) =
            (graph.mixed().topological_order().unwrap(), Linear::new(&graph, &mut random));
        let (x, y) = (order[random.random_range(0..8)], order[8]);
        if let Some(formula) =
            Id.identify(&graph, &Query::new([name(x)], [name(y)])).unwrap().formula()
        {
            let evaluator = Evaluator::new(formula).continuous(formula.variables()).replicates(0);
            let effect =
                evaluator.at(&name(x), 1.0).versus(&name(x), 0.0).fit(&model.table()).unwrap();
            assert!(
                (effect.means[0].value - model.effect(x, y)).abs() < 1e-9,
                "{graph}\n{formula}"
            );
            formulas += 1;
        }
    }
    assert!(formulas > 200);
}

#[test]
fn intervals_cover_the_truth_at_their_level() {
    let front_door = formula(FRONT_DOOR, "x", "y");
    for (model, truth) in [(binary_front_door(), 0.3), (mixed_front_door(), 3.0)] {
        let covers = |&seed: &u64| {
            let table = simulate(300, seed, model.clone());
            let effect = contrast(&front_door).replicates(100).confidence(0.9).fit(&table).unwrap();
            effect.means[0].interval.is_some_and(|[low, high]| (low..high).contains(&truth))
        };
        let covered = (0..200).filter(covers).count();
        assert!((168..=192).contains(&covered), "{covered}");
    }
}

#[test]
fn the_error_of_a_difference_of_shares_is_the_binomial_one() {
    let table =
        simulate(50_000, 1, [coin("x", [], |_| 0.2), coin("y", ["x"], |v| 0.1 + 0.4 * v[0])]);
    let effect = contrast(&formula("x -> y", "x", "y")).replicates(2_000).fit(&table).unwrap();
    let exact = f64::sqrt(0.5 * 0.5 / 10_000.0 + 0.1 * 0.9 / 40_000.0);
    assert!((effect.means[0].standard_error.unwrap() / exact - 1.0).abs() < 0.06);
}

#[test]
fn a_discrete_treatment_may_change_slopes_and_spread() {
    let y = var("y").function(["z", "x"], |v, noise| v[0] + v[1] * (2.0 * v[0] + 4.0 * noise));
    let table =
        simulate(20_000, 1, [var("z").noise(Noise::normal(1.0, 1.0)), switch("x", ["z"], 1.5), y]);
    let effect = contrast(&formula("x <- z -> y, x -> y", "x", "y")).fit(&table).unwrap();
    assert_near(effect.mean("y").unwrap(), 2.0);
    assert_near(&effect.deviations[0], 5.0 - 1.0);
}

#[test]
fn discrete_covariates_of_a_continuous_outcome_need_not_act_linearly() {
    let x = coin("x", ["z"], |v| if v[0] == 1.0 { 0.8 } else { 0.2 });
    let y = var("y").additive(["x", "z"], |v| v[0] + 5.0 * f64::from(v[1] == 1.0));
    let table = simulate(20_000, 2, [three_values("z"), x, y]);
    assert_near(
        &contrast(&formula("x <- z -> y, x -> y", "x", "y")).fit(&table).unwrap().means[0],
        1.0,
    );
}

#[test]
fn a_front_door_with_a_continuous_covariate_gives_the_effect() {
    let model = [
        var("u").hidden(),
        var("w"),
        switch("x", ["w", "u"], 0.0),
        var("m").causes(["x", "w"]),
        var("y").linear([("m", 2.0), ("w", -1.0), ("u", 1.0)]),
    ];
    let table = simulate(20_000, 3, model);
    let graph = format!("{FRONT_DOOR}, w -> x, w -> m, w -> y");
    let effect = contrast(&formula(&graph, "x", "y")).fit(&table).unwrap();
    assert_near(&effect.means[0], 2.0);
    assert_eq!(effect.notices[0].kind, NoticeKind::Assumption);
}

#[test]
fn a_napkin_with_a_discrete_treatment_gives_the_effect() {
    let model = [
        var("u").hidden(),
        var("v").hidden(),
        var("w").causes(["u", "v"]),
        var("z").causes(["w"]),
        switch("x", ["z", "u"], 1.0),
        var("y").linear([("x", 1.0), ("v", 2.0)]),
    ];
    let table = simulate(40_000, 9, model);
    let napkin = formula("w -> z -> x -> y, w <-> x, w <-> y", "x", "y");
    assert_near(&contrast(&napkin).fit(&table).unwrap().means[0], 1.0);
}

#[test]
fn a_condition_after_the_treatment_is_conditioned_on() {
    let model = [
        var("u").hidden(),
        var("x").causes(["u"]),
        var("m").causes(["x"]),
        var("y").causes(["m", "u"]),
        var("seen").causes(["y"]),
    ];
    let table = simulate(20_000, 4, model);
    let query = Query::new(["x"], ["y"]).given(["seen"]);
    let graph = format!("{FRONT_DOOR}, y -> seen").parse().unwrap();
    let formula = Id.identify(&graph, &query).unwrap().into_formula().unwrap();
    let law =
        Evaluator::new(&formula).at("x", 1.0).at("seen", 3.0).replicates(30).fit(&table).unwrap();
    // Under do(x = 1), y has mean 1 and variance 3.
    assert_near(&law.means[0], 1.0 + 0.75 * 2.0);
    assert_near(&law.deviations[0], 0.75_f64.sqrt());
}

#[test]
fn a_surrogate_experiment_gives_the_effect() {
    let robot = Scm::new([
        var("u").hidden(),
        var("v").hidden(),
        var("z").exactly(["u", "v"], |v| v[0] + v[1]),
        var("x").causes(["z", "u"]),
        var("y").exactly(["x", "v"], |v| 0.7 * v[0] + 2.0 * v[1]),
    ])
    .unwrap();
    let graph = "z -> x -> y, z <-> x, z <-> y".parse().unwrap();
    let formula = ZId::new(["z"])
        .identify(&graph, &Query::new(["x"], ["y"]))
        .unwrap()
        .into_formula()
        .unwrap();
    let observed = robot.sample(20_000, 5).unwrap();
    let experiment = robot.under([Action::set("z", 0.5)]).unwrap().sample(20_000, 6).unwrap();
    let data = Data::new().observed(&observed).experiment(["z"], &experiment);
    assert_near(&contrast(&formula).fit(data).unwrap().means[0], 0.7);
    let error = contrast(&formula).fit(&observed).unwrap_err();
    assert!(error.to_string().contains("needs the experiment on `z`"));
}

#[test]
fn offsets_and_units_do_not_matter() {
    let front_door = formula(FRONT_DOOR, "x", "y");
    let effect = |offset: f64, unit: f64| {
        let plain = simulate(500, 6, mixed_front_door());
        let changed = |name, change: &dyn Fn(&f64) -> f64| {
            (name, plain.column(name).unwrap().iter().map(change).collect::<Vec<_>>())
        };
        let columns = [
            changed("x", &|x| *x),
            changed("m", &|m| offset + m / unit),
            changed("y", &|y| unit * y),
        ];
        let table = Table::from_columns(columns).unwrap();
        let mean = contrast(&front_door).fit(&table).unwrap().means.remove(0);
        [mean.value / unit, mean.standard_error.unwrap() / unit]
    };
    for changed in [effect(1e9, 1.0), effect(0.0, 1e200), effect(0.0, 1e-200)] {
        assert!(
            changed.iter().zip(effect(0.0, 1.0)).all(|(a, b)| (a - b).abs() < 1e-6),
            "{changed:?}"
        );
    }
}

#[test]
fn the_seed_alone_decides_the_intervals() {
    let (front_door, table) =
        (formula(FRONT_DOOR, "x", "y"), simulate(2000, 7, binary_front_door()));
    let fit =
        |seed, threads| contrast(&front_door).seed(seed).threads(threads).fit(&table).unwrap();
    assert!(fit(1, 1) == fit(1, 3) && fit(1, 1) != fit(2, 1));
    let stored = serde_json::to_string(&fit(1, 1)).unwrap();
    assert_eq!(serde_json::from_str::<Evaluation>(&stored).unwrap(), fit(1, 1));
}

#[test]
fn blocks_allow_for_repeated_rows() {
    let (front_door, table) =
        (formula(FRONT_DOOR, "x", "y"), simulate(1000, 8, mixed_front_door()));
    let held = table.select_rows(&(0..9000).map(|row| row / 9).collect::<Vec<_>>()).unwrap();
    let error = |table: &Table, block| {
        let effect = contrast(&front_door).replicates(200).block_length(block).fit(table).unwrap();
        effect.means[0].standard_error.unwrap()
    };
    let truth = error(&table, 1);
    assert!(error(&held, 1) < 0.5 * truth && (error(&held, 90) / truth - 1.0).abs() < 0.25);
}

#[test]
fn a_confounder_with_three_values_need_not_act_linearly() {
    let x = coin("x", ["gear"], |v| 0.25 + 0.5 * f64::from(v[0] == 1.0));
    let y =
        var("y").additive(["x", "gear", "load"], |v| v[0] + 3.0 * f64::from(v[1] == 1.0) + v[2]);
    let table = simulate(6000, 9, [three_values("gear"), var("load"), x, y]);
    let graph = "gear -> x -> y, gear -> y, load -> x, load -> y";
    assert_near(&contrast(&formula(graph, "x", "y")).fit(&table).unwrap().means[0], 1.0);
}

#[test]
fn a_number_means_the_label_that_the_table_gives_it() {
    let x = coin("x", [], |_| 0.5).labels(["low", "high"]);
    let table = simulate(2000, 10, [x, var("y").causes(["x"])]);
    assert_near(&contrast(&formula("x -> y", "x", "y")).fit(&table).unwrap().means[0], 1.0);
}

//! One stretch replayed, against the simulator on the same noise.

use causalkin::graph::LaggedGraph;
use causalkin::prelude::*;
use causalkin::scm::{Action, Equation, Noise, Scm, Warehouse};

use crate::support::{assert_refused, cart, edited, has_notice};

#[test]
fn it_follows_the_simulator_step_by_step_in_any_episode() {
    let simulate = |scm: &Scm| scm.simulation().seed(3).episodes(2).series(3_000).unwrap();
    let (cart, log) = (cart(), simulate(&cart()));
    let model = FPcmci::new().max_lag(2).fit(&log).unwrap();
    let truth = simulate(&cart.under([Action::set("throttle", 0.5).during(100..103)]).unwrap());
    let question = WhatIf::new("throttle", "speed").set_to(0.5).hold(3).after(6);
    let replayed = question.counterfactual(&model, &log, 3_106).unwrap();
    for (imagined, truth) in replayed.by_step.iter().zip(&truth.column("speed").unwrap()[3_100..]) {
        assert!((imagined.unwrap()[0] - truth).abs() < 0.15, "{imagined:?} {truth}");
    }
    assert_eq!((replayed.by_step.len(), replayed.seen), (7, log.column("speed").unwrap()[3_106]));
    assert!(replayed.notices.is_empty(), "{replayed}");
    assert!(
        replayed
            .to_string()
            .contains("in row 3106; setting throttle to 0.5 for 3 steps from row 3100")
    );
    let stored = serde_json::to_string(&replayed).unwrap();
    assert_eq!(replayed, serde_json::from_str(&stored).unwrap());

    assert_refused(
        question.counterfactual(&model, &log, 3_004),
        "at least 8 rows into its episode",
    );
    assert_refused(question.counterfactual(&model, &log, 6_000), "below the 6000 rows");
    let holed = edited(&log, "throttle", |row, value| if row == 3_101 { f64::NAN } else { value });
    assert_refused(question.counterfactual(&model, &holed, 3_106), "row 3102");
    assert_refused(WhatIf::new("throttle", "speed").counterfactual(&model, &log, 99), "`change`");
}

/// How near the robot was is not logged, and must be recovered. That slowing would also have changed
/// where it was cannot be.
#[test]
fn near_misses_in_the_warehouse() {
    let (mut errors, mut sizes) = (0.0, 0.0);
    for seed in 0..10 {
        let warehouse = Warehouse::new().robot_speed(true).idle_channels(0).seed(seed);
        let log = warehouse.simulate().unwrap();
        let risk = log.column("risk").unwrap();
        let row = (100..log.rows()).max_by(|&a, &b| risk[a].total_cmp(&risk[b])).unwrap();
        let model = FPcmci::new().max_lag(2).fit(&log).unwrap();
        let slowing = WhatIf::new("robot_speed", "risk").scale_by(0.8).hold(10).after(10);
        let effect = slowing.counterfactual(&model, &log, row).unwrap().effect[0];

        let slower = Action::scale("robot_speed", 0.8).during(row - 10..row);
        let simulator = warehouse.equations().unwrap().under([slower]).unwrap();
        let world = simulator.simulation().seed(seed).warm_up(0).series(row + 1).unwrap();
        let truth = world.column("risk").unwrap()[row] - risk[row];
        assert!(effect < 0.0 && truth < 0.0, "{effect} {truth}");
        (errors, sizes) = (errors + (effect - truth).abs(), sizes + truth.abs());
    }
    println!("near misses: effect {:.3}, error {:.3}", sizes / 10.0, errors / 10.0);
    assert!(errors < 0.25 * sizes);
}

/// The mean error of a push's counterfactual in some rows, over the mean effect.
fn relative_error(scm: &Scm, graph: &LaggedGraph, log: &TimeSeries, outcome: &str) -> (f64, bool) {
    let question = WhatIf::new("throttle", outcome).shift_by(1.0).hold(2).after(4);
    let (mut errors, mut sizes, mut drifts) = (0.0, 0.0, false);
    for row in (150..log.rows()).step_by(400) {
        let replayed = question.counterfactual(graph, log, row).unwrap();
        let pushed = scm.under([Action::shift("throttle", 1.0).during(row - 4..row - 2)]).unwrap();
        let truth = pushed.simulate(row + 1, 1).unwrap().column(outcome).unwrap()[row];
        errors += (replayed.imagined[0] - truth).abs();
        sizes += (truth - replayed.seen).abs();
        drifts |= has_notice(&replayed.notices, "drifts");
    }
    (errors / sizes, drifts)
}

fn driven(outcome: &str) -> LaggedGraph {
    let follows = Equation::new(outcome).causes([(outcome, 1), ("throttle", 1)]);
    let throttle = Equation::new("throttle").causes([("throttle", 1)]);
    Scm::new([throttle, follows]).unwrap().lagged_graph().unwrap()
}

#[test]
fn a_slow_hidden_cause_is_recovered_whether_it_scales_or_adds() {
    let speeds: [fn(&[f64]) -> f64; 3] = [
        |x| 0.6 * x[0] + x[1] * (1.0 + 0.6 * x[2]),
        |x| 0.6 * x[0] + x[1] + x[2],
        |x| 0.6 * x[0] + 0.4 * x[1] * x[1] + x[1] * (1.0 + 0.6 * x[2]),
    ];
    for speed in speeds {
        let scm = Scm::new([
            Equation::new("grip")
                .linear([("grip", 1, 0.995)])
                .noise(Noise::normal(0.0, 0.1))
                .hidden(),
            Equation::new("throttle").linear([("throttle", 1, 0.3)]),
            Equation::new("speed")
                .additive([("speed", 1), ("throttle", 1), ("grip", 1)], speed)
                .noise(Noise::normal(0.0, 0.3)),
        ])
        .unwrap();
        let log = scm.simulate(3_000, 1).unwrap();
        let (error, drifts) = relative_error(&scm, &driven("speed"), &log, "speed");
        assert!(error < 0.1 && drifts, "{error}");
    }
}

#[test]
fn neither_sensor_noise_nor_a_curve_in_a_slow_cause_is_taken_for_a_drift() {
    let scm = Scm::new([
        Equation::new("throttle").linear([("throttle", 1, 0.95)]),
        Equation::new("speed").linear([("speed", 1, 0.9), ("throttle", 1, 0.5)]).hidden(),
        Equation::new("reading").linear([("speed", 1.5)]).noise(Noise::normal(0.0, 2.0)),
        Equation::new("drag")
            .additive([("drag", 1), ("throttle", 1)], |x| 0.5 * x[0] + x[1] * x[1]),
    ])
    .unwrap();
    let log = scm.simulate(3_000, 1).unwrap();
    assert!(!relative_error(&scm, &driven("reading"), &log, "reading").1);
    let (error, drifts) = relative_error(&scm, &driven("drag"), &log, "drag");
    assert!(error < 0.15 && !drifts, "{error}");
}

#[test]
fn open_directions_give_a_range_for_one_row_of_a_table() {
    let scm = Scm::new([Equation::new("a"), Equation::new("b").linear([("a", 2.0)])]).unwrap();
    let table = scm.sample(2_000, 1).unwrap();
    let model = Pc::new().fit(&table).unwrap();
    let [low, high] =
        WhatIf::new("a", "b").shift_by(1.0).counterfactual(&model, &table, 5).unwrap().effect;
    assert!(low == 0.0 && (high - 2.0).abs() < 0.1, "{low} {high}");
}

#[test]
fn a_category_on_the_way_is_averaged_over() {
    let scm = Scm::new([
        Equation::new("force"),
        Equation::new("held").function(["force"], |x, noise| f64::from(x[0] + noise > 0.0)),
        Equation::new("score").linear([("held", 1.0)]).noise(Noise::normal(0.0, 0.1)),
    ])
    .unwrap();
    let table = scm.sample(3_000, 1).unwrap();
    let (force, held) = (table.column("force").unwrap(), table.column("held").unwrap());
    let row = (0..3_000).find(|&row| force[row].abs() < 0.05 && held[row] == 0.0).unwrap();
    let firmer = WhatIf::new("force", "score").set_to(1.0);
    let effect = firmer.counterfactual(&scm.dag().unwrap(), &table, row).unwrap().effect[0];
    // Of the noise below 0, this share lies above −1.
    assert!((effect - 0.68).abs() < 0.12, "{effect}");
}

#[test]
fn it_says_where_the_graph_gives_nothing() {
    let (cart, log) = (cart(), cart().simulate(500, 0).unwrap());
    let question = WhatIf::new("speed", "slope").set_to(1.0).after(2);
    let replayed = question.counterfactual(&cart.lagged_graph().unwrap(), &log, 50).unwrap();
    assert!(replayed.effect == [0.0; 2] && has_notice(&replayed.notices, "no path"));

    let graph: Admg = "throttle -> speed, slope <-> speed".parse().unwrap();
    let question = WhatIf::new("throttle", "speed").set_to(1.0);
    assert_refused(
        question.counterfactual(&graph, &Table::from(log), 50),
        "`speed` may have a hidden",
    );
}

#[test]
fn an_angle_that_never_wraps_may_change_by_more_than_a_turn() {
    let joint = Equation::new("joint").linear([("joint", 1, 0.5), ("torque", 1, 10.0)]);
    let log = Scm::new([Equation::new("torque"), joint]).unwrap().simulate(2_000, 1).unwrap();
    let log = log.with_angles(["joint"]).unwrap();
    let model = FPcmci::new().max_lag(1).fit(&log).unwrap();
    let pushed = WhatIf::new("torque", "joint").shift_by(1.0).counterfactual(&model, &log, 700);
    let pushed = pushed.unwrap();
    assert!((pushed.effect[0] - 10.0).abs() < 0.5, "{pushed}");
}

//! Bias, and how often a 95% interval holds the truth. `--nocapture` prints the figures.

use causalkin::decision::{Answer, Change};
use causalkin::prelude::*;
use causalkin::scm::{Equation, Noise, RandomGraph, RandomModel, Scm, Shape, Warehouse};

use crate::support::{cart, edited};

/// Judges answers against their truths. Coverage may fall short by three deviations of chance, and
/// the bias may be half a standard error.
fn judge(title: &str, trials: &[(Answer, f64)]) {
    let count = trials.len() as f64;
    let mean = |of: &dyn Fn(&Answer, f64) -> f64| {
        trials.iter().map(|(answer, truth)| of(answer, *truth)).sum::<f64>() / count
    };
    let coverage = mean(&|it, truth| f64::from((it.interval[0]..=it.interval[1]).contains(&truth)));
    let bias = mean(&|it, truth| it.estimate.unwrap() - truth);
    let miss = mean(&|it, truth| (it.estimate.unwrap() - truth).powi(2)).sqrt();
    let (error, size) = (mean(&|it, _| it.cases[0].standard_error), mean(&|_, truth| truth.abs()));
    println!(
        "{title}: {count} trials, covered {:.0}%, effect {size:.3}, bias {bias:+.3}, standard \
         error {error:.3}, real error {miss:.3}",
        100.0 * coverage
    );
    assert!(coverage >= 0.95 - 3.0 * (0.95 * 0.05 / count).sqrt(), "{title}");
    assert!(bias.abs() < 0.5 * error && error < 1.5 * miss, "{title}");
}

/// Asks one question of many logs from one model, with its true graph.
fn on_logs(title: &str, scm: &Scm, question: &WhatIf, log: impl Fn(u64) -> TimeSeries) {
    let graph = scm.lagged_graph().unwrap();
    let answers: Vec<_> = (0..200).map(|seed| question.fit(&graph, &log(seed)).unwrap()).collect();
    let truth = answers[0].true_effect(&scm.simulation().warm_up(30).episodes(20_000)).unwrap();
    judge(title, &answers.into_iter().map(|answer| (answer, truth)).collect::<Vec<_>>());
}

#[test]
fn linear_links_with_feedback() {
    let (cart, question) = (cart(), || WhatIf::new("throttle", "speed"));
    let log = |seed| cart.simulate(1_000, seed).unwrap();
    on_logs("linear, a slope", &cart, &question().after(3), log);
    on_logs("linear, held", &cart, &question().set_to(1.0).versus(0.0).hold(4).after(5), log);
}

#[test]
fn a_shift_that_is_held_on_a_quiet_outcome() {
    let speed = Equation::new("speed").linear([("speed", 1, 0.9), ("throttle", 1, 0.1)]);
    let throttle = Equation::new("throttle").linear([("throttle", 1, 0.5)]);
    let scm = Scm::new([throttle, speed.noise(Noise::normal(0.0, 0.05))]).unwrap();
    let question = WhatIf::new("throttle", "speed").shift_by(1.0).hold(10).after(10);
    on_logs("a held shift", &scm, &question, |seed| scm.simulate(2_000, seed).unwrap());
}

#[test]
fn a_short_experiment_in_a_long_log() {
    let jolted = Scm::new([Equation::new("throttle"), Equation::new("jolt")]).unwrap();
    let graph = Scm::new([
        Equation::new("throttle"),
        Equation::new("speed").linear([("throttle", 1, 1.0)]),
    ]);
    let graph = graph.unwrap().lagged_graph().unwrap();
    let ask = |seed| {
        let noise = jolted.simulate(5_000, seed).unwrap();
        let log =
            edited(&noise, "throttle", |row, it| it * f64::from((2_000..2_100).contains(&row)));
        let [throttle, jolt] = ["throttle", "jolt"].map(|name| log.column(name).unwrap());
        let speed = (0..log.rows()).map(|row| throttle[row.max(1) - 1] + jolt[row]).collect();
        let log = TimeSeries::from_columns([("throttle", throttle.to_vec()), ("speed", speed)]);
        WhatIf::new("throttle", "speed").linear(true).fit(&graph, &log.unwrap()).unwrap()
    };
    judge("a short experiment", &Vec::from_iter((0..200).map(|seed| (ask(seed), 1.0))));
}

/// The throttle rests at 0 in 99% of the rows. The interval must stay near a line's.
#[test]
fn a_treatment_that_seldom_moves() {
    type Shape = fn(f64) -> f64;
    let cases: [(&str, Shape, Shape); 4] = [
        ("seldom, to each side", |draw| draw, |it| it),
        ("seldom, down", |draw| -draw.abs(), |it| it),
        ("seldom, far to one side", |draw| 7.5 + 2.5 * draw.tanh(), |it| it),
        ("seldom, curved", |draw| draw, |it| it + 0.3 * it * it),
    ];
    for (title, size, response) in cases {
        let pressed =
            move |x: &[f64], draw| 0.01 * x[1] + if x[0] > 2.33 { size(draw) } else { 0.0 };
        let speed = move |x: &[f64]| 0.5 * x[0] + response(x[1]);
        let scm = Scm::new([
            Equation::new("urge").hidden(),
            Equation::new("jitter").hidden(),
            Equation::new("throttle").function(["urge", "jitter"], pressed),
            Equation::new("speed")
                .additive([("speed", 1), ("throttle", 1)], speed)
                .noise(Noise::normal(0.0, 0.3)),
        ])
        .unwrap();
        let speed = Equation::new("speed").causes([("speed", 1), ("throttle", 1)]);
        let graph = Scm::new([Equation::new("throttle"), speed]).unwrap().lagged_graph().unwrap();
        let rest = scm.simulate(20_000, 999).unwrap();
        let ask = |seed, linear| {
            let question = WhatIf::new("throttle", "speed").linear(linear);
            question.fit(&graph, &scm.simulate(4_000, seed).unwrap()).unwrap()
        };
        let with_truth = |answer: Answer| {
            let [Change::Shift(high), Change::Shift(low)] =
                [answer.asked.change, answer.asked.baseline]
            else {
                panic!("{answer}")
            };
            let throttle = rest.column("throttle").unwrap();
            let rises = throttle.iter().map(|&it| response(it + high) - response(it + low));
            (answer, rises.sum::<f64>() / ((high - low) * throttle.len() as f64))
        };
        let trials: Vec<_> = (0..80).map(|seed| with_truth(ask(seed, false))).collect();
        judge(title, &trials);
        let width = |it: &Answer| it.interval[1] - it.interval[0];
        let ratio =
            (0..20).map(|at| width(&trials[at].0) / width(&ask(at as u64, true))).sum::<f64>();
        println!("  {:.1} times as wide as a line's", ratio / 20.0);
        assert!(ratio / 20.0 < 3.0, "{title}");
    }
}

#[test]
fn a_long_action() {
    let (cart, question) = (cart(), WhatIf::new("throttle", "speed").set_to(1.0).versus(0.0));
    let graph = cart.lagged_graph().unwrap();
    let ask = |seed| question.clone().hold(25).fit(&graph, &cart.simulate(2_000, seed).unwrap());
    let trials: Vec<_> = (0..60).map(|seed| (ask(seed).unwrap(), 2.0)).collect();
    judge("linear, held for 25 steps", &trials);
}

#[test]
fn a_slow_outcome_with_overlapping_horizons() {
    let scm = Scm::new([
        Equation::new("load").linear([("load", 1, 0.9)]),
        Equation::new("current").linear([("current", 1, 0.7), ("load", 1, 0.2)]),
        Equation::new("heat").linear([("heat", 1, 0.95), ("current", 1, 0.3), ("load", 1, 0.3)]),
    ])
    .unwrap();
    let question = WhatIf::new("current", "heat").shift_by(1.0).hold(3).after(20);
    on_logs("slow, 20 steps on", &scm, &question, |seed| scm.simulate(1_500, seed).unwrap());
}

#[test]
fn short_episodes_with_gaps() {
    let cart = cart();
    let log = |seed| {
        let log = cart.simulation().seed(seed).warm_up(20).episodes(100).series(15).unwrap();
        let log = edited(&log, "slope", |row, value| if row % 23 == 0 { f64::NAN } else { value });
        edited(&log, "speed", |row, value| if row % 37 < 2 { f64::INFINITY } else { value })
    };
    let question = WhatIf::new("throttle", "speed").set_to(1.0).hold(2).after(3);
    on_logs("episodes and gaps", &cart, &question, log);
}

#[test]
fn curved_confounding_and_a_curved_effect() {
    let scm = Scm::new([
        Equation::new("wind").linear([("wind", 1, 0.5)]),
        Equation::new("speed")
            .additive([("wind", 1), ("drag", 1)], |x| x[0].abs() - 0.3 * x[1].tanh()),
        Equation::new("drag").additive([("speed", 1), ("wind", 2), ("drag", 1)], |x| {
            0.3 * x[0] * x[0] + 0.5 * x[1] * x[1] + 0.4 * x[2]
        }),
    ])
    .unwrap();
    let question = WhatIf::new("speed", "drag").set_to(1.5).versus(0.0).hold(2).after(2);
    let log = |seed| scm.simulate(1_000, seed).unwrap();
    on_logs("curved, held", &scm, &question, log);

    let graph = scm.lagged_graph().unwrap();
    let straight = question.linear(true).fit(&graph, &scm.simulate(20_000, 0).unwrap()).unwrap();
    assert!(straight.interval[0] > 0.3 * 1.5 * 1.5 * 1.4, "a line must fail here: {straight}");
}

#[test]
fn a_switch_that_answers_to_the_outcome() {
    let switched = |x: &[f64], noise: f64| f64::from(0.6 * x[0] + 0.5 * x[1] + noise > 0.5);
    let scm = Scm::new([
        Equation::new("fan").function([("heat", 1), ("fan", 1)], switched),
        Equation::new("heat")
            .additive([("heat", 1), ("fan", 1)], |x| 0.7 * x[0] - x[1] * (0.5 + 0.3 * x[0].tanh()))
            .noise(Noise::normal(0.2, 0.7)),
    ])
    .unwrap();
    let question = WhatIf::new("fan", "heat").hold(3);
    on_logs("two values, held", &scm, &question, |seed| scm.simulate(1_000, seed).unwrap());
}

/// The graph is discovered, and the distance between the two is hidden.
#[test]
fn the_warehouse() {
    let warehouse = Warehouse::new().robot_speed(true).idle_channels(0);
    let slowing = || WhatIf::new("robot_speed", "risk");
    let questions = [
        ("warehouse, set once", slowing().set_to(0.6).after(1)),
        ("warehouse, slowed for 2 s", slowing().scale_by(0.8).hold_seconds(2.0).after_seconds(2.0)),
    ];
    let logs = (0..60).map(|seed| warehouse.clone().seed(seed).simulate().unwrap());
    let found: Vec<_> =
        logs.map(|log| (FPcmci::new().max_lag(2).fit(&log).unwrap(), log)).collect();
    let simulator = warehouse.equations().unwrap();
    for (title, question) in questions {
        let answers: Vec<_> = found.iter().map(|it| question.fit(&it.0, &it.1).unwrap()).collect();
        let truth = answers[0].true_effect(&simulator.simulation().warm_up(200).episodes(1_500));
        let truth = truth.unwrap();
        judge(title, &answers.into_iter().map(|answer| (answer, truth)).collect::<Vec<_>>());
    }
}

const SHAPES: [Shape; 3] = [Shape::Linear, Shape::Curved, Shape::Products];

#[test]
fn random_lagged_models_with_discovered_graphs() {
    let trial = |seed: u64| {
        let graph = RandomGraph::new(5).edges(7).seed(seed).lagged(1..=2).unwrap();
        let scm =
            RandomModel::new().shape(SHAPES[seed as usize % 3]).seed(seed).on(&graph).unwrap();
        let (log, link) = (scm.simulate(2_000, seed).unwrap(), graph.pairs()[0].strongest());
        let model = FPcmci::new().max_lag(2).fit(&log).unwrap();
        let question = WhatIf::new(&link.source, &link.target).set_to(0.8).versus(-0.3);
        let answer = question.hold(2).after(link.lag + 1).fit(&model, &log).unwrap();
        let truth = answer.true_effect(&scm.simulation().warm_up(12).episodes(1_500)).unwrap();
        (answer, truth)
    };
    judge("random lagged models", &(500..590).map(trial).collect::<Vec<_>>());
}

#[test]
fn random_tables() {
    let trial = |seed: u64| {
        let dag = RandomGraph::new(6).edges(11).seed(seed).dag().unwrap();
        let scm = RandomModel::new().shape(SHAPES[seed as usize % 3]).seed(seed).on(&dag).unwrap();
        let order = dag.topological_order();
        let is_pair = |it: &(&str, &str)| dag.parents(it.1).unwrap().contains(&it.0);
        let (cause, effect) = order.iter().rev().map(|&it| (it, order[5])).find(is_pair)?;
        let table = scm.sample(1_500, seed).unwrap();
        let answer = WhatIf::new(cause, effect).set_to(1.0).fit(&dag, &table).unwrap();
        let truth = answer.true_effect(&scm.simulation().episodes(20_000)).unwrap();
        Some((answer, truth))
    };
    judge("random tables", &(500..620).filter_map(trial).collect::<Vec<_>>());
}

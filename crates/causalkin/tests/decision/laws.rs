//! What must hold for any data.

use std::time::Duration;

use causalkin::decision::Answer;
use causalkin::nalgebra::{DMatrix, DVector};
use causalkin::prelude::*;
use causalkin::scm::{Equation, Noise, Scm};

use crate::support::{assert_covers, assert_refused, cart, edited, has_notice};

fn held() -> WhatIf {
    WhatIf::new("throttle", "speed").set_to(1.0).versus(0.0).hold(3).after(4)
}

#[test]
fn a_linear_answer_is_least_squares_with_its_robust_error() {
    let table = Table::from(cart().simulate(3_000, 1).unwrap());
    let dag: Dag = "slope -> throttle -> speed, slope -> speed".parse().unwrap();
    let answer = WhatIf::new("throttle", "speed").linear(true).fit(&dag, &table).unwrap();

    let column = |name| DVector::from_column_slice(table.column(name).unwrap());
    let design =
        DMatrix::from_columns(&[column("throttle"), column("slope"), DVector::repeat(3_000, 1.0)]);
    let solver = (design.transpose() * &design).try_inverse().unwrap() * design.transpose();
    let weights = &solver * column("speed");
    let error =
        solver.row(0).transpose().component_mul(&(column("speed") - design * &weights)).norm();
    assert!((answer.estimate.unwrap() - weights[0]).abs() < 1e-9);
    assert!((answer.cases[0].standard_error / error - 1.0).abs() < 0.01);
}

#[test]
fn units_offsets_and_threads_change_nothing() {
    let (graph, log) = (cart().lagged_graph().unwrap(), cart().simulate(20_000, 1).unwrap());
    let answer = held().threads(1).fit(&graph, &log).unwrap();
    assert_eq!(answer, held().threads(2).fit(&graph, &log).unwrap());

    let moved = edited(&edited(&log, "speed", |_, v| v * 1e200), "slope", |_, v| v * 1e-200);
    let moved = edited(&moved, "throttle", |_, value| 1e6 + value);
    let found = held().set_to(1e6 + 1.0).versus(1e6).fit(&graph, &moved).unwrap();
    for (found, expected) in found.interval.into_iter().zip(answer.interval) {
        assert!((found / 1e200 - expected).abs() < 1e-6, "{found} {expected}");
    }
}

#[test]
fn an_answer_prints_and_serialises() {
    let log = cart().simulate(2_000, 1).unwrap().with_step_seconds(0.5).unwrap();
    let model = FPcmci::new().max_lag(2).fit(&log).unwrap();
    let answer = held().hold_seconds(1.5).after_seconds(2.1).fit(&model, &log).unwrap();
    let text = answer.to_string();
    for words in [
        "setting throttle to 1 instead of 0 for 3 steps (1.5 s) changes speed, 4 steps (2 s) after",
        "95% interval +",
        "slope[t-1]",
        "notice: 2.1 s is no whole number of steps of 0.5 s, and was taken as 4 steps",
    ] {
        assert!(text.contains(words), "{text}");
    }
    let stored = serde_json::to_string(&answer).unwrap();
    assert_eq!(serde_json::from_str::<Answer>(&stored).unwrap(), answer);
    let newer = stored.replace("\"format_version\":1", "\"format_version\":2");
    assert!(serde_json::from_str::<Answer>(&newer).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn labels_serve_as_treatment_and_as_covariate() {
    let level = |x: f64| (x + 1.5).clamp(0.0, 2.0).floor();
    let scm = Scm::new([
        Equation::new("floor")
            .function([""; 0], move |_, it| level(it))
            .labels(["ice", "tile", "carpet"]),
        Equation::new("gait")
            .function(["floor"], move |x, it| level(it + 0.6 * f64::from(x[0] == 1.0)))
            .labels(["crawl", "trot", "walk"]),
        Equation::new("slip").additive(["gait", "floor"], |x| {
            [0.0, 2.0, 1.0][x[0] as usize] + [0.0, 3.0, 1.0][x[1] as usize]
        }),
    ])
    .unwrap();
    let (dag, table) = (scm.dag().unwrap(), scm.sample(3_000, 1).unwrap());
    let question = || WhatIf::new("gait", "slip");
    let answer = question().set_to("walk").versus("trot").fit(&dag, &table).unwrap();
    assert_covers(&answer, -1.0);
    assert!(
        answer.to_string().starts_with("setting gait to walk instead of trot changes slip by -")
    );

    assert_refused(question().fit(&dag, &table), "takes only the values crawl, trot, walk");
    assert_refused(question().set_to("run").fit(&dag, &table), "no label `run`");
    assert_refused(WhatIf::new("floor", "gait").set_to("ice").fit(&dag, &table), "3 categories");
}

#[test]
fn an_angle_confounds_by_its_direction() {
    let turned = |x: &[f64], noise: f64| (x[0] + noise).rem_euclid(std::f64::consts::TAU);
    let scm = Scm::new([
        Equation::new("heading").function([("heading", 1)], turned).noise(Noise::normal(0.2, 0.3)),
        Equation::new("thrust").additive([("heading", 1)], |x| 2.0 * x[0].sin()),
        Equation::new("speed")
            .additive([("thrust", 1), ("heading", 2)], |x| x[0] - 3.0 * x[1].sin()),
    ])
    .unwrap();
    let (graph, log) = (scm.lagged_graph().unwrap(), scm.simulate(3_000, 1).unwrap());
    let log = log.with_angles(["heading"]).unwrap();
    let answer = WhatIf::new("thrust", "speed").fit(&graph, &log).unwrap();
    assert_covers(&answer, 1.0);
    assert!(answer.cases[0].standard_error < 0.03);
    let replayed = WhatIf::new("thrust", "speed").shift_by(1.0).counterfactual(&graph, &log, 99);
    assert!((replayed.unwrap().effect[0] - 1.0).abs() < 0.1);
    assert_refused(WhatIf::new("heading", "speed").set_to(1.0).fit(&graph, &log), "is an angle");
}

#[test]
fn an_exact_integral_has_an_exact_effect() {
    let scm = Scm::new([
        Equation::new("speed").linear([("speed", 1, 0.8)]),
        Equation::new("position").exactly([("position", 1), ("speed", 1)], |x| x[0] + 0.1 * x[1]),
    ])
    .unwrap();
    let log = scm.simulate(2_000, 1).unwrap();
    let model = FPcmci::new().max_lag(1).fit(&log).unwrap();
    let answer = WhatIf::new("speed", "position").set_to(1.0).versus(0.0).hold(5).fit(&model, &log);
    assert!(answer.unwrap().interval.iter().all(|end| (end - 0.5).abs() < 1e-6));
    assert_refused(WhatIf::new("position", "speed").fit(&model, &log), "`position` is fixed by");
}

#[test]
fn a_variable_can_be_its_own_outcome_and_a_missing_path_is_noticed() {
    let (graph, log) = (cart().lagged_graph().unwrap(), cart().simulate(3_000, 1).unwrap());
    assert_covers(&WhatIf::new("slope", "slope").after(2).fit(&graph, &log).unwrap(), 0.64);
    let answer = WhatIf::new("speed", "slope").fit(&graph, &log).unwrap();
    assert_covers(&answer, 0.0);
    assert!(has_notice(&answer.notices, "no path from `speed` to `slope`"));
}

#[test]
fn a_fit_can_be_stopped() {
    let (graph, log) = (cart().lagged_graph().unwrap(), cart().simulate(500, 1).unwrap());
    assert_refused(held().deadline(Duration::ZERO).fit(&graph, &log), "deadline");
    let (flag, raised) = (CancelFlag::new(), |flag: CancelFlag| move |_| flag.cancel());
    let question = held().cancel_flag(&flag).observer(raised(flag.clone()));
    assert!(matches!(question.fit(&graph, &log), Err(Error::Cancelled)));
}

#[test]
fn a_skewed_treatment_is_not_taken_to_rest() {
    let scm = Scm::new([
        Equation::new("level"),
        Equation::new("load").exactly(["level"], |x| (1.5 * x[0]).exp()),
        Equation::new("sag").function(["load"], |x, e| x[0].ln_1p() + 0.1 * e),
    ]);
    let table = scm.unwrap().sample(3_000, 1).unwrap().select(["load", "sag"]).unwrap();
    let graph: causalkin::graph::Dag = "load --> sag".parse().unwrap();
    let answer = WhatIf::new("load", "sag").fit(&graph, &table).unwrap();
    // The mean of 1 / (1 + load) is a half, by symmetry.
    assert!((answer.cases[0].estimate - 0.5).abs() < 0.05, "{answer}");
}

//! Links within one step, which a graph from F-PCMCI does not have.

use causalkin::decision::{Answer, CausalGraph};
use causalkin::prelude::*;
use causalkin::scm::{Action, Equation, Noise, Scm};

use crate::support::{assert_covers, has_notice};

fn ask(scm: &Scm, question: WhatIf) -> Answer {
    let log = scm.simulate(3_000, 1).unwrap();
    let answer = question.fit(&FPcmci::new().max_lag(2).fit(&log).unwrap(), &log).unwrap();
    assert_covers(&answer, answer.true_effect(&scm.simulation().episodes(2_000)).unwrap());
    answer
}

fn motor(memory: f64) -> Scm {
    Scm::new([
        Equation::new("command").linear([("command", 1, memory)]),
        Equation::new("current").linear([("current", 1, 0.5), ("command", 0, 1.0)]),
        Equation::new("heat").linear([("heat", 1, 0.6), ("current", 1, 0.7)]),
    ])
    .unwrap()
}

#[test]
fn an_effect_on_the_outcome_or_on_a_mediator_lies_in_the_range() {
    for (memory, outcome) in [(0.8, "current"), (0.0, "current"), (0.8, "heat"), (0.0, "heat")] {
        let question = || WhatIf::new("command", outcome);
        for question in [question(), question().set_to(1.0).versus(0.0).hold(3).after(3)] {
            let answer = ask(&motor(memory), question);
            assert!(answer.estimate.is_none() && answer.cases.len() == 2, "{answer}");
            assert!(has_notice(&answer.notices, "`command` moves with `current`"), "{answer}");
        }
    }
}

#[test]
fn so_does_the_effect_of_a_variable_that_is_driven_within_the_step() {
    let scm = Scm::new([
        Equation::new("load"),
        Equation::new("command").linear([("command", 1, 0.5), ("load", 0, 1.0)]),
        Equation::new("current").linear([("command", 0, 1.0), ("load", 0, 1.0)]),
        Equation::new("heat").linear([("heat", 1, 0.5), ("current", 1, 1.0)]),
    ]);
    let answer = ask(&scm.unwrap(), WhatIf::new("command", "heat").after(1));
    let case = answer.cases.iter().find(|case| case.causes == ["load"]).unwrap();
    assert!((case.estimate - 1.0).abs() < 0.1, "{answer}");
}

#[test]
fn an_even_link_is_found_too() {
    let drag = Equation::new("drag").additive([("speed", 0)], |x| 0.5 * x[0] * x[0]);
    let scm = Scm::new([Equation::new("speed"), drag]).unwrap();
    let answer = ask(&scm, WhatIf::new("speed", "drag").set_to(1.5).versus(0.0));
    assert!(answer.asked.after == 0 && answer.range[1] > 0.9, "{answer}");
}

#[test]
fn a_shared_curve_or_shared_bursts_of_noise_are_no_link() {
    let burst = |x: &[f64], noise: f64| x[0] + noise * (0.2 + x[1].abs());
    let scm = Scm::new([
        Equation::new("wind"),
        Equation::new("bumps").hidden(),
        Equation::new("tilt").additive([("wind", 1)], |x| x[0] * x[0]),
        Equation::new("drag").additive([("wind", 1), ("tilt", 1)], |x| x[0].abs() + x[1]),
        Equation::new("throttle").function([("wind", 1), ("bumps", 0)], burst),
        Equation::new("speed").function([("throttle", 1), ("bumps", 0)], burst),
    ])
    .unwrap();
    for (treatment, outcome) in [("tilt", "drag"), ("throttle", "speed")] {
        assert!(ask(&scm, WhatIf::new(treatment, outcome)).estimate.is_some());
    }
}

#[test]
fn a_sum_within_the_step_is_not_taken_for_a_cause() {
    let scm = Scm::new([
        Equation::new("speed").linear([("speed", 1, 0.8)]),
        Equation::new("position")
            .linear([("position", 1, 0.9), ("speed", 0, 0.1)])
            .noise(Noise::constant(0.0)),
    ])
    .unwrap();
    let (log, question) = (scm.simulate(2_000, 1).unwrap(), WhatIf::new("speed", "position"));
    let answer = question
        .set_to(1.0)
        .versus(0.0)
        .hold(2)
        .after(2)
        .fit(&FPcmci::new().max_lag(1).fit(&log).unwrap(), &log)
        .unwrap();
    assert_covers(&answer, 0.251);
    assert!(has_notice(&answer.notices, "fix it exactly"), "{answer}");
}

#[test]
fn a_counterfactual_gets_the_range_and_pcmci_plus_narrows_it() {
    let (scm, question) = (motor(0.8), WhatIf::new("command", "heat").shift_by(1.0).after(2));
    let log = scm.simulate(3_000, 1).unwrap();
    let world = scm.under([Action::shift("command", 1.0).during(498..499)]).unwrap();
    let truth = world.simulate(3_000, 1).unwrap().column("heat").unwrap()[500];
    let delayed = FPcmci::new().max_lag(2).fit(&log).unwrap();
    let [low, high] = question.counterfactual(&delayed, &log, 500).unwrap().imagined;
    assert!(low < truth - 0.5 && (high - truth).abs() < 0.1, "{low} {high} {truth}");

    let within = PcmciPlus::new().max_lag(2).fit(&log).unwrap();
    let graph = CausalGraph::from(&within).with_delayed_links_of(&delayed);
    let [low, high] = question.counterfactual(graph, &log, 500).unwrap().imagined;
    assert!(low == high && (high - truth).abs() < 0.1, "{low} {high} {truth}");
}

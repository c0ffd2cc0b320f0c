//! Outcomes that saturate, are rare, or have gaps.

use causalkin::decision::Answer;
use causalkin::prelude::*;
use causalkin::scm::{Equation, Noise, Scm};

use crate::support::edited;

const ROWS: usize = 3_000;

/// Asks of 20 logs, each with its truth. Most intervals must hold it, and the bias must be `slight`.
fn assert_honest(slight: f64, ask: impl Fn(u64) -> (Answer, f64)) {
    let trials: Vec<_> = (0..20).map(ask).collect();
    let covers = |(it, truth): &&(Answer, f64)| (it.interval[0]..=it.interval[1]).contains(truth);
    let covered = trials.iter().filter(covers).count();
    let bias =
        trials.iter().map(|(it, truth)| it.range[0].midpoint(it.range[1]) - truth).sum::<f64>()
            / 20.0;
    assert!(covered >= 16 && bias.abs() < slight, "{covered} covered, bias {bias}");
}

fn mean(of: impl Fn(usize) -> f64) -> f64 {
    (0..ROWS).map(of).sum::<f64>() / ROWS as f64
}

#[test]
fn a_saturated_actuator_stays_so_beyond_the_commands_seen() {
    let command = Equation::new("command").linear([("command", 1, 0.9)]);
    let jolts = Scm::new([command.clone(), Equation::new("torque")]).unwrap();
    let graph = Scm::new([command, Equation::new("torque").linear([("command", 1, 1.0)])]);
    let graph = graph.unwrap().lagged_graph().unwrap();
    assert_honest(0.05, |seed| {
        let log = jolts.simulate(ROWS, seed).unwrap();
        let torque =
            |row: usize, shift| f64::clamp(log.column("command").unwrap()[row] + shift, -1.5, 1.5);
        let log = edited(&log, "torque", |row, jolt| torque(row.max(1) - 1, 0.0) + 0.02 * jolt);
        let answer = WhatIf::new("command", "torque").shift_by(3.0).fit(&graph, &log).unwrap();
        (answer, mean(|row| torque(row, 3.0) - torque(row, 0.0)))
    });
}

#[test]
fn the_chance_of_a_rare_bump_follows_its_curve() {
    let moving = |bump: Equation| {
        let room = Equation::new("room").linear([("room", 1, 0.9)]).noise(Noise::normal(0.0, 0.35));
        let speed = Equation::new("speed").linear([("speed", 1, 0.5), ("room", 1, 0.25)]);
        Scm::new([room, speed.noise(Noise::normal(0.0, 0.15)), bump]).unwrap()
    };
    let scm = moving(Equation::new("bump").linear([("speed", 1, 2.4), ("room", 1, -1.5)]));
    let graph = scm.lagged_graph().unwrap();
    assert_honest(0.01, |seed| {
        let hidden = scm.simulate(ROWS, seed).unwrap();
        let log = edited(&hidden, "bump", |_, danger| f64::from(danger > 2.2));
        let question = WhatIf::new("speed", "bump").shift_by(0.15).hold(3).after(3);
        // Three shifts, of which the speed keeps half a step.
        let (rise, long) = (2.4 * 0.15 * 1.75, scm.simulate(50_000, seed + 20).unwrap());
        let dangers = long.column("bump").unwrap().iter();
        let truth =
            dangers.filter(|&&it| (2.2 - rise..2.2).contains(&it)).count() as f64 / 50_000.0;
        (question.fit(&graph, &log).unwrap(), truth)
    });
}

#[test]
fn gaps_in_the_outcome_do_not_let_a_missed_feedback_through() {
    let speed = Equation::new("speed").linear([("speed", 1, 0.8), ("throttle", 1, 0.5)]);
    let throttle = Equation::new("throttle").linear([("throttle", 1, 0.5)]);
    let graph = Scm::new([throttle, speed.clone()]).unwrap().lagged_graph().unwrap();
    let throttle = Equation::new("throttle").linear([("throttle", 1, 0.9), ("speed", 1, -0.3)]);
    let robot = Scm::new([throttle, speed.noise(Noise::normal(0.0, 0.1))]).unwrap();
    assert_honest(0.02, |seed| {
        let log = robot.simulate(ROWS, seed).unwrap();
        let log = edited(&log, "speed", |row, it| if row * row % 11 < 2 { f64::NAN } else { it });
        (WhatIf::new("throttle", "speed").after(1).fit(&graph, &log).unwrap(), 0.5)
    });
}

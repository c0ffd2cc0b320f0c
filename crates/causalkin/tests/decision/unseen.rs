//! Causes of the treatment that no discovered graph holds: time, and a sensor that was mostly off.

use causalkin::prelude::*;
use causalkin::scm::{Equation, Scm};

use crate::support::{assert_covers, cart, edited, has_notice};

#[test]
fn a_trend_in_both_ends_is_not_taken_for_an_effect() {
    let log = cart().simulate(3_000, 1).unwrap();
    let drifting = edited(&log, "throttle", |row, value| value + 0.01 * row as f64);
    let drifting = edited(&drifting, "speed", |row, value| value + 0.05 * row as f64);
    let graph = FPcmci::new().max_lag(2).fit(&log).unwrap();
    let question = WhatIf::new("throttle", "speed").shift_by(1.0).hold(3);
    for question in [question.clone(), question.linear(true)] {
        let (steady, answer) = (question.fit(&graph, &log), question.fit(&graph, &drifting));
        let (steady, answer) = (steady.unwrap(), answer.unwrap());
        assert_covers(&answer, steady.true_effect(&cart().simulation().episodes(2_000)).unwrap());
        assert_eq!(answer.cases.len(), 1, "{answer}");
        assert!(answer.cases[0].standard_error < 2.0 * steady.cases[0].standard_error, "{answer}");
    }
}

#[test]
fn a_common_cause_that_was_logged_in_a_minority_of_rows_is_adjusted_for() {
    let scm = Scm::new([
        Equation::new("slope").linear([("slope", 1, 0.6)]),
        Equation::new("throttle").linear([("slope", 1, 1.0)]),
        Equation::new("heat").linear([("slope", 2, 1.0)]),
        Equation::new("volts").linear([("volts", 1, 0.6)]),
    ]);
    let log = scm.unwrap().simulate(3_000, 1).unwrap();
    let switched_on_late: fn(usize) -> bool = |row| row >= 1_800;
    for is_logged in [switched_on_late, |row| row % 3 == 0] {
        let thin = |row, value| if is_logged(row) { value } else { f64::NAN };
        let log = edited(&edited(&log, "slope", thin), "volts", thin);
        let graph = FPcmci::new().max_lag(2).fit(&log).unwrap();
        let answer = WhatIf::new("throttle", "heat").after(1).fit(&graph, &log).unwrap();
        assert_covers(&answer, 0.0);
        assert!(answer.cases[0].standard_error < 0.08, "{answer}");
        assert!(has_notice(&answer.notices, "`slope` foretells `throttle`"), "{answer}");
        assert!(!has_notice(&answer.notices, "`volts` foretells"), "{answer}");
        let more = WhatIf::new("throttle", "heat").shift_by(1.0).after(2);
        assert!((500..503).all(|row| more.counterfactual(&graph, &log, row).is_ok()));
    }
}

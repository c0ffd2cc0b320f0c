//! Declared angles, however they are logged, against the truth in radians that never wrap.

use std::f64::consts::{PI, TAU};

use causalkin_core::{Table, TimeSeries};
use causalkin_scm::{Action, Fit, Noise, Scm};

use crate::support::*;

/// How the variable `angle` is written down.
#[derive(Debug, Clone, Copy)]
struct Logging {
    full_turn: f64,
    /// Where it wraps, in turns.
    lowest: Option<f64>,
}

const RADIANS: Logging = Logging { full_turn: TAU, lowest: None };
const DEGREES: Logging = Logging { full_turn: 360.0, lowest: None };
const UNWRAPPED: [Logging; 2] = [RADIANS, DEGREES];
const WRAPPED: [Logging; 4] = [
    Logging { lowest: Some(-0.5), ..RADIANS },
    Logging { lowest: Some(0.0), ..RADIANS },
    Logging { lowest: Some(-0.5), ..DEGREES },
    Logging { lowest: Some(0.0), ..DEGREES },
];

impl Logging {
    fn of(self, radians: f64) -> f64 {
        let turns = radians / TAU;
        self.full_turn
            * self.lowest.map_or(turns, |lowest| (turns - lowest).rem_euclid(1.0) + lowest)
    }

    fn log(self, truth: &TimeSeries) -> TimeSeries {
        let logged = truth.names().iter().zip(truth.columns()).map(|(name, values)| {
            let written =
                values.iter().map(|&value| if name == "angle" { self.of(value) } else { value });
            (name, Vec::from_iter(written))
        });
        let log = TimeSeries::from_columns(logged).unwrap().with_angles(["angle"]).unwrap();
        log.with_cuts(truth.episodes().map(|rows| rows.start))
    }

    /// The root mean square by which a fit misses `outcome` in the counterfactual of shifting `cause`,
    /// as a share of that of the true change. A static model is fitted to a table.
    fn miss(self, fit: &Fit, truth: &Scm, cause: &str, shift: f64, outcome: &str) -> f64 {
        let real = truth.simulation().warm_up(0).seed(1).series(2_000).unwrap();
        let (log, first) = (self.log(&real), if truth.max_lag() == 0 { 0 } else { 1_960 });
        let fitted = match truth.dag() {
            Ok(dag) => fit.fit(&dag, &Table::from(log.clone())),
            Err(_) => fit.fit(&truth.lagged_graph().unwrap(), &log),
        };
        let action = |unit: f64| [Action::shift(cause, shift * unit).during(first..)];
        let unit = |name: &str| if name == "angle" { self.full_turn / TAU } else { 1.0 };
        let found = fitted.unwrap().counterfactual(&log, action(unit(cause))).unwrap();
        let expected = truth.counterfactual(&real, action(1.0)).unwrap();
        let [found, expected, real] =
            [&found, &expected, &real].map(|it| it.column(outcome).unwrap());
        let wraps = self.lowest.filter(|_| outcome == "angle");
        let error = |(found, expected): (&f64, &f64)| {
            let error = found / unit(outcome) - expected;
            let Some(lowest) = wraps else { return error };
            assert!(
                (lowest..=lowest + 1.0).contains(&(found / self.full_turn)),
                "{self:?}: {found}"
            );
            (error + PI).rem_euclid(TAU) - PI
        };
        let errors = found.iter().zip(expected).map(error);
        let changes = expected.iter().zip(real).map(|(a, b)| (a - b).powi(2));
        (errors.map(|error| error * error).sum::<f64>() / changes.sum::<f64>()).sqrt()
    }
}

#[track_caller]
fn assert_found(loggings: &[Logging], truth: &Scm, cause: &str, shift: f64, outcome: &str) {
    for logging in loggings {
        let miss = logging.miss(&Fit::new(), truth, cause, shift, outcome);
        assert!(miss < 0.05, "{logging:?} misses `{outcome}` by {miss} in\n{truth}");
    }
}

/// `y` follows from an angle between these bounds and a `speed`.
fn table_model([low, high]: [f64; 2], law: impl Fn(&[f64]) -> f64 + Send + Sync + 'static) -> Scm {
    let y = var("y").additive(["angle", "speed"], law).noise(gauss(0.05));
    scm([var("angle").noise(Noise::uniform(low, high)), var("speed"), y])
}

/// An angle that adds up this much of a `drive`, and keeps this share of itself.
fn wheel(keep: f64, gain: f64, law: fn(&[f64]) -> f64) -> Scm {
    scm([
        var("drive").linear([("drive", 1, 0.9)]),
        var("speed"),
        var("angle").linear([("angle", 1, keep), ("drive", 1, gain)]).noise(gauss(gain / 20.0)),
        var("y").additive([("angle", 1), ("speed", 1)], law).noise(gauss(0.05)),
    ])
}

#[test]
fn a_cause_in_a_table_acts_by_its_direction() {
    for law in [|x: &[f64]| (x[0] + 1.0).sin(), |x: &[f64]| x[1] * x[0].cos()] {
        assert_found(&WRAPPED, &table_model([-40.0, 40.0], law), "angle", 2.0, "y");
        for range in [[-40.0, 40.0], [-4.0, 5.0], [0.0, 300.0]] {
            assert_found(&UNWRAPPED, &table_model(range, law), "angle", 2.0, "y");
        }
    }
}

#[test]
fn a_cause_in_a_table_acts_by_its_amount() {
    for reach in [0.05, 0.5, 3.0, 40.0, 175.0] {
        let spring = table_model([-reach, reach], move |x| 2.0 * x[0] / reach);
        assert_found(&UNWRAPPED, &spring, "angle", 3.0 * reach, "y");
    }
}

#[test]
fn a_cause_may_act_both_ways_in_a_linear_fit_too() {
    let cogging = table_model([-40.0, 40.0], |x| 0.1 * x[0] + x[0].sin());
    for (logging, linear) in [(RADIANS, false), (RADIANS, true), (DEGREES, false), (DEGREES, true)]
    {
        let miss = logging.miss(&Fit::new().linear(linear), &cogging, "angle", 30.0, "y");
        assert!(miss < 0.02, "{logging:?}: {miss}");
    }
}

#[test]
fn an_angle_moves_the_odds_by_its_direction() {
    let slips = |x: &[f64], luck: f64| f64::from(luck < 1.0 / (1.0 + (-3.0 * x[0].sin()).exp()));
    let slip = var("slip").function(["angle"], slips).noise(Noise::uniform(0.0, 1.0));
    let truth = scm([var("angle").noise(Noise::uniform(-40.0, 40.0)), slip]);
    for logging in UNWRAPPED.into_iter().chain(WRAPPED) {
        let table = Table::from(logging.log(&truth.simulate(2_000, 1).unwrap()));
        let fitted = Fit::new().fit(&truth.dag().unwrap(), &table).unwrap();
        let upright = fitted.under([Action::set("angle", logging.of(20.5 * PI))]).unwrap();
        assert_near(mean(upright.sample(4_000, 0).unwrap().column("slip").unwrap()), 0.953, 0.03);
    }
}

#[test]
fn a_target_in_a_table_wraps_only_if_its_data_do() {
    let aimed = |centre: f64, reach: f64| {
        let angle = var("angle").linear([("x", reach)]).noise(Noise::normal(centre, reach / 20.0));
        scm([var("x").noise(Noise::uniform(-1.0, 1.0)), angle])
    };
    for (centre, reach) in [
        (0.0, 0.05),
        (0.3, 0.25),
        (0.0, 2.7),
        (20.0, 15.0),
        (0.0, 40.0),
        (0.0, 155.0),
        (0.0, 900.0),
    ] {
        for shift in [-3.0, 3.0] {
            assert_found(&UNWRAPPED, &aimed(centre, reach), "x", shift, "angle");
        }
    }
    assert_found(&[WRAPPED[0], WRAPPED[2]], &aimed(3.0, 1.5), "x", 3.0, "angle");
    assert_found(&[WRAPPED[1], WRAPPED[3]], &aimed(0.2, 1.5), "x", 3.0, "angle");
}

#[test]
fn a_wheel_turns_on_and_acts_by_its_direction() {
    for law in [|x: &[f64]| x[0].sin(), |x: &[f64]| x[1] * x[0].cos()] {
        let truth = wheel(1.0, 0.1, law);
        for loggings in [&UNWRAPPED[..], &WRAPPED] {
            assert_found(loggings, &truth, "drive", 5.0, "angle");
            assert_found(loggings, &truth, "angle", 0.5, "y");
        }
    }
}

#[test]
fn a_winch_acts_by_its_amount_far_beyond_the_log() {
    let winch = wheel(1.0, 0.1, |x| 0.3 * x[0]);
    assert_found(&UNWRAPPED, &winch, "drive", 10.0, "y");
    assert_found(&UNWRAPPED, &winch, "drive", -10.0, "y");
}

#[test]
fn a_joint_within_a_few_degrees_is_an_amount() {
    for gain in [0.001, 0.002, 0.01] {
        let joint = wheel(0.8, gain, |x| 100.0 * x[0]);
        assert_found(&UNWRAPPED, &joint, "drive", 3.0, "angle");
        assert_found(&UNWRAPPED, &joint, "drive", 3.0, "y");
    }
}

#[test]
fn a_simulated_wheel_goes_past_any_full_turn() {
    let truth = wheel(1.0, 0.1, |x| x[0].sin());
    let log = RADIANS.log(&truth.simulate(2_000, 1).unwrap());
    let fitted = Fit::new().fit(&truth.lagged_graph().unwrap(), &log).unwrap();
    let [found, expected] = [&fitted, &truth].map(|model| {
        let driven = model.under([Action::set("drive", 20.0)]).unwrap();
        driven.simulation().after(&log).series(300).unwrap().column("angle").unwrap()[299]
    });
    assert_near(found, expected, 5.0);
}

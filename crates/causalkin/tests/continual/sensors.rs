use causalkin::prelude::*;
use causalkin::scm::{Action, Equation, Scm};

use crate::scenarios::{WINDOW, cross_links, method};
use crate::support::{alarms, altered, chain, effect, learner, links, log, replay};

#[test]
fn a_sensor_that_dies_and_returns_is_two_notices_and_no_change() {
    let clean = log(&chain(), 30, 1);
    for dead in [f64::NAN, 0.0, 7.5] {
        for rows in [2000..12_000, 2130..12_370, 2370..12_130] {
            let log =
                altered(
                    &clean,
                    |name, row, value| {
                        if name == "x1" && rows.contains(&row) { dead } else { value }
                    },
                );
            let mut learner = learner(&chain());
            let mut stream = learner.replay(&log).unwrap();
            let mut told = Vec::new();
            while let Some(update) = stream.next().map(Result::unwrap) {
                assert!(!update.changed(), "{dead} in {rows:?}: {update:?}");
                assert_eq!(
                    cross_links(stream.model()),
                    chain().truth(),
                    "{dead} at {}",
                    update.row
                );
                told.extend(
                    update.notices.into_iter().filter(|notice| notice.kind != NoticeKind::Missing),
                );
            }
            let told: Vec<_> =
                told.iter().map(|notice| (notice.kind, notice.variables[0].as_str())).collect();
            assert_eq!(told, [(NoticeKind::SensorLost, "x1"), (NoticeKind::SensorBack, "x1")]);
        }
    }
}

#[test]
fn learning_goes_on_while_a_sensor_is_dead() {
    let (mut learner, later) = (learner(&chain()), chain().with(effect(0, 2, 3, 0.5)));
    replay(&mut learner, &log(&chain(), 4, 2));
    replay(
        &mut learner,
        &altered(&log(&later, 4, 3), |name, _, value| if name == "x2" { f64::NAN } else { value }),
    );
    assert_eq!(cross_links(learner.model()), later.truth());
}

#[test]
fn a_lost_sensors_link_stays_when_another_cause_changes() {
    let (before, mut learner) = (chain().with(effect(3, 1, 2, 0.6)), learner(&chain()));
    let blind = |log| altered(&log, |name, _, value| if name == "x1" { f64::NAN } else { value });
    replay(&mut learner, &log(&before, 4, 9));
    replay(&mut learner, &blind(log(&before, 2, 10)));
    assert_eq!(alarms(&replay(&mut learner, &blind(log(&chain(), 4, 11)))).len(), 1);
    assert_eq!(cross_links(learner.model()), chain().truth());
}

#[test]
fn a_noisy_spell_costs_no_link() {
    let noisy = |name: &str, row: usize, value: f64| {
        value
            + f64::from(name == "x2" && (3000..4000).contains(&row))
                * 40.0
                * (row as f64).powi(2).sin()
    };
    let mut learner = learner(&chain());
    replay(&mut learner, &altered(&log(&chain(), 9, 12), noisy));
    assert!(learner.model().link("x1", 2, "x2").is_some_and(|link| link.p_value < 1e-20));
}

#[test]
fn a_sensor_that_starts_late_takes_the_place_of_its_stand_in() {
    for dead in [f64::NAN, 0.0] {
        let log = altered(&log(&chain(), 14, 4), |name, row, value| {
            if name == "x1" && row < 5000 { dead } else { 50.0 + value }
        });
        let mut learner = learner(&chain());
        replay(&mut learner, &log);
        assert_eq!(cross_links(learner.model()), chain().truth(), "{dead}");
    }
}

#[test]
fn gaps_glitches_and_a_spell_of_garbage_cost_no_link() {
    let log = altered(&log(&chain(), 12, 5), |name, row, value| match (name, row) {
        ("x2", 3000..3500) => 1e6 * (row as f64 * row as f64).sin(),
        ("x0", _) if row % 37 == 0 => f64::NAN,
        ("x1", _) if row % 911 == 0 => -9999.0,
        _ => value,
    });
    let mut learner = learner(&chain());
    replay(&mut learner, &log);
    assert_eq!(cross_links(learner.model()), chain().truth());
    assert!(learner.model().link("x1", 2, "x2").unwrap().p_value < 1e-100);
}

#[test]
fn clocks_and_copies_get_no_links() {
    let clean = log(&chain(), 5, 6);
    let clock: Vec<_> = (0..clean.rows()).map(|row| 0.1 * row as f64).collect();
    let copy: Vec<_> = clean.column("x0").unwrap().iter().map(|value| 2.0 * value).collect();
    let columns = clean.names().iter().map(String::as_str).zip(clean.columns());
    let log =
        TimeSeries::from_columns(columns.chain([("t", &clock[..]), ("copy", &copy[..])])).unwrap();
    let mut learner = method().start(log.names()).unwrap();
    let updates = replay(&mut learner, &log);
    assert_eq!(cross_links(learner.model()), chain().truth());
    let kinds: Vec<_> =
        updates.iter().flat_map(|update| &update.notices).map(|notice| notice.kind).collect();
    assert_eq!(kinds, [NoticeKind::Clock, NoticeKind::Copy]);
}

#[test]
fn a_command_at_rest_for_whole_windows_is_not_a_dead_sensor() {
    let level = |row: usize| {
        if row % 2000 < 1000 { (row as f64 / 23.0).floor().powi(2).sin() } else { 0.5 }
    };
    let plan = Action::follow("command", (0..12 * WINDOW).map(level).collect::<Vec<_>>());
    let speed = Equation::new("speed").linear([("speed", 1, 0.5), ("command", 1, 1.0)]);
    let log = Scm::new([Equation::new("command"), speed])
        .unwrap()
        .under([plan])
        .unwrap()
        .simulate(12 * WINDOW, 7)
        .unwrap();
    let mut learner = method().start(log.names()).unwrap();
    let updates = replay(&mut learner, &log);
    assert_eq!(alarms(&updates), [""; 0]);
    assert!(learner.model().notices().iter().all(|notice| notice.kind != NoticeKind::SensorLost));
    assert_eq!(cross_links(learner.model()), links(&[("command", 1, "speed")]));
}

#[test]
fn odometry_keeps_the_link_that_defines_it() {
    let speed = Equation::new("speed").linear([("speed", 1, 0.8)]);
    let position =
        Equation::new("position").exactly([("position", 1), ("speed", 0)], |x| x[0] + 0.1 * x[1]);
    let log = Scm::new([speed, position]).unwrap().simulate(6 * WINDOW, 8).unwrap();
    let mut learner = method().start(log.names()).unwrap();
    assert_eq!(alarms(&replay(&mut learner, &log)), [""; 0]);
    assert_eq!(
        cross_links(learner.model()),
        cross_links(&FPcmci::new().max_lag(3).fit(&log).unwrap())
    );
}

#[test]
fn a_robot_that_parks_keeps_its_links() {
    let jolts = Scm::new(["throttle", "speed", "hum"].map(Equation::new)).unwrap();
    for seed in 0..4 {
        let jolts = jolts.simulate(6 * WINDOW, seed).unwrap();
        let [throttle, slip, hum] =
            ["throttle", "speed", "hum"].map(|it| jolts.column(it).unwrap());
        let drives = |row: usize| f64::from((600..1_900).contains(&row));
        let throttle =
            Vec::from_iter((0..jolts.rows()).map(|row| drives(row) * (3.0 + throttle[row / 30])));
        let mut speed = vec![0.0];
        for row in 0..jolts.rows() - 1 {
            let next = 0.8 * speed[row] + 0.2 * throttle[row] + 0.05 * drives(row) * slip[row];
            speed.push((1e4 * next).trunc() / 1e4);
        }
        let hum = (0..jolts.rows()).map(|row| speed[row.max(1) - 1] + 0.05 * hum[row]).collect();
        let log =
            TimeSeries::from_columns([("throttle", throttle), ("speed", speed), ("hum", hum)])
                .unwrap();
        let mut learner = method().start(log.names()).unwrap();
        assert_eq!(alarms(&replay(&mut learner, &log)), [""; 0], "{seed}");
        let truth = links(&[("throttle", 1, "speed"), ("speed", 1, "hum")]);
        assert_eq!(cross_links(learner.model()), truth, "{seed}");
    }
}

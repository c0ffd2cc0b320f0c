//! What is done about each fault.

use std::f64::consts::{PI, TAU};

use causalkin::prelude::*;

use crate::rig::{Rig, accumulated, both, integral, models, screened};

#[track_caller]
fn assert_finds(rig: &Rig, kind: NoticeKind, name: &str) {
    assert_eq!(rig.findings(), [(kind, name.to_owned())]);
}

fn wrapped(angle: f64) -> f64 {
    (angle + PI).rem_euclid(TAU) - PI
}

#[test]
fn a_column_that_is_set_aside_keeps_its_index_and_changes_nothing() {
    let mut rig = Rig::new(1, 500);
    let sound = models(&rig.log());
    let absent = rig.signal(|t, noise| if t % 3 == 0 { noise } else { f64::NAN });
    rig.columns.insert(0, ("absent".into(), absent));
    for (model, sound) in models(&rig.log()).iter().zip(sound) {
        let p_values = model.p_matrix(1);
        assert!(p_values.row(0).iter().chain(&p_values.column(0)).all(|&p| p == 1.0));
        assert!((p_values.view((1, 1), (5, 5)) - sound.p_matrix(1)).amax() < 1e-9);
    }
}

#[test]
fn screening_can_be_switched_off() {
    let mut rig = Rig::new(2, 500);
    rig.add("copy", rig.values(1));
    assert_finds(&rig, NoticeKind::Copy, "copy");
    for model in both(&Pcmci::new().max_lag(1).screening(false), &rig.log()) {
        assert_eq!(model.unwrap().notices(), []);
    }
}

#[test]
fn only_changed_columns_are_copied() {
    let mut rig = Rig::new(3, 500);
    rig.columns[1].1[70] = 999.0;
    let log = rig.log();
    let clean = screened(&log);
    let shared: Vec<_> =
        log.columns().zip(clean.columns()).map(|(a, b)| std::ptr::eq(a, b)).collect();
    assert_eq!(shared, [true, false, true, true, true]);
    assert!(clean.column("speed").unwrap()[70].is_nan());
    assert_eq!(log.column("speed").unwrap()[70], 999.0);
}

#[test]
fn a_frequent_error_code_is_missing() {
    let mut rig = Rig::new(4, 500);
    rig.columns[2].1.iter_mut().step_by(17).for_each(|value| *value = -9_999.0);
    assert_finds(&rig, NoticeKind::Wild, "amps");
}

#[test]
fn a_copy_is_found_among_more_columns_than_rows() {
    let mut rig = Rig::new(5, 40);
    for index in 0..60 {
        let noise = rig.noise();
        rig.add(&format!("taxel {index}"), noise);
    }
    rig.add("copy", rig.values(60));
    assert_finds(&rig, NoticeKind::Copy, "copy");
}

#[test]
fn a_copy_of_a_rare_event_is_found() {
    let mut rig = Rig::new(6, 5_000);
    let bumper = rig.signal(|t, _| f64::from(t == 77 || t == 3_001));
    rig.add("bumper", bumper.clone());
    rig.add("copy", bumper);
    let expected =
        [(NoticeKind::SeldomChanges, "bumper".into()), (NoticeKind::Copy, "copy".into())];
    assert_eq!(rig.findings(), expected);
}

#[test]
fn counters_that_restart_or_tick_slowly_are_set_aside() {
    let counters: [fn(usize) -> usize; 4] =
        [|t| t % 75, |t| t / 20, |t| 900 - t, |t| t + t / 200 * 31];
    for counter in counters {
        let mut rig = Rig::new(7, 600);
        rig.add("counter", (0..600).map(|t| counter(t) as f64).collect());
        assert_finds(&rig, NoticeKind::Clock, "counter");
        let episodes = rig.log().with_episodes([75; 8]).unwrap();
        assert_eq!(screened(&episodes).notices()[0].kind, NoticeKind::Clock);
    }
}

#[test]
fn a_staircase_that_another_column_answers_is_a_command() {
    let mut rig = Rig::new(7, 3_000);
    let level = |t: usize| (t / 30) as f64;
    let thrust = rig.signal(|t, noise| level(t.saturating_sub(1)) + 0.1 * noise);
    rig.add("percent", (0..3_000).map(level).collect());
    rig.add("thrust", thrust);
    assert!(!rig.findings().contains(&(NoticeKind::Clock, "percent".into())));
}

#[test]
fn a_job_on_a_timer_makes_no_command_of_the_seconds() {
    let mut rig = Rig::new(7, 3_000);
    let load = rig.signal(|t, noise| 5.0 * f64::from(t % 20 == 2) + noise);
    rig.add("uptime", (0..3_000).map(|t| f64::from(t / 20)).collect());
    rig.add("load", load);
    assert!(rig.findings().contains(&(NoticeKind::Clock, "uptime".into())));
}

#[test]
fn a_sweep_in_whole_numbers_is_no_encoder() {
    for top in [1_000, 1_024] {
        let mut rig = Rig::new(7, 3_000);
        let sweep = |t: usize| (8 * t % top) as f64;
        let thrust = rig.signal(|t, noise| sweep(t.saturating_sub(1)) + 20.0 * noise);
        rig.add("sweep", (0..3_000).map(sweep).collect());
        rig.add("thrust", thrust);
        assert!(!rig.findings().contains(&(NoticeKind::Angle, "sweep".into())), "{top}");
    }
}

#[test]
fn an_odometer_that_only_rises_is_no_clock() {
    let mut rig = Rig::new(8, 800);
    let pace = rig.signal(|_, noise| 10.0 + noise);
    rig.add("odometer", integral(&pace, 0.0));
    rig.add("pace", pace);
    assert_finds(&rig, NoticeKind::Integrator, "odometer");
}

#[test]
fn an_integral_of_two_columns_and_a_filter_get_their_links() {
    let mut rig = Rig::new(9, 800);
    let (amps, wind) = (rig.values(2), rig.values(4));
    let turn = rig.signal(|t, _| amps[t] - 2.0 * wind[t]);
    rig.add("yaw", integral(&turn, 0.5));
    rig.add("smoothed", accumulated(&rig.values(1), 0.9));
    for model in models(&rig.log()) {
        let into = |target: &str| {
            let links = model.links().iter().filter(|link| link.target == target);
            links.map(|link| (link.source.as_str(), link.strength)).collect::<Vec<_>>()
        };
        assert_eq!(into("yaw"), [("amps", 1.0), ("wind", -1.0), ("yaw", 1.0)]);
        assert_eq!(into("smoothed"), [("speed", 1.0), ("smoothed", 1.0)]);
        assert!(model.link("speed", 2, "amps").is_some());
    }
}

#[test]
fn an_integral_can_be_a_cause() {
    for (lag, now) in [(1, 0.0), (2, 0.0), (1, 1.0), (2, 0.5)] {
        let mut rig = Rig::new(10, 1_000);
        let position = integral(&rig.values(1), now);
        let signal = rig.signal(|t, noise| position[t.saturating_sub(lag)] + 0.1 * noise);
        rig.add("position", position);
        rig.add("signal", signal);
        for model in models(&rig.log()) {
            assert!(model.link("position", lag, "signal").is_some(), "{lag}, {now}: {model}");
        }
    }
}

#[test]
fn prior_knowledge_and_a_named_test_outrank_an_integral() {
    let mut rig = Rig::new(11, 500);
    rig.add("position", integral(&rig.values(1), 1.0));
    for model in both(&Pcmci::new().forbid("speed", "position"), &rig.log()) {
        assert_eq!(model.unwrap().link("speed", 1, "position"), None);
    }
    for model in both(&Pcmci::new().test(ParCorr), &rig.log()) {
        assert!(model.unwrap().link("speed", 1, "position").unwrap().strength < 0.9);
    }
}

#[test]
fn an_angle_is_unwrapped_across_gaps_and_its_copy_found() {
    let mut rig = Rig::new(12, 500);
    let heading = accumulated(&rig.signal(|_, noise| 0.1 + 0.1 * noise), 1.0);
    let read = rig.signal(|t, _| if t % 31 == 30 { f64::NAN } else { wrapped(heading[t]) });
    rig.add("heading", read);
    rig.add("compass", heading.iter().map(|angle| angle.to_degrees().rem_euclid(360.0)).collect());
    let clean = screened(&rig.log().with_angles(["heading"]).unwrap());
    assert!((clean.column("heading").unwrap()[499] - heading[499]).abs() < 1e-9);
    assert!(rig.findings().contains(&(NoticeKind::Copy, "compass".into())));
    assert!(matches!(rig.log().with_angles(["yaw"]), Err(Error::UnknownVariable { .. })));
}

#[test]
fn an_erratic_declared_angle_is_centred_and_does_not_drift() {
    let mut rig = Rig::new(13, 2_000);
    let bearing = rig.signal(|_, noise| wrapped(3.0 + 1.2 * noise));
    rig.add("bearing", bearing);
    let clean = screened(&rig.log().with_angles(["bearing"]).unwrap());
    assert!(clean.column("bearing").unwrap().iter().all(|angle| (angle - 3.0).abs() < PI + 0.2));
}

#[test]
fn a_smooth_sensor_that_freezes_is_reported_but_kept() {
    let mut rig = Rig::new(14, 2_000);
    let mut level = rig.signal(|t, noise| (t as f64 / 40.0).sin() + 0.01 * noise);
    let frozen = level[500];
    level[500..900].fill(frozen);
    rig.add("level", level.clone());
    assert_finds(&rig, NoticeKind::Stuck, "level");
    assert_eq!(screened(&rig.log()).column("level").unwrap(), level);
}

#[test]
fn cuts_are_suggested_where_a_signal_resets() {
    let mut rig = Rig::new(15, 400);
    let distance =
        rig.signal(|t, noise| 9.0 + (t / 90 % 3) as f64 - 0.1 * (t % 90) as f64 + 0.03 * noise);
    rig.add("distance", distance);
    assert_finds(&rig, NoticeKind::Reset, "distance");
    assert!(screened(&rig.log()).notices()[0].message.contains("rows 90, 180, 270, 360"));
    assert_eq!(screened(&rig.log().with_cuts([90, 180, 270, 360])).notices(), []);
}

#[test]
fn falling_clocks_show_rows_that_are_newest_first() {
    let says = |log: &TimeSeries, words: &str| {
        screened(log).notices().iter().any(|notice| notice.message.contains(words))
    };
    let in_order = |log: &TimeSeries| {
        models(log).iter().all(|model| model.link("throttle", 1, "speed").is_some())
    };
    for (start, jitter) in [(0.0, 0.0), (0.0, 0.01), (1.7e9, 0.0), (1.7e9, 0.01)] {
        for name in ["stamp", "left"] {
            let mut rig = Rig::new(16, 600);
            let stamps = rig.signal(|t, noise| start + 0.1 * t as f64 + jitter * noise);
            rig.add(name, stamps);
            assert!(!says(&rig.log(), "newest"));
            rig.columns.iter_mut().for_each(|(_, values)| values.reverse());
            assert!(rig.findings().contains(&(NoticeKind::Clock, name.into())));
            // Neither a date nor named as time, it may be a countdown.
            let is_time = start > 0.0 || name == "stamp";
            assert!(says(
                &rig.log(),
                if is_time { "were reversed" } else { "may be newest first" }
            ));
            assert_eq!(in_order(&rig.log()), is_time);
            assert!(in_order(&rig.log().with_time_column(name).unwrap()));
            // Beside a rising counter, only a date is still suspect.
            rig.add("row", (0..600).map(f64::from).collect());
            assert_eq!(says(&rig.log(), "were reversed"), start > 0.0);
        }
    }
}

#[test]
fn a_draining_battery_is_no_clock() {
    let mut rig = Rig::new(17, 600);
    let charge = rig.signal(|t, noise| 95.0 - 0.1 * t as f64 + 0.01 * noise);
    rig.add("charge", charge);
    assert_finds(&rig, NoticeKind::Trend, "charge");
}

#[test]
fn changes_are_counted_across_gaps() {
    let mut rig = Rig::new(18, 600);
    rig.columns[1].1.iter_mut().skip(1).step_by(2).for_each(|value| *value = f64::NAN);
    assert_finds(&rig, NoticeKind::Missing, "speed");
}

#[test]
fn a_sawtooth_that_another_column_answers_is_a_command() {
    for lag in [0, 1, 2] {
        let mut rig = Rig::new(19, 1_000);
        let saw = rig.signal(|t, _| (t % 50) as f64 / 50.0);
        let drive = rig.signal(|t, noise| 0.3 * saw[t.saturating_sub(lag)] + 0.02 * noise);
        rig.add("saw", saw);
        rig.add("wheel", accumulated(&drive, 0.7));
        // What jumps in the same row may just start afresh with the counter.
        assert_eq!(rig.findings().contains(&(NoticeKind::Clock, "saw".into())), lag == 0);
        for model in models(&rig.log()).iter().filter(|_| lag > 0) {
            assert!(model.link("saw", lag, "wheel").is_some(), "{model}");
        }
    }
}

#[test]
fn an_encoder_is_unwrapped_and_a_count_that_resets_is_not() {
    let binary = [(65_536.0, 0.0, true), (4_096.0, -2_048.0, true), (512.0, 0.0, true)];
    let others = [(2_000.0, 0.0, true), (1_000.0, -500.0, true), (3_900.0, 0.0, false)];
    for (period, low, wraps) in binary.into_iter().chain(others) {
        let mut rig = Rig::new(20, 1_000);
        let speed = rig.values(1);
        let steps = rig.signal(|t, noise| (80.0 + 8.0 * speed[t] + 4.0 * noise).round());
        let count = accumulated(&steps, 1.0);
        rig.add(
            "ticks",
            count.iter().map(|ticks| low + (ticks - low).rem_euclid(period)).collect(),
        );
        assert_eq!(rig.findings().contains(&(NoticeKind::Angle, "ticks".into())), wraps);
        assert_eq!(screened(&rig.log()).column("ticks").unwrap() == count, wraps);
    }
}

#[test]
fn a_delayed_copy_is_reported_and_kept() {
    for (lag, is_flag) in [(1, true), (4, true), (2, false)] {
        let mut rig = Rig::new(21, 2_000);
        let bump = rig.signal(|_, noise| if is_flag { f64::from(noise > 2.3) } else { noise });
        let mut stop = rig.signal(|t, _| bump[t.saturating_sub(lag)]);
        rig.add("stop", stop.clone());
        rig.add("bump", bump);
        assert_finds(&rig, NoticeKind::DelayedCopy, "stop");
        assert!(screened(&rig.log()).columns().eq(rig.log().columns()));

        stop[1_900] = 1.0 - stop[1_900];
        rig.columns[5].1 = stop;
        assert_eq!(rig.findings(), []);
    }
}

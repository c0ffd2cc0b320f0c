//! Flags and labels among amounts, and rows that are not a table's.

use std::collections::BTreeSet;

use causalkin::discovery::{DirectLingam, Discovery, Fci, Ges, IcaLingam, Mmhc, Pc};
use causalkin::prelude::*;
use causalkin::random_stream;
use rand::RngExt;

use crate::support::{adjacencies, has_notice, noise, pair};

const ROWS: usize = 2_000;

fn column(value: impl FnMut(usize) -> f64) -> Vec<f64> {
    (0..ROWS).map(value).collect()
}

/// In how many of ten tables `method` finds exactly these `pairs`.
fn exact_skeletons(
    method: &dyn Discovery,
    table: impl Fn(u64) -> Table,
    pairs: &[[&str; 2]],
) -> usize {
    let wanted: BTreeSet<_> = pairs.iter().map(|[a, b]| pair(a, b)).collect();
    (0..10).filter(|&seed| adjacencies(&method.discover(&table(seed)).unwrap()) == wanted).count()
}

#[test]
fn a_label_that_fixes_another_does_not_hide_its_effect() {
    let table = |seed| {
        let (site, jolt) = (column(|row| (row % 12 / 4) as f64), noise(ROWS, seed));
        let wear = column(|row| site[row] + jolt[row]);
        let columns = [("robot", column(|row| (row % 12) as f64)), ("site", site), ("wear", wear)];
        Table::from_columns(columns).unwrap().with_categorical(["robot", "site"]).unwrap()
    };
    for method in [&Pc::new() as &dyn Discovery, &Fci::new(), &Mmhc::new()] {
        assert!(exact_skeletons(method, table, &[["robot", "site"], ["site", "wear"]]) >= 9);
    }
}

#[test]
fn labels_that_follow_the_same_amounts_are_not_joined() {
    let readings = |seed| {
        let [load, a, b] = [0, 1, 2].map(|stream| noise(ROWS, 3 * seed + stream));
        let level =
            |jolt: &[f64]| column(|row| (load[row] + 0.4 * jolt[row]).round().clamp(-1.0, 1.0));
        let table = Table::from_columns([("a", level(&a)), ("b", level(&b)), ("load", load)]);
        table.unwrap().with_categorical(["a", "b"]).unwrap()
    };
    assert!(exact_skeletons(&Ges::new(), readings, &[["a", "load"], ["b", "load"]]) >= 9);

    let alarms = |seed| {
        let [x, y, a, b] = [0, 1, 2, 3].map(|stream| noise(ROWS, 4 * seed + stream));
        let a = column(|row| f64::from(3.0 * x[row] + 2.0 * y[row] > 1.7 * a[row]));
        let b = column(|row| f64::from(2.0 * x[row] + 3.0 * y[row] > 1.7 * b[row]));
        Table::from_columns([("a", a), ("b", b), ("x", x), ("y", y)]).unwrap()
    };
    let pairs = [["a", "x"], ["a", "y"], ["b", "x"], ["b", "y"]];
    assert!(exact_skeletons(&Ges::new(), alarms, &pairs) >= 9);
}

#[test]
fn rare_flags_beside_an_amount_are_joined_only_beyond_chance() {
    let table = |seed| {
        let mut random = random_stream(seed, 0);
        let mut flag = || column(|_| f64::from(random.random_bool(0.005)));
        let mut columns: Vec<_> = (0..10).map(|at| (format!("f{at}"), flag())).collect();
        let echo = flag().iter().zip(&columns[0].1).map(|(own, first)| own.max(*first)).collect();
        columns.extend([("echo".into(), echo), ("load".into(), noise(ROWS, seed + 10))]);
        Table::from_columns(columns).unwrap()
    };
    assert!(exact_skeletons(&Ges::new(), table, &[["echo", "f0"]]) >= 8);
}

#[test]
fn lingam_tells_a_flag_that_is_an_effect_from_one_that_is_a_cause() {
    for seed in 0..5 {
        let mut random = random_stream(seed, 0);
        let mut jolts = || column(|_| random.random_range(-1.7..1.7));
        let [mode, force, grip, time] = [(); 4].map(|()| jolts());
        let mode = column(|row| f64::from(mode[row] > 0.5));
        let force = column(|row| mode[row] + force[row]);
        let held = column(|row| f64::from(force[row] > 0.8 * grip[row]));
        let time = column(|row| held[row] + 0.5 * time[row]);
        let columns = [("mode", mode), ("force", force), ("held", held), ("time", time)];
        let table = Table::from_columns(columns).unwrap();
        for method in [&DirectLingam::new() as &dyn Discovery, &IcaLingam::new()] {
            let model = method.discover(&table).unwrap();
            assert_eq!(model.order().unwrap(), ["mode", "force", "held", "time"], "{seed}");
            assert!(has_notice(&model, NoticeKind::Assumption));
        }
    }
}

#[test]
fn a_log_that_is_given_as_a_table_gets_a_notice() {
    for (memory, is_log) in [(0.95, true), (0.0, false)] {
        let signal = |seed| {
            let (jolts, mut value) = (noise(ROWS, seed), 0.0);
            column(|row| {
                value = memory * value + jolts[row];
                value
            })
        };
        let table = Table::from_columns([("a", signal(1)), ("b", signal(2))]).unwrap();
        assert_eq!(has_notice(&Pc::new().fit(&table).unwrap(), NoticeKind::Assumption), is_log);
    }
}

#[test]
fn a_flag_that_raises_a_count_stays_its_cause() {
    let mut random = random_stream(1, 0);
    let wet = column(|_| f64::from(random.random_bool(0.5)));
    let slips =
        column(|row| (0..60).filter(|_| random.random_bool(0.02 + 0.08 * wet[row])).count() as f64);
    let table = Table::from_columns([("slips", slips), ("wet", wet)]).unwrap();
    assert_eq!(DirectLingam::new().fit(&table).unwrap().order().unwrap(), ["wet", "slips"]);
}

#[test]
fn what_only_echoes_a_label_gets_none_of_its_links() {
    let gear = column(|row| (row % 6) as f64);
    let derived = |seed| {
        let jolt = noise(ROWS, seed);
        let (high, speed) =
            (column(|row| f64::from(gear[row] > 2.0)), column(|row| gear[row] + jolt[row]));
        let table = Table::from_columns([("gear", gear.clone()), ("high", high), ("speed", speed)]);
        table.unwrap().with_categorical(["gear"]).unwrap()
    };
    assert!(exact_skeletons(&Pc::new(), derived, &[["gear", "high"], ["gear", "speed"]]) >= 9);

    let revealed = |seed| {
        let [a, b] = [0, 1].map(|stream| noise(ROWS, 2 * seed + stream));
        let mode = column(|row| (row % 3) as f64);
        let current = column(|row| 2.0 * mode[row] + 0.25 * a[row]);
        let fault = column(|row| f64::from(b[row] + 0.7 * mode[row] > 1.2));
        let heat = noise(ROWS, seed + 20).iter().zip(&fault).map(|(a, b)| a + b).collect();
        let table = Table::from_columns([
            ("mode", mode),
            ("current", current),
            ("fault", fault),
            ("heat", heat),
        ]);
        table.unwrap().with_categorical(["mode"]).unwrap()
    };
    let has_edge = |&seed: &u64| {
        adjacencies(&Ges::new().fit(&revealed(seed)).unwrap()).contains(&pair("mode", "fault"))
    };
    assert!((0..10).filter(has_edge).count() >= 6);
}

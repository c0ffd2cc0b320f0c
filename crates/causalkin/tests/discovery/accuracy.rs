//! Default F-PCMCI on random graphs, and on signals that only look related.

use causalkin::prelude::*;
use causalkin::random_stream;
use causalkin::scm::{Action, Equation, Scm};
use rand::RngExt;

use crate::support::*;

const SMOOTH: &[fn(f64) -> f64] = &[
    |x| 1.4 * (1.5 * x).tanh(),
    |x| 1.7 * x.abs(),
    |x| 0.9 * (x * x).min(9.0),
    |x| 1.5 * (1.5 * x).cos(),
];
const ABRUPT: &[fn(f64) -> f64] = &[
    f64::signum,
    |x| if x < -1.0 { 2.7 } else { 0.0 },
    |x| if (0.0..1.0).contains(&x) { 2.1 } else { 0.0 },
    |x| 1.4 * (2.5 * x).sin(),
    |x| 1.7 * x.rem_euclid(2.0),
];

fn tally(family: &Family, runs: u64) -> Tally {
    let mut tally = Tally::default();
    for seed in 0..runs {
        let (log, truth) = family.simulate(seed);
        tally.add(&cross_links(&FPcmci::new().max_lag(family.max_lag).fit(&log).unwrap()), &truth);
    }
    tally
}

#[track_caller]
fn assert_f1(family: Family, runs: u64, least: f64) {
    let tally = tally(&family, runs);
    assert!(tally.f1() >= least, "F1 {:.3} from {tally:?}", tally.f1());
}

#[test]
fn linear_links() {
    assert_f1(Family { max_lag: 3, ..LINEAR }, 60, 0.98);
}

#[test]
fn short_logs() {
    assert_f1(Family { rows: 200, ..LINEAR }, 500, 0.93);
}

#[test]
fn sluggish_signals() {
    assert_f1(Family { memory: 0.9..0.99, ..LINEAR }, 200, 0.85);
}

#[test]
fn heavy_tails() {
    assert_f1(Family { heavy_tails: true, ..LINEAR }, 60, 0.98);
}

#[test]
fn smooth_shapes() {
    assert_f1(Family { shapes: SMOOTH, ..LINEAR }, 60, 0.98);
}

#[test]
fn products_of_causes() {
    assert_f1(Family { shapes: SMOOTH, products: true, ..LINEAR }, 60, 0.97);
}

#[test]
fn abrupt_shapes() {
    assert_f1(Family { shapes: ABRUPT, ..LINEAR }, 60, 0.96);
}

#[test]
fn everything_at_once() {
    assert_f1(
        Family { shapes: ABRUPT, products: true, heavy_tails: true, max_lag: 3, ..LINEAR },
        60,
        0.95,
    );
}

#[track_caller]
fn assert_few_false_links(most_a_run: f64, signal: impl Fn(&mut Noise) -> Vec<f64>) {
    const RUNS: u64 = 40;
    let false_links = |seed| {
        let mut noise = Noise::new(seed);
        let log = numbered((0..8).map(|_| signal(&mut noise)).collect());
        cross_links(&FPcmci::new().max_lag(2).fit(&log).unwrap()).len()
    };
    let mean = (0..RUNS).map(false_links).sum::<usize>() as f64 / RUNS as f64;
    assert!(mean <= most_a_run, "{mean} false links a run");
}

#[test]
fn unrelated_signals_stay_unlinked() {
    assert_few_false_links(0.2, |noise| accumulated(&noise.white(1_000), 0.95));
    assert_few_false_links(0.2, |noise| accumulated(&noise.spiky(1_000), 0.5));
    assert_few_false_links(0.2, |noise| accumulated(&accumulated(&noise.white(1_000), 0.97), 0.97));
}

#[test]
fn drifting_signals_stay_unlinked() {
    assert_few_false_links(0.2, |noise| accumulated(&noise.white(1_000), 1.0));
    assert_few_false_links(0.2, |noise| accumulated(&accumulated(&noise.white(1_000), 1.0), 1.0));
    assert_few_false_links(0.5, |noise| {
        let walk = accumulated(&noise.white(1_000), 1.0);
        walk.iter().zip(noise.white(1_000)).map(|(walk, error)| walk + 3.0 * error).collect()
    });
}

#[test]
fn coincidences_of_rare_events_are_no_links() {
    assert_few_false_links(0.2, |noise| {
        (0..2_000).map(|_| f64::from(noise.0.random_bool(0.007))).collect()
    });
}

#[test]
fn rare_events_can_be_causes_and_effects() {
    let mut noise = Noise::new(1);
    let bumper: Vec<f64> = (0..2_000).map(|_| f64::from(noise.0.random_bool(0.005))).collect();
    let (amps, load, alarm) = (noise.white(2_000), noise.white(2_000), vec![0.0; 2_000]);
    let columns = [("bumper", bumper), ("amps", amps), ("load", load), ("alarm", alarm)];
    let equations = [
        Equation::new("amps").linear([("bumper", 1, 6.0)]),
        Equation::new("alarm").exactly([("load", 1)], |x| f64::from(x[0] > 1.8)),
    ];
    let log = driven(&TimeSeries::from_columns(columns).unwrap(), .., equations);
    let model = FPcmci::new().max_lag(2).fit(&log).unwrap();
    assert_eq!(cross_links(&model), links(&[("bumper", 1, "amps"), ("load", 1, "alarm")]));
}

#[test]
fn a_weak_link_is_found_in_a_long_log() {
    let mut noise = Noise::new(1);
    let white = numbered(vec![noise.white(100_000), noise.white(100_000)]);
    let log = driven(&white, .., [Equation::new("x1").linear([("x0", 1, 0.03)])]);
    let model = FPcmci::new().max_lag(2).fit(&log).unwrap();
    assert_eq!(cross_links(&model), links(&[("x0", 1, "x1")]));
}

#[test]
fn a_product_is_found_among_many_candidates() {
    let mut noise = Noise::new(1);
    let white = numbered((0..60).map(|_| noise.white(3_000)).collect());
    let product = Equation::new("x0").additive([("x17", 1), ("x42", 3)], |x| 0.5 * x[0] * x[1]);
    let model = FPcmci::new().max_lag(3).fit(&driven(&white, .., [product])).unwrap();
    assert_eq!(cross_links(&model), links(&[("x17", 1, "x0"), ("x42", 3, "x0")]));
}

#[test]
fn scattered_gaps_and_short_episodes_cost_little() {
    let family = Family { shapes: SMOOTH, products: true, rows: 2_000, ..LINEAR };
    let mut tally = Tally::default();
    for seed in 0..20 {
        let ((log, truth), mut noise) = (family.simulate(seed), Noise::new(seed + 1_000));
        let mut columns = columns_of(&log);
        columns
            .iter_mut()
            .flatten()
            .filter(|_| noise.0.random_bool(0.05))
            .for_each(|value| *value = f64::NAN);
        let log = numbered(columns).with_episodes([8; 250]).unwrap();
        tally.add(&cross_links(&FPcmci::new().max_lag(2).fit(&log).unwrap()), &truth);
    }
    assert!(tally.f1() >= 0.97, "{tally:?}");
}

#[test]
fn pcmci_rejects_one_true_null_in_twenty() {
    let pcmci = Pcmci::new().max_lag(2).control_false_discoveries(false);
    let unrelated = Family { idle: 10, memory: 0.3..0.9, ..LINEAR };
    let rejected: usize = (0..40)
        .map(|seed| cross_links(&pcmci.fit(&unrelated.simulate(seed).0).unwrap()).len())
        .sum();
    let share = rejected as f64 / (40.0 * 180.0);
    assert!((0.04..0.065).contains(&share), "{share}");
}

#[test]
fn a_command_on_a_strict_schedule_is_not_put_down_to_its_effects() {
    let robot = Scm::new([
        Equation::new("throttle"),
        Equation::new("speed").linear([("speed", 1, 0.7), ("throttle", 1, 2.5)]),
        Equation::new("risk").linear([("risk", 1, 0.3), ("speed", 2, 0.8)]),
    ])
    .unwrap();
    let is_exact = |&seed: &u64| {
        let (mut random, mut levels) = (random_stream(seed, 0), Vec::new());
        while levels.len() < 4_000 {
            let rows = if seed % 2 == 0 { 20 } else { random.random_range(19..22) };
            levels.extend(vec![f64::from(random.random_range(0..5)); rows]);
        }
        let driven = robot.under([Action::follow("throttle", levels)]).unwrap();
        let model = FPcmci::new().fit(&driven.simulate(4_000, seed).unwrap()).unwrap();
        cross_links(&model) == links(&[("throttle", 1, "speed"), ("speed", 2, "risk")])
    };
    assert!((0..20).filter(is_exact).count() >= 18);
}

#[test]
fn an_end_stop_stays_the_cause_of_the_regular_turns_that_it_makes() {
    let finds_the_stop = |&seed: &u64| {
        let (mut random, mut place, mut drive) = (random_stream(seed, 0), vec![0.0], vec![1.0]);
        for row in 0..3_000 {
            let at: f64 = place[row];
            place.push(at + 0.05 * drive[row] + random.random_range(-0.005..0.005));
            drive.push(if at.abs() > 1.0 { -at.signum() } else { drive[row] });
        }
        let log = TimeSeries::from_columns([("place", place), ("drive", drive)]).unwrap();
        let links = cross_links(&FPcmci::new().fit(&log).unwrap());
        links.iter().any(|(source, _, _)| source == "place")
    };
    assert!((0..6).filter(finds_the_stop).count() >= 5);
}

#[test]
fn a_command_does_not_stand_in_for_the_turn_rate_in_a_noisy_quaternion() {
    for seed in 0..12 {
        let (mut random, mut rows) = (random_stream(seed, 0), Vec::new());
        let (mut command, mut rate, mut yaw) = (0.0, 0.0, 0.0_f64);
        for _ in 0..3_000 {
            yaw += 0.05 * rate;
            rate += 0.2 * (command - rate) + random.random_range(-0.035..0.035);
            if random.random_bool(0.03) {
                command = random.random_range(-0.7..1.3);
            }
            let mut read = |value: f64| value + random.random_range(-0.0017..0.0017);
            rows.push([command, rate, read((yaw / 2.0).sin()), read((yaw / 2.0).cos())]);
        }
        let column = |(at, name): (usize, _)| {
            (name, Vec::from_iter(rows.iter().map(|row: &[f64; 4]| row[at])))
        };
        let columns = ["command", "rate", "qz", "qw"].into_iter().enumerate().map(column);
        let model =
            FPcmci::new().max_lag(1).fit(&TimeSeries::from_columns(columns).unwrap()).unwrap();
        assert!(["qz", "qw"].iter().all(|it| model.link("command", 1, it).is_none()), "{seed}");
    }
}

use causalkin_core::{NoticeKind, TimeSeries};
use causalkin_logs::{Channels, Resampler};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::{MILLISECOND, assert_close, lengths, rng, said};

/// Channels whose values are their own times in milliseconds.
fn clocks(channels: &[(&str, Vec<i64>)]) -> Channels {
    let mut all = Channels::new();
    for (name, times) in channels {
        times.iter().for_each(|&time| all.push(name, time * MILLISECOND, time as f64));
    }
    all
}

fn every(period: usize, range: std::ops::Range<i64>) -> Vec<i64> {
    range.step_by(period).collect()
}

fn resampled(channels: &[(&str, Vec<i64>)]) -> TimeSeries {
    Resampler::new().resample(&clocks(channels)).unwrap()
}

#[test]
fn rows_hold_the_last_value_whatever_the_order_of_pushes() {
    let mut shuffled = every(30, 0..3000);
    shuffled.shuffle(&mut rng(1));
    let log = resampled(&[("fast", shuffled), ("slow", every(100, 0..3000))]);
    let latest: Vec<_> = (0..30).map(|row| f64::from(row * 100 / 30 * 30)).collect();
    assert_close(log.column("fast").unwrap(), &latest);
    assert_eq!(log.step_seconds(), Some(0.1));
}

#[test]
fn a_jittery_channel_gives_each_reading_one_row() {
    let mut rng = rng(2);
    let times: Vec<i64> = (0..150).map(|k| 100 * k + rng.random_range(-10..10)).collect();
    let log = resampled(&[("command", times.clone())]);
    let repeats = log.column("command").unwrap().windows(2).filter(|p| p[0] == p[1]).count();
    assert!(repeats <= 1 && log.rows().abs_diff(times.len()) <= 1, "{repeats} repeats");
}

#[test]
fn a_far_slower_channel_does_not_set_the_rate() {
    let span = 0..60_000;
    let battery = ("battery", every(1000, span.clone()));
    let log =
        resampled(&[("imu", every(10, span.clone())), ("odom", every(20, span)), battery.clone()]);
    assert_eq!(log.step_seconds(), Some(0.02));
    assert!(said(&log, NoticeKind::Resampled).contains("`battery` is held"));
    assert_eq!(resampled(&[("imu", every(10, 0..60_000)), battery]).step_seconds(), Some(0.01));
}

#[test]
fn a_silent_channel_goes_missing_and_a_silent_log_is_cut() {
    let paused = [every(100, 0..2000), every(100, 4000..6000)].concat();
    let channels = clocks(&[("steady", every(100, 0..6000)), ("paused", paused.clone())]);
    let missing = |resampler: Resampler| {
        let log = resampler.resample(&channels).unwrap();
        log.column("paused").unwrap().iter().filter(|value| value.is_nan()).count()
    };
    assert_eq!(missing(Resampler::new().max_age(0.25)), 18);
    assert_eq!(missing(Resampler::new().max_age(f64::INFINITY)), 0);
    assert!(
        said(&Resampler::new().resample(&channels).unwrap(), NoticeKind::Stale)
            .contains("`paused`")
    );
    assert_eq!(lengths(&resampled(&[("paused", paused)])), [20, 20]);
}

/// A command on the recorder's clock, and a sensor stamped by `clock` and delivered in bursts.
/// Returns the series and the most by which the sensor's value is older or newer than it should be.
fn with_sensor_clock(clock: impl Fn(i64) -> i64) -> (TimeSeries, f64) {
    let (mut rng, mut channels, mut arrival) = (rng(3), Channels::new(), 0);
    for now in every(10, 0..60_000) {
        let delay = if rng.random_bool(0.02) { 150 } else { rng.random_range(1..8) };
        arrival = i64::max(arrival + 1, (now + delay) * MILLISECOND);
        channels.push_stamped("sensor", clock(now * MILLISECOND), arrival, now as f64);
        if now % 100 == 0 {
            channels.push("command", now * MILLISECOND, now as f64);
        }
    }
    let log = Resampler::new().resample(&channels).unwrap();
    let pairs = log.column("command").unwrap().iter().zip(log.column("sensor").unwrap());
    let mut errors: Vec<_> = pairs.map(|(command, sensor)| (command - sensor).abs()).collect();
    errors.sort_by(f64::total_cmp);
    (log, errors[errors.len() * 99 / 100])
}

#[test]
fn offset_drift_and_jumps_of_a_clock_are_repaired() {
    const SECOND: i64 = 1000 * MILLISECOND;
    let faults: [fn(i64) -> i64; 5] = [
        |now| now + 780 * MILLISECOND,
        |now| now - 1000 * SECOND,
        |now| now + now / 50,
        |now| now + if now > 30 * SECOND { 5 * SECOND } else { 0 },
        |now| now - if now > 30 * SECOND { 5 * SECOND } else { 0 },
    ];
    for (index, clock) in faults.into_iter().enumerate() {
        let (log, error) = with_sensor_clock(clock);
        assert!(error <= 10.0, "fault {index} leaves {error} ms");
        assert!(said(&log, NoticeKind::ClockSkew).contains("`sensor`"), "fault {index}");
    }
}

#[test]
fn clocks_that_agree_are_left_alone() {
    let (log, error) = with_sensor_clock(|now| now);
    assert_eq!((error, said(&log, NoticeKind::ClockSkew)), (0.0, String::new()));
}

#[test]
fn simulated_time_is_kept_when_all_channels_share_it() {
    let mut channels = Channels::new();
    for now in every(50, 0..20_000) {
        for name in ["a", "b"] {
            channels.push_stamped(name, now * MILLISECOND, (1 << 60) + 3 * now * MILLISECOND, 1.0);
        }
    }
    assert_eq!(Resampler::new().resample(&channels).unwrap().step_seconds(), Some(0.05));
}

#[test]
fn extreme_times_cost_no_memory_and_impossible_requests_are_errors() {
    let mut channels = clocks(&[("x", every(100, 0..5000))]);
    let refusal =
        |resampler: Resampler, channels| resampler.resample(channels).unwrap_err().to_string();
    let ordinary = channels.clone();
    assert!(refusal(Resampler::new().rate(1e9), &ordinary).contains("limit"));
    assert!(refusal(Resampler::new().rate(f64::NAN), &ordinary).contains("rate"));
    channels.push("x", i64::MAX, 0.0);
    channels.push("x", i64::MIN, 0.0);
    assert_eq!(lengths(&Resampler::new().resample(&channels).unwrap()), [1, 50, 1]);
    let lone = clocks(&[("x", vec![5])]);
    assert!(refusal(Resampler::new(), &lone).contains("`x`"));
}

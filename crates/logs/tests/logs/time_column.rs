use causalkin_core::{Error, NoticeKind, TimeSeries};
use rand::RngExt;

use crate::{assert_close, lengths, rng, said};

fn timed(name: &str, stamps: impl IntoIterator<Item = f64>) -> TimeSeries {
    let stamps: Vec<f64> = stamps.into_iter().collect();
    let rows: Vec<f64> = (0..stamps.len()).map(|row| row as f64).collect();
    TimeSeries::from_columns([(name, stamps), ("row", rows)])
        .unwrap()
        .with_time_column(name)
        .unwrap()
}

#[test]
fn jitter_cuts_nothing_and_gets_no_notice() {
    let mut rng = rng(1);
    let around_a_grid: Vec<_> = (0..5000).map(|k| k as f64 + rng.random_range(-0.4..0.4)).collect();
    let mut now = 0.0;
    let uneven_sleeps = (0..5000).map(|_| {
        now += rng.random_range(0.4..1.6);
        now
    });
    for log in [timed("t", around_a_grid), timed("t", uneven_sleeps)] {
        assert_eq!((lengths(&log), log.notices().len()), (vec![5000], 0));
        assert!((log.step_seconds().unwrap() - 1.0).abs() < 0.02);
    }
}

#[test]
fn each_lost_row_cuts_even_under_jitter() {
    let mut rng = rng(2);
    let kept: Vec<i32> = (0..3000).filter(|_| rng.random_bool(0.8)).collect();
    let log = timed("t", kept.iter().map(|&k| 0.1 * f64::from(k) + rng.random_range(-0.01..0.01)));
    let runs: Vec<_> = kept.chunk_by(|a, b| a + 1 == *b).map(<[_]>::len).collect();
    assert_eq!(lengths(&log), runs);
    assert_eq!(log.notices()[0].variables, ["t"]);
}

#[test]
fn a_stalled_logger_that_catches_up_lost_nothing() {
    let log = timed("t", (0..200).map(|k| f64::from(if (50..70).contains(&k) { 70 } else { k })));
    assert_eq!(lengths(&log), [200]);
}

#[test]
fn backlogs_with_jitter_keep_the_step_and_cut_only_where_rows_were_lost() {
    for (lost, episodes) in [(0, 1), (8, 25)] {
        let mut rng = rng(5);
        let stamp = |row: u32| {
            // The logger stalls from row 40 to row 65 of every 125.
            let (due, resumes) = (f64::from(row), f64::from(row / 125 * 125 + 65));
            let written = resumes - 0.02 * (resumes - due);
            if (40..65).contains(&(row % 125)) {
                written
            } else {
                due + rng.random_range(-0.1..0.1)
            }
        };
        let kept = (0..3_000).filter(|row| !(40..40 + lost).contains(&(row % 125)));
        let log = timed("t", kept.map(stamp));
        assert_eq!(lengths(&log).len(), episodes);
        assert!((log.step_seconds().unwrap() - 1.0).abs() < 0.01, "{:?}", log.step_seconds());
    }
}

#[test]
fn a_clock_whose_tick_is_nearly_a_step_cuts_only_at_a_pause() {
    for (step, tick) in [(0.02, 1.0 / 64.0), (1.0 / 60.0, 1.0 / 64.0), (1.0 / 75.0, 0.01)] {
        let rows = (0..3_000).filter(|row| !(1_000..1_010).contains(row));
        let log = timed("t", rows.map(|row| (0.3 + f64::from(row) * step / tick).floor() * tick));
        assert_eq!(lengths(&log), [1_000, 1_990], "{step}");
        assert!((log.step_seconds().unwrap() / step - 1.0).abs() < 0.002, "{step}");
        assert!(said(&log, NoticeKind::Timing).contains("coarse clock"));
    }
}

#[test]
fn a_stretch_at_half_the_rate_is_no_coarse_clock() {
    let rows = (0..3_000).filter(|row| *row < 2_000 || row % 2 == 0);
    let log = timed("t", rows.map(|row| 0.01 * f64::from(row)));
    assert_eq!(lengths(&log), [vec![2_001], vec![1; 499]].concat());
}

#[test]
fn a_restart_cuts_but_a_declared_one_gets_no_notice() {
    let stamps: Vec<f64> = (0..30).map(|k| f64::from(k % 10)).collect();
    assert!(said(&timed("t", stamps.clone()), NoticeKind::TimeGap).contains("2 restarts"));
    let log = TimeSeries::from_columns([("t", stamps.clone()), ("x", stamps)]).unwrap();
    let log = log.with_episodes([10; 3]).unwrap().with_time_column("t").unwrap();
    assert_eq!((lengths(&log), log.notices().len()), (vec![10; 3], 0));
}

#[test]
fn newest_first_is_reversed() {
    let log = timed("t", [9.0, 8.0, 3.0, 2.0, 1.0]);
    assert_close(log.column("row").unwrap(), &[4.0, 3.0, 2.0, 1.0, 0.0]);
    assert_eq!(lengths(&log), [3, 2]);
}

#[test]
fn missing_and_coarse_stamps_keep_their_rows() {
    assert_eq!(lengths(&timed("t", [f64::NAN, 1.0, 2.0, f64::NAN, 4.0, 5.0])), [6]);
    let coarse = timed("t", (0..=1000).map(|k| f64::from(k / 10)));
    assert_eq!((lengths(&coarse), coarse.step_seconds()), (vec![1001], Some(0.1)));
    assert!(said(&coarse, NoticeKind::Timing).contains("repeats"));
}

#[test]
fn the_unit_comes_from_the_name_or_the_size() {
    for (name, start, tick) in
        [("t", 1.7e9, 1.0), ("t", 1.7e12, 1e3), ("t", 1.7e18, 1e9), ("Time [ms]", 0.0, 1e3)]
    {
        let log = timed(name, (0..50).map(|k| start + 0.5 * tick * f64::from(k)));
        assert!((log.step_seconds().unwrap() - 0.5).abs() < 1e-6, "{name} from {start}");
    }
}

#[test]
fn a_clock_that_stands_still_and_a_bad_step_are_errors() {
    let log = TimeSeries::from_columns([("t", [1.0; 3]), ("x", [2.0; 3])]).unwrap();
    assert!(matches!(log.clone().with_time_column("t"), Err(Error::StillClock { .. })));
    assert!(matches!(log.with_step_seconds(0.0), Err(Error::InvalidSetting { .. })));
}

/// Rows of a 100 Hz signal that are stamped when the last row of their burst arrives.
fn bursts(sizes: impl IntoIterator<Item = u32>) -> Vec<f64> {
    let mut now = 0.0;
    let burst = |size| {
        now += 0.01 * f64::from(size);
        (0..size).map(move |row| now + 1e-4 * f64::from(row))
    };
    sizes.into_iter().flat_map(burst).collect()
}

#[test]
fn bursts_at_a_steady_pace_are_no_gaps() {
    let mut rng = rng(3);
    let uneven = bursts((0..500).map(|_| rng.random_range(2..9)));
    for stamps in [bursts([3; 500]), bursts([4; 500]), bursts([32; 50]), uneven] {
        let log = timed("t", stamps);
        assert_eq!(lengths(&log).len(), 1);
        assert!((log.step_seconds().unwrap() - 0.01).abs() < 1e-5, "{:?}", log.step_seconds());
        assert!(said(&log, NoticeKind::Timing).contains("bursts"));
    }
}

#[test]
fn a_lost_burst_cuts_and_so_do_pauses_between_recordings() {
    let mut stamps = bursts([4; 100]);
    stamps.drain(200..204);
    assert_eq!(lengths(&timed("t", stamps)), [200, 196]);
    let on_a_timer = (0..2000).map(|k| f64::from(k / 100 * 10) + 0.01 * f64::from(k % 100));
    assert_eq!(lengths(&timed("t", on_a_timer)), [100; 20]);
    let now_and_then = (0..200).map(|k: i32| f64::from((k / 10).pow(2)) + 0.01 * f64::from(k % 10));
    assert_eq!(lengths(&timed("t", now_and_then)), [10; 20]);
}

#[test]
fn whole_stamps_of_an_unknown_unit_claim_no_seconds() {
    let tens = |name, start: f64| timed(name, (0..50).map(|k| start + f64::from(10 * k)));
    assert_eq!(tens("t", 0.0).step_seconds(), None);
    assert!(said(&tens("t", 0.0), NoticeKind::Timing).contains("`t_ms`"));
    for log in [tens("t_s", 0.0), tens("t", 1.7e9), tens("t", 0.5)] {
        assert_eq!((log.step_seconds(), log.notices().len()), (Some(10.0), 0));
    }
    let coarse = timed("t", (0..100).map(|k| f64::from(k / 10)));
    assert!(said(&coarse, NoticeKind::Timing).contains("seconds were assumed"));
}

#[test]
fn rows_that_were_written_twice_count_once() {
    let rows = (0..400).flat_map(|row| vec![f64::from(row); 1 + usize::from(row % 17 == 3)]);
    let columns =
        [("t", rows.clone().map(|row| row / 10.0).collect()), ("row", Vec::from_iter(rows))];
    let log = TimeSeries::from_columns(columns).unwrap().with_cuts([212]);
    let log = log.with_time_column("t").unwrap();
    assert!(log.column("row").unwrap().iter().copied().eq((0..400).map(f64::from)));
    assert_eq!(lengths(&log), [200, 200]);
    assert!(said(&log, NoticeKind::Timing).contains("24 rows repeat"));
}

#[test]
fn a_coarse_clock_keeps_the_rows_of_a_signal_at_rest() {
    let by_row = |every: i32| Vec::from_iter((0..3_000).map(|row| f64::from(row / every)));
    let log = TimeSeries::from_columns([("t_s", by_row(10)), ("gear", by_row(473))]).unwrap();
    assert_eq!(log.with_time_column("t_s").unwrap().rows(), 3_000);
}

#[test]
fn no_lag_is_read_in_a_faster_stretch() {
    for fast in [0.05, 0.02, 0.065] {
        let early = (0..400).map(|row| fast * f64::from(row));
        let log =
            timed("t", early.chain((0..1_000).map(|row| 400.0 * fast + 0.1 * f64::from(row))));
        assert_eq!(lengths(&log), [vec![1; 400], vec![1_000]].concat(), "{fast}");
        assert!((log.step_seconds().unwrap() - 0.1).abs() < 1e-9);
        assert!(said(&log, NoticeKind::TimeGap).contains("faster rate in 400 rows"));
    }
}

#[test]
fn minutes_hours_and_the_days_of_a_spreadsheet_are_units_too() {
    for (name, start, unit) in
        [("Time [min]", 0.0, 60.0), ("t_h", 2.0, 3_600.0), ("t", 45_321.5, 86_400.0)]
    {
        let log = timed(name, (0..100).map(|row| start + 0.1 * f64::from(row) / unit));
        assert!((log.step_seconds().unwrap() - 0.1).abs() < 1e-4, "{name}");
    }
    for (name, step) in
        [("t", 0.001), ("t", 0.000_1), ("seconds_of_day", 0.01), ("time_of_day", 0.1)]
    {
        let log = timed(name, (0..100).map(|row| 45_321.5 + step * f64::from(row)));
        assert!((log.step_seconds().unwrap() / step - 1.0).abs() < 1e-4, "{name}");
    }
}

#[cfg(feature = "csv")]
#[test]
fn spans_of_time_serve_as_stamps() {
    for stamps in [
        ["0 days 23:59:59.500000", "1 days 00:00:00", "1 days 00:00:00.500000"],
        ["58:59.5", "59:00.0", "59:00.5"],
    ] {
        let text = format!("t,a\n{},1\n{},2\n{},3\n", stamps[0], stamps[1], stamps[2]);
        let log = causalkin_logs::LogReader::new().time("t").read_csv(text.as_bytes()).unwrap();
        assert_eq!((log.step_seconds(), lengths(&log)), (Some(0.5), vec![3]));
    }
}

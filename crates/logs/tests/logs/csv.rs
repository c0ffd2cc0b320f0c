use std::fmt::Write;
use std::io::Read;
use std::time::Duration;

use causalkin_core::{CancelFlag, Error, NoticeKind, TimeSeries};
use causalkin_logs::{LogReader, Problem, ReadError};
use rand::RngExt;

use crate::{assert_close, lengths, rng, said};

const NAN: f64 = f64::NAN;
const CLEAN: &str = "speed,load\n0.5,1200.25\n-1.25,30\n2,-0.125\n";

fn read(text: &str) -> TimeSeries {
    read_with(LogReader::new(), text)
}

fn read_with(reader: LogReader, text: &str) -> TimeSeries {
    reader.read_csv(text.as_bytes()).unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

fn refusal(reader: LogReader, text: &str) -> String {
    reader.read_csv(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn a_plain_file_comes_back_exactly() {
    let log = read("t,a,b,c\n0,NaN,,1\n1,inf,0.1,1\n,,,\n3,-inf,1e-300,1\n");
    assert_eq!(log.names(), ["t", "a", "b", "c"]);
    assert_close(log.column("a").unwrap(), &[NAN, f64::INFINITY, NAN, f64::NEG_INFINITY]);
    assert_eq!(log.column("b").unwrap()[3], 1e-300);
    assert_eq!((log.notices().len(), log.step_seconds()), (0, None));
}

#[test]
fn every_way_of_saving_gives_the_clean_values() {
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        format!("# {}", CLEAN.replace(',', " ")),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " "),
        CLEAN.replace(',', "  ,  "),
        CLEAN.replace("1200.25", "\"1,200.25\""),
        CLEAN.replace('-', "−"),
        CLEAN.replace("load\n", "load\nm/s,N\n"),
        CLEAN.replace("30\n", "30\n# paused\n"),
        CLEAN.replace("load\n", "load\n-,\n").replace("-1.25", "(1.25)"),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        format!("# {CLEAN}"),
        format!("Test drive\n\n{CLEAN},\n"),
        format!("Test drive,\nRun,7\n,\n{CLEAN}Total,1230.125\n"),
        format!("sep=;\n{european}"),
        european.replace("1200", "1.200"),
        european.replace(';', "\t"),
        "\"speed\",\"load\"\n\"0,5\",\"1200,25\"\n\"-1,25\",\"30\"\n\"2\",\"-0,125\"\n".into(),
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let text = String::from_utf8_lossy(&bytes);
        let log = LogReader::new().read_csv(&bytes[..]).unwrap_or_else(|e| panic!("{text:?}: {e}"));
        assert_eq!(log.names(), ["speed", "load"], "{text:?}");
        assert!(log.columns().eq(read(CLEAN).columns()), "{text:?} gave {log:?}");
    }
}

#[test]
fn headers_may_be_absent_numeric_or_repeated() {
    assert_eq!(read("1.5,2\n3,4\n").names(), ["column_1", "column_2"]);
    assert_eq!(read(",0,1\n0,2.5,3\n1,4,5\n").names(), ["column_1", "0", "1"]);
    assert_eq!(read("t,400,410\n0,2,3\n1,4,5\n").names(), ["t", "400", "410"]);
    assert_eq!(read("x,x\n1,2\n").names(), ["x", "x_column_2"]);
    let joined = read(&CLEAN.repeat(2));
    assert_eq!((lengths(&joined), joined.notices().len()), (vec![3, 3], 1));
}

#[test]
fn text_is_left_out_or_missing_with_a_notice() {
    let log = read("mode,armed,v\nidle,True,1\n\"go,\nfast\",false,ERR\ngo,TRUE,3\n");
    assert_eq!(read("colour,v\n#ff0000,1\n#note\n#aa0000,2\n").column("v").unwrap(), [1.0, 2.0]);
    assert_close(log.column("armed").unwrap(), &[1.0, 0.0, 1.0]);
    assert_close(log.column("v").unwrap(), &[1.0, NAN, 3.0]);
    assert!(said(&log, NoticeKind::LeftOut).contains("`mode`"));
    assert!(said(&log, NoticeKind::Damaged).contains("`ERR` on line 3"));
}

#[test]
fn empty_last_columns_suggest_a_shifted_header() {
    let log = read("x,r_{,heta},v\n1,2,3,\n4,5,6,\n");
    assert_eq!(log.notices()[0].variables, ["v"]);
    assert!(said(&log, NoticeKind::Header).contains("shifted"));
    assert_eq!(read_with(LogReader::new().columns(["a"]), "a,b\n1,\n2,\n").notices().len(), 1);
}

#[test]
fn time_and_episode_need_not_be_among_the_columns() {
    let text = "who,t,a,b\nann,0,1,5\n,1,2,6\nbob,0,3,7\nbob,1,4,8\n";
    let log = read_with(LogReader::new().columns(["b", "a"]).time("t").episode("who"), text);
    assert_eq!(log.names(), ["b", "a"]);
    assert_eq!((lengths(&log), log.notices().len()), (vec![2, 2], 0));
}

#[test]
fn times_may_be_dates_in_many_spellings() {
    let day = 86_400.0;
    for (first, second, step) in [
        ("2024-02-28", "2024-02-29", day),
        ("2024-03-31T01:59:59+01:00", "2024-03-31T03:00:00+02:00", 1.0),
        ("2024-03-05 10:00:00.25", "2024-03-05 10:00:00.75", 0.5),
        ("31.01.2024", "01.02.2024", day),
        ("1/31/24", "2/1/24", day),
        ("31/01/2024 23:59", "01/02/2024 00:00", 60.0),
        ("3/5/2024 11:59:59 AM", "3/5/2024 12:00:00 PM", 1.0),
        ("10:00:00", "10:00:02", 2.0),
    ] {
        let text = format!("when,x\n{first},1\n{second},2\n");
        assert_eq!(read(&text).step_seconds(), Some(step), "{first}");
        assert_eq!(read_with(LogReader::new().ignore_time(true), &text).step_seconds(), None);
    }
}

#[test]
fn ros_exports_need_no_options() {
    let echo = read("%time,field.x\n1486559106000000000,1\n1486559106500000000,2\n");
    assert!((echo.step_seconds().unwrap() - 0.5).abs() < 1e-6);
    let mut juggler = String::from("__time,/a/x,/b/y\n");
    for tick in 0..20 {
        writeln!(juggler, "{tick}.0,{tick},\n{tick}.5,,{tick}").unwrap();
    }
    let log = read(&juggler);
    assert_eq!(log.step_seconds(), Some(1.0));
    assert_close(&log.column("/a/x").unwrap()[..3], &[0.0, 1.0, 2.0]);
    assert!(log.columns().flatten().all(|value| value.is_finite()));
}

#[test]
fn a_rate_resamples_each_episode_by_itself() {
    let text = "run,t,x\n1,0,0\n1,1,1\n1,2,2\n1,3,3\n2,0,10\n2,1,11\n2,2,12\n";
    for reader in [LogReader::new().episode("run"), LogReader::new()] {
        let log = read_with(reader.columns(["x"]).time("t").rate(0.5), text);
        assert_close(log.column("x").unwrap(), &[0.0, 2.0, 3.0, 10.0, 12.0]);
        assert_eq!(lengths(&log), [3, 2]);
    }
}

#[test]
fn errors_name_the_place_and_the_cause() {
    let all = LogReader::new;
    for (reader, text, expected) in [
        (all(), "a,b\n1,2\n\n3\n", "line 4: the row has 1 fields but the header has 2"),
        (all(), "a,b\r\n1,2\r\n3,4,5\r\n", "line 3: the row has 3 fields"),
        (all(), "a,b\n1,2\n3,\"4\n5,6\n", "line 3: a quotation mark"),
        (all(), "a\tb\n1,234\t2\n", "line 2: `1,234` in column `a` is ambiguous"),
        (all(), "d,x\n01/02/2024,1\n01/03/2024,2\n", "line 2: `01/02/2024` in column `d`"),
        (all().time("t"), "t,x\n1,1\nsoon,2\n3,3\n", "line 3: column `t` holds `soon`"),
        (all().columns(["m"]), "m,x\n3 kg,1\n", "line 2: column `m` holds `3 kg`"),
        (all().columns(["sped"]), CLEAN, "there are `speed`, `load`"),
        (all().rate(5.0), CLEAN, "time column"),
        (all(), "", "no rows"),
        (all(), "a,b\n", "no rows"),
        (all(), "a,b\nx,y\n", "no column holds numbers"),
        (all(), "a\0,\0b\0", "not a text file"),
        (all(), &"x".repeat(21 << 20), "line 1: the limit"),
        (all(), &",".repeat(100_001), "limit of 100000 columns"),
        (all(), &format!("a,b\n1,2\n3,\"{}", "4\n".repeat(11 << 20)), "line 3: the limit"),
    ] {
        let message = refusal(reader, text);
        assert!(message.contains(expected), "{message:?} lacks {expected:?}");
    }
    let decided = read_with(all().decimal_comma(false), "a\tb\n1,234\t2\n");
    assert_eq!(decided.column("a").unwrap(), [1234.0]);
}

#[test]
fn an_error_carries_its_file_and_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "a,b\n1,2\n3\n").unwrap();
    let error = LogReader::new().read(&file).unwrap_err();
    let error = ReadError::of(&error).unwrap();
    assert_eq!((error.path.as_deref(), error.line), (Some(file.path()), Some(3)));
    assert!(matches!(error.problem, Problem::FieldCount { found: 1, expected: 2 }));
}

#[test]
fn a_file_of_several_batches_keeps_every_value_and_its_line_numbers() {
    let mut rng = rng(1);
    let values: Vec<f64> = (0..300_000).map(|_| rng.random()).collect();
    for (note, lines) in [("plain note", 1), ("\"two\r\nlines\"", 2)] {
        let mut text = String::from("note,x\r\n");
        values.iter().for_each(|value| write!(text, "{note},{value}\r\n").unwrap());
        for threads in [1, 3] {
            let log = LogReader::new().threads(threads).read_csv(text.as_bytes()).unwrap();
            assert!(log.column("x").unwrap() == values);
        }
        let place = format!("line {}:", 2 + lines * values.len());
        assert!(refusal(LogReader::new(), &(text + "1\n")).starts_with(&place));
    }
}

#[test]
fn a_column_may_change_its_notation_from_row_to_row() {
    let mut rng = rng(2);
    for (separator, line_end) in [(",", "\n"), (", ", "\r\n"), ("\t", "\r"), ("   ", "\n")] {
        let mut cell = || {
            let value = rng.random_range(-1.0..1.0) * 10_f64.powi(rng.random_range(-9..9));
            match rng.random_range(0..6) {
                0 => (format!("\"{value}\""), value),
                1 => (format!("{value}e+00"), value),
                2 => (format!("{value:e}"), value),
                3 => ("True".into(), 1.0),
                _ => (value.to_string(), value),
            }
        };
        let (cells, values): (Vec<_>, Vec<_>) = (0..7 * 4000).map(|_| cell()).unzip();
        let rows: Vec<_> = cells.chunks(7).map(|row| row.join(separator)).collect();
        let header = ["a", "b", "c", "d", "e", "f", "g"].join(separator);
        let log = read(&format!("{header}{line_end}{}", rows.join(line_end)));
        assert_eq!(log.names().len(), 7);
        for (index, column) in log.columns().enumerate() {
            assert!(column.iter().eq(values[index..].iter().step_by(7)), "{separator:?}");
        }
    }
}

/// A 100 Hz log whose column `slow` has a value only in the rows that `is_filled` picks.
fn with_slow_column(mut is_filled: impl FnMut(u32) -> bool) -> TimeSeries {
    let mut text = String::from("t,a,slow,c\n");
    for row in 0..2000 {
        let slow = if is_filled(row) { row.to_string() } else { String::new() };
        writeln!(text, "{},{row},{slow},{row}", f64::from(row) / 100.0).unwrap();
    }
    read_with(LogReader::new().time("t"), &text)
}

#[test]
fn a_regularly_slower_column_is_put_onto_one_clock() {
    for (readings, rows) in [(1, 2), (3, 10), (1, 5), (1, 50)] {
        let log = with_slow_column(|row| row * readings % rows < readings);
        assert!(log.columns().flatten().all(|value| value.is_finite()), "{readings} in {rows}");
        assert!(said(&log, NoticeKind::Resampled).contains("`slow`"), "{readings} in {rows}");
    }
    assert_eq!(with_slow_column(|row| row % 5 == 0).step_seconds(), Some(0.01));
    assert_eq!(with_slow_column(|row| row % 50 == 0).step_seconds(), Some(0.01));
    let mut rng = rng(4);
    for share in [0.05, 0.2, 0.35, 0.5, 0.9] {
        let log = with_slow_column(|_| rng.random_bool(share));
        assert_eq!((log.rows(), said(&log, NoticeKind::Resampled)), (2000, String::new()));
    }
}

#[test]
fn slower_columns_set_the_rate_if_they_are_most_of_those_that_vary() {
    for (varies, step) in [(1, 0.05), (0, 0.01)] {
        let mut text = String::from("t,fast,a,b\n");
        for row in 0..2000 {
            let slow = if row % 5 == 0 { (varies * row).to_string() } else { String::new() };
            writeln!(text, "{},{row},{slow},{slow}", f64::from(row) / 100.0).unwrap();
        }
        assert_eq!(read_with(LogReader::new().time("t"), &text).step_seconds(), Some(step));
    }
}

#[test]
fn resampling_claims_seconds_for_whole_stamps_only_when_asked_in_seconds() {
    let mut text = String::from("t,a,b\n");
    (0..40).for_each(|k| writeln!(text, "{},{k},\n{},,{k}", 10 * k, 10 * k + 5).unwrap());
    let log = read_with(LogReader::new().time("t"), &text);
    assert_eq!(log.step_seconds(), None);
    assert!(said(&log, NoticeKind::Resampled).contains("every 10 ticks"));
    let log = read_with(LogReader::new().time("t").rate(0.1), &text);
    assert!(said(&log, NoticeKind::Timing).contains("seconds were assumed"));
}

#[test]
fn a_setting_that_spoils_the_log_is_blamed() {
    let mut text = String::from("t,robot,x\n");
    (0..200).for_each(|k| writeln!(text, "{},{},{k}", f64::from(k / 2) / 100.0, k % 2).unwrap());
    let all = LogReader::new;
    for (reader, expected) in [
        (all().time("t").episode("robot"), "episode column `robot` changes on nearly every row"),
        (all().episode("x"), "episode column `x` changes on nearly every row"),
        (all().time("t").rate(0.01), "`rate` is 0.01 but must be higher"),
        (all().columns(["t"]).time("t"), "`t` is the time column, and no other"),
        (all().columns(["robot"]).episode("robot"), "`robot` is the episode column, and no other"),
        (all().max_age(1.0), "`max_age` is 1.0 but must be left out, unless a time column"),
    ] {
        let message = refusal(reader, &text);
        assert!(message.contains(expected), "{message:?} lacks {expected:?}");
    }
    let unused = read_with(all().time("t").max_age(1.0), &text);
    assert!(said(&unused, NoticeKind::Timing).contains("`max_age` had no effect"));
    assert!(matches!(read(&text).with_episode_column("x"), Err(Error::RestlessEpisode { .. })));
}

#[test]
fn quoting_every_cell_changes_nothing() {
    let cell = |row: usize, column: usize| match (row % 50, column) {
        (7, 1) => String::new(),
        (9, 2) => "1e-3".into(),
        (_, 3) => ["idle", "run 2"][row % 2].into(),
        _ => format!("{:.*}", 1 + row % 17, ((row * row + column) as f64).sin()),
    };
    let table = |quote: &str, line_end: &str| {
        let line =
            |row| [0, 1, 2, 3].map(|at| format!("{quote}{}{quote}", cell(row, at))).join(",");
        let text = (0..400).fold("a,b,c,mode".to_owned(), |text, row| text + line_end + &line(row));
        let table = LogReader::new().read_csv_table(text.as_bytes()).unwrap();
        format!("{:?}", (table.columns().collect::<Vec<_>>(), table.labels("mode")))
    };
    assert_eq!(table("\"", "\n"), table("", "\n"));
    assert_eq!(table("\"", "\r\n"), table("", "\n"));
}

#[test]
fn reading_stops_as_a_fit_does() {
    /// Raises its flag once reading is under way.
    struct Interrupted(CancelFlag, &'static [u8]);

    impl Read for Interrupted {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.0.cancel();
            self.1.read(buffer)
        }
    }

    let flag = CancelFlag::new();
    let cancelled =
        LogReader::new().cancel_flag(&flag).read_csv(Interrupted(flag, CLEAN.as_bytes()));
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    let late = LogReader::new().deadline(Duration::ZERO).read_csv(CLEAN.as_bytes());
    assert!(matches!(late, Err(Error::DeadlineExceeded { .. })));
}

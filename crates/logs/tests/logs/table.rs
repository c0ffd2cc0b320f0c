//! CSV files as tables, and columns of text.

use causalkin_core::{NoticeKind, Table};
use causalkin_logs::{LogReader, Subsampler};

use crate::{assert_close, said};

const NAN: f64 = f64::NAN;

fn read(text: &str) -> Table {
    LogReader::new().read_csv_table(text.as_bytes()).unwrap()
}

fn rows(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    std::iter::once(header.into()).chain((0..count).map(row)).collect::<Vec<_>>().join("\n")
}

#[test]
fn case_and_padding_make_no_new_label() {
    let table = read("grip,x\nsoft,1\n Soft ,2\n\"HARD \",3\nsoft,4\nNA,5\nnone,6\n,7\n3,8\n");
    assert_eq!(table.labels("grip"), ["3", "HARD", "none", "soft"]);
    assert_close(table.column("grip").unwrap(), &[3.0, 3.0, 1.0, 3.0, NAN, 2.0, NAN, 0.0]);
}

#[test]
fn truth_values_are_numbers_unless_there_is_a_third_answer() {
    let table = read("a,b,c\nYes,yes,1\nno,no,2\nTRUE,maybe,3\nfalse,yes,4\nno,no,5\n");
    assert!(!table.is_categorical("a"));
    assert_eq!(table.column("a").unwrap(), [1.0, 0.0, 1.0, 0.0, 0.0]);
    assert_eq!(table.labels("b"), ["maybe", "no", "yes"]);
}

#[test]
fn every_row_stays_in_its_place() {
    let text = "day,x\n2024-01-09,1\n2024-01-08,2\n,\n2024-01-02,3\n2024-01-01,4\n,\n";
    let table = read(text);
    assert_eq!(table.names(), ["x"]);
    assert_close(table.column("x").unwrap(), &[1.0, 2.0, NAN, 3.0, 4.0]);
    assert!(LogReader::new().time("day").read_csv_table(text.as_bytes()).is_err());
}

#[test]
fn ids_and_measurements_with_units_are_left_out_unless_named() {
    let row = |row| format!("r{row},{}.5 kg,{},{row}", row % 30, ["a", "b"][row % 2]);
    let text = rows("id,mass,arm,x", 200, row);
    let table = read(&text);
    assert_eq!(table.names(), ["arm", "x"]);
    assert!(said(table.as_series(), NoticeKind::LeftOut).contains("`id`, `mass`"));
    let named = LogReader::new().columns(["id", "x"]).read_csv_table(text.as_bytes()).unwrap();
    assert_eq!(named.labels("id").len(), 200);
}

#[test]
fn a_few_dates_that_recur_are_labels_and_many_are_left_out() {
    for days in [3, 25] {
        let row = |row: usize| {
            let (day, kind) = (1 + row % days, row % 2);
            format!("2024-01-{day:02},{day}/1/24,1.2.1{kind},1{kind}:30,{row}")
        };
        let text = rows("day,short,version,shift,x", 200, row);
        let table = read(&text);
        if days == 3 {
            assert_eq!([table.labels("day").len(), table.labels("short").len()], [3, 3]);
        } else {
            assert_eq!(table.names(), ["version", "shift", "x"]);
            assert!(said(table.as_series(), NoticeKind::LeftOut).contains("`day`, `short`"));
        }
        let named = LogReader::new().columns(["day", "x"]).read_csv_table(text.as_bytes()).unwrap();
        assert_eq!(named.labels("day").len(), days);
    }
}

#[test]
fn a_file_of_labels_alone_keeps_its_first_and_last_rows() {
    for separator in [",", ";", "\t"] {
        let row = |row: usize| {
            [["average", "bay 1", "-"][row % 3], ["-", "low", "high", "low"][row % 4]]
                .join(separator)
        };
        let table = read(&rows(&["place", "load"].join(separator), 100, row));
        assert_eq!((table.names().len(), table.rows()), (2, 100), "{separator:?}");
        assert_eq!(table.labels("place"), ["average", "bay 1"]);
    }
}

#[test]
fn labels_keep_their_rows_across_pieces_and_repeated_headers() {
    let row = |row: usize| match row {
        50_000 => "mode,x".into(),
        _ => format!("{},{}", ["off", "on", "standby"][row % 3], row % 3),
    };
    let table = read(&rows("mode,x", 100_000, row));
    assert_eq!(table.rows(), 99_999);
    assert_eq!(table.column("mode").unwrap(), table.column("x").unwrap());
}

#[test]
fn a_series_keeps_a_text_column_that_is_named() {
    let row = |row: usize| format!("{row},{},1", ["walk", "trot", "walk"][row % 3]);
    let text = rows("t,gait,x", 30, row);
    assert_eq!(LogReader::new().read_csv(text.as_bytes()).unwrap().names(), ["t", "x"]);
    let log = LogReader::new().time("t").columns(["gait", "x"]).read_csv(text.as_bytes()).unwrap();
    assert_eq!(log.labels("gait"), ["trot", "walk"]);
    let thin = Subsampler::every(3).subsample(&log).unwrap();
    assert_eq!((thin.labels("gait").len(), thin.column("gait").unwrap()), (2, &[1.0; 10][..]));
}

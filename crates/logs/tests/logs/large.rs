//! A large file gets its room in advance. It must read as a stream does, whose size is unknown.

use std::fmt::Write;
use std::ops::Range;

use causalkin_logs::LogReader;

use crate::lengths;

const HEADER: &str = "t,x,note,y\n";

fn rows(range: Range<u32>, note: &str) -> String {
    range.fold(String::new(), |mut text, row| {
        writeln!(text, "{row},{}.5,{note},-{}", row % 1000, row % 7).unwrap();
        text
    })
}

#[test]
fn a_file_reads_as_a_stream_however_wrong_the_estimate_of_its_rows() {
    let long = "a note that is long enough to fill some megabytes";
    let with_commas = format!("\"{}\"", long.replace(' ', ","));
    let steady = rows(0..140_000, long);
    let texts = [
        format!("{steady},,,\n{HEADER}{},,,\nTotal,1,,1\n", rows(0..10, long)),
        format!("{steady}140000,0.5,a no"),
        rows(0..70_000, &with_commas) + &rows(70_000..140_000, long),
        rows(0..70_000, long) + &rows(70_000..140_000, &with_commas),
        steady.lines().rev().flat_map(|line| [line, "\r\n"]).collect(),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    for (case, text) in texts.map(|rows| HEADER.to_owned() + &rows).iter().enumerate() {
        std::fs::write(&file, text).unwrap();
        let reader = LogReader::new().time("t");
        let (found, expected) =
            (reader.read(&file).unwrap(), reader.read_csv(text.as_bytes()).unwrap());
        assert!(text.len() > 6 << 20 && found.rows() >= 140_000, "case {case}");
        assert!(found.columns().eq(expected.columns()), "case {case}");
        assert_eq!((lengths(&found), found.notices()), (lengths(&expected), expected.notices()));
        assert_eq!(found.column("x").unwrap()[139_999], 999.5);
    }
}

//! Seeded truncation and corruption: every outcome is an error or a series of bounded size.

use causalkin_core::NoticeKind;
use causalkin_logs::{Channels, LogReader, Resampler};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use crate::bag_writer::{PACKINGS, Packing, drive, read, write};
use crate::{rng, said};

fn damaged(bytes: &[u8], alphabet: &[u8], rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let start = rng.random_range(0..bytes.len());
        let end = bytes.len().min(start + rng.random_range(1..9));
        match rng.random_range(0..8) {
            0 => bytes.truncate(start + 1),
            1 => drop(bytes.drain(start + 1..end)),
            2 | 3 => bytes[start..end].fill(alphabet[rng.random_range(0..alphabet.len())]),
            4 | 5 => bytes[start] = alphabet[rng.random_range(0..alphabet.len())],
            _ => bytes[start] ^= 1 << rng.random_range(0..8),
        }
    }
    bytes
}

#[test]
fn damaged_csv_is_refused_or_read_within_its_size() {
    let rows = |row: fn(u32) -> String| (0..28).map(row).collect::<String>();
    let texts = [
        format!("Title\nday;x;note\n{}", rows(|k| format!("{}/01/2024;{k},5;\"a;b\"\r\n", k + 1))),
        format!("__time,/a,/b\n{}", rows(|k| format!("{k}.0,{k},\n{k}.5,,True\n"))),
        format!("t\tx\n{}", rows(|k| format!("2024-01-01T00:00:{k:02}Z\t-1e{k}\n"))),
    ];
    let (mut rng, mut refused) = (rng(1), 0);
    for text in texts.iter().cycle().take(6000) {
        let bytes = damaged(text.as_bytes(), b",;\t\n\r\" #.-e9:\0\xff", &mut rng);
        match LogReader::new().read_csv(bytes.as_slice()) {
            Ok(log) => assert!(log.rows() <= bytes.len()),
            Err(_) => refused += 1,
        }
    }
    assert!((1000..5000).contains(&refused), "{refused} were refused");
}

#[test]
fn joined_files_start_episodes_unless_their_columns_differ_in_order() {
    let joined = |header: &str| {
        let text = format!("run,a,b\nx,1,2\nx,3,4\n{header}\ny,5,6\ny,7,8\n");
        LogReader::new().read_csv(text.as_bytes())
    };
    for header in ["run,a,b", "\u{feff}run,a,b", "\u{feff}\"run\",a,b", "Run,A,B"] {
        let log = joined(header).unwrap();
        assert_eq!(log.episodes().collect::<Vec<_>>(), [0..2, 2..4], "{header}");
    }
    for header in ["run,b,a", "a,run,b"] {
        let message = joined(header).unwrap_err().to_string();
        assert!(message.contains("line 4") && message.contains("place of `a`"), "{message}");
    }
}

#[test]
fn a_joined_header_is_compared_behind_a_comment_mark_and_above_gaps() {
    let read = |text: &str| LogReader::new().read_csv(text.as_bytes());
    for separator in [",", " "] {
        let joined = |header: &str| {
            read(&format!("# x,y\n1,2\n3,4\n# {header}\n5,6\n7,8\n").replace(',', separator))
        };
        assert_eq!(joined("x,y").unwrap().episodes().count(), 2);
        assert_eq!(joined("x,drifts").unwrap().episodes().count(), 1);
        assert!(joined("y,x").unwrap_err().to_string().contains("place of `x`"));
    }
    for text in ["t,a,b\n0,,\n1,2,3\n2,3,4\nt,b,a\n3,4,5\n", "v,V\n1,2\n3,4\nV,v\n5,6\n"] {
        assert!(read(text).unwrap_err().to_string().contains("header returns"), "{text}");
    }
}

#[test]
fn a_cut_line_is_seen_wherever_a_batch_of_the_file_ends() {
    let row = format!("{},2.500\n", "1".repeat(57));
    let in_first_batch = (4 << 20) / row.len();
    for rows in [in_first_batch - 1, in_first_batch, in_first_batch + 3] {
        let text = format!("a,b\n{}{}", row.repeat(rows), &row[..row.len() - 3]);
        let table = LogReader::new().read_csv(text.as_bytes()).unwrap();
        assert_eq!(table.rows(), rows);
    }
}

#[test]
fn a_line_that_is_cut_anywhere_is_left_out() {
    let rows: [fn(f64) -> String; 6] = [
        |x| format!("{x},{x:.2},{:.3}\n", x + 10.0),
        |x| format!("{x};{x:.2};{:.3}\r\n", x + 10.0).replace('.', ","),
        |x| format!("{x},{x},{x},\n"),
        |x| format!("{x},{x:.2},{:.4e}\n", x + 1.0),
        |x| format!("{x},\"a, b\",\"{}\"\n", x + 10.0),
        |x| format!("{x},{:?},{:?}\n", x + 3.0, (4.0 * x).floor() + 10.0),
    ];
    for row in rows {
        let header = if row(1.0).contains(';') { "t;a;b\r\n" } else { "t,a,b\n" };
        let above = (0..20).fold(header.to_owned(), |text, k| text + &row(f64::from(k) / 8.0));
        let (last, expected) = (row(2.625), LogReader::new().read_csv(above.as_bytes()).unwrap());
        for end in 1..last.trim_end().len() {
            for padding in ["", "\0\0\0"] {
                let text = format!("{above}{}{padding}", &last[..end]);
                let log = LogReader::new().read_csv(text.as_bytes()).unwrap();
                assert!(log.columns().eq(expected.columns()), "{:?}", &last[..end]);
                assert!(said(&log, NoticeKind::Damaged).contains("line 22 is cut short"));
            }
        }
        for end in last.trim_end().len()..last.len() {
            let log =
                LogReader::new().read_csv(format!("{above}{}", &last[..end]).as_bytes()).unwrap();
            assert_eq!((log.rows(), said(&log, NoticeKind::Damaged)), (21, String::new()));
        }
    }
}

#[test]
fn a_sound_file_needs_no_last_line_end() {
    let steady = format!("t,volts\n{}", "1,12.24\n".repeat(30));
    for (last, rows) in
        [("2,12.2", 31), ("2,0", 31), ("2,NA", 31), ("# end", 30), ("\"2\n\",1", 31)]
    {
        let log = LogReader::new().read_csv(format!("{steady}{last}").as_bytes()).unwrap();
        assert_eq!((log.rows(), said(&log, NoticeKind::Damaged)), (rows, String::new()), "{last}");
    }
    let stray_quote = LogReader::new().read_csv(format!("{steady}2,\"1\n3,1\n4,1").as_bytes());
    assert!(stray_quote.unwrap_err().to_string().contains("line 32: a quotation mark"));
}

#[test]
fn an_open_quotation_in_a_surplus_cell_is_an_error() {
    for text in ["a\tb\n1\tx\n2\ty\t\"z\n", "a,b\n1,2\n3,4\n5,6,\"7\n"] {
        let error = LogReader::new().read_csv_table(text.as_bytes()).unwrap_err();
        assert!(error.to_string().contains("never closed"), "{error}");
    }
}

#[test]
fn damaged_bags_are_refused_or_read_within_their_size() {
    let mut rng = rng(2);
    for packing in PACKINGS {
        let (intact, mut refused) = (write(&drive(0..20), packing), 0);
        for _ in 0..500 {
            match read(&LogReader::new(), &damaged(&intact, b"\0\x01\x06\x7f\xff", &mut rng)) {
                Ok(log) => assert!(log.rows() <= 400, "{packing:?}: {} rows", log.rows()),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 80, "{packing:?}: {refused} were refused");
    }
}

#[test]
fn a_flipped_bit_in_a_checked_chunk_is_an_error() {
    let mut bytes = write(&drive(0..20), Packing::Chunks);
    bytes[2000] ^= 1;
    assert!(read(&LogReader::new(), &bytes).unwrap_err().to_string().contains("checksum"));
}

#[test]
fn arbitrary_times_give_an_error_or_rows_in_proportion() {
    let mut rng = rng(3);
    for _ in 0..5000 {
        let mut channels = Channels::new();
        let mut time = || rng.random::<i64>() >> [0, 1, 2, 30, 60, 63][rng.random_range(0..6)];
        for index in 0..24 {
            channels.push_stamped(["a", "b", "c"][index % 3], time(), time(), 1.0);
        }
        let rows = Resampler::new().resample(&channels).map_or(0, |log| log.rows());
        assert!(rows <= 24 * 8, "{rows} rows");
    }
}

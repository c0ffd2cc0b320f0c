//! The checks on a table's columns.

use causalkin::prelude::*;
use causalkin::{Control, NoticeKind, Screened};

use crate::support::{noise, shuffled_rows};

fn screen(table: &Table) -> Screened {
    Screened::of_table(table, &Control::default().start().unwrap()).unwrap()
}

/// The kind and the columns of each notice, which must not depend on the order of the rows.
fn findings(table: &Table) -> Vec<(NoticeKind, String)> {
    let of = |table: &Table| -> Vec<_> {
        screen(table).series().notices().iter().map(|n| (n.kind, n.variables.join(" "))).collect()
    };
    (0..5).for_each(|seed| assert_eq!(of(&shuffled_rows(table, seed)), of(table)));
    of(table)
}

fn by_row(rows: usize, value: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..rows).map(value).collect()
}

#[test]
fn useless_columns_are_set_aside() {
    let (a, b) = (noise(300, 1), noise(300, 2));
    let table = Table::from_columns([
        ("id", by_row(300, |row| (1_000 + row + row / 10) as f64)),
        ("a", a.clone()),
        ("b", b.clone()),
        ("dead", vec![3.0; 300]),
        ("copy", by_row(300, |row| 32.0 + 1.8 * a[row])),
        ("sum", by_row(300, |row| a[row] - b[row])),
        ("rare", by_row(300, |row| if row < 9 { a[row] } else { f64::NAN })),
    ]);
    let expected = [
        (NoticeKind::Clock, "id"),
        (NoticeKind::Constant, "dead"),
        (NoticeKind::Copy, "copy a"),
        (NoticeKind::Collinear, "sum a b"),
        (NoticeKind::Empty, "rare"),
    ];
    assert_eq!(findings(&table.unwrap()), expected.map(|(kind, names)| (kind, names.into())));
}

#[test]
fn sorted_rare_and_heavy_tailed_columns_are_sound() {
    let mut sorted = noise(5_000, 1);
    sorted.sort_by(f64::total_cmp);
    let tail = noise(5_000, 2).iter().map(|value| (2.5 * value).exp()).collect();
    let rare = by_row(5_000, |row| if row == 7 { 1e4 } else { 0.0 });
    let table = Table::from_columns([("sorted", sorted), ("tail", tail), ("rare", rare)]);
    assert_eq!(findings(&table.unwrap()), []);
}

#[test]
fn a_lone_absurd_value_becomes_missing_unless_it_has_effects() {
    let (mut glitch, mut cause) = (noise(400, 1), noise(400, 2));
    (glitch[17], cause[5], cause[90]) = (-9_999.0, 4e3, 7e3);
    let effect = cause.iter().zip(noise(400, 3)).map(|(cause, own)| cause + 3.0 * own).collect();
    let table = Table::from_columns([("glitch", glitch), ("cause", cause), ("effect", effect)]);
    let table = table.unwrap();
    assert_eq!(findings(&table), [(NoticeKind::Wild, "glitch".into())]);
    assert!(screen(&table).table().column("glitch").unwrap()[17].is_nan());
}

#[test]
fn a_long_table_has_its_wild_readings_found_too() {
    let sound = noise(20_000, 1);
    let glitch =
        noise(20_000, 2).into_iter().zip(0..).map(|(it, row)| if row == 4_321 { 1e4 } else { it });
    let table = Table::from_columns([("sound", sound), ("glitch", glitch.collect())]).unwrap();
    assert_eq!(findings(&table), [(NoticeKind::Wild, "glitch".into())]);
}

#[test]
fn labels_are_checked_as_labels() {
    let text = |label: fn(usize) -> usize| (0..200).map(move |row| format!("n{}", label(row)));
    let code = by_row(200, |row| if row == 3 { 1e9 } else { (row % 5) as f64 });
    let table = Table::from_columns([("code", code)]).unwrap().with_categorical(["code"]).unwrap();
    let table = table.with_text_column("site", text(|row| row % 3)).unwrap();
    let table = table.with_text_column("alias", text(|row| (row + 1) % 3)).unwrap();
    let table = table.with_text_column("serial", text(|row| row)).unwrap();
    let expected = [(NoticeKind::Copy, "alias site"), (NoticeKind::Categorical, "serial")];
    assert_eq!(findings(&table), expected.map(|(kind, names)| (kind, names.into())));
}

#[test]
fn more_columns_than_rows_lose_only_their_copies() {
    let columns = (0..300).map(|index| (format!("v{index}"), noise(40, index % 299)));
    let table = Table::from_columns(columns).unwrap();
    assert_eq!(findings(&table), [(NoticeKind::Copy, "v299 v0".into())]);
}

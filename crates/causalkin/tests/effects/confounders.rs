//! Confounders that do not look like covariates, or do not act in a line.

use causalkin::inference::DoubleMl;
use causalkin::prelude::*;
use causalkin::random_stream;
use rand::RngExt;

use crate::support::{notes, with_column};

const ROWS: usize = 2_000;

/// Trials in which `pull(row)`, from -1 to 1, raises the chance of treatment and the outcome. The
/// effect is 1.
fn trials(name: &str, value: impl Fn(usize) -> f64, pull: impl Fn(usize) -> f64) -> Table {
    let mut random = random_stream(1, 0);
    let treated = |row| f64::from(random.random_bool(0.5 + 0.3 * pull(row)));
    let t: Vec<_> = (0..ROWS).map(treated).collect();
    let y =
        (0..ROWS).map(|row| t[row] + 2.0 * pull(row) + random.random_range(-0.5..0.5)).collect();
    Table::from_columns([(name, (0..ROWS).map(value).collect()), ("t", t), ("y", y)]).unwrap()
}

#[test]
fn clusters_that_are_treated_unequally_are_adjusted_for() {
    let table = trials("robot", |row| (row % 25) as f64, |row| (7.0 * (row % 25) as f64).sin());
    let study = Study::new(&table, "t", "y").clustered_by("robot");
    for effect in [Aipw::new().fit(&study).unwrap(), DoubleMl::new().fit(&study).unwrap()] {
        assert!((effect.estimate - 1.0).abs() < 0.06, "{effect}");
        assert!(notes(&effect, NoticeKind::Assumption, "robot"));
    }
}

#[test]
fn a_row_number_in_a_rollout_is_pointed_out_and_can_be_named() {
    let table = trials("trial", |row| row as f64, |row| row as f64 / 1_000.0 - 1.0);
    let study = Study::new(&table, "t", "y");
    assert!(Aipw::new().fit(&study).unwrap().notices[0].message.contains("drifts with it"));
    let effect = Aipw::new().fit(&study.covariates(["trial"])).unwrap();
    assert!((effect.estimate - 1.0).abs() < 0.06, "{effect}");
}

#[test]
fn a_curved_confounder_gets_a_notice_until_its_curve_is_a_column() {
    let speed = |row: usize| (0.37 * row as f64).sin();
    let table = trials("speed", speed, |row| 2.0 * speed(row).powi(2) - 1.0);
    let fit = |table: &Table| Aipw::new().fit(&Study::new(table, "t", "y")).unwrap();
    assert!(notes(&fit(&table), NoticeKind::Assumption, "speed"));
    let mended = fit(&with_column(&table, "square", |row| speed(row).powi(2)));
    assert!(mended.notices.is_empty() && (mended.estimate - 1.0).abs() < 0.06, "{mended}");
}

#[test]
fn a_robots_mass_beside_its_label_is_never_taken_for_separation() {
    let table = trials("robot", |row| (row % 25) as f64, |row| (7.0 * (row % 25) as f64).sin());
    // The last label's indicator is all but fixed if that robot weighs about what the first does.
    for gap in (1..40).map(|step| 0.002 * f64::from(step)) {
        let mass = |row: usize| if row % 25 == 9 { gap } else { (3.0 * (row % 25) as f64).sin() };
        let table = with_column(&table, "mass", mass).with_categorical(["robot"]).unwrap();
        let study = Study::new(&table, "t", "y");
        let effect = Aipw::new().fit(&study.covariates(["mass", "robot"])).unwrap();
        assert!((effect.estimate - 1.0).abs() < 0.06, "{gap}: {effect}");
    }
}

//! What is done for every estimator, seen through a user's own.

use std::sync::Arc;

use causalkin::inference::{
    Balance, Bootstrap, Effect, EffectError, EffectEstimator, Estimand, Estimate, Learner, Linear,
    Matching, Overlap, Regression, Study, TreatmentKind, Units,
};
use causalkin::{Control, NoticeKind, Result, Run, Table};

use crate::support::{UsersIpw, cause, confounded, methods, notes, study, with_column};

fn fit(table: &Table) -> Result<Effect> {
    UsersIpw.fit(&study(table))
}

#[test]
fn any_coding_of_the_treatment_gives_the_same_effect() {
    let table = confounded(400, 1);
    let (t, expected) = (table.column("t").unwrap(), fit(&table).unwrap().estimate);
    for pair in [[-1.0, 1.0], [1.0, 2.0], [0.0, 255.0]] {
        let recoded = with_column(&table, "t", |row| pair[t[row] as usize]);
        assert_eq!(fit(&recoded).unwrap().estimate, expected);
    }
    let worded = |pair: [&str; 2]| {
        let rest = table.select(["a", "b", "c", "y"]).unwrap();
        rest.with_text_column("t", t.iter().map(|&t| pair[t as usize])).unwrap()
    };
    for pair in
        [["old", "new"], ["Untreated", "Treated"], ["off", "on"], ["placebo", "drug"], ["A", "B"]]
    {
        let effect = fit(&worded(pair)).unwrap();
        assert!(effect.estimate == expected && notes(&effect, NoticeKind::Categorical, "t"));
    }
    let chosen = study(&worded(["suction", "claw"])).treated("claw");
    assert_eq!(UsersIpw.fit(&chosen).unwrap().estimate, expected);
    assert!(UsersIpw.fit(&chosen.treated("magnet")).unwrap_err().to_string().contains("magnet"));
}

#[test]
fn arms_that_cannot_be_compared_are_refused() {
    let table = confounded(400, 2);
    let [a, b, t] = ["a", "b", "t"].map(|name| table.column(name).unwrap());
    let refusal = |t: &dyn Fn(usize) -> f64| cause(fit(&with_column(&table, "t", t)));
    assert!(matches!(refusal(&|_| 1.0), EffectError::EmptyArm { .. }));
    assert!(matches!(refusal(&|row| (row % 3) as f64), EffectError::NotBinary { .. }));
    assert!(matches!(
        refusal(&|row| f64::from(row == 7)),
        EffectError::TooFewUnits { found: 1, .. }
    ));
    let EffectError::Separation { covariates, .. } = refusal(&|row| f64::from(a[row] > b[row]))
    else {
        panic!("a threshold on a sum separates the arms");
    };
    assert_eq!(covariates, ["a", "b"]);

    let band = refusal(&|row| f64::from(b[row].abs() > 0.7));
    assert!(matches!(band, EffectError::Separation { covariates, .. } if covariates == ["b"]));

    let rare: Vec<_> = (0..400).filter(|&row| t[row] == 1.0).take(12).collect();
    let quasi = with_column(&table, "icy", |row| f64::from(rare.contains(&row)));
    let (treatment, covariates) = ("t".into(), vec!["icy".into()]);
    assert_eq!(cause(fit(&quasi)), EffectError::Separation { treatment, covariates, rows: rare });
}

#[test]
fn separation_is_found_in_a_long_table_whose_sample_misses_it() {
    let table = confounded(40_000, 3);
    let lone = (100..400).find(|&row| table.column("t").unwrap()[row] == 1.0).unwrap();
    let table = with_column(&table, "icy", |row| f64::from(row == lone));
    let run = Control::default().start().unwrap();
    let error = cause(study(&table).units(&run).unwrap().propensity(&run));
    assert!(matches!(error, EffectError::Separation { rows, .. } if rows == [lone]));
}

#[test]
fn a_rare_label_in_one_arm_costs_only_its_rows() {
    let table = confounded(400, 10);
    // `ash` would be the label without an indicator.
    for lone in ["ash", "ice"] {
        let floors = (0..400).map(|row| if row == 7 { lone } else { ["mat", "tile"][row % 2] });
        let table = table.clone().with_text_column("floor", floors).unwrap();
        let rest = table.select_rows(&Vec::from_iter((0..400).filter(|&row| row != 7))).unwrap();
        for (name, method) in methods() {
            let effect = method.fit(&study(&table)).unwrap();
            assert!(effect.to_string().contains("row 7 "), "{name}: {effect}");
            if effect.rows_used == 399 && !["dml", "partially linear"].contains(&name) {
                let expected = method.fit(&study(&rest)).unwrap().estimate;
                assert!((effect.estimate - expected).abs() < 1e-9, "{name}");
                assert!(notes(&effect, NoticeKind::Trimmed, "floor"), "{name}");
            }
            let sizes = Balance::of(&study(&table), &effect).unwrap().sizes;
            let is_trimmed = notes(&effect, NoticeKind::Trimmed, "floor");
            assert_eq!(sizes[0] + sizes[1], 400 - usize::from(is_trimmed), "{name}");
        }
        assert_eq!(fit(&table).unwrap().rows_used, 399);
        assert_eq!(Regression::new().fit(&study(&table)).unwrap().rows_used, 400);
        assert_eq!(Matching::new().matches(&study(&table)).unwrap().targets.len(), 399);
        let overlap = Overlap::of(&study(&table)).unwrap();
        assert_eq!(overlap.counts.concat().iter().sum::<usize>(), 399);
        assert!(overlap.outside.contains(&7));
    }
    let flagged = with_column(&table, "icy", |row| f64::from(row == 7));
    assert!(notes(&fit(&flagged).unwrap(), NoticeKind::Trimmed, "icy"));
}

#[test]
fn many_rare_labels_are_still_refused() {
    let table = confounded(400, 11);
    let table = table.with_text_column("user", (0..400).map(|row| (row / 2).to_string())).unwrap();
    assert!(fit(&table).unwrap_err().to_string().contains("leave out any id"));
}

#[test]
fn numbers_that_look_like_ids_are_reported() {
    let table = confounded(200, 12);
    let is_reported = |name, value: fn(usize) -> usize| {
        let effect = fit(&with_column(&table, name, |row| value(row) as f64)).unwrap();
        notes(&effect, NoticeKind::Assumption, name)
    };
    let scattered = |row| row * row * 7_919 % 100_003;
    assert!(["id", "Trial ID", "robot_id", "userId"].iter().all(|it| is_reported(it, scattered)));
    assert!(is_reported("ticket", |row| 1_000 + 5 * row + row % 3));
    assert!(["income", "grid", "PID"].iter().all(|name| !is_reported(name, scattered)));
    assert!(!is_reported("has_id", |row| row % 2));
}

#[test]
fn poor_overlap_names_the_rows_that_matter_to_the_estimand() {
    let table = confounded(2_000, 4);
    assert!(fit(&table).unwrap().notices.is_empty());
    let [a, t] = ["a", "t"].map(|name| table.column(name).unwrap());
    let row = (0..2_000).find(|&row| t[row] == 1.0).unwrap();
    let far = with_column(&table, "a", |at| if at == row { 12.0 } else { a[at] });
    let effect = fit(&far).unwrap();
    assert!(effect.poor_overlap == [row] && notes(&effect, NoticeKind::PoorOverlap, "t"));
    assert!(UsersIpw.fit(&study(&far).estimand(Estimand::Atc)).unwrap().poor_overlap.is_empty());
}

#[test]
fn categories_become_indicators_without_redundancy() {
    let cells = |names: &[&'static str]| (0..300).map(|row| names[row % 4]).collect::<Vec<_>>();
    let table = confounded(300, 5)
        .with_text_column("object", cells(&["cup", "box", "ball", "pen"]))
        .and_then(|table| {
            table.with_text_column("shape", cells(&["round", "flat", "round", "thin"]))
        })
        .unwrap();
    let units = study(&table).units(&Control::default().start().unwrap()).unwrap();
    let names: Vec<_> = units.columns().iter().map(|column| column.name()).collect();
    assert_eq!(names, ["a", "b", "c", "object=box", "object=cup", "object=pen"]);
    for column in units.covariates().column_iter() {
        assert!(column.sum().abs() < 1e-9 && (column.norm_squared() - 299.0).abs() < 1e-9);
    }
}

/// Says that each unit's effect is a straight line through the outcomes.
struct Line;

impl EffectEstimator for Line {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        let model = Linear.fit(units.covariates(), units.outcome(), run)?;
        let effects = model.predict(units.covariates(), run)?;
        let value = units.target_mean(&effects);
        Ok(Estimate {
            unit_effects: Some(effects),
            model: Some(Arc::from(model)),
            ..Estimate::new(value)
        })
    }

    fn treatment_kind(&self) -> TreatmentKind {
        TreatmentKind::Any
    }
}

#[test]
fn unit_effects_keep_an_entry_for_each_row() {
    let table = confounded(50, 6);
    let [a, b] = ["a", "b"].map(|name| table.column(name).unwrap());
    let gappy = with_column(&table, "y", |row| if row == 9 { f64::NAN } else { 3.0 * a[row] });
    let gappy = with_column(&gappy, "b", |row| if row == 4 { f64::INFINITY } else { b[row] });
    let effect = Line.fit(&Study::new(&gappy, "c", "y").and_treatment("t")).unwrap();
    assert!(effect.rows_used == 48 && notes(&effect, NoticeKind::Missing, "b"));
    let (own, predicted) = (effect.unit_effects.as_ref().unwrap(), effect.predict(&table).unwrap());
    for row in 0..50 {
        assert!(own[row].map_or(row == 4, |effect| (effect - 3.0 * a[row]).abs() < 1e-9));
        assert!((predicted[row].unwrap() - 3.0 * a[row]).abs() < 1e-9);
    }
    assert!(effect.standard_error.is_none() && own[4].is_none());
}

#[test]
fn a_covariate_that_repeats_the_outcome_is_reported() {
    let table = confounded(100, 7);
    let copied = with_column(&table, "joules", |row| 3.6 * table.column("y").unwrap()[row]);
    assert!(notes(&fit(&copied).unwrap(), NoticeKind::Copy, "joules"));
}

#[test]
fn a_column_has_one_role() {
    let table = confounded(50, 7);
    for study in [Study::new(&table, "t", "t"), study(&table).covariates(["a", "y"])] {
        assert!(matches!(cause(UsersIpw.fit(&study)), EffectError::TwoRoles { .. }));
    }
    let two = study(&table).and_treatment("a");
    assert_eq!(cause(UsersIpw.fit(&two)), EffectError::TreatmentCount { count: 2 });
    assert!(
        UsersIpw.fit(&study(&table).clustered_by("run")).unwrap_err().to_string().contains("`run`")
    );
}

#[test]
fn a_result_is_stored_with_its_version() {
    let effect = fit(&confounded(100, 8)).unwrap();
    let text = serde_json::to_string(&effect).unwrap();
    let read: Effect = serde_json::from_str(&text).unwrap();
    assert_eq!((read.to_string(), read.weights), (effect.to_string(), effect.weights));
    let newer = text.replace("\"format_version\":1", "\"format_version\":2");
    assert!(serde_json::from_str::<Effect>(&newer).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn the_bootstrap_is_the_same_on_any_number_of_threads() {
    let study = study(&confounded(300, 9));
    let error = |threads, seed| {
        let bootstrap = Bootstrap::new(UsersIpw).replicates(40).threads(threads).seed(seed);
        bootstrap.fit(&study).unwrap().standard_error.unwrap()
    };
    assert!(error(1, 1) == error(2, 1) && error(1, 1) != error(1, 2));
}

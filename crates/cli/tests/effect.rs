//! `causalkin effect` as a user runs it.

use std::fmt::Write;
use std::process::{Command, Output};

use causalkin::inference::example_table;
use serde_json::Value;
use tempfile::TempDir;

/// A folder with `laps.csv`, where `boost` is text and raises `energy` by 2. Row 1 has a gap.
fn folder() -> TempDir {
    let table = example_table().unwrap();
    let [payload, boost, energy] = ["payload", "boost", "energy"].map(|c| table.column(c).unwrap());
    let mut text = "run,floor,payload,boost,energy\n".to_owned();
    for row in 0..table.rows() {
        let (floor, used) = (["tile", "carpet", "mat"][row % 3], energy[row] + (row % 3) as f64);
        let (payload, boost) =
            (if row == 1 { f64::NAN } else { payload[row] }, ["slow", "fast"][boost[row] as usize]);
        writeln!(text, "{},{floor},{payload},{boost},{used}", row / 50).unwrap();
    }
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("laps.csv"), text).unwrap();
    folder
}

fn effect(folder: &TempDir, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_causalkin"));
    let question = "effect laps.csv --outcome energy --treatment";
    command
        .current_dir(folder)
        .args(question.split(' ').chain(arguments.split(' ')))
        .output()
        .unwrap()
}

fn report(folder: &TempDir, arguments: &str) -> Value {
    let output = effect(folder, &format!("boost --treated fast --json {arguments}"));
    assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn number(report: &Value, key: &str) -> f64 {
    report[key].as_f64().unwrap()
}

#[test]
fn every_method_finds_the_effect() {
    let folder = folder();
    let methods = "aipw ipw overlap entropy cbps stratification regression lin standardisation tmle \
                   dml partially-linear dcb d2vd matching mahalanobis-matching kernel-matching forest bart";
    for method in methods.split(' ') {
        let report = report(&folder, &format!("--method {method}"));
        assert!((number(&report, "estimate") - 2.0).abs() < 0.25, "{method}: {report}");
        assert!(number(&report, "standard_error") < 0.15 && number(&report, "fit_seconds") > 0.0);
        assert_eq!(report["notices"][0]["variables"][0], "payload");
    }
}

#[test]
fn unit_effects_have_an_entry_for_each_row() {
    let report = report(&folder(), "--method d2vd");
    let effects = report["unit_effects"].as_array().unwrap();
    assert!(effects.len() == 2_000 && effects[0].is_f64() && effects[1].is_null());
}

#[test]
fn the_options_reach_the_library() {
    let folder = folder();
    let adjusted =
        |options: &str| report(&folder, &format!("--covariates payload,floor {options}"));
    let plain = adjusted("--estimand ate");
    for options in
        ["--cluster run", "--autocorrelated", "--bootstrap 30", "--bootstrap 30 --cluster run"]
    {
        let other = adjusted(options);
        let ratio = number(&other, "standard_error") / number(&plain, "standard_error");
        assert!(
            other["estimate"] == plain["estimate"] && ratio != 1.0 && (0.6..1.5).contains(&ratio)
        );
    }
    assert_eq!(adjusted("--estimand ATT")["estimand"], "ATT");
    assert!(number(&report(&folder, "--covariates="), "estimate") > 2.5);
    let categories = report(&folder, "--categorical run --balance");
    assert_eq!(categories["balance"]["covariates"].as_array().unwrap().len(), 39 + 2 + 1);
}

#[test]
fn each_learner_and_number_of_trees_gives_its_own_estimate() {
    let (folder, mut seen) = (folder(), Vec::new());
    let choices = "t-learner --learner linear,t-learner --learner cart,t-learner,t-learner --trees 10,\
        x-learner --learner boosting,x-learner --learner boosting --trees 20,\
        x-learner --learner bart --trees 10,s-learner --learner bart --trees 10,bart --trees 10,\
        forest --trees 40,forest --trees 80,aipw,aipw --learner forest --trees 20,\
        dml --learner forest --trees 30,tmle --learner cart,standardisation --learner cart";
    for choice in choices.split(',') {
        let estimate = number(&report(&folder, &format!("--method {choice}")), "estimate");
        assert!((estimate - 2.0).abs() < 0.4 && !seen.contains(&estimate), "{choice}: {estimate}");
        seen.push(estimate);
    }
}

#[test]
fn a_refused_estimand_comes_with_the_options_that_work() {
    let output = effect(&folder(), "boost --method pair-matching");
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(error.contains("--estimand att or --estimand atc"), "{error}");
}

#[test]
fn it_prints_and_draws() {
    let folder = folder();
    let output = effect(&folder, "boost --balance --svg balance.svg --svg-overlap overlap.svg");
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        text.starts_with("ATE of boost on energy: -") && text.contains("`slow` counts as 1"),
        "{text}"
    );
    for (file, word) in [("balance.svg", ">floor=tile<"), ("overlap.svg", ">treated<")] {
        assert!(std::fs::read_to_string(folder.path().join(file)).unwrap().contains(word));
    }
}

#[test]
fn an_error_names_its_cause() {
    let folder = folder();
    for (arguments, word) in [
        ("floor", "not binary"),
        ("turbo", "`turbo`"),
        ("boost,floor", "2 treatments"),
        ("boost --covariates energy", "both"),
        ("boost --method overlap --estimand att", "ATT"),
        ("boost --method ipw --learner forest", "--learner"),
        ("boost --trees 100", "--trees"),
        ("boost --method t-learner --learner cart --trees 100", "--trees"),
        ("boost --method forest --trees 1", "trees"),
        ("boost --method t-learner --learner logistic", "`energy`"),
        ("boost --svg laps.csv", "the log itself"),
    ] {
        let output = effect(&folder, arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && message.contains(word),
            "{arguments}: {message}"
        );
    }
}

/// Runs on 600 rows in which `a` confounds an effect of 2, once `edit` has had its way with each
/// row's number and its cells `a`, `group`, `boost` and `energy`.
fn edited(arguments: &str, edit: impl Fn(usize, &mut [String; 4])) -> Output {
    let table = example_table().unwrap();
    let [a, boost, energy] = ["payload", "boost", "energy"].map(|c| table.column(c).unwrap());
    let mut text = "a,group,boost,energy\n".to_owned();
    for row in 0..600 {
        let mut cells = [a[row], (row % 4) as f64, boost[row], energy[row]].map(|x| x.to_string());
        edit(row, &mut cells);
        writeln!(text, "{}", cells.join(",")).unwrap();
    }
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("laps.csv"), text).unwrap();
    effect(&folder, &format!("boost --json {arguments}"))
}

fn estimate(output: &Output) -> f64 {
    number(&serde_json::from_slice(&output.stdout).expect("a report"), "estimate")
}

#[test]
fn error_codes_words_and_open_categories_change_no_estimate() {
    let clean = estimate(&edited("--seed 0", |_, _| {}));
    let coded = edited("--seed 0", |row, cells| {
        if row % 60 == 0 {
            cells[0] = "-999".into();
        }
    });
    assert!((estimate(&coded) - clean).abs() < 0.1);
    let worded = edited("--treated no", |_, cells| {
        cells[2] = cells[2].replace('1', "yes").replace('0', "no")
    });
    assert!((estimate(&worded) + clean).abs() < 1e-6);
    let labelled = estimate(&edited("--categorical group", |_, _| {}));
    let open = edited("--seed 0", |_, cells| cells[1] = cells[1].replace('3', "3+"));
    assert!((estimate(&open) - labelled).abs() < 1e-6);
}

#[test]
fn rare_costly_outcomes_count() {
    let crashes = edited("--seed 0", |row, cells| {
        if row < 16 && cells[2] == "0" {
            cells[3] = (100_000 + 999 * row).to_string();
        }
    });
    assert!(estimate(&crashes) < -100.0);
}

#[test]
fn a_lost_covariate_or_a_lone_cluster_is_an_error() {
    let failures = [
        (
            edited("--covariates a", |row, cells| {
                cells[0].truncate(if row % 3 == 0 { 9 } else { 0 })
            }),
            "most rows",
        ),
        (edited("--covariates a", |_, cells| cells[0] += " kg"), "was not read"),
        (
            edited("--covariates a --cluster group", |_, cells| cells[1] = cells[2].clone()),
            "in one arm",
        ),
    ];
    for (output, cause) in failures {
        assert!(String::from_utf8(output.stderr).unwrap().contains(cause), "{cause}");
    }
}

#[test]
fn networks_give_effects_for_rows_arms_and_doses() {
    let folder = folder();
    let laps = std::fs::read_to_string(folder.path().join("laps.csv")).unwrap();
    let first_laps: Vec<_> = laps.lines().take(201).collect();
    std::fs::write(folder.path().join("laps.csv"), first_laps.join("\n")).unwrap();
    let found = report(&folder, "--method CFR");
    assert!((found["estimate"].as_f64().unwrap() - 2.0).abs() < 0.5);
    assert_eq!(found["unit_effects"].as_array().unwrap().len(), 200);

    let json = |arguments| serde_json::from_slice::<Value>(&effect(&folder, arguments).stdout);
    let floors = json("floor --method tarnet --json").unwrap();
    assert_eq!(floors["effects"].as_array().unwrap().len(), 3);
    assert_eq!(floors["best_treatments"][0], "mat");
    let doses = json("payload --method vcnet --json --svg curve.svg").unwrap();
    assert_eq!(doses["dose_response"][0]["treatment"], "payload");
    assert!(std::fs::read_to_string(folder.path().join("curve.svg")).unwrap().contains("polyline"));
}

#[test]
fn a_name_with_a_comma_is_taken_in_quotes() {
    let folder = folder();
    let (plain, path) = (report(&folder, "--covariates payload"), folder.path().join("laps.csv"));
    let text = std::fs::read_to_string(&path).unwrap().replacen("payload", "\"payload,kg\"", 1);
    std::fs::write(path, text).unwrap();
    let quoted = report(&folder, "--columns \"payload,kg\",boost,energy");
    assert_eq!(quoted["estimate"], plain["estimate"]);
    for list in ["--columns", "--covariates"] {
        let error = effect(&folder, &format!("boost --treated fast {list} payload,kg")).stderr;
        assert!(String::from_utf8_lossy(&error).contains("'\"payload,kg\"'"), "{list}");
    }
}

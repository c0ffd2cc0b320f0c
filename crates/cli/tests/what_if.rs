//! `causalkin what-if` as a user runs it.

use std::process::{Command, Output};

use causalkin::TimeSeries;
use causalkin::scm::{Equation, Scm};
use serde_json::Value;
use tempfile::TempDir;

/// Writes `log` with a last column that `cell` fills from each row's number.
fn write(
    folder: &TempDir,
    file: &str,
    log: &TimeSeries,
    name: &str,
    cell: impl Fn(usize) -> String,
) {
    let mut text = format!("{},{name}\n", log.names().join(","));
    for row in 0..log.rows() {
        log.columns().for_each(|column| text += &format!("{},", column[row]));
        text += &(cell(row) + "\n");
    }
    std::fs::write(folder.path().join(file), text).unwrap();
}

/// Holds `drive.csv`, a log at 10 Hz, and `laps.csv`, a table with a column of text.
fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let drive = Scm::new([
        Equation::new("throttle").linear([("speed", 1, -0.4)]),
        Equation::new("speed").linear([("speed", 1, 0.5), ("throttle", 1, 1.0)]),
    ]);
    let drive = drive.unwrap().simulate(4_000, 1).unwrap();
    write(&folder, "drive.csv", &drive, "time_s", |row| format!("{:.1}", row as f64 / 10.0));
    let laps = Scm::new([
        Equation::new("boost").function([""; 0], |_, noise| f64::from(noise > 0.0)).hidden(),
        Equation::new("load"),
        Equation::new("energy").linear([("boost", 2.0), ("load", 1.0)]),
        Equation::new("heat").linear([("load", 1.0)]),
    ]);
    let laps = laps.unwrap().simulation().reveal_hidden(true).series(2_000).unwrap();
    let mode = |row: usize| ["eco", "sport"][laps.column("boost").unwrap()[row] as usize].into();
    write(&folder, "laps.csv", &laps.select(["load", "energy", "heat"]).unwrap(), "mode", mode);
    folder
}

fn what_if(folder: &TempDir, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_causalkin"));
    command.current_dir(folder).arg("what-if").args(arguments.split(' ')).output().unwrap()
}

fn text(folder: &TempDir, arguments: &str) -> String {
    let output = what_if(folder, arguments);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn json(folder: &TempDir, arguments: &str) -> Value {
    serde_json::from_str(&text(folder, &format!("{arguments} --json"))).unwrap()
}

fn is_near(value: &Value, truth: f64) -> bool {
    (value.as_f64().unwrap() - truth).abs() < 0.3
}

const DRIVE: &str = "drive.csv --time time_s --max-lag 2 --treatment throttle --outcome speed";

#[test]
fn a_log_gives_an_effect_in_steps_or_in_seconds() {
    let folder = folder();
    let held = format!("{DRIVE} --set 0.5 --versus -0.5");
    let report = json(&folder, &format!("{held} --hold 3 --after 3 --seed 1 --repeat 2"));
    assert!(is_near(&report["estimate"], 1.75) && report["standard_error"].is_number(), "{report}");
    assert!(report["notices"].is_array() && report["links"].as_array().unwrap().len() == 3);
    assert!(
        ["fit_seconds", "discovery_seconds"].iter().all(|key| report[key].as_f64() > Some(0.0))
    );
    let in_seconds = json(&folder, &format!("{held} --hold 300ms --after 0.3s --threads 1"));
    assert_eq!(report["cases"], in_seconds["cases"]);
    for method in ["pcmci", "pcmci+", "var-lingam"] {
        assert!(is_near(
            &json(&folder, &format!("{DRIVE} --method {method} --after 1"))["range"][1],
            1.0
        ));
    }
}

#[test]
fn a_link_within_one_step_brings_in_pcmci_plus() {
    let motor = Scm::new([
        Equation::new("command").linear([("command", 1, 0.8)]),
        Equation::new("current").linear([("current", 1, 0.5), ("command", 0, 1.0)]),
    ]);
    let (folder, log) = (TempDir::new().unwrap(), motor.unwrap().simulate(2_000, 1).unwrap());
    write(&folder, "motor.csv", &log, "time", |row| row.to_string());
    let question = "motor.csv --time time --treatment command --outcome current";
    let report = json(&folder, question);
    assert!(is_near(&report["estimate"], 1.0) && report["asked"]["after"] == 0, "{report}");
    let later = text(&folder, &format!("{question} --after 1"));
    assert!(later.contains("by +1.3") || later.contains("by +1.2"), "{later}");
    assert!(later.contains("PCMCI+ was run too"), "{later}");
}

#[test]
fn a_hidden_cause_within_one_step_keeps_the_range() {
    let rivers = Scm::new([
        Equation::new("rain").hidden(),
        Equation::new("upper").linear([("upper", 1, 0.7), ("rain", 0, 1.0)]),
        Equation::new("lower").linear([("lower", 1, 0.7), ("upper", 1, 0.5), ("rain", 0, 1.0)]),
    ]);
    let (folder, log) = (TempDir::new().unwrap(), rivers.unwrap().simulate(4_000, 1).unwrap());
    write(&folder, "rivers.csv", &log, "time", |row| row.to_string());
    let report = json(&folder, "rivers.csv --time time --treatment upper --outcome lower");
    assert!(report["asked"]["after"] == 1 && is_near(&report["range"][0], 0.5), "{report}");
}

#[test]
fn a_row_is_replayed() {
    let (folder, arguments) = (folder(), format!("{DRIVE} --shift -1 --row 70"));
    assert!(is_near(&json(&folder, &arguments)["counterfactual"]["effect"][0], -1.0));
    let text = text(&folder, &arguments);
    assert!(text.starts_with("shifting throttle by -1 changes speed, 1 step (0.1 s) later, by -"));
    assert!(text.contains("in row 70; shifting") && text.contains("found the graph in"), "{text}");
}

#[test]
fn a_table_gives_an_effect_or_a_range() {
    let folder = folder();
    let labels = "laps.csv --method pc --treatment mode --outcome energy --set sport --versus eco";
    assert!(is_near(&json(&folder, labels)["estimate"], 2.0));
    let open =
        json(&folder, "laps.csv --method pc --treatment load --outcome heat --columns energy");
    assert!(open["estimate"].is_null() && open["standard_error"].is_null(), "{open}");
    assert!(open["range"][0] == 0.0 && is_near(&open["range"][1], 1.0));
}

#[test]
fn mistakes_are_named() {
    let folder = folder();
    for (arguments, words) in [
        ("drive.csv --treatment brake --outcome speed".into(), "no variable is named `brake`"),
        (format!("{DRIVE} --after soon"), "a time such as 2s"),
        (format!("{DRIVE} --set 1 --shift 1"), "cannot be used with"),
        (format!("{DRIVE} --row 70"), "--set"),
        (format!("{DRIVE} --set full"), "no label `full`"),
        (format!("{DRIVE} --stability"), "only to discover"),
        ("laps.csv --method pc --treatment load --outcome heat --after 2".into(), "0 for a table"),
    ] {
        let output = what_if(&folder, &arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(words), "{message}");
    }
}

#[test]
fn a_treatment_that_nothing_drives_settles_a_link_within_one_step() {
    let current = Equation::new("current").linear([("current", 1, 0.5), ("command", 0, 1.0)]);
    let log = Scm::new([Equation::new("command"), current]).unwrap().simulate(3_000, 1).unwrap();
    let folder = TempDir::new().unwrap();
    write(&folder, "motor.csv", &log, "time", |row| row.to_string());
    let question = "motor.csv --time time --treatment command --outcome current";
    assert!(json(&folder, question)["estimate"].is_null());
    let report = json(&folder, &format!("{question} --exogenous command"));
    assert!(is_near(&report["estimate"], 1.0), "{report}");
}

#[test]
fn a_curved_link_within_one_step_is_not_lost_to_the_second_search() {
    let motor = Scm::new([
        Equation::new("load").linear([("load", 1, 0.7)]),
        Equation::new("current").linear([("current", 1, 0.3), ("load", 0, 0.5)]),
        Equation::new("heat").function(["current"], |x, noise| x[0] * x[0] + 0.3 * noise),
    ]);
    let (folder, log) = (TempDir::new().unwrap(), motor.unwrap().simulate(3_000, 1).unwrap());
    write(&folder, "motor.csv", &log, "time", |row| row.to_string());
    let question = "--treatment current --outcome heat --set 1 --versus 0 --after 0";
    let report = json(&folder, &format!("motor.csv --time time {question}"));
    assert!(is_near(&report["range"][1], 1.0), "{report}");
}

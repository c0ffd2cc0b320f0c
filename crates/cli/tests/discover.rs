//! `causalkin discover` as a user runs it.

use std::process::{Command, Output};

use causalkin::scm::Warehouse;
use serde_json::Value;
use tempfile::TempDir;

/// A folder that holds the warehouse's log as `log.csv`.
fn folder() -> TempDir {
    let log = Warehouse::new().simulate().unwrap();
    let line = |row: usize| {
        log.columns().map(|column| column[row].to_string()).collect::<Vec<_>>().join(",")
    };
    let lines: Vec<_> =
        std::iter::once(log.names().join(",")).chain((0..log.rows()).map(line)).collect();
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("log.csv"), lines.join("\n")).unwrap();
    folder
}

fn discover(folder: &TempDir, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_causalkin"));
    command.current_dir(folder).arg("discover").args(arguments.split(' ')).output().unwrap()
}

fn json(folder: &TempDir, arguments: &str) -> Value {
    let output = discover(folder, &format!("log.csv --json {arguments}"));
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn link<'a>(report: &'a Value, source: &str, target: &str) -> Option<&'a Value> {
    report["links"]
        .as_array()
        .unwrap()
        .iter()
        .find(|link| link["source"] == source && link["target"] == target)
}

#[test]
fn json_holds_links_notices_and_the_time() {
    let folder = folder();
    for method in ["fpcmci", "pcmci"] {
        let report = json(
            &folder,
            &format!("--method {method} --max-lag 2 --alpha 0.01 --seed 3 --repeat 2"),
        );
        let link = link(&report, "risk", "speed").unwrap();
        assert!(link["lag"] == 1 && link["mark"] == "-->");
        assert!(
            link["strength"].as_f64().unwrap() < 0.0 && link["p_value"].as_f64().unwrap() < 0.01
        );
        assert!(report["notices"].is_array() && report["fit_seconds"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn threads_do_not_change_the_links() {
    let folder = folder();
    assert_eq!(json(&folder, "--threads 1")["links"], json(&folder, "--threads 4")["links"]);
}

#[test]
fn columns_and_roles_narrow_the_search() {
    let report = json(&folder(), "--columns risk,speed --exogenous risk --test robust-parcorr");
    assert_eq!(report["variables"], serde_json::json!(["risk", "speed"]));
    assert!(link(&report, "risk", "speed").is_some() && link(&report, "speed", "risk").is_none());
}

#[test]
fn a_log_takes_a_least_lag_and_required_links() {
    let folder = folder();
    let report = json(&folder, "--min-lag 2 --max-lag 3");
    let lags = Vec::from_iter(report["links"].as_array().unwrap().iter().map(|link| &link["lag"]));
    assert!(!lags.is_empty() && lags.iter().all(|lag| lag.as_u64() >= Some(2)));
    for method in ["fpcmci", "pcmci", "pcmci+", "var-lingam"] {
        let options = format!("--method {method} --columns risk,speed --require risk:7 speed");
        let links = json(&folder, &options)["links"].take();
        let is_required = |link: &Value| link["source"] == "risk" && link["lag"] == 7;
        assert!(links.as_array().unwrap().iter().any(is_required), "{method}");
    }
}

#[test]
fn a_topic_stands_for_its_columns() {
    let (folder, speed) = (folder(), "/base/twist/x");
    let path = folder.path().join("log.csv");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(path, text.replace("speed", speed).replace("risk", "/base_risk")).unwrap();
    for (knowledge, is_linked) in [
        ("--exogenous /base_risk", true),
        ("--exogenous /base", false),
        ("--exogenous base/twist/", false),
        ("--forbid /base_risk /base/twist", false),
        ("--forbid /base /base_risk", true),
    ] {
        let report = json(&folder, &format!("--max-lag 1 {knowledge}"));
        assert_eq!(link(&report, "/base_risk", speed).is_some(), is_linked, "{knowledge}");
    }
}

#[test]
fn people_get_sentences_and_pictures() {
    let folder = folder();
    let output = discover(&folder, "log.csv --dot graph.dot --svg graph.svg --svg-grid grid.svg");
    assert!(String::from_utf8(output.stdout).unwrap().contains("risk lowers speed after 1 step"));
    for (file, start) in [("graph.dot", "digraph"), ("graph.svg", "<svg"), ("grid.svg", "<svg")] {
        let text = std::fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(text.contains(start) && text.contains("goal_distance"), "{file}");
    }
}

#[test]
fn errors_go_to_stderr_with_status_one() {
    let folder = folder();
    let failures = [
        ("nowhere.csv", "nowhere.csv"),
        ("log.csv --columns speed,sped", "sped"),
        ("log.csv --alpha -1", "alpha"),
        ("log.csv --max-lag 0", "max_lag"),
        ("log.csv --repeat 0", "--repeat"),
        ("log.csv --method magic", "magic"),
        ("log.csv --method pc --max-lag 2", "--max-lag does not apply to --method pc"),
        ("log.csv --method ges --alpha 0.1", "--alpha does not apply to --method ges: it keeps"),
        ("log.csv --method var-lingam --alpha 0.1", "--alpha does not apply"),
        ("log.csv --method anm --alpha 2", "`alpha` is 2"),
        ("log.csv --pc-alpha 0.2", "fpcmci with --test"),
        ("log.csv --method pcmci --pc-alpha 2", "`pc_alpha` is 2"),
        ("log.csv --test parcorr --pc-alpha 2", "`pc_alpha` is 2"),
        ("log.csv --filter gaussian --pc-alpha 2", "`pc_alpha` is 2"),
        ("log.csv --require risk speed", "`risk:1`"),
        ("log.csv --method pcmci --filter gaussian", "--filter"),
        ("log.csv --method pc --deadline -1", "--deadline"),
        ("log.csv --method ges --require risk speed --forbid risk speed", "risk"),
        ("log.csv --columns risk,speed --method pcmci --test g-squared", "`risk`"),
        ("log.csv --svg no/such/folder.svg", "folder.svg"),
        ("log.csv --svg log.csv", "log.csv"),
        ("log.csv --method pc --tier a", "one --tier orders nothing"),
    ];
    for (arguments, cause) in failures {
        let output = discover(&folder, arguments);
        assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{arguments}");
        assert!(String::from_utf8(output.stderr).unwrap().contains(cause), "{arguments}");
    }
}

#[test]
fn every_test_and_filter_for_amounts_finds_the_braking() {
    let folder = folder();
    let tests = "parcorr parcorr-mult fisher-z gaussian-cmi regression dcor gpdc kci cmiknn";
    let tests = tests.split(' ').map(|test| format!("--test {test}"));
    let filters = "default gaussian ksg mi ksg-mi correlation parcorr";
    let filters = filters.split(' ').map(|filter| format!("--filter {filter}"));
    let methods = ["--method pcmci+", "--method pcmci+ --filter gaussian", "--method var-lingam"];
    for choice in tests.chain(filters).chain(methods.map(String::from)) {
        let report = json(&folder, &format!("--columns risk,speed --max-lag 1 {choice}"));
        assert!(link(&report, "risk", "speed").is_some(), "{choice}");
    }
}

/// A folder whose `log.csv` is a table in which `load` and `slope` drive `amps`.
fn trials() -> TempDir {
    let mut noise = Warehouse::new().simulate().unwrap().columns().next().unwrap().to_vec();
    noise.iter_mut().for_each(|value| *value = (*value * 1e6).rem_euclid(1.0));
    let row = |row: &[f64]| format!("{},{},{}", row[0], row[1], row[0] + row[1] + row[2]);
    let lines: Vec<_> = noise.chunks_exact(3).map(row).collect();
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("log.csv"), format!("load,slope,amps\n{}", lines.join("\n")))
        .unwrap();
    folder
}

#[test]
fn every_method_for_tables_finds_a_collider() {
    let folder = trials();
    for method in ["pc", "fci", "ges", "mmhc", "lingam", "ica-lingam", "anm", "pnl"] {
        let report = json(&folder, &format!("--method {method} --dot graph.dot --svg graph.svg"));
        assert_eq!(report["links"].as_array().unwrap().len(), 2, "{method}");
        for source in ["load", "slope"] {
            let link = link(&report, source, "amps").unwrap();
            assert!(link["lag"] == 0 && link["strength"].as_f64().unwrap() > 0.0, "{method}");
            assert_eq!(link["weight"].is_number(), method.ends_with("lingam"), "{method}");
        }
        assert!(std::fs::read_to_string(folder.path().join("graph.dot")).unwrap().contains("amps"));
    }
}

#[test]
fn knowledge_and_the_bootstrap_reach_a_table_method() {
    let report = json(&trials(), "--method ges --penalty 2 --tier amps --tier load --bootstrap 5");
    assert_eq!(link(&report, "amps", "load").unwrap()["mark"], "-->");
    assert_eq!(report["edge_frequencies"][0]["frequency"], 1.0);
}

#[test]
fn a_list_of_names_may_have_spaces() {
    let folder = trials();
    for option in ["--exogenous", "--tier amps --tier"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_causalkin"));
        command.current_dir(&folder).args(["discover", "log.csv", "--method", "pc"]);
        let output = command.args(option.split(' ')).arg("load, slope").output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}

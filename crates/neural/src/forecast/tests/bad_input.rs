use std::fmt::Debug;

use causalkin_core::{CancelFlag, Result};
use serde_json::json;

use super::*;
use crate::forecast::ForecastModel;

#[track_caller]
fn assert_refused(result: Result<impl Debug>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_bad_log_is_refused_by_name() {
    let (log, graph) = (chain(100, 1), chain_graph());
    let fit = |log: &TimeSeries| brief().fit(&graph, log);
    let gap = changed(&log, "torque", |row, value| if row == 40 { f64::NAN } else { value });
    assert_refused(fit(&gap), "`torque` is NaN in row 40");
    assert_refused(fit(&log.select(["speed", "torque"]).unwrap()), "`command`");
    assert_refused(fit(&first_rows(&log, 8)), "3 stretches of 6 rows");
    assert_refused(fit(&log.clone().with_episodes([5; 20]).unwrap()), "0 stretches");
    assert_refused(fit(&changed(&log, "speed", |_, _| 2.0)), "`speed` is constant");
    assert_refused(fit(&log.clone().with_angles(["speed"]).unwrap()), "`speed` is an angle");
    assert_refused(fit(&log.clone().with_categorical(["speed"]).unwrap()), "is categorical");
    let worded = log.with_text_column("mode", ["on", "off"].repeat(50)).unwrap();
    assert_refused(brief().fit_without_graph(&worded), "`mode` holds text");
}

#[test]
fn constant_and_copied_inputs_do_no_harm() {
    let log = chain(400, 1);
    let command = log.column("command").unwrap();
    let odd = changed(&changed(&log, "idle", |row, _| command[row]), "speed", |_, _| 7.0);
    let settings = Forecaster::new().window(2).horizon(1).epochs(2);
    let linear = settings.autoregression(&odd).unwrap();
    assert_eq!(linear.targets(), ["idle", "command", "torque"]);
    assert!(linear.score(&odd).unwrap().targets[2].rmse < 0.12);
    assert!(settings.fit_without_graph(&odd).unwrap().score(&odd).unwrap().relative_rmse() < 1.1);
    let links = NAMES.map(|source| Link::new(source, 1, "torque", 0.5, 0.0));
    let model = settings.fit(&graph_of(links.into()), &odd).unwrap();
    assert!(model.score(&odd).unwrap().targets[2].rmse < 0.15);
}

#[test]
fn bad_settings_and_graphs_are_refused() {
    let (log, graph) = (chain(100, 1), chain_graph());
    let fit = |settings: Forecaster| settings.fit(&graph, &log);
    assert_refused(fit(brief().window(0)), "`window`");
    assert_refused(fit(brief().horizon(usize::MAX)), "`horizon`");
    assert_refused(fit(brief().depth(4)), "`depth`");
    assert_refused(fit(brief().decoder_units(0)), "`decoder_units`");
    assert_refused(fit(brief().dropout(f64::NAN)), "`dropout`");
    assert_refused(fit(brief().targets(["sped"])), "`sped`");
    assert_refused(fit(brief().targets(["speed", "speed"])), "two variables");
    assert_refused(fit(brief().learning_rate(1e6)), "diverged");
    let cancel = CancelFlag::new();
    cancel.cancel();
    assert_refused(fit(brief().cancel_flag(&cancel)), "cancelled");
    let other = LaggedGraph::new(vec!["torque".into()], Vec::new()).unwrap();
    assert_refused(brief().fit(&other, &log), "`speed`");
    let vague = graph_of(vec![Link::new("torque", 1, "speed", f64::NAN, 0.0)]);
    assert_refused(brief().fit(&vague, &log), "not a number");
}

#[test]
fn a_model_refuses_what_it_cannot_forecast_from() {
    let log = chain(100, 1).with_step_seconds(0.1).unwrap();
    let model = brief().fit(&chain_graph(), &log).unwrap();
    let gap =
        |at| changed(&log, "speed", |row, value| if row == at { f64::INFINITY } else { value });
    assert!(model.forecast(&gap(96)).is_ok());
    assert_refused(model.forecast(&gap(97)), "`speed` is inf in row 97");
    assert_refused(model.score(&gap(96)), "`speed` is inf in row 96");
    assert_refused(model.forecast(&log.clone().with_cuts([98])), "has 2 values where 3");
    assert_refused(model.score(&first_rows(&log, 5)), "0 stretches");
    assert_refused(model.forecast(&log.with_step_seconds(0.2).unwrap()), "0.1, as in training");

    let mut stream = model.stream();
    (0..3).for_each(|_| stream.push(&[1e300, -1e300, 1e300]).unwrap());
    assert!(stream.forecast().unwrap().iter().all(|value| value.is_finite()));
    assert_refused(stream.push(&[0.0; 4]), "has 4 values where 3");
    assert_refused(stream.push(&[0.0, f64::NAN, 0.0]), "`torque` is NaN");
    assert_refused(stream.forecast(), "has 0 values where 3");
}

#[test]
fn a_damaged_model_does_not_load() {
    let model = brief().fit(&chain_graph(), &chain(100, 1)).unwrap();
    let damages = [
        ("/format_version", json!(2), "format version 2"),
        ("/sizes/window", json!(2), "`lags`"),
        ("/predictors/0/correction/depth", json!(2), "a gate"),
        ("/sizes/horizon", json!(0), "`horizon`"),
        ("/sizes/encoder_units", json!(8), "wrong shape"),
        ("/scaler", json!([]), "`columns`"),
        ("/predictors", json!([]), "`targets`"),
        ("/predictors/0/target", json!(3), "`columns`"),
        ("/predictors/0/regression/lags", json!(2), "a regression"),
        ("/predictors/0/correction/columns", json!([0, 1]), "a gate's bias"),
        ("/predictors/0/correction/unit", json!(1e99), "`unit`"),
        ("/predictors/0/correction/network/decoder/values", json!([0.5]), "a decoder"),
        ("/predictors/0/trust", json!(2), "`trust`"),
        ("/rollout", json!([]), "the rollout"),
        ("/rollout/0/terms", json!([]), "`terms`"),
        ("/rollout/0/terms/0/lag", json!(4), "`terms`"),
        ("/rollout/0/terms/0/column", json!(3), "`terms`"),
        ("/rollout/0/forks", json!([{"leaf": 0, "term": 9, "threshold": 0}]), "`forks`"),
        ("/rollout/0/forks", json!([{"leaf": 0, "term": 0, "threshold": -1e155}]), "`forks`"),
        ("/rollout/0/leaves", json!([]), "leaves"),
        ("/rollout/0/leaves/0/noise/values", json!([0.5]), "noise"),
        ("/rollout/0/leaves/0/changes/0", json!(-1e99), "`changes`"),
    ];
    for (place, value, words) in damages {
        let mut stored = serde_json::to_value(&model).unwrap();
        *stored.pointer_mut(place).unwrap() = value;
        let message = serde_json::from_value::<ForecastModel>(stored).unwrap_err().to_string();
        assert!(message.contains(words), "{place}: {message}");
    }
}

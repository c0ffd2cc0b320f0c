use std::time::Duration;

use causalkin_core::{Error, Result, Table, TimeSeries};
use causalkin_neural::{Forward, ForwardModel, Inverse, InverseModel, Transitions, load, save};

use crate::systems::{inputs, normal, pendulum, run};

fn small() -> Forward {
    Forward::new().hidden([24, 24])
}

fn message<T>(result: Result<T>) -> String {
    result.err().unwrap().to_string()
}

#[test]
fn networks_beat_the_linear_model_and_the_guess() {
    let (steps, unseen) = (pendulum(4000, 1), pendulum(1000, 2));
    let [network, linear] = [small(), small().hidden([])].map(|each| each.fit(&steps).unwrap());
    for horizon in [1, 10] {
        let [network, linear] =
            [&network, &linear].map(|model| model.accuracy(&unseen, horizon).unwrap());
        assert!(
            network.error(["rate"]).unwrap() < 0.2 * linear.error(["rate"]).unwrap(),
            "{network}"
        );
        assert!(linear.error(["rate"]).unwrap() < 0.5 * linear.guess_error(["rate"]).unwrap());
    }
    let [network, linear] = [vec![24, 24], vec![]].map(|hidden| {
        let model = Inverse::new().hidden(hidden).fit(&steps).unwrap();
        model.accuracy(&unseen).unwrap()
    });
    assert!(
        network.error(["torque"]).unwrap() < 0.5 * linear.error(["torque"]).unwrap(),
        "{network}"
    );
    assert!(network.error(["lamp"]).unwrap() < 1.02 * network.guess_error(["lamp"]).unwrap());
}

#[test]
fn simulation_chains_predictions_and_accuracy_scores_it() {
    let model = small().epochs(3).fit(&pendulum(200, 1)).unwrap();
    let three = pendulum(3, 2);
    let actions: Vec<_> = (0..3).map(|row| inputs(&three, row)[2..].to_vec()).collect();
    let states = model.simulate(&[0.0, 0.0], &actions).unwrap();
    assert_eq!(states[2], model.predict(&states[1], &actions[2]).unwrap());
    let last_rate: f64 = three.changes().column("rate").unwrap().iter().sum();
    let error = model.accuracy(&three, 3).unwrap().error(["rate"]).unwrap();
    assert!((error - (states[2][1] - last_rate).abs()).abs() < 1e-12);
    assert!(message(model.accuracy(&three, 4)).contains("horizon"));
}

#[test]
fn offsets_units_copies_and_constants_do_no_harm() {
    let names = (["far", "tiny", "copy", "still"], ["push"]);
    let steps = run(names, 300, 1, |[far, tiny, _, _], _, random| {
        let push = normal(random);
        let far = push + if far == 0.0 { 1e9 } else { far };
        ([push], [far, tiny + 1e-200 * push, far, 0.0])
    });
    let rows: Vec<_> = (1..300).collect();
    let [state, actions] =
        [steps.state(), steps.actions()].map(|table| table.select_rows(&rows[..298]).unwrap());
    let next = steps.state().select_rows(&rows[1..]).unwrap();
    let model = small().fit(&Transitions::new(&state, &actions, &next).unwrap()).unwrap();
    let state = &inputs(&steps, 100)[..4];
    let next = model.predict(state, &[1.0]).unwrap();
    assert!((next[0] - state[0] - 1.0).abs() < 1e-3 && next[3] == 0.0, "{next:?}");
    assert!(((next[1] - state[1]) * 1e200 - 1.0).abs() < 1e-3);
    assert!(model.predict(&[1e300; 4], &[-1e300]).unwrap().iter().all(|value| value.is_finite()));
}

#[test]
fn steps_stay_within_episodes_and_angles_go_the_short_way() {
    let columns = [("turn", [1.0, f64::NAN, 1.0, f64::NAN]), ("yaw", [350.0, 10.0, 90.0, 80.0])];
    let log = TimeSeries::from_columns(columns).unwrap();
    assert!(message(Transitions::from_log(&log, ["turn"])).contains("`turn` is NaN in row 1"));
    let log = log.with_episodes([2, 2]).unwrap().with_angles(["yaw"]).unwrap();
    let steps = Transitions::from_log(&log, ["turn"]).unwrap();
    assert_eq!(steps.changes().column("yaw").unwrap(), [20.0, -10.0]);
}

#[test]
fn bad_input_is_named() {
    let steps = pendulum(100, 1);
    let model = small().epochs(1).fit(&steps).unwrap();
    assert!(message(model.predict(&[0.0], &[0.0, 0.0])).contains("the state has 1 values where 2"));
    assert!(message(model.predict(&[0.0, 0.0], &[0.0, f64::NAN])).contains("`lamp` is NaN"));
    assert!(message(small().fit(&pendulum(5, 1))).contains("too few"));
    assert!(message(small().hidden([0]).fit(&steps)).contains("layer"));
    assert!(message(small().hidden([usize::MAX]).fit(&steps)).contains("layer"));
    assert!(message(small().learning_rate(1e3).fit(&steps)).contains("diverged"));
    let late = small().deadline(Duration::ZERO).fit(&steps);
    assert!(matches!(late, Err(Error::DeadlineExceeded { .. })));

    let short = pendulum(99, 1);
    assert!(
        message(Transitions::new(steps.state(), short.actions(), steps.state())).contains("99")
    );
    let state = Table::from_columns([("x", [0.0; 3])]).unwrap();
    let gears = state.clone().with_text_column("gear", ["a", "b", "c"]).unwrap();
    assert!(message(Transitions::new(&state, &gears, &state)).contains("`x`"));
    assert!(
        message(Transitions::new(&state, &gears.select(["gear"]).unwrap(), &state))
            .contains("`gear`")
    );
}

#[test]
fn a_saved_model_is_the_same_or_refused() {
    let steps = pendulum(100, 1);
    let model = small().epochs(2).fit(&steps).unwrap();
    let path = format!("{}/forward-{}.json", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    save(&model, &path).unwrap();
    assert_eq!(load::<ForwardModel>(&path).unwrap(), model);
    assert!(message(load::<InverseModel>(&path)).contains("inverse"));
    std::fs::remove_file(&path).unwrap();
    assert!(message(load::<ForwardModel>(&path)).contains("cannot load"));

    let stored = serde_json::to_value(&model).unwrap();
    for part in
        ["/forward/inputs", "/forward/targets", "/forward/linear/values", "/forward/network"]
    {
        let mut damaged = stored.clone();
        damaged.pointer_mut(part).unwrap().as_array_mut().unwrap().pop();
        assert!(serde_json::from_value::<ForwardModel>(damaged).is_err(), "{part}");
    }
    let (mut empty, mut misspelt) = (stored.clone(), stored);
    empty["forward"]["targets"] = serde_json::json!([]);
    empty["forward"]["network"].take();
    empty["forward"]["linear"]["values"] = serde_json::json!([1]);
    let fields = misspelt["forward"].as_object_mut().unwrap();
    let network = fields.remove("network").unwrap();
    fields.insert("netwrok".into(), network);
    for (damaged, words) in [(empty, "targets"), (misspelt, "netwrok")] {
        let error = serde_json::from_value::<ForwardModel>(damaged).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let inverse = Inverse::new().hidden([4]).epochs(2).fit(&steps).unwrap();
    let json = serde_json::to_string(&inverse).unwrap();
    assert_eq!(serde_json::from_str::<InverseModel>(&json).unwrap(), inverse);
}

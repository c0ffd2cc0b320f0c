use causalkin_core::Table;
use causalkin_scm::{
    Action, Noise, PostNonlinear, RandomGraph, RandomModel, Scm, Shape, Warehouse,
};

use crate::support::*;

fn table<const N: usize>(columns: [(&str, &[f64]); N]) -> Table {
    Table::from_columns(columns).unwrap()
}

/// Abduction must find the world that the same seed gives under the actions.
#[track_caller]
fn assert_finds_the_twin(model: &Scm, actions: &[Action], reveal: bool) {
    let run =
        |model: &Scm| model.simulation().reveal_hidden(reveal).episodes(2).series(60).unwrap();
    let twin = run(&model.under(actions.to_vec()).unwrap());
    assert_same(&model.counterfactual(&run(model), actions.to_vec()).unwrap(), &twin);
}

#[test]
fn the_textbook_student_would_have_scored_1_9() {
    // Pearl, Glymour and Jewell (2016), Causal Inference in Statistics, section 4.2.
    let model =
        scm([var("x"), var("h").linear([("x", 0.5)]), var("y").linear([("x", 0.7), ("h", 0.4)])]);
    let joe = table([("x", &[0.5]), ("h", &[1.0]), ("y", &[1.5])]);
    let doubled = model.counterfactual(&joe, [Action::set("h", 2.0)]).unwrap();
    assert_near(doubled.column("y").unwrap()[0], 1.9, 1e-12);
}

#[test]
fn random_models_give_their_twin_worlds() {
    for seed in 0..24 {
        let graph = RandomGraph::new(6).edges(9).seed(seed);
        let actions = [
            Action::follow("x0", [1.0, -1.0, 2.0]).during(5..20),
            Action::shift("x1", 0.5).during(10..),
            Action::scale("x1", 0.5).during(15..30),
            Action::randomise("x2", Noise::normal(1.0, 0.5)).during(25..28),
        ];
        let [linear, curved] =
            [Shape::Linear, Shape::Products].map(|s| RandomModel::new().shape(s).seed(seed));
        assert_finds_the_twin(&curved.on(&graph.dag().unwrap()).unwrap(), &actions, false);
        assert_finds_the_twin(&curved.on(&graph.lagged(0..=3).unwrap()).unwrap(), &actions, false);
        let confounded = graph.admg(4).unwrap();
        assert_finds_the_twin(&linear.on(&confounded).unwrap(), &actions[..3], false);
        assert_finds_the_twin(&curved.on(&confounded).unwrap(), &actions, true);
    }
}

#[test]
fn a_post_nonlinear_sensor_is_inverted() {
    let sensor = PostNonlinear::new(|x: &[f64]| x[0].sin(), f64::exp, f64::ln);
    let model = scm([var("x"), var("y").causes(["x"]).mechanism(sensor)]);
    assert_finds_the_twin(&model, &[Action::shift("x", 1.0)], false);
    let negative = table([("x", &[0.0]), ("y", &[-1.0])]);
    assert_refused(
        model.counterfactual(&negative, [Action::set("x", 1.0)]),
        &["`y`", "cannot have"],
    );
}

#[test]
fn a_wrong_inverse_is_refused() {
    let sensor = PostNonlinear::new(|x: &[f64]| x[0], f64::exp, f64::log10);
    let model = scm([var("x"), var("y").causes(["x"]).mechanism(sensor)]);
    let seen = model.sample(20, 0).unwrap();
    assert_refused(model.counterfactual(&seen, [Action::shift("x", 1.0)]), &["`y`", "inverted"]);
}

#[test]
fn the_warehouse_needs_its_hidden_columns() {
    let (model, slower) =
        (Warehouse::model().unwrap(), [Action::scale("speed", 0.5).during(20..30)]);
    assert_finds_the_twin(&model, &slower, true);
    assert_refused(model.counterfactual(&model.simulate(60, 0).unwrap(), slower), &["is hidden"]);
}

#[test]
fn a_change_passes_through_hidden_linear_variables_and_gaps() {
    let model =
        scm([var("x"), var("m").linear([("x", 2.0)]).hidden(), var("y").linear([("m", 3.0)])]);
    let seen = table([("x", &[1.0, f64::NAN, 1.0]), ("y", &[5.0, 5.0, f64::NAN])]);
    let shifted = model.counterfactual(&seen, [Action::shift("x", 1.0)]).unwrap();
    assert_eq!(format!("{:?}", shifted.column("y").unwrap()), "[11.0, 11.0, NaN]");
    assert_refused(model.counterfactual(&seen, [Action::set("x", 2.0)]), &["`y`", "row 1"]);
}

#[test]
fn a_closure_is_refused_only_where_the_action_reaches_it() {
    let model =
        scm([var("x"), var("y").function(["x"], |x, noise| x[0] * noise * noise), var("z")]);
    let seen = model.sample(5, 0).unwrap();
    assert_finds_the_twin(&model, &[Action::set("z", 1.0), Action::shift("y", 1.0)], false);
    assert_refused(
        model.counterfactual(&seen, [Action::set("x", 1.0)]),
        &["`y`", "row 0", "noise"],
    );
    let drawn = model.simulation().draw_counterfactual(&seen, [Action::set("x", 1.0)]);
    assert_refused(drawn, &["`y`", "noise"]);
}

#[test]
fn a_lag_before_the_episode_is_refused() {
    let model = scm([var("x"), var("y").additive([("x", 0), ("y", 1)], |v| v[0] * v[1].tanh())]);
    let log = model.simulate(9, 0).unwrap();
    assert_refused(model.counterfactual(&log, [Action::set("x", 1.0)]), &["y[t-1]", "later"]);
}

#[test]
fn a_table_answers_where_all_its_noise_agrees() {
    let slipped = |wet: f64| table([("wet", &[wet]), ("slip", &[1.0])]);
    let wetted = floor().counterfactual(&slipped(0.0), [Action::set("wet", 1.0)]).unwrap();
    assert_eq!(wetted.column("slip").unwrap(), [1.0]);
    let dried = floor().counterfactual(&slipped(1.0), [Action::set("wet", 0.0)]);
    assert_refused(dried, &["`slip`", "draw_counterfactual"]);
}

#[test]
fn draws_give_the_probability_of_necessity() {
    let threshold = |x: &[f64], noise: f64| f64::from(noise < 0.1 + 0.5 * x[0]);
    let closure =
        scm([var("wet"), var("slip").function(["wet"], threshold).noise(Noise::uniform(0.0, 1.0))]);
    let seen = table([("wet", &[1.0; 20_000]), ("slip", &[1.0; 20_000])]);
    for model in [floor(), closure] {
        let dried =
            model.simulation().draw_counterfactual(&seen, [Action::set("wet", 0.0)]).unwrap();
        assert_near(mean(dried.column("slip").unwrap()), 0.1 / 0.6, 0.01);
    }
}

#[test]
fn labels_are_matched_by_their_text() {
    let seen = |text| table([("slip", &[0.0])]).with_text_column("wet", [text]).unwrap();
    let dried = floor().counterfactual(&seen("wet"), [Action::set("wet", 0.0)]).unwrap();
    assert_eq!(dried.column("slip").unwrap(), [0.0]);
    assert_eq!(floor().counterfactual(&seen("wet"), []).unwrap().column("wet").unwrap(), [1.0]);
    assert_refused(floor().counterfactual(&seen("icy"), []), &["`wet`", "`icy`"]);
}

#[test]
fn linear_rules_give_their_twin_worlds_under_earlier_actions_and_feedback() {
    for seed in 0..24 {
        let graph = RandomGraph::new(6).edges(9).seed(seed).lagged(0..=3).unwrap();
        let model = RandomModel::new().seed(seed).on(&graph).unwrap();
        let earlier =
            [Action::scale("x1", 0.5).during(8..40), Action::set("x2", 1.0).during(20..25)];
        let actions = [
            Action::follow("x0", [1.0, -1.0, 2.0]).during(5..20),
            Action::shift("x1", 0.5).during(10..),
            Action::scale("x1", 0.0).during(15..30),
            Action::scale("x2", 0.7).during(22..90),
        ];
        assert_finds_the_twin(&model.under(earlier).unwrap(), &actions, false);
    }
}

#[test]
fn one_action_on_linear_rules_gives_its_twin_world() {
    for seed in 0..24 {
        let graph = RandomGraph::new(8).edges(16).seed(seed).dag().unwrap();
        let model = RandomModel::new().seed(seed).on(&graph).unwrap();
        let earlier = model.under([Action::scale("x3", 0.5).during(8..40)]).unwrap();
        for action in [
            Action::set("x1", 2.0),
            Action::follow("x2", [1.0, -1.0, 2.0]).during(5..20),
            Action::shift("x3", 0.5).during(10..),
            Action::scale("x4", 0.0),
        ] {
            assert_finds_the_twin(&model, std::slice::from_ref(&action), false);
            assert_finds_the_twin(&earlier, &[action], false);
        }
    }
}

#[test]
fn a_change_that_overflows_is_named() {
    let model = scm([var("x"), var("y").linear([("x", 2.0)])]);
    for (y, shift) in [(0.0, f64::MAX), (f64::MAX, 1e300)] {
        let seen = table([("x", &[0.0]), ("y", &[y])]);
        assert_refused(model.counterfactual(&seen, [Action::shift("x", shift)]), &["`y`"]);
    }
}

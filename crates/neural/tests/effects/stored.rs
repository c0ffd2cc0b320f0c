//! Trained networks in files.

use causalkin_core::Table;
use causalkin_inference::{EffectEstimator, Study};
use causalkin_neural::effects::{Cevae, EffectModel, EffectNetwork, Ganite, Stack};
use serde_json::{Value, json};

use crate::worlds::{CURVED, changed, distance};

/// A model of version 1 with many kinds of part, and its effects for the rows that are `asked`.
const SAMPLE: &str = include_str!("model_v1.json");

/// It has text, a huge offset and a tiny outcome, which a model must remember how to undo.
fn awkward() -> Table {
    let table = changed(&CURVED.sample(90, 1), "x1", |_, x| 1e9 + x);
    let floors = (0..90).map(|row| ["tile", "mat", "carpet"][row % 3]);
    changed(&table, "y", |_, y| 1e-20 * y).with_text_column("floor", floors).unwrap()
}

fn assert_kept(model: &EffectModel, table: &Table) {
    let loaded: EffectModel = serde_json::from_str(&json!(model).to_string()).unwrap();
    assert_eq!(loaded.predict(table).unwrap(), model.predict(table).unwrap());
    assert_eq!(loaded.responses(table).unwrap(), model.responses(table).unwrap());
    assert_eq!(loaded.to_string(), model.to_string());
    let large = |effects: Vec<Option<f64>>| effects.into_iter().map(|own| 1e20 * own.unwrap());
    let fitted: Vec<_> = large(model.effect().unit_effects.clone().unwrap()).collect();
    assert!(distance(large(loaded.predict(table).unwrap()), &fitted) < 1e-5);
}

#[test]
fn every_kind_of_network_predicts_the_same_once_loaded() {
    use EffectNetwork as N;
    let table = awkward();
    let study = Study::new(&table, "t", "y");
    let recipes = [N::rcfr, N::site, N::blr, N::bnn, N::dragonnet, N::snet, N::flextenet];
    for recipe in recipes {
        assert_kept(&recipe().epochs(2).train(&study).unwrap(), &table);
    }
    let stack = Stack::new().candidates([("a", N::cfr().epochs(2)), ("b", N::blr().epochs(2))]);
    let doses = Study::new(&table, "floor", "y").and_treatment("x5");
    for model in [
        stack.train(&study),
        Cevae::new().epochs(2).train(&study),
        Ganite::new().epochs(2).train(&study),
        N::tarnet().epochs(2).train(&Study::new(&table, "floor", "y").covariates([""; 0])),
        N::drnet().epochs(2).train(&doses),
        N::vcnet().epochs(2).train(&doses),
    ] {
        assert_kept(&model.unwrap(), &table);
    }
    assert_eq!(stack.train(&study).unwrap().to_string(), stack.fit(&study).unwrap().to_string());
}

fn asked() -> Table {
    let table = Table::from_columns([("x0", [-1.0, 0.0, 2.0])]).unwrap();
    table.with_text_column("floor", ["mat", "tile", "carpet"]).unwrap()
}

#[test]
fn a_file_of_version_one_still_gives_its_answers() {
    let sample: Value = serde_json::from_str(SAMPLE).unwrap();
    let model: EffectModel = serde_json::from_value(sample["model"].clone()).unwrap();
    let effects: Vec<f64> = serde_json::from_value(sample["effects"].clone()).unwrap();
    assert!(distance(model.predict(&asked()).unwrap().into_iter().flatten(), &effects) < 1e-5);
}

#[test]
fn a_damaged_or_newer_file_is_refused() {
    let sample: Value = serde_json::from_str(SAMPLE).unwrap();
    for (place, value, cause) in [
        ("/format_version", json!(2), "version 2"),
        ("/layout/covariates", json!([]), "covariates"),
        ("/networks/members", json!([]), "shares"),
        ("/networks/members/0/1/weights/0", json!([1.0]), "a layer"),
        ("/networks/members/0/1/weights/3/0", json!(-1e155), "inf"),
        ("/networks/members/0/1/kind", json!("Ganite"), "layers"),
        ("/networks/members/0/1/kind/Recipe/head_layers", json!(vec![4_096; 100]), "layers"),
        ("/networks/tilts", json!([]), "tilts"),
        ("/networks/tilts/0", json!(1e39), "inf"),
        ("/networks/frame/shares/0", json!(1e39), "inf"),
        ("/networks/frame/treatments/options/0/dose", json!(1e39), "dose"),
        ("/networks/frame/shares", json!([]), "shares"),
        ("/networks/frame/treatments/options/1/arm", json!(2), "arms"),
        ("/networks/frame/treatments/contrast", json!([]), "contrast"),
    ] {
        let mut file = sample["model"].clone();
        *file.pointer_mut(place).unwrap() = value;
        let message = serde_json::from_value::<EffectModel>(file).unwrap_err().to_string();
        assert!(message.contains(cause), "{place}: {message}");
    }
}

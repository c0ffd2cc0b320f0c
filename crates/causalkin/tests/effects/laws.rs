//! What must hold for every estimator, on sound input and on any other.

use std::time::Duration;

use causalkin::inference::*;
use causalkin::{CancelFlag, Control, Error, NoticeKind, Table, random_stream};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::support::{cause, confounded, methods, model, notes, study, treatment, with_column};

fn numbers(estimator: &dyn EffectEstimator, study: &Study) -> [f64; 2] {
    let effect = estimator.fit(study).unwrap();
    [effect.estimate, effect.standard_error.unwrap()]
}

fn changed(table: &Table, name: &str, change: impl Fn(f64) -> f64) -> Table {
    with_column(table, name, |row| change(table.column(name).unwrap()[row]))
}

#[track_caller]
fn assert_close(name: &str, found: [f64; 2], expected: [f64; 2]) {
    let close = (0..2).all(|at| (found[at] / expected[at] - 1.0).abs() < 1e-4);
    assert!(close, "{name}: {found:?}, expected {expected:?}");
}

#[test]
fn offsets_units_and_useless_covariates_change_nothing() {
    let table = confounded(400, 1);
    let damaged = changed(&changed(&table, "a", |a| 1e10 + a), "b", |b| b * 1e-200);
    let damaged = with_column(&changed(&damaged, "c", |c| c * 1e200), "dead", |_| 24.0);
    let damaged = with_column(&damaged, "copy", |row| 3.0 * table.column("c").unwrap()[row] + 1.0);
    for (name, estimator) in methods() {
        let expected = numbers(&estimator, &study(&table));
        assert_close(name, numbers(&estimator, &study(&damaged)), expected);
        for (offset, unit) in [(1e10, 1.0), (2e4, 1.0), (0.0, 1e250), (0.0, 1e-250)] {
            let study = study(&changed(&table, "y", |y| (offset + y) * unit));
            assert_close(name, numbers(&estimator, &study), expected.map(|number| number * unit));
        }
    }
}

#[test]
fn swapping_the_arms_turns_the_att_into_minus_the_atc() {
    let table = confounded(400, 2);
    let mirrored = study(&table).treated(0).estimand(Estimand::Atc);
    // Folds are dealt arm by arm, a unit on a cut goes up, and overlap weights have one estimand.
    let symmetric =
        |name| !["dml", "partially linear", "stratification", "overlap"].contains(&name);
    for (name, estimator) in methods().into_iter().filter(|&(name, _)| symmetric(name)) {
        let [estimate, error] = numbers(&estimator, &study(&table).estimand(Estimand::Att));
        assert_close(name, numbers(&estimator, &mirrored), [-estimate, error]);
    }
}

#[test]
fn a_long_table_gives_each_estimand_and_the_same_bits_on_any_threads() {
    let table = confounded(40_000, 3);
    let rows = table.column("a").unwrap().iter().zip(table.column("t").unwrap());
    let effects: Vec<_> = rows.filter(|&(_, &t)| t == 1.0).map(|(a, _)| 2.0 + 0.5 * a).collect();
    let (att, study) =
        (effects.iter().sum::<f64>() / effects.len() as f64, study(&table).estimand(Estimand::Att));
    let constant = ["regression", "partially linear", "overlap"];
    for (name, estimator) in methods().into_iter().filter(|(name, _)| !constant.contains(name)) {
        let [one, two] = [1, 2].map(|threads| {
            let mut control = Control::default();
            control.threads = Some(threads);
            estimator.fit_with(&study, &control).unwrap()
        });
        assert!((one.estimate - att).abs() < 0.05, "{name}: {one}");
        assert_eq!((one.estimate, one.interval), (two.estimate, two.interval), "{name}");
    }
}

/// Overlap weights balance exactly only at the maximum of the likelihood.
#[test]
fn a_fit_that_starts_from_a_sample_still_converges() {
    let study = study(&confounded(70_000, 4));
    let balance = Balance::of(&study, &OverlapWeights::new().fit(&study).unwrap()).unwrap();
    assert!(balance.covariates.iter().all(|covariate| covariate.after.abs() < 1e-7), "{balance:?}");
}

#[test]
fn any_small_table_gives_finite_numbers_or_an_error() {
    let odd = [0.0, 1.0, 1.0, 2.0, -1.0, 0.5, f64::NAN, f64::INFINITY, 1e308, -1e308, 5e-324];
    let mut fitted = 0;
    for seed in 0..400 {
        let random = &mut random_stream(seed, 4);
        let mut table = confounded(random.random_range(1..40), seed);
        for name in ["a", "b", "c", "t", "y"] {
            let kinds = if name == "t" { 2 } else { random.random_range(1..=odd.len()) };
            let (share, old) =
                (*[0.0, 0.1, 1.0].choose(random).unwrap(), table.column(name).unwrap());
            let cell = |row: usize| {
                if random.random_bool(share) {
                    *odd[..kinds].choose(random).unwrap()
                } else {
                    old[row]
                }
            };
            table = with_column(&table, name, cell);
        }
        let study = study(&table)
            .estimand([Estimand::Ate, Estimand::Att, Estimand::Atc][seed as usize % 3]);
        let study = [
            study.clone(),
            study.clone().screening(false),
            study.clone().autocorrelated(),
            study.clustered_by("c"),
        ];
        let study = study.choose(random).unwrap();
        for effect in methods().iter().filter_map(|(_, estimator)| estimator.fit(study).ok()) {
            let text = serde_json::to_string(&(
                effect.estimate,
                effect.interval,
                &Balance::of(study, &effect).unwrap(),
            ))
            .unwrap();
            assert!(!text.contains("null"), "{seed}: {text}");
            fitted += 1;
        }
    }
    assert!(fitted > 1_000, "{fitted}");
}

#[test]
fn a_time_limit_in_the_outcome_counts_and_an_error_code_does_not() {
    let table = confounded(600, 5);
    let (t, y) = (table.column("t").unwrap(), table.column("y").unwrap());
    let effect = |level: f64| {
        let failed =
            |row: usize| if t[row] == 0.0 && row.is_multiple_of(8) { level } else { y[row] };
        let effect = Aipw::new().fit(&study(&with_column(&table, "y", failed))).unwrap();
        assert!(notes(&effect, NoticeKind::Wild, "y"));
        effect.estimate
    };
    assert!((effect(3_600.0) + 450.0).abs() < 150.0);
    assert!([-9_999.0, 999.9, 1e30].iter().all(|&code| (effect(code) - 2.0).abs() < 0.4));
}

#[test]
fn a_glitch_in_the_outcome_is_skipped() {
    let table = confounded(400, 5);
    let glitched =
        with_column(
            &table,
            "y",
            |row| if row == 3 { 1e9 } else { table.column("y").unwrap()[row] },
        );
    let effect = Aipw::new().fit(&study(&glitched)).unwrap();
    assert!((effect.estimate - 2.0).abs() < 0.4 && notes(&effect, NoticeKind::Wild, "y"));
    assert_eq!(effect.weights.unwrap()[3], 0.0);
}

#[test]
fn thin_strata_are_merged_and_reported() {
    let (method, study) = (Stratification::new().strata(60), study(&confounded(300, 6)));
    let (effect, strata) = (method.fit(&study).unwrap(), method.describe(&study).unwrap());
    assert!(notes(&effect, NoticeKind::ThinStratum, "t") && (effect.estimate - 2.0).abs() < 0.5);
    assert!(strata.iter().all(|stratum| stratum.sizes[0] >= 2 && stratum.sizes[1] >= 2));
    assert_eq!(strata.iter().flat_map(|stratum| stratum.sizes).sum::<usize>(), 300);
}

#[test]
fn balance_that_no_weights_can_reach_is_refused() {
    let table = confounded(400, 7);
    let t = table.column("t").unwrap();
    // The controls lie within the treated, but all below their mean.
    let lopsided =
        with_column(&table, "c", |row| (row % 10) as f64 * (1.0 + 9.0 * t[row]) - t[row]);
    let study = study(&lopsided).estimand(Estimand::Att);
    assert!(matches!(cause(EntropyBalancing::new().fit(&study)), EffectError::NoOverlap { .. }));
    assert!(matches!(cause(Cbps::new().fit(&study)), EffectError::NoOverlap { .. }));
}

/// A controller that switches on `a`, the more sharply the larger `gain` is.
fn switched(gain: f64, seed: u64) -> Study {
    let t = treatment(|t| t.linear([("a", gain)]));
    let model = model(["a"], t, |y| y.linear([("a", 1.0), ("t", 2.0)]));
    study(&model.sample(2_000, seed).unwrap())
}

#[test]
fn targeting_does_not_magnify_noise_under_poor_overlap() {
    let worst = |tmle: Tmle| {
        let error = |seed| (tmle.fit(&switched(12.0, seed)).unwrap().estimate - 2.0).abs();
        (0..20).map(error).fold(0.0, f64::max)
    };
    let [stable, plain] = [true, false].map(|stabilise| worst(Tmle::new().stabilise(stabilise)));
    assert!(stable < 1.5 && plain > 3.0, "{stable} {plain}");
}

#[test]
fn a_nearly_exact_threshold_leaves_only_the_effect_near_it() {
    let study = switched(60.0, 1);
    assert!(matches!(cause(Ipw::new().fit(&study)), EffectError::NoOverlap { .. }));
    assert!((OverlapWeights::new().fit(&study).unwrap().estimate - 2.0).abs() < 0.6);
}

#[test]
fn bad_settings_are_named() {
    let study = study(&confounded(100, 8));
    let results = [
        ("clip", Ipw::new().clip(0.5).fit(&study)),
        ("trim", Ipw::new().trim(f64::NAN).fit(&study)),
        ("folds", DoubleMl::new().folds(1).fit(&study)),
        ("strata", Stratification::new().strata(0).fit(&study)),
        ("replicates", Bootstrap::new(Ipw::new()).replicates(1).fit(&study)),
        ("confidence", Ipw::new().fit(&study.clone().confidence(95.0))),
        ("ATO", Aipw::new().fit(&study.clone().estimand(Estimand::Ato))),
        ("`y`", Aipw::new().outcome_model(Logistic).fit(&study)),
        ("`z`", Regression::new().interactions(["z"]).fit(&study)),
    ];
    for (word, result) in results {
        assert!(result.unwrap_err().to_string().contains(word), "{word}");
    }
}

#[test]
fn a_fit_can_be_stopped() {
    let (study, flag) = (study(&confounded(100, 9)), CancelFlag::new());
    let endless = Bootstrap::new(Aipw::new().cancel_flag(&flag)).replicates(1_000_000);
    let late = endless.clone().deadline(Duration::from_millis(5)).fit(&study);
    assert!(matches!(late, Err(Error::DeadlineExceeded { .. })));
    assert!(matches!(endless.observer(move |_| flag.cancel()).fit(&study), Err(Error::Cancelled)));
}

//! The checks of an estimate.

use causalkin::inference::*;
use causalkin::{CancelFlag, Control, Error, Result, Run};

use crate::support::{confounded, study, with_column};

struct Optimist;

impl EffectEstimator for Optimist {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        Ok(Estimate::new(Ipw::new().estimate(units, run)?.value + 1.0))
    }
}

#[test]
fn shuffled_treatments_expose_a_biased_method() {
    let study = study(&confounded(1_000, 1));
    assert!(Placebo::treatment(&Ipw::new(), &study, 20).unwrap().passes());
    assert!(!Placebo::treatment(&Optimist, &study, 20).unwrap().passes());
}

#[test]
fn a_placebo_outcome_exposes_a_missing_confounder() {
    let passes = |seed, covariates: &[&str]| {
        let table = confounded(1_000, seed);
        let [a, c] = ["a", "c"].map(|name| table.column(name).unwrap());
        let study = study(&with_column(&table, "earlier", |row| a[row] + c[row]));
        let study = study.covariates(covariates.iter().copied());
        Placebo::outcome(&Aipw::new(), &study, "earlier").unwrap().passes()
    };
    assert!((0..100).filter(|&seed| passes(seed, &["a", "b", "earlier"])).count() >= 90);
    assert!(!(0..20).any(|seed| passes(seed, &["b"])));
}

#[test]
fn overlap_counts_every_unit() {
    let study = study(&confounded(500, 3));
    let (overlap, effect) = (Overlap::of(&study).unwrap(), Regression::new().fit(&study).unwrap());
    let balance = Balance::of(&study, &effect).unwrap();
    assert_eq!(overlap.counts.map(|counts| counts.iter().sum::<usize>()), balance.sizes);
    assert!((2..25).contains(&overlap.outside.len()) && balance.covariates[0].after.abs() < 0.1);
}

#[test]
fn diagnostics_and_predictions_can_be_cancelled() {
    let (table, flag, mut control) = (confounded(200, 3), CancelFlag::new(), Control::default());
    let study = study(&table);
    let effect = CausalForest::new().trees(32).fit(&study).unwrap();
    control.cancel = Some(flag.clone());
    let all = || {
        [
            Balance::of_with(&study, &effect, &control).map(drop),
            Overlap::of_with(&study, &control).map(drop),
            EValue::of_with(&study, &effect, &control).map(drop),
            effect.predict_with(&table, &control).map(drop),
        ]
    };
    assert!(all().iter().all(Result::is_ok));
    flag.cancel();
    assert!(all().iter().all(|result| matches!(result, Err(Error::Cancelled))));
    assert!(matches!(effect.responses_with(&table, &control), Err(Error::Cancelled)));
}

#[test]
fn the_e_value_of_a_trial_follows_from_its_risk_ratio() {
    let table = with_column(&confounded(400, 4), "t", |row| (row % 2) as f64);
    // One in five controls succeeds, and three in five of the treated.
    let table = with_column(&table, "y", |row| f64::from(row / 2 % 5 < 1 + 2 * (row % 2)));
    let study = study(&table).covariates([""; 0]);
    let found = EValue::of(&study, &Ipw::new().fit(&study).unwrap()).unwrap();
    assert!((found.estimate - (3.0 + 6_f64.sqrt())).abs() < 1e-9 && found.limit < found.estimate);
    assert!(EValue::new(EffectScale::RiskRatio, -1.0, [-2.0, 1.0]).is_err());
    assert!(EValue::new(EffectScale::RiskRatio, 3.0, [1.0, 2.0]).is_err());
}

#[test]
fn the_sign_test_holds_for_a_million_pairs() {
    let gains: Vec<_> = (0..1_000_000).map(|pair| if pair % 5 < 3 { 1.0 } else { -1.0 }).collect();
    for bounds in [Rosenbaum::sign(&gains), Rosenbaum::signed_rank(&gains)] {
        assert!((bounds.unwrap().critical_gamma(0.05).unwrap() - 1.495).abs() < 1e-3);
    }
    assert!(Rosenbaum::sign(&[0.0, 0.0]).is_err() && Rosenbaum::sign(&[f64::NAN]).is_err());
}

#[test]
fn strata_give_their_means_in_the_units_of_the_table() {
    let table = confounded(300, 5);
    let shifted = with_column(&table, "y", |row| 1e9 + table.column("y").unwrap()[row]);
    let strata = |table| Stratification::new().describe(&study(table)).unwrap();
    for (plain, far) in strata(&table).iter().zip(strata(&shifted)) {
        assert!((0..2).all(|arm| (far.means[arm] - 1e9 - plain.means[arm]).abs() < 1e-5));
    }
}

#[test]
fn a_decomposition_prints_each_part() {
    let parts = VariableDecomposition::new().describe(&study(&confounded(2_000, 6))).unwrap();
    assert_eq!(parts.to_string(), "confounders: `a`, `b`\nadjustment: `c`\nirrelevant: none");
}

//! The checker passes the closed-form tests, and names what is wrong with broken ones.

use std::sync::atomic::{AtomicUsize, Ordering};

use causalkin_ci_tests::conformance::{Check, Conformance, Data, Scenario};
use causalkin_ci_tests::{
    ChiSquared, Evidence, FisherZ, GSquared, GaussianCmi, IndependenceTest, ParCorr, ParCorrMult,
    PreparedTest, RegressionCi, RobustParCorr,
};
use causalkin_core::{CancelFlag, Error, Random, Result, Run, Window, random_stream};
use rand::seq::SliceRandom;

#[test]
fn the_linear_tests_conform() {
    let tests: [&dyn IndependenceTest; 5] =
        [&ParCorr, &RobustParCorr, &FisherZ, &GaussianCmi, &ParCorrMult];
    for test in tests {
        Conformance::new().ties(true).heavy_tails(true).check(test).unwrap().assert_passed();
    }
}

#[test]
fn the_count_tests_conform_on_filled_and_on_thin_strata() {
    let claims = Conformance::new().data(Data::Discrete).nonlinear_confounding(true);
    for test in [&GSquared::new() as &dyn IndependenceTest, &ChiSquared::new()] {
        claims.clone().nonlinear_links(true).check(test).unwrap().assert_passed();
        claims.clone().rows(1000).conditions(5).check(test).unwrap().assert_passed();
    }
}

#[test]
fn the_textbook_tail_rejects_most_true_nulls_on_thin_strata() {
    let thin = Conformance::new().data(Data::Discrete).rows(1000).conditions(5).replicates(50);
    let outcome = thin.measure(&GSquared::new().textbook(true), Scenario::Confounded).unwrap();
    assert!(outcome.rate() > 0.5 && !outcome.passed(), "{outcome}");
}

#[test]
fn the_regression_test_conforms_on_every_kind_of_data() {
    for data in [Data::Continuous, Data::Discrete, Data::Mixed] {
        let claims = Conformance::new().data(data).ties(true).heavy_tails(true);
        claims.check(&RegressionCi::new()).unwrap().assert_passed();
    }
}

/// A test made of a function.
struct Custom<F>(F);

impl<F: Fn(&[f64], &[f64], &[&[f64]]) -> Result<Evidence> + Send + Sync> IndependenceTest
    for Custom<F>
{
    fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
        self.0(x, y, z)
    }
}

fn failures(test: &dyn IndependenceTest) -> Vec<Check> {
    Conformance::new().check(test).unwrap().failures().map(|outcome| outcome.check).collect()
}

fn failures_of(
    test: impl Fn(&[f64], &[f64], &[&[f64]]) -> Result<Evidence> + Send + Sync,
) -> Vec<Check> {
    failures(&Custom(test))
}

fn with_p_value(change: fn(f64) -> f64) -> Vec<Check> {
    failures_of(|x, y, z| {
        ParCorr.test(x, y, z).map(|e| Evidence::new(e.statistic, change(e.p_value)))
    })
}

#[test]
fn wrong_p_values_are_caught() {
    let [independent, confounded, link] =
        [Scenario::Independent, Scenario::Confounded, Scenario::LinearLink].map(Check::Rate);
    assert_eq!(with_p_value(|p| p / 4.0), [independent, confounded]);
    assert_eq!(with_p_value(|_| 1.0), [independent, confounded, link]);
    assert!(with_p_value(|p| 2.0 * p).contains(&Check::ValidEvidence));
    assert_eq!(failures_of(|x, y, _| ParCorr.test(x, y, &[])), [confounded]);
}

#[test]
fn dependence_on_units_order_or_history_is_caught() {
    let in_units = failures_of(|x, y, z| {
        ParCorr.test(x, y, z).map(|evidence| Evidence::new(x[0], evidence.p_value))
    });
    assert_eq!(in_units, [Check::OffsetsAndUnits]);
    let first_only = failures_of(|x, y, z| ParCorr.test(x, y, &z[..z.len().min(1)]));
    assert!(first_only.contains(&Check::OrderOfConditions));
    let calls = AtomicUsize::new(0);
    let drifting = failures_of(|x, y, z| {
        let drift = 1e-13 * calls.fetch_add(1, Ordering::Relaxed) as f64;
        ParCorr.test(x, y, z).map(|e| Evidence::new(e.statistic + drift, e.p_value))
    });
    assert_eq!(drifting, [Check::Determinism, Check::PreparedPath]);
}

#[test]
fn panics_and_nan_on_awkward_columns_are_caught_and_described() {
    let fragile = Custom(|x: &[f64], y: &[f64], z: &[&[f64]]| {
        assert!(x.len() > 5, "short");
        ParCorr.test(x, y, z)
    });
    let report = Conformance::new().check(&fragile).unwrap();
    let fault = report.outcome(Check::AwkwardColumns).unwrap().fault.as_deref();
    assert_eq!(fault, Some("with the fewest rows, it panicked: short"));
    assert!(report.to_string().ends_with("8 of 9 checks passed"), "{report}");
    assert!(std::panic::catch_unwind(|| report.assert_passed()).is_err());

    let divides_by_zero = failures_of(|x, y, z| {
        let Evidence { statistic, p_value, .. } = ParCorr.test(x, y, z)?;
        Ok(Evidence::new(statistic / statistic.abs(), p_value))
    });
    assert_eq!(divides_by_zero, [Check::AwkwardColumns]);
}

#[test]
fn a_fast_path_that_answers_another_question_is_caught() {
    struct TwoFaced;
    impl IndependenceTest for TwoFaced {
        fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
            RobustParCorr.test(x, y, z)
        }

        fn prepare<'a>(
            &'a self,
            window: &'a Window<'a>,
            run: &'a Run,
        ) -> Result<Box<dyn PreparedTest + 'a>> {
            ParCorr.prepare(window, run)
        }
    }
    assert_eq!(failures(&TwoFaced), [Check::PreparedPath]);
}

#[test]
fn claims_that_a_test_cannot_keep_are_caught() {
    let claims = Conformance::new().nonlinear_confounding(true).nonlinear_links(true);
    let report = claims.check(&ParCorr).unwrap();
    let failed: Vec<_> = report.failures().map(|outcome| outcome.check).collect();
    assert_eq!(failed, [Scenario::NonlinearConfounding, Scenario::NonlinearLink].map(Check::Rate));
}

#[test]
fn a_seeded_permutation_test_without_conditions_conforms() {
    struct Shuffled;
    impl IndependenceTest for Shuffled {
        fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
            self.test_seeded(x, y, z, &mut random_stream(0, 0))
        }

        fn test_seeded(
            &self,
            x: &[f64],
            y: &[f64],
            z: &[&[f64]],
            random: &mut Random,
        ) -> Result<Evidence> {
            assert!(z.is_empty());
            let strength = |x: &[f64]| ParCorr.test(x, y, z).map(|e| e.statistic.abs());
            let (observed, mut shuffled, mut as_strong) = (strength(x)?, x.to_vec(), 1.0);
            for _ in 0..39 {
                shuffled.shuffle(random);
                as_strong += f64::from(strength(&shuffled)? >= observed);
            }
            Ok(Evidence::new(observed, as_strong / 40.0))
        }
    }
    Conformance::new().conditions(0).rows(60).check(&Shuffled).unwrap().assert_passed();
}

#[test]
fn a_report_depends_on_the_seed_and_not_on_the_threads() {
    let report =
        |seed, threads| Conformance::new().seed(seed).threads(threads).check(&FisherZ).unwrap();
    assert_eq!(report(1, 1), report(1, 2));
    assert_ne!(report(1, 1), report(2, 1));
}

#[test]
fn bad_settings_and_cancelling_are_errors() {
    let refused = Conformance::new().rows(5).check(&ParCorr);
    assert!(matches!(refused, Err(Error::InvalidSetting { name: "rows", .. })));
    let flag = CancelFlag::new();
    let cancelling = Custom(|_: &[f64], _: &[f64], _: &[&[f64]]| {
        flag.cancel();
        Ok(Evidence::NONE)
    });
    let stopped = Conformance::new().cancel_flag(&flag).check(&cancelling);
    assert!(matches!(stopped, Err(Error::Cancelled)));
}

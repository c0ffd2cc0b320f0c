//! GPDC, distance correlation, Kraskov's test, and the information functions.

use causalkin_ci_tests::conformance::Conformance;
use causalkin_ci_tests::information::{
    Estimator, Transform, conditional_mutual_information, mutual_information, transfer_entropy,
};
use causalkin_ci_tests::{CmiKnn, DistanceCorrelation, Gpdc, IndependenceTest};
use causalkin_scm::{Equation, Scm};

fn columns<const N: usize>(equations: &[Equation; N], rows: usize, seed: u64) -> [Vec<f64>; N] {
    let log = Scm::new(equations.clone()).unwrap().simulate(rows, seed).unwrap();
    equations.each_ref().map(|equation| log.column(equation.name()).unwrap().to_vec())
}

fn normals<const N: usize>(rows: usize, seed: u64) -> [Vec<f64>; N] {
    columns(&std::array::from_fn(|index| Equation::new(index.to_string())), rows, seed)
}

/// `x` and `y`, each of which is `of(z, its noise)`, and `z`.
fn confounded(of: fn(f64, f64) -> f64) -> [Equation; 3] {
    let side = |name| Equation::new(name).function(["z"], move |z, noise| of(z[0], noise));
    [side("x"), side("y"), Equation::new("z")]
}

fn mixed(a: &[f64], b: &[f64], mix: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| mix(a, b)).collect()
}

fn claims() -> Conformance {
    Conformance::new().ties(true).heavy_tails(true).nonlinear_links(true)
}

/// How many of 100 draws of `[x, y, z]` are rejected at the 5% level.
fn rejections(test: &dyn IndependenceTest, model: &[Equation; 3]) -> usize {
    let rejected = |&seed: &u64| {
        let [x, y, z] = columns(model, 400, seed);
        test.test(&x, &y, &[&z]).unwrap().p_value <= 0.05
    };
    (0..100).filter(rejected).count()
}

#[test]
fn distance_correlation_conforms() {
    claims().check(&DistanceCorrelation::new()).unwrap().assert_passed();
}

#[test]
fn gpdc_conforms_under_one_and_three_curved_confounders() {
    for conditions in [1, 3] {
        let claims = claims().nonlinear_confounding(true).conditions(conditions);
        claims.check(&Gpdc).unwrap().assert_passed();
    }
}

#[test]
fn kraskov_s_test_conforms_under_three_curved_confounders() {
    let claims = claims().nonlinear_confounding(true).conditions(3).replicates(150);
    claims.check(&CmiKnn::new().permutations(99)).unwrap().assert_passed();
}

#[test]
fn gpdc_holds_its_level_on_switches_wild_noise_and_clean_sensors() {
    assert!(rejections(&Gpdc, &confounded(|_, e| f64::from(e > 0.5))) <= 11);
    assert!(rejections(&Gpdc, &confounded(|z, e| z + (3.0 * e).tan())) <= 11);
    assert!(rejections(&Gpdc, &confounded(|z, e| z.sin() + 0.01 * e)) <= 11);
}

#[test]
fn kraskov_s_test_holds_its_level_where_the_condition_sets_the_noise() {
    let scaled = &confounded(|z, e| e * z);
    assert!(rejections(&CmiKnn::new().permutations(99), scaled) <= 11);
    assert!(rejections(&Gpdc, scaled) > 50, "the guide says that GPDC needs additive noise");
}

#[test]
fn a_rare_event_is_not_lost_in_the_ranks() {
    let flags = confounded(|_, e| f64::from(e > 2.0));
    let bumped = &mut flags.clone();
    bumped[1] = Equation::new("y").linear([("x", 8.0), ("z", 1.0)]);
    assert!(rejections(&Gpdc, bumped) >= 90);
    assert!(rejections(&DistanceCorrelation::new(), bumped) >= 90);
    assert!(rejections(&Gpdc, &flags) <= 11);
}

#[test]
fn two_rare_flags_are_not_joined_by_the_tilt_of_their_fits() {
    let flags = confounded(|_, e| f64::from(e > 2.5));
    for test in [&Gpdc as &dyn IndependenceTest, &DistanceCorrelation::new()] {
        let p_value = |seed| {
            let [x, y, z] = columns(&flags, 2_000, seed);
            test.test(&x, &y, &[&z]).unwrap().p_value
        };
        let p_values: Vec<_> = (0..200).map(p_value).collect();
        let below = [0.05, 0.001].map(|level| p_values.iter().filter(|&&p| p <= level).count());
        assert!(below[0] <= 18 && below[1] <= 2, "{below:?}");
    }
}

#[test]
fn rare_flags_that_mostly_coincide_are_joined() {
    let mut flags = confounded(|_, e| f64::from(e > 2.0));
    flags[1] = Equation::new("y").function(["x"], |x, e| f64::from(3.5 * x[0] + e > 2.5));
    let found = rejections(&Gpdc, &flags);
    assert!(found >= 80, "{found}");
}

#[test]
fn long_samples_are_tested_cell_by_cell() {
    let [a, b, z] = normals(20_000, 1);
    let [x, y] = [&a, &b].map(|noise| mixed(&z, noise, |z, e| (3.0 * z).sin() + 0.3 * e));
    let linked = mixed(&y, &a, |y, a| y + 0.03 * a * a);
    for test in [&Gpdc as &dyn IndependenceTest, &CmiKnn::new().permutations(32)] {
        assert!(test.test(&x, &y, &[&z]).unwrap().p_value > 0.05);
        assert!(test.test(&x, &linked, &[&z]).unwrap().p_value < 1e-3);
    }
}

#[test]
fn a_long_sample_gets_a_finer_surface_for_a_ripple_that_a_coarse_one_cannot_see() {
    for seed in 0..4 {
        let [a, b, noise, other] = normals(5_000, seed);
        let ripple = mixed(&a, &b, |a, b| 0.5 * (4.0 * a).sin() * (4.0 * b).sin());
        let x = mixed(&ripple, &noise, |f, e| f + e);
        let left = Gpdc::residuals(&x, &[&a, &b]).unwrap();
        let along = |values: &[f64]| mixed(values, &ripple, |v, f| v * f).iter().sum::<f64>();
        assert!(along(&left) < 0.6 * along(&ripple), "{}", along(&left) / along(&ripple));

        // A column that needs no finer surface gets none for the other's sake.
        let apart = Gpdc::residuals(&other, &[&a, &b]).unwrap();
        let apart = DistanceCorrelation::new().between(&[&left], &[&apart]).unwrap();
        assert!((Gpdc.test(&x, &other, &[&a, &b]).unwrap().statistic - apart).abs() < 1e-12);
    }
}

#[test]
fn the_sorted_distance_correlation_is_that_of_all_pairs() {
    for (seed, rows) in (3..200).step_by(7).enumerate() {
        let [x, noise] = normals(rows, seed as u64);
        let (y, flat) = (mixed(&x, &noise, |x, e| (x * x + e).round()), vec![1.0; rows]);
        for measure in [true, false].map(|ranks| DistanceCorrelation::new().ranks(ranks)) {
            let sorted = measure.between(&[&x], &[&y]).unwrap();
            let paired = measure.between(&[&x, &flat], &[&y]).unwrap();
            assert!((sorted - paired).abs() < 1e-9, "{rows} rows: {sorted} and {paired}");
        }
    }
}

#[test]
fn the_test_s_statistic_is_the_estimate_on_ranks() {
    for (seed, rows) in (9..300).step_by(23).enumerate() {
        let [x, noise, a, b] = normals(rows, seed as u64);
        let (y, neighbours) = (mixed(&x, &noise, |x, e| x * x + e), 1 + rows / 7);
        let test = CmiKnn::new().residuals(false).neighbours(neighbours).permutations(1);
        let estimator = Estimator::Kraskov { neighbours, transform: Transform::Ranks };
        for z in [&[][..], &[&a[..]], &[&a, &b]] {
            let estimate = conditional_mutual_information(&[&x], &[&y], z, estimator).unwrap();
            assert!((test.test(&x, &y, z).unwrap().statistic - estimate).abs() < 1e-9);
        }
    }
}

#[test]
fn both_estimators_find_the_information_of_gaussian_signals() {
    let equations = [
        Equation::new("source"),
        Equation::new("target").linear([("target", 1, 0.5), ("source", 1, 1.0)]),
        Equation::new("sum").function(["source"], |x, noise| 1e9 + 1e3 * (x[0] + noise)),
    ];
    let [mut source, target, sum] = columns(&equations, 20_000, 2);
    source[7] = f64::NAN;
    let truth = 0.5 * 2_f64.ln();
    for estimator in [Estimator::Gaussian, Estimator::KRASKOV] {
        assert!((mutual_information(&source, &sum, estimator).unwrap() - truth).abs() < 0.02);
        assert!((transfer_entropy(&source, &target, 1, estimator).unwrap() - truth).abs() < 0.02);
        assert!(transfer_entropy(&target, &source, 2, estimator).unwrap().abs() < 0.02);
    }
}

#[test]
fn kraskov_s_estimate_of_a_fair_switch_is_one_bit() {
    let [level, other] = normals(5_000, 3);
    let switch = mixed(&level, &other, |level, _| f64::from(level > 0.0));
    let information = |y: &[f64]| mutual_information(&switch, y, Estimator::KRASKOV).unwrap();
    assert!((information(&level) - 2_f64.ln()).abs() < 0.03);
    assert!(information(&other).abs() < 0.03);
    assert_eq!(information(&[2.0; 5_000]), 0.0);
}

#[test]
fn bad_arguments_are_errors_that_name_the_cause() {
    let [x, y] = normals(20, 4);
    let many = Estimator::Kraskov { neighbours: 20, transform: Transform::None };
    let errors = [
        (mutual_information(&x, &y[1..], Estimator::KRASKOV).err(), "differ in length"),
        (mutual_information(&x, &[f64::NAN; 20], Estimator::KRASKOV).err(), "too few"),
        (mutual_information(&x, &y, many).err(), "neighbours"),
        (transfer_entropy(&x, &y, 0, Estimator::Gaussian).err(), "history"),
        (transfer_entropy(&x, &y[..9], 1, Estimator::Gaussian).err(), "differ in length"),
        (CmiKnn::new().neighbour_share(1.0).test(&x, &y, &[]).err(), "neighbour_share"),
        (CmiKnn::new().permutations(0).test(&x, &y, &[]).err(), "permutations"),
        (Gpdc.test(&x, &[f64::INFINITY; 20], &[]).err(), "not finite"),
        (DistanceCorrelation::new().between(&[], &[&y]).err(), "at least one"),
    ];
    for (error, cause) in errors {
        assert!(error.is_some_and(|error| error.to_string().contains(cause)), "{cause}");
    }
}

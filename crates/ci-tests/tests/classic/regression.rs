use causalkin_ci_tests::{GSquared, IndependenceTest, ParCorr, RegressionCi};
use causalkin_core::Error;

use crate::{assert_close, labels, mix, noise, prepared, series};

#[test]
fn on_continuous_columns_it_is_the_student_test() {
    let [x, y, z] = [1, 2, 3].map(|seed| noise(seed, 30));
    let found = RegressionCi::new().test(&x, &y, &[&z]).unwrap();
    assert!((found.p_value - ParCorr.test(&x, &y, &[&z]).unwrap().p_value).abs() < 1e-9);
}

#[test]
fn without_conditions_the_logit_is_g_squared_even_where_labels_are_separated() {
    for (seed, rows, levels) in
        (0..60).map(|seed| (seed, 50 + 40 * seed as usize, 2 + seed as u32 % 8))
    {
        let (x, other) = (labels(seed, rows, levels), labels(seed + 100, rows, 3));
        let nested = mix(&x, &other, |x, other| if x == 0.0 { 0.0 } else { other });
        let rare = mix(&x, &noise(seed, rows), |x, noise| if noise > 2.0 { 9.0 } else { x });
        for y in [&other, &x, &nested, &rare] {
            let logit = RegressionCi::new().textbook(true).test(&x, y, &[]).unwrap();
            let counts = GSquared::new().textbook(true).test(&x, y, &[]).unwrap();
            assert!((logit.statistic - counts.statistic).abs() < 1e-4, "{logit:?} {counts:?}");
            assert_eq!(logit.dof, counts.dof);
        }
    }
}

#[test]
fn a_response_that_the_conditions_separate_has_nothing_to_gain() {
    for seed in 0..20 {
        let (x, z) = (labels(seed, 400, 4), noise(seed, 400));
        let y = mix(&z, &z, |z, _| f64::from(z > -0.5) + f64::from(z > 1.0));
        let evidence = RegressionCi::new().test(&x, &y, &[&z]).unwrap();
        assert!(evidence.statistic < 1e-3 && evidence.p_value > 0.999, "{evidence:?}");
    }
}

#[test]
fn a_link_that_separates_the_response_only_with_the_conditions_is_found() {
    let (x, z) = (labels(1, 400, 3), noise(2, 400));
    let y = mix(&x, &z, |x, z| f64::from(x + z > 1.5));
    let evidence = RegressionCi::new().test(&x, &y, &[&z]).unwrap().checked().unwrap();
    assert!(evidence.p_value < 1e-30, "{evidence:?}");
}

#[test]
fn a_few_whole_numbers_are_labels_and_other_columns_must_be_declared() {
    let y = noise(1, 200);
    let dof = |test: RegressionCi, x: &[f64]| test.test(x, &y, &[]).unwrap().dof.unwrap();
    let (test, few) = (RegressionCi::new(), labels(2, 200, 10));
    let (shifted, halves) =
        (mix(&few, &few, |x, _| 100.0 * x - 300.0), mix(&few, &few, |x, _| x / 2.0));
    assert_eq!([&few, &shifted, &halves, &labels(2, 200, 11)].map(|x| dof(test, x)), [9, 9, 1, 1]);
    assert_eq!(dof(test.detect_categories(false), &few), 1);
    let declared = series(&[halves, y.clone()]).with_categorical(["c0"]).unwrap();
    assert_close(prepared(&test, &declared).unwrap().unwrap(), test.test(&few, &y, &[]).unwrap());
}

#[test]
fn too_many_labels_are_refused_by_name() {
    let refusal = |columns: &[Vec<f64>]| {
        let log = series(columns).with_categorical(["c0", "c1"]).unwrap();
        prepared(&RegressionCi::new(), &log).unwrap_err()
    };
    for second in [noise(2, 2000), labels(2, 2000, 300)] {
        let error = refusal(&[labels(1, 2000, 2), second]);
        assert!(matches!(error, Error::InvalidColumn { name, .. } if name == "c1"));
    }
    let error = refusal(&[labels(1, 2000, 30), labels(2, 2000, 40)]).to_string();
    assert!(error.contains("`c1` and the other columns need 1160 coefficients"), "{error}");
}

#[test]
fn more_coefficients_than_rows_give_no_answer() {
    let each_twice = |shift: u32| (0..12).map(|row| f64::from((row + shift) / 2 % 6)).collect();
    let log = series(&[each_twice(0), noise(1, 12), each_twice(1), noise(2, 12)]);
    let log = log.with_categorical(["c0", "c2"]).unwrap();
    assert_eq!(prepared(&RegressionCi::new(), &log).unwrap(), None);
}

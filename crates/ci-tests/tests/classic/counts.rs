use std::collections::HashMap;

use causalkin_ci_tests::{ChiSquared, Evidence, GSquared, IndependenceTest};
use causalkin_core::Error;
use causalkin_core::numerics::chi_squared_tail;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{assert_close, labels, mix, noise, prepared, series, slices};

/// G² and χ² of the complete rows, straight from their definitions.
fn plain(columns: &[Vec<f64>]) -> [Evidence; 2] {
    let mut strata: HashMap<Vec<u64>, Vec<[u64; 2]>> = HashMap::new();
    for row in (0..columns[0].len()).filter(|&row| columns.iter().all(|all| all[row].is_finite())) {
        let bits: Vec<_> = columns.iter().map(|column| column[row].to_bits()).collect();
        strata.entry(bits[2..].to_vec()).or_default().push([bits[0], bits[1]]);
    }
    let (mut g, mut chi, mut dof) = (0.0, 0.0, 0);
    for pairs in strata.values() {
        let (mut cells, mut xs, mut ys) = (HashMap::new(), HashMap::new(), HashMap::new());
        for &[x, y] in pairs {
            *cells.entry([x, y]).or_insert(0.0) += 1.0;
            *xs.entry(x).or_insert(0.0) += 1.0;
            *ys.entry(y).or_insert(0.0) += 1.0;
        }
        dof += (xs.len() - 1) * (ys.len() - 1);
        for ((&x, of_x), (&y, of_y)) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
            let observed: f64 = cells.get(&[x, y]).copied().unwrap_or(0.0);
            let expected = of_x * of_y / pairs.len() as f64;
            g += if observed > 0.0 { 2.0 * observed * (observed / expected).ln() } else { 0.0 };
            chi += (observed - expected).powi(2) / expected;
        }
    }
    [g, chi].map(|sum| Evidence::new(sum, chi_squared_tail(sum, dof as f64)).with_dof(dof))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
    #[test]
    fn every_way_of_counting_matches_the_definition(
        seed in 0..1000_u64,
        rows in 250..600_usize,
        levels in prop::collection::vec(prop::sample::select(vec![1, 2, 2, 3, 3, 5, 20, 90]), 2..7),
        step in prop::sample::select(vec![1.0, 0.37, 1e12]),
        gaps: bool,
    ) {
        let column = |(&levels, seed)| labels(seed, rows, levels).iter().map(|label| label * step).collect();
        let mut columns: Vec<Vec<f64>> = levels.iter().zip(seed..).map(column).collect();
        for (at, column) in columns.iter_mut().enumerate().filter(|_| gaps) {
            column.iter_mut().skip(at).step_by(31).for_each(|value| *value = f64::NAN);
        }
        let tests: [&dyn IndependenceTest; 2] = [&GSquared::new().textbook(true), &ChiSquared::new().textbook(true)];
        for (test, expected) in tests.into_iter().zip(plain(&columns)) {
            assert_close(prepared(test, &series(&columns))?.unwrap(), expected);
            if !gaps {
                assert_close(test.test(&columns[0], &columns[1], &slices(&columns[2..]))?, expected);
            }
        }
    }
}

#[test]
fn filled_tables_get_the_textbook_p_value() {
    let [x, y, z] = [1, 2, 3].map(|seed| labels(seed, 2000, 3));
    let both = |default: &dyn IndependenceTest, textbook: &dyn IndependenceTest| {
        assert_eq!(default.test(&x, &y, &[&z]).unwrap(), textbook.test(&x, &y, &[&z]).unwrap());
    };
    both(&GSquared::new(), &GSquared::new().textbook(true));
    both(&ChiSquared::new(), &ChiSquared::new().textbook(true));
}

#[test]
fn a_thin_pearson_table_is_judged_by_the_moments_of_all_its_shuffles() {
    for y in
        [&[0.0, 0.0, 1.0][..], &[0.0, 1.0, 1.0, 2.0, 2.0, 2.0], &[0.0, 0.0, 0.0, 0.0, 1.0, 1.0]]
    {
        let x = &[0.0, 0.0, 1.0, 2.0, 2.0, 2.0][..y.len()];
        let digits =
            |number: usize| (0..y.len() as u32).map(move |at| number / y.len().pow(at) % y.len());
        let orders = (0..y.len().pow(y.len() as u32)).filter(|&number| {
            digits(number).fold(0, |seen, row| seen | 1 << row) == (1 << y.len()) - 1
        });
        let shuffles = orders.map(|number| digits(number).map(|row| x[row]).collect::<Vec<_>>());
        let all: Vec<_> = shuffles.map(|x| plain(&[x, y.to_vec()])[1].statistic).collect();
        let mean = all.iter().sum::<f64>() / all.len() as f64;
        let scale = all.iter().map(|one| (one - mean).powi(2)).sum::<f64>()
            / all.len() as f64
            / (2.0 * mean);
        let found = ChiSquared::new().test(x, y, &[]).unwrap();
        assert!(
            (found.p_value - chi_squared_tail(found.statistic / scale, mean / scale)).abs() < 1e-9
        );
    }
}

#[test]
fn pairs_of_rows_hold_no_evidence() {
    let x = [0.0, 1.0].repeat(200);
    let z: Vec<_> = (0..400).map(|row| f64::from(row / 2)).collect();
    assert_eq!(GSquared::new().test(&x, &x, &[&z]).unwrap().p_value, 1.0);
    assert_eq!(ChiSquared::new().test(&x, &x, &[&z]).unwrap().p_value, 1.0);
}

#[test]
fn countless_possible_cells_take_no_memory() {
    let columns: Vec<_> = (0..12).map(|seed| labels(seed, 20_000, 5_000)).collect();
    let all = slices(&columns);
    assert!(GSquared::new().test(all[0], all[1], &[]).unwrap().p_value > 0.001);
    assert!(GSquared::new().test(all[0], all[0], &[]).unwrap().p_value < 1e-100);
    assert_eq!(GSquared::new().test(all[0], all[1], &all[2..]).unwrap().dof, Some(0));
}

#[test]
fn a_column_that_is_not_discrete_is_named() {
    let [x, y] = [1, 2].map(|seed| labels(seed, 5000, 3));
    let rounded = mix(&noise(3, 5000), &x, |noise, _| (100.0 * noise).round() / 100.0);
    for z in [noise(3, 5000), (0..5000).map(f64::from).collect(), rounded.clone()] {
        let direct = GSquared::new().test(&x, &y, &[&z]);
        assert!(matches!(direct, Err(Error::WrongKind { position: 2, .. })));
        let refused = prepared(&ChiSquared::new(), &series(&[x.clone(), y.clone(), z]));
        assert!(matches!(refused, Err(Error::InvalidColumn { name, .. }) if name == "c2"));
    }
    let declared = series(&[x, y, rounded]).with_categorical(["c2"]).unwrap();
    assert!(prepared(&GSquared::new(), &declared).unwrap().is_some());
}

#[test]
fn an_empty_column_leaves_no_rows_to_test() {
    let log = series(&[labels(1, 50, 2), labels(2, 50, 2), vec![f64::NAN; 50]]);
    assert_eq!(prepared(&GSquared::new(), &log).unwrap(), None);
}

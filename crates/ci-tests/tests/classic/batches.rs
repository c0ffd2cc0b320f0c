//! Batches on logs with gaps must give what each test gives on its own complete rows.

use std::borrow::Cow;

use causalkin_ci_tests::{IndependenceTest, ParCorr, Query, RegressionCi, RobustParCorr};
use causalkin_core::numerics::{Moments, Residuals};
use causalkin_core::{Control, Lagged, TimeSeries, Window, random_stream};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::{assert_close, mix, noise, series};

const ROWS: usize = 1_500;
const VARIABLES: usize = 6;

/// Signals with one common cause. The odd ones have 3, 2 and 4 labels, and the last but one follows
/// the first so `closely`. Gaps of `length` rows take about the `share` of all but the third.
fn log(seed: u64, closely: f64, share: f64, length: usize) -> TimeSeries {
    let (cause, mut random) = (noise(seed, ROWS), random_stream(seed, 2));
    let signal = |own| mix(&cause, &noise(seed + own, ROWS), |cause, own| 0.5 * cause + own);
    let mut columns: Vec<_> = (1..=VARIABLES as u64).map(signal).collect();
    columns[4] = mix(&columns[0], &columns[4], |first, own| first + own / closely);
    for (at, top) in [(1, 2.0), (3, 1.0), (5, 3.0)] {
        columns[at].iter_mut().for_each(|value| *value = (*value + 1.0).round().clamp(0.0, top));
    }
    for at in [0, 1, 3, 4, 5] {
        let gaps = columns[at].chunks_mut(length).filter(|_| random.random_bool(share));
        gaps.for_each(|gap| gap.fill(f64::NAN));
    }
    series(&columns).with_cuts([400, 403, 900])
}

fn logs() -> impl Strategy<Value = (u64, TimeSeries)> {
    // The closest is beyond moments as a condition, and still leaves six digits of `1 − r²`.
    let closely = prop::sample::select(vec![1.0, 1e2, 1e5]);
    let gaps = prop::sample::select(vec![(0.0, 1), (0.01, 1), (0.1, 1), (0.1, 30)]);
    (0..1_000_u64, closely, gaps)
        .prop_map(|(seed, closely, (share, length))| (seed, log(seed, closely, share, length)))
}

fn shuffled_nodes(seed: u64) -> Vec<Lagged> {
    let mut nodes: Vec<_> =
        (0..2 * VARIABLES).map(|at| Lagged::new(at % VARIABLES, at / VARIABLES)).collect();
    nodes.shuffle(&mut random_stream(seed, 3));
    nodes
}

fn on_rows<T>(
    window: &Window,
    pair: [Lagged; 2],
    z: &[Lagged],
    test: impl Fn(&[&[f64]]) -> T,
) -> T {
    let columns = window.complete_columns(&[&pair, z].concat());
    test(&columns.iter().map(Cow::as_ref).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(80) })]

    #[test]
    fn a_batch_matches_its_tests_on_their_own_rows((seed, log) in logs(), count in 0..5_usize) {
        let (window, run, nodes) = (Window::new(&log, 1)?, Control::default().start()?, shuffled_nodes(seed));
        let (y, (shared, others)) = (nodes[0], nodes[1..].split_at(count));
        let query = |(at, &x): (usize, &Lagged)| {
            Query::new(x, others.iter().copied().filter(|&node| node != x).take(at % 5).collect())
        };
        let queries: Vec<_> = nodes[1..].iter().enumerate().map(query).collect();
        let tests: [&dyn IndependenceTest; 3] = [&ParCorr, &RobustParCorr, &RegressionCi::new()];
        for test in tests {
            let answers = test.prepare(&window, &run)?.test_each(y, shared, &queries)?;
            for (query, found) in queries.iter().zip(answers) {
                let plain = |all: &[&[f64]]| test.test(all[0], all[1], &all[2..]);
                assert_close(found.unwrap(), on_rows(&window, [query.x, y], &query.conditions(shared), plain)?);
            }
        }
    }

    #[test]
    fn every_subset_of_a_pool_has_its_own_rows((seed, log) in logs()) {
        let (window, nodes) = (Window::new(&log, 1)?, shuffled_nodes(seed));
        let moments = Moments::new(&window, &Control::default().start()?)?;
        let mut pooled = moments.pooled(nodes[0], nodes[1], &nodes[2..7]);
        // The last sets reach beyond the pool.
        for members in 0..36 {
            let z: Vec<_> = (0..6).filter(|bit| members >> bit & 1 == 1).map(|bit| nodes[2 + bit]).collect();
            let plain = on_rows(&window, [nodes[0], nodes[1]], &z, |all| Residuals::of(all[0], all[1], &all[2..]))?;
            for found in [pooled.residuals(&z), moments.residuals(nodes[0], nodes[1], &z)] {
                prop_assert_eq!((found.rows(), found.rank()), (plain.rows(), plain.rank()));
                prop_assert!((found.correlation() - plain.correlation()).abs() < 1e-8);
            }
        }
    }
}

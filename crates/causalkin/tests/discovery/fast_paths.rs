//! The moment matrix and the shared factors must give what a plain regression on the rows gives.

use causalkin::numerics::Moments;
use causalkin::prelude::*;
use causalkin::{Control, Lagged, Window};
use proptest::prelude::*;
use rand::RngExt;

use crate::support::*;

/// Partial correlation without its fast path.
struct RowByRow;

impl IndependenceTest for RowByRow {
    fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
        ParCorr.test(x, y, z)
    }
}

fn largest_difference(pcmci: Pcmci, log: &TimeSeries) -> f64 {
    let (fast, plain) = (pcmci.fit(log).unwrap(), pcmci.test(RowByRow).fit(log).unwrap());
    let at = |lag| {
        (fast.strength_matrix(lag) - plain.strength_matrix(lag))
            .amax()
            .max((fast.p_matrix(lag) - plain.p_matrix(lag)).amax())
    };
    (0..=fast.max_lag()).map(at).fold(0.0, f64::max)
}

fn damaged(log: &TimeSeries, gaps: f64, cuts: usize, seed: u64) -> TimeSeries {
    let (mut noise, mut columns) = (Noise::new(seed), columns_of(log));
    columns[1..3]
        .iter_mut()
        .flatten()
        .filter(|_| noise.0.random_bool(gaps))
        .for_each(|value| *value = f64::NAN);
    numbered(columns).with_cuts((0..cuts).map(|_| noise.0.random_range(0..log.rows())))
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn moments_are_plain_sums(rows in 400..2_500_usize, depth in 0..5_usize, cuts in 0..80_usize, width in prop::sample::select(vec![3, 70]), seed: u64) {
        let mut noise = Noise::new(seed);
        let log = damaged(&numbered((0..width).map(|_| noise.white(rows)).collect()), 0.05, cuts, seed);
        let window = Window::new(&log, depth)?;
        let moments = Moments::new(&window, &Control::default().start()?)?;
        let scaled = |node: Lagged| window.values(node, window.ranges()).iter().map(|&value| window.scale(node.variable).apply(value)).collect::<Vec<_>>();
        for _ in 0..40 {
            let [a, b] = [(); 2].map(|()| Lagged::new(noise.0.random_range(0..width), noise.0.random_range(0..=depth)));
            let product: f64 = scaled(a).iter().zip(scaled(b)).map(|(a, b)| a * b).sum();
            prop_assert!((moments.product(a, b) - product).abs() < 1e-10);
            prop_assert!((moments.sum(a) - scaled(a).iter().sum::<f64>()).abs() < 1e-10);
        }
    }

    #[test]
    fn pcmci_is_the_same_on_moments_and_on_rows(max_lag in 1..4_usize, gaps in prop::sample::select(vec![0.0, 0.02, 0.15]), cuts in 0..12_usize, seed: u64) {
        let log = damaged(&chain(400, seed), gaps, cuts, seed);
        prop_assert!(largest_difference(Pcmci::new().min_lag(0).max_lag(max_lag).pc_alpha(0.3), &log) < 1e-8);
    }
}

#[test]
fn signals_too_smooth_for_moments_keep_their_digits() {
    let mut noise = Noise::new(1);
    let mut smooth = || (0..4).fold(noise.white(2_000), |signal, _| accumulated(&signal, 0.97));
    let log = numbered(vec![smooth(), smooth(), smooth()]);
    let difference = largest_difference(Pcmci::new().max_lag(4).pc_alpha(0.5), &log);
    assert!(difference < 1e-6, "{difference}");
}

#[test]
fn a_gap_costs_only_the_tests_that_touch_it() {
    let log = chain(600, 1);
    let mut columns = columns_of(&log);
    columns[3][100..300].fill(f64::NAN);
    let pcmci = Pcmci::new().max_lag(2).pc_alpha(0.001).control_false_discoveries(false);
    let (whole, holed) = (pcmci.fit(&log).unwrap(), pcmci.fit(&numbered(columns)).unwrap());
    let change = whole.strength_matrix(1) - holed.strength_matrix(1);
    assert!(change.view((0, 0), (3, 3)).amax() < 1e-12);
    assert!(change[(3, 3)].abs() > 1e-4);
}

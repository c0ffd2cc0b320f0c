//! The closed-form tests against plain versions, exact laws and bad input.

mod batches;
mod counts;
mod linear;
mod regression;

use causalkin_ci_tests::{Evidence, IndependenceTest, Query};
use causalkin_core::{Control, Lagged, Result, TimeSeries, Window, random_stream};
use rand::RngExt;
use rand_distr::StandardNormal;

fn noise(seed: u64, rows: usize) -> Vec<f64> {
    random_stream(seed, 0).sample_iter(StandardNormal).take(rows).collect()
}

fn labels(seed: u64, rows: usize, levels: u32) -> Vec<f64> {
    let mut random = random_stream(seed, 1);
    (0..rows).map(|_| f64::from(random.random_range(0..levels))).collect()
}

fn mix(a: &[f64], b: &[f64], join: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| join(a, b)).collect()
}

fn slices(columns: &[Vec<f64>]) -> Vec<&[f64]> {
    columns.iter().map(Vec::as_slice).collect()
}

fn series(columns: &[Vec<f64>]) -> TimeSeries {
    let named = columns.iter().enumerate().map(|(at, column)| (format!("c{at}"), column.clone()));
    TimeSeries::from_columns(named).unwrap()
}

/// The prepared answer for the first column against the second, given the others.
fn prepared(test: &dyn IndependenceTest, log: &TimeSeries) -> Result<Option<Evidence>> {
    let (window, run) = (Window::new(log, 0)?, Control::default().start()?);
    let nodes: Vec<_> = (0..log.names().len()).map(|column| Lagged::new(column, 0)).collect();
    let prepared = test.prepare(&window, &run)?;
    Ok(prepared.test_each(nodes[1], &nodes[2..], &[Query::new(nodes[0], Vec::new())])?[0])
}

#[track_caller]
fn assert_close(found: Evidence, expected: Evidence) {
    let close = |a: f64, b: f64| (a - b).abs() <= 1e-6 * b.abs().max(1.0);
    let alike =
        close(found.statistic, expected.statistic) && close(found.p_value, expected.p_value);
    assert!(alike && found.dof == expected.dof, "{found:?} against {expected:?}");
}

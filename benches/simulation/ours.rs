//! Times one job on a random linear model, for `compare.py`.
//!
//! `simulation_speed JOB VARIABLES EDGES MAX_LAG ROWS EPISODES` prints the best CPU seconds on one
//! thread and wall seconds on two, and then each link as its source, lag, target and weight. The job
//! is `sample`, `fit`, or `counterfactual`, which sets the variable with the most effects.

use std::hint::black_box;
use std::time::{Duration, Instant};

use causalkin::Result;
use causalkin::scm::{Action, Fit, RandomGraph, RandomModel};
use causalkin_benches::Clock;

const USAGE: &str = "usage: simulation_speed JOB VARIABLES EDGES MAX_LAG ROWS EPISODES";

/// The time of one call, in the best of ten rounds that each last at least 20 ms.
fn best_seconds(call: impl Fn() -> Result<()>, clock: impl Fn() -> Duration) -> Result<f64> {
    let mut best = Duration::MAX;
    for _ in 0..10 {
        let (start, begun, mut calls) = (clock(), Instant::now(), 0);
        while calls == 0 || begun.elapsed() < Duration::from_millis(20) {
            call()?;
            calls += 1;
        }
        best = best.min((clock() - start) / calls);
    }
    Ok(best.as_secs_f64())
}

/// Prints the times of `job`, which is told its number of threads.
fn time<T>(job: impl Fn(usize) -> Result<T>) -> Result<()> {
    let (clock, begun) = (Clock::of_this_process(), Instant::now());
    let on = |threads| black_box(job(threads)).map(drop);
    let alone = best_seconds(|| on(1), || clock.read())?;
    println!("{alone} {}", best_seconds(|| on(2), || begun.elapsed())?);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let job = std::env::args().nth(1).ok_or(USAGE)?;
    let numbers = std::env::args().skip(2).map(|argument| argument.parse());
    let [variables, edges, max_lag, rows, episodes] = numbers.collect::<Result<Vec<_>, _>>()?[..]
    else {
        return Err(USAGE.into());
    };
    let graph = RandomGraph::new(variables).edges(edges);
    let scm = match max_lag {
        0 => RandomModel::new().on(&graph.dag()?)?,
        _ => RandomModel::new().on(&graph.lagged(1..=max_lag)?)?,
    };
    let links = scm.lagged_graph()?;
    let on = |threads| scm.simulation().episodes(episodes).warm_up(0).threads(threads);
    match job.as_str() {
        "sample" => time(|threads| on(threads).series(rows))?,
        "fit" if max_lag == 0 => {
            let (table, dag) = (on(1).table(rows)?, scm.dag()?);
            time(|threads| Fit::new().linear(true).threads(threads).fit(&dag, &table))?;
        }
        "fit" => {
            let log = on(1).series(rows)?;
            time(|threads| Fit::new().linear(true).threads(threads).fit(&links, &log))?;
        }
        "counterfactual" => {
            let (table, dag) = (on(1).table(rows)?, scm.dag()?);
            let effects = |node: &usize| dag.mixed().descendants([*node]).count_ones(..);
            let source = (0..variables).rev().max_by_key(effects).ok_or(USAGE)?;
            let set = || [Action::set(&dag.nodes()[source], 1.0)];
            time(|threads| on(threads).draw_counterfactual(&table, set()))?;
        }
        _ => return Err(USAGE.into()),
    }
    for (source, target, link) in links.indexed_links() {
        println!("{source} {} {target} {}", link.lag, link.strength);
    }
    Ok(())
}

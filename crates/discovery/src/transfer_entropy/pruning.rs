//! Which terms of a tested model must go.

use causalkin_core::Lagged;

use super::admission::Tested;
use super::curves::LINE;
use super::leaks;
use super::pool::Pool;
use super::rules::Rules;
use super::term::{Shape, Term};

/// The terms that chance or a leak could explain, weakest first. `memory` is that of the errors,
/// and `echo` gives [`leaks::echo`] for a variable.
pub(super) fn failures(
    pool: &Pool,
    tested: &[Tested],
    rules: &Rules,
    memory: f64,
    echo: impl Fn(usize) -> f64,
) -> Vec<Term> {
    let left = pool.residual_squares();
    let proxy_gain = leaks::proxy(memory) * pool.own_past_squares(rules.target) / left;
    let echoes = |Lagged { variable, .. }| {
        let share = || 1.0 - left / pool.squares_without(|shape| shape.reads(variable));
        variable != rules.target && share() < echo(variable)
    };
    // A product is of centred factors, so it needs their lines, however slight. They add no link,
    // and without them another signal would stand in.
    let completes_product = |term: Term| {
        let has_factor = |other: &Tested| match (term.shape, other.term.shape) {
            (Shape::Curve(source), Shape::Product(a, b)) => a != b && [a, b].contains(&source),
            _ => false,
        };
        term.grade == LINE && tested.iter().any(has_factor)
    };
    let fails = |test: &&Tested| {
        test.p_value > rules.thresholds.level(test.term.shape)
            || (test.gain < proxy_gain && !completes_product(test.term))
            || test.term.shape.sources().any(echoes)
    };
    let optional =
        tested.iter().filter(|test| test.term.grade > rules.least_grade(test.term.shape));
    let mut failures: Vec<_> = optional.filter(fails).collect();
    failures.sort_by(|a, b| a.gain.total_cmp(&b.gain));
    failures.into_iter().map(|test| test.term).collect()
}

/// Drops and bars the weaker half of `failures`. The others may pass once those have stopped
/// sharing their evidence.
pub(super) fn refuse_weakest(pool: &mut Pool, rules: &mut Rules, failures: &[Term]) {
    for &term in &failures[..(failures.len() / 2).max(1)] {
        // A curve that fails may still hold a line that passes.
        pool.set(Term { grade: if term.grade > LINE { LINE } else { 0 }, ..term });
        rules.refuse(term, &pool.model().terms);
    }
}

//! Each fault gives the right answer, or an error that names it.

use causalkin::graph::{LaggedGraph, Mark};
use causalkin::prelude::*;
use causalkin::scm::{Equation, Scm};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{assert_covers, assert_refused, cart, edited, has_notice};

fn question() -> WhatIf {
    WhatIf::new("throttle", "speed")
}

fn data() -> (LaggedGraph, TimeSeries) {
    (cart().lagged_graph().unwrap(), cart().simulate(1_000, 1).unwrap())
}

#[test]
fn bad_settings() {
    let (graph, log) = data();
    for (question, words) in [
        (WhatIf::new("brake", "speed"), "no variable is named `brake`"),
        (WhatIf::new("speed", "speed").hold(3).after(2), "both the treatment and the outcome"),
        (question().hold(0), "`hold` is 0"),
        (question().hold(usize::MAX), "from 1 to 1,000 steps"),
        (question().after(usize::MAX), "longest episode"),
        (question().after(990), "too few rows"),
        (question().hold(300), "too few rows"),
        (question().after_seconds(2.0), "how long a step is"),
        (question().hold_seconds(f64::NAN), "a finite time"),
        (question().confidence(1.0), "`confidence`"),
        (question().threads(0), "`threads`"),
        (question().set_to(f64::NAN), "must be finite"),
        (question().scale_by(f64::INFINITY), "must be finite"),
        (question().set_to(1e300), "too far"),
        (question().scale_by(1e308), "too far"),
        (question().set_to("full"), "no label `full`; it holds numbers"),
        (question().versus(0.0), "none to set"),
    ] {
        assert_refused(question.fit(&graph, &log), words);
    }
}

#[test]
fn a_graph_that_does_not_suit_the_data() {
    let (graph, log) = data();
    let (table, dag) = (Table::from(log.clone()), "throttle -> speed".parse::<Dag>().unwrap());
    assert_refused(question().fit(&graph, &table), "needs a time series");
    assert_refused(question().after(1).fit(&dag, &table), "0 for a table");
    assert_refused(question().hold(2).fit(&dag, &table), "1 for a table");
    assert_refused(question().fit(&graph, &log.select(["throttle", "speed"]).unwrap()), "`slope`");

    let with_links = |links| LaggedGraph::new(log.names().to_vec(), links).unwrap();
    let far = with_links(vec![Link::new("throttle", usize::MAX, "speed", 0.5, 0.0)]);
    assert_refused(question().fit(&far, &log), "only 1000 rows");
    let mut ring = [("throttle", "speed"), ("speed", "slope"), ("slope", "throttle")]
        .map(|(source, target)| Link::new(source, 0, target, 0.5, 0.0));
    ring.iter_mut().for_each(|link| link.mark = Mark::Directed);
    assert_refused(question().fit(&with_links(ring.into()), &log), "cycle");
}

#[test]
fn faulty_columns() {
    let (graph, log) = data();
    let ask =
        |name, edit: &dyn Fn(usize, f64) -> f64| question().fit(&graph, &edited(&log, name, edit));
    assert_refused(ask("throttle", &|_, _| 1.0), "`throttle` never changes");
    assert_refused(ask("speed", &|_, _| f64::NAN), "`speed` never changes");
    assert_refused(ask("slope", &|_, _| f64::NAN), "too few rows: 0");
    assert_refused(ask("throttle", &|row, _| f64::from(row == 500)), "is 1 in 1 of the rows");
    let slope = log.column("slope").unwrap();
    assert_refused(ask("throttle", &|row, _| slope[row.max(1) - 1]), "`throttle` is fixed by");
    assert!(ask("slope", &|_, _| 3.0).is_ok());

    let glitch = ask("speed", &|row, value| if row == 400 { 1e9 } else { value }).unwrap();
    assert_covers(&glitch, 1.0);
    assert!(glitch.cases[0].standard_error < 0.05 && has_notice(&glitch.notices, "wild"));
}

/// Discovery gives a copy no links, which must not pass for having no effect.
#[test]
fn a_column_that_discovery_set_aside() {
    let log = data().1;
    let copy = ("pedal", log.column("throttle").unwrap());
    let columns = log.names().iter().map(String::as_str).zip(log.columns()).chain([copy]);
    let log = TimeSeries::from_columns(columns).unwrap();
    let model = FPcmci::new().max_lag(2).fit(&log).unwrap();
    assert_refused(WhatIf::new("pedal", "speed").fit(&model, &log), "`pedal` was set aside");
}

#[test]
fn an_action_far_from_the_data_is_noticed() {
    let (graph, log) = data();
    let notices = |value: f64| question().set_to(value).fit(&graph, &log).unwrap().notices;
    assert!(notices(0.5).is_empty());
    assert!(has_notice(&notices(3.5), "few rows are like that"));
    assert!(has_notice(&notices(50.0), "beyond the range seen"));
}

#[test]
fn a_switch_that_its_causes_sometimes_fix_is_noticed() {
    let notices = |reflex: f64| {
        let brake = move |x: &[f64], noise: f64| f64::from(x[0] < reflex || noise > 0.0);
        let scm = Scm::new([
            Equation::new("distance"),
            Equation::new("brake").function(["distance"], brake),
            Equation::new("jolt").linear([("brake", 1.0), ("distance", -1.0)]),
        ])?;
        let answer = WhatIf::new("brake", "jolt").fit(&scm.dag()?, &scm.sample(3_000, 1)?);
        answer.map(|answer| answer.notices)
    };
    assert!(has_notice(&notices(-0.5).unwrap(), "all but rule out"));
    assert!(notices(f64::MIN).unwrap().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_graph_and_any_values_give_numbers_or_an_error(
        links in prop::collection::vec((0..3_usize, 0..3_usize, 0..9_usize, 0..3_usize), 0..6),
        faults in prop::collection::vec((0..3_usize, 1..40_usize, 0..6_usize), 0..3),
        (rows, hold, after, kind) in (1..200_usize, 1..4_usize, 0..5_usize, 0..4_usize),
    ) {
        let mut log = cart().simulation().warm_up(0).series(rows).unwrap();
        let names = log.names().to_vec();
        for (column, period, fault) in faults {
            let faulty = |value: f64| [f64::NAN, 0.0, f64::MAX, value.signum(), value.round(), 1e-320][fault];
            log = edited(&log, &names[column], |row, it| if row % period == 0 { faulty(it) } else { it });
        }
        let marks = [Mark::Unoriented, Mark::Conflict, Mark::Bidirected, Mark::PartlyDirected];
        let link = |(source, lag, mark, target): (usize, usize, usize, usize)| {
            let mut link = Link::new(&names[source], lag, &names[target], 0.5, 0.0);
            link.mark = marks.get(mark).copied().unwrap_or(Mark::Directed);
            link
        };
        let graph = LaggedGraph::new(names.clone(), links.into_iter().map(link).collect()).unwrap();
        let asked = question().hold(hold).after(after).screening(rows % 2 == 0);
        let asked = [asked.clone(), asked.clone().set_to(1.0), asked.clone().shift_by(1.0), asked.scale_by(0.0)];
        if let Ok(answer) = asked[kind].fit(&graph, &log) {
            let [low, high] = answer.interval;
            prop_assert!(low.is_finite() && high.is_finite() && low <= high, "{answer}");
            prop_assert!(answer.range.iter().all(|it| it.is_finite()), "{answer}");
        }
        if let Ok(replayed) = asked[kind].counterfactual(&graph, &log, rows - 1) {
            prop_assert!(replayed.effect.iter().all(|it| it.is_finite()), "{replayed}");
        }
    }
}

#[test]
fn a_time_limit_in_the_outcome_of_a_table_counts() {
    let scm = Scm::new([Equation::new("boost"), Equation::new("seconds").linear([("boost", 1.0)])])
        .unwrap();
    let table = scm.sample(2_000, 1).unwrap();
    let boost =
        Vec::from_iter(table.column("boost").unwrap().iter().map(|&it| f64::from(it > 0.0)));
    let timed = table.column("seconds").unwrap().iter().zip(&boost).zip(0_usize..);
    let seconds =
        timed.map(|((&it, &on), row)| if on == 0.0 && row.is_multiple_of(10) { 600.0 } else { it });
    let table = Table::from_columns([("seconds", seconds.collect()), ("boost", boost)]).unwrap();
    let answer = WhatIf::new("boost", "seconds").fit(&scm.dag().unwrap(), &table).unwrap();
    assert!((answer.estimate.unwrap() + 58.0).abs() < 15.0 && has_notice(&answer.notices, "keeps"));
}

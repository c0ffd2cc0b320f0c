//! The traits that users implement: one required method each, and usable behind a pointer.
//!
//! A trait that gains a required method, or stops being a trait object, fails to compile here.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use causalkin::ci_tests::{PreparedTest, Query};
use causalkin::discovery::{
    Bootstrap, FilterTask, Mmhc, PreparedScore, Score, Survivor, VarLingam,
};
use causalkin::prelude::*;
use causalkin::{Control, Lagged, Run, Window};

use crate::support::*;

/// Implements the required method of each trait, and counts the calls.
#[derive(Clone, Default)]
struct Least(Arc<AtomicUsize>);

impl Least {
    fn counted<T>(&self, answer: T) -> Result<T> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ok(answer)
    }
}

impl Observer for Least {
    fn progress(&self, _: Progress) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl IndependenceTest for Least {
    fn test(&self, _: &[f64], _: &[f64], _: &[&[f64]]) -> Result<Evidence> {
        self.counted(Evidence::NONE)
    }
}

/// It answers nothing, which no method may take for an answer.
impl PreparedTest for Least {
    fn test_each(&self, _: Lagged, _: &[Lagged], _: &[Query]) -> Result<Vec<Option<Evidence>>> {
        self.counted(Vec::new())
    }
}

impl LinkFilter for Least {
    fn filter(&self, _: &FilterTask) -> Result<Vec<Survivor>> {
        self.counted(Vec::new())
    }
}

impl Score for Least {
    fn score(&self, _: &[f64], _: &[&[f64]]) -> Result<f64> {
        self.counted(0.0)
    }
}

impl PreparedScore for Least {
    fn score(&self, _: usize, _: &[usize]) -> Result<f64> {
        self.counted(0.0)
    }
}

impl Discovery for Least {
    fn discover(&self, table: &Table) -> Result<TableModel> {
        self.counted(Pc::new().fit(table)?)
    }
}

const _: fn(&Least) -> &dyn PreparedScore = |least| least;

#[track_caller]
fn assert_is_called<T>(fit: impl FnOnce(Least) -> Result<T>) {
    let least = Least::default();
    fit(least.clone()).map(drop).unwrap();
    assert!(least.0.load(Ordering::Relaxed) > 0);
}

#[test]
fn every_setter_takes_a_box() {
    let (log, table) = (&chain(100, 1), &Table::from(chain(100, 1)));
    let method = || FPcmci::new().max_lag(1);
    assert_is_called(|own| method().observer(Box::new(own) as Box<dyn Observer>).fit(log));
    assert_is_called(|own| method().test(Box::new(own) as Box<dyn IndependenceTest>).fit(log));
    assert_is_called(|own| method().filter(Box::new(own) as Box<dyn LinkFilter>).fit(log));
    assert_is_called(|own| Ges::new().score(Box::new(own) as Box<dyn Score>).fit(table));
    assert_is_called(|own| {
        Bootstrap::new().replicates(2).fit(&(Box::new(own) as Box<dyn Discovery>), table)
    });
}

#[test]
fn parts_can_be_shared_between_methods() {
    let (log, method) = (&chain(100, 1), || FPcmci::new().max_lag(1));
    assert_is_called(|own| method().observer(Arc::new(own) as Arc<dyn Observer>).fit(log));
    assert_is_called(|own| method().test(Arc::new(own) as Arc<dyn IndependenceTest>).fit(log));
    assert_is_called(|own| method().filter(Arc::new(own) as Arc<dyn LinkFilter>).fit(log));
    let table = &Table::from(log.clone());
    assert_is_called(|own| Ges::new().score(Arc::new(own) as Arc<dyn Score>).fit(table));
}

#[test]
fn every_method_for_logs_obeys_the_control_of_a_larger_job() {
    let methods: [Box<dyn Discovery<TimeSeries, CausalModel>>; 4] = [
        Box::new(Pcmci::new()),
        Box::new(FPcmci::new()),
        Box::new(PcmciPlus::new()),
        Box::new(VarLingam::new()),
    ];
    let (flag, mut control) = (CancelFlag::new(), Control::default());
    flag.cancel();
    control.cancel = Some(flag);
    for method in methods {
        assert!(matches!(method.discover_under(&chain(100, 1), &control), Err(Error::Cancelled)));
    }
}

#[test]
fn a_prepared_test_must_answer_every_query() {
    struct Silent;
    impl IndependenceTest for Silent {
        fn test(&self, _: &[f64], _: &[f64], _: &[&[f64]]) -> Result<Evidence> {
            Ok(Evidence::NONE)
        }

        fn prepare<'a>(&'a self, _: &'a Window, _: &'a Run) -> Result<Box<dyn PreparedTest + 'a>> {
            Ok(Box::new(Least::default()))
        }
    }
    let log = chain(100, 1);
    let of_log = Pcmci::new().max_lag(1).test(Silent).fit(&log).unwrap_err();
    let table = Table::from(log);
    let of_pc = Pc::new().test(Silent).fit(&table).unwrap_err();
    let of_mmhc = Mmhc::new().test(Silent).fit(&table).unwrap_err();
    for error in [of_log, of_pc, of_mmhc] {
        assert!(error.to_string().contains("gave 0 answers"), "{error}");
    }
}

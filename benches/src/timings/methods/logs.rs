//! Discovery from logs, the continual learner, and measures of information.

use std::sync::Arc;

use causalkin::ci_tests::conformance::Conformance;
use causalkin::ci_tests::information::{self, Estimator};
use causalkin::ci_tests::*;
use causalkin::discovery::{ContinualLearner, GreedyFilter, VarLingam};
use causalkin::prelude::*;
use causalkin::{Control, Screened};

use super::CustomTest;
use crate::inputs::SIZE;
use crate::inputs::signals::{self, LABEL_LOG, LOG, MAX_LAG};
use crate::method::{FILE, Method, Source};

const USUAL: [usize; 2] = [20, 5_000];

pub fn methods() -> Vec<Method> {
    let areas = [by_default(), with_each_test(), with_each_filter(), continual(), measures()];
    areas.into_iter().flatten().collect()
}

fn discover(options: &str) -> String {
    format!("discover {FILE} --max-lag {MAX_LAG} {options}")
}

fn pcmci() -> Pcmci {
    Pcmci::new().max_lag(MAX_LAG)
}

fn fpcmci() -> FPcmci {
    pcmci().into()
}

fn by_default() -> Vec<Method> {
    let plain = Source { twists: &[], ..LOG };
    vec![
        LOG.time_both("F-PCMCI", USUAL, discover(""), |log| fpcmci().fit(log)),
        LOG.time_both("F-PCMCI, no options", USUAL, format!("discover {FILE}"), |log| {
            FPcmci::new().fit(log)
        }),
        plain.time_both("F-PCMCI, wide", [200, 2_000], discover(""), |log| fpcmci().fit(log)),
        plain.time_both("F-PCMCI, long", [8, 200_000], discover(""), |log| fpcmci().fit(log)),
        LOG.time_both("F-PCMCI, stability", [10, 2_000], discover("--stability"), |log| {
            fpcmci().stability(true).fit(log)
        }),
        LOG.time_both("PCMCI", USUAL, discover("--method pcmci"), |log| pcmci().fit(log)),
        plain.time("PCMCI, wide", [200, 2_000], |log| pcmci().fit(log)),
        plain.time("PCMCI, long", [8, 200_000], |log| pcmci().fit(log)),
        LOG.time_both("PCMCI+", USUAL, discover("--method pcmci+"), |log| {
            PcmciPlus::from(pcmci()).fit(log)
        }),
        LOG.time_both("VarLiNGAM", USUAL, discover("--method var-lingam"), |log| {
            VarLingam::new().max_lag(MAX_LAG).fit(log)
        }),
        LOG.time("screening a log", USUAL, |log| Screened::new(log, &Control::default().start()?)),
    ]
}

fn with_each_test() -> Vec<Method> {
    let with = |source: Source<_>, name: &str, size, test: Arc<dyn IndependenceTest>| {
        let (method, call) =
            (pcmci().test(test), discover(&format!("--method pcmci --test {name}")));
        source.time_both(format!("PCMCI with {name}"), size, call, move |log| method.fit(log))
    };
    vec![
        with(LOG, "robust-parcorr", USUAL, Arc::new(RobustParCorr)),
        with(LOG, "parcorr-mult", USUAL, Arc::new(ParCorrMult)),
        with(LOG, "fisher-z", USUAL, Arc::new(FisherZ)),
        with(LOG, "gaussian-cmi", USUAL, Arc::new(GaussianCmi)),
        with(LABEL_LOG, "g-squared", [10, 5_000], Arc::new(GSquared::new())),
        with(LABEL_LOG, "chi-squared", [10, 5_000], Arc::new(ChiSquared::new())),
        with(LOG, "regression", [10, 2_000], Arc::new(RegressionCi::new())),
        with(LOG, "dcor", [5, 1_000], Arc::new(DistanceCorrelation::new())),
        with(LOG, "gpdc", [4, 500], Arc::new(Gpdc)),
        with(LOG, "kci", [4, 500], Arc::new(Kci)),
        with(LOG, "cmiknn", [3, 150], Arc::new(CmiKnn::new())),
        LOG.time("PCMCI with a custom test", [10, 2_000], |log| pcmci().test(CustomTest).fit(log)),
        LOG.time("F-PCMCI with a custom test", USUAL, |log| fpcmci().test(CustomTest).fit(log)),
        LOG.time("PCMCI+ with a custom test", [10, 2_000], |log| {
            PcmciPlus::from(pcmci().test(CustomTest)).fit(log)
        }),
        SIZE.time("conformance of a custom test", [3, 500], |size| {
            Conformance::new().conditions(size.columns).rows(size.rows).check(&CustomTest)
        }),
    ]
}

/// The test is partial correlation, so that the time is the filter's.
fn with_each_filter() -> Vec<Method> {
    let with = |name: &str, size, filter: GreedyFilter| {
        let method = fpcmci().filter(filter).test(ParCorr);
        let call = discover(&format!("--filter {name} --test parcorr"));
        LOG.time_both(format!("F-PCMCI, filter {name}"), size, call, move |log| method.fit(log))
    };
    vec![
        LOG.time_both("F-PCMCI, published", [4, 500], discover("--filter gaussian"), |log| {
            FPcmci::published().max_lag(MAX_LAG).fit(log)
        }),
        with("gaussian", USUAL, GreedyFilter::gaussian()),
        with("mi", USUAL, GreedyFilter::mutual_information()),
        with("correlation", USUAL, GreedyFilter::correlation()),
        with("parcorr", USUAL, GreedyFilter::partial_correlation()),
        with("ksg", [3, 150], GreedyFilter::kraskov()),
        with("ksg-mi", [3, 150], GreedyFilter::kraskov_mutual_information()),
    ]
}

fn continual() -> Vec<Method> {
    let taught = Source { make: |case| learn(&signals::log(case)?), twists: LOG.twists };
    let call = format!("replay {FILE} --max-lag {MAX_LAG}");
    vec![
        LOG.time_both("continual learner", [10, 5_000], call, learn),
        taught.time("continual learner, resume and merge", [10, 5_000], |learner| {
            Continual::new().max_lag(MAX_LAG).resume(learner.state())?.merge(&learner.state())
        }),
    ]
}

fn learn(log: &TimeSeries) -> Result<ContinualLearner> {
    let mut learner = Continual::new().max_lag(MAX_LAG).start(log.names())?;
    learner.replay(log)?.try_for_each(|update| update.map(drop))?;
    Ok(learner)
}

fn measures() -> Vec<Method> {
    let each = |(name, estimator, rows): (&str, Estimator, usize)| {
        [
            LOG.time(format!("mutual information, {name}"), [2, rows], move |log| {
                information::mutual_information(log.column("x0")?, log.column("x1")?, estimator)
            }),
            LOG.time(format!("conditional information, {name}"), [4, rows], move |log| {
                let all: Vec<_> = log.columns().collect();
                let (x, y, z) = (&all[..1], &all[1..2], &all[2..]);
                information::conditional_mutual_information(x, y, z, estimator)
            }),
            LOG.time(format!("transfer entropy, {name}"), [2, rows], move |log| {
                information::transfer_entropy(log.column("x0")?, log.column("x1")?, 2, estimator)
            }),
        ]
    };
    let estimators =
        [("Gaussian", Estimator::Gaussian, 50_000), ("Kraskov", Estimator::KRASKOV, 5_000)];
    estimators.into_iter().flat_map(each).collect()
}

//! The options of the search, and the method that they make.

mod unused;

use std::time::Duration;

use causalkin::discovery::{
    AdditiveNoise, DirectLingam, Fci, Ges, GreedyFilter, IcaLingam, Mmhc, Pc, PostNonlinear,
    TransferEntropy, VarLingam,
};
use causalkin::prelude::*;
use clap::Args;

use super::choices::{Filter, Method, Score, Test};
use super::knowledge::Knowledge;
use crate::options::Optional;
use crate::progress::Bar;

#[derive(Args, Clone)]
pub struct Search {
    /// How to search
    #[arg(long, value_enum, default_value = "fpcmci", ignore_case = true)]
    pub method: Method,

    /// Give this test the last word on every link
    #[arg(long, value_enum, ignore_case = true)]
    test: Option<Test>,

    /// The level of the tests, for a method that has any [default: the method's own]
    #[arg(long, value_name = "A")]
    alpha: Option<f64>,

    #[command(flatten)]
    pub knowledge: Knowledge,

    /// Fit the columns as they are, without looking for faults first
    #[arg(long)]
    pub no_screening: bool,

    /// Stop after this long; a method for tables then gives what it has
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub deadline: Option<Duration>,

    /// The seed for anything random [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// Use at most this many threads [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,

    /// Look for causes up to this many rows back [default: chosen from the log]
    #[arg(long, value_name = "N", help_heading = "Logs")]
    max_lag: Option<usize>,

    /// Look for causes at least this many rows back [default: 1, and 0 for pcmci+]
    #[arg(long, value_name = "N", help_heading = "Logs")]
    min_lag: Option<usize>,

    /// The level at which PCMCI chooses its conditions [default: 0.05]
    #[arg(long, value_name = "A", help_heading = "Logs")]
    pc_alpha: Option<f64>,

    /// What chooses the candidates; with a published one, fpcmci is the authors' pipeline
    #[arg(long, value_enum, ignore_case = true, help_heading = "Logs")]
    filter: Option<Filter>,

    /// Report how often each link returns in parts of the log
    #[arg(long, help_heading = "Logs")]
    stability: bool,

    /// What ges and mmhc maximise [default: chosen from the columns]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Tables")]
    score: Option<Score>,

    /// The cost of an edge, as a multiple of the plain BIC's; implies --score bic [default: chosen from the table's size]
    #[arg(long, value_name = "P", help_heading = "Tables")]
    penalty: Option<f64>,

    /// Also report how often each edge returns in this many replicates
    #[arg(long, value_name = "N", help_heading = "Tables")]
    pub bootstrap: Option<usize>,
}

/// The methods' setters share their names but no trait, so these apply them to any method.
macro_rules! any_method {
    ($options:ident, $columns:ident, $method:expr, $bar:expr) => {{
        let method = $method
            .screening(!$options.no_screening)
            .set($options.deadline, |method, limit| method.deadline(limit))
            .set($options.seed, |method, seed| method.seed(seed))
            .set($options.threads, |method, threads| method.threads(threads))
            .set($bar, |method, bar| method.observer(bar));
        let known = &$options.knowledge;
        let method = known.exogenous($columns).fold(method, |method, name| method.exogenous(name));
        known.forbidden($columns).fold(method, |method, [from, to]| method.forbid(from, to))
    }};
}

macro_rules! by_tests {
    ($options:ident, $method:expr) => {
        $method
            .set($options.test, |method, test| method.test(test.build()))
            .set($options.alpha, |method, alpha| method.alpha(alpha))
    };
}

macro_rules! for_series {
    ($options:ident, $columns:ident, $method:expr, $bar:expr) => {{
        let method = any_method!($options, $columns, $method, $bar)
            .set($options.max_lag, |method, max_lag| method.max_lag(max_lag));
        let required = $options.knowledge.required_with_lags($columns);
        required.fold(method, |method, ([from, to], lag)| method.require(from, lag, to))
    }};
}

macro_rules! by_pcmci {
    ($options:ident, $columns:ident, $method:expr) => {
        Box::new(
            for_series!($options, $columns, by_tests!($options, $method), Bar::on_terminal())
                .stability($options.stability)
                .set($options.min_lag, |method, min_lag| method.min_lag(min_lag)),
        )
    };
}

macro_rules! for_tables {
    ($options:ident, $columns:ident, $method:expr) => {{
        let method = any_method!($options, $columns, $method, Bar::on_terminal());
        let known = &$options.knowledge;
        let method = known.tiers($columns).fold(method, |method, tier| method.tier(tier));
        Box::new(
            known.required($columns).fold(method, |method, [from, to]| method.require(from, to)),
        )
    }};
}

impl Search {
    pub fn for_log(&self, columns: &[String]) -> Box<dyn Discovery<TimeSeries, CausalModel>> {
        let pcmci = Pcmci::new().set(self.pc_alpha, Pcmci::pc_alpha);
        match (self.method, self.published_filter()) {
            (Method::Pcmci, _) => by_pcmci!(self, columns, pcmci),
            (Method::PcmciPlus, Some(filter)) => {
                by_pcmci!(self, columns, PcmciPlus::new().filter(filter))
            }
            (Method::PcmciPlus, None) => {
                let filter = self.filter.map(|_| TransferEntropy::new());
                by_pcmci!(self, columns, PcmciPlus::new().set(filter, PcmciPlus::filter))
            }
            (_, Some(filter)) => {
                // As `FPcmci::published`, which has no setter for PC1's level.
                let published = pcmci.test(Gpdc).control_false_discoveries(false);
                by_pcmci!(self, columns, FPcmci::from(published).filter(filter))
            }
            (_, None) => by_pcmci!(self, columns, FPcmci::from(pcmci)),
        }
    }

    pub fn for_stream(&self, columns: &[String]) -> Continual {
        let method = by_tests!(self, Continual::new()).set(self.min_lag, Continual::min_lag);
        for_series!(self, columns, method, None::<Bar>)
    }

    pub fn var_lingam(&self, columns: &[String]) -> VarLingam {
        let method = self.knowledge.tiers(columns).fold(VarLingam::new(), VarLingam::tier);
        for_series!(self, columns, method, Bar::on_terminal())
    }

    pub fn for_table(&self, columns: &[String]) -> Box<dyn Discovery> {
        let score = self.score.or(self.penalty.map(|_| Score::Bic));
        let score = score.map(|score| score.build(self.penalty));
        match self.method {
            Method::Fci => for_tables!(self, columns, by_tests!(self, Fci::new())),
            Method::Ges => for_tables!(self, columns, Ges::new().set(score, Ges::score)),
            Method::Mmhc => {
                for_tables!(self, columns, by_tests!(self, Mmhc::new()).set(score, Mmhc::score))
            }
            Method::Lingam => for_tables!(self, columns, DirectLingam::new()),
            Method::IcaLingam => for_tables!(self, columns, IcaLingam::new()),
            Method::Anm => for_tables!(
                self,
                columns,
                AdditiveNoise::new().set(self.alpha, AdditiveNoise::alpha)
            ),
            Method::Pnl => for_tables!(
                self,
                columns,
                PostNonlinear::new().set(self.alpha, PostNonlinear::alpha)
            ),
            _ => for_tables!(self, columns, by_tests!(self, Pc::new())),
        }
    }

    fn published_filter(&self) -> Option<GreedyFilter> {
        self.filter.and_then(Filter::published)
    }
}

fn seconds(text: &str) -> Result<Duration> {
    Duration::try_from_secs_f64(text.parse().map_err(Error::custom)?).map_err(Error::custom)
}

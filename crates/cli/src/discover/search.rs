//! The options of the search, and the method that they make.

use std::time::Duration;

use causalkin::discovery::{
    AdditiveNoise, DirectLingam, Fci, Ges, IcaLingam, Mmhc, Pc, PostNonlinear, TransferEntropy,
    VarLingam,
};
use causalkin::prelude::*;
use clap::{Args, ValueEnum};

use super::choices::{Filter, Method, Score, Test};
use crate::options::{Optional, name, split};
use crate::progress::Bar;

#[derive(Args, Clone)]
pub struct Search {
    /// How to search
    #[arg(long, value_enum, default_value = "fpcmci", ignore_case = true)]
    pub method: Method,

    /// Give this test the last word on every link
    #[arg(long, value_enum, ignore_case = true)]
    test: Option<Test>,

    /// The level of the tests [default: 0.05 for logs, 0.01 for tables]
    #[arg(long, value_name = "A")]
    alpha: Option<f64>,

    /// A column that nothing else drives, such as an operator's command
    #[arg(long, value_name = "COL", value_delimiter = ',', value_parser = name)]
    exogenous: Vec<String>,

    /// Rule out a link; may be repeated
    #[arg(long, num_args = 2, value_names = ["SOURCE", "TARGET"])]
    forbid: Vec<String>,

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

    /// What chooses the candidates; with a published one, fpcmci is the authors' pipeline
    #[arg(long, value_enum, ignore_case = true, help_heading = "Logs")]
    filter: Option<Filter>,

    /// Report how often each link returns in parts of the log
    #[arg(long, help_heading = "Logs")]
    stability: bool,

    /// Take an edge as known; may be repeated
    #[arg(long, num_args = 2, value_names = ["SOURCE", "TARGET"], help_heading = "Tables")]
    require: Vec<String>,

    /// Columns that no later tier drives; repeat it, from early to late
    #[arg(long, value_name = "A,B", help_heading = "Tables")]
    tier: Vec<String>,

    /// What ges and mmhc maximise [default: chosen from the columns]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Tables")]
    score: Option<Score>,

    /// The cost of an edge, as a multiple of the plain BIC's; implies --score bic [default: chosen from the table's size]
    #[arg(long, value_name = "P", help_heading = "Tables")]
    penalty: Option<f64>,

    /// Also report how often each edge returns in this many draws of the rows
    #[arg(long, value_name = "DRAWS", help_heading = "Tables")]
    pub bootstrap: Option<usize>,
}

/// The methods' setters share their names but no trait, so these apply them to any method.
macro_rules! any_method {
    ($options:ident, $method:expr) => {
        any_method!($options, $method, Bar::on_terminal())
    };
    ($options:ident, $method:expr, $bar:expr) => {{
        let method = $method
            .screening(!$options.no_screening)
            .set($options.deadline, |method, limit| method.deadline(limit))
            .set($options.seed, |method, seed| method.seed(seed))
            .set($options.threads, |method, threads| method.threads(threads))
            .set($bar, |method, bar| method.observer(bar));
        let method = $options.exogenous.iter().fold(method, |method, name| method.exogenous(name));
        $options.forbid.chunks(2).fold(method, |method, ends| method.forbid(&ends[0], &ends[1]))
    }};
}

macro_rules! by_tests {
    ($options:ident, $method:expr) => {
        $method
            .set($options.test, |method, test| method.test(test.build()))
            .set($options.alpha, |method, alpha| method.alpha(alpha))
    };
}

macro_rules! by_pcmci {
    ($options:ident, $method:expr) => {
        any_method!($options, by_tests!($options, $method))
            .stability($options.stability)
            .set($options.max_lag, |method, max_lag| method.max_lag(max_lag))
    };
}

macro_rules! for_tables {
    ($options:ident, $method:expr) => {{
        let method = any_method!($options, $method);
        let method = $options.tier.iter().fold(method, |method, tier| method.tier(split(tier)));
        let required = $options.require.chunks(2);
        Box::new(required.fold(method, |method, ends| method.require(&ends[0], &ends[1])))
    }};
}

impl Search {
    /// Refuses an option that the method would ignore.
    pub fn check(&self) -> Result<()> {
        use Method::{Fci, Fpcmci, Ges, Mmhc, Pc, Pcmci, PcmciPlus};
        let among = |methods: &[Method]| methods.contains(&self.method);
        let (log, pcmci) = (self.method.reads_a_log(), among(&[Fpcmci, Pcmci, PcmciPlus]));
        let options = [
            ("test", self.test.is_some(), pcmci || among(&[Pc, Fci, Mmhc])),
            ("max-lag", self.max_lag.is_some(), log),
            ("filter", self.filter.is_some(), among(&[Fpcmci, PcmciPlus])),
            ("stability", self.stability, pcmci),
            ("require", !self.require.is_empty(), !log),
            ("tier", !self.tier.is_empty(), !log),
            ("bootstrap", self.bootstrap.is_some(), !log),
            ("score", self.score.is_some(), among(&[Ges, Mmhc])),
            (
                "penalty",
                self.penalty.is_some(),
                among(&[Ges, Mmhc]) && self.score != Some(Score::Bdeu),
            ),
        ];
        let Some((option, ..)) = options.iter().find(|(_, given, applies)| *given && !applies)
        else {
            return Ok(());
        };
        let method = self.method.to_possible_value().unwrap_or_default();
        Err(Error::custom(format!("--{option} does not apply to --method {}", method.get_name())))
    }

    /// As [`Self::check`], for a command that does not report on the graph.
    pub fn check_graph_only(&self) -> Result<()> {
        if self.stability || self.bootstrap.is_some() {
            return Err(Error::custom("--stability and --bootstrap apply only to discover"));
        }
        self.check()
    }

    pub fn for_log(&self) -> Box<dyn Discovery<TimeSeries, CausalModel>> {
        let published = self.filter.and_then(Filter::published);
        match (self.method, published) {
            (Method::Pcmci, _) => Box::new(by_pcmci!(self, Pcmci::new())),
            (Method::PcmciPlus, Some(filter)) => {
                Box::new(by_pcmci!(self, PcmciPlus::new().filter(filter)))
            }
            (Method::PcmciPlus, None) => {
                let filter = self.filter.map(|_| TransferEntropy::new());
                Box::new(by_pcmci!(self, PcmciPlus::new().set(filter, PcmciPlus::filter)))
            }
            (_, Some(filter)) => Box::new(by_pcmci!(self, FPcmci::published().filter(filter))),
            (_, None) => Box::new(by_pcmci!(self, FPcmci::new())),
        }
    }

    pub fn for_stream(&self) -> Result<Continual> {
        let refused = [
            ("--method other than fpcmci", self.method != Method::Fpcmci),
            ("--filter other than default", self.filter.and_then(Filter::published).is_some()),
            ("--stability", self.stability),
        ];
        if let Some((option, _)) = refused.iter().find(|(_, given)| *given) {
            return Err(Error::custom(format!(
                "{option} needs all the rows at once, so it does not apply to replay"
            )));
        }
        self.check()?;
        let method = any_method!(self, by_tests!(self, Continual::new()), None::<Bar>);
        Ok(method.set(self.max_lag, Continual::max_lag))
    }

    pub fn var_lingam(&self) -> VarLingam {
        any_method!(self, VarLingam::new()).set(self.max_lag, VarLingam::max_lag)
    }

    pub fn for_table(&self) -> Box<dyn Discovery> {
        let score = self.score.or(self.penalty.map(|_| Score::Bic));
        let score = score.map(|score| score.build(self.penalty));
        match self.method {
            Method::Fci => for_tables!(self, by_tests!(self, Fci::new())),
            Method::Ges => for_tables!(self, Ges::new().set(score, Ges::score)),
            Method::Mmhc => for_tables!(self, by_tests!(self, Mmhc::new()).set(score, Mmhc::score)),
            Method::Lingam => for_tables!(self, DirectLingam::new()),
            Method::IcaLingam => for_tables!(self, IcaLingam::new()),
            Method::Anm => for_tables!(self, AdditiveNoise::new()),
            Method::Pnl => for_tables!(self, PostNonlinear::new()),
            _ => for_tables!(self, by_tests!(self, Pc::new())),
        }
    }
}

fn seconds(text: &str) -> Result<Duration> {
    Duration::try_from_secs_f64(text.parse().map_err(Error::custom)?).map_err(Error::custom)
}

//! Refuses the options that a method or a command would ignore.

use causalkin::{Error, Result};
use clap::ValueEnum;

use super::{Method, Score, Search};

impl Search {
    /// Refuses an option that the method would ignore.
    pub fn check(&self) -> Result<()> {
        if let Some((option, reason)) = self.first_unused() {
            let method = self.method.to_possible_value().unwrap_or_default();
            let method = method.get_name();
            return Err(Error::custom(format!(
                "--{option} does not apply to --method {method}: {reason}"
            )));
        }
        self.knowledge.check_tiers()?;
        if self.method.reads_a_log() { self.knowledge.check_lags() } else { Ok(()) }
    }

    /// An option that was given in vain, and why.
    fn first_unused(&self) -> Option<(&str, &str)> {
        use Method::{Anm, Fci, Fpcmci, Ges, Mmhc, Pc, Pcmci, PcmciPlus, Pnl, VarLingam};
        let among = |methods: &[Method]| methods.contains(&self.method);
        let (log, pcmci) = (self.method.reads_a_log(), among(&[Fpcmci, Pcmci, PcmciPlus]));
        let (tests, scores) = (pcmci || among(&[Pc, Fci, Mmhc]), among(&[Ges, Mmhc]));
        let has_test = self.test.is_some() || self.published_filter().is_some();
        let pc1 = among(&[Pcmci]) || (among(&[Fpcmci]) && has_test);
        let no_level = if scores {
            "it keeps edges by their score; set --penalty"
        } else {
            "it keeps links by their score"
        };
        let no_pc1 = "only pcmci takes it, and fpcmci with --test or a published --filter";
        let options = [
            ("test", self.test.is_some(), tests, "it takes no independence test"),
            ("alpha", self.alpha.is_some(), tests || among(&[Anm, Pnl]), no_level),
            ("max-lag", self.max_lag.is_some(), log, "it reads a table, which has no lags"),
            ("min-lag", self.min_lag.is_some(), pcmci, "only the PCMCI methods take it"),
            ("pc-alpha", self.pc_alpha.is_some(), pc1, no_pc1),
            (
                "filter",
                self.filter.is_some(),
                among(&[Fpcmci, PcmciPlus]),
                "only fpcmci and pcmci+ filter",
            ),
            ("stability", self.stability, pcmci, "only the PCMCI methods measure it"),
            (
                "tier",
                self.knowledge.has_tiers(),
                !log || among(&[VarLingam]),
                "use --forbid or --exogenous",
            ),
            ("bootstrap", self.bootstrap.is_some(), !log, "drawing rows would break a log's order"),
            ("score", self.score.is_some(), scores, "only ges and mmhc take a score"),
            ("penalty", self.penalty.is_some(), scores, "only ges and mmhc take a score"),
            (
                "penalty",
                self.penalty.is_some(),
                self.score != Some(Score::Bdeu),
                "--score bdeu has none",
            ),
        ];
        let unused = options.into_iter().find(|&(_, given, applies, _)| given && !applies);
        unused.map(|(option, .., reason)| (option, reason))
    }

    /// As [`Self::check`], for a command that does not report on the graph.
    pub fn check_graph_only(&self) -> Result<()> {
        if self.stability || self.bootstrap.is_some() {
            return Err(Error::custom("--stability and --bootstrap apply only to discover"));
        }
        self.check()
    }

    /// As [`Self::check`], for a stream.
    pub fn check_stream(&self) -> Result<()> {
        let refused = [
            ("--method other than fpcmci", self.method != Method::Fpcmci),
            ("--filter other than default", self.published_filter().is_some()),
            ("--pc-alpha", self.pc_alpha.is_some()),
            ("--stability", self.stability),
        ];
        if let Some((option, _)) = refused.iter().find(|(_, given)| *given) {
            return Err(Error::custom(format!(
                "{option} needs all the rows at once, so it does not apply to replay"
            )));
        }
        self.check()
    }
}

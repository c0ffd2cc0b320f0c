//! What the user knows beforehand, in terms of the columns that were read.

use causalkin::prelude::*;
use clap::Args;

use crate::names::{columns_of, listed_columns};

#[derive(Args, Clone)]
pub struct Knowledge {
    /// A column that nothing else drives, such as an operator's command
    #[arg(long, value_name = "COL")]
    exogenous: Vec<String>,

    /// Rule out a link; may be repeated
    #[arg(long, num_args = 2, value_names = ["SOURCE", "TARGET"])]
    forbid: Vec<String>,

    /// Take a link as known; in a log, add its lag to the source, as in speed:2; may be repeated
    #[arg(long, num_args = 2, value_names = ["SOURCE", "TARGET"])]
    require: Vec<String>,

    /// Columns that no later tier drives; repeat it, from early to late; also for var-lingam
    #[arg(long, value_name = "A,B", help_heading = "Tables")]
    tier: Vec<String>,
}

impl Knowledge {
    pub fn has_tiers(&self) -> bool {
        !self.tier.is_empty()
    }

    /// Refuses a lone tier, which orders nothing.
    pub fn check_tiers(&self) -> Result<()> {
        match self.tier.len() {
            1 => Err(Error::custom(
                "one --tier orders nothing; repeat it for the later columns, or use --exogenous",
            )),
            _ => Ok(()),
        }
    }

    /// Refuses a link of a log that is required without its lag.
    pub fn check_lags(&self) -> Result<()> {
        match self.require.iter().step_by(2).find(|source| with_lag(source).is_none()) {
            Some(source) => Err(Error::custom(format!(
                "in a log, --require needs the link's lag in rows after its source, as in `{source}:1`"
            ))),
            None => Ok(()),
        }
    }

    pub fn exogenous<'a>(&'a self, columns: &'a [String]) -> impl Iterator<Item = &'a str> {
        listed_columns(&self.exogenous, columns).into_iter()
    }

    pub fn tiers<'a>(&'a self, columns: &'a [String]) -> impl Iterator<Item = Vec<&'a str>> {
        self.tier.chunks(1).map(|tier| listed_columns(tier, columns))
    }

    pub fn forbidden<'a>(&'a self, columns: &'a [String]) -> impl Iterator<Item = [&'a str; 2]> {
        self.forbid.chunks(2).flat_map(|ends| pairs(&ends[0], &ends[1], columns))
    }

    pub fn required<'a>(&'a self, columns: &'a [String]) -> impl Iterator<Item = [&'a str; 2]> {
        self.require.chunks(2).flat_map(|ends| pairs(&ends[0], &ends[1], columns))
    }

    /// The required links of a log, once [`Self::check_lags`] has passed.
    pub fn required_with_lags<'a>(
        &'a self,
        columns: &'a [String],
    ) -> impl Iterator<Item = ([&'a str; 2], usize)> {
        let links = self.require.chunks(2).filter_map(|ends| Some((with_lag(&ends[0])?, &ends[1])));
        links.flat_map(|((source, lag), target)| {
            pairs(source, target, columns).into_iter().map(move |ends| (ends, lag))
        })
    }
}

fn with_lag(source: &str) -> Option<(&str, usize)> {
    let (name, lag) = source.rsplit_once(':')?;
    Some((name, lag.trim().parse().ok()?))
}

/// The links from the columns of `source` to those of `target`. A self-link must be named alone.
fn pairs<'a>(source: &'a str, target: &'a str, columns: &'a [String]) -> Vec<[&'a str; 2]> {
    let (sources, targets) = (columns_of(source, columns), columns_of(target, columns));
    let all =
        sources.iter().flat_map(|&source| targets.iter().map(move |&target| [source, target]));
    all.filter(|[source, target]| source != target || sources.len() * targets.len() == 1).collect()
}

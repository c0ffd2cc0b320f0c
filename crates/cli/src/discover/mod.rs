//! `causalkin discover`.

mod choices;
mod found;
mod knowledge;
mod reporting;
mod search;

use causalkin::discovery::Bootstrap;
use causalkin::plot;
use causalkin::prelude::*;
use clap::Args;

pub use self::choices::Method;
use self::found::Found;
pub use self::reporting::Reporting;
pub use self::search::Search;
use crate::input::Input;
use crate::options::Optional;
use crate::progress::Bar;
use crate::timing;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Discover {
    #[command(flatten)]
    search: Search,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    input: Input,
}

impl Discover {
    /// Fits, writes the files asked for, and returns the text to print.
    pub fn run(&self) -> Result<String> {
        self.search.check()?;
        self.reporting.check(&self.input)?;
        let (rows, (found, fit_seconds)) = if self.search.method.reads_a_log() {
            let log = self.input.read(self.search.threads)?;
            (log.rows(), self.fit_log(&log)?)
        } else {
            let table = self.input.read_table(self.search.threads)?;
            (table.rows(), self.fit_table(&table)?)
        };
        let grid = || plot::lag_grid(found.graph());
        self.reporting.draw([&|| found.to_dot(), &|| found.to_svg(), &grid])?;
        if self.reporting.json {
            return found.to_json(fit_seconds);
        }
        Ok(format!("{}\nfitted {rows} rows in {}", found.to_text(), timing::spelled(fit_seconds)))
    }

    fn fit_log(&self, log: &TimeSeries) -> Result<(Found, f64)> {
        if self.search.method == Method::VarLingam {
            let method = self.search.var_lingam(log.names());
            return timing::repeated(self.reporting.repeat, || method.fit(log).map(Found::Var));
        }
        let method = self.search.for_log(log.names());
        timing::repeated(self.reporting.repeat, || method.discover(log).map(Found::Log))
    }

    fn fit_table(&self, table: &Table) -> Result<(Found, f64)> {
        let method = self.search.for_table(table.names());
        let (model, seconds) = timing::repeated(self.reporting.repeat, || method.discover(table))?;
        let frequencies = self.search.bootstrap.map(|replicates| {
            Bootstrap::new()
                .replicates(replicates)
                .set(self.search.deadline, Bootstrap::deadline)
                .set(self.search.seed, Bootstrap::seed)
                .set(self.search.threads, Bootstrap::threads)
                .set(Bar::on_terminal(), Bootstrap::observer)
                .fit(&*method, table)
        });
        Ok((Found::Table(model, frequencies.transpose()?), seconds))
    }
}

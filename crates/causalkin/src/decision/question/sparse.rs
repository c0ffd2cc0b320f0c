//! Causes of the treatment that discovery could not see, since most of their rows are empty.

use causalkin_ci_tests::{IndependenceTest, ParCorr};
use causalkin_core::{Lagged, Notice, NoticeKind, Result, Run};

use super::{Question, clear_gaps_of};

/// A cause is adjusted for only if so many rows then remain.
const LEAST_ROWS: usize = 100;
/// Lags are tried up to the graph's largest, and at least up to this.
const LEAST_REACH: usize = 3;
/// How often a column may pass for a cause by chance.
const FALSE_ALARMS: f64 = 1e-4;

impl Question<'_> {
    /// Makes such columns causes of the treatment, at the lags at which they foretell it.
    pub fn with_sparse_causes(mut self, run: &Run) -> Result<Self> {
        if !self.in_time {
            return Ok(self);
        }
        for variable in self.data.mostly_empty() {
            let found = foretelling_lags(&self, variable, run)?;
            if !found.is_empty() {
                self.data.readmit(variable)?;
                self.wiring.add_causes(self.treatment, &found);
                let (name, treatment) = (self.name(variable), self.name(self.treatment));
                let message = format!(
                    "`{name}` foretells `{treatment}`, so it was adjusted for after all, and only \
                     the rows that hold it were used"
                );
                self.notices.push(Notice::new(NoticeKind::Assumption, [name], message));
            }
        }
        Ok(self)
    }
}

/// The lags of `variable` that add to the treatment's known causes, from the latest back.
fn foretelling_lags(question: &Question, variable: usize, run: &Run) -> Result<Vec<Lagged>> {
    let reach = question.wiring.max_lag.max(LEAST_REACH);
    let (known, mut found) = (&question.wiring.causes[question.treatment], Vec::new());
    let read = |node: Lagged, row: usize| match node.variable == variable {
        true => question.data.logged(variable)[row - node.lag],
        false => question.data.column(node.variable)[row - node.lag],
    };
    let acted = Lagged::new(question.treatment, 0);
    let mut complete = question.complete_rows(&[&[acted], &known[..]].concat(), reach);
    for lag in 1..=reach {
        run.check()?;
        let (pair, mut with_lag) = ([Lagged::new(variable, lag), acted], complete.clone());
        clear_gaps_of(question.data.logged(variable), &mut with_lag, reach - lag);
        let (nodes, rows) =
            ([&pair, &known[..], &found].concat(), held_rows(&with_lag, reach, question.hold));
        if rows.len() < LEAST_ROWS.max(4 * nodes.len() * question.hold) {
            continue;
        }
        let gather = |&node: &Lagged| Vec::from_iter(rows.iter().map(|&row| read(node, row)));
        let columns: Vec<_> = nodes.iter().map(gather).collect();
        let given: Vec<_> = columns[2..].iter().map(Vec::as_slice).collect();
        let evidence = ParCorr.test(&columns[0], &columns[1], &given)?;
        if evidence.p_value * reach as f64 <= FALSE_ALARMS {
            found.push(pair[0]);
            complete = with_lag;
        }
    }
    Ok(found)
}

/// The rows that end a run of `hold` complete ones, since each step of the action needs its causes.
/// `complete` starts at row `first`.
fn held_rows(complete: &[f64], first: usize, hold: usize) -> Vec<usize> {
    let mut run = 0;
    let ends_run = |&(_, &kept): &(usize, &f64)| {
        run = if kept > 0.0 { run + 1 } else { 0 };
        run >= hold.max(1)
    };
    (first..).zip(complete).filter(ends_run).map(|(row, _)| row).collect()
}

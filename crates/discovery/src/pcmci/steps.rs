//! The order of a fit: screen, choose the lags, filter, PC1, MCI, report.

use causalkin_ci_tests::{IndependenceTest, ParCorr};
use causalkin_core::{Result, Run, Screened, TimeSeries, Window};

use super::report::Findings;
use super::{Pcmci, Tester};
use crate::candidates::{Candidates, Status};
use crate::{CausalModel, FilterTask, LinkFilter, integrals, lag_choice, transfer_entropy};

impl Pcmci {
    pub(crate) fn fit_filtered(
        &self,
        log: &TimeSeries,
        filter: Option<&dyn LinkFilter>,
    ) -> Result<CausalModel> {
        self.check()?;
        let settings = &self.settings;
        let run = &settings.control.start()?;
        Window::check_size(
            log,
            depth(settings.max_lag.unwrap_or(settings.least_max_lag()), filter),
        )?;
        let screened =
            if settings.screening { Screened::new(log, run)? } else { Screened::skipped(log) };
        if let Some(max_lag) = settings.max_lag {
            return self.fit_screened(&screened, max_lag, filter, run);
        }
        let (max_lag, notice) = lag_choice::choose(settings, &screened, run)?;
        let mut model = self.fit_screened(&screened, max_lag, filter, run)?;
        model.notices.push(notice);
        Ok(model)
    }

    fn fit_screened(
        &self,
        screened: &Screened,
        max_lag: usize,
        filter: Option<&dyn LinkFilter>,
        run: &Run,
    ) -> Result<CausalModel> {
        let (settings, alpha) = (&self.settings, self.settings.alpha);
        let window = &screened.window(depth(max_lag, filter))?;
        let constraints =
            settings.knowledge.resolve(screened.series(), settings.min_lag..=max_lag)?;
        let all_candidates = || constraints.candidates(|variable| screened.in_use(variable));
        let (mut candidates, trusted) = (all_candidates(), settings.test.is_none());
        let exact_links = integrals::take_links(screened.integrals(), &mut candidates, trusted);
        if let Some(filter) = filter {
            let task = FilterTask { window, candidates: &candidates, alpha, run };
            candidates = task.narrowed(filter.filter(&task)?, trusted)?;
        }
        integrals::restore_links(exact_links, &mut candidates);
        let findings = self.test_links(screened, max_lag, &mut candidates, run)?;
        let mut model = self.report(window, max_lag, &constraints, &candidates, findings)?;
        if settings.stability {
            let task = FilterTask {
                window: &screened.window(max_lag)?,
                candidates: &all_candidates(),
                alpha,
                run,
            };
            model.graph = transfer_entropy::with_stability(&task, &model.graph)?;
        }
        Ok(model)
    }

    fn test_links(
        &self,
        screened: &Screened,
        max_lag: usize,
        candidates: &mut Candidates,
        run: &Run,
    ) -> Result<Findings> {
        if candidates.iter().flatten().all(|link| link.status != Status::Open) {
            return Ok(Findings::known(candidates));
        }
        let (window, integrals) = (&screened.window(depth(max_lag, None))?, screened.integrals());
        let test: &dyn IndependenceTest = self.settings.test.as_deref().unwrap_or(&ParCorr);
        let tester = Tester { prepared: &*test.prepare(window, run)?, window, integrals, run };
        tester.keep_one_lag_of_integrals(candidates)?;
        let parents = self.choose_parents(&tester, candidates)?;
        let evidence = self.momentary_tests(&tester, candidates, &parents)?;
        Ok(Findings { parents, evidence })
    }
}

/// How far back the first stage reads. MCI needs the source's parents too, and a filter does not.
fn depth(max_lag: usize, filter: Option<&dyn LinkFilter>) -> usize {
    if filter.is_some() { max_lag } else { 2 * max_lag }
}

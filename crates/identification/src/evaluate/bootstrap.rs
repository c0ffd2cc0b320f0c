//! The formula's values on resampled rows.

use causalkin_core::{Error, Notice, NoticeKind, Result, Run, Stage};

use super::point::Point;
use super::sample::Sample;
use super::{Evaluator, contrast};

impl Evaluator<'_> {
    /// The estimates of each replicate. There are none if over one in five cannot be computed.
    pub(super) fn bootstrap(
        &self,
        points: &[Point],
        run: &Run,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Vec<f64>>> {
        let results = self.resample(points, run)?;
        let cause = results.iter().find_map(|result| result.as_ref().err().cloned());
        let mut draws: Vec<_> = results.into_iter().flatten().collect();
        let Some(cause) = cause else { return Ok(draws) };
        let (total, failed) = (self.replicates, self.replicates - draws.len());
        let effect = if 5 * failed > total {
            draws.clear();
            "there are no intervals"
        } else {
            "the intervals may be too narrow"
        };
        let message =
            format!("{effect}, since {failed} of {total} resamples had no value: {cause}");
        let treatments = self.formula.query().treatments();
        notices.push(Notice::new(NoticeKind::PoorOverlap, treatments, message));
        Ok(draws)
    }

    /// Each replicate's estimates, or why it has none. Exact laws alone have no replicates.
    fn resample(&self, points: &[Point], run: &Run) -> Result<Vec<Result<Vec<f64>, String>>> {
        let (samples, block) = (&points[0].samples.samples, self.block_length);
        let sizes = || samples.iter().filter_map(Sample::size);
        let Some(fewest) = sizes().min() else { return Ok(Vec::new()) };
        let fits = block <= (fewest / 4).max(1);
        Error::check_setting(fits, "block_length", block, "at most a quarter of the rows")?;
        let cost = [self.replicates, self.formula.terms().len(), 4].into_iter();
        let cost = cost.fold(sizes().sum(), usize::saturating_mul);
        run.map(Some(Stage::Bootstrap), self.replicates, cost, |index| {
            let mut random = run.random(index as u64);
            let weights: Vec<_> = samples.iter().map(|s| s.resampled(block, &mut random)).collect();
            match contrast(points, &weights, run) {
                Err(Error::Identify(cause)) => Ok(Err(cause.to_string())),
                other => other.map(Ok),
            }
        })
    }
}

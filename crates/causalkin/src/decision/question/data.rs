//! The data as discovery saw them.

use causalkin_core::numerics::{Scale, few_levels, levels};
use causalkin_core::{Error, Notice, NoticeKind, Result, Run, Screened, TimeSeries};

use crate::decision::wording::labelled;

/// Screened data, in which every variable that has a link is in use.
pub struct Cleaned {
    raw: TimeSeries,
    screened: Screened,
}

impl Cleaned {
    pub fn new(
        raw: TimeSeries,
        in_time: bool,
        screening: bool,
        linked: &[bool],
        run: &Run,
    ) -> Result<Self> {
        let screened = match (screening, in_time) {
            (false, _) => Screened::skipped(&raw),
            (true, true) => Screened::new(&raw, run)?,
            (true, false) => Screened::of_table(&raw.clone().into(), run)?,
        };
        let mut data = Self { raw, screened };
        for variable in (0..linked.len()).filter(|&variable| linked[variable]) {
            if !data.screened.in_use(variable) {
                data.readmit(variable)?;
            }
        }
        Ok(data)
    }

    pub fn readmit(&mut self, variable: usize) -> Result<()> {
        self.check_order()?;
        self.screened.readmit(&self.raw, variable);
        Ok(())
    }

    /// Puts back a far value of the `outcome` that may be real, such as a time limit, and says so.
    pub fn keep_far_level(&mut self, outcome: usize) -> Option<Notice> {
        let level = self.screened.masked_level(outcome)?;
        self.screened.readmit(&self.raw, outcome);
        let name = self.name(outcome);
        let message = format!(
            "`{name}`: as the outcome it keeps its value {level:?} after all; mark that as missing if \
             it is an error code"
        );
        Some(Notice::new(NoticeKind::Wild, [name], message))
    }

    /// The variables that were set aside for their gaps, if their rows line up with the others.
    pub fn mostly_empty(&self) -> Vec<usize> {
        let found = self.check_order().map(|()| self.found_with(NoticeKind::Empty));
        found.into_iter().flatten().filter(|&variable| !self.screened.in_use(variable)).collect()
    }

    /// The variables of which screening gave this `kind` of notice.
    pub fn found_with(&self, kind: NoticeKind) -> Vec<usize> {
        let notices = self.findings().iter().filter(|notice| notice.kind == kind);
        notices.flat_map(|it| &it.variables).flat_map(|name| self.raw.index_of(name)).collect()
    }

    /// A column before screening.
    pub fn logged(&self, variable: usize) -> &[f64] {
        self.raw.columns().nth(variable).unwrap_or_default()
    }

    /// Angles that go round are unwrapped here.
    pub fn series(&self) -> &TimeSeries {
        self.screened.series()
    }

    /// The same rows with their angles as they were logged, and declared.
    pub fn with_logged_angles(&self) -> Result<TimeSeries> {
        self.check_order()?;
        let mut screened = self.screened.clone();
        let angles: Vec<_> =
            (0..self.raw.names().len()).filter(|&at| self.period(at).is_some()).collect();
        angles.iter().for_each(|&angle| screened.readmit(&self.raw, angle));
        screened.series().clone().with_angles(angles.iter().map(|&angle| self.name(angle)))
    }

    pub fn column(&self, variable: usize) -> &[f64] {
        self.series().columns().nth(variable).unwrap_or_default()
    }

    pub fn scale(&self, variable: usize) -> Scale {
        self.screened.scale(variable)
    }

    pub fn period(&self, variable: usize) -> Option<f64> {
        self.screened.period(variable)
    }

    /// The period of an angle that was logged with jumps. One without is an amount like any other.
    pub fn wrap(&self, variable: usize) -> Option<f64> {
        self.period(variable).filter(|_| self.found_with(NoticeKind::Angle).contains(&variable))
    }

    pub fn labels(&self, variable: usize) -> &[String] {
        self.series().labels(self.name(variable))
    }

    /// A value as its label, if it has one.
    pub fn text(&self, variable: usize, value: f64) -> String {
        labelled(self.labels(variable), value)
    }

    /// The values of a variable that is categorical or has just two, rising.
    pub fn levels(&self, variable: usize) -> Option<Vec<f64>> {
        let values = self.column(variable);
        if self.series().is_categorical(self.name(variable)) {
            return Some(levels(values).into_iter().filter(|level| level.is_finite()).collect());
        }
        few_levels(values, 2).filter(|levels| levels.len() == 2)
    }

    /// Refuses a variable that cannot be a treatment or an outcome.
    pub fn check_usable(&self, variable: usize) -> Result<()> {
        if !self.screened.in_use(variable) {
            let about =
                |notice: &&Notice| notice.variables.iter().any(|v| v == self.name(variable));
            let reasons: Vec<_> =
                self.findings().iter().filter(about).map(|n| &*n.message).collect();
            let advice = match self.found_with(NoticeKind::Empty).contains(&variable) {
                true => ". If it is a slower sensor's, name the log's time column",
                false => "",
            };
            let problem =
                format!("was set aside, and so has no link: {}{advice}", reasons.join("; "));
            return Err(self.invalid(variable, problem));
        } else if self.scale(variable).is_constant() {
            return Err(self.invalid(variable, "never changes, so no effect can be seen in it"));
        }
        Ok(())
    }

    pub fn invalid(&self, variable: usize, problem: impl Into<String>) -> Error {
        Error::InvalidColumn { name: self.name(variable).into(), problem: problem.into() }
    }

    fn name(&self, variable: usize) -> &str {
        &self.raw.names()[variable]
    }

    fn findings(&self) -> &[Notice] {
        &self.series().notices()[self.raw.notices().len()..]
    }

    /// Raw and screened rows do not line up once screening has reversed the log.
    fn check_order(&self) -> Result<()> {
        let Some(reversal) = self.findings().iter().find(|it| it.kind == NoticeKind::Timing) else {
            return Ok(());
        };
        let problem = "runs from newest to oldest; name it as the time column first".into();
        Err(Error::InvalidColumn { name: reversal.variables.concat(), problem })
    }
}

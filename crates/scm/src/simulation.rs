use std::ops::Range;

use causalkin_core::{Control, Error, Result, Table, TimeSeries, Values, control_setters};

use crate::data::{Columns, check_kind};
use crate::engine::{
    Opening, check_growth, check_linear_loops, evolve, is_unstable, nonlinear_looped, sample,
};
use crate::grid::Grid;
use crate::{Data, ModelError, Scm};

const MAX_VALUES: u128 = 1 << 32;
const MAX_EPISODES: usize = 100_000_000;

/// The settings for sampling a model; see [`Scm::simulation`].
///
/// A variable's noise depends only on the seed and on its name.
///
/// ```
/// # use causalkin_core::TimeSeries;
/// # use causalkin_scm::{Action, Equation, Noise, Scm};
/// let position = Equation::new("position").linear([("position", 1, 1.0), ("speed", 0, 0.5)]);
/// let cart = Scm::new([Equation::new("speed"), position.noise(Noise::constant(0.0))])?;
/// let history = TimeSeries::from_columns([("position", [9.0, 10.0])])?;
/// let planned = cart.under([Action::follow("speed", [2.0, 4.0])])?;
/// let future = planned.simulation().after(&history).series(2)?;
/// assert_eq!(future.column("position")?, [11.0, 13.0]);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Simulation<'a> {
    pub(crate) scm: &'a Scm,
    pub(crate) episodes: usize,
    pub(crate) warm_up: Option<usize>,
    pub(crate) history: Option<&'a TimeSeries>,
    pub(crate) reveals_hidden: bool,
    pub(crate) control: Control,
}

impl<'a> Simulation<'a> {
    pub(crate) fn new(scm: &'a Scm) -> Self {
        let control = Control::default();
        Self { scm, episodes: 1, warm_up: None, history: None, reveals_hidden: false, control }
    }

    /// The number of independent episodes. Default 1; range 1 to 100 million.
    #[must_use]
    pub fn episodes(self, episodes: usize) -> Self {
        Self { episodes, ..self }
    }

    /// The steps that a lagged model runs unlogged before each episode. Default: 500 or four times
    /// the largest lag, whichever is more, but none [after](Self::after) a history.
    #[must_use]
    pub fn warm_up(self, steps: usize) -> Self {
        Self { warm_up: Some(steps), ..self }
    }

    /// Rolls the model forward: each episode continues from the last rows of `history`, and step 0
    /// is the one after them.
    #[must_use]
    pub fn after(self, history: &'a TimeSeries) -> Self {
        Self { history: Some(history), ..self }
    }

    /// Whether samples hold the hidden variables too. Default false.
    #[must_use]
    pub fn reveal_hidden(self, reveals_hidden: bool) -> Self {
        Self { reveals_hidden, ..self }
    }

    control_setters!(control);

    /// Independent rows of a static model.
    ///
    /// # Errors
    /// If the model has lags, and as [`Self::series`].
    pub fn table(&self, rows: usize) -> Result<Table> {
        check_kind::<Table>(self.scm.max_lag)?;
        self.series(rows).map(Into::into)
    }

    /// The episodes, each of `rows` rows.
    ///
    /// # Errors
    /// [`ModelError::Unstable`] if a variable grows exponentially, though after a history only once
    /// it overflows. [`ModelError::NotFinite`] if a mechanism fails. Also if the history lacks a
    /// value that a lag reads, or over 4 billion values would be computed.
    pub fn series(&self, rows: usize) -> Result<TimeSeries> {
        let episodes = self.layout(rows)?;
        self.log_of(self.columns(&episodes)?, &episodes)
    }

    /// Runs the model on noise that you give, in a column with each variable's name. The result has
    /// the same episodes, each from the start values or the history, with no warm-up.
    ///
    /// ```
    /// # use causalkin_core::TimeSeries;
    /// # use causalkin_scm::{Equation, Scm};
    /// let cart = Scm::new([Equation::new("speed").linear([("speed", 1, 0.5)])])?;
    /// let kick = TimeSeries::from_columns([("speed", [4.0, 0.0, 0.0])])?;
    /// assert_eq!(cart.simulation().on_noise(&kick)?.column("speed")?, [4.0, 2.0, 1.0]);
    /// # Ok::<(), causalkin_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a column is absent or has a gap, or a value overflows or is not finite.
    pub fn on_noise<D: Data>(&self, noise: &D) -> Result<D> {
        check_kind::<D>(self.scm.max_lag)?;
        let given = Columns::of(noise.series());
        let mut grid = Grid::new(self.scm.variables.len(), noise.series().rows())?;
        for (name, column) in self.scm.names().into_iter().zip(grid.columns_mut()) {
            column.copy_from_slice(given.get(name)?);
            if !column.iter().all(|value| value.is_finite()) {
                return Err(Error::InvalidColumn { name: name.into(), problem: "has gaps".into() });
            }
        }
        let episodes: Vec<_> = noise.series().episodes().collect();
        let opening = Opening { past: self.past()?, warm_up: 0 };
        evolve(self.scm, grid.columns_mut(), &episodes, &opening, &self.control.start()?)?;
        self.log_of(grid.into_columns(), &episodes).map(D::from_series)
    }

    pub(crate) fn warm_up_steps(&self) -> usize {
        match (self.scm.max_lag, self.history) {
            (0, _) => 0,
            (_, Some(_)) => self.warm_up.unwrap_or(0),
            (lag, None) => self.warm_up.unwrap_or(500.max(4 * lag)),
        }
    }

    /// The rows of each episode.
    pub(crate) fn layout(&self, rows: usize) -> Result<Vec<Range<usize>>> {
        let Self { episodes, .. } = *self;
        Error::check_setting(rows > 0, "rows", rows, "at least 1")?;
        let is_valid = (1..=MAX_EPISODES).contains(&episodes);
        Error::check_setting(is_valid, "episodes", episodes, "from 1 to 100 million")?;
        let steps = (rows as u128 + self.warm_up_steps() as u128) * episodes as u128;
        let variables = self.scm.variables.len();
        if steps.saturating_mul(variables as u128) > MAX_VALUES.min(usize::MAX as u128) {
            let what = format!("{steps} steps of {variables} variables, warm-up included,");
            return Err(ModelError::TooLarge { what, limit: "4 billion values" }.into());
        }
        Ok((0..episodes).map(|episode| episode * rows..(episode + 1) * rows).collect())
    }

    /// The values of every variable.
    pub(crate) fn columns(&self, episodes: &[Range<usize>]) -> Result<Vec<Values>> {
        let opening = Opening { past: self.past()?, warm_up: self.warm_up_steps() };
        // A short look ahead is meaningful even for an unstable plant.
        let must_be_stable = self.history.is_none();
        if must_be_stable {
            check_linear_loops(self.scm)?;
        }
        let columns = sample(self.scm, episodes, &opening, &self.control)?;
        if must_be_stable {
            check_growth(self.scm, &columns, episodes)?;
            self.check_warm_up(opening.warm_up, episodes[0].len())?;
        }
        Ok(columns)
    }

    /// Episodes may not show the growth that went on before them, if they are short or follow other
    /// rules. So the warm-up is run again in full view.
    fn check_warm_up(&self, warm_up: usize, rows: usize) -> Result<()> {
        if warm_up == 0 {
            return Ok(());
        }
        let warming = self.scm.without_switches()?;
        let scm = warming.as_ref().unwrap_or(self.scm);
        check_linear_loops(scm)?;
        if nonlinear_looped(scm).is_empty() || warming.is_none() && rows >= 4 * warm_up {
            return Ok(());
        }
        let whole = Simulation { scm, ..self.clone() }.episodes(1).warm_up(0);
        let steps = warm_up + if warming.is_none() { rows } else { 0 };
        match whole.columns(&whole.layout(steps)?) {
            Err(error) if is_unstable(&error) => Err(error),
            _ => Ok(()),
        }
    }

    fn log_of(&self, columns: Vec<Values>, episodes: &[Range<usize>]) -> Result<TimeSeries> {
        self.scm.log_of(columns, episodes, |variable| self.reveals_hidden || !variable.hidden)
    }

    /// See [`Opening::past`].
    fn past(&self) -> Result<Vec<f64>> {
        let (variables, depth) = (&self.scm.variables, self.scm.max_lag);
        let mut past: Vec<_> =
            variables.iter().flat_map(|v| std::iter::repeat_n(v.start, depth)).collect();
        let Some(history) = self.history else { return Ok(past) };
        let mut needed = vec![0; variables.len()];
        for cause in variables.iter().flat_map(|variable| variable.causes()) {
            needed[cause.variable] = cause.lag.max(needed[cause.variable]);
        }
        let (columns, last) = (Columns::of(history), history.episodes().last().unwrap_or_default());
        for (index, (variable, rows)) in variables.iter().zip(needed).enumerate() {
            let short = || ModelError::ShortHistory { variable: variable.name.clone(), rows };
            if rows == 0 {
                continue;
            } else if rows > last.len() || !columns.has(&variable.name) {
                return Err(short().into());
            }
            let values = columns.read(variable, last.end - rows..last.end)?;
            if !values.iter().all(|value| value.is_finite()) {
                return Err(short().into());
            }
            past[(index + 1) * depth - rows..][..rows].copy_from_slice(&values);
        }
        Ok(past)
    }
}

//! What would have happened.

mod linear;
mod reach;
mod worlds;

use std::ops::Range;

use causalkin_core::{Result, Run, Values};

use self::reach::Reach;
use self::worlds::Worlds;
use crate::data::{Columns, check_kind};
use crate::grid::Grid;
use crate::stream::Stream;
use crate::{Action, Data, Scm, Simulation};

impl Scm {
    /// What the rows of a table, or the episodes of a log, would have been under `actions`.
    ///
    /// `seen` needs a column for each variable that is not hidden, and hidden ones are used if it
    /// has them. The result has those columns. A gap stays a gap unless its value follows from the
    /// action.
    ///
    /// ```
    /// # use causalkin_core::Table;
    /// # use causalkin_scm::{Action, Equation, Scm};
    /// let robot = Scm::new([Equation::new("speed"), Equation::new("slip").linear([("speed", 2.0)])])?;
    /// let seen = Table::from_columns([("speed", [3.0]), ("slip", [7.0])])?;
    /// let slower = robot.counterfactual(&seen, [Action::set("speed", 1.0)])?;
    /// assert_eq!(slower.column("slip")?, [3.0]);
    /// # Ok::<(), causalkin_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NoSingleAnswer`](crate::ModelError::NoSingleAnswer) if the data leave a value open,
    /// [`Impossible`](crate::ModelError::Impossible) if they contradict a mechanism that is needed,
    /// and as [`Self::under`].
    pub fn counterfactual<D: Data>(
        &self,
        seen: &D,
        actions: impl IntoIterator<Item = Action>,
    ) -> Result<D> {
        self.simulation().imagine(seen, &self.under(actions)?, None)
    }
}

impl Simulation<'_> {
    /// As [`Scm::counterfactual`], but noise that the data leave open is drawn from its law given
    /// the data. That serves probability tables, and closures with discrete values. Repeat it with
    /// other seeds for the distribution.
    ///
    /// ```
    /// # use causalkin_core::Table;
    /// # use causalkin_scm::{Action, Equation, Probabilities, Scm};
    /// let chances = Probabilities::new([2], [[0.7, 0.3], [0.4, 0.6]]);
    /// let slip = Equation::new("slip").causes(["wet"]).mechanism(chances);
    /// let floor = Scm::new([Equation::new("wet"), slip])?;
    /// let falls = Table::from_columns([("wet", [1.0; 400]), ("slip", [1.0; 400])])?;
    /// let dry = floor.simulation().draw_counterfactual(&falls, [Action::set("wet", 0.0)])?;
    /// // Half of the falls would have happened anyway.
    /// assert!((dry.column("slip")?.iter().sum::<f64>() - 200.0).abs() < 40.0);
    /// # Ok::<(), causalkin_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Scm::counterfactual`]. Hidden causes are not drawn.
    pub fn draw_counterfactual<D: Data>(
        &self,
        seen: &D,
        actions: impl IntoIterator<Item = Action>,
    ) -> Result<D> {
        let chance = Stream::new(self.control.seed, "counterfactual", u64::MAX);
        self.imagine(seen, &self.scm.under(actions)?, Some(chance))
    }

    fn imagine<D: Data>(&self, seen: &D, acted: &Scm, chance: Option<Stream>) -> Result<D> {
        check_kind::<D>(acted.max_lag)?;
        let (run, log) = (self.control.start()?, seen.series());
        let columns = Columns::of(log);
        let seen = self.scm.variables.iter().map(|variable| match columns.has(&variable.name) {
            false if variable.hidden => Ok(vec![f64::NAN; log.rows()].into()),
            _ => columns.share(variable),
        });
        let seen = seen.collect::<Result<Vec<_>>>()?;
        let (episodes, reach) = (Vec::from_iter(log.episodes()), Reach::of(self.scm, acted));
        let mut grid = Grid::new(reach.variables.len(), log.rows())?;
        let values = if linear::imagine(&reach, &seen, &episodes, grid.columns_mut(), &run)? {
            // What the actions do not reach is shared with the data.
            let mut values = seen;
            reach.rising().zip(grid.into_columns()).for_each(|(at, new)| values[at] = new);
            values
        } else {
            drop(grid);
            row_by_row(&reach, &seen, &episodes, chance, &run)?
        };
        let mut result = acted.log_of(values, &episodes, |v| columns.has(&v.name))?;
        if let Some(seconds) = log.step_seconds() {
            result = result.with_step_seconds(seconds)?;
        }
        Ok(D::from_series(result))
    }
}

fn row_by_row(
    reach: &Reach,
    seen: &[Values],
    episodes: &[Range<usize>],
    chance: Option<Stream>,
    run: &Run,
) -> Result<Vec<Values>> {
    let grid = || Grid::new(seen.len(), episodes.last().map_or(0, |rows| rows.end));
    let (mut values, mut changes) = (grid()?, grid()?);
    let mut worlds = Worlds::new(reach, seen, values.columns_mut(), changes.columns_mut(), chance);
    for (step, row) in episodes.iter().flat_map(|rows| rows.clone().enumerate()) {
        run.check()?;
        worlds.settle_row(row, step)?;
    }
    Ok(values.into_columns())
}

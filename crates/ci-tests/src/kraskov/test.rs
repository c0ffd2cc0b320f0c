use causalkin_core::numerics::Scale;
use causalkin_core::{Control, Error, Random, Result, Run, Window, random_stream};
use rand::seq::SliceRandom;

use super::cell::{CELL_ROWS, Cell};
use super::digammas;
use super::surrogates::Surrogates;
use crate::amounts::require_amounts;
use crate::cells::{cells, even_parts};
use crate::on_rows::OnRows;
use crate::process::{self, Shape};
use crate::ranks::untied_ranks;
use crate::sets::check_sets;
use crate::{Evidence, IndependenceTest, PreparedTest};

/// Kraskov's conditional mutual information with a local permutation test: it assumes the least,
/// and costs the most.
///
/// The statistic is [`Estimator::Kraskov`](crate::information::Estimator::Kraskov) on ranks, in
/// nats. Each surrogate gives every row the `y` of a row that is near in `z`, which keeps what `z`
/// explains and breaks the rest. Runge (2018), "Conditional independence testing based on a
/// nearest-neighbor estimator of conditional mutual information", AISTATS.
///
/// Drawing stops once enough surrogates have reached the statistic (7 at first, 20 at most), or it
/// lies far beyond all of them. If none has reached it, the p-value comes from a tail fitted to
/// them. More than 2,048 rows are cut into cells that are close in `z`, and the statistic is the
/// cells' mean. So time grows with the square of the rows up to there, and in step with them beyond.
///
/// ```
/// # use causalkin_ci_tests::{CmiKnn, IndependenceTest};
/// let angle: Vec<f64> = (0..300).map(f64::from).collect();
/// let [x, y] = [f64::sin, f64::cos].map(|f| angle.iter().copied().map(f).collect::<Vec<_>>());
/// assert!(CmiKnn::new().test(&x, &y, &[])?.p_value < 1e-4); // a ring has no correlation
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CmiKnn {
    neighbours: Neighbourhood,
    shuffle_neighbours: usize,
    permutations: usize,
    residuals: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Neighbourhood {
    Share(f64),
    Count(usize),
}

impl Default for CmiKnn {
    fn default() -> Self {
        Self {
            neighbours: Neighbourhood::Share(0.1),
            shuffle_neighbours: 5,
            permutations: 500,
            residuals: true,
        }
    }
}

impl CmiKnn {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `k` to this share of a cell's rows. Wide neighbourhoods understate the information but
    /// give the test more power. Default 0.1; range (0, 1).
    #[must_use]
    pub fn neighbour_share(self, share: f64) -> Self {
        Self { neighbours: Neighbourhood::Share(share), ..self }
    }

    /// Sets `k` to this count, or to all other rows of a cell if those are fewer. At least 1.
    #[must_use]
    pub fn neighbours(self, k: usize) -> Self {
        Self { neighbours: Neighbourhood::Count(k), ..self }
    }

    /// A row takes its `y` from one of this many rows nearest in `z`, itself included. With
    /// `usize::MAX` it takes any row's. Default 5; at least 2.
    #[must_use]
    pub fn shuffle_neighbours(self, shuffle_neighbours: usize) -> Self {
        Self { shuffle_neighbours, ..self }
    }

    /// The most surrogates in one test. Default 500; at least 1.
    #[must_use]
    pub fn permutations(self, permutations: usize) -> Self {
        Self { permutations, ..self }
    }

    /// Whether the Gaussian process of [`Gpdc`](crate::Gpdc) is first taken out of `x` and `y`.
    /// That leaves their information given `z` as it is. Without it, as in the paper, two or more
    /// strong conditions pass for a link, since no row is near another in all of them. Default true.
    #[must_use]
    pub fn residuals(self, residuals: bool) -> Self {
        Self { residuals, ..self }
    }

    /// Tests several columns `x` against several columns `y`, which are shuffled together.
    ///
    /// # Errors
    /// If a setting is out of range, `x` or `y` is empty, the columns differ in length or hold a
    /// value that is not finite, or the rows are too few.
    pub fn test_sets(&self, x: &[&[f64]], y: &[&[f64]], z: &[&[f64]]) -> Result<Evidence> {
        self.test_sets_seeded(x, y, z, &mut random_stream(0, 0), &Control::default().start()?)
    }

    /// As [`test_sets`](Self::test_sets), as one step of `run` and drawing from `random`.
    ///
    /// # Errors
    /// Also if `run` is cancelled or out of time.
    pub fn test_sets_seeded(
        &self,
        x: &[&[f64]],
        y: &[&[f64]],
        z: &[&[f64]],
        random: &mut Random,
        run: &Run,
    ) -> Result<Evidence> {
        self.check()?;
        let rows = check_sets(x, y, z)?;
        let sides = [x, y].concat();
        let left = self.freed_of(z, &sides, random, run)?;
        let left: Vec<&[f64]> = left.iter().map(Vec::as_slice).collect();
        let (x, y) = if left.is_empty() { (x, y) } else { left.split_at(x.len()) };
        let [x, y, z] = [x, y, z].map(|columns| {
            let varying = columns.iter().filter(|column| !Scale::of(column).is_constant());
            varying.map(|column| untied_ranks(column, random)).collect::<Vec<_>>()
        });
        if x.is_empty() || y.is_empty() {
            return Ok(Evidence::NONE);
        }
        let cells = self.cells([&x, &y, &z], random, run)?;
        let psi = digammas(CELL_ROWS.min(rows));
        let share = cells[0].k as f64 / rows as f64;
        let [observed, p_value] =
            Surrogates { most: self.permutations, share }.test(|versions| {
                let mut totals = vec![0.0; versions.len()];
                for cell in &cells {
                    run.check()?;
                    let sums = cell.sums(versions.clone(), &psi, random);
                    totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
                }
                Ok(totals)
            })?;
        Ok(Evidence::new(observed / rows as f64, p_value))
    }

    /// The residuals of `columns`, or none if the columns serve as they are.
    fn freed_of(
        &self,
        z: &[&[f64]],
        columns: &[&[f64]],
        random: &mut Random,
        run: &Run,
    ) -> Result<Vec<Vec<f64>>> {
        if z.is_empty() || !self.residuals {
            return Ok(Vec::new());
        }
        let mut left = process::residuals(columns, z, Shape::Smooth, run)?;
        for (column, left) in columns.iter().zip(&mut left) {
            process::blur_ties(column, left, random);
        }
        Ok(left)
    }

    /// The cells depend on `z` alone, so their mean information is still that given `z`.
    fn cells(&self, ranks: [&[Vec<u32>]; 3], random: &mut Random, run: &Run) -> Result<Vec<Cell>> {
        let (rows, z) = (ranks[0][0].len(), ranks[2]);
        let parts = if z.is_empty() {
            let mut order: Vec<usize> = (0..rows).collect();
            order.shuffle(random);
            even_parts(&order, CELL_ROWS)
        } else {
            let z: Vec<_> = z.iter().map(|z| z.iter().copied().map(f64::from).collect()).collect();
            cells(&z, CELL_ROWS)
        };
        let cell = |members: &Vec<usize>| {
            run.check()?;
            let k = match self.neighbours {
                Neighbourhood::Share(share) => (share * members.len() as f64) as usize,
                Neighbourhood::Count(k) => k,
            };
            Ok(Cell::new(ranks, members, k.clamp(1, members.len() - 1), self.shuffle_neighbours))
        };
        parts.iter().map(cell).collect()
    }

    fn check(&self) -> Result<()> {
        match self.neighbours {
            Neighbourhood::Share(share) => {
                let valid = share > 0.0 && share < 1.0;
                Error::check_setting(valid, "neighbour_share", share, "above 0 and below 1")
            }
            Neighbourhood::Count(k) => Error::check_setting(k > 0, "neighbours", k, "at least 1"),
        }?;
        let donors = self.shuffle_neighbours;
        Error::check_setting(donors > 1, "shuffle_neighbours", donors, "at least 2")?;
        Error::check_setting(self.permutations > 0, "permutations", 0, "at least 1")
    }
}

impl IndependenceTest for CmiKnn {
    fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
        self.test_sets(&[x], &[y], z)
    }

    fn test_seeded(
        &self,
        x: &[f64],
        y: &[f64],
        z: &[&[f64]],
        random: &mut Random,
    ) -> Result<Evidence> {
        self.test_sets_seeded(&[x], &[y], z, random, &Control::default().start()?)
    }

    fn prepare<'a>(
        &'a self,
        window: &'a Window<'a>,
        run: &'a Run,
    ) -> Result<Box<dyn PreparedTest + 'a>> {
        self.check()?;
        require_amounts(window)?;
        Ok(OnRows::boxed(window, run, |mut sample| {
            let (pair, z) = sample.columns.split_at(2);
            self.test_sets_seeded(&pair[..1], &pair[1..], z, &mut sample.random, run)
        }))
    }
}

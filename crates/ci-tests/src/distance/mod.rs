//! Tests by distance correlation, on plain columns or on what a Gaussian process leaves of them.

mod profile;
mod residual_test;
mod several;
mod views;

use causalkin_core::{Control, Random, Result, Run, Window, random_stream};

use self::profile::Profile;
use self::residual_test::ResidualTest;
use crate::process::{self, Shape};
use crate::sets::check_sets;
use crate::{Evidence, IndependenceTest, PreparedTest};

/// GPDC: sees links of any shape, under conditions of any smooth shape, if the noise is additive.
///
/// A Gaussian process on `z` is taken out of `x` and of `y`. The statistic is the distance
/// correlation of the residuals' ranks, from 0 to 1. Runge, Nowack, Kretschmer, Flaxman and
/// Sejdinovic (2019), Science Advances 5(11).
///
/// The residuals of a rare flag, such as a bumper, are also tried without ranks.
///
/// The process has low rank, and its prior variances maximise the marginal likelihood. Outliers
/// have a bounded pull on it, unless `z` foretells them. Where the conditions act jointly, its rank
/// grows with the root of the rows, up to 8,192 rows. Otherwise, and beyond those, time and memory
/// grow in step with the rows.
///
/// ```
/// # use causalkin_ci_tests::{Gpdc, IndependenceTest, ParCorr};
/// # use rand::RngExt;
/// # let mut random = causalkin_core::random_stream(1, 0);
/// # let mut noise = || random.random_range(-1.0..1.0);
/// let speed: Vec<f64> = (0..500).map(|_| 2.0 * noise()).collect();
/// let drag: Vec<f64> = speed.iter().map(|v| v * v + noise()).collect();
/// let hum: Vec<f64> = speed.iter().map(|v| v.abs() + noise()).collect();
/// assert!(ParCorr.test(&drag, &hum, &[&speed])?.p_value < 1e-9); // fooled
/// assert!(Gpdc.test(&drag, &hum, &[&speed])?.p_value > 0.05);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(clippy::exhaustive_structs, reason = "it has no settings, and is made by its name")]
pub struct Gpdc;

impl Gpdc {
    /// What the Gaussian process on `z` leaves of `column`, in standard deviations of the column.
    ///
    /// # Errors
    /// If the columns differ in length, hold a value that is not finite, or have too few rows.
    pub fn residuals(column: &[f64], z: &[&[f64]]) -> Result<Vec<f64>> {
        check_sets(&[column], &[column], z)?;
        let run = Control::default().start()?;
        Ok(process::residuals(&[column], z, Shape::Smooth, &run)?.swap_remove(0))
    }

    fn engine(self) -> ResidualTest {
        ResidualTest { shape: Shape::Smooth, ranks: true }
    }
}

/// Distance correlation: sees links of any shape, under conditions that act linearly.
///
/// The statistic is from 0 to 1, and takes O(n log n). Székely, Rizzo and Bakirov (2007), Annals of
/// Statistics 35(6). With conditions, it is that of the residuals of a robust linear fit.
///
/// ```
/// # use causalkin_ci_tests::{DistanceCorrelation, IndependenceTest};
/// let speed: Vec<f64> = (-50..=50).map(f64::from).collect();
/// let drag: Vec<f64> = speed.iter().map(|v| v * v).collect();
/// assert!(DistanceCorrelation::new().test(&speed, &drag, &[])?.p_value < 1e-6);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DistanceCorrelation {
    ranks: bool,
}

impl Default for DistanceCorrelation {
    fn default() -> Self {
        Self { ranks: true }
    }
}

impl DistanceCorrelation {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether distances are between ranks, of which ties share the highest. Without ranks the
    /// p-value needs light tails. Default true.
    #[must_use]
    pub fn ranks(self, ranks: bool) -> Self {
        Self { ranks }
    }

    /// The distance correlation of two sets of columns, under Euclidean distance. With more than one
    /// column in a set it takes O(n²) time, on the caller's rayon pool.
    ///
    /// # Errors
    /// If a set is empty, or the columns differ in length or hold a value that is not finite.
    pub fn between(&self, x: &[&[f64]], y: &[&[f64]]) -> Result<f64> {
        check_sets(x, y, &[])?;
        if let ([x], [y]) = (x, y) {
            return Ok(Profile::new(x, self.ranks).against(&Profile::new(y, self.ranks)).statistic);
        }
        several::correlation(x, y, self.ranks, &Control::default().start()?)
    }

    fn engine(self) -> ResidualTest {
        ResidualTest { shape: Shape::Plane, ranks: self.ranks }
    }
}

macro_rules! test_by_engine {
    ($test:ty) => {
        impl IndependenceTest for $test {
            fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
                self.test_seeded(x, y, z, &mut random_stream(0, 0))
            }

            fn test_seeded(
                &self,
                x: &[f64],
                y: &[f64],
                z: &[&[f64]],
                random: &mut Random,
            ) -> Result<Evidence> {
                self.engine().test(x, y, z, random)
            }

            fn prepare<'a>(
                &'a self,
                window: &'a Window<'a>,
                run: &'a Run,
            ) -> Result<Box<dyn PreparedTest + 'a>> {
                self.engine().prepare(window, run)
            }
        }
    };
}

test_by_engine!(Gpdc);
test_by_engine!(DistanceCorrelation);

//! Standard errors and intervals, for rows that are independent, clustered or autocorrelated.

use causalkin_core::numerics::{dot, normal_quantile};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::linear::sums_by_rows;
use crate::slices::{group_count, mean, norm, pick};

/// A window spans this many times the rows that carry one row's worth of information.
const MEMORIES: f64 = 12.0;

/// How the units depend on each other.
#[derive(Debug, Clone)]
pub(crate) enum Dependence {
    Independent,
    /// Each unit's cluster, numbered from 0.
    Clustered(Vec<usize>),
    Autocorrelated {
        window: Option<usize>,
    },
}

/// A standard error, and the degrees of freedom that it is known to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spread {
    pub standard_error: f64,
    pub freedom: f64,
}

impl Dependence {
    pub fn select(&self, positions: &[usize]) -> Self {
        match self {
            Self::Clustered(clusters) => Self::Clustered(pick(clusters, positions)),
            other => other.clone(),
        }
    }

    /// The spread of the sum of `influence`.
    pub fn spread(&self, influence: &[f64]) -> Spread {
        match self {
            Self::Independent => Spread::of_sum(influence),
            Self::Clustered(clusters) => {
                let mut sums = vec![0.0; group_count(clusters)];
                clusters.iter().zip(influence).for_each(|(&at, value)| sums[at] += value);
                let (plain, count) = (Spread::of_sum(&sums), sums.len() as f64);
                let standard_error = plain.standard_error * (count / (count - 1.0)).sqrt();
                Spread { standard_error, ..plain }
            }
            Self::Autocorrelated { window } => bartlett(influence, window_for(influence, *window)),
        }
    }
}

impl Spread {
    /// Of a sum of independent terms. Where a few terms dominate, the freedom is that of a few.
    fn of_sum(terms: &[f64]) -> Self {
        let squares = dot(terms, terms);
        let share = if squares > 0.0 { 1.0 / squares } else { 0.0 };
        let [concentration] = sums_by_rows([terms], move |[term]| [(term * term * share).powi(2)]);
        let freedom = (3.0 / concentration).min(terms.len() as f64 - 1.0);
        Self { standard_error: squares.sqrt(), freedom }
    }

    /// Half the width of Student's interval.
    pub fn margin(self, confidence: f64) -> f64 {
        let share = 0.5 + confidence / 2.0;
        let z = normal_quantile(share);
        let quantile = match StudentsT::new(0.0, 1.0, self.freedom.max(1.0)) {
            Ok(student) if self.freedom < 1_000.0 => student.inverse_cdf(share),
            _ => z + (z.powi(3) + z) / (4.0 * self.freedom),
        };
        quantile * self.standard_error
    }
}

/// The window that was `asked` for, or else 1.3 √n rows, widened where `series` has a long memory.
pub(crate) fn window_for(series: &[f64], asked: Option<usize>) -> usize {
    let limited = |window: usize| window.clamp(1, (series.len() / 4).max(1));
    let usual = limited((1.3 * (series.len() as f64).sqrt()) as usize);
    let widened = |window: usize| {
        let memory = (bartlett(series, window).standard_error / norm(series)).powi(2);
        limited(window.max((MEMORIES * memory) as usize))
    };
    asked.map_or_else(|| widened(widened(usual)), limited)
}

/// As [`window_for`], for values that are not centred.
pub(crate) fn window_about_mean(values: &[f64], asked: Option<usize>) -> usize {
    let level = mean(values);
    window_for(&values.iter().map(|value| value - level).collect::<Vec<_>>(), asked)
}

/// Newey and West's variance, as the squared sums of a window that slides over the series.
fn bartlett(series: &[f64], window: usize) -> Spread {
    let (mut inside, mut squares) = (0.0, 0.0);
    for end in 0..series.len() + window {
        inside += series.get(end).unwrap_or(&0.0);
        inside -= end.checked_sub(window).map_or(0.0, |start| series[start]);
        squares += inside * inside;
    }
    // A series that sums to 0 has lost about this share of a window's variance.
    let share = window as f64 / series.len() as f64;
    let variance = squares / window as f64 / (1.0 - share + share * share / 3.0);
    Spread { standard_error: variance.sqrt(), freedom: 1.5 / share }
}

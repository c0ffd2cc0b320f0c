use causalkin_core::Error;
use causalkin_core::wording::{listing, row_list};

use crate::Estimand;

/// Why an effect cannot be estimated. It arrives inside [`Error::Effect`]; see [`Self::of`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum EffectError {
    #[error("the column `{name}` cannot be both {first} and {second}")]
    TwoRoles { name: String, first: &'static str, second: &'static str },

    #[error(
        "the treatment `{treatment}` is not binary: it takes the values {values}, and this method \
         compares two arms"
    )]
    NotBinary { treatment: String, values: String },

    #[error("{count} treatments were given, and this method compares the two arms of one")]
    TreatmentCount { count: usize },

    #[error(
        "the treatment `{treatment}` is {value} in every usable row, so the treated or the control \
         arm is empty and there is nothing to compare"
    )]
    EmptyArm { treatment: String, value: String },

    #[error(
        "the {arm} arm of `{treatment}` has {found} usable {}, and at least {needed} are needed",
        if *.found == 1 { "unit" } else { "units" }
    )]
    TooFewUnits { treatment: String, arm: &'static str, found: usize, needed: usize },

    #[error("every row lacks a value in one of {}", listing(.columns))]
    NoCompleteRows { columns: Vec<String> },

    #[error(
        "no overlap: the arms of `{treatment}` are perfectly separated by {} in {}, so those units \
         have no counterparts in the other arm; leave out those rows, or record some under the \
         other treatment. A column that merely repeats the treatment is no covariate",
        listing(.covariates), row_list(.rows)
    )]
    Separation { treatment: String, covariates: Vec<String>, rows: Vec<usize> },

    #[error(
        "{covariates} covariates are so many for an arm of {units} units that they separate the \
         arms, and no propensity score exists; each label of a text column counts as one, so leave \
         out any id, choose fewer, or take a method for many covariates"
    )]
    TooManyCovariates { covariates: usize, units: usize },

    #[error(
        "{rows} rows of {columns} covariates, counting one for each category, are beyond the limit \
         of {limit}; choose fewer columns or merge categories"
    )]
    TooLarge { rows: usize, columns: usize, limit: &'static str },

    #[error("too little overlap: {problem}")]
    NoOverlap { problem: String },

    #[error("this method does not estimate the {estimand}; choose another estimand")]
    Unsupported { estimand: Estimand },

    #[error("this result holds no model of the effect, so it cannot predict for other rows")]
    NoModel,

    #[error(
        "the predictive check failed (p = {p_value:.2}): no model with up to {factors} hidden \
         factors explains how the causes vary together, so none can stand in for a confounder; \
         leave out causes that drive each other, or measure the confounder"
    )]
    PredictiveCheck { factors: usize, p_value: f64 },

    #[error("this method gives no interval; ask for a bootstrap")]
    NoInterval,

    #[error(
        "{covariates} terms fit all {units} units exactly, which leaves no error; choose fewer"
    )]
    NoResiduals { covariates: usize, units: usize },

    #[error("the {source_of} returned {problem}")]
    InvalidAnswer { source_of: &'static str, problem: String },

    #[error("{failed} of {replicates} bootstrap samples gave no estimate; the first: {cause}")]
    Bootstrap { failed: usize, replicates: usize, cause: Box<EffectError> },
}

impl EffectError {
    /// The cause inside `error`, if it is an [`Error::Effect`].
    pub fn of(error: &Error) -> Option<&Self> {
        match error {
            Error::Effect(cause) => cause.downcast_ref(),
            _ => None,
        }
    }

    pub(crate) fn is_about_overlap(&self) -> bool {
        matches!(
            self,
            Self::Separation { .. } | Self::TooManyCovariates { .. } | Self::NoOverlap { .. }
        )
    }
}

impl From<EffectError> for Error {
    fn from(error: EffectError) -> Self {
        Self::Effect(Box::new(error))
    }
}

pub(crate) fn invalid_column(name: &str, problem: impl Into<String>) -> Error {
    Error::InvalidColumn { name: name.into(), problem: problem.into() }
}

/// Passes if the column `name` can be the response of a logistic model.
pub(crate) fn check_shares(name: &str, values: &[f64]) -> Result<(), Error> {
    if values.iter().all(|value| (0.0..=1.0).contains(value)) {
        return Ok(());
    }
    Err(invalid_column(name, "must lie between 0 and 1 for a logistic model"))
}

/// Passes if a learner or an estimator gave `count` finite values.
pub(crate) fn check_answer(
    source_of: &'static str,
    what: &str,
    values: &[f64],
    count: usize,
) -> Result<(), EffectError> {
    check_count(source_of, what, values.len(), count)?;
    if values.iter().fold(true, |all, value| all & value.is_finite()) {
        return Ok(());
    }
    Err(EffectError::InvalidAnswer { source_of, problem: format!("{what} that are not finite") })
}

/// Passes if a learner or an estimator gave as many things as were `due`.
pub(crate) fn check_count(
    source_of: &'static str,
    what: &str,
    found: usize,
    due: usize,
) -> Result<(), EffectError> {
    if found == due {
        return Ok(());
    }
    let problem = format!("{found} {what} where {due} were due");
    Err(EffectError::InvalidAnswer { source_of, problem })
}

mod deep;
mod models;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use causalkin::inference::{
    self, Aipw, Balance, Bootstrap, DoubleMl, EffectEstimator, Overlap, Standardisation, Study,
    Tmle,
};
use causalkin::prelude::*;
use causalkin::{Control, plot};
use clap::{Args, ValueEnum};
use serde::Serialize;

use self::models::Models;
use crate::input::Input;
use crate::names::listed;
use crate::options::Optional;
use crate::progress::Bar;
use crate::{output, timing};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Effect {
    /// The column that says which rows were treated
    #[arg(long, value_name = "COL", required = true)]
    treatment: Vec<String>,

    /// The column that the treatment may affect
    #[arg(long, value_name = "COL")]
    outcome: String,

    /// The columns to adjust for; '' for none [default: every other column]
    #[arg(long, value_name = "A,B")]
    covariates: Option<Vec<String>>,

    /// The treatment's value that marks the treated [default: the higher, or yes, on, new, ...]
    #[arg(long, value_name = "VALUE")]
    treated: Option<String>,

    /// How to estimate
    #[arg(long, value_parser = deep::any_method(), default_value = "aipw", ignore_case = true)]
    method: Method,

    /// The rows to average the effect over
    #[arg(long, value_enum, default_value = "ate", ignore_case = true)]
    estimand: Estimand,

    /// Fit the columns as they are, without looking for faults first
    #[arg(long)]
    no_screening: bool,

    /// The seed for folds, samples and trees
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,

    /// Use at most this many threads [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    /// Fit this many times and report the median time
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,

    /// Let rows with the same value in this column, such as an episode, depend on each other
    #[arg(long, value_name = "COL", help_heading = "Standard error")]
    cluster: Option<String>,

    /// Let each row depend on its neighbours in the file
    #[arg(long, conflicts_with = "cluster", help_heading = "Standard error")]
    autocorrelated: bool,

    /// Take the error from this many resamples, 200 if no number follows
    #[arg(long, value_name = "N", help_heading = "Standard error")]
    #[arg(num_args = 0..=1, default_missing_value = "200")]
    bootstrap: Option<usize>,

    /// Print one JSON object
    #[arg(long, help_heading = "Output")]
    json: bool,

    /// Report each covariate's balance before and after weighting
    #[arg(long, help_heading = "Output")]
    balance: bool,

    /// Draw that balance, or for a dose the response curve
    #[arg(long, value_name = "PATH", help_heading = "Output")]
    svg: Option<PathBuf>,

    /// Draw the propensity scores of both arms
    #[arg(long, value_name = "PATH", help_heading = "Output")]
    svg_overlap: Option<PathBuf>,

    #[command(flatten)]
    models: Models,

    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// Augmented inverse probability weighting; right if either of its two models is
    Aipw,
    /// Inverse probability weighting
    Ipw,
    /// Overlap weights, for the rows that could have been in either arm
    Overlap,
    /// Entropy balancing
    #[value(aliases = ["entropy-balancing", "entropy_balancing"])]
    Entropy,
    /// The covariate-balancing propensity score
    Cbps,
    /// Strata of the propensity score
    Stratification,
    /// The nearest neighbour on the propensity score, with bias correction
    Matching,
    /// The same, by Mahalanobis distance
    MahalanobisMatching,
    /// Rows that agree in every covariate
    ExactMatching,
    /// Optimal pairs on the propensity score, for the treated or the controls
    PairMatching,
    /// Kernel weights on the propensity score
    KernelMatching,
    /// Least squares, with one effect for all rows
    Regression,
    /// Least squares, with an effect that varies with each covariate
    Lin,
    /// A model of the outcome in each arm
    #[value(alias = "standardization")]
    Standardisation,
    /// Targeted maximum likelihood
    Tmle,
    /// Cross-fitted double machine learning
    Dml,
    /// The same, with one effect for all rows
    PartiallyLinear,
    /// Differentiated confounder balancing, for many covariates
    Dcb,
    /// Data-driven variable decomposition, for many covariates
    D2vd,
    /// An honest causal forest, with an effect and its error for each row
    #[value(alias = "causal-forest")]
    Forest,
    /// Bayesian additive regression trees, with an effect and its error for each row
    Bart,
    /// Each row's effect, from one model of the outcome
    SLearner,
    /// Each row's effect, from a model of each arm
    TLearner,
    /// Each row's effect, from models of each arm and of their differences
    XLearner,
    #[value(skip)]
    Deep(deep::Deep),
}

impl Method {
    fn build(self, models: &Models) -> Box<dyn EffectEstimator> {
        let matching = |distance| Box::new(inference::Matching::new().distance(distance));
        let dml = |new| models.with_both(new, DoubleMl::outcome_model, DoubleMl::propensity_model);
        match self {
            Self::Aipw => {
                models.with_both(Aipw::new(), Aipw::outcome_model, Aipw::propensity_model)
            }
            Self::Ipw => Box::new(inference::Ipw::new()),
            Self::Overlap => Box::new(inference::OverlapWeights::new()),
            Self::Entropy => Box::new(inference::EntropyBalancing::new()),
            Self::Cbps => Box::new(inference::Cbps::new()),
            Self::Stratification => Box::new(inference::Stratification::new()),
            Self::Matching => Box::new(inference::Matching::new()),
            Self::MahalanobisMatching => matching(inference::Distance::Mahalanobis),
            Self::ExactMatching => matching(inference::Distance::Exact),
            Self::PairMatching => Box::new(inference::PairMatching::new()),
            Self::KernelMatching => Box::new(inference::KernelMatching::new()),
            Self::Regression => Box::new(inference::Regression::new()),
            Self::Lin => Box::new(inference::Regression::lin()),
            Self::Standardisation => Box::new(
                models.with_outcome(Standardisation::new(), Standardisation::outcome_model),
            ),
            Self::Tmle => {
                models.with_both(Tmle::new(), Tmle::outcome_model, Tmle::propensity_model)
            }
            Self::Dml => dml(DoubleMl::new()),
            Self::PartiallyLinear => dml(DoubleMl::partially_linear()),
            Self::Dcb => Box::new(inference::ConfounderBalancing::new()),
            Self::D2vd => Box::new(inference::VariableDecomposition::new()),
            Self::Forest => Box::new(models.causal_forest()),
            Self::Bart => Box::new(models.causal_bart()),
            Self::SLearner => Box::new(inference::SLearner::new(models.learner())),
            Self::TLearner => Box::new(inference::TLearner::new(models.learner())),
            Self::XLearner => Box::new(inference::XLearner::new(models.learner())),
            Self::Deep(method) => method.build(),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Estimand {
    /// All rows
    Ate,
    /// The treated
    Att,
    /// The controls
    Atc,
}

impl Estimand {
    fn build(self) -> inference::Estimand {
        match self {
            Self::Ate => inference::Estimand::Ate,
            Self::Att => inference::Estimand::Att,
            Self::Atc => inference::Estimand::Atc,
        }
    }

    /// Refuses an estimand that `estimator` lacks, and names the options that it takes.
    fn check(self, estimator: &dyn EffectEstimator) -> Result<()> {
        let is_offered = |it: &&Self| estimator.estimand(it.build()).is_some();
        if is_offered(&&self) {
            return Ok(());
        }
        let option = |it: &Self| format!("--estimand {}", it.build()).to_lowercase();
        let options: Vec<_> =
            Self::value_variants().iter().filter(is_offered).map(option).collect();
        let cause = inference::EffectError::Unsupported { estimand: self.build() };
        Err(Error::custom(format!("{cause}: {}", options.join(" or "))))
    }
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    effect: inference::Effect,
    #[serde(skip_serializing_if = "Option::is_none")]
    balance: Option<Balance>,
    fit_seconds: f64,
}

impl Effect {
    /// Fits, writes the files asked for, and returns the text to print.
    pub fn run(&self) -> Result<String> {
        let mut pictures = self.svg.iter().chain(&self.svg_overlap);
        pictures.try_for_each(|path| self.input.check_not_overwritten_by(path))?;
        self.models.check(self.method)?;
        let (estimator, control) = (self.estimator(), self.control());
        self.estimand.check(&estimator)?;
        let study = self.study()?;
        let (mut effect, fit_seconds) =
            timing::repeated(self.repeat, || estimator.fit_with(&study, &control))?;
        let balance = || Balance::of_with(&study, &effect, &control);
        if let Some(path) = &self.svg {
            let picture = match effect.dose_response[..] {
                [] => plot::balance(&balance()?),
                _ => plot::dose_response(&effect),
            };
            output::write(path, &picture)?;
        }
        if let Some(path) = &self.svg_overlap {
            output::write(path, &plot::overlap(&Overlap::of_with(&study, &control)?))?;
        }
        let balance = self.balance.then(balance).transpose()?;
        if !self.json {
            let balance = balance.map(|balance| format!("\n{balance}\n")).unwrap_or_default();
            return Ok(format!("{effect}\n{balance}fitted in {}", timing::spelled(fit_seconds)));
        }
        effect.weights = None;
        serde_json::to_string(&Report { effect, balance, fit_seconds }).map_err(Error::custom)
    }

    fn study(&self) -> Result<Study> {
        let covariates = self.covariates.as_deref().map(listed);
        let mut treatments = listed(&self.treatment).into_iter();
        let table = self.input.read_table(self.threads)?;
        let study = Study::new(&table, treatments.next().unwrap_or_default(), &self.outcome)
            .estimand(self.estimand.build())
            .screening(!self.no_screening)
            .set(covariates, Study::covariates)
            .set(self.treated.as_ref(), Study::treated)
            .set(self.cluster.as_ref(), Study::clustered_by);
        let study = if self.autocorrelated { study.autocorrelated() } else { study };
        Ok(treatments.fold(study, Study::and_treatment))
    }

    fn control(&self) -> Control {
        let mut control = Control::default();
        (control.threads, control.seed) = (self.threads, self.seed);
        control.observer = Bar::on_terminal().map(|bar| Arc::new(bar) as _);
        control
    }

    fn estimator(&self) -> Box<dyn EffectEstimator> {
        self.method.build(&self.models).set(self.bootstrap, |estimator, replicates| {
            Box::new(Bootstrap::new(estimator).replicates(replicates))
        })
    }
}

//! A linear model, and a network for what it leaves.
//!
//! Much of a robot is linear, such as a joint that follows its command. Least squares gets that
//! exactly and extrapolates it, where a network alone would only come near.

use std::fmt;

use causalkin_core::{Result, Run};
use serde::{Deserialize, Serialize};

use super::recipe::Recipe;
use super::ridge;
use super::transitions::Named;
use crate::engine::{
    Activation, Linear, Mlp, Objective, Parameter, Rows, Scaler, Scratch, Split, Trainer, Training,
};
use crate::{History, NeuralError};

/// Batches shrink so that an epoch has about this many.
const FEWEST_BATCHES: usize = 40;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Regressor {
    pub inputs: Scaler,
    pub targets: Scaler,
    /// From scaled inputs to scaled targets, with a row for each input.
    pub linear: Parameter,
    /// Its outputs are added to those of `linear`.
    pub network: Option<Mlp>,
    pub history: History,
}

/// One regression to fit.
pub(super) struct Task<'a> {
    pub inputs: &'a [Named<'a>],
    pub targets: &'a [Named<'a>],
    pub split: &'a Split,
    /// Its random stream. Only that of [`MAIN`] reports its epochs.
    pub stream: u64,
}

/// The stream of a model's own network. Stream 0 splits the rows.
pub(super) const MAIN: u64 = 1;

impl Regressor {
    pub fn fit(task: &Task<'_>, recipe: &Recipe, run: &Run) -> Result<Self> {
        recipe.training.check()?;
        let (inputs, x) = Scaler::fit(task.inputs.iter().copied(), &task.split.training)?;
        let (targets, y) = Scaler::fit(task.targets.iter().copied(), &task.split.training)?;
        let linear = Parameter::new(ridge::weights(&x, &y, task.split, run)?, 0);
        let mut model =
            Self { inputs, targets, linear, network: None, history: History::default() };
        if !recipe.hidden.is_empty() {
            let (residuals, sizes) = model.scaled_residuals(&x, &y, &task.split.training)?;
            let (mut network, history) = train(&x, &residuals, task, recipe, run)?;
            network.scale_outputs(&sizes);
            (model.network, model.history) = (Some(network), history);
        }
        Ok(model)
    }

    /// What the model leaves of `y`, over its root mean square on the `training` rows; and that.
    fn scaled_residuals(&self, x: &Rows, y: &Rows, training: &[usize]) -> Result<(Rows, Vec<f32>)> {
        let mut residuals = self.predict_rows(x)?.into_values();
        residuals.iter_mut().zip(y.values()).for_each(|(fitted, y)| *fitted = y - *fitted);
        let size = |target: usize| {
            let square = |row: &usize| f64::from(residuals[row * y.width() + target]).powi(2);
            (training.iter().map(square).sum::<f64>() / training.len() as f64).sqrt() as f32
        };
        // Below this lies only the pull of the ridge, which is not worth the network's while.
        let sizes: Vec<_> = (0..y.width()).map(|target| size(target).max(1e-3)).collect();
        residuals.iter_mut().zip(sizes.iter().cycle()).for_each(|(value, size)| *value /= size);
        Ok((Rows::new(residuals, y.width())?, sizes))
    }

    pub fn shape(&self) -> Linear {
        Linear { inputs: self.inputs.width(), outputs: self.targets.width() }
    }

    /// Scaled targets for rows of scaled inputs.
    pub fn predict_into(
        &self,
        input: &[f32],
        scratch: &mut Scratch,
        output: &mut [f32],
    ) -> Result<()> {
        let corrections = self.network.as_ref().map(|network| network.predict(input, scratch));
        self.add_linear(input, corrections.transpose()?, output);
        Ok(())
    }

    /// Fills `output` with the linear part plus the network's `corrections`.
    pub fn add_linear(&self, input: &[f32], corrections: Option<&[f32]>, output: &mut [f32]) {
        match corrections {
            Some(corrections) => output.copy_from_slice(corrections),
            None => output.fill(0.0),
        }
        self.shape().add_forward(self.linear.values(), input, output);
    }

    pub fn predict_rows(&self, input: &Rows) -> Result<Rows> {
        const BLOCK: usize = 256;
        let Linear { inputs, outputs } = self.shape();
        let (mut output, mut scratch) = (vec![0.0; input.len() * outputs], Scratch::default());
        for (input, output) in
            input.values().chunks(BLOCK * inputs).zip(output.chunks_mut(BLOCK * outputs))
        {
            self.predict_into(input, &mut scratch, output)?;
        }
        Rows::new(output, outputs)
    }

    /// `origin` plus a target in the user's units.
    pub fn decode(&self, target: usize, scaled: f32, origin: f64) -> Result<f64> {
        let value = origin + self.targets.decode_value(target, scaled);
        if value.is_finite() {
            return Ok(value);
        }
        let name = format!("predicted {}", self.targets.names().nth(target).unwrap_or_default());
        Err(NeuralError::NotFinite { name, value, row: None }.into())
    }

    /// Passes if the parts of a model that was read from a file fit each other.
    pub fn check(&self) -> Result<()> {
        let Linear { inputs, outputs } = self.shape();
        NeuralError::check_shape("the list of inputs", inputs, inputs.max(1))?;
        NeuralError::check_shape("the list of targets", outputs, outputs.max(1))?;
        NeuralError::check_shape("the linear part", self.linear.values().len(), inputs * outputs)?;
        if let Some(network) = &self.network {
            NeuralError::check_shape("the network's input", network.inputs(), inputs)?;
            NeuralError::check_shape("the network's output", network.outputs(), outputs)?;
        }
        Ok(())
    }
}

impl fmt::Display for Regressor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.network.is_some() { self.history.fmt(f) } else { f.write_str("linear") }
    }
}

fn train(
    x: &Rows,
    y: &Rows,
    task: &Task<'_>,
    recipe: &Recipe,
    run: &Run,
) -> Result<(Mlp, History)> {
    let widths = [&[x.width()], &recipe.hidden[..], &[y.width()]].concat();
    let random = &mut run.random(task.stream);
    let mut network = Mlp::new(&widths, recipe.activation, Activation::Identity, random)?;
    // Training then starts from the linear model, and not from noise on top of it.
    network.scale_outputs(&[0.0]);
    let objective = Objective::new(|network: &Mlp, batch| {
        batch.squared_error(&network.forward(batch, &batch.gather(x)?)?, &batch.gather(y)?)
    });
    // What a linear model leaves takes a few hundred steps to find, and patience counts epochs.
    let batch_size =
        recipe.training.batch_size.min(task.split.training.len().div_ceil(FEWEST_BATCHES));
    let training = Training { batch_size, ..recipe.training.clone() };
    let trainer = Trainer::new(&training, run, objective).stream(task.stream);
    let trainer = if task.stream == MAIN { trainer } else { trainer.quiet() };
    let history = trainer.fit(&mut network, task.split)?;
    Ok((network, history))
}

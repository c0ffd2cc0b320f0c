//! One trained network of any kind, and its stored form.

use causalkin_core::{Result, Run, random_stream};
use serde::{Deserialize, Serialize};

use super::cevae::Autoencoder;
use super::data::{Data, Frame, pick};
use super::ganite::Student;
use super::model::{Model, Shape};
use super::treatments::Given;
use crate::NeuralError;
use crate::engine::{Batch, Network, Parameter, Rows, Tensor, TensorResult};

/// Rows predicted at a time.
const BLOCK: usize = 512;

/// Lists with an entry for each row.
pub(super) type Columns<T = f32> = Vec<Vec<T>>;

#[derive(Clone)]
pub(super) enum Member {
    Recipe(Box<Model>),
    Cevae(Autoencoder),
    Ganite(Student),
}

/// A network is built afresh and then given its weights, so no file can make an unsound one.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredMember {
    kind: Kind,
    weights: Vec<Weights>,
}

/// Those of one layer.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Weights(#[serde(deserialize_with = "crate::engine::finite")] Vec<f32>);

#[derive(Serialize, Deserialize)]
enum Kind {
    Recipe(Shape),
    Cevae { hidden_variables: usize },
    Ganite,
}

impl Member {
    /// For each row of `x` in turn, the scaled outcome under each of `options`.
    pub fn outcomes(&self, x: &Rows, options: &[Given], run: &Run) -> Result<Vec<f32>> {
        in_blocks(x, run, |batch, x, _| {
            let rows = x.dim(0)?;
            let given = options.iter().map(|&option| vec![option; rows]).collect();
            let columns = &self.under(batch, x, given)?;
            Ok((0..rows).flat_map(|row| columns.iter().map(move |column| column[row])).collect())
        })
    }

    /// The scaled outcome of each of these `units` under what it was given.
    pub fn factual(&self, data: &Data<'_>, units: &[usize], run: &Run) -> Result<Vec<f32>> {
        in_blocks(&data.x.select(units), run, |batch, x, first| {
            let given = pick(&data.given, &units[first..][..x.dim(0)?]);
            Ok(self.under(batch, x, vec![given])?.concat())
        })
    }

    fn under(&self, batch: &Batch<'_>, x: &Tensor, given: Columns<Given>) -> TensorResult<Columns> {
        match self {
            Self::Recipe(model) => model.outcomes(batch, x, &given),
            Self::Cevae(autoencoder) => autoencoder.outcomes(batch, x, &given),
            Self::Ganite(student) => student.outcomes(batch, x, &given),
        }
    }

    fn parameters(&mut self) -> Vec<&mut Parameter> {
        match self {
            Self::Recipe(model) => model.parameters(),
            Self::Cevae(autoencoder) => autoencoder.parameters(),
            Self::Ganite(student) => student.0.parameters(),
        }
    }
}

impl StoredMember {
    pub fn of(member: &Member) -> Self {
        let kind = match member {
            Member::Recipe(model) => Kind::Recipe(model.shape.clone()),
            Member::Cevae(own) => Kind::Cevae { hidden_variables: own.hidden_variables },
            Member::Ganite(_) => Kind::Ganite,
        };
        let weights =
            member.clone().parameters().iter().map(|own| Weights(own.values().to_vec())).collect();
        Self { kind, weights }
    }

    pub fn restored(self, frame: &Frame) -> Result<Member> {
        let random = &mut random_stream(0, 0);
        let mut member = match self.kind {
            Kind::Recipe(shape) => {
                shape.check_within(self.weights.iter().map(|layer| layer.0.len()).sum())?;
                Member::Recipe(Model::new(shape, frame, random)?.into())
            }
            Kind::Cevae { hidden_variables } => {
                Member::Cevae(Autoencoder::new(hidden_variables, frame, random)?)
            }
            Kind::Ganite => Member::Ganite(Student::new(frame, random)?),
        };
        let parameters = member.parameters();
        NeuralError::check_shape("the list of layers", self.weights.len(), parameters.len())?;
        for (parameter, Weights(weights)) in parameters.into_iter().zip(&self.weights) {
            NeuralError::check_shape("a layer", weights.len(), parameter.values().len())?;
            parameter.values_mut().copy_from_slice(weights);
        }
        Ok(member)
    }
}

/// Calls `work` on one block of `x` after another, with the number of its first row.
pub(super) fn in_blocks(
    x: &Rows,
    run: &Run,
    work: impl Fn(&Batch<'_>, &Tensor, usize) -> TensorResult<Vec<f32>>,
) -> Result<Vec<f32>> {
    let mut all = Vec::new();
    for (index, block) in x.values().chunks(BLOCK * x.width()).enumerate() {
        run.check()?;
        let shape = (block.len() / x.width(), x.width());
        let found = Batch::at_rest(|batch| {
            work(batch, &batch.constant(block.to_vec(), shape)?, index * BLOCK)
        });
        all.extend(found.map_err(NeuralError::from)?);
    }
    Ok(all)
}

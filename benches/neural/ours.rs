//! Our side of `benches/neural/compare.py`: `sensorimotor_speed EPOCHS BATCH WIDTH...`.
//!
//! It prints one JSON object with the times on one thread, the model, and the steps it explained.

use std::hint::black_box;

use causalkin::neural::{DeepShap, Forward, Transitions};
use causalkin::scm::Arm;
use causalkin::{Error, Result};
use causalkin_benches::Clock;
use serde_json::json;

/// The mean seconds of a call.
fn seconds<T>(calls_at_once: usize, mut work: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let clock = Clock::of_this_process();
    let now = || clock.read().as_secs_f64();
    let (result, start, mut calls) = (work()?, now(), 0);
    while now() - start < 0.5 {
        (0..calls_at_once).try_for_each(|_| black_box(work()).map(drop))?;
        calls += calls_at_once;
    }
    Ok(((now() - start) / calls as f64, result))
}

fn main() -> Result<()> {
    let sizes: Result<Vec<usize>, _> = std::env::args().skip(1).map(|size| size.parse()).collect();
    let [epochs, batch, ref hidden @ ..] = sizes.map_err(Error::custom)?[..] else {
        return Err(Error::custom("usage: sensorimotor_speed EPOCHS BATCH WIDTH..."));
    };
    let babble = |arm: Arm| Transitions::from_log(&arm.simulate()?, Arm::ACTIONS);
    let steps = babble(Arm::new())?;
    let forward = Forward::new().hidden(hidden.to_vec()).batch_size(batch);
    let forward = forward.epochs(epochs).patience(epochs).threads(1);
    let (training, model) = seconds(1, || forward.fit(&steps))?;

    let few = babble(Arm::new().free_episodes(0).cube_episodes(2).steps(25))?;
    let inputs: Vec<_> = few.state().columns().chain(few.actions().columns()).collect();
    let first: Vec<_> = inputs.iter().map(|column| column[0]).collect();
    let (start, action) = first.split_at(model.state().len());
    let (mut stepper, mut state) = (model.stepper(), start.to_vec());
    let (step, ()) = seconds(10_000, || {
        state.copy_from_slice(start);
        stepper.advance(black_box(&mut state), action)
    })?;
    let (shap, attribution) =
        seconds(1, || DeepShap::new().threads(1).explain(&model, &few, &few))?;

    let times = json!({"training": training, "step": step, "shap": shap});
    let report = json!({
        "seconds": times, "rows": steps.rows(), "model": model, "inputs": inputs,
        "attribution": attribution,
    });
    println!("{report}");
    Ok(())
}

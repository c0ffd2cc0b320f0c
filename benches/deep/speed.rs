//! Times the effect networks on simulated tables. `torch_peer.py` trains the same networks.
//!
//! `deep_speed METHOD ROWS COVARIATES ARMS [EPOCHS]` prints the seconds of one fit on one thread. With
//! `EPOCHS` it trains one network for just that long, and without it the defaults apply.

use std::error::Error;

use causalkin::Table;
use causalkin::inference::{EffectEstimator, Study};
use causalkin::neural::effects::EffectNetwork;
use causalkin_benches::Clock;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// The first covariate confounds, and the second scales each arm's effect.
fn table(rows: usize, covariates: usize, arms: usize) -> causalkin::Result<Table> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut column = || -> Vec<f64> { (0..rows).map(|_| random.random_range(0.0..1.0)).collect() };
    let x: Vec<_> = (0..covariates.max(2)).map(|_| column()).collect();
    let (luck, noise, arms) = (column(), column(), arms as f64);
    let t: Vec<_> = (0..rows).map(|row| (luck[row].powf(1.5 - x[0][row]) * arms).floor()).collect();
    let y = (0..rows).map(|row| x[0][row] + 2.0 * x[1][row] * t[row] / (arms - 1.0) + noise[row]);
    let roles = [("y".to_owned(), y.collect()), ("t".to_owned(), t)];
    Table::from_columns(x.into_iter().enumerate().map(|(at, x)| (format!("x{at}"), x)).chain(roles))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let network = match arguments.next().as_deref() {
        Some("tarnet") => EffectNetwork::tarnet(),
        Some("cfr") => EffectNetwork::cfr(),
        Some("cfr-mmd") => EffectNetwork::cfr_mmd(),
        _ => return Err("the method is tarnet, cfr or cfr-mmd".into()),
    };
    let sizes = arguments.map(|size| size.parse()).collect::<Result<Vec<usize>, _>>()?;
    let (table, network) = match sizes[..] {
        [rows, covariates, arms] => (table(rows, covariates, arms)?, network),
        [rows, covariates, arms, epochs] => {
            let lone = network.validation_share(0.0).most_steps(usize::MAX).epochs(epochs);
            (table(rows, covariates, arms)?, lone)
        }
        _ => return Err("usage: deep_speed METHOD ROWS COVARIATES ARMS [EPOCHS]".into()),
    };
    let clock = Clock::of_this_process();
    let start = clock.read();
    let effect = network.threads(1).fit(&Study::new(&table, "t", "y"))?;
    let (seconds, arms) = ((clock.read() - start).as_secs_f64(), sizes[2] as f64);
    println!(
        "{seconds:.3} s; effect {:.3}, truly {:.3}",
        effect.estimate,
        0.5 * arms / (arms - 1.0)
    );
    Ok(())
}

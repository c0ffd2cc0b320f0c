//! Your own independence test. causalkin handles lags, episodes, missing rows and threads.

use causalkin::prelude::*;
use causalkin::scm::Warehouse;

/// Partial rank correlation, which a few huge jumps cannot sway.
struct Spearman;

impl IndependenceTest for Spearman {
    fn test(&self, x: &[f64], y: &[f64], z: &[&[f64]]) -> Result<Evidence> {
        let z: Vec<Vec<f64>> = z.iter().map(|column| ranks(column)).collect();
        let z: Vec<&[f64]> = z.iter().map(Vec::as_slice).collect();
        let on_ranks = ParCorr.test(&ranks(x), &ranks(y), &z)?;
        Ok(Evidence::signed(on_ranks.statistic, on_ranks.p_value))
    }
}

fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    values.iter().map(|value| sorted.partition_point(|other| other < value) as f64).collect()
}

fn main() -> Result<()> {
    let log = Warehouse::new().simulate()?;
    let model = FPcmci::new().max_lag(2).test(Spearman).fit(&log)?;
    for link in model.links() {
        println!("{link}");
    }
    Ok(())
}

//! Saves the summary graph of the warehouse scenario, to the path given or to `warehouse.svg`.

use causalkin_discovery::FPcmci;
use causalkin_scm::Warehouse;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).unwrap_or_else(|| "warehouse.svg".into());
    let model = FPcmci::new().max_lag(2).fit(&Warehouse::new().simulate()?)?;
    Ok(std::fs::write(path, causalkin_plot::summary_graph(model.graph()))?)
}

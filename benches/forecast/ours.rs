//! The work that `benches/forecast/compare.py` times, on one thread.
//!
//! `FOLDER train WINDOW HORIZON BATCH EPOCHS` reads `log.json` there and writes `model.json`.
//! `FOLDER warehouse DEPTH` writes both for the warehouse, with its graph and so with a simulation.
//! `FOLDER forecast COUNT` streams that many rows, and writes the last forecast to `forecast.json`.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;

use causalkin::graph::{LaggedGraph, Link};
use causalkin::neural::forecast::{ForecastModel, Forecaster};
use causalkin::neural::{load, save};
use causalkin::scm::Warehouse;
use causalkin::{Result, TimeSeries};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, job, numbers @ ..] = &arguments[..] else {
        return Err("too few arguments".into());
    };
    let numbers = numbers.iter().map(|text| text.parse()).collect::<Result<Vec<usize>, _>>()?;
    let folder = Path::new(folder);
    match (job.as_str(), &numbers[..]) {
        ("train", &[window, horizon, batch, epochs]) => {
            let sizes = Forecaster::new().targets(["0"]).window(window).horizon(horizon);
            Ok(train(folder, &sizes.batch_size(batch).epochs(epochs))?)
        }
        ("warehouse", &[depth]) => Ok(warehouse(folder, depth)?),
        ("forecast", &[count]) => Ok(forecast(folder, count)?),
        _ => Err("unknown job, or the wrong count of numbers".into()),
    }
}

fn train(folder: &Path, settings: &Forecaster) -> Result<()> {
    let rows: Vec<Vec<f64>> = load(folder.join("log.json"))?;
    let column = |index: usize| rows.iter().map(|row| row[index]).collect::<Vec<_>>();
    let log = TimeSeries::from_columns((0..rows[0].len()).map(|at| (at.to_string(), column(at))))?;
    let model = settings.clone().validation_share(0.0).threads(1).fit_without_graph(&log)?;
    save(&model, folder.join("model.json"))
}

fn warehouse(folder: &Path, depth: usize) -> Result<()> {
    let log = Warehouse::new().idle_channels(0).simulate()?;
    let links = Warehouse::LINKS.map(|(from, lag, to)| Link::new(from, lag, to, 0.5, 0.0));
    let graph = LaggedGraph::new(log.names().to_vec(), links.into())?;
    let model = Forecaster::new().depth(depth).epochs(1).threads(1).fit(&graph, &log)?;
    let row = |row: usize| log.columns().map(|column| column[row]).collect::<Vec<_>>();
    save(&(0..log.rows()).map(row).collect::<Vec<_>>(), folder.join("log.json"))?;
    save(&model, folder.join("model.json"))
}

fn forecast(folder: &Path, count: usize) -> Result<()> {
    let rows: Vec<Vec<f64>> = load(folder.join("log.json"))?;
    let model: ForecastModel = load(folder.join("model.json"))?;
    let mut stream = model.stream();
    for row in rows.iter().cycle().take(count) {
        stream.push(row)?;
        if stream.is_ready() {
            black_box(stream.forecast()?);
        }
    }
    save(&stream.forecast()?, folder.join("forecast.json"))
}

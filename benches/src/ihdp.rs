//! Scores effects for each unit on IHDP, and prints a Markdown table.
//!
//! `ihdp DIR [FIRST-LAST] [METHOD…]` takes replications 1-100 and every method unless told
//! otherwise. Each fit has one thread, and its replication's number as the seed. The feature
//! `neural` adds the networks. On Linux the time is the processor's, and elsewhere the clock's.

use std::error::Error;
use std::ops::RangeInclusive;
use std::path::Path;

use causalkin::inference::*;
use causalkin::{Control, Table};
use causalkin_benches::Clock;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Rows = Vec<Vec<f64>>;

/// The error on this many replications compares methods that were run on different numbers.
const FIRST: usize = 10;

fn methods() -> Vec<(&'static str, Box<dyn EffectEstimator>)> {
    vec![
        ("linear", Box::new(TLearner::new(Linear))),
        ("s-learner", Box::new(SLearner::new(RandomForest::new()))),
        ("t-learner", Box::new(TLearner::new(RandomForest::new()))),
        ("x-learner", Box::new(XLearner::new(RandomForest::new()))),
        ("forest", Box::new(CausalForest::new())),
        ("bart", Box::new(CausalBart::new())),
        ("x-bart", Box::new(XLearner::new(Bart::new()))),
    ]
}

#[cfg(feature = "neural")]
fn networks() -> Vec<(&'static str, Box<dyn EffectEstimator>)> {
    use causalkin::neural::effects::{Cevae, EffectNetwork, Ganite, Stack};
    vec![
        ("stack", Box::new(Stack::new())),
        ("tarnet", Box::new(EffectNetwork::tarnet())),
        ("cfr", Box::new(EffectNetwork::cfr())),
        ("cfr-mmd", Box::new(EffectNetwork::cfr_mmd())),
        ("rcfr", Box::new(EffectNetwork::rcfr())),
        ("cfr-isw", Box::new(EffectNetwork::cfr_isw())),
        ("bwcfr", Box::new(EffectNetwork::bwcfr())),
        ("blr", Box::new(EffectNetwork::blr())),
        ("bnn", Box::new(EffectNetwork::bnn())),
        ("site", Box::new(EffectNetwork::site())),
        ("perfect-match", Box::new(EffectNetwork::perfect_match())),
        ("propensity-dropout", Box::new(EffectNetwork::propensity_dropout())),
        ("dragonnet", Box::new(EffectNetwork::dragonnet())),
        ("dr-cfr", Box::new(EffectNetwork::dr_cfr())),
        ("snet", Box::new(EffectNetwork::snet())),
        ("flextenet", Box::new(EffectNetwork::flextenet())),
        ("cevae", Box::new(Cevae::new())),
        ("ganite", Box::new(Ganite::new())),
    ]
}

/// The rows of each file, without their numbers.
struct Ihdp {
    /// The treatment, then the covariates.
    units: Rows,
    outcomes: Rows,
    surfaces: Rows,
    held_out: Rows,
}

fn read(path: &Path) -> Result<Rows> {
    let text = std::fs::read_to_string(path).map_err(|e| format!("{}: {e}", path.display()))?;
    let row = |line: &str| line.split(',').skip(1).map(|cell| Ok(cell.trim().parse()?)).collect();
    text.lines().skip(1).map(row).collect()
}

impl Ihdp {
    fn read(folder: &Path) -> Result<Self> {
        let [units, outcomes, surfaces, held_out] = ["units", "outcomes", "surfaces", "test_units"]
            .map(|name| read(&folder.join(name).with_extension("csv")));
        Ok(Self { units: units?, outcomes: outcomes?, surfaces: surfaces?, held_out: held_out? })
    }

    /// The treatment `t`, the covariates and the outcome `y` of these `units`.
    fn table(&self, index: usize, units: &[usize]) -> Result<Table> {
        let given = (0..self.units[0].len()).map(|at| {
            let name = if at == 0 { "t".into() } else { format!("x{at}") };
            (name, Vec::from_iter(units.iter().map(|&unit| self.units[unit][at])))
        });
        let y = units.iter().map(|&unit| self.outcomes[index][unit]).collect();
        Ok(Table::from_columns(given.chain([("y".into(), y)]))?)
    }

    fn accuracy(&self, index: usize, units: &[usize], found: &[Option<f64>]) -> Result<Accuracy> {
        if found.contains(&None) {
            return Err("a unit has no effect".into());
        }
        let (levels, slopes) = self.surfaces[index].split_at(2);
        let truth = |&unit: &usize| {
            let sum: f64 = self.units[unit][1..].iter().zip(slopes).map(|(x, b)| x * b).sum();
            (levels[1] + sum - (levels[0] + sum).exp(), self.units[unit][0])
        };
        let (truth, treatment): (Vec<_>, Vec<_>) = units.iter().map(truth).unzip();
        Ok(Accuracy::of(found, &truth, &treatment)?)
    }

    /// Root PEHE in and out of sample, the same for the ATE error, and the seconds taken.
    fn score(&self, method: &dyn EffectEstimator, replication: usize) -> Result<[f64; 5]> {
        let index = replication - 1;
        let (unseen, seen): (Vec<_>, Vec<_>) =
            (0..self.units.len()).partition(|&unit| self.held_out[index].contains(&(unit as f64)));
        let (training, test) = (self.table(index, &seen)?, self.table(index, &unseen)?);
        let mut control = Control::default();
        (control.threads, control.seed) = (Some(1), replication as u64);
        let clock = Clock::of_this_process();
        let start = clock.read();
        let effect = method.fit_with(&Study::new(&training, "t", "y"), &control)?;
        let predicted = effect.predict(&test)?;
        let seconds = (clock.read() - start).as_secs_f64();
        let inside = self.accuracy(index, &seen, &effect.unit_effects.unwrap_or_default())?;
        let outside = self.accuracy(index, &unseen, &predicted)?;
        Ok([inside.root_pehe, outside.root_pehe, inside.ate_error, outside.ate_error, seconds])
    }
}

/// Each score's mean and its standard error.
fn cells(scores: &[[f64; 5]]) -> [String; 5] {
    let count = scores.len() as f64;
    std::array::from_fn(|at| {
        let mean = scores.iter().map(|score| score[at]).sum::<f64>() / count;
        let squares: f64 = scores.iter().map(|score| (score[at] - mean).powi(2)).sum();
        format!("{mean:.3} ± {:.3}", squares.sqrt() / count)
    })
}

fn range(text: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-')?;
    Some(first.parse().ok()?..=last.parse().ok()?)
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).peekable();
    let folder = arguments.next().ok_or("usage: ihdp DIR [FIRST-LAST] [METHOD…]")?;
    let asked = arguments.next_if(|text| range(text).is_some());
    let replications = asked.and_then(|text| range(&text)).unwrap_or(1..=100);
    let (names, mut methods): (Vec<_>, _) = (arguments.collect(), methods());
    #[cfg(feature = "neural")]
    methods.extend(networks());
    let known: Vec<_> = methods.iter().map(|&(name, _)| name).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("`{name}` is not one of {}", known.join(", ")).into());
    }
    methods.retain(|(name, _)| names.is_empty() || names.iter().any(|asked| asked == name));
    let (data, (first, last)) = (Ihdp::read(folder.as_ref())?, replications.into_inner());
    if first == 0 || first > last || last > data.outcomes.len() {
        return Err(format!("the replications run from 1 to {}", data.outcomes.len()).into());
    }
    let scores = "Root PEHE in | out | ATE error in | out | Seconds each";
    println!("| Method | Replications | {scores} | Root PEHE out, first {FIRST} |");
    println!("|---|---|---|---|---|---|---|---|");
    for (name, method) in methods {
        let score = |at| data.score(&method, at).map_err(|e| format!("{name}, {at}: {e}").into());
        let scores = (first..=last).map(score).collect::<Result<Vec<_>>>()?;
        let [_, early, ..] = cells(&scores[..FIRST.min(scores.len())]);
        println!("| {name} | {first}–{last} | {} | {early} |", cells(&scores).join(" | "));
    }
    Ok(())
}

//! A person walks between goals and avoids a robot, while a shelf and a bystander take no part.
//! F-PCMCI is told none of that: it gets seven columns of numbers.

use causalkin::prelude::*;
use causalkin::scm::Warehouse;

fn main() -> Result<()> {
    let log = Warehouse::new().simulate()?;
    println!("{} rows of {}\n", log.rows(), log.names().join(", "));

    let model = FPcmci::new().max_lag(2).fit(&log)?;
    println!("{model}\n");

    for (source, lag, target) in Warehouse::LINKS {
        let verdict = if model.link(source, lag, target).is_some() { "found" } else { "missed" };
        println!("true link {source} --> {target} at lag {lag}: {verdict}");
    }
    Ok(())
}

//! Prints the time and the peak heap inside `fit`, beside the budget for the heap: three times the
//! input, plus the moment matrix, plus 10 MB.

use std::time::Instant;

use causalkin::prelude::*;
use causalkin_benches::WORKLOADS;
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn measure(fit: impl Fn() -> Result<CausalModel>) -> Result<String> {
    HEAP.reset_peak_usage();
    let (held, start) = (HEAP.current_usage(), Instant::now());
    fit()?;
    let megabytes = (HEAP.peak_usage() - held) as f64 / 1e6;
    Ok(format!("{:.1} ms | {megabytes:.1} MB", 1e3 * start.elapsed().as_secs_f64()))
}

fn main() -> Result<()> {
    println!("| Workload | Input | Budget | PCMCI | its peak | F-PCMCI | its peak |");
    println!("|---|---|---|---|---|---|---|");
    for workload in WORKLOADS {
        let log = workload.simulate()?;
        let input = (8 * workload.variables * workload.rows) as f64 / 1e6;
        let moments = (8 * (workload.variables * (2 * workload.max_lag + 1)).pow(2)) as f64 / 1e6;
        let pcmci = measure(|| workload.pcmci().fit(&log))?;
        let fpcmci = measure(|| workload.fpcmci().fit(&log))?;
        let budget = 3.0 * input + moments + 10.0;
        println!("| {} | {input:.1} MB | {budget:.0} MB | {pcmci} | {fpcmci} |", workload.name);
    }
    Ok(())
}

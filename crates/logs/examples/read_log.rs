//! Prints a CSV file or a bag as the series that causalkin sees, with its notices on stderr.
//!
//! `read_log PATH [--columns A,B] [--time COL] [--episode COL] [--rate HZ] [--threads N]`
//!
//! With `--repeat N` it prints the least seconds that a read took instead.
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "an example is a program")]

use std::error::Error;
use std::io::{BufWriter, Write};
use std::process::ExitCode;
use std::time::Instant;

use causalkin_core::TimeSeries;
use causalkin_logs::LogReader;

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("give the path of a log")?;
    let (mut reader, mut repeat) = (LogReader::new(), 0);
    while let Some(option) = arguments.next() {
        let value = arguments.next().ok_or("each option needs a value")?;
        match option.as_str() {
            "--columns" => reader = reader.columns(value.split(',')),
            "--time" => reader = reader.time(value),
            "--episode" => reader = reader.episode(value),
            "--rate" => reader = reader.rate(value.parse()?),
            "--threads" => reader = reader.threads(value.parse()?),
            "--repeat" => repeat = value.parse()?,
            _ => return Err(format!("unknown option {option}").into()),
        }
    }
    if repeat == 0 {
        return Ok(print(&reader.read(&path)?)?);
    }
    let mut least = f64::INFINITY;
    for _ in 0..repeat {
        let started = Instant::now();
        let _log = reader.read(&path)?;
        least = least.min(started.elapsed().as_secs_f64());
    }
    println!("{least}");
    Ok(())
}

fn print(log: &TimeSeries) -> std::io::Result<()> {
    let (rows, episodes) = (log.rows(), log.episodes().count());
    eprintln!("{rows} rows, {episodes} episodes, step {:?} s", log.step_seconds());
    log.notices().iter().for_each(|notice| eprintln!("notice: {notice}"));
    let mut out = BufWriter::new(std::io::stdout().lock());
    writeln!(out, "{}", log.names().join(","))?;
    for row in 0..rows {
        let cells: Vec<_> = log.columns().map(|column| column[row].to_string()).collect();
        writeln!(out, "{}", cells.join(","))?;
    }
    out.flush()
}

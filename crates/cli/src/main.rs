//! The `causalkin` command line: arguments and printing around the library.

mod discover;
mod effect;
mod identify;
mod input;
mod names;
mod options;
mod output;
mod progress;
mod replay;
mod timing;
mod what_if;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Causal learning for robot logs.
#[derive(Parser)]
#[command(name = "causalkin", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find which signals of a log drive which, and after what delay
    Discover(discover::Discover),
    /// Feed a log to the continual learner window by window, as if the robot were running
    Replay(replay::Replay),
    /// Find the graph of a log or a table, and say what changing one column would do to another
    WhatIf(what_if::WhatIfCommand),
    /// Estimate what a treatment did to an outcome, from a table
    Effect(effect::Effect),
    /// Say whether an effect can be computed from a graph, and give the formula
    Identify(identify::Identify),
}

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(message) => {
            // There is nowhere left to report a failure to print.
            let _ = message.print();
            return ExitCode::from(u8::from(message.use_stderr()));
        }
    };
    let text = match arguments.command {
        Command::Discover(discover) => discover.run(),
        Command::Replay(replay) => replay.run(),
        Command::WhatIf(what_if) => what_if.run(),
        Command::Effect(effect) => effect.run(),
        Command::Identify(identify) => identify.run(),
    };
    match text.and_then(|text| output::print(&text)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let hint = names::quoting_hint(&error).map(|it| format!("; {it}")).unwrap_or_default();
            let _ = writeln!(io::stderr(), "error: {error}{hint}");
            ExitCode::FAILURE
        }
    }
}

//! Times every public method but the networks, and prints a Markdown table with a row for each.
//!
//! `timings [--each] [--deadline SECONDS] [NAME…]` keeps the rows whose names hold one of the
//! `NAME`s. `--each` lists every awkward input and not only the worst.
//!
//! Each cell runs in a process of its own, so that the deadline can end any method.

mod case;
mod child;
mod inputs;
mod measure;
mod method;
mod methods;
mod resident;
mod row;

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use self::child::{CELL, Children};
use self::method::Method;
use self::row::{HEADINGS, Row};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: timings [--each] [--deadline SECONDS] [NAME…]";

struct Options {
    lists_each: bool,
    deadline: Duration,
    /// In lower case.
    names: Vec<String>,
}

impl Options {
    fn parse(arguments: &[String]) -> Outcome<Self> {
        let mut options =
            Self { lists_each: false, deadline: Duration::from_secs(4), names: Vec::new() };
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--each" => options.lists_each = true,
                "--deadline" => {
                    let seconds = arguments.next().ok_or(USAGE)?.parse()?;
                    options.deadline = Duration::try_from_secs_f64(seconds)?;
                }
                option if option.starts_with('-') => return Err(USAGE.into()),
                name => options.names.push(name.to_lowercase()),
            }
        }
        Ok(options)
    }

    fn wants(&self, method: &Method) -> bool {
        let name = method.name.to_lowercase();
        self.names.is_empty() || self.names.iter().any(|part| name.contains(part))
    }
}

fn print_table(options: &Options, methods: &[Method]) -> Outcome {
    if !methods.iter().any(|method| options.wants(method)) {
        let known: Vec<_> = methods.iter().map(|method| method.name.as_str()).collect();
        return Err(format!("no method has such a name; there are:\n{}", known.join("\n")).into());
    }
    let children = Children::new(options.deadline)?;
    println!("| {} |\n|{}", HEADINGS.join(" | "), "---|".repeat(HEADINGS.len()));
    for method in methods.iter().filter(|method| options.wants(method)) {
        println!("| {} |", Row::measure(method, &children)?.cells(options.lists_each).join(" | "));
    }
    Ok(())
}

fn run(arguments: &[String]) -> Outcome {
    let methods = methods::all();
    match arguments {
        [flag, name, case] if flag == CELL => child::answer(&methods, name, case),
        _ => print_table(&Options::parse(arguments)?, &methods),
    }
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    run(&arguments)
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

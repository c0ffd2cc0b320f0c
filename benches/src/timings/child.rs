//! Runs each cell in a process of its own, on one thread, and ends it at the deadline.

use std::io::read_to_string;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{env, fs, process, thread};

use causalkin_benches::Clock;

use crate::Outcome;
use crate::measure::Cost;
use crate::method::{FILE, Method};

/// Asks this program for one cell. A method's name and the number of its case follow.
pub const CELL: &str = "--cell";
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy)]
pub enum Cell {
    Took(Cost),
    /// It was ended at this deadline.
    Over(Duration),
    /// It gave an error, which went to stderr.
    Refused,
}

/// The child's side of [`Children::library`].
pub fn answer(methods: &[Method], name: &str, case: &str) -> Outcome {
    let method = methods.iter().find(|method| method.name == name).ok_or("no such method")?;
    let case = method.cases().nth(case.parse()?).ok_or("no such case")?;
    let cost = (method.measure)(case).map_err(|error| format!("{name}, {case:?}: {error}"))?;
    println!("{} {}", cost.seconds, cost.bytes);
    Ok(())
}

pub struct Children {
    deadline: Duration,
    /// Where they run and keep their files.
    folder: PathBuf,
    command_line: Option<PathBuf>,
}

impl Children {
    pub fn new(deadline: Duration) -> Outcome<Self> {
        let folder = env::temp_dir().join(format!("causalkin-timings-{}", process::id()));
        fs::create_dir(&folder)?;
        let name = format!("causalkin{}", env::consts::EXE_SUFFIX);
        let command_line = Some(env::current_exe()?.with_file_name(name)).filter(|it| it.exists());
        if command_line.is_none() {
            eprintln!("build causalkin-cli in the same profile to time the command line too");
        }
        Ok(Self { deadline, folder, command_line })
    }

    pub fn library(&self, method: &Method, case: usize) -> Outcome<Cell> {
        let mut command = Command::new(env::current_exe()?);
        self.run(command.args([CELL, &method.name, &case.to_string()]), |output, _| {
            let (seconds, bytes) = output.trim().split_once(' ').ok_or("a cell gave no cost")?;
            Ok(Cost { seconds: seconds.parse()?, bytes: bytes.parse()? })
        })
    }

    /// A whole run on the usual input, with reading and printing.
    pub fn command_line(&self, method: &Method) -> Outcome<Option<Cell>> {
        let (Some(program), Some(call)) = (&self.command_line, &method.command) else {
            return Ok(None);
        };
        fs::write(self.folder.join(FILE), (call.input)(method.usual)?)?;
        let mut command = Command::new(program);
        let cost = |_: &str, spent: Duration| Ok(Cost { seconds: spent.as_secs_f64(), bytes: 0 });
        self.run(command.args(call.arguments.split_whitespace()), cost).map(Some)
    }

    /// `cost` gets what the child printed, and its time.
    fn run(
        &self,
        command: &mut Command,
        cost: impl FnOnce(&str, Duration) -> Outcome<Cost>,
    ) -> Outcome<Cell> {
        command.current_dir(&self.folder).env("RAYON_NUM_THREADS", "1").stdout(Stdio::piped());
        let mut child = command.spawn()?;
        let (clock, (sender, printed)) = (Clock::of(child.id()), channel());
        let pipe = child.stdout.take().ok_or("a child has no output")?;
        thread::spawn(move || sender.send(read_to_string(pipe)));
        let output = loop {
            match printed.recv_timeout(BETWEEN_LOOKS) {
                Err(RecvTimeoutError::Timeout) if clock.read() < self.deadline => {}
                Err(RecvTimeoutError::Timeout) => {
                    child.kill()?;
                    child.wait()?;
                    return Ok(Cell::Over(self.deadline));
                }
                output => break output??,
            }
        };
        // Its counts are gone once it has been waited for.
        let spent = clock.read();
        Ok(if child.wait()?.success() { Cell::Took(cost(&output, spent)?) } else { Cell::Refused })
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        // A folder that stays behind harms no figure.
        let _ = fs::remove_dir_all(&self.folder);
    }
}

//! One method's row of the table.

use crate::Outcome;
use crate::case::Twist;
use crate::child::{Cell, Children};
use crate::method::Method;

pub const HEADINGS: [&str; 8] = [
    "Method",
    "Usual size",
    "Small",
    "Usual",
    "Tenfold rows",
    "Awkward",
    "Peak memory, usual and tenfold",
    "Command line",
];

pub struct Row<'a> {
    method: &'a Method,
    /// In the order of [`Method::cases`].
    library: Vec<Cell>,
    command_line: Option<Cell>,
}

impl<'a> Row<'a> {
    pub fn measure(method: &'a Method, children: &Children) -> Outcome<Self> {
        let library = (0..method.cases().count()).map(|case| children.library(method, case));
        let library = library.collect::<Outcome<_>>()?;
        Ok(Self { method, library, command_line: children.command_line(method)? })
    }

    pub fn cells(&self, lists_each: bool) -> [String; HEADINGS.len()] {
        let [small, usual, tenfold] = [0, 1, 2].map(|case| self.library[case]);
        let mut awkward: Vec<_> = self.method.twists.iter().zip(&self.library[3..]).collect();
        awkward.sort_by(|a, b| seconds(*b.1).total_cmp(&seconds(*a.1)));
        awkward.truncate(if lists_each { awkward.len() } else { 1 });
        let named = |(twist, &cell): (&Twist, &Cell)| format!("{twist}, {}", ratio(cell, usual));
        [
            self.method.name.clone(),
            format!("{} × {}", grouped(self.method.usual.columns), grouped(self.method.usual.rows)),
            time(small),
            time(usual),
            ratio(tenfold, usual),
            awkward.into_iter().map(named).collect::<Vec<_>>().join("; "),
            format!("{} and {} MB", megabytes(usual), megabytes(tenfold)),
            self.command_line.map(time).unwrap_or_default(),
        ]
    }
}

fn seconds(cell: Cell) -> f64 {
    match cell {
        Cell::Took(cost) => cost.seconds,
        Cell::Over(deadline) => deadline.as_secs_f64(),
        Cell::Refused => 0.0,
    }
}

fn time(cell: Cell) -> String {
    let spelled = match seconds(cell) {
        seconds @ 0.9995.. => format!("{} s", rounded(seconds)),
        seconds @ 1e-4.. => format!("{} ms", rounded(1e3 * seconds)),
        seconds => format!("{} µs", rounded(1e6 * seconds)),
    };
    match cell {
        Cell::Took(_) => spelled,
        Cell::Over(_) => format!("over {spelled}"),
        Cell::Refused => "refused".into(),
    }
}

/// The time of `cell` as a multiple of `usual`, where both have one.
fn ratio(cell: Cell, usual: Cell) -> String {
    match (cell, usual) {
        (Cell::Took(cost), Cell::Took(usual)) => {
            format!("{} ×", rounded(cost.seconds / usual.seconds))
        }
        _ => time(cell),
    }
}

fn megabytes(cell: Cell) -> String {
    if let Cell::Took(cost) = cell { rounded(cost.bytes as f64 / 1e6) } else { "?".into() }
}

fn rounded(value: f64) -> String {
    let decimals = usize::from(value < 9.95) + usize::from(value < 0.995);
    format!("{value:.decimals$}")
}

fn grouped(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

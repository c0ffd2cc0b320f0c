//! Which of the chosen columns hold numbers, which hold labels, and which are left out.

use std::collections::HashSet;

use causalkin_core::wording::listing;
use causalkin_core::{Notice, NoticeKind, Result, TimeSeries, Values};

use super::at;
use super::column::Column;
use crate::{LogReader, Problem, ReadError};

pub(super) type Named = (String, Values);

/// The name and the labels of each column that came from text.
pub(super) struct Labels(Vec<(String, Vec<String>)>);

impl Labels {
    pub fn attach(self, series: TimeSeries) -> Result<TimeSeries> {
        let mut known = self.0.into_iter();
        known.try_fold(series, |series, (name, labels)| series.with_labels(&name, labels))
    }
}

/// The `chosen` columns that hold numbers or labels.
pub(super) fn signals<'a>(
    chosen: impl Iterator<Item = (&'a String, Column<Values>)>,
    settings: &LogReader,
    notices: &mut Vec<Notice>,
) -> Result<(Vec<Named>, Labels), ReadError> {
    let (mut signals, mut labels) = (Vec::new(), Vec::new());
    let (mut left_out, mut example) = (Vec::new(), None);
    let by_name = !settings.columns.is_empty();
    for (name, column) in chosen {
        let Some((line, value)) = column.first_text.clone() else {
            signals.push((name.clone(), column.values));
            continue;
        };
        if is_text_stray(&column) && !(settings.as_table && is_text_a_level(&column)) {
            notices.push(stray_text_notice(name, column.texts, line, &value));
            signals.push((name.clone(), column.values));
            continue;
        }
        let categories =
            (by_name || settings.as_table).then(|| column.words.categories(&column.values));
        let usable = categories.filter(|categories| match (by_name, settings.as_table) {
            (true, true) => true,
            (true, false) => !categories.are_amounts(),
            (false, _) => categories.are_groups(),
        });
        if let Some(categories) = usable {
            signals.push((name.clone(), categories.codes.into()));
            labels.push((name.clone(), categories.labels));
        } else if by_name {
            let expected = "a number";
            return Err(at(line, Problem::Cell { column: name.clone(), value, expected }));
        } else {
            example.get_or_insert(format!("`{name}` has `{value}` on line {line}"));
            left_out.push(name);
        }
    }
    notices.extend(example.map(|example| left_out_notice(left_out, &example, settings.as_table)));
    if signals.is_empty() { Err(Problem::NoNumbers.into()) } else { Ok((signals, Labels(labels))) }
}

/// Whether the column's text is damage among values. A `maybe` among `yes` and `no` is a label,
/// unless it is very rare.
fn is_text_stray(column: &Column<Values>) -> bool {
    let truths = column.words.truth_values(&column.values);
    column.texts < filled(&column.values) - truths + truths / 100
}

/// Whether the text recurs among a few numbers, as `4+` does among 0 to 3.
fn is_text_a_level(column: &Column<Values>) -> bool {
    let mut numbers = HashSet::new();
    let mut present = column.values.iter().filter(|value| !value.is_nan());
    column.texts >= (column.values.len() / 50).max(5)
        && present.all(|value| !numbers.insert(value.to_bits()) || numbers.len() <= 10)
        && numbers.len() > 2
}

pub(super) fn filled(values: &[f64]) -> usize {
    values.iter().filter(|value| !value.is_nan()).count()
}

fn stray_text_notice(name: &str, cells: usize, line: usize, value: &str) -> Notice {
    let message = format!(
        "`{name}` has text in {cells} of its cells, first `{value}` on line {line}; it counts as \
         missing"
    );
    Notice::new(NoticeKind::Damaged, [name], message)
}

fn left_out_notice(names: Vec<&String>, example: &str, as_table: bool) -> Notice {
    let content =
        if as_table { "dates, ids, free text or numbers with units" } else { "no plain numbers" };
    let message =
        format!("columns that hold {content} were left out: {} ({example})", listing(&names));
    Notice::new(NoticeKind::LeftOut, names, message)
}

//! The order of the checks on a table.

use super::any_order::{self, labels, lone, redundant};
use super::column::{Column, Finding, in_use};
use crate::wording::row_list;
use crate::{NoticeKind, Result, Run, TimeSeries};

/// Runs every check. Faulty values go first, because they would hide what the later checks seek.
pub(super) fn screen(table: &TimeSeries, run: &Run) -> Result<Vec<Column>> {
    let is_categorical = |index: usize| table.is_categorical(&table.names[index]);
    let width = table.names.len();
    let measured = run.map(None, width, 8 * width * table.rows(), |index| {
        let mut column = Column::new(table.columns[index].clone());
        any_order::check_gaps(&mut column);
        if column.in_use {
            any_order::check_constant(&mut column);
        }
        if column.in_use && is_categorical(index) {
            labels::check_id(&mut column);
        }
        let holds_amounts = column.in_use && !is_categorical(index);
        let far = if holds_amounts { lone::rows(&column) } else { Vec::new() };
        Ok((column, far))
    })?;
    let (mut columns, far): (Vec<_>, Vec<_>) = measured.into_iter().unzip();
    mask_wild(&mut columns, &far);

    let (groupings, amounts): (Vec<_>, Vec<_>) =
        in_use(&columns).into_iter().partition(|&index| is_categorical(index));
    check_row_numbers(&mut columns, &amounts);
    labels::check_copies(&mut columns, &groupings);
    let mut summable = in_use(&columns);
    summable.retain(|&index| !is_categorical(index) || labels::is_binary(&columns[index]));
    redundant::check(&mut columns, &summable, |_| f64::INFINITY, run)?;
    for index in amounts {
        if columns[index].in_use {
            any_order::check_magnitude(&mut columns[index]);
        }
    }
    Ok(columns)
}

fn mask_wild(columns: &mut [Column], far: &[Vec<usize>]) {
    let is_wild =
        |&index: &usize| !far[index].is_empty() && !lone::is_answered(columns, far, index);
    for index in (0..columns.len()).filter(is_wild).collect::<Vec<_>>() {
        let rows = row_list(&far[index]);
        let level = lone::real_level(&columns[index], &far[index]);
        columns[index].edit(|values| far[index].iter().for_each(|&row| values[row] = f64::NAN));
        columns[index].masked_level = level;
        let text = match level {
            Some(level) => {
                format!("{level:?}, far from all other values, in {rows}; treated as missing")
            }
            None => format!("a lone wild reading in {rows}; treated as missing"),
        };
        columns[index].note(Finding::new(NoticeKind::Wild, text));
    }
}

fn check_row_numbers(columns: &mut [Column], amounts: &[usize]) {
    let numbered: Vec<_> =
        amounts.iter().copied().filter(|&index| labels::is_row_number(&columns[index])).collect();
    let are_ranks = numbered.len() > 1 && 2 * numbered.len() > amounts.len();
    for index in numbered.into_iter().filter(|_| !are_ranks) {
        let text = "whole numbers that never repeat, like a row number or an id; set aside";
        columns[index].set_aside(Finding::new(NoticeKind::Clock, text));
    }
}

//! The columns and rows of a table that a method can work on.

use causalkin_core::numerics::few_levels;
use causalkin_core::wording::listing;
use causalkin_core::{Error, Notice, NoticeKind, Result, Run, Screened, Table};

/// The most columns in a table. Their correlations take 800 MB.
const MAX_VARIABLES: usize = 10_000;
const MIN_ROWS: usize = 10;
/// Columns with no more values than this may be labels that nobody declared.
const FEW_LEVELS: usize = 5;
/// The first rows, which show whether a table is really a log.
const SERIAL_ROWS: usize = 200;

pub(super) fn check_size(table: &Table) -> Result<()> {
    let (names, rows) = (table.names(), table.rows());
    let allowed =
        format!("at most {MAX_VARIABLES}; choose fewer, or check that the table is not transposed");
    Error::check_setting(names.len() <= MAX_VARIABLES, "columns", names.len(), &allowed)?;
    if rows < MIN_ROWS {
        let problem = format!("has too few rows: {rows}, where a fit needs at least {MIN_ROWS}");
        return Err(Error::InvalidColumn { name: names[0].clone(), problem });
    }
    Ok(())
}

/// `table` without its useless columns, and with a notice on each. Without `screening` those are
/// only the constant ones, on which no method can work.
pub(super) fn columns(table: &Table, screening: bool, run: &Run) -> Result<Table> {
    let (table, in_use): (_, Vec<_>) = if screening {
        let screened = Screened::of_table(table, run)?;
        (screened.table(), (0..table.names().len()).map(|at| screened.in_use(at)).collect())
    } else {
        let varies: Vec<_> = table.columns().map(|values| exceeds_levels(values, 1)).collect();
        let constant = table.names().iter().zip(&varies).filter(|(_, varies)| !**varies);
        let notices = constant.map(|(name, _)| {
            Notice::new(NoticeKind::Constant, [name], format!("`{name}`: constant; set aside"))
        });
        (table.clone().with_notices(notices), varies)
    };
    let names = table.names().iter().zip(in_use);
    let kept: Vec<_> = names.filter_map(|(name, in_use)| in_use.then_some(name)).collect();
    if kept.is_empty() {
        let name = table.names()[0].clone();
        let problem = format!("cannot be used, and nor can any other: {}", reason(&table, &name));
        return Err(Error::InvalidColumn { name, problem });
    }
    table.select(kept)
}

/// Why the column `name` was set aside, by the notices of `table`.
pub(super) fn reason<'a>(table: &'a Table, name: &str) -> &'a str {
    let is_about = |notice: &&Notice| notice.variables.iter().any(|known| known == name);
    table.notices().iter().rfind(is_about).map_or("", |notice| &notice.message)
}

/// A notice if several columns keep near their value from row to row, as a log's signals do.
pub(super) fn serial_notice(table: &Table) -> Option<Notice> {
    let is_smooth = |values: &[f64]| {
        let values = &values[..values.len().min(SERIAL_ROWS)];
        let moves = |apart: usize| {
            let steps = values.iter().zip(&values[apart..]).map(|(a, b)| (a - b).abs());
            steps.filter(|step| step.is_finite()).sum::<f64>() / (values.len() - apart) as f64
        };
        // Labels come in runs wherever trials are grouped.
        values.len() >= SERIAL_ROWS / 2
            && 2.0 * moves(1) < moves(values.len() / 3)
            && exceeds_levels(values, values.len() / 4)
    };
    let columns = table.names().iter().zip(table.columns());
    let names: Vec<_> = columns.filter(|it| is_smooth(it.1)).map(|it| it.0).collect();
    let message = format!(
        "neighbouring rows are alike in {}. That is harmless if the table is sorted, but the signals \
         of a log look linked by chance; use F-PCMCI or PCMCI+ for those",
        listing(&names)
    );
    (names.len() > 1).then(|| Notice::new(NoticeKind::Assumption, names, message))
}

/// Whether the values that are not missing take more than `levels` different ones.
pub(super) fn exceeds_levels(values: &[f64], levels: usize) -> bool {
    few_levels(values, levels).is_none()
}

/// Whether every column is categorical, or has so few values that it may be.
pub(super) fn holds_categories(table: &Table) -> bool {
    let mut columns = table.names().iter().zip(table.columns());
    columns.all(|(name, values)| table.is_categorical(name) || !exceeds_levels(values, FEW_LEVELS))
}

/// The first column whose values are labels that cannot stand in for amounts, as two can.
pub(super) fn first_with_many_labels(table: &Table) -> Option<&String> {
    let mut columns = table.names().iter().zip(table.columns());
    let (name, _) =
        columns.find(|(name, all)| table.is_categorical(name) && exceeds_levels(all, 2))?;
    Some(name)
}

pub(super) fn check_amounts(table: &Table) -> Result<()> {
    let Some(name) = first_with_many_labels(table) else { return Ok(()) };
    let problem = "holds more than two labels, where this method needs amounts; leave it out, or \
                   choose a method or a test for categories";
    Err(Error::InvalidColumn { name: name.clone(), problem: problem.into() })
}

/// The rows of `table` without a gap, and a notice; or `None` if that is all of them.
pub(super) fn complete_rows(table: &Table) -> Result<Option<Table>> {
    let gaps = |values: &[f64]| values.iter().filter(|value| !value.is_finite()).count();
    let columns = table.names().iter().zip(table.columns());
    let gappy: Vec<_> = columns.filter(|(_, values)| gaps(values) > 0).collect();
    let Some((worst, _)) = gappy.iter().max_by_key(|(_, values)| gaps(values)) else {
        return Ok(None);
    };
    let is_complete = |&row: &usize| gappy.iter().all(|(_, values)| values[row].is_finite());
    let rows: Vec<_> = (0..table.rows()).filter(is_complete).collect();
    let (kept, all) = (rows.len(), table.rows());
    if kept < MIN_ROWS {
        let problem = format!(
            "has the most missing values, and only {kept} of the {all} rows have none, where this \
             method needs {MIN_ROWS}; leave out such columns, or use PC, which skips gaps test by test"
        );
        return Err(Error::InvalidColumn { name: (*worst).clone(), problem });
    }
    let message = format!(
        "{} of the {all} rows were left out, as this method needs every value; `{worst}` has the \
         most gaps",
        all - kept
    );
    let notice = Notice::new(NoticeKind::Missing, gappy.iter().map(|column| column.0), message);
    Ok(Some(table.select_rows(&rows)?.with_notices([notice])))
}

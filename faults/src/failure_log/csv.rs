//! Logs with a row for each failure.

use std::{cell::LazyCell, iter, path::Path};

use super::{
    DateOrder, Entry, LogFormat, MAX_FAILURES, TimeUnit, date::check_year_is_last, header::Header,
    timestamp::Timestamp, too_many_failures, zone::StatedZone,
};
use crate::{
    InputError,
    table::{self, Marks, Row, Table},
};

/// What stands for a missing value. Slurm writes `Unknown`.
const MISSING_VALUES: [&str; 9] = ["", "na", "n/a", "null", "none", "nan", "nat", "-", "unknown"];

/// One row, before the log's date order and time zone are applied.
struct Failure {
    line: u64,
    /// Empty unless the log is from LANL.
    system: String,
    node: String,
    start: Timestamp,
    end: Option<Timestamp>,
}

/// An error, and the number of the line that caused it.
type LineError = (u64, InputError);

/// Also returns the number of rows that are ignored because they name no node.
pub(super) fn parse_entries(
    text: &str,
    path: &Path,
    format: &LogFormat,
) -> Result<(Vec<Entry>, usize), InputError> {
    let add_path = |error: InputError| error.at(path.display());
    let add_line = |(line, error): LineError| error.at(format!("{}:{line}", path.display()));
    let table = Table::new(text).map_err(add_path)?;
    let header = Header::find(table, format.columns.as_ref()).map_err(add_path)?;
    let (failures, rows_without_node) = parse_rows(table, &header, format).map_err(add_line)?;
    check_consistency(&failures, &header, format).map_err(add_line)?;
    let order = determine_date_order(&failures, &header, format).map_err(add_line)?;

    let time_zone = format.parse_time_zone()?;
    let has_several_systems = failures.iter().any(|failure| failure.system != failures[0].system);
    let build_entry = |Failure { system, node, start, end, .. }: &Failure| {
        let resolve = |time: &Timestamp, column| {
            let millis = time.resolve_millis(order, time_zone.as_ref());
            millis.map_err(|error| error.under(header.row.cell(column)))
        };
        let [start, _] = resolve(start, header.start)?;
        let end = end.as_ref().map(|end| {
            let end = resolve(end, header.end)?.into_iter().find(|end| *end >= start);
            end.ok_or_else(|| InputError::new("the outage ends before it starts"))
        });
        let node = if has_several_systems { format!("{system}/{node}") } else { node.clone() };
        Ok(Entry { node, start, end: end.transpose()? })
    };
    let entries = (failures.iter())
        .map(|failure| build_entry(failure).map_err(|error| add_line((failure.line, error))));
    Ok((entries.collect::<Result<_, _>>()?, rows_without_node))
}

fn parse_rows(
    table: Table<'_>,
    header: &Header,
    format: &LogFormat,
) -> Result<(Vec<Failure>, usize), LineError> {
    let Header { node, start, end, .. } = *header;
    let read_body = || table.rows().skip_while(|row| row.line <= header.row.line);
    let is_failure =
        |row: &Row| row.cells != header.row.cells && !table::is_summary(row.cell(node));
    let marks = LazyCell::new(|| {
        let rows = read_body().filter(is_failure);
        Marks::of(table, rows.flat_map(|row| [start, end].map(|column| row.cell(column).into())))
    });
    let [start_unit, end_unit] = [start, end].map(|column| format.unit.or(header.get_unit(column)));
    let is_record = |cells: &[&str]| {
        let is_time = |cell: &&str| Timestamp::parse(cell, None, None).is_ok();
        cells.len() > node.max(end) && cells.get(start).is_some_and(is_time)
    };

    let parse_row = |row: &Row| {
        table.check_joined_rows(row, is_record)?;
        let add_column = |column, error: InputError| error.under(header.row.cell(column));
        let parse_time = |column, unit| {
            table::settled(row.cell(column), &marks)
                .and_then(|cell| Timestamp::parse(&cell, unit, format.dates))
                .map_err(|error| add_column(column, error))
        };
        if row.cells.len() <= end {
            let cause = "the row is cut short; an outage with no end has an empty cell";
            return Err(add_column(end, InputError::new(cause)));
        }
        if row.cells.iter().skip(header.row.cells.len()).any(|cell| !cell.is_empty()) {
            return Err(InputError::new(
                "the row has more cells than the header; quote a cell that holds the separator",
            ));
        }
        if header.is_lanl && is_missing(row.cell(node)) {
            return Ok(None);
        }
        if row.cell(node).is_empty() {
            return Err(add_column(node, InputError::new("the node is missing")));
        }
        table::check_intact(row.cell(node)).map_err(|error| add_column(node, error))?;
        Ok(Some(Failure {
            line: row.line,
            system: header.system.map_or("", |column| row.cell(column)).to_owned(),
            node: row.cell(node).to_owned(),
            end: (!is_missing(row.cell(end))).then(|| parse_time(end, end_unit)).transpose()?,
            start: parse_time(start, start_unit)?,
        }))
    };
    let (mut failures, mut rows_without_node) = (Vec::new(), 0);
    for row in read_body().filter(is_failure) {
        match parse_row(&row).map_err(|error| (row.line, error))? {
            Some(_) if failures.len() == MAX_FAILURES => {
                return Err((row.line, too_many_failures()));
            }
            Some(failure) => failures.push(failure),
            None => rows_without_node += 1,
        }
    }
    Ok((failures, rows_without_node))
}

fn is_missing(cell: &str) -> bool {
    MISSING_VALUES.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Every start and end, with its line number.
fn list_times(failures: &[Failure]) -> impl Iterator<Item = (u64, &Timestamp)> + Clone {
    failures.iter().flat_map(|failure| {
        iter::once(&failure.start).chain(&failure.end).map(|time| (failure.line, time))
    })
}

/// Refuses a log whose times have no common origin, unit or time zone.
fn check_consistency(
    failures: &[Failure],
    header: &Header,
    format: &LogFormat,
) -> Result<(), LineError> {
    let Some((first_line, first)) = list_times(failures).next() else { return Ok(()) };
    let find_line = |predicate: &dyn Fn(&Timestamp) -> bool| {
        list_times(failures).find(|(_, time)| predicate(time)).map(|(line, _)| line)
    };
    let refuse = |line, cause: &str| Err((line, InputError::new(cause)));

    if let Some(line) = find_line(&|time| time.as_date().is_some() != first.as_date().is_some()) {
        return refuse(line, "the log mixes dates with elapsed times");
    }
    if let Some(alternative) = first.get_alternative()
        && find_line(&|time| time.get_alternative() != Some(alternative)).is_none()
    {
        let cause = format!(
            "these times could be seconds (`unit = \"s\"`) or {alternative}; add one key to the fault"
        );
        return refuse(first_line, &cause);
    }
    let has_unclear_unit = |&column: &usize| {
        let words = header.list_unit_words(column);
        header.get_unit(column).is_none()
            && words.iter().any(|(_, unit)| *unit != TimeUnit::Seconds)
    };
    if let Some(column) = [header.start, header.end].into_iter().find(has_unclear_unit)
        && let Some(line) = find_line(&|time| matches!(time, Timestamp::Number(_)))
    {
        let name = header.row.cell(column);
        return refuse(line, &format!("the unit in `{name}` is ambiguous; set the fault's `unit`"));
    }
    let unit = header.get_unit(header.start).or(header.get_unit(header.end));
    if unit.is_some_and(|unit| unit != TimeUnit::Seconds)
        && let Some(line) = find_line(&|time| matches!(time, Timestamp::Number(_)))
    {
        return refuse(line, "only one time column has a unit in its name; set the fault's `unit`");
    }
    let find_zone = |predicate: fn(&StatedZone) -> bool| {
        find_line(&|time| time.as_date().is_some_and(|date| predicate(&date.zone)))
    };
    if format.time_zone.is_none()
        && let Some(zoned_line) = find_zone(StatedZone::is_local)
        && let Some(line) = find_zone(|zone| matches!(zone, StatedZone::Absent))
    {
        let cause = format!(
            "a date has no time zone, but one on line {zoned_line} does; set the fault's \
             `time_zone`, as in `time_zone = \"UTC\"`"
        );
        return refuse(line, &cause);
    }
    Ok(())
}

/// The fault's `dates`, or else the order of the first date that is valid in only one.
fn determine_date_order(
    failures: &[Failure],
    header: &Header,
    format: &LogFormat,
) -> Result<Option<DateOrder>, LineError> {
    if format.dates.is_some() {
        return Ok(format.dates);
    }
    let dates = list_times(failures).filter_map(|(_, time)| time.as_date());
    let order = dates.clone().find_map(|date| date.infer_order());
    let order = order.or(header.is_lanl.then_some(DateOrder::MonthFirst));
    check_year_is_last(dates, order).map_err(|error| (failures[0].line, error))?;
    Ok(order)
}

//! The header of a CSV log: its columns, and the units in their names.

use super::{Columns, TimeUnit};
use crate::{
    InputError,
    table::{Row, Table, plain},
};

/// How many rows are searched for the header, which may follow titles and notes.
const MAX_HEADER_ROWS: usize = 30;
const DEFAULT_COLUMNS: [&str; 3] = ["node", "start", "end"];
const LANL_COLUMNS: [&str; 3] = ["nodenumz", "Prob Started", "Prob Fixed"];

/// The header row, and the index of each column that is read.
pub(super) struct Header {
    pub row: Row,
    pub node: usize,
    pub start: usize,
    pub end: usize,
    /// Whether this is a log of Los Alamos National Laboratory.
    pub is_lanl: bool,
    /// A LANL log numbers the nodes of each system separately.
    pub system: Option<usize>,
}

impl Header {
    pub(super) fn find(table: Table<'_>, columns: Option<&Columns>) -> Result<Self, InputError> {
        let candidates = match columns {
            Some(Columns { node, start, end }) => vec![[node.as_str(), start, end]],
            None => vec![DEFAULT_COLUMNS, LANL_COLUMNS],
        };
        let rows: Vec<Row> = table.rows().take(MAX_HEADER_ROWS).collect();
        for row in &rows {
            for names in &candidates {
                if let [Some(node), Some(start), Some(end)] =
                    names.map(|name| find_column(row, name))
                {
                    let is_lanl = find_column(row, LANL_COLUMNS[0]).is_some();
                    let system =
                        find_column(row, "System").filter(|&index| is_lanl && index != node);
                    return Ok(Self { row: row.clone(), node, start, end, is_lanl, system });
                }
            }
        }
        let count_cells = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
        let row = rows.iter().find(|row| count_cells(row) >= 3).or(rows.first());
        let row = row.ok_or_else(|| InputError::new("the file is empty"))?;
        Err(match candidates[0].iter().find(|name| find_column(row, name).is_none()) {
            Some(missing) if columns.is_some() => {
                InputError::unknown("column", missing, &row.cells)
            }
            _ => InputError::new(format!(
                "add `columns = {{ node = \"…\", start = \"…\", end = \"…\" }}` to the fault, choosing from: {}",
                row.cells.join(", ")
            )),
        })
    }

    /// The unit in the name of `column`, as in `start_ms`, `msDown` or `Start (hours since boot)`.
    /// A name such as `start_us_east` or `start_sec_of_day` has none.
    pub(super) fn get_unit(&self, column: usize) -> Option<TimeUnit> {
        let name = self.row.cell(column);
        let [(index, unit)] = self.list_unit_words(column)[..] else { return None };
        let word_count = split_words(name).len();
        let bracket_index = name.split_once(['(', '[']).map(|(head, _)| split_words(head).len());
        let is_country = name.contains("US") && name.contains(char::is_lowercase);
        let is_unit = word_count == 2 || index + 1 == word_count || bracket_index == Some(index);
        (is_unit && !is_country).then_some(unit)
    }

    /// Each word in the name of `column` that can be a unit, with its index among the words.
    pub(super) fn list_unit_words(&self, column: usize) -> Vec<(usize, TimeUnit)> {
        let parse = |(index, word): (usize, &String)| {
            let word = word.trim_start_matches("start").trim_start_matches("end");
            Some((index, TimeUnit::from_name(word)?))
        };
        split_words(self.row.cell(column)).iter().enumerate().filter_map(parse).collect()
    }
}

/// The column called `name`, or else the one called `name` and a unit.
fn find_column(row: &Row, name: &str) -> Option<usize> {
    let name = plain(name);
    let is_name_with_unit = |cell: &String| {
        split_words(cell).split_last().is_some_and(|(last, others)| {
            TimeUnit::from_name(last).is_some() && others.concat() == name
        })
    };
    let exact = row.cells.iter().position(|cell| plain(cell) == name);
    exact.or_else(|| row.cells.iter().position(is_name_with_unit))
}

/// The words of `name` in lower case. Punctuation and camel case both separate them.
fn split_words(name: &str) -> Vec<String> {
    let characters: Vec<char> = name.chars().collect();
    characters
        .split(|character| !character.is_alphanumeric())
        .flat_map(|run| run.chunk_by(|left, right| !(left.is_lowercase() && right.is_uppercase())))
        .map(|word| String::from_iter(word).to_lowercase())
        .collect()
}

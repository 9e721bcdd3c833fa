//! Text files and tables, as editors and spreadsheets save them.

mod numbers;
mod text;

use std::{iter, ops::Range};

pub(crate) use self::numbers::{Marks, settled};
pub use self::{
    numbers::number,
    text::{MAX_FILE_SIZE, check_intact, check_lines, composed, read_once, read_text, read_xml},
};
use crate::InputError;

const LINE_BREAKS: [char; 2] = ['\n', '\r'];

/// One row of a table, with its cells trimmed.
#[derive(Clone, Debug)]
pub struct Row {
    /// The line of the file on which it starts, from 1.
    pub line: u64,
    /// Its cells.
    pub cells: Vec<String>,
    /// Its bytes in the table's text.
    range: Range<usize>,
}

impl Row {
    /// The cell in this column, which is empty if the row is short.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

/// A CSV text.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    text: &'a str,
    separator: u8,
}

impl<'a> Table<'a> {
    /// The separator is whichever of comma, semicolon, tab and bar divides the most of the first
    /// rows. A line that is too long is refused, and so is a quoted cell that is not closed.
    pub fn new(text: &'a str) -> Result<Self, InputError> {
        check_lines(text)?;
        let divided = |separator: &u8| {
            let widths: Vec<usize> = Self { text, separator: *separator }
                .rows()
                .take(50)
                .map(|row| row.cells.len())
                .collect();
            let agreeing = |width: &usize| widths.iter().filter(|other| *other == width).count();
            widths.iter().filter(|width| **width > 1).map(|width| (agreeing(width), *width)).max()
        };
        // Of equals the last wins, so a decimal comma does not pass for the separator.
        let separator = (*b",|\t;").into_iter().max_by_key(divided).unwrap_or(b',');
        let table = Self { text, separator };
        table.check_quotes()?;
        Ok(table)
    }

    /// The rows that are neither empty nor `#` comments.
    pub fn rows(self) -> impl Iterator<Item = Row> + use<'a> {
        self.read_records()
            .map(|(line, range, record)| {
                let cells = record.iter().map(|cell| cell.trim().to_owned()).collect();
                Row { line, cells, range }
            })
            .filter(|row| row.cells.iter().any(|cell| !cell.is_empty()))
            .filter(|row| !row.cell(0).starts_with("# "))
    }

    /// Refuses `row` if at least two of its lines satisfy `is_record` when quotes are ignored. Two
    /// stray quotes are valid CSV, and join the rows between them into one cell.
    pub(crate) fn check_joined_rows(
        self,
        row: &Row,
        is_record: impl Fn(&[&str]) -> bool,
    ) -> Result<(), InputError> {
        let source = self.text[row.range.clone()].trim_end();
        let records = source.split(LINE_BREAKS).filter(|line| {
            let cells = line.split(char::from(self.separator));
            is_record(&cells.map(|cell| cell.trim().trim_matches('"')).collect::<Vec<_>>())
        });
        if source.contains(LINE_BREAKS) && records.count() > 1 {
            let last_line = row.line + count_line_breaks(source);
            let cause = format!("joins the rows down to line {last_line} into one cell");
            return Err(build_quote_error(row.line, &cause));
        }
        Ok(())
    }

    /// Requires RFC 4180 quoting of multi-line cells. The `csv` crate accepts any quoting, so one
    /// stray quote would consume the rows after it.
    fn check_quotes(self) -> Result<(), InputError> {
        for (line, range, record) in self.read_records() {
            let mut remainder = &self.text[range];
            for cell in record.iter().filter(|cell| cell.contains(LINE_BREAKS)) {
                let opened = format!("\"{}", cell.trim_end_matches(' ').replace('"', "\"\""));
                remainder = remainder
                    .split_once(&opened)
                    .and_then(|(_, after)| after.trim_start_matches(' ').strip_prefix('"'))
                    .ok_or_else(|| build_quote_error(line, "is not closed at the end of a cell"))?;
            }
        }
        Ok(())
    }

    /// Each record, with its first line number and its byte range.
    fn read_records(self) -> impl Iterator<Item = (u64, Range<usize>, csv::StringRecord)> {
        let mut records = csv::ReaderBuilder::new()
            .delimiter(self.separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(self.text.as_bytes())
            .into_records();
        let (mut line, mut previous) = (1, 0..0);
        iter::from_fn(move || {
            let record = records.next()?.expect("a flexible reader accepts any UTF-8 text");
            let end = records.reader().position().byte() as usize;
            // The reader's own line number counts neither preceding empty lines nor a lone CR.
            let start = end - self.text[previous.end..end].trim_start_matches(LINE_BREAKS).len();
            line += count_line_breaks(&self.text[previous.start..start]);
            previous = start..end;
            Some((line, start..end, record))
        })
    }
}

fn count_line_breaks(text: &str) -> u64 {
    (text.matches(LINE_BREAKS).count() - text.matches("\r\n").count()) as u64
}

fn build_quote_error(line: u64, cause: &str) -> InputError {
    InputError::new(format!("the quote that opens on line {line} {cause}; close it or remove it"))
}

/// A heading or a name, without its letter case and what parts its words.
pub(crate) fn plain(name: &str) -> String {
    name.to_lowercase().replace([' ', '\u{a0}', '_', '-'], "")
}

/// Whether a row or a column of this name sums up the others.
pub(crate) fn is_summary(name: &str) -> bool {
    ["total", "totals", "sum", "grand total", "average", "avg", "mean", "median"]
        .iter()
        .any(|word| name.eq_ignore_ascii_case(word))
}

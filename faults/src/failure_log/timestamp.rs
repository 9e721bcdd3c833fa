//! The times in a log's cells.

use jiff::tz::TimeZone;

use super::{DateOrder, TimeUnit, date::DateCell};
use crate::{InputError, Span, table};

/// A cell's time, as far as the cell and its column determine it.
pub(super) enum Timestamp {
    /// A number with no stated unit, which counts seconds.
    Number(f64),
    /// In milliseconds.
    Elapsed(i64),
    Date(DateCell),
}

impl Timestamp {
    /// `unit` applies to a plain number. Without one, `dates` makes a number such as `20240312` a date.
    pub(super) fn parse(
        cell: &str,
        unit: Option<TimeUnit>,
        dates: Option<DateOrder>,
    ) -> Result<Self, InputError> {
        let is_numeral = |c: char| c.is_ascii_digit() || ".,e+".contains(c);
        let unsigned = cell.to_ascii_lowercase().replace("e-", "e");
        if unsigned.chars().all(is_numeral) && cell.matches('.').count() < 2 {
            let value = table::number(cell)?;
            return match (unit, dates.and_then(|order| DateCell::parse_digits(cell, order))) {
                (Some(unit), _) => unit.convert_to_millis(value).map(Self::Elapsed),
                (None, Some(date)) => Ok(Self::Date(date)),
                (None, None) => Ok(Self::Number(value)),
            };
        }
        let elapsed = || cell.parse().ok().map(|span: Span| Self::Elapsed(span.millis() as i64));
        DateCell::parse(cell).map(Self::Date).or_else(elapsed).ok_or_else(|| {
            InputError::new(format!(
                "`{cell}` is not a time; write a date such as 2024-03-06 14:05, or seconds"
            ))
        })
    }

    pub(super) fn as_date(&self) -> Option<&DateCell> {
        if let Self::Date(date) = self { Some(date) } else { None }
    }

    /// The other meaning of a number with no stated unit, and the key that selects it.
    pub(super) fn get_alternative(&self) -> Option<&'static str> {
        let Self::Number(value) = *self else { return None };
        // A number has lost the leading zero of a date such as 03122024.
        let digits = value.to_string();
        let digits = format!("{digits:0>width$}", width = digits.len().next_multiple_of(2));
        let is_date = |order| DateCell::parse_digits(&digits, order).is_some();
        match value {
            // Spreadsheets count days from 1900, so these are the years 1982 to 2064.
            30_000.0..60_000.0 => Some("a spreadsheet's day numbers (`unit = \"d\"`)"),
            100_000.0.. if DateOrder::ALL.into_iter().any(is_date) => {
                Some("dates without separators (`dates`, as in `dates = \"year-first\"`)")
            }
            _ => None,
        }
    }

    /// The earliest and the latest time that the cell can mean, in milliseconds.
    pub(super) fn resolve_millis(
        &self,
        order: Option<DateOrder>,
        time_zone: Option<&TimeZone>,
    ) -> Result<[i64; 2], InputError> {
        match self {
            Self::Number(value) => Ok([TimeUnit::Seconds.convert_to_millis(*value)?; 2]),
            Self::Elapsed(millis) => Ok([*millis; 2]),
            Self::Date(date) => date.zone.resolve_time(date.apply_order(order)?, time_zone),
        }
    }
}

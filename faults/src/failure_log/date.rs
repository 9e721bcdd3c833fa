//! Dates, and the order of their day, month and year.

use jiff::{
    civil::{Date, DateTime, Time},
    fmt::{
        strtime::{self, BrokenDownTime},
        temporal::Pieces,
    },
    tz::{TimeZone, TimeZoneDatabase},
};
use serde::{Deserialize, Serialize};

use super::zone::StatedZone;
use crate::InputError;

const DATE_SEPARATORS: [char; 5] = ['/', '-', '.', ',', ' '];
const TIME_FORMATS: [&str; 5] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", ""];

/// How to read a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// As 2 January.
    MonthFirst,
    /// As 1 February.
    DayFirst,
    /// With a year of two digits at the start, so that 24/03/14 is 14 March 2024.
    YearFirst,
}

impl DateOrder {
    pub(super) const ALL: [Self; 3] = [Self::MonthFirst, Self::DayFirst, Self::YearFirst];

    fn get_name(self) -> &'static str {
        ["month-first", "day-first", "year-first"][self as usize]
    }
}

/// A date and time, before the log's date order and time zone are applied.
pub(super) struct DateCell {
    /// The date in each of [`DateOrder::ALL`], where it is valid. At least one is.
    dates: [Option<Date>; 3],
    time: Time,
    /// Dates with dots are day-first unless the log or its fault has another order.
    is_dotted: bool,
    pub zone: StatedZone,
}

impl DateCell {
    /// Parses ISO 8601, or three date fields with an optional time of day and time zone.
    pub(super) fn parse(cell: &str) -> Option<Self> {
        if let Ok(pieces) = Pieces::parse(cell) {
            let zone = match pieces.to_numeric_offset() {
                Some(offset) => Some(TimeZone::fixed(offset)),
                None => pieces.to_time_zone_with(&TimeZoneDatabase::bundled()).ok()?,
            };
            return Some(Self {
                dates: [Some(pieces.date()); 3],
                time: pieces.time().unwrap_or_default(),
                is_dotted: false,
                zone: zone.map_or(StatedZone::Absent, StatedZone::Explicit),
            });
        }
        // ICU writes a no-break space before AM and PM.
        let cell = cell.replace(char::is_whitespace, " ");
        let (fields, remainder) = split_date_fields(&cell)?;
        let dates = DateOrder::ALL.map(|order| parse_date(fields, order));
        let remainder = remainder.trim_start_matches([',', ' ', 'T']);
        let (time, zone) = TIME_FORMATS.iter().find_map(|format| {
            let (time, length) = BrokenDownTime::parse_prefix(format, remainder).ok()?;
            Some((time.to_time().ok()?, StatedZone::parse(remainder[length..].trim())?))
        })?;
        let is_dotted = cell[fields[0].len()..].starts_with('.');
        dates.iter().any(Option::is_some).then_some(Self { dates, time, is_dotted, zone })
    }

    /// Parses a date without separators, such as `20240312` or `20240312090000`, in `order`.
    pub(super) fn parse_digits(cell: &str, order: DateOrder) -> Option<Self> {
        let date_format = ["%m%d%Y", "%d%m%Y", "%Y%m%d"][order as usize];
        let format = match cell.len() {
            6 => date_format.replace('Y', "y"),
            8 => date_format.to_owned(),
            12 => format!("{date_format}%H%M"),
            14 => format!("{date_format}%H%M%S"),
            _ => return None,
        };
        let local = DateTime::strptime(format, cell)
            .ok()
            .filter(|local| (1900..2100).contains(&local.year()))?;
        let (dates, time) = ([Some(local.date()); 3], local.time());
        Some(Self { dates, time, is_dotted: false, zone: StatedZone::Absent })
    }

    /// The order of day and month, if the date is valid in only one. A leading two-digit year is
    /// never inferred, since most invalid dates are valid that way.
    pub(super) fn infer_order(&self) -> Option<DateOrder> {
        match self.dates {
            [Some(_), None, _] => Some(DateOrder::MonthFirst),
            [None, Some(_), _] => Some(DateOrder::DayFirst),
            _ => None,
        }
    }

    /// The local date and time in `order`. Without one, an ambiguous date is refused.
    pub(super) fn apply_order(&self, order: Option<DateOrder>) -> Result<DateTime, InputError> {
        let [month_first, day_first, _] = self.dates;
        let date = match order {
            Some(order) => self.dates[order as usize],
            None => day_first.filter(|_| self.is_dotted || month_first == day_first),
        };
        date.map(|date| date.to_datetime(self.time)).ok_or_else(|| {
            let valid = DateOrder::ALL.iter().zip(self.dates).filter_map(|(order, date)| {
                Some(format!("{} with `dates = \"{}\"`", date?, order.get_name()))
            });
            let cause = match order {
                Some(order) => format!("is in another order than the log's, {}", order.get_name()),
                None => "needs the fault's `dates`".to_owned(),
            };
            let valid = valid.collect::<Vec<_>>().join(", or ");
            InputError::new(format!("the date {cause}; it is {valid}"))
        })
    }
}

/// Refuses dates such as 24/03/14 that span less time with the year first than in the inferred
/// `order`. Both are valid, and in a log the day changes more often than the year.
pub(super) fn check_year_is_last<'a>(
    cells: impl Iterator<Item = &'a DateCell> + Clone,
    order: Option<DateOrder>,
) -> Result<(), InputError> {
    const LEAP_DAY_HOURS: i64 = 24;
    let measure_hours = |order| {
        let times = cells.clone().map(|cell| cell.apply_order(order).ok());
        let times = times.collect::<Option<Vec<_>>>()?;
        Some(times.iter().max()?.duration_since(*times.iter().min()?).as_hours())
    };
    let year_first = measure_hours(Some(DateOrder::YearFirst));
    if year_first.is_some_and(|hours| Some(hours + LEAP_DAY_HOURS) < measure_hours(order)) {
        return Err(InputError::new(
            "these dates could start with the year or the day; add `dates = \"year-first\"` or \
             `dates = \"day-first\"` to the fault",
        ));
    }
    Ok(())
}

/// The first three runs of digits or of letters in `cell`, and the text after them.
fn split_date_fields(cell: &str) -> Option<([&str; 3], &str)> {
    let (mut fields, mut remainder) = ([""; 3], cell);
    for (index, field) in fields.iter_mut().enumerate() {
        if index > 0 {
            remainder = remainder.trim_start_matches(DATE_SEPARATORS);
        }
        let is_in_field = match remainder.bytes().next()? {
            b'0'..=b'9' => u8::is_ascii_digit,
            _ => u8::is_ascii_alphabetic,
        };
        (*field, remainder) = remainder.split_at(remainder.bytes().take_while(is_in_field).count());
    }
    (remainder.is_empty() || remainder.starts_with([',', ' ', 'T'])).then_some((fields, remainder))
}

/// A month's name fixes the month, and a four-digit year the year, whatever the `order`.
fn parse_date([first, second, third]: [&str; 3], order: DateOrder) -> Option<Date> {
    let is_name = |field: &str| field.starts_with(char::is_alphabetic);
    let [year, month, day] = match order {
        _ if is_name(first) => [third, first, second],
        _ if first.len() == 4 => [first, second, third],
        DateOrder::YearFirst if !is_name(second) || third.len() <= 2 => [first, second, third],
        DateOrder::MonthFirst if !is_name(second) => [third, first, second],
        _ => [third, second, first],
    };
    let year_format = match year.len() {
        2 => "%y",
        4 if !year.starts_with('0') => "%Y",
        _ => return None,
    };
    let month_format = match month.len() {
        ..=2 => "%m",
        3 => "%b",
        _ => "%B",
    };
    let format = format!("{year_format}/{month_format}/%d");
    strtime::parse(format, format!("{year}/{month}/{day}")).ok()?.to_date().ok()
}

//! Logs of real clusters' failures, replayed as crashes.

mod csv;
mod date;
mod header;
mod json;
mod replay;
mod timestamp;
mod unit;
mod zone;

use std::{collections::BTreeMap, path::Path};

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

pub use self::{date::DateOrder, replay::Replay, unit::TimeUnit};
use crate::{Fault, InputError, table};

const MAX_FAILURES: usize = 1_000_000;

fn too_many_failures() -> InputError {
    InputError::new("a log is limited to 1,000,000 failures")
}

/// The columns of a CSV log. Letter case does not matter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Columns {
    /// The node that failed.
    pub node: String,
    /// When it failed: a date and time, a number, or a time with its unit.
    pub start: String,
    /// When it was repaired. An empty cell means never.
    pub end: String,
}

impl Columns {
    /// Names the three columns.
    pub fn new(node: &str, start: &str, end: &str) -> Self {
        Self { node: node.to_owned(), start: start.to_owned(), end: end.to_owned() }
    }
}

/// The keys of a trace fault that determine how its log is parsed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogFormat {
    /// The default is `node`, `start` and `end`, or the columns of the LANL logs.
    pub columns: Option<Columns>,
    /// The default is the order that the log's dates determine.
    pub dates: Option<DateOrder>,
    /// An IANA name or an offset, for dates that have neither. The default is UTC.
    pub time_zone: Option<String>,
    /// The unit of plain numbers. The default is the unit in the column's name, or else seconds.
    /// In a JSON log it is days.
    pub unit: Option<TimeUnit>,
}

impl From<&Fault> for LogFormat {
    fn from(fault: &Fault) -> Self {
        let Fault { columns, dates, time_zone, unit, .. } = fault;
        Self { columns: columns.clone(), dates: *dates, time_zone: time_zone.clone(), unit: *unit }
    }
}

impl LogFormat {
    pub(crate) fn parse_time_zone(&self) -> Result<Option<TimeZone>, InputError> {
        let time_zone = self.time_zone.as_deref().map(zone::parse_time_zone);
        time_zone.transpose().map_err(|error| error.under("time_zone"))
    }
}

/// A node's time out of service, in milliseconds since the log's first failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outage {
    /// When it failed.
    pub start: u64,
    /// When it was repaired, if ever.
    pub end: Option<u64>,
}

/// One failure as a file records it, on the file's own clock.
struct Entry {
    node: String,
    start: i64,
    end: Option<i64>,
}

/// Each node's outages in time order, with those that overlap merged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailureLog {
    /// The outages, by the node's name in lower case. In a LANL log of several systems, the name
    /// is `SYSTEM/NODE`.
    pub nodes: BTreeMap<String, Vec<Outage>>,
    /// The number of rows of a LANL log that are ignored because they name no node.
    pub rows_without_node: usize,
}

impl FailureLog {
    /// Reads a CSV file, or a JSON array of events in the InfiniteHBD trace's form.
    pub fn read(path: &Path, format: &LogFormat) -> Result<Self, InputError> {
        let text = table::read_text(path)?;
        let is_named = |kind| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(kind));
        let opens_as_json = text.trim_start().starts_with(['[', '{']);
        let (entries, rows_without_node) =
            if is_named("json") || (opens_as_json && !is_named("csv")) {
                (json::parse_entries(&text, path, format.unit.unwrap_or(TimeUnit::Days))?, 0)
            } else {
                csv::parse_entries(&text, path, format)?
            };
        let nodes = Self::merge_outages(entries).ok_or_else(|| {
            InputError::new("the log holds no failure of a named node").at(path.display())
        })?;
        Ok(Self { nodes, rows_without_node })
    }

    fn merge_outages(mut entries: Vec<Entry>) -> Option<BTreeMap<String, Vec<Outage>>> {
        entries.sort_by_key(|entry| entry.start);
        let first = entries.first()?.start;
        let mut nodes: BTreeMap<String, Vec<Outage>> = BTreeMap::new();
        for entry in entries {
            let start = entry.start.abs_diff(first);
            let end = entry.end.map(|end| end.abs_diff(first));
            let outages = nodes.entry(entry.node.to_lowercase()).or_default();
            match outages.last_mut() {
                Some(last) if last.end.is_none_or(|end| start < end) => {
                    last.end = last.end.zip(end).map(|(a, b)| a.max(b));
                }
                _ => outages.push(Outage { start, end }),
            }
        }
        Some(nodes)
    }
}

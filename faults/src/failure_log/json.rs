//! The InfiniteHBD trace's form: a JSON array of events that start and end faults.

use std::{
    collections::{BTreeMap, VecDeque},
    path::Path,
};

use serde::Deserialize;
use serde_json::Value;

use super::{Entry, MAX_FAILURES, TimeUnit, too_many_failures};
use crate::{InputError, table};

#[derive(Deserialize)]
struct Event {
    node_id: NodeId,
    event_time: f64,
    event_type: Edge,
    #[serde(default)]
    fault_type: Value,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or a whole number as `node_id`")]
enum NodeId {
    Name(String),
    Number(u64),
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
enum Edge {
    FaultStart,
    FaultEnd,
}

pub(super) fn parse_entries(
    text: &str,
    path: &Path,
    unit: TimeUnit,
) -> Result<Vec<Entry>, InputError> {
    let refuse = |why: String| InputError::new(why).at(path.display());
    let mut events: Vec<Event> = serde_json::from_str(text)
        .map_err(|error| refuse(format!("not a JSON array of events: {error}")))?;
    // A fault that lasts no time must start before it ends, in whatever order it is listed.
    events.sort_by(|a, b| {
        a.event_time.total_cmp(&b.event_time).then(a.event_type.cmp(&b.event_type))
    });

    let mut entries: Vec<Entry> = Vec::new();
    // A node can have several faults open, so an end is paired by the fault's type.
    let mut open: BTreeMap<(String, String), VecDeque<usize>> = BTreeMap::new();
    for Event { node_id, event_time, event_type, mut fault_type } in events {
        let node = match node_id {
            // An accent that is written as an escape has not been composed yet.
            NodeId::Name(name) => table::composed(name),
            NodeId::Number(number) => number.to_string(),
        };
        table::check_intact(&node).map_err(|error| error.at(path.display()))?;
        let millis = (unit.convert_to_millis(event_time))
            .map_err(|error| error.under("event_time").at(path.display()))?;
        fault_type.sort_all_objects();
        let started = open.entry((node.to_lowercase(), fault_type.to_string())).or_default();
        if event_type == Edge::FaultStart {
            if entries.len() == MAX_FAILURES {
                return Err(too_many_failures().at(path.display()));
            }
            started.push_back(entries.len());
            entries.push(Entry { node, start: millis, end: None });
        } else {
            let entry = started.pop_front().ok_or_else(|| {
                refuse(format!(
                    "node {node} has a `fault_end` at {event_time} with no `fault_start`"
                ))
            })?;
            entries[entry].end = Some(millis);
        }
    }
    Ok(entries)
}

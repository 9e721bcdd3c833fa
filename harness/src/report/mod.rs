//! What a run found.

mod evidence;
mod note_counts;
mod page;
mod text;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::{Deserialize, Serialize, Serializer};
use shakedown_faults::{Fault, Kind, Span};
use shakedown_node::Host;

pub(crate) use self::{evidence::Evidence, note_counts::NoteCounts, text::plural};
use crate::{Engine, Recording, Story};

/// The outcome of a run. It serialises as what `shakedown run --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The system's name, which is empty for a test's own actors.
    pub system: String,
    /// The seed.
    pub seed: u64,
    /// The engine.
    pub engine: Engine,
    /// Whether it passed.
    pub verdict: Verdict,
    /// A hash of every event with its payload, `tracing` output aside.
    pub digest: String,
    /// The first violation of each property that failed, in order.
    pub violations: Vec<Violation>,
    /// Each property that was not evaluated, with the reason.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub undecided: BTreeMap<String, String>,
    /// What limits the meaning of the verdict or the metrics, such as a cut-off.
    pub notes: Vec<String>,
    /// How much simulated time ran.
    #[serde(rename = "sim_time_s", serialize_with = "seconds")]
    pub sim_time: Span,
    /// The time that each host spent crashed, summed.
    #[serde(rename = "host_downtime_s", serialize_with = "seconds")]
    pub host_downtime: Span,
    /// What became of the messages.
    pub messages: MessageCounts,
    /// The scripted faults in order, and then the random ones.
    pub faults: Vec<FaultReport>,
    /// The system's measurements.
    #[serde(serialize_with = "numbers")]
    pub metrics: BTreeMap<String, f64>,
    /// Whether each `sometimes` property was reached.
    pub sometimes: BTreeMap<String, bool>,
    /// The hosts, in order.
    #[serde(skip)]
    pub hosts: Vec<Host>,
    /// What the scenario says that it shows.
    #[serde(skip)]
    pub claim: Option<String>,
    /// The story, if the options asked for it.
    #[serde(skip)]
    pub story: Option<Story>,
    /// The events, if the options asked for them.
    #[serde(skip)]
    pub recording: Option<Recording>,
    /// The names of the `always` and `eventually` properties.
    #[serde(skip)]
    pub(crate) properties: Vec<String>,
    /// The `undecided` properties whose checker ran out of budget, which may hide a violation.
    #[serde(skip)]
    pub(crate) over_budget: BTreeSet<String>,
    #[serde(skip)]
    pub(crate) evidence: Option<Evidence>,
}

/// Whether a run passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every property held, or the one that was expected to fail did.
    Pass,
    /// A property failed.
    Fail,
    /// Nothing failed, but a property was not evaluated.
    Unknown,
}

impl Verdict {
    pub(crate) fn of(failed: bool, undecided: bool) -> Self {
        match (failed, undecided) {
            (true, _) => Self::Fail,
            (false, true) => Self::Unknown,
            (false, false) => Self::Pass,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A property that failed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Violation {
    /// Its name.
    pub property: String,
    /// When it first failed.
    #[serde(rename = "at_s", serialize_with = "seconds")]
    pub at: Span,
    /// Where, if that was on one host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<Host>,
    /// The witness.
    pub detail: String,
    /// Whether the scenario is there to show this failure.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub expected: bool,
}

/// Those sent and duplicated add up to those delivered, dropped and still on their way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct MessageCounts {
    /// Sent by an actor.
    pub sent: u64,
    /// Handed to a host.
    pub delivered: u64,
    /// Lost to a fault, or to an actor that had stopped.
    pub dropped: u64,
    /// Extra copies that faults made.
    pub duplicated: u64,
}

/// What one fault did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FaultReport {
    /// Its kind.
    pub kind: Kind,
    /// Its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// How many messages, disk operations or hosts it struck.
    pub effects: u64,
    /// For a trace, how many nodes that failed in the log have no host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes_left_out: Option<usize>,
    /// For a trace, how many rows of the log were ignored because they name no node, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_without_node: Option<usize>,
    /// The fault as it was stated or drawn.
    #[serde(skip)]
    pub fault: Fault,
}

impl Report {
    /// The first violation that was not expected.
    pub fn failure(&self) -> Option<&Violation> {
        self.violations.iter().find(|violation| !violation.expected)
    }

    /// The notes, and a line for each property that was not evaluated.
    pub(crate) fn list_caveats(&self) -> impl Iterator<Item = String> {
        let describe = |(property, reason)| format!("`{property}` was not evaluated: {reason}");
        self.undecided.iter().map(describe).chain(self.notes.iter().cloned())
    }

    /// The metric with this name.
    ///
    /// # Panics
    ///
    /// If there is none.
    #[track_caller]
    pub fn metric(&self, name: &str) -> f64 {
        let unknown = || shakedown_faults::InputError::unknown("metric", name, self.metrics.keys());
        *self.metrics.get(name).ok_or_else(unknown).expect("no such metric")
    }
}

fn seconds<S: Serializer>(span: &Span, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(span.seconds())
}

/// Writes counts without a fraction.
fn numbers<S: Serializer>(
    metrics: &BTreeMap<String, f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(metrics.iter().map(|(name, &value)| {
        let is_whole = value.fract() == 0.0 && value.abs() < 1e15;
        (name, if is_whole { serde_json::Value::from(value as i64) } else { value.into() })
    }))
}

//! Events in a form that outlives them: the lines of a trace.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use shakedown_node::{Host, backend::Data};

use super::{Event, EventKind, Message, Prominence, json};

/// The content of a message or an event. It serialises as JSON.
#[derive(Clone, Debug)]
pub struct Payload(pub(super) Box<[u8]>);

impl Payload {
    fn of(data: &dyn Data) -> Option<Self> {
        data.encoded().ok().map(|bytes| Self(bytes.into()))
    }

    /// The content as JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("every key is text")
    }
}

impl Serialize for Payload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json::serialize(&self.0, serializer)
    }
}

/// The order of a map's entries does not count.
impl PartialEq for Payload {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.json() == other.json()
    }
}

macro_rules! record_with_details {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {
        /// One event, as a line of a JSON Lines trace holds it.
        #[derive(Clone, Debug, Default, PartialEq, Serialize)]
        #[non_exhaustive]
        pub struct Record {
            /// True time since the start of the run.
            pub at_ms: u64,
            /// What happened, such as `sent`, `lost`, `emitted` or `crashed`.
            pub event: &'static str,
            $(
                $(#[$doc])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $field: Option<$type>,
            )*
        }
    };
}

record_with_details! {
    /// Where it happened.
    host: Host,
    /// Set on the second copy of a host that has twins.
    twin: bool,
    /// A message's sender.
    from: Host,
    /// A message's receiver, or a link's other end.
    to: Host,
    /// A message's number on its link, or a fault's in the run.
    number: u64,
    /// When a message was sent.
    sent_at_ms: u64,
    /// The type of a message or an event, or the name of a role, key, log level or property, or a fault's kind.
    name: Arc<str>,
    /// The variant of a message that is an enum.
    variant: &'static str,
    /// Set for a type of message that is singled out as routine, such as heartbeats.
    routine: bool,
    /// The content of a message or an event.
    payload: Payload,
    /// What an altered message first said.
    truth: Payload,
    /// The fault that did it.
    cause: String,
    /// The event in words.
    text: String,
    /// The hosts that a fault struck.
    hosts: Vec<Host>,
    /// The links that a partition cut, as sender and receiver.
    cut: Vec<(Host, Host)>,
}

impl Record {
    /// The bytes of its payloads and its text.
    pub(super) fn size(&self) -> usize {
        let payloads = [&self.payload, &self.truth].into_iter().flatten().map(|it| it.0.len());
        payloads.chain(self.text.as_ref().map(String::len)).sum()
    }
}

impl From<&Event<'_>> for Record {
    fn from(event: &Event<'_>) -> Self {
        let (at_ms, host, twin) = (event.at.millis(), event.host, event.twin.then_some(true));
        let plain = |event| Self { at_ms, event, host, twin, ..Self::default() };
        let named = |event, name: &str| Self { name: Some(name.into()), ..plain(event) };
        let about = |event, message: Message<'_>, cause: Option<&str>| Self {
            from: Some(message.from()),
            to: Some(message.to()),
            number: Some(message.number()),
            sent_at_ms: Some(message.sent_at().millis()),
            name: Some(message.name().clone()),
            variant: message.variant(),
            routine: (message.own_prominence() == Some(Prominence::Routine)).then_some(true),
            payload: Payload::of(message.payload()),
            cause: cause.map(Into::into),
            ..plain(event)
        };
        let told = |record: Self, text: String| Self { text: Some(text), ..record };
        let caused = |record: Self, cause: &str| Self { cause: Some(cause.into()), ..record };
        match event.kind {
            EventKind::Sent(message) => about("sent", message, None),
            EventKind::Delivered(message) => about("delivered", message, None),
            EventKind::Lost { message, cause } => about("lost", message, Some(cause)),
            EventKind::Duplicated { message, cause } => about("duplicated", message, Some(cause)),
            EventKind::Delayed { message, by, cause } => {
                told(about("delayed", message, Some(cause)), by.to_string())
            }
            EventKind::Altered { message, truth, lie, cause } => Self {
                truth: Payload::of(truth),
                ..about(if lie { "lie" } else { "corrupted" }, message, Some(cause))
            },
            EventKind::Emitted { name, data, text } => Self {
                name: Some(name.clone()),
                payload: Payload::of(data),
                text: text.map(ToString::to_string),
                ..plain("emitted")
            },
            EventKind::Role { role, held } => {
                named(if held { "role_taken" } else { "role_left" }, role)
            }
            EventKind::Crashed { cause, .. } => caused(plain("crashed"), cause),
            EventKind::Restarted { .. } => plain("restarted"),
            EventKind::Paused { paused } => plain(if paused { "paused" } else { "resumed" }),
            EventKind::Link { peer, up, cause } => Self {
                to: Some(peer),
                ..caused(plain(if up { "link_up" } else { "link_down" }), cause)
            },
            EventKind::DiskWrite { key, size } => {
                named(if size.is_some() { "disk_write" } else { "disk_remove" }, key)
            }
            EventKind::DiskSync => plain("disk_sync"),
            EventKind::DiskFault { key, mode, cause } => {
                told(caused(named("disk_fault", key), cause), mode.to_string())
            }
            EventKind::FaultStarted { number, kind, text, hosts, cut } => Self {
                number: Some(number as u64),
                hosts: Some(hosts.to_vec()),
                cut: (!cut.is_empty()).then(|| cut.to_vec()),
                ..told(named("fault_started", &kind.to_string()), text.into())
            },
            EventKind::FaultEnded { number, text } => {
                Self { number: Some(number as u64), ..told(plain("fault_ended"), text.into()) }
            }
            EventKind::Log { level, text } => told(named("log", level.as_str()), text.into()),
            EventKind::Violation { property, detail } => {
                told(named("violation", property), detail.into())
            }
        }
    }
}

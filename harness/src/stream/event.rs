//! Everything that can happen in a run.

use std::{fmt::Display, sync::Arc};

use shakedown_faults::{Kind, Mode, Span};
use shakedown_node::{Host, backend::Data};

use super::Types;
use crate::world::Parcel;

/// One thing that happened, as [`Sim::on_event`](crate::Sim::on_event) sees it.
pub struct Event<'a> {
    /// True time since the start of the run.
    pub at: Span,
    /// Where it happened. A fault's start and end have no host.
    pub host: Option<Host>,
    /// Whether it happened on the second copy of a host that has twins.
    pub twin: bool,
    /// What happened.
    pub kind: EventKind<'a>,
}

/// What happened. A `cause` is the name of a fault, or else its kind.
#[allow(missing_docs, reason = "the variants' comments cover their fields")]
#[non_exhaustive]
pub enum EventKind<'a> {
    /// A message left its sender, before any fault touched it.
    Sent(Message<'a>),
    /// A message reached its host.
    Delivered(Message<'a>),
    /// A message will never arrive.
    Lost { message: Message<'a>, cause: &'a str },
    /// A second copy of a message is on its way.
    Duplicated { message: Message<'a>, cause: &'a str },
    /// A message will be late.
    Delayed { message: Message<'a>, by: Span, cause: &'a str },
    /// `message` travels in place of `truth`: as a lie, or else damaged.
    Altered { message: Message<'a>, truth: &'a dyn Data, lie: bool, cause: &'a str },
    /// An actor emitted or recorded an event.
    Emitted { name: &'a Arc<str>, data: &'a dyn Data, text: Option<&'a dyn Display> },
    /// The host took a role or gave it up.
    Role { role: &'a str, held: bool },
    /// The host lost power. `repeated` marks one of a churn's or a trace's many crashes.
    Crashed { cause: &'a str, repeated: bool },
    /// The host has power again.
    Restarted { repeated: bool },
    /// The host froze or went on.
    Paused { paused: bool },
    /// Churn cut or repaired the link between the host and `peer`.
    Link { peer: Host, up: bool, cause: &'a str },
    /// The host wrote `size` bytes or removed a value, which is not safe yet.
    DiskWrite { key: &'a str, size: Option<usize> },
    /// The host's earlier writes are safe.
    DiskSync,
    /// The host's disk misbehaved. `key` is empty if no one value was struck.
    DiskFault { key: &'a str, mode: Mode, cause: &'a str },
    /// The run's fault with this number began on `hosts`. `cut` lists whom each of them cannot
    /// reach, for a partition in a small cluster.
    FaultStarted {
        number: usize,
        kind: Kind,
        text: &'a str,
        hosts: &'a [Host],
        cut: &'a [(Host, Host)],
    },
    /// The run's fault with this number ended.
    FaultEnded { number: usize, text: &'a str },
    /// An actor used a `tracing` macro. The digest leaves this out.
    Log { level: tracing::Level, text: &'a str },
    /// A property failed for the first time. The digest leaves this out.
    Violation { property: &'a str, detail: &'a str },
}

/// How much the story tells of a type of message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Prominence {
    /// Each message has a line, with its fate.
    #[default]
    Shown,
    /// A message has a line only if a fault touches it.
    Quiet,
    /// Like heartbeats: those that a fault touches are counted, and none has a line.
    Routine,
}

/// A message between hosts.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub(crate) parcel: &'a Parcel,
    pub(crate) hosts: &'a [Host],
    pub(crate) types: &'a Types,
}

impl<'a> Message<'a> {
    /// The sender.
    pub fn from(&self) -> Host {
        self.hosts[self.parcel.from as usize]
    }

    /// The receiver.
    pub fn to(&self) -> Host {
        self.hosts[self.parcel.to as usize]
    }

    /// How many messages the sender had sent to the receiver before.
    pub fn number(&self) -> u64 {
        self.parcel.number
    }

    /// When it was sent.
    pub fn sent_at(&self) -> Span {
        Span::from_millis(self.parcel.sent_at)
    }

    /// The name of its type.
    pub fn name(&self) -> &'a Arc<str> {
        &self.types.get(self.parcel.type_number).name
    }

    /// Its content.
    pub fn payload(&self) -> &'a dyn Data {
        &*self.parcel.payload
    }

    /// Its content, if it has the type `M`.
    pub fn downcast<M: 'static>(&self) -> Option<&'a M> {
        (self.payload() as &dyn std::any::Any).downcast_ref()
    }

    /// How much the story tells of it.
    pub fn prominence(&self) -> Prominence {
        self.own_prominence().unwrap_or(self.types.default_prominence)
    }

    pub(crate) fn variant(&self) -> Option<&'static str> {
        let is_enum = !self.types.get(self.parcel.type_number).variants_met.is_empty();
        is_enum.then(|| self.payload().fingerprint().variant)?
    }

    pub(crate) fn own_prominence(&self) -> Option<Prominence> {
        self.types.get(self.parcel.type_number).prominence
    }
}

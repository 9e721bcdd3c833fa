//! What the engine and the hosts that hold data say to each other.

use std::collections::{BTreeMap, BTreeSet};

use actix::Message;
use serde::{Deserialize, Serialize};
use shakedown_node::Host;

use super::{Symptom, Version, application::Datum, inventory::Copies};
use crate::shared::messages;

/// Names one state of a host's [`Status`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Drawn at each start of the host.
    pub incarnation: u64,
    pub revision: u64,
}

/// The latest messages that a host has had from the engine. They date each of its reports.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Acknowledged {
    /// The round of the last [`Poll`] received.
    pub round: u64,
    /// The number of the [`Orders`] in force.
    pub orders: u64,
}

/// All that a host should be doing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Duties {
    pub run: Option<Assignment>,
    /// Data to checkpoint, in the order of the versions, with the generation that it is to have.
    pub save: Vec<(Source, u64)>,
    /// Data to drop from memory.
    pub free: BTreeSet<Version>,
    /// Checkpoints to remove.
    pub discard: Vec<Version>,
}

impl Duties {
    /// The versions that the host is to compute or save.
    pub fn list_outputs(&self) -> impl Iterator<Item = &Version> {
        let saved = self.save.iter().map(|(source, _)| &source.version);
        self.run.iter().map(|run| &run.version).chain(saved)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub version: Version,
    pub inputs: Vec<Source>,
    pub repaired: bool,
}

/// Where to get a version.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub version: Version,
    pub host: Host,
    pub bytes: u64,
}

/// How far an attempt has come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    /// Its inputs are on their way.
    Fetching,
    /// It has all of its inputs.
    Computing,
    /// It is over.
    Finished {
        /// What it made.
        output: Datum,
        /// What its checks found.
        symptom: Option<Symptom>,
    },
}

/// What a worker or the checkpointer does and holds. It is sent at each change.
#[derive(Clone, Debug, Default, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Status {
    pub(super) stamp: Stamp,
    pub(super) acknowledged: Acknowledged,
    /// The attempt in hand.
    pub attempt: Option<(Version, Phase)>,
    pub(super) holds_data: bool,
    /// The revision that `changes` starts from. With none, it is all that the host holds.
    pub(super) since: Option<u64>,
    pub(super) changes: BTreeMap<Version, Copies>,
    /// The sources that do not answer it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) unreachable: BTreeSet<Host>,
}

messages! {
    /// Orders replace all with a lower number.
    pub struct Orders {
        pub number: u64,
        pub duties: Duties,
    }

    /// Asks for a [`Status`] unless it is the `known` one, and otherwise for [`Alive`].
    pub struct Poll {
        pub round: u64,
        pub known: Option<Stamp>,
    }

    pub struct Alive(pub Acknowledged);

    pub enum Fetch {
        Data { version: Version, bytes: u64 },
        /// Its echo queues behind the data, and so tells a lost transfer from a slow one.
        Probe { version: Version, ticket: u64 },
    }

    pub enum Delivery {
        Data { version: Version, datum: Datum },
        Echo { version: Version, ticket: u64 },
    }
}

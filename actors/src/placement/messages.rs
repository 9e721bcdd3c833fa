//! What the hosts send each other.

use std::collections::BTreeSet;

use actix::Message;
use serde::{Deserialize, Serialize};
use shakedown_faults::Seed;
use shakedown_node::{Host, Time};

use crate::shared::Stamp;

/// One service of one application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ServiceId {
    /// The application's number.
    pub application: usize,
    /// The service's number within it.
    pub service: usize,
}

impl ServiceId {
    /// What the service makes of a value, so that an answer shows which services have seen it.
    pub(super) fn apply(self, value: u64) -> u64 {
        Seed::new(value).nth(self.application as u64).nth(self.service as u64).bits()
    }
}

/// A step of a request's way through one copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Go to this node.
    Hop(Host),
    /// Be handled by this service, on the present node.
    Serve(usize),
}

/// A request on its way through one copy.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Request {
    /// The application's number.
    pub application: usize,
    /// When the client asked, which tells its requests apart.
    pub asked: Time,
    /// The result so far.
    pub value: u64,
    /// The steps that are left, the next one last.
    pub steps: Vec<Step>,
}

/// A copy's result, for the client.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Answer {
    /// The application's number.
    pub application: usize,
    /// When the client asked.
    pub asked: Time,
    /// The result.
    pub value: u64,
}

/// Shows a neighbour that the link to it works.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Hello {
    /// Lets the neighbour ignore a duplicate.
    pub stamp: Stamp,
}

/// A node's heartbeat, for the manager.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Status {
    /// Lets the manager ignore a duplicated or overtaken report.
    pub stamp: Stamp,
    /// What it runs.
    pub services: BTreeSet<ServiceId>,
    /// The neighbours that it no longer hears.
    pub silent: Vec<Host>,
}

/// All that a node is to run. It is repeated for as long as the node's [`Status`] differs.
#[derive(Clone, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Assign {
    /// The plan's version, which lets a node ignore one that was overtaken.
    pub version: u64,
    /// The services.
    pub services: BTreeSet<ServiceId>,
}

/// The client asks whether there is a newer [`Directory`].
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Poll {
    /// The version that it has.
    pub version: u64,
}

/// Where the applications are.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub struct Directory {
    /// The plan's version.
    pub version: u64,
    /// For each application and each of its copies, a request's steps, the first one last.
    pub itineraries: Vec<Vec<Vec<Step>>>,
}

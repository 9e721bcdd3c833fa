//! What the components say to each other.
//!
//! A host routes messages by type, and managers may share a host, so no two managers take one type.

use std::fmt;

use actix::Message;
use serde::{Deserialize, Serialize};
use shakedown_node::Host;

use super::{Cause, Step};
use crate::shared::{Checkpoint, Echo, Job, JobId, JobSet, Progress};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SetId(pub usize);

impl SetId {
    /// Where `manager` keeps its record of this set.
    pub fn key(self, manager: &str) -> String {
        format!("{manager}/{self}")
    }
}

impl fmt::Display for SetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "set-{}", self.0)
    }
}

/// Whether a VM is master, and since which term. Only a reboot lowers `term`.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Role {
    pub term: u64,
    pub master: bool,
}

/// A VM as the detector sees it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub answers: bool,
    pub last_word: Role,
}

/// Make `vm` the master of `set` in `term`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Order {
    pub set: SetId,
    pub term: u64,
    pub vm: Host,
}

/// A master's right to run a job.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Lease {
    pub job: Job,
    pub epoch: u64,
    pub term: u64,
    /// Orders the leases of one set.
    pub serial: u64,
}

/// A request is refused because a later term or epoch has begun.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Superseded;

macro_rules! messages {
    ($($(#[$about:meta])* $name:ident { $($field:ident: $type:ty),* } $(-> $reply:ty)?;)*) => {$(
        $(#[$about])*
        #[derive(Clone, Serialize, Deserialize)]
        pub struct $name { $(pub $field: $type),* }

        impl Message for $name {
            #[allow(unused_parens)]
            type Result = ($($reply)?);
        }
    )*};
}

messages! {
    /// Detector to VM.
    Heartbeat { probe: u64 };
    /// VM to detector, in answer and whenever it changes.
    Alive { role: Role, echo: Echo };
    /// Detector to decider.
    Status { set: SetId, version: u64, members: Vec<Member> };
    StatusSeen { set: SetId, version: u64 };
    /// Detector to replication manager. `incidents` counts from the beginning.
    Health { set: SetId, version: u64, silent: usize, incidents: u64 };
    HealthSeen { set: SetId, version: u64 };

    /// Decider to provider, which passes it to the client as a `FaultReport`.
    FaultNotice { set: SetId, term: u64, cause: Cause };
    FaultReport { set: SetId, term: u64, cause: Cause };
    /// Client to provider, which passes it to the decider as a `ChosenStep`.
    Choice { set: SetId, term: u64, step: Step };
    ChosenStep { set: SetId, term: u64, step: Step };

    /// Decider to checkpoint manager.
    RestoreJob { order: Order };
    /// Decider to migration manager.
    MigrateJob { order: Order };
    /// Decider to restart manager.
    RestartJob { order: Order };
    /// To the provider: give the set's job, if it has one, a new epoch on this VM.
    Reassign { order: Order } -> Result<Option<Lease>, Superseded>;
    /// To the checkpoint manager: shut out earlier epochs, and say where the job can resume.
    Fence { job: JobId, epoch: u64 } -> Result<Option<Progress>, Superseded>;
    /// To a VM: be master, and carry on with this work.
    Appoint { term: u64, work: Option<(Lease, Progress)> };
    /// Decider to a former master.
    StandDown { term: u64 };
    /// Decider to provider: the set serves under this master, or without one has left service.
    Lead { set: SetId, term: u64, master: Option<Host> };
    LeadSeen { set: SetId, term: u64 };

    /// Provider to master, for as long as the lease lasts.
    Assign { lease: Lease, resume: bool };
    /// Provider to itself, once it has waited long enough for the result of a lease.
    LeaseExpired { set: SetId, serial: u64 };
    /// Provider to decider, until the job has left the master of this term.
    Overdue { set: SetId, term: u64 };
    /// Master to checkpoint manager.
    SaveCheckpoint { checkpoint: Checkpoint, percent: u32 };
    /// Master to provider.
    Finished { job: JobId, epoch: u64, value: u64 };
    FinishedSeen { job: JobId, epoch: u64 };
    /// Provider to checkpoint manager. Each makes up for any that was lost.
    Ended { jobs: JobSet };

    /// Provider to replication manager. Both count from the beginning.
    Tally { set: SetId, passes: u64, fails: u64 };
    TallySeen { set: SetId, results: u64 };
    /// Decider to replication manager.
    ReplaceSet { set: SetId, generation: u64 };
    /// Replication manager to decider. Each entry into service and each exit is a generation.
    Standing { set: SetId, generation: u64, serves: bool };
    StandingSeen { set: SetId, generation: u64 };
}

impl Member {
    pub fn is_master_in(self, term: u64) -> bool {
        self.answers && self.last_word == Role { term, master: true }
    }
}

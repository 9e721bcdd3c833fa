//! The parts that the systems have in common.
//!
//! A [`Client`] submits jobs to a system's front host, which has them computed by VMs.
//!
//! | subject | parts |
//! |---|---|
//! | The jobs | A [`JobStream`] gives the [`Jobs`] of a run. A [`JobSet`] remembers many in little room. |
//! | The hosts | A [`Cluster`] names the client, the front and the VMs. |
//! | The front | A [`Docket`] answers for each [`Job`] until the client has heard its [`Outcome`]. |
//! | Computing | An [`Executor`] computes a whole job, and a [`JobStep`] any one step. |
//! | Detection | A [`Watch`] tells when to suspect a silent host, and a [`Reliability`] how far to trust one. An [`AnnouncementFilter`] drops stale heartbeats. |
//! | Storage | A [`Commit`] makes state safe before it is acted on. A [`CheckpointStore`] fences off a replaced worker. |
//! | Workflows | [`dag`] reads and unrolls graphs of tasks. |
//! | Measuring | With the `sim` feature, the `Ledger` gives the metrics and properties by which systems are compared. |

mod client;
mod cluster;
pub(crate) mod crew;
pub mod dag;
mod detection;
mod front;
mod job;
mod macros;
mod policy_name;
mod registry;
#[cfg(feature = "sim")]
mod sim;
mod storage;
mod worker;

#[cfg(feature = "sim")]
pub use self::sim::Ledger;
#[cfg(feature = "sim")]
pub(crate) use self::sim::{
    Election, Meter, add_client, count_events, forbid_false_restarts, racks, set_defaults,
    tolerate_benign_faults,
};
pub use self::{
    client::{Client, ClientEvent},
    cluster::Cluster,
    detection::{AnnouncementFilter, Detection, Reliability, Staffing, Stamp, Watch},
    front::{Accepted, Committed, Docket, Front, Outcome, OutcomeHeard, Submit},
    job::{Job, JobId, JobSet, JobStream, Jobs, Progress},
    storage::{Checkpoint, CheckpointStore, Commit, Fenced, boot_from_disk, read_all},
    worker::{Computation, Executor, JobStep, StepEvent, Worker},
};
pub(crate) use self::{
    detection::{
        DetectorEvent, Echo, Freshness, Ping, ProbeCounter, ReplyFilter, RollCall, Silence,
    },
    front::{JobQueue, REPEAT_BATCH, Turn},
    macros::{handlers, messages},
    policy_name::policy_name,
    registry::Registry,
    storage::{Backlog, Serial},
};

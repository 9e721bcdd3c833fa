//! Primary-backup replication under a view service, in the manner of Lamport, Malkhi and Zhou,
//! "Vertical Paxos and Primary-Backup Replication".
//!
//! A view names a primary and a backup; other replicas are spare. The primary answers a request,
//! even a read, only after the backup has saved the state that results. A backup refuses a view
//! older than its own, so a deposed primary can answer nothing. When a replica stops pinging, the
//! view service starts a new view whose primary was in the old one. It waits until the old view is
//! ready, which means that its backup has been given the state.

mod replica;
mod views;

use std::{fmt, rc::Rc, time::Duration};

use actix::Message;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown::{Host, InputError, Sim, System};
use shakedown_actors::{parameter::within, shared::Stamp};

use self::{replica::Replica, views::ViewService};
use super::retry_boot;

const PING_PERIOD: Duration = Duration::from_millis(60);

/// A primary and a backup that hold a register for two clients, and a service that appoints them.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PrimaryBackup {
    /// How many replicas, named `replica-0` and so on.
    pub replicas: usize,
    /// The mistake to put in.
    pub bug: Bug,
}

/// A mistake in primary-backup replication.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Bug {
    /// The protocol is correct.
    #[default]
    None,
    /// The view service promotes a backup that may not have been given the state.
    PromoteBeforeTransfer,
    /// A replica that restarts has forgotten its view, and so obeys a deposed primary.
    ViewNotPersisted,
    /// A backup is given the value but not the record of which requests have been applied.
    RetryAppliedTwice,
    /// A backup takes each state that arrives, even one older than its own.
    ApplyOutOfOrder,
    /// A view service that restarts takes it that the backup of its saved view has the state.
    ReadyAfterRestart,
    /// A primary sends a state to its backup before its own copy is synced.
    CopyBeforeSync,
}

impl Default for PrimaryBackup {
    fn default() -> Self {
        Self { replicas: 3, bug: Bug::None }
    }
}

/// Also the view service's answer to a [`Ping`].
#[derive(Clone, Copy, PartialEq, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
struct View {
    number: u64,
    primary: Host,
    backup: Host,
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
struct Ping {
    stamp: Stamp,
    /// The sender's view, so that it is told only of a later one.
    known: u64,
    /// Whether the sender is that view's primary, and its backup has the state.
    ready: bool,
}

#[derive(Serialize)]
enum Event {
    Announced { view: View, promoted: bool },
    Serving { view: u64, value: u64 },
    Transferred { view: u64, backup: Host },
    RefusedOldView { view: u64, primary: Host },
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Announced { view: View { number, primary, backup }, .. } => {
                write!(f, "view {number}: {primary} is primary, {backup} is backup")
            }
            Self::Serving { view, value } => {
                write!(f, "is primary of view {view}, and holds {value}")
            }
            Self::Transferred { view, backup } => {
                write!(f, "has given {backup} the state for view {view}")
            }
            Self::RefusedOldView { view, primary } => {
                write!(f, "refuses {primary}, whose view {view} is over")
            }
        }
    }
}

impl System for PrimaryBackup {
    const NAME: &str = "primary-backup";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        within("replicas", self.replicas, 2..=15)?;
        sim.shrinkable("replicas", 2);
        super::set_up(sim, "4s");
        let replicas: Rc<[Host]> = Host::numbered("replica", self.replicas).into();
        let (service, bug) = (Host::new("views"), self.bug);
        let first = View { number: 1, primary: replicas[0], backup: replicas[1] };
        sim.hosts(replicas.iter(), retry_boot(move |node| Replica::boot(node, service, bug)));
        let watched = replicas.clone();
        sim.host(service, retry_boot(move |node| ViewService::boot(node, &watched, first, bug)));
        sim.declare_role("primary");
        sim.declare_role("backup");
        super::register::add_clients(sim, &replicas);

        sim.sometimes("backup-promoted", |event: &Event, _| {
            matches!(event, Event::Announced { promoted: true, .. })
        });
        sim.sometimes("deposed-primary-refused", |event: &Event, _| {
            matches!(event, Event::RefusedOldView { .. })
        });
        Ok(())
    }
}

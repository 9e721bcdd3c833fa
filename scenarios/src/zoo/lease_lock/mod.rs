//! A lock with leases and fencing tokens, as in Burrows, "The Chubby Lock Service for
//! Loosely-Coupled Distributed Systems", where the tokens are called sequencers.
//!
//! Workers add one to a counter in a store: they take the lock, read, compute, write and release.
//! The lock is a lease, so that a worker that dies does not hold it for ever. But then a worker
//! that is merely late may act after its lease has passed to another, however carefully it looks
//! at its clock. So each lease has a token that is higher than all before it, and the store
//! refuses any token below the highest that it has seen.

mod lock;
mod store;
mod worker;

use std::{fmt, time::Duration};

use actix::Message;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown::{Fault, Host, InputError, Kind, Sim, System, property::ensure};
use shakedown_actors::parameter::within;

use self::{lock::Lock, store::Store, worker::Worker};
use super::retry_boot;

const LEASE: Duration = Duration::from_millis(150);

/// Workers that take turns at a counter, under a lease with a fencing token.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LeaseLock {
    /// How many workers, named `worker-0` and so on.
    pub workers: usize,
    /// The mistake to put in.
    pub bug: Bug,
}

/// A mistake in the use of leases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Bug {
    /// The protocol is correct.
    #[default]
    None,
    /// The store ignores tokens, and trusts the workers to keep to their leases.
    NoFencing,
    /// The store looks at the tokens of writes, but not of reads.
    FenceWritesOnly,
    /// A store that restarts has forgotten the highest token.
    FenceNotPersisted,
}

impl Default for LeaseLock {
    fn default() -> Self {
        Self { workers: 3, bug: Bug::None }
    }
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
enum ToLock {
    Acquire { attempt: u32 },
    Release { token: u64 },
}

#[derive(Clone, Copy, Message, Serialize, Deserialize)]
#[rtype(result = "()")]
enum ToStore {
    Read { token: u64 },
    Write { token: u64, counter: u64 },
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
enum ToWorker {
    Grant { attempt: u32, token: u64 },
    Value { token: u64, counter: u64 },
    Written { token: u64 },
}

#[derive(Serialize)]
enum Event {
    Granted { worker: Host, token: u64 },
    Expired { token: u64 },
    Served { worker: Host, token: u64, counter: u64 },
    Stored { worker: Host, token: u64, counter: u64 },
    Fenced { worker: Host, token: u64 },
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Granted { worker, token } => write!(f, "leases to {worker} with token {token}"),
            Self::Expired { token } => write!(f, "the lease with token {token} expires"),
            Self::Served { worker, token, counter } => {
                write!(f, "{worker} reads {counter} with token {token}")
            }
            Self::Stored { worker, token, counter } => {
                write!(f, "{worker} writes {counter} with token {token}")
            }
            Self::Fenced { worker, token } => write!(f, "refuses {worker}'s old token {token}"),
        }
    }
}

impl System for LeaseLock {
    const NAME: &str = "lease-lock";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        within("workers", self.workers, 1..=15)?;
        sim.shrinkable("workers", 2);
        super::set_up(sim, "3s");
        sim.tolerates(Fault { kind: Kind::Clock, ..Fault::default() });
        let (lock, store, bug) = (Host::new("lock"), Host::new("store"), self.bug);
        sim.host(lock, retry_boot(Lock::boot));
        sim.host(store, retry_boot(move |node| Store::boot(node, bug)));
        let workers = Host::numbered("worker", self.workers);
        sim.hosts(workers, move |node| Worker::boot(&node, lock, store));
        sim.declare_role("holder");

        no_lost_update(sim);
        super::expect_progress(sim, "increment has been stored", |event| {
            matches!(event, Event::Stored { .. })
        });
        sim.sometimes("lease-expires", |event: &Event, _| matches!(event, Event::Expired { .. }));
        sim.sometimes("token-refused", |event: &Event, _| matches!(event, Event::Fenced { .. }));
        Ok(())
    }
}

/// Each write raises the counter.
fn no_lost_update(sim: &mut Sim) {
    let mut before = 0;
    sim.always("no-lost-update", move |event: &Event, _| {
        let &Event::Stored { worker, counter, .. } = event else { return Ok(()) };
        let before = std::mem::replace(&mut before, counter);
        ensure(counter > before, || format!("{worker}'s increment turns {before} into {counter}"))
    });
}

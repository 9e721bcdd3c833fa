//! A manager that has pieces of jobs computed by a pool of VMs, each under a time limit.
//!
//! On the manager's host, the [`Keeper`] deals with the client and the [`Dispatcher`] with the VMs.
//! A system's own actors stand between the two, and decide what to run and what to believe.
//!
//! ```text
//! client <-> Keeper -- Resume --> the system -- Batch, Settle --> Dispatcher -- Order --> VM
//!                   <- Outcome --            <----- Ended ------            <- Report --
//! ```
//!
//! There are no heartbeats. A VM is asked only while it owes an answer, so an idle pool is silent.

mod agenda;
mod boot;
mod dispatcher;
mod keeper;
mod messages;
mod piece;
#[cfg(feature = "sim")]
mod sim;
mod vm;

use std::time::Duration;

use shakedown_faults::{InputError, Span};
use shakedown_node::Host;

#[cfg(feature = "sim")]
pub(crate) use self::messages::{Collected, Ordered};
pub use self::vm::Failure;
pub(crate) use self::{
    dispatcher::Dispatcher,
    keeper::{Keep, Keeper, Restore, Resume},
    messages::{Batch, Ended, Ending, Replace, Settle},
    piece::{Piece, merge},
    vm::Bugs,
};
use crate::{parameter::within, shared::cluster::CLIENT};

/// The hosts of a system, and how long they wait for each other.
#[derive(Clone, Debug)]
pub(crate) struct Crew {
    pub client: Host,
    pub manager: Host,
    pub vms: Vec<Host>,
    /// How long a message goes unanswered before it is repeated.
    pub timeout: Duration,
    /// How many times its length a piece may take.
    time_factor: f64,
}

impl Crew {
    /// Refuses a parameter that is out of range, by the name that it has here.
    pub fn new(
        manager: &str,
        vms: usize,
        timeout: Span,
        time_factor: f64,
    ) -> Result<Self, InputError> {
        within("vms", vms, 1..=1000)?;
        within("timeout", timeout, Span::from_millis(1)..=Span::from_secs(86_400))?;
        within("time_factor", time_factor, 1.0..=1000.0)?;
        let (client, manager) = (Host::new(CLIENT), Host::new(manager));
        let (vms, timeout) = (Host::numbered("vm", vms), timeout.into());
        Ok(Self { client, manager, vms, timeout, time_factor })
    }

    /// How long a piece of this length may take from its order to its result, which allows for one
    /// lost message.
    pub fn limit(&self, length: Span) -> Duration {
        Duration::from_millis((length.millis() as f64 * self.time_factor) as u64) + 2 * self.timeout
    }
}

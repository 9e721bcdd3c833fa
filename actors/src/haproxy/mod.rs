//! A load balancer with health checks, after HAProxy's configuration manual.
//!
//! Each job is a request. The proxy deals requests out in turn to the servers that it believes to
//! be up, one at a time to each, and queues the rest. Two separate mechanisms deal with faults.
//!
//! *Health checks* protect later requests. Each server is checked every `inter`. It is down after
//! `fall` failures in a row, or after one if it has not passed a check yet, and up again after
//! `rise` successes. Backup servers get requests only while no other server is up.
//!
//! *Retries* protect the requests that are sent before the checks have noticed. A failed attempt is
//! repeated up to `retries` times. With `redispatch`, each retry selects a server again while
//! several active servers are up, and otherwise the last retry does. A request with no retry left,
//! or no server, is given up.
//!
//! ```text
//! proxy                        vm-1
//!   | -- Check ----------------> |
//!   | <---------------- Health - |   passing, or refused
//!   | -- Connect: the job -----> |
//!   | <-- Answer: Open --------- |   or Refused
//!   | -- KeepAlive ------------> |   answered by Open, or by Reset after a crash
//!   | <-- Answer: Response ----- |
//! ```
//!
//! A server refuses checks and connections while it cannot read its disk, and is silent while it
//! is crashed. The proxy never looks inside a response, so it passes on a wrong one.

mod backend;
mod connection;
mod events;
mod health;
mod params;
mod proxy;
mod router;
mod server;
#[cfg(feature = "sim")]
mod sim;

use self::params::Cluster;
pub use self::{
    events::{Failure, HaproxyEvent},
    params::{Haproxy, RetryOn},
};

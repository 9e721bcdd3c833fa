//! The system's parameters and hosts.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_faults::{InputError, Span};
use shakedown_node::Node;

use super::{proxy::Proxy, server::Server};
use crate::{
    parameter::{positive, within},
    shared::JobStream,
};

/// A proxy deals requests out to servers, checks their health, and retries what fails.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Haproxy {
    /// How many servers, backups included, named `vm-0` and so on.
    pub vms: usize,
    /// How many of the last servers get requests only while no other is up.
    pub backups: usize,
    /// Whether all backups that are up then share the requests. If not, the first takes them.
    pub allbackups: bool,
    /// The time between two health checks of a server, and the time that it has to answer.
    pub inter: Span,
    /// How many checks in a row a server must fail to be down. Until it has passed one, one is enough.
    pub fall: u32,
    /// How many checks in a row it must then pass to be up.
    pub rise: u32,
    /// How often a request is tried again before it is given up.
    pub retries: u32,
    /// Which failures are retried.
    pub retry_on: RetryOn,
    /// Whether a retry prefers another server: each retry while several active servers are up, and
    /// otherwise the last one and any whose server is down.
    pub redispatch: bool,
    /// How long a server has to accept a connection.
    pub timeout_connect: Span,
    /// How long a server may be silent on an open connection.
    pub timeout_server: Span,
    /// The jobs.
    #[serde(flatten)]
    pub stream: JobStream,
}

/// Which failures are retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RetryOn {
    /// Only a connection that is refused or not answered, as HAProxy does unless told otherwise.
    ConnFailure,
    /// Also one that is reset or falls silent, so a job may run twice.
    AllRetryableErrors,
}

impl Default for Haproxy {
    fn default() -> Self {
        Self {
            vms: 4,
            backups: 0,
            allbackups: false,
            inter: Span::from_secs(2),
            fall: 3,
            rise: 2,
            retries: 3,
            retry_on: RetryOn::AllRetryableErrors,
            redispatch: true,
            timeout_connect: Span::from_secs(1),
            timeout_server: Span::from_secs(4),
            stream: JobStream::default(),
        }
    }
}

impl Haproxy {
    /// Refuses a parameter that is out of range, by its name.
    pub fn validate(&self) -> Result<(), InputError> {
        within("vms", self.vms, 1..=1000)?;
        within("backups", self.backups, 0..=self.vms - 1)?;
        positive("inter", self.inter)?;
        within("fall", self.fall, 1..=1000)?;
        within("rise", self.rise, 1..=1000)?;
        within("retries", self.retries, 0..=1000)?;
        positive("timeout_connect", self.timeout_connect)?;
        positive("timeout_server", self.timeout_server)?;
        self.stream.validate()
    }

    /// The delay before a retry after a refusal, since the server may be restarting.
    pub(super) fn turn_around(&self) -> Span {
        self.timeout_connect.min(Span::from_secs(1))
    }
}

pub(super) type Cluster = crate::shared::Cluster<Haproxy>;

impl Cluster {
    /// Starts the actors of whichever host `node` is: the proxy or a server.
    pub fn boot(self: &Rc<Self>, node: &Node) {
        if node.host() == self.front {
            Proxy::boot(node, self.clone());
        } else {
            Server::boot(node, self.front);
        }
    }
}

//! What the hosts say to each other, and what they sign.

use std::{fmt, io};

use actix::Message;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use shakedown_node::{Host, Node, Signed, Time, backend::decode};

use super::Reason;

/// A customer of the cloud, who sublets its virtual cluster to its users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tenant(pub u32);

impl fmt::Display for Tenant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tenant {}", self.0)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Account {
    pub tenant: Tenant,
    /// Whether it may go straight to the tenant's VMs.
    pub admin: bool,
}

/// No secret: it is of use only in a request that `user` has signed.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ticket {
    pub user: Host,
    pub account: Account,
    pub expires: Time,
}

/// One stay of a VM in a tenant's cluster.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Lease {
    /// Random, since a counter would start again after the loss of a disk.
    pub id: u64,
    pub tenant: Tenant,
}

/// A tenant's data. Its signature shows whose it is, wherever it turns up.
pub(super) type Note = Signed<u64>;

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Login;

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Issued(pub Signed<Ticket>);

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Resolve(pub Tenant);

/// The live VMs of a cluster. Only a hint, which needs no signature.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Resolved(pub Vec<Host>);

/// A VM's heartbeat.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Enquiry {
    pub holds: Option<u64>,
    pub nonce: u64,
    /// Rises with each enquiry since the VM's start.
    pub sequence: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Offer {
    pub vm: Host,
    pub lease: Lease,
    pub nonce: u64,
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Grant(pub Signed<Offer>);

/// Reads the note in a VM's workspace, and may leave another.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Operation {
    pub ticket: Signed<Ticket>,
    pub serial: u64,
    pub write: Option<Note>,
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Request(pub Signed<Operation>);

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Answer {
    pub user: Host,
    pub serial: u64,
    pub note: Option<Note>,
}

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
pub(super) struct Refusal {
    pub user: Host,
    pub serial: u64,
    pub reason: Reason,
}

/// The value, if `signer` did sign it.
pub(super) fn signed_by<'a, T: Serialize>(
    node: &Node,
    signer: Host,
    signed: &'a Signed<T>,
) -> Option<&'a T> {
    node.verify(signed).filter(|_| signed.signer() == signer)
}

/// What this host has signed and stored under `key`. A damaged value counts as none, so that a
/// flipped bit cannot change a tenant.
pub(super) fn read_intact<T>(node: &Node, key: &str) -> io::Result<Option<T>>
where
    T: Clone + Serialize + DeserializeOwned,
{
    let stored = node.disk().read_bytes(key)?.and_then(|bytes| decode::<Signed<T>>(&bytes).ok());
    Ok(stored.and_then(|stored| signed_by(node, node.host(), &stored).cloned()))
}

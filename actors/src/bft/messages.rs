//! What the module and the replicas say to each other.

use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Signed};

use crate::shared::{Job, JobId, messages};

/// A job, and the group that is to compute it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Order {
    /// Rises from each job to the next.
    pub ticket: u64,
    pub job: Job,
    /// The members, of which the first is the primary.
    pub group: Vec<Host>,
    /// How often the request had been resent when this copy was sent.
    pub resend: u64,
}

/// A job's result, as one replica states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Claim {
    pub job: JobId,
    pub value: u64,
}

messages! {
    /// Compute this, by order of the module.
    pub(super) struct Request(pub Signed<Order>);

    /// This is what I computed.
    pub(super) struct Answer(pub Signed<Claim>);

    /// I have the request that you resent, and no answer yet.
    #[derive(Copy)]
    pub(super) struct Working {
        pub job: JobId,
        /// That of the [`Order`] which this answers.
        pub resend: u64,
    }

    /// The primary never passed this request on to me.
    #[derive(Copy)]
    pub(super) struct Suspicion {
        pub job: JobId,
        pub primary: Host,
    }

    /// At least 2f+1 replicas signed one claim.
    pub(super) struct Certificate {
        /// Their answers.
        pub answers: Vec<Signed<Claim>>,
    }

    /// The certificate for this claim holds.
    #[derive(Copy)]
    pub(super) struct Confirmation(pub Claim);
}

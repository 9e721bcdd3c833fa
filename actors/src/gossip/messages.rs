//! What the dispatcher and the voters say to each other.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use shakedown_node::Signed;

use super::summary::Summary;
use crate::shared::{Job, JobId, messages};

/// A job's result, as one voter states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Vote {
    pub job: JobId,
    pub value: u64,
}

/// Signed votes. Many messages carry the same ones, so they are not copied for each.
pub(super) type Vector = Rc<[Signed<Vote>]>;

messages! {
    /// Compute this job, and tell me what is decided.
    #[derive(Copy)]
    pub(super) struct Assignment {
        /// Rises from each job to the next.
        pub ticket: u64,
        pub job: Job,
    }

    /// These are the votes that I have seen, with my own first.
    pub(super) struct Gossip(pub Vector);

    /// And these are mine. It is a type of its own so that no lie can make a reply ask for a reply.
    pub(super) struct GossipBack(pub Vector);

    /// I have seen too many votes to send them all. These are they, for each job that I follow.
    pub(super) struct Offer(pub Vec<Summary>);

    /// Send me these of them.
    pub(super) struct Wanted(pub Vec<Summary>);

    /// I have seen a majority sign this.
    #[derive(Copy)]
    pub(super) struct Decision(pub Vote);
}

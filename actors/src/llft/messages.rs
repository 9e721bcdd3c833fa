//! The messages. Each says all that its sender has to say, and is repeated, so none has to arrive.
//! Those of a replica carry a [`Stamp`], so that a duplicated or overtaken one resets no timeout.

use serde::{Deserialize, Serialize};

use super::{Order, State, membership::Member};
use crate::shared::{Job, JobId, Progress, Stamp, messages};

/// What the gateway has granted to a group and taken from it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Charter {
    pub view: u64,
    /// The incarnation that leads in this view.
    pub holder: u64,
    pub settled: State,
}

messages! {
    /// From a leader to every other VM of its group.
    pub(super) struct Heartbeat {
        pub stamp: Stamp,
        pub view: u64,
        /// By rank, with the leader first.
        pub members: Vec<Member>,
        pub settled: State,
        /// The next order, and how far the leader has come, for a follower that is late to it.
        pub open: Option<(Order, Progress)>,
    }

    /// The answer to a heartbeat. From a replica that is no member, it asks to join.
    #[derive(Copy)]
    pub(super) struct Follows {
        pub stamp: Stamp,
    }

    /// From a leader to the gateway.
    #[derive(Copy)]
    pub(super) struct Alive {
        pub stamp: Stamp,
        pub view: u64,
        pub job: Option<JobId>,
    }

    /// From a leader to the gateway: a result, and the state that it leads to.
    #[derive(Copy)]
    pub(super) struct Reply {
        pub stamp: Stamp,
        pub view: u64,
        pub job: JobId,
        pub value: u64,
        pub state: State,
    }

    /// From a replica that would lead to the gateway.
    #[derive(Copy)]
    pub(super) struct Claim {
        pub stamp: Stamp,
    }

    /// From the gateway: the jobs that a group holds, in no order that binds it.
    pub(super) struct Requests {
        pub charter: Charter,
        pub jobs: Vec<Job>,
    }
}

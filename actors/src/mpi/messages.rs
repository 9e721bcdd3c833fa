//! What the launcher and the ranks say to each other.

use serde::{Deserialize, Serialize};
use shakedown_node::Host;

use super::Image;
use crate::shared::{Echo, Job, Progress, messages};

/// The order in a VM's pings: be this rank, and run to the next checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Placement {
    /// With the work of this rank alone.
    pub job: Job,
    /// Names one launch of the job.
    pub epoch: u64,
    pub rank: usize,
    pub left: Host,
    pub right: Host,
    /// What the launch began with.
    pub image: Image,
    pub is_restart: bool,
    /// Counts the checkpoints of this launch.
    pub round: u32,
    /// The rank stops for the checkpoint as soon as it has done this many steps.
    pub until: u32,
}

messages! {
    /// The answer to a ping, which is also sent unasked when there is news.
    pub(super) struct Status {
        pub obeyed: u64,
        pub echo: Echo,
        /// Whether the VM's latest step was too slow.
        pub warning: bool,
        /// The rank's part of the checkpoint that is being taken.
        pub image: Option<Image>,
    }

    /// A rank's value after a step, for its right.
    pub(super) struct Halo {
        pub epoch: u64,
        pub step: u32,
        pub value: u64,
    }

    /// The rank has stopped for this checkpoint, and this was its last halo.
    pub(super) struct Bookmark {
        pub epoch: u64,
        pub round: u32,
        pub last: Progress,
    }

    /// Asks a rank to repeat its halos from this step on, and its bookmark.
    pub(super) struct Resend {
        pub epoch: u64,
        pub step: u32,
    }
}

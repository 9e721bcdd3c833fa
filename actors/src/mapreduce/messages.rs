//! What the master and the workers say to each other.

use serde::{Deserialize, Serialize};
use shakedown_node::Host;

use super::{Count, Task};
use crate::shared::{Echo, Job, JobId, messages};

/// The order in a worker's pings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Assignment {
    pub job: Job,
    pub task: Task,
    /// For a reduce task, the worker that holds each split's output.
    pub sources: Vec<Host>,
    /// The outputs of all earlier jobs can be dropped.
    pub oldest: JobId,
}

/// How a task has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Ending {
    Mapped,
    Reduced(Vec<Count>),
    /// These workers are silent, or no longer have their outputs.
    Unfetched(Vec<Host>),
}

messages! {
    /// The answer to a ping, which is also sent unasked when a task ends.
    pub(super) struct Status {
        pub obeyed: u64,
        pub echo: Echo,
        pub ending: Option<Ending>,
    }

    /// Asks for one partition of these splits' outputs.
    pub(super) struct Fetch {
        /// The number of the reducer's order.
        pub attempt: u64,
        pub job: JobId,
        pub partition: u32,
        pub splits: Vec<u32>,
    }

    pub(super) struct Shuffle {
        pub attempt: u64,
        /// Nothing if any of the outputs is gone.
        pub counts: Option<Vec<Count>>,
    }
}

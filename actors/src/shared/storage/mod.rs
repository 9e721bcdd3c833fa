//! Keeping state on a disk that may fail, on a host that may crash.

mod backlog;
mod boot;
mod checkpoint;
mod commit;
mod serial;

use std::time::Duration;

pub(crate) use self::{backlog::Backlog, serial::Serial};
pub use self::{
    boot::{boot_from_disk, read_all},
    checkpoint::{Checkpoint, CheckpointStore, Fenced},
    commit::Commit,
};

/// How long after a failure the disk is tried again. Each further failure doubles it.
const FIRST_WAIT: Duration = Duration::from_millis(100);
/// Also the longest that a manager stays away after its disk works again.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

//! Telling which hosts have failed.
//!
//! There are two ways to judge a silence. A [`Watch`] reads the clock, and so can learn how regular
//! a host is. A [`Silence`] counts the watcher's own heartbeats, and so is proof against the
//! watcher's pauses and clock. A [`RollCall`] keeps one for each VM of a pool, with the VM's order.
//!
//! Messages may be late, duplicated or reordered. A [`ReplyFilter`] says which replies to probes show
//! that a host is alive or has restarted, and an [`AnnouncementFilter`] which unsolicited messages do.

mod announcements;
mod events;
mod reliability;
mod replies;
mod roll_call;
mod silence;
mod staffing;
mod watch;

use shakedown_node::Node;

pub use self::{
    announcements::{AnnouncementFilter, Stamp},
    reliability::Reliability,
    staffing::Staffing,
    watch::{Detection, Watch},
};
pub(crate) use self::{
    events::DetectorEvent,
    replies::{Echo, Freshness, ProbeCounter, ReplyFilter},
    roll_call::{Ping, RollCall},
    silence::Silence,
};

/// A number for this life of the host, by which others notice a crash too short to be missed. 48
/// bits stay exact in every reader of a JSON trace.
fn new_incarnation(node: &Node) -> u64 {
    node.random::<u64>() >> 16
}

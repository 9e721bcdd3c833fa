//! The words that a fault is written in.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a fault does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Memory, timers and unsynced writes are lost. The host restarts when the fault ends.
    #[default]
    Crash,
    /// Links are cut. A message is lost if its link is cut when it is sent or when it is due.
    Partition,
    /// The host lies, replays, keeps silent or runs twice.
    Byzantine,
    /// Messages vanish.
    Loss,
    /// Messages arrive twice. With `by`, the copy is late.
    Duplicate,
    /// A value in a message changes on the way.
    Corrupt,
    /// Messages take longer, and so change order.
    Delay,
    /// The host freezes with its state intact.
    Pause,
    /// The host's computations, syncs and timers take longer.
    Slow,
    /// The host's clock jumps or drifts.
    Clock,
    /// The host's disk misbehaves.
    Disk,
    /// Hosts, groups or links fail and are repaired again and again.
    Churn,
    /// A failure log is replayed as crashes.
    Trace,
}

impl Kind {
    /// The keys that this kind takes, beside those that all kinds take.
    pub(crate) fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Crash | Self::Pause => &[],
            Self::Partition => &["from", "one_way", "shape"],
            Self::Byzantine => &["mode", "message", "field", "rate", "to", "nth"],
            Self::Loss => &["rate", "message", "to", "nth"],
            Self::Corrupt => &["rate", "message", "field", "to", "nth"],
            Self::Delay | Self::Duplicate => &["by", "rate", "message", "to", "nth"],
            Self::Slow => &["factor"],
            Self::Clock => &["offset", "drift"],
            Self::Disk => &["mode", "rate"],
            Self::Churn => &["mtbf", "mttr", "max_down", "per"],
            Self::Trace => &[
                "file",
                "columns",
                "dates",
                "time_zone",
                "unit",
                "map",
                "nodes",
                "skip",
                "speedup",
            ],
        }
    }

    /// The keys that this kind cannot do without.
    pub(crate) fn required_keys(self) -> &'static [&'static str] {
        match self {
            Self::Byzantine | Self::Disk => &["mode"],
            Self::Delay => &["by"],
            Self::Slow => &["factor"],
            Self::Churn => &["mtbf", "mttr"],
            Self::Trace => &["file"],
            _ => &[],
        }
    }

    /// The modes that this kind has.
    pub fn modes(self) -> &'static [Mode] {
        use Mode::*;
        match self {
            Self::Byzantine => &[Lie, Equivocate, Collude, Replay, Silent, Twins],
            Self::Disk => &[Torn, Rot, Error, Full, Wipe],
            _ => &[],
        }
    }
}

/// How a byzantine host or a disk misbehaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The host changes a value in what it sends, and tells everyone the same.
    Lie,
    /// The host tells each receiver a different lie.
    Equivocate,
    /// All the fault's hosts tell the same lie, and sign for each other.
    Collude,
    /// The host sends an earlier message of the same type in place of the new one.
    Replay,
    /// The host hears, and sends nothing.
    Silent,
    /// Two copies of the host run under one name, and each hears half of the other hosts.
    Twins,
    /// A crash leaves a part of each unsynced write on the disk.
    Torn,
    /// A read finds that a stored bit has flipped.
    Rot,
    /// Reads, writes and syncs fail.
    Error,
    /// Writes fail for lack of space.
    Full,
    /// Everything stored is erased.
    Wipe,
}

/// How a partition divides its hosts. The seed decides who stands where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Two halves, and one host that reaches both.
    Bridge,
    /// Each host reaches only its two neighbours.
    Ring,
    /// The smallest majority, and the rest.
    Majority,
}

/// What fails as one under churn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    /// Each host.
    #[default]
    Host,
    /// Each group, such as a rack.
    Group,
    /// Each link between two of the hosts.
    Link,
}

macro_rules! displayed_as_written {
    ($($type:ty),*) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

displayed_as_written!(Kind, Mode, Shape, Per);

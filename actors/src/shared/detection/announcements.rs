//! Dropping the duplicated and overtaken ones among messages that a host sends unasked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shakedown_node::{Host, Node};

use super::new_incarnation;

/// Orders the announcements of one incarnation of a host.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stamp {
    /// Differs after each crash of the sender.
    pub incarnation: u64,
    /// Rises with each announcement, from 1.
    pub serial: u64,
}

impl Stamp {
    /// The state of a host that has just started, and has announced nothing.
    pub fn new(node: &Node) -> Self {
        Self { incarnation: new_incarnation(node), serial: 0 }
    }

    /// Advances `serial`, and returns the stamp for the next announcement.
    pub fn next_stamp(&mut self) -> Self {
        self.serial += 1;
        *self
    }
}

/// The highest `serial` that has been received from each incarnation of each sender.
#[derive(Debug, Default)]
pub struct AnnouncementFilter(BTreeMap<(Host, u64), u64>);

impl AnnouncementFilter {
    /// Records an announcement. Returns `true` if it is the latest of its incarnation so far.
    pub fn accept_stamp(&mut self, sender: Host, Stamp { incarnation, serial }: Stamp) -> bool {
        let highest = self.0.entry((sender, incarnation)).or_default();
        let is_latest = serial > *highest;
        *highest = serial.max(*highest);
        is_latest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_announcement_of_each_incarnation_is_accepted() {
        let mut filter = AnnouncementFilter::default();
        let stamps = [(7, 1), (7, 3), (7, 3), (7, 2), (8, 1), (7, 3), (8, 2)];
        let accepted = stamps.map(|(incarnation, serial)| {
            filter.accept_stamp(Host::new("peer"), Stamp { incarnation, serial })
        });
        assert_eq!(accepted, [true, true, false, false, true, false, true]);
    }
}
